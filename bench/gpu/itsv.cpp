// Jacobi sweeps composed of cuSPARSE's SpMV and cuBLAS, with the norm read by the host in each.
#include "gpu/sparse.hpp"
#include "triangular.hpp"

namespace trivet::bench {
namespace {

/// D^-1 is applied as a sparse matrix too, which takes two thirds of the time of cuBLAS's dgmm and axpy.
contender composed(session& s, const itsv_problem& p) {
    const types type = p.lower.type;
    const std::int64_t n = p.lower.rows;
    const auto storage = std::make_shared<buffer<std::byte>>(s.ctx(), p.vector_bytes());
    const any_dense r{storage->data(), n, 1, layout::column_major};
    const auto subtract = std::make_shared<product>(s.ctx(), -1, p.lower, p.x, r);
    const auto correct = std::make_shared<product>(s.ctx(), 1, p.inverse_diagonal, r, p.x);
    const auto residual = [=, &s] {
        s.ctx().copy(r.data, p.b.data, storage->bytes());
        subtract->apply();
        int largest = 0;
        check_status(cublasIamaxEx(cublas(), static_cast<int>(n), r.data, data_type(type), 1, &largest));
        return type.with_scalar([&]<class T>() -> double {
            return std::abs(*static_cast<const T*>(s.on_host(r.as<T>().data + largest - 1, sizeof(T))));
        });
    };
    return p.compose(s.ctx(), storage->bytes() + subtract->bytes() + correct->bytes(), residual,
                     [=] { correct->apply(); });
}

const bool added = add_peer<itsv_problem>({"cuSPARSE", runs_on::gpu, composed});

}  // namespace
}  // namespace trivet::bench
