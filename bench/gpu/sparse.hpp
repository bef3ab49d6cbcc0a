// cuSPARSE's SpMV and SpSV, from which several peers are made.
#pragma once

#include "gpu/vendor.hpp"
#include "triangular.hpp"

namespace trivet::bench {

/// y = alpha A x + beta y, preprocessed.
class product {
public:
    product(const context& ctx, double alpha, const any_csr& a, const any_dense& x, const any_dense& y, double beta = 1)
        : type_(a.type),
          alpha_(type_, alpha),
          beta_(type_, beta),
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
                              beta_.address(), y_.get(), data_type(type_), CUSPARSE_SPMV_ALG_DEFAULT, last));
    }

    types type_;
    any_scalar alpha_, beta_;
    std::shared_ptr<cusparseSpMatDescr> a_;
    std::shared_ptr<cusparseDnVecDescr> x_, y_;
    buffer<std::byte> scratch_;
};

template <class Descriptor>
std::shared_ptr<Descriptor> create(cusparseStatus_t (*make)(Descriptor**), cusparseStatus_t (*destroy)(Descriptor*)) {
    Descriptor* made = nullptr;
    check_status(make(&made));
    return {made, destroy};
}

/// What SpSV and SpSM take.
struct operands {
    operands(const context& ctx, const triangular_system& p, uplo triangle = uplo::lower, diag kind = diag::stored)
        : operation(p.operation == op::none ? CUSPARSE_OPERATION_NON_TRANSPOSE : CUSPARSE_OPERATION_TRANSPOSE),
          type(data_type(p.lower.type)),
          one(p.lower.type, 1),
          lower(describe_csr(p.lower)),
          scratch(ctx) {
        cusparseFillMode_t part = triangle == uplo::lower ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER;
        cusparseDiagType_t diagonal = kind == diag::unit ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
        check_status(cusparseSpMatSetAttribute(lower.get(), CUSPARSE_SPMAT_FILL_MODE, &part, sizeof part));
        check_status(cusparseSpMatSetAttribute(lower.get(), CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof diagonal));
    }

    void allocate(std::size_t bytes) {
        scratch = buffer<std::byte>(scratch.context(), static_cast<std::int64_t>(bytes));
    }

    cusparseOperation_t operation;
    cudaDataType type;
    any_scalar one;
    std::shared_ptr<cusparseSpMatDescr> lower;
    buffer<std::byte> scratch;
};

struct spsv : operands {
    spsv(const context& ctx, const triangular_system& p, uplo triangle = uplo::lower, diag kind = diag::stored)
        : operands(ctx, p, triangle, kind),
          b(describe_vector(p.lower.type, p.b)),
          x(describe_vector(p.lower.type, p.x)) {
        std::size_t bytes = 0;
        call(cusparseSpSV_bufferSize, &bytes);
        allocate(bytes);
    }

    void call(auto function, auto... rest) {
        check_status(function(cusparse(), operation, one.address(), lower.get(), b.get(), x.get(), type,
                              CUSPARSE_SPSV_ALG_DEFAULT, plan.get(), rest...));
    }
    void analyse() { call(cusparseSpSV_analysis, scratch.data()); }
    void solve() { call(cusparseSpSV_solve); }

    std::shared_ptr<cusparseDnVecDescr> b, x;
    std::shared_ptr<cusparseSpSVDescr> plan = create(cusparseSpSV_createDescr, cusparseSpSV_destroyDescr);
};

}  // namespace trivet::bench
