#include "trivet/solve.hpp"

#include <filesystem>
#include <numeric>
#include <set>

#include "support/systems.hpp"
#include "trivet/spmv.hpp"

namespace trivet::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using precond = preconditioner;

TRIVET_SUITE(Solve);

struct outcome : solve_result {
    numbers x;
    /// By the tests' own product.
    double residual;
};

/// Also checks what holds for every result.
template <class T = double, class I = int>
outcome run(const context& ctx, const sparse& a, const numbers& b, solve_options options = {},
            const numbers& guess = {}) {
    options.use_guess = !guess.empty();
    buffer<T> x = put<T>(ctx, options.use_guess ? guess : numbers(a.rows, NAN));
    outcome o{solve(ctx, upload<T, I>(ctx, a, a.rows % 2).cview(), put<T>(ctx, b).cview(), x, options), get(x), 0};
    o.residual = distance(b) > 0 ? distance(product(a, o.x), b) / distance(b) : distance(o.x);
    EXPECT_TRUE(std::isfinite(distance(o.x)));
    EXPECT_EQ(std::ssize(o.history), o.iterations + 1);
    EXPECT_EQ(o.history.back(), o.relative_residual);
    return o;
}

numbers for_ones(const sparse& a) { return product(a, numbers(a.rows, 1)); }

std::vector<solve_options> every_strategy(bool hermitian) {
    std::vector<solve_options> all{{}};
    for (const krylov method : {krylov::cg, krylov::gmres, krylov::bicgstab}) {
        if (method == krylov::cg && !hermitian) continue;
        const precond factors = hermitian && method != krylov::gmres ? precond::ic0 : precond::ilu0;
        all.push_back({{method, precond::none}});
        all.push_back({{method, precond::jacobi}});
        for (const ordering order : {ordering::natural, ordering::multicolour})
            for (const factor_form form : {factor_form::substitution, factor_form::sweeps, factor_form::eisenstat})
                all.push_back({{method, factors, order, form}});
        all.push_back({.strategy = {method, factors}, .single_precision_factors = true});
    }
    return all;
}

std::string describe(const solve_strategy& s) {
    return std::string(name_of(s.method)) + " " + name_of(s.precond) + " " + name_of(s.order) + " " + name_of(s.form);
}

TEST_P(Solve, EveryStrategyConvergesOnRandomSystems) {
    unsigned seed = 0;
    for_each_scalar_and_index([&]<class T, class I>() {
        for (const bool hermitian : {true, false})
            for (const solve_options& options : every_strategy(hermitian)) {
                if (++seed % 13 != 0 && quick()) continue;
                SCOPED_TRACE(describe(options.strategy) + ", seed " + std::to_string(seed));
                dice d(seed);
                const sparse a = random_system(d, d.between(1, 200), d.between(0, 6), hermitian, !real_scalar<T>);
                const double rtol = sizeof(real_of<T>) == 4 ? 1e-4 : 1e-8;
                const outcome o = run<T, I>(context_for(seed), a, random_numbers(d, a.rows, !real_scalar<T>), options);
                EXPECT_TRUE(o.converged());
                EXPECT_LE(o.relative_residual, rtol);
                EXPECT_NEAR(o.residual, o.relative_residual, 20 * epsilon<T>);
            }
    });
}

/// The textbooks' preconditioned CG, on the tests' own factors.
std::int64_t reference_iterations(const sparse& a, numbers r, bool preconditioned) {
    const row_maps l = reference_factors(a, true);
    const auto apply = [&](numbers z) {
        for (std::int64_t i = 0; i < a.rows && preconditioned; ++i)
            for (const auto& [j, value] : l[i]) z[i] = j < i ? z[i] - value * z[j] : j == i ? z[i] / value : z[i];
        for (std::int64_t i = a.rows - 1; i >= 0 && preconditioned; --i) {
            z[i] /= l[i].at(i);
            for (const auto& [j, value] : l[i]) z[j] -= j < i ? value * z[i] : 0;
        }
        return z;
    };
    const auto dot = [](const numbers& u, const numbers& v) {
        return std::inner_product(u.begin(), u.end(), v.begin(), wide());
    };
    numbers p = apply(r);
    wide rho = dot(r, p);
    std::int64_t steps = 0;
    for (const double aim = 1e-8 * distance(r); distance(r) > aim; ++steps) {
        const numbers q = product(a, p);
        const wide alpha = rho / dot(p, q);
        for (std::size_t i = 0; i < r.size(); ++i) r[i] -= alpha * q[i];
        const numbers z = apply(r);
        const wide next = dot(r, z);
        for (std::size_t i = 0; i < r.size(); ++i) p[i] = z[i] + next / rho * p[i];
        rho = next;
    }
    return steps;
}

TEST_P(Solve, TakesTheTextbooksIterations) {
    const sparse a = named(quick() ? "laplace2d:20" : "laplace2d:190");
    dice d(1);
    const numbers b = random_numbers(d, a.rows, false);
    const auto steps = [&](precond p, ordering order = {}, factor_form form = {}) {
        return run(context_for(1), a, b, {{krylov::cg, p, order, form}}).iterations;
    };
    const std::int64_t plain = reference_iterations(a, b, false), factored = reference_iterations(a, b, true);
    EXPECT_NEAR(steps(precond::none), plain, 1);
    EXPECT_NEAR(steps(precond::jacobi), plain, 1);
    EXPECT_NEAR(steps(precond::ic0), factored, 1);
    EXPECT_NEAR(steps(precond::ic0, ordering::natural, factor_form::eisenstat), factored, 0.05 * factored + 1);
    // Two colours halve the iterations.
    for (const factor_form form : {factor_form::substitution, factor_form::eisenstat})
        EXPECT_NEAR(steps(precond::ic0, ordering::multicolour, form), plain / 2, 0.03 * plain + 1);
}

TEST_P(Solve, ChoosesIncompleteFactorsFromTheMatrixAndRepeatsItself) {
    const std::string size = quick() ? "8" : "24";
    const auto chosen = [&](const sparse& a) {
        const solve_options options{{.form = factor_form::eisenstat}};
        const outcome first = run(ctx, a, for_ones(a), options), second = run(ctx, a, for_ones(a), options);
        EXPECT_LE(first.residual, 1e-8);
        const outcome open = run(ctx, a, for_ones(a));
        EXPECT_LE(open.residual, 1e-8);
        EXPECT_TRUE(open.x == run(ctx, a, for_ones(a)).x);
        EXPECT_TRUE(first.x == second.x);
        EXPECT_EQ(first.history, second.history);
        return describe(first.strategy);
    };
    EXPECT_EQ(chosen(named("jump-" + size)), "cg ic0 multicolour eisenstat");
    EXPECT_EQ(chosen(named("aniso-" + size)), "cg ic0 natural eisenstat");
    EXPECT_EQ(chosen(named("convect-" + size)), "bicgstab ilu0 multicolour eisenstat");
    EXPECT_EQ(chosen(times(named("laplace3d:" + size), -1)), "cg ilu0 multicolour eisenstat");
    for (const double scale : {1e-170, 1e170}) chosen(times(named("laplace3d:6"), scale));
}

TEST_P(Solve, SolvesTheRealMatrices) {
    TRIVET_NEED_DATA();
    if (quick()) GTEST_SKIP() << "too slow here";
    for (const char* name :
         {"1138_bus.mtx", "494_bus.mtx", "Trefethen_2000.mtx", "bcsstk14.mtx.gz", "bcsstk16.mtx.gz", "bcsstk18.mtx.gz",
          "mhd1280b.mtx.gz", "nos1.mtx", "nos4.mtx", "sherman5.mtx.gz", "orsirr_1.mtx", "jpwh_991.mtx", "add32.mtx.gz",
          "epb1.mtx.gz", "cage9.mtx.gz", "young1c.mtx", "ani5_crop.mtx.gz"}) {
        const sparse a = named(name);
        const bool is_complex = std::ranges::any_of(a.entries, [](const entry& e) { return e.value.imag() != 0; });
        const outcome o = is_complex ? run<wide>(ctx, a, for_ones(a)) : run(ctx, a, for_ones(a));
        EXPECT_TRUE(o.converged()) << name;
        EXPECT_LE(o.residual, 1e-8) << name;
    }
    const sparse nos7 = named("nos7.mtx"), west = named("west0479.mtx"), jpwh = named("jpwh_991.mtx");
    EXPECT_LE(run(ctx, nos7, for_ones(nos7), {.rtol = 1e-6}).residual, 1e-6);
    const outcome tight = run(ctx, nos7, for_ones(nos7));
    EXPECT_THAT(tight.stop, testing::AnyOf(solve_stop::converged, solve_stop::stagnation));
    EXPECT_LT(tight.iterations, 300);
    EXPECT_LE(run(ctx, west, for_ones(west)).residual, 1e-8);
    const outcome hopeless = run(ctx, west, for_ones(west), {{.precond = precond::ilu0}});
    EXPECT_FALSE(hopeless.converged());
    EXPECT_NEAR(hopeless.residual, hopeless.relative_residual, 1e-6);
    EXPECT_THAT(hopeless.notes, Contains(HasSubstr("took over")));
    const outcome recovered = run(ctx, jpwh, for_ones(jpwh), {{krylov::bicgstab, precond::none}});
    EXPECT_LE(recovered.residual, 1e-8);
    EXPECT_THAT(recovered.notes, Contains(HasSubstr("broke down")));
}

TEST_P(Solve, ShiftsABadPivotAndSaysSo) {
    const sparse a = from_rows({{3, -2, 0, 2}, {-2, 3, -2, 0}, {0, -2, 3, -2}, {2, 0, -2, 3}});
    for (const factor_form form : {factor_form::substitution, factor_form::eisenstat}) {
        const solve_strategy s{krylov::cg, precond::ic0, ordering::natural, form};
        const outcome o = run(ctx, a, {3, -1, -1, 3}, {s});
        EXPECT_LE(distance(o.x, numbers(4, 1)), 1e-7);
        EXPECT_GT(o.factors.shift, 0);
        EXPECT_THAT(o.notes, Contains(HasSubstr("row 4, and shifted")));
        const outcome strict = run(ctx, a, {3, -1, -1, 3}, {.strategy = s, .shift = false});
        EXPECT_EQ(strict.stop, solve_stop::bad_pivot);
        EXPECT_EQ(strict.factors.bad_pivot, 3);
    }
    const sparse hollow = from_rows({{0, 1}, {1, 0}});
    const outcome jacobi = run(ctx, hollow, {1, 2}, {{.precond = precond::jacobi}});
    EXPECT_EQ(jacobi.stop, solve_stop::bad_pivot);
    EXPECT_EQ(jacobi.factors.missing_diagonal, 0);
    EXPECT_LE(distance(run(ctx, hollow, {1, 2}).x, {2, 1}), 1e-7);
}

TEST_P(Solve, NoticesSweepsThatDiverge) {
    const sparse a = banded(200, -30, 1, 30);
    EXPECT_LE(distance(run(ctx, a, for_ones(a)).x, numbers(200, 1)), 1e-6);
    const outcome swept = run(ctx, a, for_ones(a), {{.precond = precond::ilu0, .form = factor_form::sweeps}});
    EXPECT_LE(distance(swept.x, numbers(200, 1)), 1e-6);
    EXPECT_THAT(swept.notes, Contains(HasSubstr("sweeps diverge")));
}

TEST_P(Solve, TakesNoNeedlessStep) {
    for (const solve_options& options : every_strategy(true)) {
        SCOPED_TRACE(describe(options.strategy));
        const sparse a = from_rows({{2, 0}, {0, 4}});
        EXPECT_EQ(run(ctx, a, {2, 8}, options, {1, 2}).iterations, 0);
        EXPECT_EQ(run(ctx, a, {0, 0}, options, {1, 2}).x, numbers(2));
        EXPECT_TRUE(run(ctx, {}, {}, options).converged());
        const outcome o = run(ctx, banded(5, 0, 3, 0), {3, 6, 0, 3, 9}, {.strategy = options.strategy});
        EXPECT_TRUE(o.converged());
        EXPECT_LE(o.iterations, 1);
        EXPECT_LE(distance(o.x, {1, 2, 0, 1, 3}), 1e-14);
    }
}

TEST_P(Solve, AKeptSolverTakesAGuessOrNone) {
    const sparse a = named("laplace2d:9");
    const buffer<double> b = put<double>(ctx, for_ones(a)), zero = put<double>(ctx, numbers(a.rows));
    for (const precond m : {precond::lu, precond::jacobi}) {
        solver s(ctx, upload<double, int>(ctx, a).cview(), {{.precond = m}});
        buffer<double> x = put<double>(ctx, numbers(a.rows, NAN));
        EXPECT_GT(s.solve(b.cview(), x).iterations, 0);
        EXPECT_LT(distance(get(x), numbers(a.rows, 1)), 1e-5);
        s.set_use_guess(true);
        EXPECT_EQ(s.solve(b.cview(), x).iterations, 0);
        s.set_use_guess(false);
        EXPECT_GT(s.solve(b.cview(), x).iterations, 0);
        EXPECT_EQ(s.solve(zero.cview(), x).iterations, 0);
        EXPECT_EQ(get(x), numbers(a.rows));
        EXPECT_THROW(s.solve(put<double>(ctx, numbers(a.rows, NAN)).cview(), x), error);
        EXPECT_EQ(get(x), numbers(a.rows));
    }
}

TEST_P(Solve, SaysWhyItStopped) {
    const sparse a = named("laplace2d:16");
    dice d(1);
    const numbers b = random_numbers(d, a.rows, false);
    for (const krylov method : {krylov::cg, krylov::gmres, krylov::bicgstab}) {
        SCOPED_TRACE(name_of(method));
        const solve_strategy slow{method, precond::ilu0};
        const outcome limited = run(ctx, a, b, {.strategy = slow, .max_iterations = 5});
        EXPECT_EQ(limited.stop, solve_stop::limit);
        EXPECT_EQ(limited.iterations, 5);
        EXPECT_NEAR(limited.residual, limited.relative_residual, 1e-12);
        const outcome floored = run(ctx, a, b, {.strategy = {method}, .rtol = 0});
        EXPECT_EQ(floored.stop, solve_stop::stagnation);
        EXPECT_LE(floored.residual, 1e-14);
        EXPECT_LT(floored.iterations, 150);
        EXPECT_EQ(run(ctx, a, b, {.strategy = slow, .progress = [](auto, auto) { return false; }}).stop,
                  solve_stop::cancelled);
        EXPECT_FALSE(run(ctx, from_rows({{1, 1}, {1, 1}}), {1, 2}, {{method}}).converged());
    }
    EXPECT_EQ(run(ctx, from_rows({{1, 0}, {0, -1}}), {1, 1}, {{krylov::cg, precond::none}}).stop,
              solve_stop::breakdown);
    EXPECT_EQ(run(ctx, a, b, {.rtol = 0, .atol = 100}).iterations, 0);
    const sparse indefinite = banded(50, -1, 1.3, -1);
    EXPECT_LE(run(ctx, indefinite, for_ones(indefinite)).residual, 1e-8);
}

TEST(SolveOnThreads, KeepsTheSameThreads) {
    const auto threads_now = [] {
        return std::set<std::filesystem::path>(std::filesystem::directory_iterator("/proc/self/task"), {});
    };
    // At this size, the loops of an iteration are worth different numbers of threads.
    const context cpu = context::cpu(8);
    const sparse a = named("laplace2d:170");
    const buffer<double> b = put<double>(cpu, for_ones(a));
    buffer<double> x(cpu, a.rows);
    for (const krylov method : {krylov::cg, krylov::gmres}) {
        solver s(cpu, upload<double, int>(cpu, a).cview(),
                 {.strategy = {method, precond::jacobi}, .max_iterations = 9});
        s.solve(b.cview(), x);
        const auto before = threads_now();
        s.solve(b.cview(), x);
        EXPECT_GT(before.size(), 2);
        EXPECT_TRUE(std::ranges::includes(before, threads_now()));
    }
}

TEST_P(Solve, TakesNewValuesInEveryForm) {
    dice d(4);
    const sparse a = random_system(d, 150, 3, true, false);
    sparse changed = a;
    for (entry& e : changed.entries) e.value *= e.row == e.col ? 1 + e.row % 5 : -1;
    const numbers b = random_numbers(d, a.rows, false);
    for (const solve_options& options : every_strategy(true)) {
        if (quick() && options.strategy.method != krylov::cg) continue;
        solver s(ctx, upload<double, int>(ctx, a).cview(), options);
        buffer<double> x = put<double>(ctx, b);
        EXPECT_TRUE(s.solve(x, x).converged());
        s.update(upload<double, int>(ctx, changed).values.cview());
        const solve_result second = s.solve(put<double>(ctx, b).cview(), x);
        // A kept solver has learnt from its first solve, so it may choose otherwise than a new one.
        solve_options same = options;
        if (options.strategy == solve_strategy{}) same.strategy = second.strategy;
        EXPECT_TRUE(get(x) == run(ctx, changed, b, same).x) << describe(second.strategy);
    }
}

TEST_P(Solve, TakesCallables) {
    const sparse a = named("laplace2d:14");
    const auto stored = upload<double, int>(ctx, a);
    incomplete_factor factors(ctx, stored.cview(), factor_kind::ic0);
    const linear_operator<double> multiply = [&](auto x, auto y) { spmv(ctx, op::none, 1, stored.cview(), x, 0, y); };
    const linear_operator<double> m = [&](auto r, auto z) { factors.apply(r, z); };
    const buffer<double> b = put<double>(ctx, for_ones(a));
    buffer<double> x(ctx, a.rows);
    for (const krylov method : {krylov::cg, krylov::gmres, krylov::bicgstab}) {
        const std::int64_t expected = run(ctx, a, for_ones(a), {{method, precond::ic0}}).iterations;
        std::vector<double> errors;
        const auto watch = [&] { errors.push_back(distance(get(x), numbers(a.rows, 1))); };
        EXPECT_EQ(solve(ctx, multiply, b, x.view(), {.strategy = {method}, .on_iterate = watch}, m).iterations,
                  expected);
        ASSERT_EQ(std::ssize(errors), method == krylov::gmres ? 1 : expected);
        EXPECT_LE(errors.back(), 1e-6);
        EXPECT_EQ(solve(ctx, stored.cview(), b, x, {{method}}, m).iterations, expected);
    }
    EXPECT_TRUE(solve(ctx, multiply, b, x.view()).converged());
    EXPECT_THROW(solve<double>(
                     ctx, [](auto, auto) { throw std::logic_error("mine"); }, b, x),
                 std::logic_error);
}

TEST_P(Solve, RefusesBadInput) {
    const sparse a = banded(3, -1, 2, -1);
    const auto with = [&](solve_options options) { return [&, options] { run(ctx, a, {1, 2, 3}, options); }; };
    EXPECT_THAT(with({.rtol = NAN}), fails_with(errc::invalid_argument, "rtol"));
    EXPECT_THAT(with({.restart = 0}), fails_with(errc::invalid_argument, "restart"));
    EXPECT_THAT(with({{.precond = precond::none, .form = factor_form::sweeps}}),
                fails_with(errc::invalid_argument, "ilu0 and ic0"));
    EXPECT_THAT([&] { run(ctx, a, {1, 2}); }, fails_with(errc::invalid_argument, "b has 2"));
    EXPECT_THAT([&] { run(ctx, a, {1, NAN, 3}); }, fails_with(errc::invalid_input, "b holds NaN"));
    EXPECT_THAT(
        [&] {
            run(ctx, from_rows({{1, 0}, {INFINITY, 1}}), {1, 1});
        },
        fails_with(errc::invalid_input, "row 1 of A"));
    EXPECT_THAT([&] { run(ctx, {2, 3}, {1, 1}); }, fails_with(errc::invalid_argument, "square"));
}

}  // namespace
}  // namespace trivet::test
