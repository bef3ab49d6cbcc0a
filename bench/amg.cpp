// solve-amg: multigrid with its defaults, on the systems that systems.py writes.
#include <filesystem>
#include <map>

#include "io/read.hpp"
#include "system_bench.hpp"
#include "trivet/solve.hpp"

namespace trivet::bench {
namespace {

/// The better of AmgX 2.5 and hypre 3.1 on an H100, each with the best of six recipes, from a separate run.
struct recorded {
    double million_rows, whole_ms, solve_ms;
};
const std::map<std::string, recorded> recorded_times = {
    {"2d-2000", {4.0, 80.4, 24.1}},     {"3d7-160", {4.1, 89.4, 27.4}},      {"3d27-100", {1.0, 38.2, 10.7}},
    {"islands-128", {2.1, 58.1, 18.6}}, {"aniso-1024", {1.0, 39.6, 10.2}},   {"rotated-1024", {1.0, 63.0, 37.5}},
    {"convect-128", {2.1, 88.7, 35.5}}, {"triangles-1m", {1.0, 35.3, 12.5}}, {"tetrahedra-100", {1.0, 41.5, 12.8}},
    {"beam-40", {0.8, 231, 147}}};

struct recorded_problem {
    double ms;
};
/// New values, beside a new set-up.
struct update_problem {
    contender set_up;
};

void measure(session& s, workload& w) {
    system_bench bench(s, w);
    const linear_problem p = bench.problem();
    const std::filesystem::path file = w.source(),
                                beside = file.parent_path() / (file.stem().string() + "-coordinates.npy");
    const io::host_dense points = std::filesystem::exists(beside) ? io::read_dense(beside) : io::host_dense{};
    const buffer<double> coordinates = io::upload<double>(s.ctx(), points);
    solve_options options{.strategy = {.precond = preconditioner::amg}, .rtol = p.tolerance};
    if (points.rows > 0)
        options.amg.coordinates = matrix_view<const double>{coordinates.data(), points.rows, points.cols, points.rows};

    const auto listed = recorded_times.find(file.stem());
    const bool comparable = listed != recorded_times.end() && p.a.type == types{} &&
                            s.ctx().name().find("H100") != std::string::npos &&
                            std::abs(1e-6 * static_cast<double>(p.a.rows) - listed->second.million_rows) < 0.1;
    const recorded peers = comparable ? listed->second : recorded{};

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
