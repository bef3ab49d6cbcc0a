// Eigenproblems in which rounding decides.
#include <numbers>

#include "support/systems.hpp"
#include "trivet/eigs.hpp"
#include "trivet/spmv.hpp"

namespace trivet::test {
namespace {

using std::int64_t;
using testing::DoubleNear;
using testing::ElementsAre;

TRIVET_SUITE(EigsRounding);

double mode_of_line(int64_t n, int j) { return 2 - 2 * std::cos(std::numbers::pi * j / static_cast<double>(n + 1)); }

template <class T = double, class I = int>
std::vector<double> values_of(const context& ctx, const sparse& a, int64_t k, const eigs_options& options = {}) {
    const auto r = eigs(ctx, upload<T, I>(ctx, a).cview(), k, options);
    EXPECT_TRUE(r.converged()) << r.products << " products; residuals " << testing::PrintToString(r.residuals);
    return {r.values.begin(), r.values.end()};
}

sparse penalised_line(int64_t n, double penalty) {
    sparse a = banded(n, -1, 2, -1);
    a.entries.front().value = a.entries.back().value = penalty;
    return a;
}

TEST_P(EigsRounding, TakesAMatrixThatIsSymmetricButForRounding) {
    const sparse a = from_rows({{2, -1, 1e-17}, {-1, 2, -1}, {0, -1, 2}});
    EXPECT_THAT(values_of(ctx, a, 2), ElementsAre(DoubleNear(2, 1e-8), DoubleNear(2 + std::sqrt(2), 1e-8)));
}

TEST_P(EigsRounding, FindsTheModesUnderAPenalty) {
    const int64_t n = quick() ? 30 : 100;
    for (const double penalty : {1e30, 1e13, 1e11})
        for (const double sign : {1, -1}) {
            SCOPED_TRACE(sign * penalty);
            const sparse a = times(penalised_line(n, penalty), sign);
            const auto r = eigs(ctx, upload<double, int>(ctx, a, 1).cview(), 3,
                                {sign > 0 ? spectrum_end::smallest : spectrum_end::largest});
            EXPECT_TRUE(r.converged());
            const numbers vectors = get(r.vectors);
            for (int j = 0; j < 3; ++j) {
                const double expected = sign * mode_of_line(n - 2, sign > 0 ? j + 1 : 3 - j);
                EXPECT_NEAR(r.values[j], expected, 1e-4 * std::abs(expected));
                numbers v(vectors.begin() + j * n, vectors.begin() + (j + 1) * n), stretched = v;
                for (wide& z : stretched) z *= expected;
                EXPECT_NEAR(distance(v), 1, 1e-12);
                EXPECT_LE(distance(product(a, v), stretched), 0.01 * std::abs(expected));
            }
        }
    if (quick()) return;
    const auto single =
        values_of<std::complex<float>, int64_t>(ctx, penalised_line(n, 1e8), 1, {spectrum_end::smallest});
    EXPECT_NEAR(single[0], mode_of_line(n - 2, 1), 1e-5);
}

TEST_P(EigsRounding, RefusesNoiseButNotZero) {
    const int64_t n = 30;
    const auto pinned = upload<double, int>(ctx, penalised_line(n, 1e30));
    const linear_operator<double> multiply = [&](auto x, auto y) { spmv(ctx, op::none, 1, pinned.cview(), x, 0, y); };
    EXPECT_THAT([&] { eigs<double>(ctx, multiply, n, 3, {spectrum_end::smallest}); },
                fails_with(errc::invalid_input, "lost in rounding"));
    sparse tied = banded(n, -1, 2, -1);
    tied.entries.insert(tied.entries.end(), {{3, 3, 1e14}, {9, 9, 1e14}, {3, 9, -1e14}, {9, 3, -1e14}});
    EXPECT_THAT([&] { values_of(ctx, tied, 3, {spectrum_end::smallest}); },
                fails_with(errc::invalid_input, "lost in rounding"));

    sparse free = penalised_line(n, 1);
    free.rows = free.cols = n + 1;
    EXPECT_THAT(values_of(ctx, free, 3, {spectrum_end::smallest}),
                ElementsAre(DoubleNear(0, 1e-13), DoubleNear(0, 1e-13), DoubleNear(mode_of_line(n - 1, 1), 1e-9)));
}

TEST_P(EigsRounding, FindsTheLargestOfAStar) {
    if (quick()) GTEST_SKIP() << "too slow here";
    for (const int64_t n : {30'000, 100'000}) {
        sparse star{n, n};
        for (int64_t j = 1; j < n; ++j) star.entries.insert(star.entries.end(), {{0, j, 1}, {j, 0, 1}});
        for (const unsigned turn : {0, 1}) {
            EXPECT_THAT(values_of(context_for(turn), star, 1), ElementsAre(DoubleNear(std::sqrt(n - 1), 1e-6)));
            EXPECT_THAT(values_of(context_for(turn), star, 1, {.tolerance = 0}),
                        ElementsAre(DoubleNear(std::sqrt(n - 1), 1e-6)));
            EXPECT_THAT(values_of(context_for(turn), star, 3, {.tolerance = 0, .basis = 20}).back(),
                        DoubleNear(std::sqrt(n - 1), 1e-6));
            EXPECT_THAT(values_of<float>(context_for(turn), star, 2).back(), DoubleNear(std::sqrt(n - 1), 0.03));
        }
    }
}

TEST_P(EigsRounding, ConvergesWithANarrowBasis) {
    if (quick()) GTEST_SKIP() << "too slow here";
    const sparse grid = named("laplace2d:30");
    for (const int basis : {8, 10, 13, 20})
        for (const double tolerance : {0.0, 1e-8}) {
            SCOPED_TRACE(testing::Message() << basis << " vectors, to " << tolerance);
            const auto values = values_of(ctx, grid, 6, {.tolerance = tolerance, .basis = basis});
            EXPECT_NEAR(values.back(), 2 * mode_of_line(30, 30), 1e-7);
            EXPECT_NEAR(values.front(), mode_of_line(30, 30) + mode_of_line(30, 28), 1e-7);
        }
}

}  // namespace
}  // namespace trivet::test
