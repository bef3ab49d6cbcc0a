// Solves by Jacobi sweeps, from a guess of zero.
#include "trivet/itsv.hpp"

#include "triangular.hpp"

namespace trivet::bench {
namespace {

template <class T, class I>
void measure(session& s, const workload& w, triangular_bench& bench) {
    const io::host_csr& lower = w.lower_triangle();
    auto reciprocals = io::tabulate<T>(s.ctx(), lower.rows, [&](std::int64_t i) {
        return io::narrow<T>(1.0 / lower.value(lower.offsets[i + 1] - 1));
    });
    auto ramp = io::tabulate<I>(s.ctx(), lower.rows + 1, [](std::int64_t i) { return i; });
    const any_csr inverse{bench.lower().type, lower.rows,  lower.rows,        lower.rows,
                          ramp.data(),        ramp.data(), reciprocals.data()};
    // In single precision, rounding alone leaves residuals near 1e-4 in the longest rows.
    const itsv_problem p{bench.pose(op::none), bench.lower().type.is_double ? 1e-10 : 1e-3, 5000, inverse};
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
    heading.bytes = sweeps * (heading.bytes + static_cast<double>(reciprocals.bytes()));
    heading.flops *= sweeps;
    s.compare(heading, p, bench.check(p, p.tolerance), {solve, plan.bytes(), [&] { p.clear_guess(s.ctx()); }, details});
}

void sweeps(session& s, workload& w) {
    if (!s.wants("lower")) return;
    triangular_bench bench(s, w);
    bench.lower().type.with_scalar_and_index([&]<class T, class I>() { measure<T, I>(s, w, bench); });
}

const bool added = add_routine({"itsv", sweeps, {"meshes", "graphs", "awkward", "real"}});

}  // namespace
}  // namespace trivet::bench
