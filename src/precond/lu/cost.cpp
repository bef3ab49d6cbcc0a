#include "precond/cost.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace trivet::precond {
namespace {

/// What the direct solver takes beyond its flops and its bytes, in nanoseconds: at least, and for a row. The analysis
/// is also charged for each entry of A, and the numeric phase for each of the factors.
struct overheads {
    double least, row, entry;
};
struct direct_solver {
    overheads analysis, numeric, solve;
    /// For each row, where zeros on the diagonal ask for a matching.
    double matching;
    /// What a solve reaches, beside the bandwidth of a sparse product.
    double efficiency;
};
constexpr direct_solver on_cpu{{1e4, 450, 30}, {5e3, 60, 1.2}, {0, 25, 0}, 250, 1.4};
constexpr direct_solver on_gpu{{1e6, 50, 9}, {3e5, 2.5, 0}, {6e4, 0.2, 0}, 250, 0.6};
/// On a GPU the ordering also waits for so many kernels at each depth of the dissection, down to leaves of so many
/// rows. The host takes a small graph.
constexpr double launches_for_a_depth = 350, rows_of_leaf = 64;

/// A CPU goes on from minimum degree to nested dissection if the factors cost more than that: so long for an entry.
constexpr double dissection_entry = 400;
/// A GPU's ordering passes over the entries. Its figure is for this bandwidth.
constexpr double bandwidth_of_ordering = 2500;

/// Threshold factors are made by one thread of the host: so long for a row, and for an entry that stays.
constexpr double threshold_row = 500, threshold_entry = 100, threshold_iterations = 90;

double time_of(const overheads& o, const matrix_facts& a, double entries) {
    return o.least + (o.row * a.rows + o.entry * entries) / a.speedup();
}

/// Nested dissection's fill on a planar mesh, which few other graphs stay below. A tree has none.
fill least_fill(const matrix_facts& a) {
    constexpr double growth_for_a_level = 0.7, row_of_tree = 3, densest = 0.25;
    const double planar =
        a.entries + growth_for_a_level * std::log2(a.rows) * std::max(a.entries - row_of_tree * a.rows, 0.0);
    const double entries = std::min(planar, std::max(a.entries, densest * a.rows * a.rows));
    return {entries, entries * entries / a.rows, 0};
}

/// What the analysis and the flops beyond `least_fill` are taken to cost, before the analysis. The ordering
/// takes about as long as those flops. The separator's estimate may be far too large, so the two never count for more
/// than a few of the dissections that would tell: an analysis that is wasted then adds a bounded share.
double before_analysis(const matrix_facts& a) {
    const double serial = time_of(on_cpu.analysis, a, a.entries) * a.speedup(),
                 matching = a.has_whole_diagonal() ? 0 : (a.on.is_gpu ? on_gpu : on_cpu).matching * a.rows;
    if (a.on.is_gpu)
        return std::min(launches_for_a_depth * std::log2(1 + a.rows / rows_of_leaf) * a.on.latency, serial) + matching +
               time_of(on_gpu.analysis, a, a.entries * bandwidth_of_ordering / a.on.bandwidth);
    constexpr double flops_for_a_cube = 8, most_dissections = 4;
    const double factors =
        (a.survey.hermitian() ? 1 : 2) * flops_for_a_cube * std::pow(a.separator.value_or(0), 3) / a.on.flop_rate;
    // Minimum degree runs on one thread, and the rest of the analysis on all.
    return (serial + matching) / std::sqrt(a.speedup()) +
           std::min(2 * factors, most_dissections * dissection_entry * a.entries) / a.speedup();
}

}  // namespace

std::optional<cost> predict_exact(const matrix_facts& a, const solve_strategy& /*s*/,
                                  const solve_options& /*options*/) {
    const fill f = a.factors.value_or(least_fill(a));
    if (f.bytes > a.on.memory) return {};
    const direct_solver& rates = a.on.is_gpu ? on_gpu : on_cpu;
    // The factors are always in double precision.
    const double entry_bytes = (a.epsilon > DBL_EPSILON ? 2 : 1) * a.scalar_bytes;
    const double solve = time_of(rates.solve, a, 0) + a.time_for_bytes(f.entries * entry_bytes) / rates.efficiency;
    return cost{.family = family::exact,
                .analysis = a.factors ? 0 : before_analysis(a),
                .numeric = time_of(rates.numeric, a, f.entries) + f.flops / (a.on.flop_rate * a.speedup()),
                .application = substitutions_with_refinement * (solve + a.product()),
                .iterations = 1,
                .is_lower_bound = !a.factors};
}

std::optional<cost> predict_threshold(const matrix_facts& a, const solve_strategy& /*s*/,
                                      const solve_options& options) {
    const double kept = std::min(a.factors ? a.factors->entries : HUGE_VAL, options.lu.fill_factor * a.entries);
    return cost{.family = family::threshold,
                .numeric = threshold_row * a.rows + threshold_entry * kept,
                .application = a.product() + a.substitution(kept),
                .iterations = threshold_iterations};
}

}  // namespace trivet::precond
