// Solves by substitution: trsv, trsv-once and trsm.
#include "trivet/trsv.hpp"

#include "triangular.hpp"

namespace trivet::bench {
namespace {

const std::vector<std::string> all_sets = {"meshes", "graphs", "awkward", "real"};

/// A plan, whatever its types.
struct any_plan {
    std::function<void(const triangular_system&)> solve;
    std::size_t bytes;
    std::int64_t levels;
};

any_plan analyse(const context& ctx, const any_csr& lower, op operation) {
    return lower.type.with_scalar_and_index([&]<class T, class I>() {
        const auto plan =
            std::make_shared<trsv_plan<T, I>>(ctx, lower.as<T, I>(), uplo::lower, diag::stored, operation);
        const auto solve = [plan](const triangular_system& p) {
            if (p.b.cols == 1)
                plan->solve(p.b.as_vector<const T>(), p.x.as_vector<T>());
            else
                plan->solve(p.b.as<const T>(), p.x.as<T>());
        };
        return any_plan{solve, plan->bytes(), plan->levels()};
    });
}

void planned(session& s, workload& w) {
    triangular_bench bench(s, w);
    for (const op operation : {op::none, op::transpose}) {
        const std::string variant = operation == op::none ? "lower" : "transposed";
        if (!s.wants(variant)) continue;
        const trsv_problem p{bench.pose(operation)};
        const any_plan plan = analyse(s.ctx(), p.lower, operation);
        const auto details = [&] {
            return facts{{"levels", static_cast<double>(plan.levels)},
                         {"triangle_bytes", p.lower.bytes()},
                         {"analysis_ms", s.time_aside([&] { analyse(s.ctx(), p.lower, operation); })}};
        };
        s.compare(bench.heading("trsv", variant, p), p, bench.check(p),
                  {[&] { plan.solve(p); }, plan.bytes, {}, details});
    }
}

void once(session& s, workload& w) {
    if (!s.wants("lower")) return;
    triangular_bench bench(s, w);
    const trsv_once_problem p{bench.pose(op::none)};
    const auto run = [&] {
        p.lower.type.with_scalar_and_index([&]<class T, class I>() {
            trsv(s.ctx(), p.lower.as<T, I>(), uplo::lower, diag::stored, p.operation, p.b.as_vector<const T>(),
                 p.x.as_vector<T>());
        });
    };
    s.compare(bench.heading("trsv-once", "lower", p), p, bench.check(p), {run});
}

void many(session& s, workload& w) {
    triangular_bench bench(s, w);
    const any_plan plan = analyse(s.ctx(), bench.lower(), op::none);
    for (const int columns : {8, 32})
        for (const layout order : {layout::row_major, layout::column_major}) {
            const std::string variant = std::to_string(columns) + (order == layout::row_major ? "-by-row" : "-by-col");
            if (!s.wants(variant)) continue;
            const trsm_problem p{bench.pose(op::none, columns, order)};
            s.compare(bench.heading("trsm", variant, p), p, bench.check(p), {[&] { plan.solve(p); }, plan.bytes});
        }
}

const bool added = add_routine({"trsv", planned, all_sets}) && add_routine({"trsv-once", once, all_sets}) &&
                   add_routine({"trsm", many, all_sets});

}  // namespace
}  // namespace trivet::bench
