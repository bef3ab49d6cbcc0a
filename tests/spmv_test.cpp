#include "trivet/spmv.hpp"

#include "support/systems.hpp"
#include "trivet/spmm.hpp"

#if defined(TRIVET_HAS_GPU) && !defined(TRIVET_SIMULATOR)
#include <cuda_runtime.h>
#endif

namespace trivet::test {
namespace {

TRIVET_SUITE(Spmv);

/// Small whole numbers, so that every sum is exact. Rows follow a stencil or none, and are empty, short, ragged or very
/// long.
sparse random_matrix(dice& d, std::int64_t rows, std::int64_t cols, bool is_complex) {
    sparse a{rows, cols};
    const std::int64_t usual = d.between(0, 9), reach = d.one_in(2) ? cols : 20;
    const bool stencil = d.one_in(3);
    for (std::int64_t i = 0; i < rows && cols > 0; ++i)
        for (std::int64_t k = d.one_in(200) ? d.between(20, 1500) : d.between(usual / 2, usual); k > 0; --k)
            a.entries.push_back({i, (i + (stencil ? 7 * k : d.between(0, reach))) % cols,
                                 wide(d.between(-3, 3), is_complex ? d.between(-3, 3) : 0)});
    return a;
}

numbers whole_numbers(dice& d, std::int64_t n, bool is_complex) {
    numbers v(n);
    for (wide& z : v) z = wide(d.between(-4, 4), is_complex ? d.between(-4, 4) : 0);
    return v;
}

using multiplier = std::function<numbers(const numbers& x, const numbers& y, double alpha, double beta)>;

void expect_exact(dice& d, const sparse& a, op operation, bool is_complex, const multiplier& multiply) {
    const numbers x = whole_numbers(d, operation == op::none ? a.cols : a.rows, is_complex);
    numbers expected = product(a, x, operation);
    EXPECT_TRUE(multiply(x, numbers(expected.size(), NAN), 1, 0) == expected);
    const numbers y = whole_numbers(d, std::ssize(expected), is_complex);
    for (std::size_t i = 0; i < y.size(); ++i) expected[i] = -2.0 * expected[i] + 3.0 * y[i];
    EXPECT_TRUE(multiply(x, y, -2, 3) == expected);
}

/// With both vectors backwards, if `reversed`.
template <class T, class Call>
multiplier through(const context& ctx, bool reversed, Call call) {
    return [=](numbers x, numbers y, double alpha, double beta) {
        if (reversed) std::ranges::reverse(x), std::ranges::reverse(y);
        buffer<T> from = put<T>(ctx, x), to = put<T>(ctx, y);
        const auto view = [&](buffer<T>& v) {
            return reversed && v.size() > 0 ? vector_view(v.end() - 1, v.size(), -1) : v.view();
        };
        call(view(from), view(to), narrow<T>(alpha), narrow<T>(beta));
        y = get(to);
        if (reversed) std::ranges::reverse(y);
        return y;
    };
}

TEST_P(Spmv, IsExactInEveryForm) {
    unsigned seed = 0;
    for_each_scalar_and_index([&]<class T, class I>() {
        for (int turn = 0; turn < (quick() ? 3 : 9); ++turn) {
            SCOPED_TRACE(++seed);
            dice d(seed);
            const context on = context_for(seed);
            const auto operation = static_cast<op>(turn % 3);
            const block_shape block(d.between(1, 5), d.between(1, 7));
            const std::int64_t most = turn == 1 && !quick() ? 20000 : d.one_in(5) ? 2 : 150;
            const sparse a =
                random_matrix(d, block.rows * d.between(0, most), block.cols * d.between(0, most), !real_scalar<T>);
            const auto stored = upload<T, I>(on, a, seed % 2);
            const auto check = [&](const sparse& matrix, auto call) {
                expect_exact(d, matrix, operation, !real_scalar<T>, through<T>(on, d.one_in(3), call));
            };
            check(a, [&](auto x, auto y, T alpha, T beta) { spmv(on, operation, alpha, stored.cview(), x, beta, y); });
            const auto blocked =
                csr2bsr(on, stored.cview(), block, d.one_in(2) ? layout::row_major : layout::column_major);
            check(a, [&](auto x, auto y, T alpha, T beta) { spmv(on, operation, alpha, blocked.cview(), x, beta, y); });
            spmv_plan plan(on, stored.cview(), operation);
            const auto planned = [&](auto x, auto y, T alpha, T beta) { plan.multiply(x, y, alpha, beta); };
            check(a, planned);
            plan.update(upload<T, I>(on, times(a, -2)).values.cview());
            check(times(a, -2), planned);
        }
    });
}

// Rows of every length up to the whole width, with long stretches of empty ones, so that shares start and end anywhere.
TEST_P(Spmv, IsExactOnSkewedRows) {
    for (int seed = 0; seed < (quick() ? 2 : 8); ++seed) {
        SCOPED_TRACE(seed);
        dice d(seed);
        const std::int64_t n = quick() ? 9000 : 220'000;
        sparse a{n, n};
        for (std::int64_t i = 0; i < n; i += d.one_in(2000) ? d.between(1, 3000) : 1) {
            const std::int64_t most = d.one_in(n / 4) ? n : d.one_in(500) ? 3000 : d.one_in(seed % 2 ? 2 : 50) ? 96 : 4;
            for (std::int64_t k = d.between(0, most); k > 0; --k)
                a.entries.push_back({i, d.between(0, n - 1), wide(d.between(-3, 3))});
        }
        const auto stored = upload<double, int>(ctx, a, seed % 2);
        const auto direct = [&](auto x, auto y, double alpha, double beta) {
            spmv(ctx, op::none, alpha, stored.cview(), x, beta, y);
        };
        expect_exact(d, a, op::none, false, through<double>(ctx, false, direct));
        spmv_plan plan(ctx, stored.cview());
        const auto planned = [&](auto x, auto y, double alpha, double beta) { plan.multiply(x, y, alpha, beta); };
        expect_exact(d, a, op::none, false, through<double>(ctx, false, planned));
    }
}

/// A block with gaps between its lines, in which NaN must stay.
template <class T>
struct padded_block {
    matrix_view<T> shape;
    numbers whole;

    padded_block(dice& d, std::int64_t rows, std::int64_t cols, layout order)
        : shape{nullptr, rows, cols,
                std::max<std::int64_t>(order == layout::row_major ? cols : rows, 1) +
                    (d.one_in(3) ? d.between(1, 4) : 0),
                order},
          whole(shape.ld * (order == layout::row_major ? rows : cols), NAN) {}

    wide& operator()(std::int64_t i, std::int64_t j) { return whole[i * shape.row_stride() + j * shape.col_stride()]; }
    matrix_view<T> over(buffer<T>& memory) const {
        return {memory.data(), shape.rows, shape.cols, shape.ld, shape.order};
    }
};

TEST_P(Spmv, OfABlockIsExactInEveryForm) {
    unsigned seed = 0;
    for_each_scalar_and_index([&]<class T, class I>() {
        for (int turn = 0; turn < (quick() ? 4 : 16); ++turn) {
            SCOPED_TRACE(++seed);
            dice d(seed);
            const context on = context_for(seed);
            const auto operation = static_cast<op>(turn % 3);
            const block_shape block(d.between(1, 5), d.between(1, 4));
            const std::int64_t most = d.one_in(6) ? 2 : 200,
                               columns = d.one_in(2) ? 4 * d.between(0, 9) : d.between(1, 70);
            sparse a =
                random_matrix(d, block.rows * d.between(0, most), block.cols * d.between(0, most), !real_scalar<T>);
            for (std::int64_t k = 0; k < 3 * a.cols && a.rows > 0; ++k)
                a.entries.push_back({a.rows - 1, k % a.cols, 1});
            const auto stored = upload<T, I>(on, a, seed % 2);
            const auto any_layout = [&] { return d.one_in(3) ? layout::column_major : layout::row_major; };
            const auto blocked = csr2bsr(on, stored.cview(), block, any_layout());
            const auto [rows, cols] = operation == op::none ? std::pair(a.rows, a.cols) : std::pair(a.cols, a.rows);
            const double alpha = d.between(-2, 2), beta = d.one_in(2) ? 0 : 3;
            padded_block<T> x(d, cols, columns, any_layout()), y(d, rows, columns, any_layout()), expected = y;
            for (std::int64_t j = 0; j < columns; ++j) {
                const numbers from = whole_numbers(d, cols, !real_scalar<T>), old = whole_numbers(d, rows, false);
                const numbers terms = product(a, from, operation);
                for (std::int64_t i = 0; i < cols; ++i) x(i, j) = from[i];
                for (std::int64_t i = 0; i < rows; ++i) {
                    if (beta != 0) y(i, j) = old[i];
                    expected(i, j) = alpha * terms[i] + beta * old[i];
                }
            }
            const auto check = [&](auto matrix) {
                buffer<T> from = put<T>(on, x.whole), to = put<T>(on, y.whole);
                spmm(on, operation, narrow<T>(alpha), matrix, x.over(from), narrow<T>(beta), y.over(to));
                EXPECT_TRUE(std::ranges::equal(get(to), expected.whole, [](wide u, wide v) {
                    return u == v || (std::isnan(u.real()) && std::isnan(v.real()));
                }));
            };
            check(stored.cview());
            check(blocked.cview());
        }
    });
}

// One row is too long for a block of a GPU's threads.
TEST_P(Spmv, OfABlockIsExactOnAHub) {
    const std::int64_t n = 12'000, columns = 32;
    dice d(1);
    sparse a = random_matrix(d, 50, n, false);
    for (std::int64_t j = 0; j < n; ++j) a.entries.push_back({7, j, static_cast<double>(j % 5 - 2)});
    for (const layout order : {layout::row_major, layout::column_major}) {
        padded_block<double> x(d, n, columns, order), y(d, a.rows, columns, order);
        std::vector<numbers> expected;
        for (std::int64_t j = 0; j < columns; ++j) {
            const numbers from = whole_numbers(d, n, false);
            for (std::int64_t i = 0; i < n; ++i) x(i, j) = from[i];
            expected.push_back(product(a, from));
        }
        buffer<double> from = put<double>(ctx, x.whole), to = put<double>(ctx, y.whole);
        spmm(ctx, op::none, 1.0, upload<double, int>(ctx, a).cview(), x.over(from), 0.0, y.over(to));
        y.whole = get(to);
        for (std::int64_t j = 0; j < columns; ++j)
            for (std::int64_t i = 0; i < a.rows; ++i) ASSERT_EQ(y(i, j), expected[j][i]) << i << ", " << j;
    }
}

TEST_P(Spmv, RefusesBlocksThatDoNotFit) {
    const auto a = upload<double, int>(ctx, {2, 3, {{0, 1, 1}}});
    buffer<double> x(ctx, 12), y(ctx, 12);
    const auto multiply = [&](matrix_view<double> from, matrix_view<double> to) {
        return [&, from, to] { spmm(ctx, op::none, 1, a.cview(), from, 0, to); };
    };
    EXPECT_THAT(multiply({x.data(), 2, 4, 3}, {y.data(), 2, 4, 2}), fails_with(errc::invalid_argument, "X has 2 rows"));
    EXPECT_THAT(multiply({x.data(), 3, 4, 3}, {y.data(), 2, 3, 2}), fails_with(errc::invalid_argument, "Y is 2 x 3"));
    EXPECT_THAT(multiply({x.data(), 3, 4, 3}, {x.data(), 2, 4, 2}), fails_with(errc::invalid_argument, "Y is X"));
}

#if defined(TRIVET_HAS_GPU) && !defined(TRIVET_SIMULATOR)
TEST_P(Spmv, ReplaysFromAGraph) {
    if (!ctx.is_gpu()) GTEST_SKIP() << "graphs are CUDA's";
    ctx.set_stream(cudaStreamPerThread);
    spmv_plan plan(ctx, upload<double, int>(ctx, from_rows({{0, 2}, {3, 0}})).cview());
    buffer<double> x = put<double>(ctx, {1, 2}), y(ctx, 2);
    cudaGraph_t recorded = nullptr;
    cudaGraphExec_t graph = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(ctx.stream(), cudaStreamCaptureModeGlobal), cudaSuccess);
    plan.multiply(x, y);
    plan.multiply(y, x);
    ASSERT_EQ(cudaStreamEndCapture(ctx.stream(), &recorded), cudaSuccess);
    ASSERT_EQ(cudaGraphInstantiate(&graph, recorded), cudaSuccess);
    for (int launch = 0; launch < 2; ++launch) EXPECT_EQ(cudaGraphLaunch(graph, ctx.stream()), cudaSuccess);
    EXPECT_EQ(get(x), (numbers{36, 72}));
    cudaGraphExecDestroy(graph);
    cudaGraphDestroy(recorded);
}
#endif

TEST_P(Spmv, RefusesVectorsThatDoNotFit) {
    const auto a = upload<double, int>(ctx, {2, 3, {{0, 1, 1}}});
    buffer<double> two(ctx, 2), three(ctx, 3);
    EXPECT_THAT([&] { spmv(ctx, op::none, 1, a.cview(), two, 0, three); },
                fails_with(errc::invalid_argument, "x has 2"));
    EXPECT_THAT(
        [&] {
            spmv_plan(ctx, a.cview()).multiply(three, {three.data(), 2});
        },
        fails_with(errc::invalid_argument, "y is x"));
}

}  // namespace
}  // namespace trivet::test
