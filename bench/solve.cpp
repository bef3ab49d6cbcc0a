// solve-ic0, solve-auto and solve-gain; and solve-forms, which times each form of the incomplete factors.
#include "trivet/solve.hpp"

#include <algorithm>
#include <chrono>

#include "system_bench.hpp"

namespace trivet::bench {
namespace {

solve_candidate ours(const context& ctx, const linear_problem& p, std::string name, solve_options options) {
    options.rtol = p.tolerance;
    return {std::move(name), [ctx, p, options](const std::function<bool()>& in_time) mutable {
                options.progress = [&](std::int64_t /*iterations*/, double /*residual*/) { return in_time(); };
                return p.a.type.with_scalar_and_index([&]<class T, class I>() {
                    const solve_result r =
                        solve(ctx, p.a.as<T, I>(), p.b.as_vector<const T>(), p.x.as_vector<T>(), options);
                    return r.converged() ? r.iterations : -1;
                });
            }};
}

/// The preconditioners by name.
std::vector<solve_candidate> forms(const context& ctx, const linear_problem& p, const std::vector<std::string>& names) {
    const krylov method = p.hermitian ? krylov::cg : krylov::bicgstab;
    const preconditioner factors = p.hermitian ? preconditioner::ic0 : preconditioner::ilu0;
    std::vector<solve_candidate> found;
    for (const std::string& name : names) {
        solve_options o{.strategy = {method, name == "none"     ? preconditioner::none
                                             : name == "jacobi" ? preconditioner::jacobi
                                                                : factors}};
        if (name.starts_with("colours")) o.strategy.order = ordering::multicolour;
        if (name.ends_with("eisenstat")) o.strategy.form = factor_form::eisenstat;
        if (name.ends_with("sweeps")) o.strategy.form = factor_form::sweeps;
        o.single_precision_factors = name.ends_with("single");
        found.push_back(ours(ctx, p, name, o));
    }
    return found;
}

void factored(session& s, workload& w) {
    system_bench bench(s, w);
    const factored_problem p{bench.problem()};
    bench.compare("solve-ic0", "natural", p, fastest(s.ctx(), forms(s.ctx(), p, {"natural"})));
}

void automatic(session& s, workload& w) {
    system_bench bench(s, w);
    const open_problem p{bench.problem()};
    bench.compare("solve-auto", "auto", p, fastest(s.ctx(), {ours(s.ctx(), p, "auto", {})}));
}

void gain(session& s, workload& w) {
    system_bench bench(s, w);
    const unfactored_problem p{bench.problem()};
    bench.compare("solve-gain", "best", p, fastest(s.ctx(), forms(s.ctx(), p, {"colours-eisenstat", "eisenstat"})));
}

void each_form(session& s, workload& w) {
    system_bench bench(s, w);
    const linear_problem p = bench.problem();
    for (const solve_candidate& form :
         forms(s.ctx(), p, {"jacobi", "natural", "single", "sweeps", "eisenstat", "colours", "colours-eisenstat"}))
        if (s.wants(form.name)) bench.compare("solve-forms", form.name, p, fastest(s.ctx(), {form}));
}

contender unfactored(session& s, const unfactored_problem& p) {
    return fastest(s.ctx(), forms(s.ctx(), p, {"jacobi", "none"}));
}

bool add(const char* name, void (*measure)(session&, workload&)) {
    return add_routine({.name = name, .on_matrix = measure, .sets = {"systems"}, .by_default = false});
}

const bool added = add("solve-ic0", factored) && add("solve-auto", automatic) && add("solve-gain", gain) &&
                   add("solve-forms", each_form) &&
                   add_peer<unfactored_problem>({"trivet", runs_on::gpu, unfactored}) &&
                   add_peer<unfactored_problem>({"trivet", runs_on::cpu, unfactored});

}  // namespace

contender fastest(const context& ctx, const std::vector<solve_candidate>& candidates) {
    using clock = std::chrono::steady_clock;
    const solve_candidate* best = &candidates.front();
    clock::duration least = std::chrono::hours(1);
    for (const solve_candidate& c : candidates) {
        if (candidates.size() == 1) break;
        c.run([] { return false; });  // loads its kernels
        ctx.synchronize();
        const auto start = clock::now();
        if (c.run([&] { return clock::now() - start < least; }) >= 0 && clock::now() - start < least)
            best = &c, least = clock::now() - start;
    }
    const auto steps = std::make_shared<std::int64_t>();
    return {.run = [steps, run = best->run] { *steps = run([] { return true; }); },
            .details =
                [steps, name = best->name] {
                    return facts{{"steps", static_cast<double>(*steps)}, {"by_" + name, 1}};
                }};
}

}  // namespace trivet::bench
