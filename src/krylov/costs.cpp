#include "krylov/costs.hpp"

#include <algorithm>
#include <cmath>

namespace trivet::solvers {
namespace {

using survey = core::matrix_survey;

/// The sizes of a matrix, and the speed of its device.
struct model {
    explicit model(const matrix_facts& a)
        : rows(static_cast<double>(a.rows)),
          entries(static_cast<double>(a.entries)),
          // A thread needs some thousands of rows, and threads share the memory.
          threads(std::pow(std::clamp<double>(rows / 8192, 1, a.threads), 0.7)),
          speed(a.on_gpu ? 2500 : 14 * threads),
          launch(a.on_gpu ? 4000 : 30),
          vector(rows * a.scalar_bytes / speed),
          product(entries * (a.scalar_bytes + 3) / speed + 2 * vector) {}

    double rows, entries;
    /// What the threads gain over one.
    double threads;
    /// In bytes a nanosecond.
    double speed;
    /// The times of a kernel's start, of a pass over a vector, and of one over A.
    double launch, vector, product;
    /// Of CG's iteration.
    double pass = product + 8 * vector;
};

/// The direct solver's rates, in nanoseconds. A CPU's are those of one thread.
struct direct_rates {
    /// To analyse: for a row and for an entry of A.
    double row, entry;
    /// To factor: for an entry of the factors in fresh memory, and for a flop.
    double stored, flop;
    /// To solve: at least, for a row, and for a byte of the factors.
    double latency, solved_row, byte;
};
constexpr direct_rates on_a_cpu{400, 60, 11, 1 / 30.0, 0, 30, 1 / 6.0};
constexpr direct_rates on_an_h100{60, 10, 0.02, 1 / 25e3, 3e5, 0, 1 / 2e3};

/// Threshold factors are made by one thread of the host: so long for a row, and for an entry that stays.
constexpr double threshold_row = 500, threshold_entry = 100;

const direct_rates& rates_of(const matrix_facts& a) { return a.on_gpu ? on_an_h100 : on_a_cpu; }

}  // namespace

double time_to_analyse(const matrix_facts& a) {
    return rates_of(a).row * static_cast<double>(a.rows) + rates_of(a).entry * static_cast<double>(a.entries);
}

bool matrix_facts::seems_definite() const {
    const double sign = everywhere(survey::positive) ? 1 : everywhere(survey::negative) ? -1 : 0;
    return sign != 0 && !(sign * survey.of[survey::total] < -100 * epsilon * survey.of[survey::moduli]);
}

double expected_iterations(const matrix_facts& a, cost_family family, double tolerance, bool definite) {
    const double digits = std::log(2 / std::clamp(tolerance, a.epsilon, 0.5)) / std::log(2e8);
    const double across = std::sqrt(static_cast<double>(a.rows));
    if (family == exact) return 1;
    if (family == threshold) return 60 * digits;
    const bool dominant = a.everywhere(survey::dominant);
    if (family == multigrid) return digits * (!definite ? 200 : dominant ? 14 : a.favours_constants() ? 30 : 100);
    if (!definite && !dominant) return digits * (a.survey.of[survey::zero] > 0 ? 5 : 1) * (100 + 10 * across);

    // The rows' mean excess is the Rayleigh quotient of constants, which bounds the least eigenvalue of D^-1 A. If a
    // share of the rows has all of it, they are a boundary about one over that share layers from the middle, and the
    // eigenvalue is smaller by that share.
    const double mean = std::abs(a.share(survey::excess)), squares = a.share(survey::excess_squares);
    const double least = squares > 0 ? mean * (mean * mean / squares) : 0;
    const double on_mesh = std::min(10 / std::sqrt(least), 20 + 4 * across);
    // A graph with no small separators mixes fast whatever its boundary. No order shows it as local, and it is no tree.
    const bool may_mix = 3 * a.survey.of[survey::far] > static_cast<double>(a.entries) && a.entries > 5 * a.rows;
    return digits * (may_mix ? std::min(on_mesh, 40.0) : on_mesh);
}

double iterations_to(double goal, std::span<const double> residuals) {
    const std::size_t quarter = residuals.size() / 4;
    const double early = std::ranges::min(residuals.subspan(quarter, quarter)),
                 late = std::ranges::min(residuals.last(quarter));
    if (late <= goal) return 0;
    return late < early
               ? static_cast<double>(residuals.size() - 2 * quarter) * std::log(late / goal) / std::log(early / late)
               : HUGE_VAL;
}

precond::lu::fill hoped_fill(const matrix_facts& a) {
    const model m(a);
    const double entries = m.entries + 0.7 * std::log2(m.rows) * std::max(m.entries - 3 * m.rows, 0.0);
    const double dense = std::min(entries, std::max(m.entries, m.rows * m.rows / 4));
    return {dense, dense * dense / m.rows};
}

cost cost_of(const matrix_facts& a, const solve_strategy& s, const solve_options& options, int colours,
             precond::lu::fill fill) {
    const model m(a);
    // Substitution waits for one level after another on a GPU, and for one row after another on a CPU.
    const auto substitution = [&](double entries) {
        return a.on_gpu ? 6 * entries * (a.scalar_bytes + 4) / m.speed + 1500 * std::sqrt(m.rows)
                        : (entries + 6 * m.rows) * (a.scalar_bytes + 8) / m.speed;
    };
    cost c{10 * m.pass + 30 * m.launch};
    double application = m.product + m.launch, vectors = 8 * m.vector + 2 * m.launch;
    if (s.precond == preconditioner::none) {
        c.share = 2;
    } else if (s.precond == preconditioner::amg) {
        // Without constants to go by, it first has to find the smooth vectors.
        c = {(a.favours_constants() ? 1 : 2.5) * (120 * m.pass + 600 * m.launch), 0, multigrid};
        application += 4 * m.pass + 25 * m.launch;
    } else if (s.precond == preconditioner::lu) {
        const direct_rates& r = rates_of(a);
        c.family = exact;
        // Factoring climbs the same tree as a solve, with longer steps.
        c.set_up += 200 * m.launch + 10 * r.latency + (r.stored * fill.entries + r.flop * fill.flops) / m.threads;
        application += r.latency + (r.solved_row * m.rows + r.byte * fill.entries * sizeof(double)) / m.threads;
    } else if (s.precond == preconditioner::ilut) {
        const double kept = std::min(fill.entries, options.lu.fill_factor * m.entries);
        c.family = threshold;
        c.set_up += threshold_row * m.rows + threshold_entry * kept + 200 * m.launch;
        application += substitution(kept);
    } else if (s.order == ordering::multicolour) {
        c.set_up += 15 * m.pass + 100 * m.launch;
        c.share = 0.5;
        application += 2 * colours * m.launch;
        // With two colours, half the unknowns drop out.
        vectors *= colours == 2 ? 0.5 : 1.5;
    } else if (s.precond != preconditioner::jacobi) {
        c.set_up += substitution(m.entries) * (4 + m.entries / m.rows / 5) + 200 * m.launch;
        c.share = a.has_lines() ? 0.1 : a.everywhere(survey::dominant) ? 0.3 : 0.2;
        application = substitution(m.entries) + (s.form == factor_form::eisenstat ? 0 : application);
    }

    c.iteration = application + vectors;
    if (c.family == exact) return c;
    if (s.method == krylov::bicgstab) {
        c.iteration *= 2;
        c.share *= 0.7;
    } else if (s.method == krylov::minres) {
        c.iteration += vectors;
    } else if (s.method != krylov::cg) {
        // Four passes over half the basis. Restarts slow all but a short iteration.
        c.iteration += 2 * static_cast<double>(std::min(options.restart, a.rows)) * m.vector + 6 * m.launch;
        c.share *= c.family == plain ? 3 : 1.5;
    }
    return c;
}

lobpcg_cost cost_of_lobpcg(const matrix_facts& a, std::int64_t columns, bool has_mass, double tolerance) {
    const model m(a);
    const cost cycle = cost_of(a, {krylov::cg, preconditioner::amg}, {}, 0, {});
    const auto width = static_cast<double>(columns);
    // A column of a block costs about half a vector. The dense products take 40 passes, and 50 flops for each pair.
    const double dense = (has_mass ? 1.3 : 1) * (40 * width * m.vector + 50 * width * width * m.rows / (2 * m.speed));
    const double small_problem = 200 * width * width * width + 80 * m.launch;
    return {1.7 * cycle.set_up, 0.5 * width * 5 * m.pass + dense + small_problem,
            1.8 * expected_iterations(a, multigrid, tolerance, true)};
}

double shift_invert_cost(const matrix_facts& a, std::int64_t k, precond::lu::fill fill) {
    const cost factors = cost_of(a, {krylov::fgmres, preconditioner::lu}, {}, 0, fill);
    const auto steps = static_cast<double>(4 * k + 30);
    return factors.set_up + steps * (factors.iteration + steps * model(a).vector);
}

}  // namespace trivet::solvers
