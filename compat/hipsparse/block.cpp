// bsrsv2, bsrsm2, bsrilu02, bsric02, csrmm and bsrmm, which are rocSPARSE's.
#include "hipsparse/forward.hpp"

namespace trivet::compat {

#define MATRIX descr, val, ptr, ind, block_dim
#define OF_BSRSV handle, dir, op, mb, nnzb
#define OF_BSRSM handle, dir, op, op_x, mb, nrhs, nnzb
#define OF_BSR_FACTOR handle, dir, mb, nnzb
#define OF_CSRMM m, n, k, nnz, alpha, descr, val, ptr, ind, b, ldb, beta, c, ldc

#define DEFINE_ANALYSIS(P, name, T, theirs, SHAPE)                                                                    \
    hipsparseStatus_t hipsparse##P##name##_bufferSize(TRIVET_HIPSPARSE_##SHAPE, TRIVET_HIPSPARSE_BSR(const T),        \
                                                      name##Info_t info, int* size) {                                 \
        return forward(theirs##_buffer_size, OF_##SHAPE, MATRIX, info, size);                                         \
    }                                                                                                                 \
    hipsparseStatus_t hipsparse##P##name##_analysis(TRIVET_HIPSPARSE_##SHAPE, TRIVET_HIPSPARSE_BSR(const T),          \
                                                    name##Info_t info, hipsparseSolvePolicy_t policy, void* buffer) { \
        return forward(theirs##_analysis, OF_##SHAPE, MATRIX, info, rocsparse_analysis_policy_force, policy, buffer); \
    }

#define DEFINE_FACTOR(P, name, T, theirs)                                                                         \
    DEFINE_ANALYSIS(P, name, T, theirs, BSR_FACTOR)                                                               \
    hipsparseStatus_t hipsparse##P##name(TRIVET_HIPSPARSE_BSR_FACTOR, TRIVET_HIPSPARSE_BSR(T), name##Info_t info, \
                                         hipsparseSolvePolicy_t policy, void* buffer) {                           \
        return forward(theirs, OF_BSR_FACTOR, MATRIX, info, policy, buffer);                                      \
    }

// `boosted` are the letters of the boost whose tolerance is a double.
#define DEFINE(P, T, p, boosted)                                                                                       \
    DEFINE_ANALYSIS(P, bsrsv2, T, rocsparse_##p##bsrsv, BSRSV)                                                         \
    DEFINE_ANALYSIS(P, bsrsm2, T, rocsparse_##p##bsrsm, BSRSM)                                                         \
    DEFINE_FACTOR(P, bsrilu02, T, rocsparse_##p##bsrilu0)                                                              \
    DEFINE_FACTOR(P, bsric02, T, rocsparse_##p##bsric0)                                                                \
    hipsparseStatus_t hipsparse##P##bsrilu02_numericBoost(hipsparseHandle_t handle, bsrilu02Info_t info, int enable,   \
                                                          const double* tol, const T* boost_val) {                     \
        return forward(rocsparse_##boosted##bsrilu0_numeric_boost, handle, info, enable, tol, boost_val);              \
    }                                                                                                                  \
    hipsparseStatus_t hipsparse##P##bsrsv2_bufferSizeExt(TRIVET_HIPSPARSE_BSRSV, TRIVET_HIPSPARSE_BSR(const T),        \
                                                         bsrsv2Info_t info, size_t* size) {                            \
        return forward(rocsparse_##p##bsrsv_buffer_size, OF_BSRSV, MATRIX, info, size);                                \
    }                                                                                                                  \
    hipsparseStatus_t hipsparse##P##bsrsv2_solve(TRIVET_HIPSPARSE_BSRSV, const T* alpha,                               \
                                                 TRIVET_HIPSPARSE_BSR(const T), bsrsv2Info_t info, const T* x, T* y,   \
                                                 hipsparseSolvePolicy_t policy, void* buffer) {                        \
        return forward(rocsparse_##p##bsrsv_solve, OF_BSRSV, alpha, MATRIX, info, x, y, policy, buffer);               \
    }                                                                                                                  \
    hipsparseStatus_t hipsparse##P##bsrsm2_solve(                                                                      \
        TRIVET_HIPSPARSE_BSRSM, const T* alpha, TRIVET_HIPSPARSE_BSR(const T), bsrsm2Info_t info, const T* b, int ldb, \
        T* x, int ldx, hipsparseSolvePolicy_t policy, void* buffer) {                                                  \
        return forward(rocsparse_##p##bsrsm_solve, OF_BSRSM, alpha, MATRIX, info, b, ldb, x, ldx, policy, buffer);     \
    }                                                                                                                  \
    hipsparseStatus_t hipsparse##P##csrmm(hipsparseHandle_t handle, hipsparseOperation_t op,                           \
                                          TRIVET_HIPSPARSE_CSRMM(T)) {                                                 \
        return forward(rocsparse_##p##csrmm, handle, op, HIPSPARSE_OPERATION_NON_TRANSPOSE, OF_CSRMM);                 \
    }                                                                                                                  \
    hipsparseStatus_t hipsparse##P##csrmm2(hipsparseHandle_t handle, hipsparseOperation_t op,                          \
                                           hipsparseOperation_t op_b, TRIVET_HIPSPARSE_CSRMM(T)) {                     \
        return forward(rocsparse_##p##csrmm, handle, op, op_b, OF_CSRMM);                                              \
    }                                                                                                                  \
    hipsparseStatus_t hipsparse##P##bsrmm(hipsparseHandle_t handle, hipsparseDirection_t dir, hipsparseOperation_t op, \
                                          hipsparseOperation_t op_b, int mb, int n, int kb, int nnzb, const T* alpha,  \
                                          TRIVET_HIPSPARSE_BSR(const T), const T* b, int ldb, const T* beta, T* c,     \
                                          int ldc) {                                                                   \
        return forward(rocsparse_##p##bsrmm, handle, dir, op, op_b, mb, n, kb, nnzb, alpha, MATRIX, b, ldb, beta, c,   \
                       ldc);                                                                                           \
    }

extern "C" {
DEFINE(S, float, s, ds)
DEFINE(D, double, d, d)
DEFINE(C, hipComplex, c, dc)
DEFINE(Z, hipDoubleComplex, z, z)
}

}  // namespace trivet::compat
