#include "direct/solver.hpp"

#include "direct/bounds.hpp"
#include "matrix/contiguous.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::direct {
namespace {

using survey = core::pivot_survey;

/// The threshold of the last resort. Above a half, a symmetric front may have no pivot at all.
constexpr double strictest_threshold = 0.25;
/// Where `apply` would need more, a search for better pivots is soon repaid.
constexpr int most_applied_refinements = 2;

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
void solver<T>::update(vector_view<const T> values, bool as_stored) {
    ready_ = false;
    refiner_.forget_transpose();
    ++updates_;
    as_stored ? copy_values(of().ctx, values, values_.view()) : of().pattern.store(values, values_);
    if (!factors_) follow(plan_);
    // New values may have the other symmetry, or none, or fill entries that were left out.
    if (!factors_.value().take(values_)) {
        follow(analyse(plan_->of, values_, of().options.kind, plan_->covers));
        factors_.value().take(values_);
    }
    factor_as_planned();
    // The pivots need not show that A is singular. Later values leave that to a solve, which sees it at no cost.
    if (std::exchange(is_first_, false) && !of().options.accept_nearly_singular) examine_if_suspect();
    ready_ = true;
}

template <scalar T>
void solver<T>::factor(core::pivot_floor<V> floor) {
    factors_.value().factor(floor);
    survey_ = factors_.value().survey(floor);
    report_ = plan_->prediction;
    known_ = {};
    const int32_t n = of().pattern.rows();
    if (n == 0) {
        known_ = {true, false, refinement_outcome{}, matrix_inertia{}};
        return;
    }
    const bool perturbs = floor.replacement > sizes::small;
    report_.perturbed_pivots = perturbs ? static_cast<int64_t>(survey_.of[survey::replaced]) : 0;
    if (report_.hermitian && survey_.of[survey::replaced] == 0)
        report_.negative_pivots = static_cast<int64_t>(survey_.of[survey::negative]);
    report_.least_pivot = survey_.least();
    report_.least_pivot_row = detail::read_value(of().ctx, plan_->rows + survey_.least_step());
    known_.stable = has_one_sign();
    if (known_.stable && survey_.of[survey::positive] > 0 && of().options.kind != factorization_kind::ldl)
        report_.kind = factorization_kind::cholesky;
}

/// Such pivots bound every multiplier.
template <scalar T>
bool solver<T>::has_one_sign() const {
    return plan_->prediction.hermitian && survey_.of[survey::replaced] + survey_.of[survey::not_finite] == 0 &&
           std::min(survey_.of[survey::positive], survey_.of[survey::negative]) == 0;
}

template <scalar T>
void solver<T>::factor_as_planned() {
    threshold_ = 0;
    if (of().pattern.rows() == 0) return factor({});
    if (of().options.kind == factorization_kind::cholesky) return factor_as_definite();
    factor(sizes::template perturbing<V>());
    if (survey_.of[survey::not_finite] == 0) {
        if (report_.perturbed_pivots == 0 && report_.least_pivot >= sizes::small) return;
        if (bounds<T>::looks_regular(probe())) return examine_if_suspect();
        if (settle_without_pivoting()) return;
    }
    pivot();
}

template <scalar T>
void solver<T>::factor_as_definite() {
    const core::pivot_floor<V> floor = sizes::template faithful<V>();
    factor(floor);
    if (known_.stable && survey_.of[survey::negative] == 0) {
        if (report_.least_pivot < sizes::small) examine_if_suspect();
        return;
    }
    const std::vector<T> pivots = factors_.value().pivots().to_host();
    const auto bad = std::ranges::find_if(pivots, [&](T pivot) {
        return !(std::real(pivot) > 0) || std::real(pivot) == floor.replacement || std::isinf(std::real(pivot));
    });
    const int64_t row = detail::read_value(of().ctx, plan_->rows + (bad - pivots.begin()));
    throw error(errc::zero_pivot,
                fmt::format("trivet::{}: A is not positive definite: the pivot of row {} is not positive; use ldl",
                            routine, row),
                row);
}

/// A tiny pivot does no harm if its row and its column are tiny too, as the last of a free body or an enclosed flow is.
template <scalar T>
bool solver<T>::settle_without_pivoting() {
    if (report_.perturbed_pivots > 0) factor(sizes::template faithful<V>());
    // Whether a pivot is exactly zero is for the search to say.
    if (survey_.of[survey::replaced] + survey_.of[survey::not_finite] > 0) return false;
    if (known_.stable) return examine(), true;
    refiner_.set_noise(factors_.value(), true);
    if (!(refiner_.solve(factors_.value(), 0, 0).backward_error <= bounds<T>::stable)) return false;
    known_.stable = true;
    examine();
    // Without symmetry a pivot's column may be tiny and its row not, which makes later pivots seem so.
    return known_.zeros_stand_out && (report_.rank_deficiency == 1 || plan_->sides() == 1);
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
    known_.stable = true;
    search.zero_rows.empty() && survey_.of[survey::replaced] == 0 ? examine_if_suspect() : record_singular();
    if (!search.zero_rows.empty()) {
        report_.exactly_singular = true;
        report_.singular_row = std::ranges::min(search.zero_rows);
        report_.rank_deficiency = std::max(report_.rank_deficiency, std::ssize(search.zero_rows));
    }
    report_.pivoted = true;
    threshold_ = threshold;
    ready_ = was_ready;
    // The singletons' couplings may make up for all but one of several zero pivots.
    if (report_.rank_deficiency > 1 && plan_->sequence.singletons > 0)
        start_again(factorization_kind::lu, coverage::all_entries);
    return true;
}

template <scalar T>
const refinement_outcome& solver<T>::probe() {
    if (known_.probe) return *known_.probe;
    refiner_.set_noise(factors_.value(), false);
    return known_.probe.emplace(refiner_.solve(factors_.value(), bounds<T>::applied));
}

template <scalar T>
bool solver<T>::is_stable() {
    return known_.stable || (report_.perturbed_pivots == 0 && probe().first_error <= bounds<T>::stable);
}

template <scalar T>
void solver<T>::examine_if_suspect() {
    if (known_.signs) return;
    probe().growth >= bounds<T>::suspect_growth ? examine() : record_regular();
}

template <scalar T>
void solver<T>::examine() {
    const std::optional<int64_t> row = find_dependent_row(factors_.value(), values_);
    row ? record_singular(row) : record_regular();
}

template <scalar T>
void solver<T>::record_regular() {
    known_.signs = {static_cast<int64_t>(survey_.of[survey::positive]),
                    static_cast<int64_t>(survey_.of[survey::negative])};
}

template <scalar T>
void solver<T>::record_singular(std::optional<int64_t> row) {
    const zero_pivots found = find_zero_pivots(factors_.value());
    known_.signs = found.signs;
    known_.zeros_stand_out = found.stand_out;
    report_.singular_row = row ? *row : detail::read_value(of().ctx, plan_->rows + found.first_step);
    report_.rank_deficiency = found.signs.zero;
    report_.kind = plan_->prediction.kind;
}

template <scalar T>
factors<T>& solver<T>::stable_factors() {
    if (!is_stable()) pivot();
    return factors_.value();
}

template <scalar T>
factors<T>& solver<T>::examined_factors() {
    stable_factors();
    examine_if_suspect();
    return factors_.value();
}

template <scalar T>
void solver<T>::start_again(factorization_kind kind, coverage covers) {
    std::shared_ptr<const analysis> plan = analyse(plan_->of, values_, kind, covers);
    const bool was_ready = std::exchange(ready_, false);
    follow(std::move(plan));
    factors_.value().take(values_);
    factor_as_planned();
    ready_ = was_ready;
}

template <scalar T>
factors<T>& solver<T>::triangular_factors() {
    stable_factors();
    if (!plan_->sequence.pairs.empty()) start_again(factorization_kind::lu, plan_->covers);
    return stable_factors();
}

template <scalar T>
bool solver<T>::invert(buffer<T>& inverse) {
    if (!has_every_side(*plan_)) return false;
    do {
        // A search may leave out zeros that the plan did not.
        if (!plan_->left_out.empty() || plan_->sequence.singletons > 0)
            start_again(plan_->prediction.kind, coverage::all_entries);
        examined_factors();
        check_regular(of().options.accept_nearly_singular);
    } while (!plan_->left_out.empty() ||
             (!has_one_sign() && factors_.value().find_multipliers(bounds<T>::invertible_multiplier).get() && pivot()));
    factors_.value().invert(inverse);
    return true;
}

template <scalar T>
matrix_inertia solver<T>::inertia() {
    require(report_.hermitian, "factorization::inertia", "{}",
            report_.kind == factorization_kind::lu
                ? "LU factors have no inertia; it needs a Hermitian matrix, and the kind ldl"
                : "A is complex symmetric, not Hermitian, so it has no inertia");
    // If M^-1 (A - M) is small, no matrix between M and A is singular, and so they have one inertia.
    if (!is_stable() && !(report_.perturbed_pivots == 0 && probe().correction <= bounds<T>::slight_correction)) pivot();
    examine_if_suspect();
    if (report_.singular_row && !known_.zeros_stand_out && !report_.pivoted && !has_one_sign()) pivot();
    return known_.signs.value();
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
    const double tolerance = bounds<T>::aim_of(of().options);
    check_regular(accept_nearly_singular);
    refinement_report worst;
    for (int64_t j = 0; j < b.cols && b.rows > 0;) {
        const int64_t count = std::min(factors_.value().most_columns(), b.cols - j);
        report_columns(of().ctx, j, b.cols);
        refiner_.set(b.block(0, j, b.rows, count), operation);
        const refinement_outcome outcome = refiner_.solve(factors_.value(), tolerance);
        if (bounds<T>::is_accepted(outcome, of().options)) {
            if (!known_.signs && !accept_nearly_singular && outcome.growth >= bounds<T>::suspect_growth) examine();
            check_regular(accept_nearly_singular);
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
    refiner_.shrink();
    of().ctx.synchronize();
    return worst;
}

template <scalar T>
void solver<T>::apply(matrix_view<const T> b, matrix_view<T> x, op operation) {
    const auto refinements = [&] {
        if (report_.singular_row || has_one_sign()) return 0;
        if (probe().first_error <= of().options.tolerance.value_or(-1)) return 0;
        return probe().backward_error <= bounds<T>::applied ? probe().refinements : most_applied_refinements + 1;
    };
    if (report_.singular_row ? !is_stable() : refinements() > most_applied_refinements && !report_.pivoted) pivot();
    const int steps = std::min(refinements(), most_applied_refinements);
    factors<T>& m = factors_.value();
    for (int64_t j = 0, most = m.most_columns(); j < b.cols && b.rows > 0; j += most) {
        const int64_t count = std::min(most, b.cols - j);
        report_columns(of().ctx, j, b.cols);
        if (steps == 0) {
            m.substitute(b.block(0, j, b.rows, count), x.block(0, j, b.rows, count), operation);
            continue;
        }
        refiner_.set(b.block(0, j, b.rows, count), operation);
        refiner_.iterate(m, steps);
        refiner_.get(x.block(0, j, b.rows, count));
    }
    refiner_.shrink();
}

#define INSTANTIATE(T) template class solver<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::direct
