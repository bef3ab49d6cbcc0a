/* rocSPARSE's generic interface, for CSR and COO. rocsparse.h includes it.

   A descriptor borrows its arrays. Indices have 32 or 64 bits, and all the values of a call have one of the four
   precisions. A sparse matrix's descriptor holds its analyses, so it serves one solve at a time. */
#pragma once

#include "rocsparse-types.h"

typedef struct _rocsparse_spmat_descr* rocsparse_spmat_descr;
typedef struct _rocsparse_dnvec_descr* rocsparse_dnvec_descr;
typedef struct _rocsparse_dnmat_descr* rocsparse_dnmat_descr;
typedef const struct _rocsparse_spmat_descr* rocsparse_const_spmat_descr;
typedef const struct _rocsparse_dnvec_descr* rocsparse_const_dnvec_descr;
typedef const struct _rocsparse_dnmat_descr* rocsparse_const_dnmat_descr;
typedef struct _rocsparse_spmv_descr* rocsparse_spmv_descr;
typedef struct _rocsparse_error* rocsparse_error;

typedef enum rocsparse_format_ TRIVET_INT_BASED {
    rocsparse_format_coo = 0,
    rocsparse_format_coo_aos = 1,
    rocsparse_format_csr = 2,
    rocsparse_format_csc = 3,
    rocsparse_format_ell = 4,
    rocsparse_format_bell = 5,
    rocsparse_format_bsr = 6
} rocsparse_format;

typedef enum rocsparse_order_ TRIVET_INT_BASED { rocsparse_order_row = 0, rocsparse_order_column = 1 } rocsparse_order;

typedef enum rocsparse_spmat_attribute_ TRIVET_INT_BASED {
    rocsparse_spmat_fill_mode = 0,
    rocsparse_spmat_diag_type = 1,
    rocsparse_spmat_matrix_type = 2,
    rocsparse_spmat_storage_mode = 3
} rocsparse_spmat_attribute;

/* All give the same product. */
typedef enum rocsparse_spmv_alg_ TRIVET_INT_BASED {
    rocsparse_spmv_alg_default = 0,
    rocsparse_spmv_alg_coo = 1,
    rocsparse_spmv_alg_csr_adaptive = 2,
    rocsparse_spmv_alg_csr_stream = 3,
    rocsparse_spmv_alg_csr_rowsplit = 3,
    rocsparse_spmv_alg_ell = 4,
    rocsparse_spmv_alg_coo_atomic = 5,
    rocsparse_spmv_alg_bsr = 6,
    rocsparse_spmv_alg_csr_lrb = 7,
    rocsparse_spmv_alg_csr_nnzsplit = 8
} rocsparse_spmv_alg;

/* All give the same product. */
typedef enum rocsparse_spmm_alg_ TRIVET_INT_BASED {
    rocsparse_spmm_alg_default = 0,
    rocsparse_spmm_alg_csr = 1,
    rocsparse_spmm_alg_coo_segmented = 2,
    rocsparse_spmm_alg_coo_atomic = 3,
    rocsparse_spmm_alg_csr_row_split = 4,
    rocsparse_spmm_alg_csr_merge = 5,
    rocsparse_spmm_alg_csr_nnz_split = 5,
    rocsparse_spmm_alg_coo_segmented_atomic = 6,
    rocsparse_spmm_alg_bell = 7,
    rocsparse_spmm_alg_bsr = 8,
    rocsparse_spmm_alg_csr_merge_path = 9
} rocsparse_spmm_alg;

typedef enum rocsparse_spmm_stage_ TRIVET_INT_BASED {
    rocsparse_spmm_stage_buffer_size = 1,
    rocsparse_spmm_stage_preprocess = 2,
    rocsparse_spmm_stage_compute = 3
} rocsparse_spmm_stage;

typedef enum rocsparse_spmv_input_ TRIVET_INT_BASED {
    rocsparse_spmv_input_alg = 0,
    rocsparse_spmv_input_operation = 1,
    rocsparse_spmv_input_scalar_datatype = 2,
    rocsparse_spmv_input_compute_datatype = 3
} rocsparse_spmv_input;

typedef enum rocsparse_v2_spmv_stage_ TRIVET_INT_BASED {
    rocsparse_v2_spmv_stage_analysis = 0,
    rocsparse_v2_spmv_stage_compute = 1
} rocsparse_v2_spmv_stage;

#define TRIVET_STAGES(routine)                                                                                      \
    typedef enum routine##_stage_ TRIVET_INT_BASED{routine##_stage_buffer_size = 1, routine##_stage_preprocess = 2, \
                                                   routine##_stage_compute = 3} routine##_stage;
#define TRIVET_SOLVER(routine) \
    TRIVET_STAGES(routine)     \
    typedef enum routine##_alg_ TRIVET_INT_BASED{routine##_alg_default = 0} routine##_alg;
TRIVET_STAGES(rocsparse_spmv)
TRIVET_SOLVER(rocsparse_spsv)
TRIVET_SOLVER(rocsparse_spsm)
TRIVET_SOLVER(rocsparse_spitsv)
#undef TRIVET_SOLVER
#undef TRIVET_STAGES

TRIVET_BEGIN_C

/* Each has two forms, such as rocsparse_create_csr_descr and rocsparse_create_const_csr_descr. */
#define TRIVET_DECLARE(c, Void)                                                                                      \
    rocsparse_status rocsparse_create##c##csr_descr(rocsparse##c##spmat_descr* descr, int64_t rows, int64_t cols,    \
                                                    int64_t nnz, Void* ptr, Void* ind, Void* val,                    \
                                                    rocsparse_indextype ptr_type, rocsparse_indextype ind_type,      \
                                                    rocsparse_index_base base, rocsparse_datatype type);             \
    rocsparse_status rocsparse_create##c##coo_descr(                                                                 \
        rocsparse##c##spmat_descr* descr, int64_t rows, int64_t cols, int64_t nnz, Void* row_ind, Void* col_ind,     \
        Void* val, rocsparse_indextype ind_type, rocsparse_index_base base, rocsparse_datatype type);                \
    rocsparse_status rocsparse_create##c##dnvec_descr(rocsparse##c##dnvec_descr* descr, int64_t size, Void* val,     \
                                                      rocsparse_datatype type);                                      \
    rocsparse_status rocsparse_create##c##dnmat_descr(rocsparse##c##dnmat_descr* descr, int64_t rows, int64_t cols,  \
                                                      int64_t ld, Void* val, rocsparse_datatype type,                \
                                                      rocsparse_order order);                                        \
    rocsparse_status rocsparse##c##csr_get(rocsparse##c##spmat_descr descr, int64_t* rows, int64_t* cols,            \
                                           int64_t* nnz, Void** ptr, Void** ind, Void** val,                         \
                                           rocsparse_indextype* ptr_type, rocsparse_indextype* ind_type,             \
                                           rocsparse_index_base* base, rocsparse_datatype* type);                    \
    rocsparse_status rocsparse##c##coo_get(                                                                          \
        rocsparse##c##spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz, Void** row_ind, Void** col_ind, \
        Void** val, rocsparse_indextype* ind_type, rocsparse_index_base* base, rocsparse_datatype* type);            \
    rocsparse_status rocsparse##c##dnvec_get(rocsparse##c##dnvec_descr descr, int64_t* size, Void** val,             \
                                             rocsparse_datatype* type);                                              \
    rocsparse_status rocsparse##c##dnmat_get(rocsparse##c##dnmat_descr descr, int64_t* rows, int64_t* cols,          \
                                             int64_t* ld, Void** val, rocsparse_datatype* type,                      \
                                             rocsparse_order* order);                                                \
    rocsparse_status rocsparse##c##spmat_get_values(rocsparse##c##spmat_descr descr, Void** val);                    \
    rocsparse_status rocsparse##c##dnvec_get_values(rocsparse##c##dnvec_descr descr, Void** val);                    \
    rocsparse_status rocsparse##c##dnmat_get_values(rocsparse##c##dnmat_descr descr, Void** val);
TRIVET_DECLARE(_, void)
TRIVET_DECLARE(_const_, const void)
#undef TRIVET_DECLARE

rocsparse_status rocsparse_destroy_spmat_descr(rocsparse_const_spmat_descr descr);
rocsparse_status rocsparse_destroy_dnvec_descr(rocsparse_const_dnvec_descr descr);
rocsparse_status rocsparse_destroy_dnmat_descr(rocsparse_const_dnmat_descr descr);
rocsparse_status rocsparse_spmat_set_values(rocsparse_spmat_descr descr, void* val);
rocsparse_status rocsparse_dnvec_set_values(rocsparse_dnvec_descr descr, void* val);
rocsparse_status rocsparse_dnmat_set_values(rocsparse_dnmat_descr descr, void* val);
/* These two drop the analyses. */
rocsparse_status rocsparse_csr_set_pointers(rocsparse_spmat_descr descr, void* ptr, void* ind, void* val);
rocsparse_status rocsparse_coo_set_pointers(rocsparse_spmat_descr descr, void* row_ind, void* col_ind, void* val);
rocsparse_status rocsparse_spmat_get_size(rocsparse_const_spmat_descr descr, int64_t* rows, int64_t* cols,
                                          int64_t* nnz);
rocsparse_status rocsparse_spmat_get_format(rocsparse_const_spmat_descr descr, rocsparse_format* format);
rocsparse_status rocsparse_spmat_get_index_base(rocsparse_const_spmat_descr descr, rocsparse_index_base* base);
rocsparse_status rocsparse_spmat_get_attribute(rocsparse_const_spmat_descr descr, rocsparse_spmat_attribute attribute,
                                               void* data, size_t bytes);
rocsparse_status rocsparse_spmat_set_attribute(rocsparse_spmat_descr descr, rocsparse_spmat_attribute attribute,
                                               const void* data, size_t bytes);

/* op(M) y = alpha x, and op(M) C = alpha op(B). The values may change between solves. */
rocsparse_status rocsparse_spsv(rocsparse_handle handle, rocsparse_operation trans, const void* alpha,
                                rocsparse_const_spmat_descr mat, rocsparse_const_dnvec_descr x, rocsparse_dnvec_descr y,
                                rocsparse_datatype compute_type, rocsparse_spsv_alg alg, rocsparse_spsv_stage stage,
                                size_t* size, void* buffer);
rocsparse_status rocsparse_spsm(rocsparse_handle handle, rocsparse_operation trans, rocsparse_operation trans_b,
                                const void* alpha, rocsparse_const_spmat_descr mat, rocsparse_const_dnmat_descr b,
                                rocsparse_dnmat_descr c, rocsparse_datatype compute_type, rocsparse_spsm_alg alg,
                                rocsparse_spsm_stage stage, size_t* size, void* buffer);
/* C = alpha op(A) op(B) + beta C. */
rocsparse_status rocsparse_spmm(rocsparse_handle handle, rocsparse_operation trans, rocsparse_operation trans_b,
                                const void* alpha, rocsparse_const_spmat_descr mat, rocsparse_const_dnmat_descr b,
                                const void* beta, rocsparse_dnmat_descr c, rocsparse_datatype compute_type,
                                rocsparse_spmm_alg alg, rocsparse_spmm_stage stage, size_t* size, void* buffer);
/* csritsv, for CSR. */
rocsparse_status rocsparse_spitsv(rocsparse_handle handle, rocsparse_int* nmaxiter, const void* tol, void* history,
                                  rocsparse_operation trans, const void* alpha, rocsparse_const_spmat_descr mat,
                                  rocsparse_const_dnvec_descr x, rocsparse_dnvec_descr y,
                                  rocsparse_datatype compute_type, rocsparse_spitsv_alg alg,
                                  rocsparse_spitsv_stage stage, size_t* size, void* buffer);

/* y = alpha op(A) x + beta y. spmv_ex is an older name of spmv, and v2_spmv the form of ROCm 7. */
#define TRIVET_DECLARE(name)                                                                                \
    rocsparse_status name(rocsparse_handle handle, rocsparse_operation trans, const void* alpha,            \
                          rocsparse_const_spmat_descr mat, rocsparse_const_dnvec_descr x, const void* beta, \
                          rocsparse_dnvec_descr y, rocsparse_datatype compute_type, rocsparse_spmv_alg alg, \
                          rocsparse_spmv_stage stage, size_t* size, void* buffer);
TRIVET_DECLARE(rocsparse_spmv)
TRIVET_DECLARE(rocsparse_spmv_ex)
#undef TRIVET_DECLARE

/* If one of the calls that take `error` fails, and it is not null, it gets an object that the caller destroys. */
rocsparse_status rocsparse_create_spmv_descr(rocsparse_spmv_descr* descr);
rocsparse_status rocsparse_destroy_spmv_descr(rocsparse_spmv_descr descr);
rocsparse_status rocsparse_spmv_set_input(rocsparse_handle handle, rocsparse_spmv_descr descr,
                                          rocsparse_spmv_input input, const void* data, size_t bytes,
                                          rocsparse_error* error);
rocsparse_status rocsparse_v2_spmv_buffer_size(rocsparse_handle handle, rocsparse_spmv_descr descr,
                                               rocsparse_const_spmat_descr mat, rocsparse_const_dnvec_descr x,
                                               rocsparse_const_dnvec_descr y, rocsparse_v2_spmv_stage stage,
                                               size_t* size, rocsparse_error* error);
rocsparse_status rocsparse_v2_spmv(rocsparse_handle handle, rocsparse_spmv_descr descr, const void* alpha,
                                   rocsparse_const_spmat_descr mat, rocsparse_const_dnvec_descr x, const void* beta,
                                   rocsparse_dnvec_descr y, rocsparse_v2_spmv_stage stage, size_t size, void* buffer,
                                   rocsparse_error* error);
const char* rocsparse_error_get_message(rocsparse_error error);
rocsparse_status rocsparse_destroy_error(rocsparse_error error);

TRIVET_END_C
