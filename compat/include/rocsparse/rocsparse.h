/* trivet's subset of rocSPARSE. Link trivet-rocsparse. docs/porting.md has the rules.

   Arrays are in device memory. `size`, `nmaxiter`, `tol` and `history` are on the host; `alpha`, `position` and `nnzb`
   are where the handle's pointer mode says. */
#pragma once

#include "rocsparse-block.h"
#include "rocsparse-generic.h"
#include "rocsparse-types.h"

TRIVET_BEGIN_C

rocsparse_status rocsparse_create_handle(rocsparse_handle* handle);
rocsparse_status rocsparse_destroy_handle(rocsparse_handle handle);
rocsparse_status rocsparse_set_stream(rocsparse_handle handle, hipStream_t stream);
rocsparse_status rocsparse_get_stream(rocsparse_handle handle, hipStream_t* stream);
rocsparse_status rocsparse_set_pointer_mode(rocsparse_handle handle, rocsparse_pointer_mode mode);
rocsparse_status rocsparse_get_pointer_mode(rocsparse_handle handle, rocsparse_pointer_mode* mode);
rocsparse_status rocsparse_get_version(rocsparse_handle handle, int* version);
/* Writes 64 bytes at most. */
rocsparse_status rocsparse_get_git_rev(rocsparse_handle handle, char* rev);
const char* rocsparse_get_status_name(rocsparse_status status);
const char* rocsparse_get_status_description(rocsparse_status status);

rocsparse_status rocsparse_create_mat_descr(rocsparse_mat_descr* descr);
rocsparse_status rocsparse_copy_mat_descr(rocsparse_mat_descr dest, rocsparse_mat_descr src);
rocsparse_status rocsparse_destroy_mat_descr(rocsparse_mat_descr descr);
rocsparse_status rocsparse_set_mat_index_base(rocsparse_mat_descr descr, rocsparse_index_base value);
rocsparse_status rocsparse_set_mat_type(rocsparse_mat_descr descr, rocsparse_matrix_type value);
rocsparse_status rocsparse_set_mat_fill_mode(rocsparse_mat_descr descr, rocsparse_fill_mode value);
rocsparse_status rocsparse_set_mat_diag_type(rocsparse_mat_descr descr, rocsparse_diag_type value);
rocsparse_status rocsparse_set_mat_storage_mode(rocsparse_mat_descr descr, rocsparse_storage_mode value);
rocsparse_index_base rocsparse_get_mat_index_base(rocsparse_mat_descr descr);
rocsparse_matrix_type rocsparse_get_mat_type(rocsparse_mat_descr descr);
rocsparse_fill_mode rocsparse_get_mat_fill_mode(rocsparse_mat_descr descr);
rocsparse_diag_type rocsparse_get_mat_diag_type(rocsparse_mat_descr descr);
rocsparse_storage_mode rocsparse_get_mat_storage_mode(rocsparse_mat_descr descr);

rocsparse_status rocsparse_create_mat_info(rocsparse_mat_info* info);
/* A deep copy of every analysis and pivot. */
rocsparse_status rocsparse_copy_mat_info(rocsparse_mat_info dest, rocsparse_mat_info src);
rocsparse_status rocsparse_destroy_mat_info(rocsparse_mat_info info);

/* Triangular solves, op(M) y = alpha x: csrsv by substitution, csritsv by Jacobi sweeps from the guess in y.
   The analysis depends on the pattern alone, so the values may change between solves. */
#define TRIVET_DECLARE_ANALYSIS(routine, T)                                                                     \
    rocsparse_status routine##_buffer_size(rocsparse_handle handle, rocsparse_operation trans, rocsparse_int m, \
                                           rocsparse_int nnz, rocsparse_mat_descr descr, const T* val,          \
                                           const rocsparse_int* ptr, const rocsparse_int* ind,                  \
                                           rocsparse_mat_info info, size_t* size);                              \
    rocsparse_status routine##_analysis(                                                                        \
        rocsparse_handle handle, rocsparse_operation trans, rocsparse_int m, rocsparse_int nnz,                 \
        rocsparse_mat_descr descr, const T* val, const rocsparse_int* ptr, const rocsparse_int* ind,            \
        rocsparse_mat_info info, rocsparse_analysis_policy analysis, rocsparse_solve_policy solve, void* buffer);
#define TRIVET_DECLARE(p, T, R)                                                                                      \
    TRIVET_DECLARE_ANALYSIS(rocsparse_##p##csrsv, T)                                                                 \
    TRIVET_DECLARE_ANALYSIS(rocsparse_##p##csritsv, T)                                                               \
    rocsparse_status rocsparse_##p##csrsv_solve(                                                                     \
        rocsparse_handle handle, rocsparse_operation trans, rocsparse_int m, rocsparse_int nnz, const T* alpha,      \
        rocsparse_mat_descr descr, const T* val, const rocsparse_int* ptr, const rocsparse_int* ind,                 \
        rocsparse_mat_info info, const T* x, T* y, rocsparse_solve_policy policy, void* buffer);                     \
    rocsparse_status rocsparse_##p##csritsv_solve(                                                                   \
        rocsparse_handle handle, rocsparse_int* nmaxiter, const R* tol, R* history, rocsparse_operation trans,       \
        rocsparse_int m, rocsparse_int nnz, const T* alpha, rocsparse_mat_descr descr, const T* val,                 \
        const rocsparse_int* ptr, const rocsparse_int* ind, rocsparse_mat_info info, const T* x, T* y,               \
        rocsparse_solve_policy policy, void* buffer);                                                                \
    rocsparse_status rocsparse_##p##csritsv_solve_ex(                                                                \
        rocsparse_handle handle, rocsparse_int* nmaxiter, rocsparse_int nfreeiter, const R* tol, R* history,         \
        rocsparse_operation trans, rocsparse_int m, rocsparse_int nnz, const T* alpha, rocsparse_mat_descr descr,    \
        const T* val, const rocsparse_int* ptr, const rocsparse_int* ind, rocsparse_mat_info info, const T* x, T* y, \
        rocsparse_solve_policy policy, void* buffer);
TRIVET_ROCSPARSE_PRECISIONS(TRIVET_DECLARE)
#undef TRIVET_DECLARE
#undef TRIVET_DECLARE_ANALYSIS

/* The first zero pivot of the latest analysis or solve, plus the index base; -1 for none. Waits. */
rocsparse_status rocsparse_csrsv_zero_pivot(rocsparse_handle handle, rocsparse_mat_descr descr, rocsparse_mat_info info,
                                            rocsparse_int* position);
rocsparse_status rocsparse_csritsv_zero_pivot(rocsparse_handle handle, rocsparse_mat_descr descr,
                                              rocsparse_mat_info info, rocsparse_int* position);
rocsparse_status rocsparse_csrsv_clear(rocsparse_handle handle, rocsparse_mat_descr descr, rocsparse_mat_info info);
rocsparse_status rocsparse_csritsv_clear(rocsparse_handle handle, rocsparse_mat_descr descr, rocsparse_mat_info info);

/* csrsv for many columns, op(M) op(X) = alpha op(B), where X overwrites the column-major B. */
#define TRIVET_ROCSPARSE_CSRSM(T, Dense)                                                                \
    rocsparse_handle handle, rocsparse_operation trans, rocsparse_operation trans_b, rocsparse_int m,   \
        rocsparse_int nrhs, rocsparse_int nnz, const T *alpha, rocsparse_mat_descr descr, const T *val, \
        const rocsparse_int *ptr, const rocsparse_int *ind, Dense *b, rocsparse_int ldb, rocsparse_mat_info info
#define TRIVET_DECLARE(p, T, R)                                                                                      \
    rocsparse_status rocsparse_##p##csrsm_buffer_size(TRIVET_ROCSPARSE_CSRSM(T, const T),                            \
                                                      rocsparse_solve_policy policy, size_t* size);                  \
    rocsparse_status rocsparse_##p##csrsm_analysis(TRIVET_ROCSPARSE_CSRSM(T, const T),                               \
                                                   rocsparse_analysis_policy analysis, rocsparse_solve_policy solve, \
                                                   void* buffer);                                                    \
    rocsparse_status rocsparse_##p##csrsm_solve(TRIVET_ROCSPARSE_CSRSM(T, T), rocsparse_solve_policy policy,         \
                                                void* buffer);
TRIVET_ROCSPARSE_PRECISIONS(TRIVET_DECLARE)
#undef TRIVET_DECLARE
rocsparse_status rocsparse_csrsm_zero_pivot(rocsparse_handle handle, rocsparse_mat_info info, rocsparse_int* position);
rocsparse_status rocsparse_csrsm_clear(rocsparse_handle handle, rocsparse_mat_info info);

/* Incomplete factorisations in place: csrilu0 and csric0. They wait. */
#define TRIVET_DECLARE_FACTOR(routine, T)                                                                            \
    rocsparse_status routine##_buffer_size(rocsparse_handle handle, rocsparse_int m, rocsparse_int nnz,              \
                                           rocsparse_mat_descr descr, const T* val, const rocsparse_int* ptr,        \
                                           const rocsparse_int* ind, rocsparse_mat_info info, size_t* size);         \
    rocsparse_status routine##_analysis(                                                                             \
        rocsparse_handle handle, rocsparse_int m, rocsparse_int nnz, rocsparse_mat_descr descr, const T* val,        \
        const rocsparse_int* ptr, const rocsparse_int* ind, rocsparse_mat_info info,                                 \
        rocsparse_analysis_policy analysis, rocsparse_solve_policy solve, void* buffer);                             \
    rocsparse_status routine(rocsparse_handle handle, rocsparse_int m, rocsparse_int nnz, rocsparse_mat_descr descr, \
                             T* val, const rocsparse_int* ptr, const rocsparse_int* ind, rocsparse_mat_info info,    \
                             rocsparse_solve_policy policy, void* buffer);
#define TRIVET_DECLARE(p, T, R)                                                                             \
    TRIVET_DECLARE_FACTOR(rocsparse_##p##csrilu0, T)                                                        \
    TRIVET_DECLARE_FACTOR(rocsparse_##p##csric0, T)                                                         \
    rocsparse_status rocsparse_##p##csrilu0_numeric_boost(rocsparse_handle handle, rocsparse_mat_info info, \
                                                          int enable, const R* boost_tol, const T* boost_val);
TRIVET_ROCSPARSE_PRECISIONS(TRIVET_DECLARE)
#undef TRIVET_DECLARE
#undef TRIVET_DECLARE_FACTOR
rocsparse_status rocsparse_dscsrilu0_numeric_boost(rocsparse_handle handle, rocsparse_mat_info info, int enable,
                                                   const double* boost_tol, const float* boost_val);
rocsparse_status rocsparse_dccsrilu0_numeric_boost(rocsparse_handle handle, rocsparse_mat_info info, int enable,
                                                   const double* boost_tol, const rocsparse_float_complex* boost_val);
#define TRIVET_DECLARE(routine)                                                                                       \
    rocsparse_status routine##_zero_pivot(rocsparse_handle handle, rocsparse_mat_info info, rocsparse_int* position); \
    rocsparse_status routine##_singular_pivot(rocsparse_handle handle, rocsparse_mat_info info,                       \
                                              rocsparse_int* position);                                               \
    rocsparse_status routine##_set_tolerance(rocsparse_handle handle, rocsparse_mat_info info, double tolerance);     \
    rocsparse_status routine##_get_tolerance(rocsparse_handle handle, rocsparse_mat_info info, double* tolerance);    \
    rocsparse_status routine##_clear(rocsparse_handle handle, rocsparse_mat_info info);
TRIVET_DECLARE(rocsparse_csrilu0)
TRIVET_DECLARE(rocsparse_csric0)
#undef TRIVET_DECLARE

/* Products, y = alpha op(A) x + beta y. They need no analysis, and `info` may be null. */
#define TRIVET_DECLARE(p, T, R)                                                                                        \
    rocsparse_status rocsparse_##p##csrmv_analysis(rocsparse_handle handle, rocsparse_operation trans,                 \
                                                   rocsparse_int m, rocsparse_int n, rocsparse_int nnz,                \
                                                   rocsparse_mat_descr descr, const T* val, const rocsparse_int* ptr,  \
                                                   const rocsparse_int* ind, rocsparse_mat_info info);                 \
    rocsparse_status rocsparse_##p##csrmv(                                                                             \
        rocsparse_handle handle, rocsparse_operation trans, rocsparse_int m, rocsparse_int n, rocsparse_int nnz,       \
        const T* alpha, rocsparse_mat_descr descr, const T* val, const rocsparse_int* ptr, const rocsparse_int* ind,   \
        rocsparse_mat_info info, const T* x, const T* beta, T* y);                                                     \
    rocsparse_status rocsparse_##p##bsrmv_analysis(                                                                    \
        rocsparse_handle handle, rocsparse_direction dir, rocsparse_operation trans, rocsparse_int mb,                 \
        rocsparse_int nb, rocsparse_int nnzb, rocsparse_mat_descr descr, const T* val, const rocsparse_int* ptr,       \
        const rocsparse_int* ind, rocsparse_int block_dim, rocsparse_mat_info info);                                   \
    rocsparse_status rocsparse_##p##bsrmv(rocsparse_handle handle, rocsparse_direction dir, rocsparse_operation trans, \
                                          rocsparse_int mb, rocsparse_int nb, rocsparse_int nnzb, const T* alpha,      \
                                          rocsparse_mat_descr descr, const T* val, const rocsparse_int* ptr,           \
                                          const rocsparse_int* ind, rocsparse_int block_dim, rocsparse_mat_info info,  \
                                          const T* x, const T* beta, T* y);                                            \
    rocsparse_status rocsparse_##p##coomv(rocsparse_handle handle, rocsparse_operation trans, rocsparse_int m,         \
                                          rocsparse_int n, rocsparse_int nnz, const T* alpha,                          \
                                          rocsparse_mat_descr descr, const T* val, const rocsparse_int* row_ind,       \
                                          const rocsparse_int* ind, const T* x, const T* beta, T* y);
TRIVET_ROCSPARSE_PRECISIONS(TRIVET_DECLARE)
#undef TRIVET_DECLARE
rocsparse_status rocsparse_csrmv_clear(rocsparse_handle handle, rocsparse_mat_info info);
rocsparse_status rocsparse_bsrmv_clear(rocsparse_handle handle, rocsparse_mat_info info);

/* csrsort sorts each row's columns, and moves `perm` alike unless that is null. From the identity, `perm` becomes the
   indices with which gthr, val[k] = y[ind[k] - base], brings the values along. */
rocsparse_status rocsparse_create_identity_permutation(rocsparse_handle handle, rocsparse_int n, rocsparse_int* perm);
rocsparse_status rocsparse_csrsort_buffer_size(rocsparse_handle handle, rocsparse_int m, rocsparse_int n,
                                               rocsparse_int nnz, const rocsparse_int* ptr, const rocsparse_int* ind,
                                               size_t* size);
rocsparse_status rocsparse_csrsort(rocsparse_handle handle, rocsparse_int m, rocsparse_int n, rocsparse_int nnz,
                                   rocsparse_mat_descr descr, const rocsparse_int* ptr, rocsparse_int* ind,
                                   rocsparse_int* perm, void* scratch);
#define TRIVET_DECLARE(p, T, R)                                                                          \
    rocsparse_status rocsparse_##p##gthr(rocsparse_handle handle, rocsparse_int nnz, const T* y, T* val, \
                                         const rocsparse_int* ind, rocsparse_index_base base);
TRIVET_ROCSPARSE_PRECISIONS(TRIVET_DECLARE)
#undef TRIVET_DECLARE

/* Conversions. csr2bsr_nnz writes bsr_ptr, which csr2bsr then reads. */
rocsparse_status rocsparse_csr2bsr_nnz(rocsparse_handle handle, rocsparse_direction dir, rocsparse_int m,
                                       rocsparse_int n, rocsparse_mat_descr csr_descr, const rocsparse_int* ptr,
                                       const rocsparse_int* ind, rocsparse_int block_dim, rocsparse_mat_descr bsr_descr,
                                       rocsparse_int* bsr_ptr, rocsparse_int* nnzb);
rocsparse_status rocsparse_csr2csc_buffer_size(rocsparse_handle handle, rocsparse_int m, rocsparse_int n,
                                               rocsparse_int nnz, const rocsparse_int* ptr, const rocsparse_int* ind,
                                               rocsparse_action action, size_t* size);

#define TRIVET_DECLARE(p, T, R)                                                                                      \
    rocsparse_status rocsparse_##p##csr2bsr(rocsparse_handle handle, rocsparse_direction dir, rocsparse_int m,       \
                                            rocsparse_int n, rocsparse_mat_descr csr_descr, const T* val,            \
                                            const rocsparse_int* ptr, const rocsparse_int* ind,                      \
                                            rocsparse_int block_dim, rocsparse_mat_descr bsr_descr, T* bsr_val,      \
                                            rocsparse_int* bsr_ptr, rocsparse_int* bsr_ind);                         \
    rocsparse_status rocsparse_##p##bsr2csr(                                                                         \
        rocsparse_handle handle, rocsparse_direction dir, rocsparse_int mb, rocsparse_int nb,                        \
        rocsparse_mat_descr bsr_descr, const T* bsr_val, const rocsparse_int* bsr_ptr, const rocsparse_int* bsr_ind, \
        rocsparse_int block_dim, rocsparse_mat_descr csr_descr, T* val, rocsparse_int* ptr, rocsparse_int* ind);     \
    rocsparse_status rocsparse_##p##csr2csc(                                                                         \
        rocsparse_handle handle, rocsparse_int m, rocsparse_int n, rocsparse_int nnz, const T* val,                  \
        const rocsparse_int* ptr, const rocsparse_int* ind, T* csc_val, rocsparse_int* csc_row_ind,                  \
        rocsparse_int* csc_col_ptr, rocsparse_action action, rocsparse_index_base base, void* buffer);               \
    rocsparse_status rocsparse_##p##csr2dense(rocsparse_handle handle, rocsparse_int m, rocsparse_int n,             \
                                              rocsparse_mat_descr descr, const T* val, const rocsparse_int* ptr,     \
                                              const rocsparse_int* ind, T* A, rocsparse_int ld);
TRIVET_ROCSPARSE_PRECISIONS(TRIVET_DECLARE)
#undef TRIVET_DECLARE

TRIVET_END_C
