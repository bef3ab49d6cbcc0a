// The facts, and the costs of the plain family: no preconditioner, Jacobi's, and incomplete factors.
#include "precond/cost.hpp"

#include <algorithm>
#include <cmath>

namespace trivet::precond {
namespace {

using count = core::matrix_survey;

/// A mesh of n nodes is at most about sqrt(n) across, and CG takes so many iterations for each of those.
constexpr double definite_crossings = 4, indefinite_crossings = 10;
/// And so many on the smallest.
constexpr double least_definite = 20, least_indefinite = 100;
/// Zeros on the diagonal leave no scaling, which costs this factor.
constexpr double unscaled = 5;
/// CG's iterations on an expander, and for each unit of the root of the condition number.
constexpr double on_expander = 40, per_root_of_condition = 10;

double iterations_with_jacobi(const matrix_facts& a) {
    const double across = std::sqrt(a.rows);
    if (!a.seems_definite() && !a.everywhere(count::dominant))
        return (a.has_whole_diagonal() ? 1 : unscaled) * (least_indefinite + indefinite_crossings * across);

    // The rows' mean excess is the Rayleigh quotient of constants, which bounds the least eigenvalue of D^-1 A. If a
    // share of the rows has all of it, they are a boundary about one over that share layers from the middle, and the
    // eigenvalue is smaller by that share.
    const double mean = std::abs(a.share(count::excess)), squares = a.share(count::excess_squares);
    const double least = squares > 0 ? mean * (mean * mean / squares) : 0;
    const double on_mesh =
        std::min(per_root_of_condition / std::sqrt(least), least_definite + definite_crossings * across);
    // A graph with no small separators mixes fast whatever its boundary. No order shows it as local, and it is no tree.
    constexpr double far_share = 1 / 3.0, entries_of_tree_like_row = 5;
    const bool mixes = a.survey.of[count::far] > far_share * a.entries && a.entries > entries_of_tree_like_row * a.rows;
    return mixes ? std::min(on_mesh, on_expander) : on_mesh;
}

/// Stencils with more than seven points have triangles, and need about a colour for every three.
double colours_of(const matrix_facts& a) {
    constexpr double most_without_triangles = 7, points_for_a_colour = 3;
    const double points = a.entries / a.rows;
    return a.colours ? *a.colours : points <= most_without_triangles ? 2 : std::floor(1 + points / points_for_a_colour);
}

}  // namespace

bool matrix_facts::seems_definite() const {
    constexpr double roundings = 100;
    const double total = (everywhere(count::positive) ? 1 : -1) * survey.of[count::total];
    return !indefinite && has_one_sign() && !(total < -roundings * epsilon * survey.of[count::moduli]);
}

bool matrix_facts::favours_constants() const {
    constexpr double of_boundary = 0.02;
    return everywhere(count::dominant) || share(count::excess_squares) < of_boundary;
}

bool matrix_facts::has_lines() const { return 2 * share(count::on_lines) > 1; }

double matrix_facts::digits(double tolerance) const {
    constexpr double usual = 1e-8, loosest = 0.5;
    return std::log(2 / std::clamp(tolerance, epsilon, loosest)) / std::log(2 / usual);
}

/// A thread needs some thousands of rows, and threads share the memory.
double matrix_facts::speedup() const {
    constexpr double rows_for_a_thread = 8192, scaling = 0.7;
    return std::pow(std::clamp<double>(rows / rows_for_a_thread, 1, on.threads), scaling);
}

double matrix_facts::product() const {
    constexpr double bytes_of_packed_index = 3;
    return time_for_bytes(entries * (scalar_bytes + bytes_of_packed_index)) + 2 * vector();
}

/// A GPU waits for one level after another, of which a mesh has about sqrt(n), and a CPU for one row after another.
double matrix_facts::substitution(double stored) const {
    constexpr double gpu_slowdown = 6, wait_for_level = 1500, entries_for_a_row = 6, bytes_of_index = 4;
    return on.is_gpu ? gpu_slowdown * time_for_bytes(stored * (scalar_bytes + bytes_of_index)) +
                           wait_for_level * std::sqrt(rows)
                     : time_for_bytes((stored + entries_for_a_row * rows) * (scalar_bytes + 2 * bytes_of_index));
}

/// Each colour is a pass of its own, and on a CPU only two colours beat the natural order.
ordering fastest_order(const matrix_facts& a) {
    constexpr double most_on_gpu = 16;
    const double colours = colours_of(a);
    const bool pays = !a.has_lines() && colours > 0 && colours <= (a.on.is_gpu ? most_on_gpu : 2);
    return pays ? ordering::multicolour : ordering::natural;
}

std::optional<cost> predict_none(const matrix_facts& a, const solve_strategy& /*s*/, const solve_options& /*options*/) {
    constexpr double passes_to_pack = 10, launches_to_pack = 30, loss_without_scaling = 2;
    return cost{.family = family::plain,
                .numeric = passes_to_pack * a.pass() + launches_to_pack * a.on.latency,
                .application = a.product() + a.on.latency,
                .iterations = loss_without_scaling * iterations_with_jacobi(a)};
}

std::optional<cost> predict_jacobi(const matrix_facts& a, const solve_strategy& s, const solve_options& options) {
    if (!a.has_whole_diagonal()) return {};
    cost c = predict_none(a, s, options).value();
    c.iterations = iterations_with_jacobi(a);
    return c;
}

std::optional<cost> predict_incomplete(const matrix_facts& a, const solve_strategy& s, const solve_options& options) {
    // Their iterations, as shares of Jacobi's.
    constexpr double in_colours = 0.5, on_lines = 0.1, if_dominant = 0.3, otherwise = 0.2;
    cost c = predict_none(a, s, options).value();
    c.iterations = iterations_with_jacobi(a);
    const double product = s.form == factor_form::eisenstat ? 0 : c.application;
    if (s.order == ordering::multicolour) {
        constexpr double passes_to_colour = 15, launches_to_colour = 100;
        // With two colours, half the unknowns drop out. With more, each sweep has a vector of its own.
        constexpr double with_two = 0.5, with_more = 1.5;
        const double colours = colours_of(a);
        c.analysis = passes_to_colour * a.pass() + launches_to_colour * a.on.latency;
        c.application += product + 2 * colours * a.on.latency;
        c.iterations *= in_colours;
        c.vector_length = colours == 2 ? with_two : with_more;
        c.is_lower_bound = !a.colours;
    } else {
        constexpr double solves_to_analyse = 4, launches_to_analyse = 200, row_length_for_a_solve = 5;
        const double solves = a.substitution(a.entries);
        c.analysis = solves_to_analyse * solves + launches_to_analyse * a.on.latency;
        // Without a dominant diagonal, factors that must be definite often break down, and start again with a shift.
        constexpr double with_shifts = 2;
        const double tries = a.survey.hermitian() && !a.everywhere(count::dominant) ? with_shifts : 1;
        c.numeric += tries * solves * a.entries / a.rows / row_length_for_a_solve;
        c.application = product + solves;
        c.iterations *= a.has_lines() ? on_lines : a.everywhere(count::dominant) ? if_dominant : otherwise;
    }
    return c;
}

}  // namespace trivet::precond
