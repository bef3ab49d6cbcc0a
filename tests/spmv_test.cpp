#include "trivet/spmv.hpp"

#include "support/systems.hpp"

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
