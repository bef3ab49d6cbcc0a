#include "direct/solver.hpp"

#include "runtime/instantiate.hpp"

namespace trivet::direct {
namespace {

using survey = core::pivot_survey;

template <class T>
struct bounds {
    static constexpr double epsilon = std::numeric_limits<real_of<T>>::epsilon();
    /// Backward errors: the default aim, and the most that any solve returns unless its caller allows more.
    static inline const double tolerance = std::pow(epsilon, 0.8), accepted = 3 * tolerance;
    /// Factors whose own solve stays within this need no refinement.
    static inline const double stable = std::pow(epsilon, 0.75);
    /// A pivot is rounding if a change of this size to the scaled A can make it zero.
    static constexpr double rounding = 32 * epsilon;
    /// A random b of size 1 gives an x this large if A is near that. The margin is for a b that nearly misses.
    static constexpr double suspect_solution = 1e-4 / rounding;
};

/// The threshold of the last resort. Above a half, a symmetric front may have no pivot at all.
constexpr double strictest_threshold = 0.25;

}  // namespace

template <scalar T>
solver<T>::solver(const std::shared_ptr<const analysis>& plan)
    : plan_(plan), values_(plan->of->ctx, plan->of->pattern.entries()), refiner_(plan->of->pattern, values_) {}

template <scalar T>
void solver<T>::follow(std::shared_ptr<const analysis> plan) {
    factors_.reset();
    plan_ = std::move(plan);
    factors_.emplace(plan_);
}

template <scalar T>
void solver<T>::update(vector_view<const T> values) {
    ready_ = false;
    refiner_.forget_transpose();
    of().pattern.store(values, values_);
    if (!factors_) follow(plan_);
    // New values may have the other symmetry, or none.
    if (factors_.value().take(values_)) {
        follow(analyse(plan_->of, values_, of().options.kind));
        factors_.value().take(values_);
    }
    factor_as_planned();
    ready_ = true;
}

template <scalar T>
void solver<T>::factor(core::pivot_floor<V> floor) {
    survey_ = factors_.value().factor(floor);
    report_ = plan_->prediction;
    signs_.reset();
    const int32_t n = of().pattern.rows();
    stable_ = n == 0;
    if (n == 0) return;
    const bool perturbs = floor.replacement > sizes::small;
    report_.perturbed_pivots = perturbs ? static_cast<int64_t>(survey_.of[survey::replaced]) : 0;
    report_.least_pivot = survey_.least();
    report_.least_pivot_row = detail::read_value(of().ctx, plan_->rows + survey_.least_step());
    // Pivots of one sign bound every multiplier.
    const bool one_sign = std::max(survey_.of[survey::positive], survey_.of[survey::negative]) == n;
    stable_ = report_.hermitian && one_sign && report_.perturbed_pivots == 0 && survey_.of[survey::not_finite] == 0;
    if (stable_ && survey_.of[survey::positive] > 0 && of().options.kind != factorization_kind::ldl)
        report_.kind = factorization_kind::cholesky;
}

template <scalar T>
void solver<T>::factor_as_planned() {
    threshold_ = 0;
    if (of().options.kind == factorization_kind::cholesky) {
        factor(sizes::template faithful<V>());
        if (stable_ && survey_.of[survey::negative] == 0) return;
        const std::vector<T> pivots = factors_.value().pivots().to_host();
        const auto bad = std::ranges::find_if(pivots, [](T pivot) {
            return !(std::real(pivot) > 0) || std::real(pivot) == sizes::template faithful<V>().replacement;
        });
        if (bad == pivots.end()) return stable_ = true, classify_pivots();
        const int64_t row = detail::read_value(of().ctx, plan_->rows + (bad - pivots.begin()));
        throw error(errc::zero_pivot,
                    fmt::format("trivet::{}: A is not positive definite: the pivot of row {} is not positive; use ldl",
                                routine, row),
                    row);
    }
    factor(sizes::template perturbing<V>());
    const bool finite = survey_.of[survey::not_finite] == 0;
    if (stable_ || (finite && report_.perturbed_pivots == 0 && report_.least_pivot >= sizes::small)) return;
    if (!finite || !(settle_as_semidefinite() || probe_finds_regular())) pivot();
}

/// Such a matrix needs no pivoting, however small its pivots.
template <scalar T>
bool solver<T>::settle_as_semidefinite() {
    const auto looks_so = [&] {
        const double others =
            std::min(survey_.of[survey::positive] - report_.perturbed_pivots, survey_.of[survey::negative]);
        return report_.hermitian && others <= 0 && survey_.of[survey::not_finite] == 0;
    };
    if (!looks_so()) return false;
    const bool was_perturbed = report_.perturbed_pivots > 0;
    if (was_perturbed) factor(sizes::template faithful<V>());
    if (looks_so()) classify_pivots();
    // Whether a pivot is exactly zero is for the search to say.
    stable_ = signs_ && std::min(signs_->positive, signs_->negative) == 0 && survey_.of[survey::replaced] == 0;
    if (stable_ && signs_->positive == of().pattern.rows() && of().options.kind != factorization_kind::ldl)
        report_.kind = factorization_kind::cholesky;
    if (!stable_ && was_perturbed) factor(sizes::template perturbing<V>());
    return stable_;
}

/// With a singular A, a random b has no solution: x is huge, or refinement cannot undo the perturbation.
template <scalar T>
bool solver<T>::probe_finds_regular() {
    const bool perturbed = report_.perturbed_pivots > 0;
    refiner_.set_noise(factors_.value());
    const refinement_outcome probe =
        perturbed ? refiner_.solve(factors_.value(), bounds<T>::tolerance) : refiner_.solve(factors_.value(), 0, 0);
    return probe.solution < bounds<T>::suspect_solution && (!perturbed || probe.backward_error <= bounds<T>::accepted);
}

/// Factors again with threshold pivoting, or with a stricter threshold than the last. Returns false if there is none.
template <scalar T>
bool solver<T>::pivot() {
    if (threshold_ == strictest_threshold || of().options.kind == factorization_kind::cholesky) return false;
    const double named = of().options.lu.pivot_threshold.value_or(default_pivot_threshold);
    const double threshold =
        threshold_ > 0 ? strictest_threshold : std::clamp<double>(named, sizes::small, strictest_threshold);
    const bool was_ready = std::exchange(ready_, false);
    factors_.reset();
    const searched_analysis search = analyse_by_search(plan_, values_, threshold);
    follow(search.found);
    factors_.value().take(values_);
    factor(sizes::template faithful<V>());
    classify_pivots();
    if (!search.zero_rows.empty()) {
        report_.exactly_singular = true;
        report_.singular_row = std::ranges::min(search.zero_rows);
        report_.rank_deficiency = std::max(report_.rank_deficiency, std::ssize(search.zero_rows));
    }
    report_.pivoted = stable_ = true;
    threshold_ = threshold;
    ready_ = was_ready;
    return true;
}

/// Counts the signs, and the pivots that are only rounding.
template <scalar T>
void solver<T>::classify_pivots() {
    matrix_inertia& signs = signs_.emplace();
    const std::vector<T> pivots = factors_.value().pivots().to_host();
    std::vector<double> sensitivities;
    if (report_.least_pivot < sizes::small) sensitivities = factors_.value().pivot_sensitivities();
    for (int64_t k = 0; k < std::ssize(pivots); ++k) {
        const double size = std::abs(pivots[k]);
        const bool zero =
            size < sizes::small && !sensitivities.empty() && !(size > bounds<T>::rounding * sensitivities[k]);
        if (zero && signs.zero == 0) report_.singular_row = detail::read_value(of().ctx, plan_->rows + k);
        ++(zero ? signs.zero : std::real(pivots[k]) > 0 ? signs.positive : signs.negative);
    }
    report_.rank_deficiency = signs.zero;
}

/// If M^-1 (A - M) is small, no matrix between M and A is singular, and so they have one inertia.
template <scalar T>
bool solver<T>::passes_without_refinement(bool for_inertia) {
    if (stable_ || report_.perturbed_pivots > 0) return stable_;
    refiner_.set_noise(factors_.value());
    stable_ = refiner_.solve(factors_.value(), 0, 0).backward_error <= bounds<T>::stable;
    if (stable_ || !for_inertia) return stable_;
    const refinement_outcome probe = refiner_.solve(factors_.value(), 0, 1);
    return probe.refinements == 1 && probe.correction <= sizes::small;
}

template <scalar T>
factors<T>& solver<T>::stable_factors() {
    if (!passes_without_refinement(false)) pivot();
    return factors_.value();
}

template <scalar T>
factors<T>& solver<T>::triangular_factors() {
    stable_factors();
    if (plan_->sequence.pairs.empty()) return factors_.value();
    ready_ = false;
    follow(analyse(plan_->of, values_, factorization_kind::lu));
    factors_.value().take(values_);
    factor_as_planned();
    ready_ = true;
    return stable_factors();
}

template <scalar T>
matrix_inertia solver<T>::inertia() {
    require(report_.hermitian, "factorization::inertia", "{}",
            report_.kind == factorization_kind::lu
                ? "LU factors have no inertia; it needs a Hermitian matrix, and the kind ldl"
                : "A is complex symmetric, not Hermitian, so it has no inertia");
    if (!passes_without_refinement(true)) pivot();
    if (signs_) return *signs_;
    // Small pivots that a probe has found regular are true ones.
    matrix_inertia signs;
    for (const T pivot : factors_.value().pivots().to_host())
        ++(std::real(pivot) > 0 ? signs.positive : signs.negative);
    return signs_.emplace(signs);
}

template <scalar T>
void solver<T>::check_ready() const {
    require(ready_, "factorization", "the last update failed; call update again");
}

template <scalar T>
void solver<T>::check_regular(bool accept_nearly_singular) const {
    if (!report_.singular_row || (accept_nearly_singular && !report_.exactly_singular)) return;
    throw error(
        errc::zero_pivot,
        fmt::format("trivet::factorization: A is singular{}: row {} is zero, or a combination of other rows; its "
                    "rank falls short by about {}",
                    report_.exactly_singular ? "" : " to working precision", *report_.singular_row,
                    report_.rank_deficiency),
        report_.singular_row);
}

template <scalar T>
refinement_report solver<T>::solve(matrix_view<const T> b, matrix_view<T> x, op operation,
                                   bool accept_nearly_singular) {
    const double tolerance = of().options.tolerance.value_or(bounds<T>::tolerance);
    check_regular(accept_nearly_singular);
    refinement_report worst;
    for (int64_t j = 0; j < b.cols && b.rows > 0;) {
        const int64_t count = std::min(factors_.value().most_columns(), b.cols - j);
        refiner_.set(b.block(0, j, b.rows, count), operation);
        const refinement_outcome outcome = refiner_.solve(factors_.value(), tolerance);
        if (outcome.backward_error <= std::max(tolerance, bounds<T>::accepted)) {
            refiner_.get(x.block(0, j, b.rows, count));
            worst = {std::max(worst.backward_error, outcome.backward_error),
                     std::max(worst.refinements, outcome.refinements)};
            j += count;
        } else if (pivot()) {
            check_regular(accept_nearly_singular);
        } else {
            throw error(errc::zero_pivot,
                        fmt::format("trivet::factorization: no pivots bring the backward error below {:.2g}: A is too "
                                    "near a singular matrix, or x overflows; the least pivot is in row {}",
                                    outcome.backward_error, report_.least_pivot_row),
                        report_.least_pivot_row);
        }
    }
    of().ctx.synchronize();
    return worst;
}

template <scalar T>
void solver<T>::apply(matrix_view<const T> b, matrix_view<T> x, op operation) {
    factors<T>& m = stable_factors();
    for (int64_t j = 0, most = m.most_columns(); j < b.cols && b.rows > 0; j += most)
        m.substitute(b.block(0, j, b.rows, std::min(most, b.cols - j)),
                     x.block(0, j, b.rows, std::min(most, b.cols - j)), operation);
}

#define INSTANTIATE(T) template class solver<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::direct
