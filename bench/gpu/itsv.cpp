// Jacobi sweeps composed of cuSPARSE's SpMV and cuBLAS, with the norm read by the host in each.
#include "gpu/vendor.hpp"
#include "triangular.hpp"

namespace trivet::bench {
namespace {

/// y += alpha A x, preprocessed.
class product {
public:
    product(const context& ctx, double alpha, const any_csr& a, const any_dense& x, const any_dense& y)
        : type_(a.type),
          alpha_(type_, alpha),
          a_(describe_csr(a)),
          x_(describe_vector(type_, x)),
          y_(describe_vector(type_, y)),
          scratch_(ctx) {
        std::size_t bytes = 0;
        call(cusparseSpMV_bufferSize, &bytes);
        scratch_ = buffer<std::byte>(ctx, static_cast<std::int64_t>(bytes));
        call(cusparseSpMV_preprocess, scratch_.data());
    }

    void apply() { call(cusparseSpMV, scratch_.data()); }
    std::size_t bytes() const { return scratch_.bytes(); }

private:
    void call(auto function, auto last) {
        check_status(function(cusparse(), CUSPARSE_OPERATION_NON_TRANSPOSE, alpha_.address(), a_.get(), x_.get(),
                              any_scalar(type_, 1).address(), y_.get(), data_type(type_), CUSPARSE_SPMV_ALG_DEFAULT,
                              last));
    }

    types type_;
    any_scalar alpha_;
    std::shared_ptr<cusparseSpMatDescr> a_;
    std::shared_ptr<cusparseDnVecDescr> x_, y_;
    buffer<std::byte> scratch_;
};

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
