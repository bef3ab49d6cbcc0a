// Solves by Jacobi sweeps, from a guess of zero.
#include "trivet/itsv.hpp"

#include "triangular.hpp"

namespace trivet::bench {
namespace {

template <class T, class I>
void measure(session& s, triangular_bench& bench) {
    const itsv_problem p = bench.pose_sweeps();
    const auto a = p.lower.as<T, I>();
    itsv_plan<T, I> plan(s.ctx(), a, uplo::lower);

    itsv_result result;
    const auto solve = [&] {
        result = plan.solve(p.b.as_vector<const T>(), p.x.as_vector<T>(), {p.tolerance, p.max_steps});
    };
    const auto details = [&] {
        return facts{{"steps", static_cast<double>(result.steps)},
                     {"update_ms", s.time_aside([&] {
                          plan.update({a.values, a.nnz});
                      })},
                     {"analysis_ms", s.time_aside([&] { itsv_plan<T, I>(s.ctx(), a, uplo::lower); })}};
    };
    p.clear_guess(s.ctx());
    solve();
    // Each sweep reads the triangle, b and the iterate, and writes the next.
    row heading = bench.heading("itsv", "lower", p);
    const auto sweeps = static_cast<double>(result.history.size());
    heading.bytes = sweeps * (heading.bytes + static_cast<double>(p.vector_bytes()));
    heading.flops *= sweeps;
    s.compare(heading, p, bench.check(p, p.tolerance), {solve, plan.bytes(), [&] { p.clear_guess(s.ctx()); }, details});
}

void sweeps(session& s, workload& w) {
    if (!s.wants("lower")) return;
    triangular_bench bench(s, w);
    bench.lower().type.with_scalar_and_index([&]<class T, class I>() { measure<T, I>(s, bench); });
}

const bool added = add_routine({"itsv", sweeps, {"meshes", "graphs", "awkward", "real"}});

}  // namespace
}  // namespace trivet::bench
