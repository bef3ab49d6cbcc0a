#include "direct/batch.hpp"

#include "direct/bounds.hpp"
#include "matrix/contiguous.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::direct {
namespace {

/// Every system pays for a refinement that one needs, so one that needs more is better off apart.
constexpr int most_common_refinements = 3;
constexpr unsigned char nan_byte = 0xff;

/// Returns the failure, if a system's values are its cause. Any other ends the call.
template <class Work>
std::optional<error> failure_of(const Work& work) {
    try {
        work();
    } catch (const error& e) {
        if (e.code() != errc::invalid_input && e.code() != errc::zero_pivot) throw;
        return e;
    }
    return {};
}

template <class T>
vector_view<T> part_of(vector_view<T> all, int64_t system, int64_t length) {
    return {all.data + system * length * all.stride, length, all.stride};
}

}  // namespace

template <scalar T>
batch_analysis analyse_batch(const std::shared_ptr<const problem>& one, vector_view<const T> values) {
    buffer<T> stored(one->ctx, one->pattern.entries());
    std::shared_ptr<const analysis> plan;
    for (int64_t system = 0; !plan; ++system) {
        one->pattern.store(part_of(values, system, one->pattern.given_entries()), stored);
        const std::optional<error> failure =
            failure_of([&] { plan = analyse(one, stored, one->options.kind, coverage::all_entries); });
        if (failure && system + 1 == one->copies) throw error(*failure);
    }
    return batch_analysis(plan);
}

template <scalar T>
batch<T>::batch(batch_analysis plan) : plan_(std::move(plan)), verdicts_(pattern().systems()) {}

template <scalar T>
void batch<T>::check_ready() const {
    require(ready_, "batch_factorization", "the last update failed; call update again");
}

template <scalar T>
vector_view<T> batch<T>::values_of(int64_t system) {
    return part_of(all_.value().values.view(), system, one().pattern.entries());
}

template <scalar T>
void batch<T>::set_apart(int64_t system) {
    if (apart_.contains(system)) return;
    const bool was_ready = std::exchange(ready_, false);
    apart& made = apart_.try_emplace(system, plan_.one).first->second;
    made.failure = failure_of([&] { made.own.update(values_of(system), true); });
    ready_ = was_ready;
}

/// What is not finite must not enter the common factors: a GPU's substitution multiplies stale entries by zero.
template <scalar T>
void batch<T>::blank(int64_t system) {
    set_apart(system);
    one().ctx.fill_bytes(values_of(system).data, 0, values_of(system).size * sizeof(T));
}

/// Where the plan's symmetry is gone, another may suit all the systems, and LU does.
template <scalar T>
bool batch<T>::plan_again(first_rows& faults) {
    using found = core::scale_values<V>;
    int64_t finite = 0, unsuited = 0, last = 0;
    for (int64_t k = 0; k < pattern().systems(); ++k)
        if (!faults.get(k * found::findings + found::not_finite)) {
            ++finite;
            if (faults.get(k * found::findings + found::not_symmetric)) ++unsuited, last = k;
        }
    if (unsuited == 0 || one().options.kind != factorization_kind::automatic) return false;
    buffer<T> values(one().ctx, one().pattern.entries());
    copy_values(one().ctx, values_of(last), values.view());
    auto plan =
        analyse(plan_.one->of, values, unsuited == finite ? factorization_kind::automatic : factorization_kind::lu,
                coverage::all_entries);
    all_.reset();
    plan_ = batch_analysis(plan);
    return true;
}

/// Returns whether the factors are finite.
template <scalar T>
bool batch<T>::factor() {
    using sizes = pivot_sizes<real_of<T>>;
    using odd = core::find_odd_pivots<V>;
    factors<T>& m = all_.value().m;
    const core::pivot_floor<V> floor = sizes::template perturbing<V>();
    m.factor(floor);
    first_rows found(one().ctx, int64_t{odd::findings} * pattern().systems());
    run(one().ctx, pattern().rows(),
        odd{core::to_native(m.pivots().data()), plan_.all->rows, sizes::small, floor.replacement, pattern().finder(),
            found.place()});
    const auto has = [&](int64_t system, int finding) { return found.get(system * odd::findings + finding); };
    bool finite = true;
    definite_ = perturbed_ = std::vector<bool>(pattern().systems());
    for (int64_t k = 0; k < pattern().systems(); ++k)
        if (has(k, odd::not_finite)) blank(k), finite = false;
    for (int64_t k = 0; k < pattern().systems() && finite; ++k) {
        perturbed_[k] = has(k, odd::replaced).has_value();
        definite_[k] = plan_.all->prediction.hermitian && !has(k, odd::negative);
        const bool doubtful = perturbed_[k] || has(k, odd::small);
        if (apart_.contains(k)) continue;
        if (one().options.kind == factorization_kind::cholesky ? doubtful || has(k, odd::negative)
                                                               : doubtful && !bounds<T>::looks_regular(probe()[k]))
            set_apart(k);
    }
    return finite;
}

template <scalar T>
void batch<T>::update(vector_view<const T> values) {
    using found = core::scale_values<V>;
    ready_ = false;
    apart_.clear(), probe_.clear();
    const auto take = [&] {
        stacked& all = all_ ? *all_ : all_.emplace(plan_.all);
        all.refine.forget_transpose();
        pattern().store(values, all.values);
        return all.m.take_each(all.values);
    };
    first_rows faults = take();
    // The second plan may be complex symmetric, and the third is LU.
    for (int plans = 1; plans < 3 && plan_again(faults); ++plans) faults = take();
    for (int64_t k = 0; k < pattern().systems(); ++k)
        if (faults.get(k * found::findings + found::not_finite) ||
            faults.get(k * found::findings + found::not_symmetric))
            blank(k);
    if (!apart_.empty()) all_.value().m.take_each(all_.value().values);
    while (!factor()) all_.value().m.take_each(all_.value().values);
    ready_ = true;
    for_each_apart([&](int64_t /*system*/, apart& it) { it.own.check_regular(one().options.accept_nearly_singular); });
}

/// Renews the verdicts.
template <scalar T>
template <class Work>
void batch<T>::for_each_apart(const Work& work) {
    std::ranges::fill(verdicts_, system_verdict{});
    for (auto& [system, it] : apart_) {
        verdicts_[system].apart = true;
        verdicts_[system].failure = it.failure ? it.failure : failure_of([&, k = system, &own = it] {
            own.own.check_ready();
            work(k, own);
        });
    }
}

template <scalar T>
std::vector<refinement_outcome> batch<T>::solve_together(double tolerance) {
    stacked& all = all_.value();
    return all.refine.solve_each(all.m, tolerance, most_common_refinements,
                                 [&](int64_t system) { return apart_.contains(system); });
}

template <scalar T>
const std::vector<refinement_outcome>& batch<T>::probe() {
    if (!probe_.empty()) return probe_;
    all_.value().refine.set_noise(all_.value().m, false);
    return probe_ = solve_together(bounds<T>::applied);
}

template <scalar T>
void batch<T>::solve(matrix_view<const T> b, matrix_view<T> x, op operation) {
    using part = typename refiner<T>::part;
    const factorize_options& options = one().options;
    const context& ctx = one().ctx;
    const int64_t n = pattern().system_rows();
    refiner<T>& refine = all_.value().refine;
    std::vector<system_verdict> worst(verdicts_.size());
    for (int64_t j = 0, most = all_.value().m.most_columns(); j < b.cols && n > 0; j += most) {
        const int64_t count = std::min(most, b.cols - j);
        report_columns(ctx, j, b.cols);
        refine.set(b.block(0, j, b.rows, count), operation);
        std::vector<refinement_outcome> outcomes = solve_together(bounds<T>::aim_of(options));
        for (int64_t k = 0; k < pattern().systems(); ++k)
            if (!bounds<T>::is_accepted(outcomes[k], options) || outcomes[k].unfinished ||
                (outcomes[k].growth >= bounds<T>::suspect_growth && !options.accept_nearly_singular))
                set_apart(k);
        const auto rows_of = [&](part which, int64_t system) {
            return refine.block(which).block(system * n, 0, n, count);
        };
        for_each_apart([&](int64_t k, apart& it) {
            outcomes[k] = {it.own.solve(rows_of(part::right_sides, k), rows_of(part::solutions, k),
                                        operation == op::none ? op::none : op::transpose,
                                        options.accept_nearly_singular)};
        });
        for (int64_t k = 0; k < pattern().systems(); ++k) {
            const matrix_view<T> own = rows_of(part::solutions, k);
            if (verdicts_[k].failure) ctx.fill_bytes(own.data, nan_byte, n * own.ld * sizeof(T));
            worst[k] = {{std::max(worst[k].backward_error, outcomes[k].backward_error),
                         std::max(worst[k].refinements, outcomes[k].refinements)},
                        worst[k].failure ? worst[k].failure : verdicts_[k].failure,
                        verdicts_[k].apart};
        }
        refine.get(x.block(0, j, b.rows, count));
        verdicts_ = worst;
    }
    refine.shrink();
    ctx.synchronize();
}

/// Leaves together only the systems whose factors' product is their matrix but for rounding, and which are regular.
template <scalar T>
void batch<T>::keep_only_stable() {
    for (int64_t k = 0; k < pattern().systems() && pattern().rows() > 0; ++k)
        if (perturbed_[k] || !bounds<T>::looks_regular(probe()[k]) || probe()[k].first_error > bounds<T>::stable)
            set_apart(k);
}

template <scalar T>
std::vector<log_determinant<T>> batch<T>::slogdet() {
    constexpr real_of<T> nan = std::numeric_limits<real_of<T>>::quiet_NaN();
    keep_only_stable();
    std::vector<log_determinant<T>> found;
    for (const pivot_summary<T>& each : summarise_pivots(all_.value().m))
        found.push_back(apart_.contains(std::ssize(found)) ? log_determinant<T>{nan, nan} : each.determinant);
    for_each_apart([&](int64_t k, apart& it) { found[k] = direct::slogdet(it.own); });
    return found;
}

template <scalar T>
std::vector<matrix_inertia> batch<T>::inertia() {
    require(plan_.all->prediction.hermitian, "batch_factorization::inertia",
            "it needs systems that are all Hermitian, and any kind but lu");
    keep_only_stable();
    std::vector<matrix_inertia> found;
    for (const pivot_summary<T>& each : summarise_pivots(all_.value().m))
        found.push_back(apart_.contains(std::ssize(found)) ? matrix_inertia{} : each.signs);
    for_each_apart([&](int64_t k, apart& it) { found[k] = it.own.inertia(); });
    return found;
}

template <scalar T>
void batch<T>::selected_inverse(vector_view<T> given, op operation) {
    const context& ctx = one().ctx;
    const int64_t length = one().pattern.given_entries();
    const bool mirrored = operation == op::none;
    keep_only_stable();
    contiguous<T> to(ctx, given);
    if (has_every_side(*plan_.one) && (!mirrored || one().pattern.is_mirrored())) {
        buffer<T> inverse(ctx, pattern().entries());
        first_rows large = all_.value().m.find_multipliers(bounds<T>::invertible_multiplier);
        all_.value().m.invert(inverse);
        pattern().give_back(inverse, to.view(), mirrored, operation == op::conjugate_transpose);
        for (int64_t k = 0; k < pattern().systems(); ++k)
            if (large.get(k) && !definite_[k]) set_apart(k);
    } else {
        for (int64_t k = 0; k < pattern().systems(); ++k) set_apart(k);
    }
    for_each_apart([&](int64_t k, apart& it) { it.inverse.entries(it.own, part_of(to.view(), k, length), operation); });
    for (int64_t k = 0; k < pattern().systems(); ++k)
        if (verdicts_[k].failure) ctx.fill_bytes(to.data() + k * length, nan_byte, length * sizeof(T));
    to.deliver();
    ctx.synchronize();
}

#define INSTANTIATE(T)       \
    template class batch<T>; \
    template decltype(analyse_batch<T>) analyse_batch<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::direct
