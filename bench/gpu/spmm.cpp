// cuSPARSE's SpMM, preprocessed, by the fastest of its three algorithms.
#include "gpu/sparse.hpp"
#include "solve.hpp"

namespace trivet::bench {
namespace {

struct block_product {
    block_product(const context& ctx, const spmm_problem& p, cusparseSpMMAlg_t how)
        : type(p.a.type),
          algorithm(how),
          a(describe_csr(p.a)),
          x(describe_matrix(type, p.x)),
          y(describe_matrix(type, p.y)),
          scratch(ctx) {
        std::size_t bytes = 0;
        call(cusparseSpMM_bufferSize, &bytes);
        scratch = buffer<std::byte>(ctx, static_cast<std::int64_t>(bytes));
        call(cusparseSpMM_preprocess, scratch.data());
    }

    void call(auto function, auto last) {
        check_status(function(cusparse(), CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE,
                              one.address(), a.get(), x.get(), zero.address(), y.get(), data_type(type), algorithm,
                              last));
    }

    types type;
    cusparseSpMMAlg_t algorithm;
    any_scalar one{type, 1}, zero{type, 0};
    std::shared_ptr<cusparseSpMatDescr> a;
    std::shared_ptr<cusparseDnMatDescr> x, y;
    buffer<std::byte> scratch;
};

contender multiply(session& s, const spmm_problem& p) {
    contender best;
    double least = HUGE_VAL;
    for (const cusparseSpMMAlg_t how : {CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_CSR_ALG2, CUSPARSE_SPMM_CSR_ALG3}) {
        const auto ready = std::make_shared<block_product>(s.ctx(), p, how);
        const contender next{[ready] { ready->call(cusparseSpMM, ready->scratch.data()); }, ready->scratch.bytes()};
        if (const double ms = s.time_aside(next.run); ms < least) least = ms, best = next;
    }
    return best;
}

const bool added = add_peer<spmm_problem>({"cuSPARSE", runs_on::gpu, multiply});

}  // namespace
}  // namespace trivet::bench
