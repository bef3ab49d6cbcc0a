#include "gemv.hpp"

#include "gpu/vendor.hpp"

namespace trivet::bench {
namespace {

template <class T>
contender with(const gemv_problem& p, auto function) {
    return {[p, function, one = any_scalar(p.type, 1), zero = any_scalar(p.type, 0)] {
        check_status(function(cublas(), p.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, p.rows, p.cols,
                              static_cast<const T*>(one.address()), static_cast<const T*>(p.a), p.ld,
                              static_cast<const T*>(p.x), 1, static_cast<const T*>(zero.address()),
                              static_cast<T*>(p.y), 1));
    }};
}

contender prepare(session& /*s*/, const gemv_problem& p) {
    if (p.type.is_complex)
        return p.type.is_double ? with<cuDoubleComplex>(p, cublasZgemv) : with<cuComplex>(p, cublasCgemv);
    return p.type.is_double ? with<double>(p, cublasDgemv) : with<float>(p, cublasSgemv);
}

const bool added = add_peer<gemv_problem>({"cuBLAS", runs_on::gpu, prepare});

}  // namespace
}  // namespace trivet::bench
