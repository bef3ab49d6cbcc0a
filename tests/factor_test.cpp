#include "trivet/factor.hpp"

#include "support/factors.hpp"

namespace trivet::test {
namespace {

TRIVET_SUITE(Factor);

using enum factor_kind;

TEST_P(Factor, MatchesTheTextbookAndInvertsItsProduct) {
    unsigned seed = 0;
    for_each_scalar_and_index([&]<class T, class I>() {
        for (int turn = 0; turn < (quick() ? 2 : 8); ++turn) {
            SCOPED_TRACE(++seed);
            dice d(seed);
            const context on = context_for(seed / 2);
            const factor_kind kind = turn % 2 ? ic0 : ilu0;
            const sparse a = turn == 2 || turn == 3
                                 ? named("laplace3d:9")
                                 : random_system(d, d.between(0, 300), d.between(0, 12), kind == ic0, !real_scalar<T>);
            incomplete_factor f(on, upload<T, I>(on, times(a, 3), seed % 2).cview(), kind);
            const buffer<T> ones = put<T>(on, numbers(a.rows, 1));
            buffer<T> x(on, a.rows);
            f.apply(ones, x, op::transpose);
            f.update(upload<T, I>(on, a).values.cview());
            const row_maps expected = reference_factors(a, kind == ic0);
            EXPECT_LE(difference(factors_of(on, f), expected), 40 * epsilon<T>);
            EXPECT_FALSE(f.report().bad_pivot);
            for (const op operation : {op::none, op::transpose, op::conjugate_transpose}) {
                const numbers b = random_numbers(d, a.rows, !real_scalar<T>);
                x = put<T>(on, b);
                f.apply(x, x, operation);
                EXPECT_LE(distance(multiply_out(expected, kind, get(x), operation), b), 100 * epsilon<T> * distance(b));
            }
        }
    });
}

TEST_P(Factor, MatchesTheTextbookOnLargeAndRealMatrices) {
    TRIVET_NEED_DATA();
    if (quick()) GTEST_SKIP() << "too slow here";
    dice d(1);
    const context on = context_for(1);
    const std::vector<std::pair<sparse, factor_kind>> cases{{random_system(d, 20000, 6, true, false), ic0},
                                                            {random_system(d, 20000, 12, false, false), ilu0},
                                                            {named("aniso-740"), ic0},
                                                            {named("bcsstk16.mtx.gz"), ic0},
                                                            {named("sherman5.mtx.gz"), ilu0}};
    for (const auto& [a, kind] : cases) {
        const incomplete_factor f(on, upload<double, int>(on, a).cview(), kind);
        EXPECT_LE(difference(factors_of(on, f), reference_factors(a, kind == ic0)), 1e-11) << a.rows;
    }
}

TEST_P(Factor, SortsItsRows) {
    const auto a = upload<double, int>(ctx, {2, 2, {{0, 1, 1}, {0, 0, 4}, {1, 1, 3}, {1, 0, 2}}});
    EXPECT_EQ(factors_of(ctx, incomplete_factor(ctx, a.cview(), ilu0)),
              (row_maps{{{0, 4}, {1, 1}}, {{0, 0.5}, {1, 2.5}}}));
}

TEST_P(Factor, ShiftsABadPivotOrNamesIt) {
    sparse a = from_rows({{3, -2, 0, 2}, {-2, 3, -2, 0}, {0, -2, 3, -2}, {2, 0, -2, 3}});
    const auto stored = upload<double, int>(ctx, a);
    const incomplete_factor shifted(ctx, stored.cview(), ic0);
    EXPECT_EQ(shifted.report().bad_pivot, 3);
    EXPECT_TRUE(shifted.report().usable);
    EXPECT_GT(shifted.report().shift, 0);
    for (entry& e : a.entries) e.value *= e.row == e.col ? 1 + shifted.report().shift : 1;
    EXPECT_LE(difference(factors_of(ctx, shifted), reference_factors(a, true)), 1e-14);

    incomplete_factor strict(ctx, stored.cview(), ic0, {.shift = false});
    buffer<double> x(ctx, 4);
    EXPECT_FALSE(strict.report().usable);
    EXPECT_THAT([&] { strict.apply(x, x); }, fails_with(errc::zero_pivot, "row 3"));
}

TEST_P(Factor, SurvivesABadPivotInNewValues) {
    const context on = context_for(0);
    const auto good = upload<double, int>(on, from_rows({{2, 1}, {4, 3}}));
    incomplete_factor f(on, good.cview(), ilu0, {.shift = false});
    EXPECT_EQ(factors_of(on, f), (row_maps{{{0, 2}, {1, 1}}, {{0, 2}, {1, 1}}}));
    f.update(put<double>(on, {4, 1, 4, 3}).cview());
    EXPECT_EQ(factors_of(on, f), (row_maps{{{0, 4}, {1, 1}}, {{0, 1}, {1, 2}}}));
    f.update(put<double>(on, {2, 1, 4, 2}).cview());
    EXPECT_EQ(f.report().bad_pivot, 1);
    EXPECT_FALSE(f.report().usable);
    f.update(good.values.cview());
    EXPECT_TRUE(f.report().usable);
    EXPECT_EQ(factors_of(on, f), (row_maps{{{0, 2}, {1, 1}}, {{0, 2}, {1, 1}}}));
}

TEST_P(Factor, TakesStridesAndPivotsNearTheEndsOfTheRange) {
    const context on = context_for(0);
    for (const double scale : {1.0, 0x1p1022, 0x1p-1020}) {
        const sparse a = times(from_rows({{2, 1}, {2, 3}}), scale);
        incomplete_factor f(on, upload<double, int>(on, a).cview(), ilu0);
        EXPECT_FALSE(f.report().bad_pivot);
        buffer<double> both = put<double>(on, {scale, 7, -scale, 7});
        f.apply({both.data(), 2, 2}, {both.data() + 1, 2, 2});
        EXPECT_EQ(get(both), (numbers{scale, 1, -scale, -1}));
    }
}

TEST_P(Factor, FillsInAMissingDiagonal) {
    const sparse a = from_rows({{2, 1, 0}, {1, 0, 1}, {0, 1, 2}});
    const incomplete_factor f(ctx, upload<double, int>(ctx, a).cview(), ilu0);
    EXPECT_EQ(f.report().missing_diagonal, 1);
    EXPECT_FALSE(f.report().bad_pivot);
    EXPECT_EQ(factors_of(ctx, f)[1][1], -0.5);
}

TEST_P(Factor, EndsOnNanInEveryBitPattern) {
    dice d(3);
    for (const sparse& a : {named("laplace2d:12"), random_system(d, 100, 9, true, false)})
        for (const factor_kind kind : {ilu0, ic0}) {
            auto stored = upload<double, int>(ctx, a);
            ctx.fill_bytes(stored.values.data(), 0xff, stored.values.bytes() / 2);
            EXPECT_FALSE(incomplete_factor(ctx, stored.cview(), kind).report().usable);
        }
}

TEST_P(Factor, SweepsAndSinglePrecisionApproximateItAndStayHermitian) {
    dice d(2);
    const sparse a = random_system(d, 200, 4, true, true);
    const auto stored = upload<wide, int>(ctx, a);
    const numbers u = random_numbers(d, a.rows, true), v = random_numbers(d, a.rows, true);
    const auto applied = [&](factor_options options, const numbers& b) {
        buffer<wide> x = put<wide>(ctx, b);
        incomplete_factor f(ctx, stored.cview(), ic0, options);
        EXPECT_FALSE(f.report().sweeps_diverge);
        f.apply(x, x);
        return get(x);
    };
    const numbers exact = applied({}, u);
    const auto error = [&](factor_options options) { return distance(applied(options, u), exact) / distance(exact); };
    EXPECT_GT(error({.sweeps = 2}), 10 * error({.sweeps = 5}));
    EXPECT_LE(error({.sweeps = 200}), 1e-14);
    EXPECT_THAT(error({.single_precision = true}), testing::AllOf(testing::Gt(1e-9), testing::Lt(1e-6)));
    const numbers mu = applied({.sweeps = 2}, u), mv = applied({.sweeps = 2}, v);
    wide gap = 0;
    for (std::int64_t i = 0; i < a.rows; ++i) gap += std::conj(v[i]) * mu[i] - std::conj(mv[i]) * u[i];
    EXPECT_LE(std::abs(gap), 1e-13);
}

TEST_P(Factor, RefusesBadArguments) {
    EXPECT_THAT(
        [&] {
            incomplete_factor(ctx, upload<float, int>(ctx, {2, 3}).cview(), ilu0);
        },
        fails_with(errc::invalid_argument, "square"));
    const auto a = upload<float, int>(ctx, banded(3, 0, 1, 0));
    EXPECT_THAT(
        [&] {
            incomplete_factor(ctx, a.cview(), ilu0).update({a.values.data(), 2});
        },
        fails_with(errc::invalid_argument, "values has 2"));
}

}  // namespace
}  // namespace trivet::test
