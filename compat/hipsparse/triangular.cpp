// csrsv2, csrilu02 and csric02, which are rocSPARSE's csrsv, csrilu0 and csric0, and every info. Each of those is a
// rocsparse_mat_info.
#include "hipsparse/forward.hpp"

namespace trivet::compat {

#define MATRIX(T, Info) int m, int nnz, hipsparseMatDescr_t descr, T *val, const int *ptr, const int *ind, Info info
#define ITS_ARGUMENTS m, nnz, descr, val, ptr, ind, info

#define DEFINE_INFO(Name, Type)                                                                                    \
    hipsparseStatus_t hipsparseCreate##Name##Info(Type* info) { return forward(rocsparse_create_mat_info, info); } \
    hipsparseStatus_t hipsparseDestroy##Name##Info(Type info) { return forward(rocsparse_destroy_mat_info, info); }

#define DEFINE_WITH_PIVOT(Name, name, theirs)                                                                    \
    DEFINE_INFO(Name, name##Info_t)                                                                              \
    hipsparseStatus_t hipsparseX##name##_zeroPivot(hipsparseHandle_t handle, name##Info_t info, int* position) { \
        return forward(rocsparse_##theirs##_zero_pivot, handle, info, position);                                 \
    }

#define DEFINE_FACTOR(P, T, name, theirs)                                                                          \
    hipsparseStatus_t hipsparse##P##name##_bufferSize(hipsparseHandle_t handle, MATRIX(const T, name##Info_t),     \
                                                      int* size) {                                                 \
        return forward(theirs##_buffer_size, handle, ITS_ARGUMENTS, size);                                         \
    }                                                                                                              \
    hipsparseStatus_t hipsparse##P##name##_bufferSizeExt(hipsparseHandle_t handle, MATRIX(const T, name##Info_t),  \
                                                         size_t* size) {                                           \
        return forward(theirs##_buffer_size, handle, ITS_ARGUMENTS, size);                                         \
    }                                                                                                              \
    hipsparseStatus_t hipsparse##P##name##_analysis(hipsparseHandle_t handle, MATRIX(const T, name##Info_t),       \
                                                    hipsparseSolvePolicy_t policy, void* buffer) {                 \
        return forward(theirs##_analysis, handle, ITS_ARGUMENTS, rocsparse_analysis_policy_force, policy, buffer); \
    }                                                                                                              \
    hipsparseStatus_t hipsparse##P##name(hipsparseHandle_t handle, MATRIX(T, name##Info_t),                        \
                                         hipsparseSolvePolicy_t policy, void* buffer) {                            \
        return forward(theirs, handle, ITS_ARGUMENTS, policy, buffer);                                             \
    }

// `boosted` are the letters of the boost whose tolerance is a double.
#define DEFINE(P, T, p, boosted)                                                                                      \
    DEFINE_FACTOR(P, T, csrilu02, rocsparse_##p##csrilu0)                                                             \
    DEFINE_FACTOR(P, T, csric02, rocsparse_##p##csric0)                                                               \
    hipsparseStatus_t hipsparse##P##csrilu02_numericBoost(hipsparseHandle_t handle, csrilu02Info_t info, int enable,  \
                                                          const double* tol, const T* boost_val) {                    \
        return forward(rocsparse_##boosted##csrilu0_numeric_boost, handle, info, enable, tol, boost_val);             \
    }                                                                                                                 \
    hipsparseStatus_t hipsparse##P##csrsv2_bufferSize(hipsparseHandle_t handle, hipsparseOperation_t op,              \
                                                      MATRIX(const T, csrsv2Info_t), int* size) {                     \
        return forward(rocsparse_##p##csrsv_buffer_size, handle, op, ITS_ARGUMENTS, size);                            \
    }                                                                                                                 \
    hipsparseStatus_t hipsparse##P##csrsv2_bufferSizeExt(hipsparseHandle_t handle, hipsparseOperation_t op,           \
                                                         MATRIX(const T, csrsv2Info_t), size_t* size) {               \
        return forward(rocsparse_##p##csrsv_buffer_size, handle, op, ITS_ARGUMENTS, size);                            \
    }                                                                                                                 \
    hipsparseStatus_t hipsparse##P##csrsv2_analysis(hipsparseHandle_t handle, hipsparseOperation_t op,                \
                                                    MATRIX(const T, csrsv2Info_t), hipsparseSolvePolicy_t policy,     \
                                                    void* buffer) {                                                   \
        return forward(rocsparse_##p##csrsv_analysis, handle, op, ITS_ARGUMENTS, rocsparse_analysis_policy_force,     \
                       policy, buffer);                                                                               \
    }                                                                                                                 \
    hipsparseStatus_t hipsparse##P##csrsv2_solve(hipsparseHandle_t handle, hipsparseOperation_t op, int m, int nnz,   \
                                                 const T* alpha, hipsparseMatDescr_t descr, const T* val,             \
                                                 const int* ptr, const int* ind, csrsv2Info_t info, const T* x, T* y, \
                                                 hipsparseSolvePolicy_t policy, void* buffer) {                       \
        return forward(rocsparse_##p##csrsv_solve, handle, op, m, nnz, alpha, descr, val, ptr, ind, info, x, y,       \
                       policy, buffer);                                                                               \
    }

extern "C" {
DEFINE_INFO(Csrsv2, csrsv2Info_t)
DEFINE_WITH_PIVOT(Csrilu02, csrilu02, csrilu0)
DEFINE_WITH_PIVOT(Csric02, csric02, csric0)
DEFINE_WITH_PIVOT(Bsrsv2, bsrsv2, bsrsv)
DEFINE_WITH_PIVOT(Bsrsm2, bsrsm2, bsrsm)
DEFINE_WITH_PIVOT(Bsrilu02, bsrilu02, bsrilu0)
DEFINE_WITH_PIVOT(Bsric02, bsric02, bsric0)
DEFINE(S, float, s, ds)
DEFINE(D, double, d, d)
DEFINE(C, hipComplex, c, dc)
DEFINE(Z, hipDoubleComplex, z, z)

hipsparseStatus_t hipsparseXcsrsv2_zeroPivot(hipsparseHandle_t handle, csrsv2Info_t info, int* position) {
    return forward(rocsparse_csrsv_zero_pivot, handle, nullptr, info, position);
}

}  // extern "C"
}  // namespace trivet::compat
