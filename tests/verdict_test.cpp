// "Converged" means that x is right.
#include <numbers>
#include <numeric>

#include "support/hard_systems.hpp"
#include "trivet/solve.hpp"
#include "trivet/spmv.hpp"

namespace trivet::test {
namespace {

using std::int64_t;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;
using precond = preconditioner;

TRIVET_SUITE(Verdict);

struct outcome : solve_result {
    numbers x;

    double error(const numbers& expected) const { return distance(x, expected) / distance(expected); }
};

template <class T = double>
outcome run(const context& ctx, const sparse& a, const numbers& b, const solve_options& options = {}) {
    buffer<T> x(ctx, a.rows);
    return {solve(ctx, upload<T, int>(ctx, a).cview(), put<T>(ctx, b).cview(), x, options), get(x)};
}

outcome run_as_operator(const context& ctx, const sparse& a, const numbers& b, const solve_options& options = {},
                        int64_t* products = nullptr) {
    const auto stored = upload<double, int>(ctx, a);
    const linear_operator<double> multiply = [&](auto x, auto y) {
        spmv(ctx, op::none, 1, stored.cview(), x, 0, y);
        if (products) ++*products;
    };
    buffer<double> x(ctx, a.rows);
    return {solve(ctx, multiply, put<double>(ctx, b).cview(), x.view(), options), get(x)};
}

/// Solves so many admissible systems in each precision. Returns the share whose x is accurate, whatever the verdict.
double share_accurate(const context& ctx, int count, unsigned seed, const solve_options& options) {
    int accurate = 0;
    const auto in_precision = [&]<class T>(double rtol) {
        for (int solved = 0; solved < count; ++seed) {
            const hard_system s(seed);
            const sparse a = as_stored<T>(s.a);
            numbers b = s.b;
            for (wide& z : b) z = narrow<T>(z);
            const std::optional<numbers> expected = lapack_solution(a, b);
            if (!expected) continue;
            ++solved;
            const outcome o = run<T>(ctx, a, b, options);
            const bool is_accurate = o.error(*expected) <= 10 * std::sqrt(rtol);
            accurate += is_accurate;
            SCOPED_TRACE(testing::Message() << s.kind << ", seed " << seed << ", rtol " << rtol);
            EXPECT_TRUE(is_accurate || !o.converged()) << o.error(*expected) << ", estimated " << o.error_estimate;
            EXPECT_EQ(o.converged(), o.relative_residual <= rtol && o.error_estimate <= std::sqrt(rtol));
        }
    };
    in_precision.template operator()<double>(1e-8);
    in_precision.template operator()<float>(1e-4);
    return accurate / (2.0 * count);
}

TEST_P(Verdict, IsRightOnHardSystemsAndSoIsNearlyEveryX) {
    const double share = share_accurate(context_for(0), quick() ? 14 : 1200, 0, {});
    RecordProperty("accurate", testing::PrintToString(share));
    EXPECT_GE(share, 0.99);
}

TEST_P(Verdict, IsRightUnderANamedPreconditioner) {
    const int count = quick() ? 2 : ctx.is_gpu() ? 28 : 140;
    for (const precond p : {precond::jacobi, precond::ilu0, precond::amg, precond::ilut, precond::lu}) {
        SCOPED_TRACE(name_of(p));
        share_accurate(context_for(0), count, 10'000 * unsigned(p), {{.precond = p}});
    }
}

struct tied_grid {
    sparse a = grid(10, 10);
    numbers b = numbers(100, 0.01);
    double stiffness;

    explicit tied_grid(double stiffness) : stiffness(stiffness) {
        add_tie(a, stiffness, {{53, 1}, {54, -1}});
        a = as_stored<double>(a);
        b[53] += stiffness, b[54] -= stiffness;
    }
    /// A tie this stiff makes x[53] - x[54] = 1 to ten digits, which a multiplier does exactly.
    numbers solution() const {
        sparse joined = grid(10, 10);
        joined.entries.insert(joined.entries.end(), {{100, 53, 1}, {100, 54, -1}, {53, 100, 1}, {54, 100, -1}});
        joined.rows = joined.cols = 101;
        numbers side(101, 0.01);
        side[53] = b[53] - stiffness, side[54] = b[54] + stiffness;  // as they were rounded
        side[100] = 1;
        numbers x = lapack_solution(joined, side).value();
        x.pop_back();
        return x;
    }
};

// Jacobi cannot solve for a random right-hand side here, and the residual of any x is too large to prove it right.
TEST_P(Verdict, BoundsTheErrorOfAStiffMeshBelowTheRoundingOfItsResidual) {
    const tied_grid g(1e11);
    const outcome o = run(ctx, g.a, g.b, {{.precond = precond::jacobi}});
    EXPECT_TRUE(o.converged());
    EXPECT_LE(o.error(g.solution()), o.error_estimate + 1e-10);
}

TEST_P(Verdict, ASmallResidualIsNotEnough) {
    const tied_grid g(1e10);
    const numbers x = g.solution();
    for (const precond p : {precond::automatic, precond::jacobi, precond::ic0, precond::amg, precond::lu}) {
        const outcome o = run(ctx, g.a, g.b, {{.precond = p}});
        EXPECT_TRUE(o.converged()) << name_of(p);
        EXPECT_LE(o.error(x), 1e-4) << name_of(p);
    }
    const outcome products = run_as_operator(ctx, g.a, g.b);
    EXPECT_GE(products.error_estimate, products.error(x));
    const outcome scipy =
        run(ctx, g.a, g.b, {.strategy = {.precond = precond::jacobi}, .check_scaled_residual = false});
    EXPECT_TRUE(scipy.converged());
    EXPECT_GT(scipy.error(x), 0.1);
    EXPECT_EQ(scipy.error_estimate, HUGE_VAL);
}

TEST_P(Verdict, ColumnsAndAdjointsHaveEstimatesOfTheirOwn) {
    tied_grid g(1e8);
    g.a.entries.push_back({7, 30, -0.5});
    sparse flipped = g.a;
    for (entry& e : flipped.entries) std::swap(e.row, e.col);
    const int64_t n = g.a.rows, count = 5;
    numbers sides;
    for (int64_t j = 0; j < count; ++j)
        for (const wide z : g.b) sides.push_back(z + 0.01 * static_cast<double>(j));
    const buffer<double> b = put<double>(ctx, sides);
    buffer<double> x(ctx, n * count);
    for (const precond p : {precond::automatic, precond::ilu0, precond::amg, precond::lu}) {
        solver s(ctx, upload<double, int>(ctx, g.a).cview(), {{.precond = p}});
        for (const bool adjoint : {false, true}) {
            const auto results = s.solve_columns({b.data(), n, count, n}, {x.data(), n, count, n}, adjoint);
            for (int64_t j = 0; j < count; ++j) {
                const outcome o{results[j], get(ctx, x.data() + j * n, n)};
                const numbers side(&sides[j * n], &sides[j * n] + n);
                EXPECT_TRUE(o.converged()) << name_of(p) << ", " << adjoint;
                EXPECT_LE(o.error(lapack_solution(adjoint ? flipped : g.a, side).value()),
                          10 * o.error_estimate + 1e-10);
            }
        }
    }
}

/// A free grid whose rim a penalty holds at 1.
std::pair<sparse, numbers> held_by_penalty(int64_t side, double penalty) {
    sparse a = grid(side, side, 1, true);
    numbers b(a.rows);
    for (entry& e : a.entries)
        if (e.row == e.col && e.value.real() < 4) e.value += b[e.row] = penalty;
    return {a, b};
}

TEST_P(Verdict, AHugeXExcusesNothing) {
    const int64_t side = quick() ? 6 : 60;
    auto [held, b] = held_by_penalty(side, 1e10);
    b.resize(2 * held.rows, 1);
    for (const precond p : {precond::automatic, precond::jacobi, precond::amg, precond::lu})
        EXPECT_FALSE(run(ctx, beside(held, grid(side, side, 1, true)), b, {{.precond = p}}).converged()) << name_of(p);
}

TEST_P(Verdict, NoStageOverrulesAFailedTest) {
    const auto [a, b] = held_by_penalty(quick() ? 8 : 60, 1e30);
    for (const outcome& o : {run(ctx, a, b, {{.precond = precond::none}}), run_as_operator(ctx, a, b)}) {
        EXPECT_GE(o.error_estimate, o.error(numbers(a.rows, 1)));
        EXPECT_EQ(o.stop, o.error_estimate <= 1e-4 ? solve_stop::converged : solve_stop::inaccurate);
    }
}

TEST_P(Verdict, BoundsAnErrorInTheLowestModeOfAMeshThatPenaltiesHold) {
    const int64_t side = 20;
    const auto [a, b] = held_by_penalty(side, 1e30);
    const auto wave = [&](int64_t k) { return k == side - 1 ? 0 : std::sin(std::numbers::pi * k / (side - 1)); };
    numbers guess;
    for (int64_t k = 0; k < a.rows; ++k) guess.emplace_back(1 + 1e-6 * wave(k / side) * wave(k % side));
    buffer<double> x = put<double>(ctx, guess);
    const solve_options options{.strategy = {.precond = precond::none}, .use_guess = true};
    const outcome o{solve(ctx, upload<double, int>(ctx, a).cview(), put<double>(ctx, b).cview(), x, options), get(x)};
    EXPECT_EQ(o.iterations, 0);
    EXPECT_GE(o.error_estimate, o.error(numbers(a.rows, 1)));
}

TEST_P(Verdict, KeepsARightXWhoseResidualIsLarge) {
    const sparse a = from_rows({{2e17, -1e17, 0}, {-1, 2, -1}, {0, -1, 2.1}});
    for (const precond p : {precond::automatic, precond::lu}) {
        const outcome o = run(ctx, a, {1, 1, 1}, {{.precond = p}});
        EXPECT_LE(o.error({31 / 43.0, 62 / 43.0, 50 / 43.0}), 1e-8);
        EXPECT_LE(o.error_estimate, 1e-4);
        EXPECT_THAT(o.notes, Contains(HasSubstr("below what rounding allows")));
    }
}

TEST_P(Verdict, TriesNothingDearerAtTheFloor) {
    const sparse a = quick() ? grid(12, 12) : grid(200, 200);
    const outcome o =
        run<float>(ctx, a, numbers(a.rows, 1), {.strategy = {.form = factor_form::eisenstat}, .rtol = 1e-7});
    EXPECT_EQ(o.stop, solve_stop::stagnation);
    EXPECT_LE(o.error(run(ctx, a, numbers(a.rows, 1)).x), 10 * o.error_estimate);
    EXPECT_THAT(o.notes, testing::Each(Not(HasSubstr("so bicgstab"))));
}

TEST_P(Verdict, SciPysTestTakesNoOtherProducts) {
    if (ctx.is_gpu()) GTEST_SKIP() << "a GPU queues products past the end";
    int64_t products = 0;
    const outcome o = run_as_operator(ctx, grid(12, 12), numbers(144, 1),
                                      {.strategy = {krylov::cg}, .check_scaled_residual = false}, &products);
    EXPECT_TRUE(o.converged());
    // The true residual, and its rounding.
    EXPECT_EQ(products, o.iterations + 2);
}

TEST_P(Verdict, AConsistentSingularSystemConvergesWithANote) {
    sparse drifting = grid(9, 8, 1, true);
    for (entry& e : drifting.entries) e.value *= 1 + e.row % 3;
    dice d(1);
    for (const sparse& a : {grid(9, 8, 1, true), drifting, from_rows({{1, 1}, {1, 1}})}) {
        const numbers b = product(a, random_numbers(d, a.rows, false));
        for (const outcome& o : {run(ctx, a, b), run<float>(ctx, a, b), run_as_operator(ctx, a, b)}) {
            EXPECT_TRUE(o.converged());
            EXPECT_THAT(o.notes, Contains(HasSubstr("singular")));
        }
    }
    // Rows of the identity hold the others, though those all add up to zero.
    const sparse held = from_rows({{1, 0, 0}, {-1, 2, -1}, {0, -1, 1}});
    EXPECT_THAT(run(ctx, held, {1, 2, 3}).notes, testing::Each(Not(HasSubstr("singular"))));
}

struct with_null_space : solve_options {
    buffer<double> columns;

    with_null_space(const context& ctx, int64_t rows, const numbers& values) : columns(put<double>(ctx, values)) {
        nullspace = matrix_view<const double>{columns.data(), rows, columns.size() / rows, rows};
    }
};

TEST_P(Verdict, TakesTheNullSpaceOfPrintedValues) {
    // Springs between all the corners of two boxes, and the six rigid motions.
    const int64_t nodes = 12, n = 3 * nodes;
    const auto place = [](int64_t node, int64_t axis) {
        return std::array{double(node / 4), 1.1 * double(node / 2 % 2), 0.7 * double(node % 2)}[axis % 3];
    };
    sparse exact{n, n};
    numbers motions(6 * n);
    for (int64_t i = 0; i < nodes; ++i) {
        for (int64_t j = 0; j < i; ++j) {
            std::vector<std::pair<int64_t, double>> c;
            for (int64_t k = 0; k < 3; ++k)
                c.insert(c.end(), {{3 * i + k, place(i, k) - place(j, k)}, {3 * j + k, place(j, k) - place(i, k)}});
            if (i / 4 - j / 4 < 2) add_tie(exact, 1 / 3.0, c);
        }
        for (int64_t k = 0; k < 3; ++k) {
            motions[k * n + 3 * i + k] = 1;
            motions[(3 + k) * n + 3 * i + (k + 1) % 3] = -place(i, k + 2);
            motions[(3 + k) * n + 3 * i + (k + 2) % 3] = place(i, k + 1);
        }
    }
    dice d(2);
    const numbers b = random_numbers(d, n, false);
    sparse border = exact;
    border.rows = border.cols = n + 6;
    for (int64_t k = 0; k < 6 * n; ++k)
        border.entries.insert(border.entries.end(), {{k % n, n + k / n, motions[k]}, {n + k / n, k % n, motions[k]}});
    numbers side = b;
    side.resize(n + 6);
    numbers x = lapack_solution(border, side).value();
    x.resize(n);

    with_null_space options(ctx, n, motions);
    for (const int digits : {17, 8, 7, 6}) {
        sparse printed = as_stored<double>(exact);
        for (entry& e : printed.entries)
            e.value = std::stod((std::ostringstream() << std::setprecision(digits) << e.value.real()).str());
        std::vector<outcome> outcomes;
        for (const precond p : {precond::jacobi, precond::lu, precond::automatic}) {
            options.strategy.precond = p;
            outcomes.push_back(run(ctx, printed, b, options));
        }
        outcomes.push_back(run_as_operator(ctx, printed, b, options));
        for (const outcome& o : outcomes) {
            EXPECT_TRUE(o.converged()) << digits << " digits, " << name_of(o.strategy.precond);
            EXPECT_LE(o.error(x), 1e-4) << digits << " digits, " << name_of(o.strategy.precond);
        }
    }
}

TEST_P(Verdict, TakesBInTheNullSpace) {
    const numbers ones(100, 1);
    const outcome floating = run(ctx, grid(10, 10, 1, true), ones, with_null_space(ctx, 100, ones));
    EXPECT_TRUE(floating.converged());
    EXPECT_EQ(floating.x, numbers(100));

    // The pseudoinverse of a shift is the shift back.
    const with_null_space first(ctx, 9, {1, 0, 0, 0, 0, 0, 0, 0, 0});
    for (const numbers& b : {numbers{1, 0, 0, 0, 0, 0, 0, 0, 0}, numbers{1, 2, 3, 4, 5, 6, 7, 8, 9}}) {
        const outcome o = run(ctx, banded(9, 0, 0, 1), b, first);
        EXPECT_TRUE(o.converged());
        EXPECT_LE(o.error(product(banded(9, 1, 0, 0), b)), 1e-8);
    }
}

TEST_P(Verdict, MinresWithNoSolutionGivesTheLeastResidual) {
    const sparse a = grid(10, 10, 1, true);
    dice d(3);
    numbers b = random_numbers(d, a.rows, false);
    for (wide& z : b) z += 0.3;
    const double least = std::abs(std::accumulate(b.begin(), b.end(), wide())) / 10;
    for (const bool like_scipy : {false, true}) {
        const outcome o = run(ctx, a, b,
                              {.strategy = {krylov::minres, precond::none},
                               .check_scaled_residual = !like_scipy,
                               .run_to_limit = like_scipy});
        EXPECT_FALSE(o.converged());
        EXPECT_NEAR(distance(product(a, o.x), b), least, 1e-6 * least);
    }
}

TEST_P(Verdict, SaysThatAIsOneTriangle) {
    for (const bool upper : {false, true}) {
        sparse a = grid(10, 10);
        EXPECT_THAT(run(ctx, a, numbers(100, 1)).notes, testing::Each(Not(HasSubstr("triang"))));
        std::erase_if(a.entries, [&](const entry& e) { return upper ? e.row > e.col : e.row < e.col; });
        EXPECT_THAT(run(ctx, a, numbers(100, 1)).notes, Contains(HasSubstr(upper ? "upper tri" : "lower tri")));
    }
}

}  // namespace
}  // namespace trivet::test
