// solve-large: `solve` with its defaults on the systems that systems.py writes, and many right-hand sides.
#include "large_system.hpp"
#include "system_bench.hpp"
#include "trivet/solve.hpp"

namespace trivet::bench {
namespace {

/// Another way to do the job with trivet itself.
struct named_problem {
    contender best;
};
struct columns_problem {
    contender one_by_one;
};

void measure(session& s, workload& w) {
    system_bench bench(s, w);
    const linear_problem p = bench.problem();
    p.a.type.with_scalar_and_index([&]<class T, class I>() {
        const auto a = p.a.as<T, I>();
        const auto b = p.b.as_vector<const T>();
        const auto x = p.x.as_vector<T>();
        solve_result r;
        const auto with = [&](solve_strategy strategy, std::optional<std::int64_t> limit = {}) {
            return contender{.run =
                                 [=, &r, &s] {
                                     r = solve(s.ctx(), a, b, x, {strategy, p.tolerance, 0, limit});
                                 },
                             .details =
                                 [&] {
                                     return facts{{"steps", static_cast<double>(r.iterations)}};
                                 }};
        };
        if (s.wants("whole"))
            bench.compare("solve-large", "whole", recorded_problem{recorded_for(s, w).whole_ms}, with({}));
        if (s.wants("choice")) {
            // What needs over a thousand iterations is not the best, where multigrid takes the time of two hundred.
            const preconditioner factors = p.hermitian ? preconditioner::ic0 : preconditioner::ilu0;
            contender best;
            double least = HUGE_VAL;
            for (const solve_strategy strategy :
                 {solve_strategy{.precond = preconditioner::amg}, solve_strategy{.precond = preconditioner::jacobi},
                  solve_strategy{{}, factors, ordering::multicolour, factor_form::eisenstat}}) {
                const contender named = with(strategy, 1000);
                named.run();
                if (const double ms = r.converged() ? s.time_aside(named.run) : HUGE_VAL; ms < least) {
                    least = ms;
                    best = named;
                }
            }
            if (best.run) bench.compare("solve-large", "choice", named_problem{best}, with({}));
        }
        if (s.wants("columns") && !s.options().variants.empty()) {
            constexpr std::int64_t count = 32;
            std::mt19937 engine(2);
            std::normal_distribution<float> normal;
            const buffer<T> sides =
                io::tabulate<T>(s.ctx(), a.rows * count, [&](std::int64_t) { return T{normal(engine)}; });
            buffer<T> solutions(s.ctx(), sides.size());
            const matrix_view<const T> all{sides.data(), a.rows, count, a.rows};
            const matrix_view<T> found{solutions.data(), a.rows, count, a.rows};
            // The last column is the one that is checked here. The library's verdict stands for the others.
            s.ctx().copy(const_cast<T*>(all.column(count - 1).data), b.data, a.rows * sizeof(T));
            const auto deliver = [&](bool converged) {
                if (converged) s.ctx().copy(x.data, found.column(count - 1).data, a.rows * sizeof(T));
            };
            solver<T, I> kept(s.ctx(), a, {.strategy = {.precond = preconditioner::amg}, .rtol = p.tolerance});
            const auto one_by_one = [&] {
                bool converged = true;
                for (std::int64_t j = 0; j < count; ++j)
                    converged &= kept.solve(all.column(j), found.column(j)).converged();
                deliver(converged);
            };
            bench.compare("solve-large", "columns", columns_problem{{one_by_one}}, {[&] {
                              deliver(std::ranges::all_of(kept.solve_columns(all, found), &solve_result::converged));
                          }});
        }
    });
}

contender best_named(session& /*s*/, const named_problem& p) { return p.best; }
contender in_turn(session& /*s*/, const columns_problem& p) { return p.one_by_one; }

const bool added =
    add_routine({.name = "solve-large", .on_matrix = measure, .sets = {"systems"}, .by_default = false}) &&
    add_peer<named_problem>({"best named", runs_on::gpu, best_named}) &&
    add_peer<named_problem>({"best named", runs_on::cpu, best_named}) &&
    add_peer<columns_problem>({"one by one", runs_on::gpu, in_turn}) &&
    add_peer<columns_problem>({"one by one", runs_on::cpu, in_turn});

}  // namespace
}  // namespace trivet::bench
