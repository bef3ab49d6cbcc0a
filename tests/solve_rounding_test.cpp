// Systems in which rounding, or the range of the numbers, decides.
#include <numeric>

#include "support/systems.hpp"
#include "trivet/solve.hpp"
#include "trivet/spmv.hpp"

namespace trivet::test {
namespace {

using std::int64_t;
using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using precond = preconditioner;

TRIVET_SUITE(SolveRounding);

struct outcome : solve_result {
    numbers x;
};

template <class T = double, class I = int>
outcome run(const context& ctx, const sparse& a, const numbers& b, const solve_options& options = {}) {
    buffer<T> x(ctx, a.rows);
    return {solve(ctx, upload<T, I>(ctx, a).cview(), put<T>(ctx, b).cview(), x, options), get(x)};
}

outcome run_as_operator(const context& ctx, const sparse& a, const numbers& b, const solve_options& options = {}) {
    const auto stored = upload<double, int>(ctx, a);
    const linear_operator<double> multiply = [&](auto x, auto y) { spmv(ctx, op::none, 1, stored.cview(), x, 0, y); };
    buffer<double> x(ctx, a.rows);
    return {solve(ctx, multiply, put<double>(ctx, b).cview(), x.view(), options), get(x)};
}

std::string describe(const solve_strategy& s) {
    return std::string(name_of(s.method)) + " " + name_of(s.precond) + " " + name_of(s.order) + " " + name_of(s.form);
}

double largest_error(const numbers& x, const numbers& expected) {
    double worst = 0;
    for (std::size_t i = 0; i < x.size(); ++i) worst = std::max(std::abs(x[i] - expected[i]), worst);
    return worst;
}

/// The five-point matrix with Neumann ends, whose null vector is constant.
sparse free_grid(int64_t side) {
    sparse a = named("laplace2d:" + std::to_string(side));
    const numbers sums = product(a, numbers(a.rows, 1));
    for (entry& e : a.entries)
        if (e.row == e.col) e.value -= sums[e.row];
    return a;
}

/// A free grid whose rim a penalty holds at the values of x, a plane.
struct penalised_grid {
    sparse a;
    numbers x, b;

    penalised_grid(int64_t side, double penalty, double slope) : a(free_grid(side)), x(a.rows), b(a.rows) {
        for (entry& e : a.entries) {
            if (e.row != e.col) continue;
            x[e.row] = 1 + slope * static_cast<double>(e.row % side) / static_cast<double>(side);
            if (e.value.real() == 4) continue;
            e.value += penalty;
            b[e.row] = penalty * x[e.row];
        }
    }
};

TEST_P(SolveRounding, MeasuresSymmetryAgainstTheRowAndTheColumn) {
    const auto method_for = [&](const sparse& a) { return run(ctx, a, numbers(a.rows, 1)).strategy.method; };
    EXPECT_EQ(method_for(from_rows({{2, -1, 1e-17}, {-1, 2, -1}, {0, -1, 2}})), krylov::cg);
    EXPECT_EQ(method_for(from_rows({{2, -1, 0}, {-1, 2, -1}, {1e-17, -1, 2}})), krylov::cg);
    EXPECT_EQ(method_for(from_rows({{2, -1, 1e-10}, {-1, 2, -1}, {0, -1, 2}})), krylov::bicgstab);
    EXPECT_EQ(method_for(from_rows({{2, -1, 0}, {-1, 2, -1}, {1e-10, -1, 2}})), krylov::bicgstab);
    // A huge row elsewhere excuses nothing.
    EXPECT_EQ(method_for(from_rows({{1e30, 0, 0}, {0, 2, -1}, {0, -0.9, 2}})), krylov::bicgstab);

    for (unsigned seed = 0; seed < (quick() ? 2 : 10); ++seed) {
        // P^T A P, with rows and columns of any size. Its two triangles are summed in different orders.
        dice d(seed);
        const sparse a = named("laplace2d:6");
        std::vector<numbers> p(12);
        for (numbers& column : p) {
            const double size = std::pow(10, 6 * d.real());
            for (int64_t i = 0; i < a.rows; ++i) column.push_back(size * d.real());
        }
        sparse coarse{12, 12};
        for (int64_t i = 0; i < 12; ++i)
            for (int64_t j = 0; j < 12; ++j)
                coarse.entries.push_back(
                    {i, j, std::inner_product(p[i].begin(), p[i].end(), product(a, p[j]).begin(), wide())});
        const outcome o =
            run(context_for(seed), coarse, product(coarse, numbers(12, 1)), {.check_scaled_residual = false});
        EXPECT_EQ(o.strategy.method, krylov::cg) << seed;
    }
}

TEST_P(SolveRounding, APenaltyHidesNoRow) {
    unsigned turn = 0;
    for (const auto& [side, penalty] : {std::pair{6, 1e30}, {20, 1e8}, {12, 1e16}, {9, 1e60}})
        for (const solve_strategy strategy : {solve_strategy{},
                                              {krylov::cg, precond::jacobi},
                                              {krylov::cg, precond::ic0},
                                              {krylov::gmres, precond::ilu0},
                                              {krylov::gmres, precond::jacobi},
                                              {krylov::bicgstab, precond::ilu0},
                                              {krylov::cg, precond::none}}) {
            if (++turn % 5 != 1 && quick()) continue;
            SCOPED_TRACE(testing::Message() << penalty << ", " << describe(strategy));
            const penalised_grid g(side, penalty, turn % 3 ? 0.7 : 0);
            const outcome o = run(context_for(turn), g.a, g.b, {strategy});
            if (strategy.precond == precond::none && o.scaled_residual > 1e-7) {
                EXPECT_THAT(o.notes, Contains(HasSubstr("rows scaled")));
                continue;
            }
            EXPECT_TRUE(o.converged());
            EXPECT_THAT(o.notes, IsEmpty());
            EXPECT_LE(o.relative_residual, 1e-8);
            EXPECT_LE(o.scaled_residual, 1e-7);
            EXPECT_LE(largest_error(o.x, g.x), 1e-5);
        }
    const penalised_grid g(6, 1e30, 0.7);
    EXPECT_LE(largest_error(run<std::complex<float>, int64_t>(ctx, g.a, g.b).x, g.x), 1e-2);
}

TEST_P(SolveRounding, SaysWhenOnlyThePlainResidualIsMet) {
    const penalised_grid g(6, 1e30, 0);
    const solve_strategy jacobi{krylov::cg, precond::jacobi};
    const outcome cut = run(ctx, g.a, g.b, {.strategy = jacobi, .max_iterations = 1});
    EXPECT_FALSE(cut.converged());
    EXPECT_LE(cut.relative_residual, 1e-8);
    EXPECT_THAT(cut.notes, Contains(HasSubstr("rows scaled")));
    const outcome plain = run(ctx, g.a, g.b, {.strategy = jacobi, .check_scaled_residual = false});
    EXPECT_TRUE(plain.converged());
    EXPECT_EQ(plain.iterations, 1);
    EXPECT_GT(plain.scaled_residual, 0.01);
    EXPECT_THAT(plain.notes, IsEmpty());
}

TEST_P(SolveRounding, BelievesNoResidualThatRoundingHides) {
    const sparse a = from_rows({{0.1, 0.3}, {0.3, 0.9}});
    for (const krylov method : {krylov::automatic, krylov::cg, krylov::gmres, krylov::bicgstab})
        for (const bool like_scipy : {false, true}) {
            SCOPED_TRACE(name_of(method));
            const solve_options options{.strategy = {method}, .max_iterations = 100, .run_to_limit = like_scipy};
            // No x of moderate size leaves less than 0.9.
            for (const outcome& o : {run(ctx, a, {1, 0}, options), run_as_operator(ctx, a, {1, 0}, options)}) {
                EXPECT_FALSE(o.converged());
                // The stored entries are regular by 1e-17, so a huge x may do better, if that is no illusion.
                __float128 r[2] = {1, 0};
                for (const entry& e : a.entries) r[e.row] -= __float128{e.value.real()} * o.x[e.col].real();
                if (o.relative_residual > 0.01) continue;
                EXPECT_GE(o.relative_residual, 0.99 * std::hypot(double(r[0]), double(r[1])));
                EXPECT_GT(distance(o.x), 1e15);
            }
        }
    // A large x is no fault where it is right.
    const outcome exact = run(ctx, from_rows({{1, 1}, {1, 1 + 0x1p-40}}), {0, 1}, {{.precond = precond::ilu0}});
    EXPECT_TRUE(exact.converged());
    EXPECT_EQ(exact.x, (numbers{-0x1p40, 0x1p40}));
}

TEST_P(SolveRounding, ReturnsTheBestIterateOfASingularSystem) {
    const sparse a = free_grid(quick() ? 8 : 40);
    dice d(3);
    numbers b = random_numbers(d, a.rows, false);
    const wide mean = std::accumulate(b.begin(), b.end(), wide()) / static_cast<double>(a.rows);
    for (wide& z : b) z += 1e-6 - mean;
    for (const solve_strategy strategy :
         {solve_strategy{}, {krylov::cg, precond::jacobi}, {krylov::cg, precond::none}}) {
        if (quick() && strategy.method == krylov::automatic) continue;
        SCOPED_TRACE(describe(strategy));
        const outcome o = run(ctx, a, b, {strategy});
        EXPECT_FALSE(o.converged());
        EXPECT_LE(distance(product(a, o.x), b), 2e-5 * distance(b));
        EXPECT_LE(o.relative_residual, 2e-5);
        EXPECT_LE(largest_error(o.x, numbers(a.rows)), 100);
        EXPECT_THAT(o.notes, Contains(HasSubstr("looks singular")));
    }
    for (wide& z : b) z -= 1e-6;
    const outcome consistent = run(ctx, a, b);
    EXPECT_TRUE(consistent.converged());
    EXPECT_THAT(consistent.notes, Contains(HasSubstr("one of many solutions")));
}

TEST_P(SolveRounding, GmresDropsAColumnThatIsOnlyRounding) {
    const auto a = upload<double, int>(ctx, from_rows({{2, 0, 0}, {0, 3, 0}, {0, 0, 4}}));
    const auto m = upload<double, int>(ctx, from_rows({{1, 0, 0}, {0, 1, 0}, {0, 0, 0}}));
    buffer<double> x = put<double>(ctx, {1, 0, 0});
    const solve_result r =
        solve(ctx, a.cview(), put<double>(ctx, {0, 1, 1}).cview(), x, {.strategy = {krylov::gmres}, .use_guess = true},
              [&](auto v, auto z) { spmv(ctx, op::none, 1, m.cview(), v, 0, z); });
    EXPECT_FALSE(r.converged());
    EXPECT_LE(largest_error(get(x), {0, 1.0 / 3, 0}), 1e-12);
}

TEST_P(SolveRounding, SolvesAtAnyScale) {
    const sparse a = named(quick() ? "laplace2d:4" : "laplace2d:10");
    dice d(5);
    const numbers x = random_numbers(d, a.rows, false);
    for (const auto& [of_a, of_x] : {std::pair{1e-170, 1.0}, {1e155, 1e-155}, {1e-159, 1e100}, {1e290, 1.0}})
        for (const krylov method : {krylov::cg, krylov::gmres, krylov::bicgstab}) {
            SCOPED_TRACE(testing::Message() << of_a << ", " << name_of(method));
            const sparse scaled = times(a, of_a);
            numbers expected = x;
            for (wide& z : expected) z *= of_x;
            const numbers b = product(scaled, expected);
            std::vector<outcome> outcomes{run_as_operator(ctx, scaled, b, {{method}})};
            for (const precond p : {precond::none, precond::jacobi, precond::ilu0, precond::automatic})
                if (!quick() || p == precond::none) outcomes.push_back(run(ctx, scaled, b, {{method, p}}));
            for (const outcome& o : outcomes) {
                EXPECT_TRUE(o.converged()) << describe(o.strategy);
                EXPECT_LE(largest_error(o.x, expected), 1e-6 * of_x) << describe(o.strategy);
            }
        }
}

TEST_P(SolveRounding, SinglePrecisionFactorsTakeAnyScale) {
    dice d(6);
    const numbers b = random_numbers(d, 25, false);
    const sparse grid = named("laplace2d:5");
    for (const sparse& a : {times(grid, 1e40), times(grid, 1e-60), times(grid, 1e200), penalised_grid(5, 1e28, 0).a,
                            penalised_grid(5, 1e90, 0).a})
        for (const factor_kind kind : {factor_kind::ilu0, factor_kind::ic0})
            for (const double size : {1.0, 1e50, 1e-70}) {
                const auto applied = [&](bool single) {
                    incomplete_factor m(ctx, upload<double, int>(ctx, a).cview(), kind, {.single_precision = single});
                    numbers scaled = b;
                    for (wide& z : scaled) z *= size;
                    buffer<double> x = put<double>(ctx, scaled);
                    m.apply(x, x, size > 1 ? op::transpose : op::none);
                    return get(x);
                };
                const numbers full = applied(false);
                EXPECT_LE(distance(applied(true), full), 1e-5 * distance(full)) << a.entries[0].value << ", " << size;
            }
}

TEST_P(SolveRounding, RunsToTheLimitIfAsked) {
    // The residual of BiCGStab grows here at first.
    const sparse a = banded(60, -30, 1, 30);
    const numbers b = product(a, numbers(60, 1));
    buffer<double> x(ctx, 60);
    numbers last;
    solve_options options{.strategy = {krylov::bicgstab, precond::none}, .max_iterations = 3, .run_to_limit = true};
    options.on_iterate = [&] { last = get(x); };
    const solve_result grown = solve(ctx, upload<double, int>(ctx, a).cview(), put<double>(ctx, b).cview(), x, options);
    EXPECT_EQ(grown.stop, solve_stop::limit);
    EXPECT_GT(grown.relative_residual, 1);
    EXPECT_EQ(get(x), last);
    EXPECT_LE(run(ctx, a, b, {.strategy = options.strategy, .max_iterations = 3}).relative_residual, 1);

    const sparse turn = from_rows({{0, 1}, {-1, 0}});
    options = {.strategy = {krylov::gmres, precond::none}, .max_iterations = 20, .restart = 1};
    EXPECT_EQ(run(ctx, turn, {1, 0}, options).stop, solve_stop::stagnation);
    options.run_to_limit = true;
    const outcome patient = run(ctx, turn, {1, 0}, options);
    EXPECT_EQ(patient.stop, solve_stop::limit);
    EXPECT_EQ(patient.iterations, 20);
}

}  // namespace
}  // namespace trivet::test
