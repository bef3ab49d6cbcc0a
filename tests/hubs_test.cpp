// Matrices with a few very long rows and columns, which every routine takes in pieces.
#include <numeric>

#include "support/systems.hpp"
#include "trivet/gemv.hpp"
#include "trivet/solve.hpp"
#include "trivet/spmv.hpp"
#include "trivet/trsv.hpp"

namespace trivet::test {
namespace {

using std::int64_t;

TRIVET_SUITE(Hubs);

/// Dominant and sorted. Each hub meets a share of the other rows, and with `path` each row meets the one before it too.
sparse with_hubs(dice& d, int64_t n, const std::vector<int64_t>& hubs, bool path, bool hermitian, bool is_complex) {
    row_maps m(n);
    const auto join = [&](int64_t i, int64_t j) {
        const numbers values = random_numbers(d, 2, is_complex);
        m[i][j] = values[0];
        if (hermitian || !d.one_in(4)) m[j][i] = hermitian ? std::conj(values[0]) : values[1];
    };
    for (const int64_t hub : hubs)
        for (int64_t j = 0; j < n; ++j)
            if (j != hub && !d.one_in(8)) join(hub, j);
    for (int64_t i = 1; i < n && path; ++i) join(i, i - 1);
    sparse a{n, n};
    for (int64_t i = 0; i < n; ++i) {
        double sum = 1;
        for (const auto& [j, value] : m[i]) sum += std::abs(value);
        m[i][i] = std::ceil(sum);
        for (const auto& [j, value] : m[i]) a.entries.push_back({i, j, value});
    }
    return a;
}

TEST_P(Hubs, ProductsTakeRowsOfEveryLength) {
    for_each_scalar_and_index([&]<class T, class I>() {
        for (unsigned seed = 0; seed < (quick() ? 2 : 8); ++seed) {
            SCOPED_TRACE(seed);
            dice d(seed);
            const context on = context_for(seed / 2);
            const block_shape shape = seed % 2 ? block_shape(2, 3) : block_shape(1);
            const int64_t block_rows = 60, block_cols = 50;
            sparse pattern{block_rows, block_cols}, a{block_rows * shape.rows, block_cols * shape.cols};
            std::vector<T> values;
            for (int64_t i = 0; i < block_rows; ++i) {
                const int64_t length = d.one_in(3) ? 0 : d.one_in(4) ? d.between(509, 515) : 1 << d.between(0, 11);
                for (int64_t k = 0; k < length; ++k) {
                    const int64_t j = pattern.entries.emplace_back(entry{i, d.between(0, block_cols - 1), 0}).col;
                    for (int64_t e = 0; e < shape.size(); ++e) {
                        const auto value = static_cast<real_of<T>>(d.between(-3, 3));
                        values.push_back(value);
                        a.entries.push_back({i * shape.rows + e / shape.cols, j * shape.cols + e % shape.cols, value});
                    }
                }
            }
            numbers x(a.cols);
            for (wide& z : x) z = static_cast<double>(d.between(-3, 3));
            const auto m = upload<T, I>(on, pattern, 1);
            const buffer<T> blocks(on, values), given = put<T>(on, x);
            const bsr_view<const T, I> view{block_rows,       block_cols,       m.nnz(),       shape, layout::row_major,
                                            m.offsets.data(), m.indices.data(), blocks.data(), 1};
            buffer<T> y(on, a.rows);
            spmv(on, op::none, 1, view, given, 0, y);
            EXPECT_EQ(get(y), product(a, x));
        }
    });
}

TEST_P(Hubs, FactorsAreTheTextbooks) {
    unsigned seed = 0;
    for_each_scalar_and_index([&]<class T, class I>() {
        const int64_t n = 700;
        for (const std::vector<int64_t>& hubs : {std::vector<int64_t>{0}, {n / 2}, {3, n - 9, n - 1}}) {
            for (int turn = 0; turn < (quick() ? 2 : 4); ++turn) {
                SCOPED_TRACE(++seed);
                dice d(seed);
                const bool cholesky = turn % 2;
                const context on = context_for(turn / 2);
                const sparse a = with_hubs(d, n, hubs, hubs[0] > 0, cholesky, !real_scalar<T>);
                const incomplete_factor<T, I> m(on, upload<T, I>(on, a).cview(),
                                                cholesky ? factor_kind::ic0 : factor_kind::ilu0);
                const row_maps expected = reference_factors(a, cholesky);
                const numbers found = get(on, m.factors().values, m.factors().nnz);
                ASSERT_EQ(found.size(), a.entries.size());
                for (std::size_t k = 0; k < found.size(); ++k) {
                    const wide right = expected[a.entries[k].row].at(a.entries[k].col);
                    ASSERT_LE(std::abs(found[k] - right), 50 * epsilon<T> * (1 + std::abs(right))) << "entry " << k;
                }
            }
        }
    });
}

TEST_P(Hubs, SolvesWithEveryPreconditioner) {
    using enum preconditioner;
    unsigned seed = 0;
    const int64_t n = 2500;
    for (const solve_strategy strategy :
         {solve_strategy{.precond = jacobi},
          {},
          {.precond = ilu0, .order = ordering::multicolour},
          {.precond = ilu0, .order = ordering::multicolour, .form = factor_form::eisenstat}}) {
        SCOPED_TRACE(++seed);
        dice d(seed);
        const context on = context_for(seed);
        sparse a = with_hubs(d, n, {0, n / 2, n - 1}, false, seed < 3, false);
        if (seed % 2 == 0) d.shuffle(a.entries);
        const numbers b = random_numbers(d, n, false);
        buffer<double> x(on, n);
        const solve_result r = solve(on, upload<double, int>(on, a).cview(), put<double>(on, b).cview(), x, {strategy});
        EXPECT_TRUE(r.converged());
        EXPECT_EQ(r.strategy.method, seed < 3 ? krylov::cg : krylov::bicgstab);
        EXPECT_LE(distance(product(a, get(x)), b), 1e-8 * distance(b));
    }
}

TEST_P(Hubs, ALongRowAddsUpItsDiagonal) {
    const int64_t n = 1500;
    sparse a = banded(n, 0, 1, 0);
    for (int64_t j = 0; j + 1 < n; ++j) a.entries.push_back({n - 1, j % 500 == 7 ? n - 1 : j, 1});
    const buffer<double> b = put<double>(ctx, product(a, numbers(n, 1)));
    buffer<double> x(ctx, n);
    trsv_plan<double, int>(ctx, upload<double, int>(ctx, a).cview(), uplo::lower, diag::stored)
        .solve(b.cview(), x.view());
    EXPECT_EQ(get(x), numbers(n, 1));
}

TEST_P(Hubs, LongSumsKeepTheirDigits) {
    if (quick()) GTEST_SKIP() << "too slow here";
    const int64_t n = 30'000'000;
    const buffer<float> ones(ctx, std::vector<float>(n, 1));
    const int64_t entries = n / 10;
    const buffer<int> offsets(ctx, std::vector<int>{0, entries}), columns(ctx, std::vector<int>(entries));
    const buffer<float> tenth(ctx, std::vector<float>{0.1F});
    const csr_view<const float, int> row{1, 1, entries, offsets.data(), columns.data(), ones.data()};
    for (const unsigned turn : {0, 1}) {
        const context on = context_for(turn);
        buffer<float> y(on, 1);
        for (const matrix_view<const float> a :
             {matrix_view<const float>{ones.data(), 1, n, 1}, {ones.data(), 1, n, n, layout::row_major}}) {
            gemv<float>(on, op::none, 1, a, ones, 0, y);
            EXPECT_NEAR(y.to_host()[0], 3e7, 3e3);
        }
        spmv(on, op::none, 1, row, tenth, 0, y);
        EXPECT_NEAR(y.to_host()[0], 3e5, 30);
        spmv_plan<float, int>(on, row).multiply(tenth, y);
        EXPECT_NEAR(y.to_host()[0], 3e5, 30);
    }
}

}  // namespace
}  // namespace trivet::test
