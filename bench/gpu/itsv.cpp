// Jacobi sweeps composed of cuSPARSE's SpMV and cuBLAS, with the norm read by the host in each.
#include <cstdlib>

#include "gpu/vendor.hpp"
#include "triangular.hpp"

namespace trivet::bench {
namespace {

template <class T>
contender composed(session& s, const itsv_problem& p, auto dgmm) {
    const context& ctx = s.ctx();
    const types type = p.lower.type;
    const int n = static_cast<int>(p.lower.rows);
    const auto r = std::make_shared<buffer<T>>(ctx, n);
    const auto product = [type, lower = describe_csr(p.lower), x = describe_vector(type, p.x),
                          y = describe_vector(type, {r->data(), n, 1, layout::column_major})](auto function,
                                                                                              auto last) {
        check_status(function(cusparse(), CUSPARSE_OPERATION_NON_TRANSPOSE, any_scalar(type, -1).address(), lower.get(),
                              x.get(), any_scalar(type, 1).address(), y.get(), data_type(type),
                              CUSPARSE_SPMV_ALG_DEFAULT, last));
    };
    std::size_t bytes = 0;
    product(cusparseSpMV_bufferSize, &bytes);
    const auto scratch = std::make_shared<buffer<std::byte>>(ctx, bytes);
    product(cusparseSpMV_preprocess, scratch->data());

    const auto residual = [=, &s] {
        ctx.copy(r->data(), p.b.data, r->bytes());
        product(cusparseSpMV, scratch->data());
        int largest = 0;
        check_status(cublasIamaxEx(cublas(), n, r->data(), data_type(type), 1, &largest));
        return double{std::abs(*static_cast<const T*>(s.on_host(r->data() + largest - 1, sizeof(T))))};
    };
    const auto correct = [=] {
        const cudaDataType t = data_type(type);
        check_status(dgmm(cublas(), CUBLAS_SIDE_LEFT, n, 1, r->data(), n, static_cast<const T*>(p.reciprocals), 1,
                          r->data(), n));
        check_status(cublasAxpyEx(cublas(), n, any_scalar(type, 1).address(), t, r->data(), t, 1, p.x.data, t, 1, t));
    };
    return p.compose(ctx, r->bytes() + scratch->bytes(), residual, correct);
}

std::optional<contender> prepare(session& s, const itsv_problem& p) {
    if (p.lower.type.is_complex) return {};
    return p.lower.type.is_double ? composed<double>(s, p, cublasDdgmm) : composed<float>(s, p, cublasSdgmm);
}

const bool added = add_peer<itsv_problem>({"cuSPARSE", runs_on::gpu, prepare});

}  // namespace
}  // namespace trivet::bench
