/* rocSPARSE's solves and incomplete factorisations of BSR matrices, and its products with dense matrices. */
#pragma once

#include "rocsparse-types.h"

TRIVET_BEGIN_C

#define TRIVET_ROCSPARSE_BSR(T) \
    rocsparse_mat_descr descr, T *val, const rocsparse_int *ptr, const rocsparse_int *ind, rocsparse_int block_dim

/* bsrsv and bsrsm are csrsv and csrsm by blocks, but bsrsm writes X apart from B. Neither conjugates. */
#define TRIVET_ROCSPARSE_BSRSV \
    rocsparse_handle handle, rocsparse_direction dir, rocsparse_operation trans, rocsparse_int mb, rocsparse_int nnzb
#define TRIVET_ROCSPARSE_BSRSM                                                                                \
    rocsparse_handle handle, rocsparse_direction dir, rocsparse_operation trans, rocsparse_operation trans_x, \
        rocsparse_int mb, rocsparse_int nrhs, rocsparse_int nnzb
/* bsrilu0 and bsric0 work in place, and wait. */
#define TRIVET_ROCSPARSE_BSR_FACTOR \
    rocsparse_handle handle, rocsparse_direction dir, rocsparse_int mb, rocsparse_int nnzb

#define TRIVET_DECLARE_ANALYSIS(routine, T, ...)                                                                \
    rocsparse_status routine##_buffer_size(__VA_ARGS__, TRIVET_ROCSPARSE_BSR(const T), rocsparse_mat_info info, \
                                           size_t* size);                                                       \
    rocsparse_status routine##_analysis(__VA_ARGS__, TRIVET_ROCSPARSE_BSR(const T), rocsparse_mat_info info,    \
                                        rocsparse_analysis_policy analysis, rocsparse_solve_policy solve,       \
                                        void* buffer);
#define TRIVET_DECLARE_FACTOR(routine, T)                                                                   \
    TRIVET_DECLARE_ANALYSIS(routine, T, TRIVET_ROCSPARSE_BSR_FACTOR)                                        \
    rocsparse_status routine(TRIVET_ROCSPARSE_BSR_FACTOR, TRIVET_ROCSPARSE_BSR(T), rocsparse_mat_info info, \
                             rocsparse_solve_policy policy, void* buffer);
#define TRIVET_DECLARE_BOOST(p, T, R)                                                                       \
    rocsparse_status rocsparse_##p##bsrilu0_numeric_boost(rocsparse_handle handle, rocsparse_mat_info info, \
                                                          int enable, const R* boost_tol, const T* boost_val);
#define TRIVET_DECLARE(p, T, R)                                                                                        \
    TRIVET_DECLARE_ANALYSIS(rocsparse_##p##bsrsv, T, TRIVET_ROCSPARSE_BSRSV)                                           \
    TRIVET_DECLARE_ANALYSIS(rocsparse_##p##bsrsm, T, TRIVET_ROCSPARSE_BSRSM)                                           \
    TRIVET_DECLARE_FACTOR(rocsparse_##p##bsrilu0, T)                                                                   \
    TRIVET_DECLARE_FACTOR(rocsparse_##p##bsric0, T)                                                                    \
    TRIVET_DECLARE_BOOST(p, T, R)                                                                                      \
    rocsparse_status rocsparse_##p##bsrsv_solve(TRIVET_ROCSPARSE_BSRSV, const T* alpha, TRIVET_ROCSPARSE_BSR(const T), \
                                                rocsparse_mat_info info, const T* x, T* y,                             \
                                                rocsparse_solve_policy policy, void* buffer);                          \
    rocsparse_status rocsparse_##p##bsrsm_solve(TRIVET_ROCSPARSE_BSRSM, const T* alpha, TRIVET_ROCSPARSE_BSR(const T), \
                                                rocsparse_mat_info info, const T* b, rocsparse_int ldb, T* x,          \
                                                rocsparse_int ldx, rocsparse_solve_policy policy, void* buffer);
TRIVET_ROCSPARSE_PRECISIONS(TRIVET_DECLARE)
TRIVET_DECLARE_BOOST(ds, float, double)
TRIVET_DECLARE_BOOST(dc, rocsparse_float_complex, double)
#undef TRIVET_DECLARE
#undef TRIVET_DECLARE_BOOST
#undef TRIVET_DECLARE_FACTOR
#undef TRIVET_DECLARE_ANALYSIS

/* A position is that of a block row. */
#define TRIVET_DECLARE(routine)                                                                                       \
    rocsparse_status routine##_zero_pivot(rocsparse_handle handle, rocsparse_mat_info info, rocsparse_int* position); \
    rocsparse_status routine##_clear(rocsparse_handle handle, rocsparse_mat_info info);
TRIVET_DECLARE(rocsparse_bsrsv)
TRIVET_DECLARE(rocsparse_bsrsm)
TRIVET_DECLARE(rocsparse_bsrilu0)
TRIVET_DECLARE(rocsparse_bsric0)
#undef TRIVET_DECLARE

/* C = alpha op(A) op(B) + beta C, where B and C are column-major, C has n columns, and A is m x k. */
#define TRIVET_DECLARE(p, T, R)                                                                                       \
    rocsparse_status rocsparse_##p##csrmm(                                                                            \
        rocsparse_handle handle, rocsparse_operation trans, rocsparse_operation trans_b, rocsparse_int m,             \
        rocsparse_int n, rocsparse_int k, rocsparse_int nnz, const T* alpha, rocsparse_mat_descr descr, const T* val, \
        const rocsparse_int* ptr, const rocsparse_int* ind, const T* b, rocsparse_int ldb, const T* beta, T* c,       \
        rocsparse_int ldc);                                                                                           \
    rocsparse_status rocsparse_##p##bsrmm(                                                                            \
        rocsparse_handle handle, rocsparse_direction dir, rocsparse_operation trans, rocsparse_operation trans_b,     \
        rocsparse_int mb, rocsparse_int n, rocsparse_int kb, rocsparse_int nnzb, const T* alpha,                      \
        TRIVET_ROCSPARSE_BSR(const T), const T* b, rocsparse_int ldb, const T* beta, T* c, rocsparse_int ldc);
TRIVET_ROCSPARSE_PRECISIONS(TRIVET_DECLARE)
#undef TRIVET_DECLARE

TRIVET_END_C
