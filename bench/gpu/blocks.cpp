// cuSPARSE's bsrsv2 and bsrilu02.
#define DISABLE_CUSPARSE_DEPRECATED
#include "blocks.hpp"

#include "gpu/sparse.hpp"

namespace trivet::bench {
namespace {

constexpr cusparseSolvePolicy_t by_levels = CUSPARSE_SOLVE_POLICY_USE_LEVEL;

/// What both routines take. cuSPARSE declares the values mutable even where it only reads them.
struct block_operands {
    block_operands(bsr_view<const double, int> matrix, const double* numbers)
        : a(matrix), values(const_cast<double*>(numbers)) {}

    int rows() const { return static_cast<int>(a.block_rows); }
    int blocks() const { return static_cast<int>(a.blocks); }

    bsr_view<const double, int> a;
    double* values;
    std::shared_ptr<cusparseMatDescr> descr = create(cusparseCreateMatDescr, cusparseDestroyMatDescr);
};

contender substitute(session& s, const block_solve_problem& p) {
    const block_operands m(p.a, p.a.values);
    const auto info = create(cusparseCreateBsrsv2Info, cusparseDestroyBsrsv2Info);
    const auto prepare = [&](auto function, auto... rest) {
        check_status(function(cusparse(), CUSPARSE_DIRECTION_ROW, CUSPARSE_OPERATION_NON_TRANSPOSE, m.rows(),
                              m.blocks(), m.descr.get(), m.values, m.a.offsets, m.a.indices, m.a.block.rows, info.get(),
                              rest...));
    };
    int bytes = 0;
    prepare(cusparseDbsrsv2_bufferSize, &bytes);
    const auto scratch = std::make_shared<buffer<std::byte>>(s.ctx(), bytes);
    prepare(cusparseDbsrsv2_analysis, by_levels, scratch->data());
    const auto solve = [=] {
        const double one = 1;
        check_status(cusparseDbsrsv2_solve(cusparse(), CUSPARSE_DIRECTION_ROW, CUSPARSE_OPERATION_NON_TRANSPOSE,
                                           m.rows(), m.blocks(), &one, m.descr.get(), m.values, m.a.offsets,
                                           m.a.indices, m.a.block.rows, info.get(), p.b.data, p.x.data, by_levels,
                                           scratch->data()));
    };
    return {solve, scratch->bytes()};
}

contender factor(session& s, const block_factor_problem& p) {
    const auto run = [&s, m = block_operands(p.a, p.values)] {
        const auto info = create(cusparseCreateBsrilu02Info, cusparseDestroyBsrilu02Info);
        const auto call = [&](auto function, auto... rest) {
            check_status(function(cusparse(), CUSPARSE_DIRECTION_ROW, m.rows(), m.blocks(), m.descr.get(), m.values,
                                  m.a.offsets, m.a.indices, m.a.block.rows, info.get(), rest...));
        };
        int bytes = 0;
        call(cusparseDbsrilu02_bufferSize, &bytes);
        buffer<std::byte> scratch(s.ctx(), bytes);
        call(cusparseDbsrilu02_analysis, by_levels, scratch.data());
        call(cusparseDbsrilu02, by_levels, scratch.data());
    };
    return {.run = run, .reset = p.restore};
}

const bool added = add_peer<block_solve_problem>({"cuSPARSE", runs_on::gpu, substitute}) &&
                   add_peer<block_factor_problem>({"cuSPARSE", runs_on::gpu, factor});

}  // namespace
}  // namespace trivet::bench
