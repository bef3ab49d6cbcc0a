// solve-amg: multigrid with its defaults, on the systems that systems.py writes.
#include "large_system.hpp"
#include "system_bench.hpp"
#include "trivet/solve.hpp"

namespace trivet::bench {
namespace {

/// New values, beside a new set-up.
struct update_problem {
    contender set_up;
};

void measure(session& s, workload& w) {
    system_bench bench(s, w);
    const linear_problem p = bench.problem();
    const node_coordinates coordinates(s.ctx(), w.source());
    const solve_options options{
        .strategy = {.precond = preconditioner::amg}, .rtol = p.tolerance, .amg = {.coordinates = coordinates.view}};
    const recorded peers = recorded_for(s, w);

    p.a.type.with_scalar_and_index([&]<class T, class I>() {
        const auto a = p.a.as<T, I>();
        const auto b = p.b.as_vector<const T>();
        const auto x = p.x.as_vector<T>();
        solve_result r;
        const auto whole = [&] { r = solve(s.ctx(), a, b, x, options); };
        const auto details = [&] {
            return facts{{"steps", static_cast<double>(r.iterations)},
                         {"levels", static_cast<double>(r.hierarchy.levels.size())},
                         {"complexity", r.hierarchy.operator_complexity},
                         {"peak_over_a", s.peak_bytes(whole) / p.a.bytes()}};
        };
        if (s.wants("whole"))
            bench.compare("solve-amg", "whole", recorded_problem{peers.whole_ms}, {.run = whole, .details = details});
        if (!s.wants("solve") && !s.wants("update")) return;
        solver<T, I> kept(s.ctx(), a, options);
        if (s.wants("solve"))
            bench.compare("solve-amg", "solve", recorded_problem{peers.solve_ms}, {[&] { kept.solve(b, x); }});
        if (!s.wants("update")) return;
        // What is timed writes no x, so the check's x comes from an untimed solve before each run.
        const auto answer = [&] { kept.solve(b, x); };
        const auto update = [&] { kept.update({a.values, a.nnz}); };
        update();
        bench.compare("solve-amg", "update",
                      update_problem{{.run = [&] { solver<T, I>(s.ctx(), a, options); }, .reset = answer}},
                      {.run = update, .reset = answer});
    });
}

std::optional<contender> from_record(session& /*s*/, const recorded_problem& p) {
    return p.ms > 0 ? std::optional(contender{.run = {}, .recorded_ms = p.ms}) : std::nullopt;
}
contender new_set_up(session& /*s*/, const update_problem& p) { return p.set_up; }

const bool added = add_routine({.name = "solve-amg", .on_matrix = measure, .sets = {"systems"}, .by_default = false}) &&
                   add_peer<recorded_problem>({"recorded", runs_on::gpu, from_record}) &&
                   add_peer<update_problem>({"set-up", runs_on::gpu, new_set_up}) &&
                   add_peer<update_problem>({"set-up", runs_on::cpu, new_set_up});

}  // namespace
}  // namespace trivet::bench
