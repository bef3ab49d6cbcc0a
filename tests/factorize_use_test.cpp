// The direct solver's options, updates, limits and refusals.
#include "order/matching.hpp"
#include "support/direct.hpp"

namespace trivet::test {
namespace {

using std::int64_t;
using kind = factorization_kind;
using cfloat = std::complex<float>;

TRIVET_SUITE(FactorizeUse);

template <class T>
void update(const context& ctx, factorization<T>& f, const sparse& a) {
    f.update(upload<T, int>(ctx, a).values.cview());
}

/// The values of `a` on the pattern of a full matrix.
sparse in_full(const sparse& a) {
    sparse full{a.rows, a.cols};
    for (int64_t k = 0; const wide value : dense(a)) full.entries.push_back({k % a.rows, k / a.rows, value}), ++k;
    return full;
}

TEST_P(FactorizeUse, TakesEitherTriangleAndIgnoresTheOther) {
    dice d(1);
    for (const family which : {family::definite, family::zero_diagonal, family::complex_symmetric})
        for (const uplo part : {uplo::lower, uplo::upper}) {
            const sparse a = matrix_maker(d, true).regular(which, 40, 4);
            sparse given = a;
            for (entry& e : given.entries)
                if (part == uplo::lower ? e.col > e.row : e.col < e.row) e.value = NAN;
            factorization<cfloat> f(ctx, upload<cfloat, int64_t>(ctx, given, 1).cview(),
                                    {.triangle = part, .complex_symmetric = !is_hermitian(which)});
            EXPECT_EQ(f.report().hermitian, is_hermitian(which));
            EXPECT_LE(error_of(ctx, f, a), solved<cfloat>);
            update(ctx, f, times(given, -2));
            EXPECT_LE(error_of(ctx, f, times(a, -2)), solved<cfloat>);
        }
}

TEST_P(FactorizeUse, FollowsTheCallersPermutation) {
    constexpr int n = 60;
    sparse arrow = banded(n, 0, n, 0);
    for (int i = 1; i < n; ++i) arrow.entries.insert(arrow.entries.end(), {{0, i, 1}, {i, 0, 1}});
    std::vector<std::int32_t> order(n);
    std::iota(order.begin(), order.end(), 0);
    EXPECT_EQ(factors_of<double>(ctx, arrow, {.permutation = order}).report().entries, n * (n + 1) / 2);
    std::ranges::reverse(order);
    auto f = factors_of<double>(ctx, arrow, {.permutation = order});
    EXPECT_LE(error_of(ctx, f, arrow), solved<double>);
    EXPECT_EQ(f.factors().column_order, order);
    EXPECT_EQ(f.factors().lower.nnz(), 2 * n - 1);
    order[0] = 3;
    EXPECT_THAT([&] { factors_of<double>(ctx, arrow, {.permutation = order}); },
                fails_with(errc::invalid_input, "3 twice"));
    order.pop_back();
    EXPECT_THAT([&] { factors_of<double>(ctx, arrow, {.permutation = order}); },
                fails_with(errc::invalid_argument, "59 entries"));
}

TEST_P(FactorizeUse, ABandStoresFewZeros) {
    constexpr int width = 150;
    const auto stored = upload<float, int>(ctx, grid(width, width));
    const symbolic_factorization<float> symbolic(ctx, stored.cview(), {.lu = {.order = lu_ordering::natural}});
    EXPECT_LT(symbolic.prediction().entries, 2 * width * width * width);
}

TEST_P(FactorizeUse, UpdatesFromAnyKindOfMatrixToAnyOther) {
    for_each_scalar([&]<class T>() {
        dice d(2);
        matrix_maker make(d, !real_scalar<T>);
        for (int start = 0; start < static_cast<int>(family::count); start += quick() ? 4 : 1) {
            auto f = factors_of<T>(ctx, in_full(make.regular(static_cast<family>(start), 24, 6)));
            for (int turn = 0; turn < (quick() ? 3 : 12); ++turn) {
                const auto which = static_cast<family>(d.between(0, static_cast<int>(family::count) - 1));
                SCOPED_TRACE(testing::Message()
                             << start << ", turn " << turn << ", family " << static_cast<int>(which));
                const sparse a = make.regular(which, 24, 6);
                update(ctx, f, in_full(a));
                EXPECT_LE(error_of(ctx, f, a, turn % 2 ? op::none : op::transpose), solved<T>);
                EXPECT_NEAR(f.slogdet().log_modulus, dense_facts(a).log_modulus, 30 * std::sqrt(epsilon<T>));
            }
        }
    });
}

TEST_P(FactorizeUse, ZerosOnTheDiagonalOfMovedRowsAddNoFillAndMayFillLater) {
    sparse bare = grid(12, 12);
    for (entry& e : bare.entries) e.row = (37 * e.row + 5) % bare.rows;
    sparse padded = bare;
    for (int64_t i = 0; i < bare.rows; ++i) padded.entries.push_back({i, i, 0});
    auto f = factors_of<double>(ctx, padded);
    EXPECT_EQ(f.report().entries, factors_of<double>(ctx, bare).report().entries);
    EXPECT_LE(error_of(ctx, f, padded), solved<double>);
    for (entry& e : std::span(padded.entries).last(40)) e.value = 0.01;
    update(ctx, f, padded);
    EXPECT_EQ(f.report().entries, factors_of<double>(ctx, padded).report().entries);
    EXPECT_EQ(f.slogdet().log_modulus, factors_of<double>(ctx, padded).slogdet().log_modulus);
    EXPECT_LE(error_of(ctx, f, padded), solved<double>);
}

TEST_P(FactorizeUse, RefusesValuesThatDoNotSuitAndRecovers) {
    const sparse a = banded(30, -1, 4, -1);
    auto f = factors_of<double>(ctx, a, {.kind = kind::cholesky});
    const std::vector<std::tuple<sparse, errc, std::string>> cases = {
        {banded(30, -1, NAN, -1), errc::invalid_input, "row 0 of A holds NaN"},
        {banded(30, -1, 4, -2), errc::invalid_input, "needs a Hermitian matrix"},
        {banded(30, -1, 1, -1), errc::zero_pivot, "not positive definite"},
        {banded(30, -1, -4, -1), errc::zero_pivot, "not positive definite"}};
    for (const auto& refused : cases) {
        const auto refusal = fails_with(std::get<1>(refused), std::get<2>(refused));
        EXPECT_THAT([&] { factors_of<double>(ctx, std::get<0>(refused), {.kind = kind::cholesky}); }, refusal);
        EXPECT_THAT([&] { update(ctx, f, std::get<0>(refused)); }, refusal);
        EXPECT_THAT([&] { error_of(ctx, f, a); }, fails_with(errc::invalid_argument, "the last update failed"));
        update(ctx, f, a);
        EXPECT_LE(error_of(ctx, f, a), solved<double>);
    }
    EXPECT_THAT([&] { update(ctx, f, banded(29, -1, 4, -1)); }, fails_with(errc::invalid_argument, "85 entries"));
    EXPECT_THAT([&] { factors_of<double>(ctx, a, {.kind = kind::lu}).inertia(); },
                fails_with(errc::invalid_argument, "no inertia"));
    EXPECT_THAT([&] { factors_of<double>(ctx, {2, 3}); }, fails_with(errc::invalid_argument, "square"));
}

TEST_P(FactorizeUse, OneAnalysisServesManyFactorisations) {
    const sparse a = grid(12, 9), other = times(a, -3);
    const auto stored = upload<double, int>(ctx, a);
    const symbolic_factorization<double> symbolic(ctx, stored.cview());
    factorization<double> first(symbolic, stored.values.cview());
    factorization<double> second(symbolic, upload<double, int>(ctx, other).values.cview());
    EXPECT_EQ(first.report().entries, symbolic.prediction().entries);
    EXPECT_LE(error_of(ctx, first, a), solved<double>);
    EXPECT_LE(error_of(ctx, second, other), solved<double>);
    EXPECT_EQ(second.inertia(), (matrix_inertia{0, a.rows, 0}));
}

TEST_P(FactorizeUse, TakesNoRowsAndOneRow) {
    auto empty = factors_of<double>(ctx, {0, 0});
    EXPECT_TRUE(solution(ctx, empty, {}).empty());
    EXPECT_EQ(empty.inertia(), matrix_inertia{});
    EXPECT_EQ(empty.slogdet().sign, 1);
    EXPECT_EQ(empty.factors().lower.rows, 0);
    auto one = factors_of<double>(ctx, from_rows({{-0x1p-900}}));
    EXPECT_EQ(solution(ctx, one, {2}), numbers{-0x1p901});
    EXPECT_EQ(one.inertia(), (matrix_inertia{0, 1, 0}));
    EXPECT_DOUBLE_EQ(one.rcond(), 1);
    EXPECT_THAT([&] { solution(ctx, one, {0x1p900}); }, fails_with(errc::zero_pivot, "x overflows"));
}

TEST_P(FactorizeUse, AColumnThatIsNotFiniteSpoilsNoOther) {
    const sparse a = grid(7, 7);
    auto f = factors_of<double>(ctx, a);
    numbers b(3 * a.rows, 1);
    b[5] = NAN, b[2 * a.rows] = INFINITY;
    buffer<double> x = put<double>(ctx, b);
    f.solve(matrix_view<const double>{x.data(), a.rows, 3, a.rows}, matrix_view<double>{x.data(), a.rows, 3, a.rows});
    const numbers found = get(x);
    EXPECT_TRUE(std::isnan(found[0].real()) && !std::isfinite(found.back().real()));
    EXPECT_LE(componentwise_error(a, {found.begin() + a.rows, found.end() - a.rows}, numbers(a.rows, 1)),
              solved<double>);
    EXPECT_EQ(solution(ctx, f, numbers(a.rows)), numbers(a.rows));
    EXPECT_FALSE(f.report().pivoted);
}

TEST_P(FactorizeUse, RefusesFactorsThatWouldNotFitWithTheBytesNeeded) {
    const sparse a = grid(9, 9, 9);
    const factorization_report report = factors_of<double>(ctx, a).report();
    const double bytes = report.bytes;
    EXPECT_THAT([&] { factors_of<double>(ctx, a, {.lu = {.order = report.order, .max_bytes = bytes - 1}}); },
                fails_with(errc::out_of_memory, std::to_string(static_cast<int64_t>(bytes)) + " bytes"));
    EXPECT_THAT([&] { factors_of<double>(ctx, a, {.lu = {.max_bytes = 0}}); },
                fails_with(errc::out_of_memory, "may take 0"));
    EXPECT_EQ(factors_of<double>(ctx, a, {.lu = {.max_bytes = bytes}}).report().bytes, bytes);
}

TEST(FactorizeLimit, CoversTheOrdering) {
    // In single precision, dissecting a plane mesh takes more memory than its factors do.
    const context ctx = context::cpu(1);
    const sparse a = grid(60, 60);
    const auto with = [&](lu_options options) { return factors_of<float>(ctx, a, {.lu = options}).report(); };
    const factorization_report free = with({});
    const double limit = with({.order = lu_ordering::minimum_degree}).bytes;
    EXPECT_EQ(free.order, lu_ordering::nested_dissection);
    EXPECT_GT(free.bytes, limit);
    EXPECT_EQ(with({.max_bytes = free.bytes}).order, lu_ordering::nested_dissection);
    EXPECT_EQ(with({.max_bytes = limit}).order, lu_ordering::minimum_degree);
    ctx.set_monitor([](const char* stage, int64_t /*done*/, int64_t /*total*/) { EXPECT_STRNE(stage, "pivots"); });
    EXPECT_THAT([&] { with({.order = lu_ordering::nested_dissection, .max_bytes = limit}); },
                fails_with(errc::out_of_memory, "at least"));
}

TEST_P(FactorizeUse, TheMonitorMayEndTheSolveOfAWideBlock) {
    struct stop {};
    const context on = ctx.is_gpu() ? context::gpu() : context::cpu(1);
    const sparse a = grid(5, 5);
    constexpr int64_t columns = 100;
    auto f = factors_of<double>(on, a);
    buffer<double> b = put<double>(on, numbers(a.rows * columns, 1));
    const matrix_view<double> block{b.data(), a.rows, columns, columns, layout::row_major};
    on.set_monitor([](const char* /*stage*/, int64_t /*done*/, int64_t /*total*/) { throw stop{}; });
    EXPECT_THROW(f.solve(block, block), stop);
    EXPECT_THROW(f.apply(block, block), stop);
    on.set_monitor({});
    EXPECT_LE(error_of(on, f, a), solved<double>);
}

TEST_P(FactorizeUse, TheMonitorHearsOfTheFactorsAndMayEndThem) {
    struct stop {};
    const sparse a = quick() ? grid(7, 7, 7) : grid(22, 22, 22);
    for (const int turn : {0, 1}) {
        const context on = ctx.is_gpu() ? context::gpu() : context_for(turn);
        auto f = factors_of<double>(on, a);
        on.set_monitor([](const char* stage, int64_t done, int64_t total) {
            EXPECT_TRUE(done >= 0 && done <= total);
            if (std::string(stage) == "factors") throw stop{};
        });
        EXPECT_THROW(update(on, f, a), stop);
        on.set_monitor({});
        update(on, f, a);
        EXPECT_LE(error_of(on, f, a), solved<double>);
    }
}

/// The greatest count of entries, one in each row and column, and then the greatest sum of their exponents.
std::pair<int, int> best_matching(const numbers& m, int n) {
    std::vector<int> rows(n);
    std::iota(rows.begin(), rows.end(), 0);
    std::pair best{-1, 0};
    do {
        std::pair found{0, 0};
        for (int j = 0; j < n; ++j)
            if (const double value = m[rows[j] + j * n].real(); value != 0)
                ++found.first, found.second += std::ilogb(value);
        best = std::max(best, found);
    } while (std::ranges::next_permutation(rows).found);
    return best;
}

TEST(Matching, FindsTheHeaviestDiagonalAndScalesThatProveIt) {
    dice d(3);
    for (int turn = 0; turn < 400; ++turn) {
        const int n = d.between(1, 7);
        sparse a{n, n};
        std::vector<std::int32_t> exponents;
        for (int k = 0; k < n * n; ++k)
            if (d.one_in(2)) {
                a.entries.push_back({k / n, k % n, d.one_in(9) ? 0 : std::ldexp(1.5, d.between(-9, 9))});
                exponents.push_back(order::exponent_of(a.entries.back().value.real()));
            }
        const auto stored = upload<double, int>(context::cpu(1), a);
        std::vector<std::int32_t> roots;
        for (int i = 0; i < n && turn % 2 == 1; ++i) roots.push_back(n - 1 - i);
        const order::matching found =
            order::match_by_weight(core::pattern_of(stored.cview()), exponents, {}, context::cpu(1), roots);
        const numbers m = dense(a);
        const auto [rank, weight] = best_matching(m, n);
        std::vector<std::int32_t> every(n);
        std::iota(every.begin(), every.end(), 0);
        ASSERT_TRUE(std::ranges::is_permutation(found.row_of, every));
        ASSERT_EQ(std::ssize(found.unmatched), n - rank) << turn;
        for (const entry& e : a.entries)
            EXPECT_LT(e.value.real() * found.row_scales[e.row] * found.column_scales[e.col], 2);
        if (rank < n) continue;
        int sum = 0;
        for (int j = 0; j < n; ++j) {
            const double value = m[found.row_of[j] + j * n].real();
            sum += std::ilogb(value);
            EXPECT_EQ(value * found.row_scales[found.row_of[j]] * found.column_scales[j], 1.5) << turn;
        }
        EXPECT_EQ(sum, weight) << turn;
    }
}

}  // namespace
}  // namespace trivet::test
