/* hipSPARSE's forms of the routines in rocsparse-block.h. */
#pragma once

#include "hipsparse-types.h"

TRIVET_BEGIN_C

#define TRIVET_HIPSPARSE_BSR(T) hipsparseMatDescr_t descr, T *val, const int *ptr, const int *ind, int block_dim
#define TRIVET_HIPSPARSE_BSRSV \
    hipsparseHandle_t handle, hipsparseDirection_t dir, hipsparseOperation_t op, int mb, int nnzb
#define TRIVET_HIPSPARSE_BSRSM                                                                                      \
    hipsparseHandle_t handle, hipsparseDirection_t dir, hipsparseOperation_t op, hipsparseOperation_t op_x, int mb, \
        int nrhs, int nnzb
#define TRIVET_HIPSPARSE_BSR_FACTOR hipsparseHandle_t handle, hipsparseDirection_t dir, int mb, int nnzb
#define TRIVET_HIPSPARSE_CSRMM(T)                                                                          \
    int m, int n, int k, int nnz, const T *alpha, hipsparseMatDescr_t descr, const T *val, const int *ptr, \
        const int *ind, const T *b, int ldb, const T *beta, T *c, int ldc

#define TRIVET_DECLARE_ANALYSIS(P, name, T, ...)                                                                     \
    hipsparseStatus_t hipsparse##P##name##_bufferSize(__VA_ARGS__, TRIVET_HIPSPARSE_BSR(const T), name##Info_t info, \
                                                      int* size);                                                    \
    hipsparseStatus_t hipsparse##P##name##_analysis(__VA_ARGS__, TRIVET_HIPSPARSE_BSR(const T), name##Info_t info,   \
                                                    hipsparseSolvePolicy_t policy, void* buffer);
#define TRIVET_DECLARE_FACTOR(P, name, T)                                                                         \
    TRIVET_DECLARE_ANALYSIS(P, name, T, TRIVET_HIPSPARSE_BSR_FACTOR)                                              \
    hipsparseStatus_t hipsparse##P##name(TRIVET_HIPSPARSE_BSR_FACTOR, TRIVET_HIPSPARSE_BSR(T), name##Info_t info, \
                                         hipsparseSolvePolicy_t policy, void* buffer);
#define TRIVET_DECLARE(P, T)                                                                                           \
    TRIVET_DECLARE_ANALYSIS(P, bsrsv2, T, TRIVET_HIPSPARSE_BSRSV)                                                      \
    TRIVET_DECLARE_ANALYSIS(P, bsrsm2, T, TRIVET_HIPSPARSE_BSRSM)                                                      \
    TRIVET_DECLARE_FACTOR(P, bsrilu02, T)                                                                              \
    TRIVET_DECLARE_FACTOR(P, bsric02, T)                                                                               \
    hipsparseStatus_t hipsparse##P##bsrilu02_numericBoost(hipsparseHandle_t handle, bsrilu02Info_t info, int enable,   \
                                                          const double* tol, const T* boost_val);                      \
    hipsparseStatus_t hipsparse##P##bsrsv2_bufferSizeExt(TRIVET_HIPSPARSE_BSRSV, TRIVET_HIPSPARSE_BSR(const T),        \
                                                         bsrsv2Info_t info, size_t* size);                             \
    hipsparseStatus_t hipsparse##P##bsrsv2_solve(TRIVET_HIPSPARSE_BSRSV, const T* alpha,                               \
                                                 TRIVET_HIPSPARSE_BSR(const T), bsrsv2Info_t info, const T* x, T* y,   \
                                                 hipsparseSolvePolicy_t policy, void* buffer);                         \
    hipsparseStatus_t hipsparse##P##bsrsm2_solve(TRIVET_HIPSPARSE_BSRSM, const T* alpha,                               \
                                                 TRIVET_HIPSPARSE_BSR(const T), bsrsm2Info_t info, const T* b,         \
                                                 int ldb, T* x, int ldx, hipsparseSolvePolicy_t policy, void* buffer); \
    hipsparseStatus_t hipsparse##P##csrmm(hipsparseHandle_t handle, hipsparseOperation_t op,                           \
                                          TRIVET_HIPSPARSE_CSRMM(T));                                                  \
    hipsparseStatus_t hipsparse##P##csrmm2(hipsparseHandle_t handle, hipsparseOperation_t op,                          \
                                           hipsparseOperation_t op_b, TRIVET_HIPSPARSE_CSRMM(T));                      \
    hipsparseStatus_t hipsparse##P##bsrmm(hipsparseHandle_t handle, hipsparseDirection_t dir, hipsparseOperation_t op, \
                                          hipsparseOperation_t op_b, int mb, int n, int kb, int nnzb, const T* alpha,  \
                                          TRIVET_HIPSPARSE_BSR(const T), const T* b, int ldb, const T* beta, T* c,     \
                                          int ldc);
TRIVET_HIPSPARSE_PRECISIONS(TRIVET_DECLARE)
#undef TRIVET_DECLARE
#undef TRIVET_DECLARE_FACTOR
#undef TRIVET_DECLARE_ANALYSIS

TRIVET_END_C
