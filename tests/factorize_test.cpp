// The direct solver's answers, against dense LAPACK.
#include "support/direct.hpp"

namespace trivet::test {
namespace {

using std::int64_t;
using kind = factorization_kind;

TRIVET_SUITE(Factorize);

template <class T>
void expect_solves_blocks(const context& ctx, factorization<T>& f, const sparse& a, int64_t columns, op operation) {
    dice d(columns);
    const int64_t n = a.rows, ld = columns + 1;
    const numbers b = random_numbers(d, n * columns, !real_scalar<T>);
    const buffer<T> sides = put<T>(ctx, b);
    buffer<T> x = put<T>(ctx, numbers(n * ld, 7));
    const refinement_report report = f.solve(matrix_view<const T>{sides.data(), n, columns, n},
                                             matrix_view<T>{x.data(), n, columns, ld, layout::row_major}, operation);
    EXPECT_LE(report.backward_error, solved<T>);
    const numbers found = get(x);
    for (int64_t j = 0; j < ld; ++j) {
        numbers column(n);
        for (int64_t i = 0; i < n; ++i) column[i] = found[i * ld + j];
        if (j == columns)
            EXPECT_EQ(column, numbers(n, 7));
        else
            EXPECT_LE(componentwise_error(a, column, {b.begin() + j * n, b.begin() + (j + 1) * n}, operation),
                      solved<T>);
    }
}

TEST_P(Factorize, SolvesEveryKindOfMatrixWithEveryOperation) {
    for_each_scalar([&]<class T>() {
        for_each_matrix(!real_scalar<T>, 24, [&](family which, const sparse& a, int turn) {
            const context on = context_for(turn);
            auto f = factors_of<T>(on, a, {.lu = {.order = static_cast<lu_ordering>(turn % 5)}});
            ASSERT_FALSE(f.report().singular_row);
            EXPECT_TRUE(which != family::definite || f.report().kind == kind::cholesky);
            EXPECT_TRUE(which > family::complex_symmetric || f.report().kind != kind::lu);
            for (const op operation : operations) EXPECT_LE(error_of(on, f, a, operation), solved<T>);
            expect_solves_blocks(on, f, a, 2 + turn % 17, operations[turn / 2 % 3]);
        });
    });
}

TEST_P(Factorize, GivesTheInertiaTheDeterminantAndTheCondition) {
    for_each_scalar([&]<class T>() {
        for_each_matrix(!real_scalar<T>, 12, [&](family which, const sparse& a, int turn) {
            auto f = factors_of<T>(context_for(turn), a);
            if (is_hermitian(which)) {
                EXPECT_EQ(f.inertia(), dense_inertia(a));
            }
            const dense_facts truth(a);
            const log_determinant<T> found = f.slogdet();
            const double slack = std::sqrt(epsilon<T>) * 30;
            EXPECT_NEAR(found.log_modulus, truth.log_modulus, slack);
            EXPECT_LE(std::abs(wide(found.sign) - truth.sign), slack);
            EXPECT_GE(f.rcond(), 0.9 * truth.rcond);
            EXPECT_LE(f.rcond(), 10 * truth.rcond);
        });
    });
}

TEST_P(Factorize, ExportsFactorsWhoseProductIsTheMatrix) {
    for_each_scalar([&]<class T>() {
        for_each_matrix(!real_scalar<T>, 6, [&](family /*which*/, const sparse& a, int turn) {
            const triangular_factors<T> found = factors_of<T>(context_for(turn), a).factors();
            const sparse lower = download(found.lower), upper = download(found.upper);
            const auto ascends = [](const entry& x, const entry& y) {
                return std::tie(x.row, x.col) < std::tie(y.row, y.col);
            };
            EXPECT_TRUE(std::ranges::is_sorted(lower.entries, ascends) &&
                        std::ranges::is_sorted(upper.entries, ascends));
            for (const entry& e : lower.entries) ASSERT_TRUE(e.row > e.col || (e.row == e.col && e.value == 1.0));
            for (const entry& e : upper.entries) ASSERT_LE(e.row, e.col);
            const int64_t n = a.rows;
            const numbers whole = dense(a), u = dense(upper);
            numbers lu(n * n);
            std::vector<double> sizes(n * n);
            for (const entry& e : lower.entries)
                for (int64_t j = 0; j < n; ++j) {
                    lu[e.row + j * n] += e.value * u[e.col + j * n];
                    sizes[e.row + j * n] += std::abs(e.value * u[e.col + j * n]);
                }
            for (int64_t k = 0; k < n * n; ++k)
                ASSERT_LE(std::abs(lu[k] - whole[found.row_order[k % n] + found.column_order[k / n] * n]),
                          4 * n * epsilon<T> * sizes[k]);
        });
    });
}

TEST_P(Factorize, AppliesTheInverseWithNoCheck) {
    for_each_scalar([&]<class T>() {
        for_each_matrix(!real_scalar<T>, 6, [&](family which, const sparse& a, int turn) {
            if (which == family::badly_scaled) return;
            dice d(turn);
            const op operation = operations[turn / 2 % 3];
            const numbers b = random_numbers(d, a.rows, !real_scalar<T>);
            buffer<T> x = put<T>(ctx, b);
            factors_of<T>(ctx, a).apply(x.cview(), x.view(), operation);
            EXPECT_LE(distance(product(a, get(x), operation), b),
                      10 * std::pow(epsilon<T>, 0.75) * one_norm(dense(a), a.rows) * distance(get(x)));
        });
    });
}

TEST_P(Factorize, FrontsOfSeveralTilesNeedNoRefinement) {
    for_each_scalar([&]<class T>() {
        for (const family which :
             {family::definite, family::indefinite, family::complex_symmetric, family::unsymmetric_values}) {
            if (real_scalar<T> ? which == family::complex_symmetric : quick() && which == family::definite) continue;
            SCOPED_TRACE(static_cast<int>(which));
            dice d(3);
            const int64_t tile = ctx.is_gpu() ? 64 : sizeof(T) > 8 ? 144 : 240;
            const sparse a = cliques(d, tile + 5, 2 * tile + 7, which, !real_scalar<T>);
            const context on = context_for(static_cast<unsigned>(which));
            auto f = factors_of<T>(on, a, {.tolerance = 1});
            EXPECT_FALSE(f.report().pivoted);
            EXPECT_LE(error_of(on, f, a), solved<T>);
            expect_solves_blocks(on, f, a, 9, op::conjugate_transpose);
        }
    });
}

/// A random triangle, with its rows and columns in any order, whose middle `bump` rows are coupled both ways.
sparse bumped_triangle(dice& d, int64_t n, int64_t bump, bool is_complex) {
    sparse a{n, n};
    const auto value = [&] { return random_numbers(d, 1, is_complex)[0] / 4.0; };
    for (int64_t i = 0; i < n; ++i) {
        a.entries.push_back({i, i, 1});
        for (int k = 0; k < 2 && i > 0; ++k) a.entries.push_back({i, d.between(0, i - 1), value()});
        if (i >= n / 2 && i < n / 2 + bump) a.entries.push_back({i, n / 2 + (i + 1) % bump, value()});
    }
    matrix_maker maker(d, is_complex);
    const std::vector<int64_t> columns = maker.permutation(n), rows = bump % 2 == 0 ? maker.permutation(n) : columns;
    for (entry& e : a.entries) e = {rows[e.row], columns[e.col], e.value};
    return a;
}

TEST_P(Factorize, SingletonsCauseNoFill) {
    for_each_scalar([&]<class T>() {
        for (const int64_t bump : {0, 21, 40}) {
            dice d(bump);
            sparse a = bumped_triangle(d, quick() ? 2000 : 20000, bump, !real_scalar<T>);
            const context on = context_for(bump);
            auto f = factors_of<T>(on, a, {.tolerance = 1});
            for (int update = 0; update < 2; ++update) {
                for (const op operation : operations) EXPECT_LE(error_of(on, f, a, operation), solved<T>);
                expect_solves_blocks(on, f, a, 11, operations[update]);
                // What remains are the zeros in the fronts that singletons share.
                EXPECT_LE(f.report().entries, std::ssize(a.entries) + 20 * a.rows);
                for (entry& e : a.entries) e.value *= e.value == 1.0 ? 1 : -0.5;
                f.update(upload<T, std::int32_t>(on, a).values.cview());
            }
            const triangular_factors<T> found = f.factors();
            EXPECT_LE(found.lower.nnz() + found.upper.nnz(), std::ssize(a.entries) + a.rows + bump * bump);

            const int64_t row = std::ranges::find(a.entries, 1.0, &entry::value)->row;
            a.entries.front().value = 0;
            f.update(upload<T, std::int32_t>(on, a).values.cview());
            EXPECT_EQ(f.report().singular_row, row);
        }
    });
}

/// Small whole numbers cancel exactly, which no plan foresees. The fronts are several windows of the search wide.
TEST_P(Factorize, SearchesForPivotsWhereThePlannedOnesFail) {
    for_each_scalar([&]<class T>() {
        for (const family which : {family::indefinite, family::complex_symmetric, family::unsymmetric_values}) {
            dice d(7);
            sparse a = matrix_maker(d, !real_scalar<T>).any(which, quick() ? 150 : 400, 6);
            const auto sign = [](double part) { return (part > 0) - (part < 0); };
            for (entry& e : a.entries)
                e.value = std::abs(e.value.real()) > std::abs(e.value.imag()) ? wide(sign(e.value.real()))
                                                                              : wide(0, sign(e.value.imag()));
            // In any order, the second pivot of this block is zero.
            for (const int i : {0, 1, 2})
                for (const int j : {0, 1, 2}) a.entries.push_back({a.rows + i, a.rows + j, i * j == 2 ? -1 : 1});
            a.cols = a.rows += 3;
            const context on = context_for(static_cast<unsigned>(which));
            auto f = factors_of<T>(on, a, {.lu = {.pivot_threshold = 0.1}, .tolerance = 1});
            EXPECT_NEAR(f.slogdet().log_modulus, dense_facts(a).log_modulus, 30 * std::sqrt(epsilon<T>));
            EXPECT_TRUE(f.report().pivoted);
            EXPECT_LE(error_of(on, f, a), 1e4 * epsilon<T>);
            EXPECT_TRUE(!is_hermitian(which) || f.inertia() == dense_inertia(a));
        }
    });
}

TEST_P(Factorize, MeshesNeedNoRefinementAndGiveTheSameBitsOnAnyThreads) {
    const int side = quick() ? 8 : 26;
    for (const sparse& a : {grid(side, side, side), grid(6 * side, 5 * side), banded(40 * side, -1, 4, -2)})
        for (const kind named : {kind::automatic, kind::lu}) {
            dice d(4);
            const numbers b = random_numbers(d, a.rows, false);
            std::vector<numbers> found;
            for (const int turn : {0, 1, 1}) {
                const context on = context_for(turn);
                auto f = factors_of<double>(
                    on, a, {.kind = named, .lu = {.order = lu_ordering::nested_dissection}, .tolerance = 1});
                found.push_back(solution(on, f, b));
            }
            EXPECT_LE(componentwise_error(a, found[0], b), 100 * epsilon<double>);
            EXPECT_TRUE(found[1] == found[0] && found[2] == found[0]);
        }
}

TEST_P(Factorize, CallsSingularMatricesSingular) {
    for_each_scalar([&]<class T>() {
        for_each_matrix(!real_scalar<T>, 9, [&](family which, const sparse& regular, int turn) {
            const int64_t repeats = std::min<int64_t>(1 + turn % 2, regular.rows);
            const sparse a = with_repeats(regular, repeats);
            auto f = factors_of<T>(ctx, a);
            ASSERT_TRUE(f.report().singular_row);
            EXPECT_LT(*f.report().singular_row % regular.rows, repeats);
            // The numerical rank depends on the scales, and a badly scaled matrix has lost its own.
            EXPECT_THAT(f.report().rank_deficiency - repeats, testing::AnyOf(0, which == family::badly_scaled));
            EXPECT_THAT([&] { error_of(ctx, f, a); }, fails_with(errc::zero_pivot, "A is singular"));
            EXPECT_EQ(f.slogdet().sign, T{0});
            EXPECT_LE(f.rcond(), 100 * epsilon<T>);
            if (is_hermitian(which)) {
                EXPECT_EQ(f.inertia(), dense_inertia(a, 1e-12));
            }
        });
    });
}

TEST_P(Factorize, RedundantConstraintsAreSingular) {
    for_each_scalar([&]<class T>() {
        for (int turn = 0; turn < (quick() ? 2 : 40); ++turn) {
            dice d(turn);
            sparse a = matrix_maker(d, !real_scalar<T>).regular(family::saddle_point, 45, 4);
            const int64_t n = a.rows++;
            const numbers diagonal = dense(a);
            for (const entry& e : std::vector(a.entries))
                if (diagonal[e.row * (a.rows + 1)] == 0.0 && e.row % 2 == 0) {
                    const wide value = e.value * std::sin(e.row + 1.0);
                    a.entries.insert(a.entries.end(), {{n, e.col, value}, {e.col, n, std::conj(value)}});
                }
            a.cols = a.rows;
            EXPECT_EQ(factors_of<T>(ctx, a).inertia(), (matrix_inertia{30, 15, 1})) << turn;
        }
    });
}

TEST_P(Factorize, NamesTheRowThatAPatternLeavesWithoutAPivot) {
    for (const sparse& a :
         {from_rows({{1, 2, 0}, {0, 0, 0}, {0, 1, 3}}), from_rows({{1, 0, 2}, {0, 0, 0}, {2, 0, 3}})}) {
        auto f = factors_of<double>(ctx, a, {.accept_nearly_singular = true});
        EXPECT_EQ(f.report().singular_row, 1);
        EXPECT_TRUE(f.report().exactly_singular);
        EXPECT_EQ(f.rcond(), 0);
        EXPECT_THAT([&] { error_of(ctx, f, a); }, fails_with(errc::zero_pivot, "A is singular: row 1"));
    }
    EXPECT_EQ(factors_of<double>(ctx, {4, 4}).inertia(), (matrix_inertia{0, 0, 4}));
}

TEST_P(Factorize, AFreeBodyIsSingularToWorkingPrecision) {
    const sparse a = times(grid(13, 11, 1, true), 0.1);
    auto f = factors_of<double>(ctx, a, {.accept_nearly_singular = true});
    EXPECT_EQ(f.inertia(), (matrix_inertia{a.rows - 1, 0, 1}));
    dice d(5);
    const numbers b = product(a, random_numbers(d, a.rows, false));
    buffer<double> x = put<double>(ctx, b);
    f.apply(x.cview(), x.view());
    EXPECT_LE(distance(product(a, get(x)), b), 1e-12 * distance(b));
}

TEST_P(Factorize, AFreeBodyWithABorderIsRegular) {
    for (const int side : {5, 12, quick() ? 13 : 150}) {
        sparse a = times(grid(side, side, 1, true), 0.1);
        const int64_t n = a.rows++;
        for (int64_t i = 0; i < n; ++i) a.entries.insert(a.entries.end(), {{i, n, 1}, {n, i, 1}});
        a.cols = a.rows;
        auto f = factors_of<double>(ctx, a);
        EXPECT_LE(error_of(ctx, f, a), solved<double>);
        EXPECT_EQ(f.inertia(), (matrix_inertia{n, 1, 0}));
    }
}

/// The generator of a queue. Its last state is so rare that the pivot there is rounding, and yet not small.
TEST_P(Factorize, FindsAMatrixSingularWhosePivotsDoNotShowIt) {
    constexpr int n = 200;
    const auto queue = [](double leak) {
        sparse a{n, n};
        dice d(6);
        for (int i = 0; i < n; ++i) {
            const double up = i + 1 < n ? 0.9 + d.real() / 10 : 0, down = i > 0 ? 1.05 : 0;
            a.entries.push_back({i, i, -up - down - leak});
            if (up > 0) a.entries.push_back({i, i + 1, up});
            if (down > 0) a.entries.push_back({i, i - 1, down});
        }
        return a;
    };
    const factorize_options natural{.lu = {.order = lu_ordering::natural}};
    EXPECT_TRUE(factors_of<double>(ctx, queue(0), natural).report().singular_row);
    auto f = factors_of<double>(ctx, queue(1e-12), natural);
    EXPECT_LE(error_of(ctx, f, queue(1e-12)), solved<double>);
    f.update(upload<double, int>(ctx, queue(0)).values.cview());
    EXPECT_GT(f.report().least_pivot, 1e-7);
    EXPECT_THAT([&] { error_of(ctx, f, queue(0)); }, fails_with(errc::zero_pivot, "A is singular"));
}

/// Its inverse has entries of 1e35, but no small change of its own entries makes it singular.
TEST_P(Factorize, AnUnstableRecurrenceIsRegular) {
    const sparse a = banded(200, -1.5, 1, 0);
    auto f = factors_of<double>(ctx, a);
    EXPECT_LE(error_of(ctx, f, a), solved<double>);
    EXPECT_NEAR(f.slogdet().log_modulus, 0, 1e-12);
}

TEST_P(Factorize, AShiftOnAnEigenvalueGivesTheEigenvectorIfThatIsAccepted) {
    constexpr int n = 50;
    const double angle = 7 * M_PI / (n + 1);
    const sparse a = banded(n, -1, 2 * std::cos(angle), -1);
    auto f = factors_of<double>(ctx, a, {.accept_nearly_singular = true});
    const numbers x = solution(ctx, f, numbers(n, 1));
    for (int i = 0; i < n; ++i) EXPECT_NEAR((x[i] / x[0]).real(), std::sin((i + 1) * angle) / std::sin(angle), 1e-10);
}

/// Its condition number is 8, but partial pivoting in the natural order lets entries grow by 1e30.
/// Source: Wright, SIAM J. Sci. Comput. 14(1), 1993.
TEST_P(Factorize, BoundsTheGrowthOfMultipleShooting) {
    constexpr int64_t n = 602;
    sparse a{n, n, {{0, n - 2, 1}, {1, n - 1, 1}}};
    for (int64_t i = 0; i < n; ++i) {
        a.entries.push_back({i, i, 1});
        if (i >= 2) a.entries.push_back({i, i - 2, -std::exp(-0.05) * std::cosh(0.3)});
        if (i >= 2) a.entries.push_back({i, (i ^ 1) - 2, -std::exp(-0.05) * std::sinh(0.3)});
    }
    for (const lu_ordering order : {lu_ordering::automatic, lu_ordering::natural}) {
        auto f = factors_of<double>(ctx, a, {.lu = {.order = order}});
        EXPECT_LE(error_of(ctx, f, a), solved<double>);
    }
}

}  // namespace
}  // namespace trivet::test
