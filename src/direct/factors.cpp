#include "direct/factors.hpp"

#include "core/front/inverse_steps.hpp"
#include "cpu/front/front.hpp"
#include "gpu/front/front.hpp"
#include "matrix/contiguous.hpp"
#include "matrix/download.hpp"
#include "runtime/gpu_memory.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::direct {
namespace {

template <class V>
void factor_fronts(const gpu::backend& gpu, const core::factor_job<V>& job, std::span<const int32_t> stages) {
    for (std::size_t k = 1; k < stages.size(); ++k) {
        if (k > 1) gpu.synchronize();
        if (const monitor& listener = order::monitor_of(gpu)) listener("factors", stages[k - 1], stages.back());
        gpu::queue_fronts(gpu, job, stages[k - 1], stages[k]);
    }
}

template <class V>
void invert_fronts(const gpu::backend& gpu, const core::inversion_job<V>& job, std::span<const int32_t> stages) {
    for (std::size_t k = stages.size() - 1; k > 0; --k) {
        if (k + 1 < stages.size()) gpu.synchronize();
        if (const monitor& listener = order::monitor_of(gpu))
            listener("inverse", stages.back() - stages[k], stages.back());
        gpu::queue_fronts(gpu, job, stages[k - 1], stages[k]);
    }
}

template <class T>
buffer<T> zeros(const context& ctx, int64_t size) {
    buffer<T> made(ctx, size);
    ctx.fill_bytes(made.data(), 0, made.bytes());
    return made;
}

/// Groups of columns, whose vectors take so many bytes each. A CPU gains nothing from a second one.
int most_groups(const cpu::backend& /*cpu*/, double /*bytes*/, double /*room*/) { return 1; }
template <std::same_as<gpu::backend> Gpu>
int most_groups(const Gpu& gpu, double bytes, double room) {
    constexpr double share_of_memory = 0.125;
    room = std::min(room, share_of_memory * static_cast<double>(gpu::memory_bytes(gpu)));
    return static_cast<int>(std::clamp<double>(room / bytes, 1, core::most_groups));
}

template <class T>
bool are_zeros(const buffer<T>& values, std::span<const int32_t> positions) {
    if (positions.empty()) return true;
    const context& ctx = values.context();
    buffer<T> picked(ctx, std::ssize(positions));
    run(ctx, picked.size(),
        core::gather_values<core::native<T>, int32_t>{core::to_native(values.cview()), positions.data(),
                                                      core::to_native(picked.data())});
    return std::ranges::all_of(picked.to_host(), [](T value) { return value == T{0}; });
}

}  // namespace

template <scalar T>
factors<T>::factors(std::shared_ptr<const analysis> plan)
    : plan_(std::move(plan)),
      ctx_(plan_->of->ctx),
      scaled_(ctx_, plan_->of->pattern),
      panels_(ctx_),
      pivots_(ctx_, plan_->work.plan.steps),
      updates_(ctx_),
      vectors_(ctx_),
      add_(ctx_) {
    try {
        panels_ = buffer<T>(ctx_, plan_->sides() * plan_->work.factor_entries);
        updates_ = buffer<T>(ctx_, plan_->work.update_entries);
        if (plan_->sequence.singletons > 0) singletons_.emplace(ctx_, plan_->couplings);
    } catch (const error& e) {
        if (e.code() != errc::out_of_memory) throw;
        refuse_size(plan_->prediction.bytes, {});
    }
}

template <scalar T>
void factors<T>::shear() {
    if (sheared_)
        sheared_->update({scaled_.view().values, scaled_.view().nnz});
    else if (!plan_->sequence.pairs.empty())
        sheared_.emplace(ctx_, scaled_.view(), plan_->sequence.pairs, plan_->kind());
}

template <scalar T>
bool factors<T>::take(const buffer<T>& values) {
    const std::optional<int64_t> asymmetric = scaled_.assign(plan_->scaling, values);
    shear();
    return !asymmetric && are_zeros(values, plan_->left_out);
}

template <scalar T>
first_rows factors<T>::take_each(const buffer<T>& values) {
    first_rows found = scaled_.scale(plan_->scaling, values);
    shear();
    return found;
}

template <scalar T>
void factors<T>::factor(core::pivot_floor<V> floor) {
    const schedule& work = plan_->work;
    auto counters = zeros<int32_t>(ctx_, work.plan.all_counters());
    const core::factor_job<V> job{
        work.plan,      arrays(), floor, core::to_native(factored().values), core::to_native(updates_.data()),
        counters.data()};
    dispatch(ctx_, [&](const auto& on) { factor_fronts(on, job, work.stages); });
    if (singletons_) singletons_->take(scaled_.view().values, pivots_.data());
}

template <scalar T>
core::pivot_survey factors<T>::survey(core::pivot_floor<V> floor) {
    auto found = zeros<core::pivot_survey>(ctx_, 1);
    add_(pivots_.size(), core::survey_pivots<V>{arrays().pivots, floor.least, floor.replacement, found.data()});
    return detail::read_value(ctx_, found.data());
}

template <scalar T>
first_rows factors<T>::find_multipliers(double most) {
    const stored_pattern& a = plan_->of->pattern;
    const int lanes = ctx_.is_gpu() ? core::entry_walk<int32_t>::lanes : 1;
    first_rows found(ctx_, a.systems());
    run(ctx_, plan_->work.tasks * lanes,
        core::find_large_multipliers<V>{plan_->work.plan, arrays(), plan_->tile, lanes, static_cast<real_of<T>>(most),
                                        plan_->rows, a.finder(), found.place()});
    return found;
}

template <scalar T>
void factors<T>::invert(buffer<T>& inverse) {
    const schedule& work = plan_->work;
    const stored_pattern& a = plan_->of->pattern;
    const std::optional<double> limit = plan_->of->options.lu.max_bytes;
    const double bytes = plan_->prediction.bytes + static_cast<double>(panels_.bytes() + 2 * inverse.bytes());
    if (limit && bytes > *limit) refuse_size(bytes, limit);
    buffer<T> panels(ctx_, panels_.size());
    auto entries = zeros<T>(ctx_, factored().nnz);
    auto counters = zeros<int32_t>(ctx_, work.plan.all_counters());
    const core::inversion_job<V> job{work.plan,
                                     arrays(),
                                     core::to_native(panels.data()),
                                     core::to_native(updates_.data()),
                                     counters.data(),
                                     core::to_native(entries.data())};
    dispatch(ctx_, [&](const auto& on) { invert_fronts(on, job, work.stages); });
    core::found_inverse<V> found{plan_->kind(), job.entries, a.mirrors().data(), nullptr, {}, {}};
    if (sheared_) {
        found.weights = core::to_native(sheared_->shears().values);
        found.shears = core::pattern_of(sheared_->shears()), found.sheared = core::pattern_of(factored());
    }
    const auto walk = walk_of(ctx_, a.on_device());
    run(ctx_, walk.indices(),
        core::collect_inverse<V>{walk, found, scaled_.row_scales(), scaled_.column_scales(),
                                 core::to_native(inverse.data())});
}

template <scalar T>
int64_t factors<T>::most_columns() const {
    constexpr double vectors = 6;
    const core::front_plan& plan = plan_->work.plan;
    const double bytes = sizeof(T) * core::group_columns * (vectors * plan.steps + plan.update_rows + 1);
    const double room = plan_->of->options.lu.max_bytes.value_or(HUGE_VAL) - plan_->prediction.bytes;
    return core::group_columns * dispatch(ctx_, [&](const auto& on) { return most_groups(on, bytes, room); });
}

template <scalar T>
core::substitution_job<core::native<T>> factors<T>::prepare(int64_t columns, bool transposed) {
    const int width = columns == 1 ? 1 : core::group_columns, groups = static_cast<int>(core::ceil_div(columns, width));
    core::substitution_job<V> job{plan_->work.plan, arrays(), transposed, width, groups, nullptr, nullptr, nullptr};
    if (const int64_t size = groups * (2 * job.x_length() + job.y_length()) + 1; vectors_.size() < size) {
        vectors_ = buffer<T>(ctx_);
        vectors_ = buffer<T>(ctx_, size);
    }
    job.b = core::to_native(vectors_.data());
    job.y = job.b + groups * job.x_length();
    job.x = job.y + groups * job.y_length();
    return job;
}

template <scalar T>
core::step_variables factors<T>::variables(bool of_rows, int width) const {
    return {plan_->work.plan.steps,
            width,
            of_rows ? plan_->rows : plan_->columns,
            of_rows ? scaled_.row_scales() : scaled_.column_scales(),
            plan_->shears,
            of_rows && plan_->kind() == core::symmetry::hermitian};
}

template <scalar T>
void factors<T>::substitute_back(matrix_view<const T> z, matrix_view<T> x) {
    core::substitution_job<V> job = prepare(z.cols, false);
    job.b = nullptr;
    const core::step_variables with = variables(false, job.width);
    const int64_t count = job.groups * job.x_length();
    run(ctx_, count,
        core::enter_halfway<V>{with, core::to_native(z), job.factors.pivots, job.y_length() - job.x_length(), job.y});
    dispatch(ctx_, [&](const auto& on) { substitute_fronts(on, job); });
    run(ctx_, count, core::leave_factors<V>{with, job.x, false, false, core::to_native(x), {}});
}

template <scalar T>
void factors<T>::substitute(matrix_view<const T> b, matrix_view<T> x, op operation, bool adds,
                            core::measure_table measures) {
    const bool transposed = operation != op::none, conjugate = operation == op::conjugate_transpose;
    const core::substitution_job<V> job = prepare(b.cols, transposed);
    const core::step_variables in = variables(!transposed, job.width), out = variables(transposed, job.width);
    const int64_t count = job.groups * job.x_length();
    run(ctx_, count, core::enter_factors<V>{in, core::to_native(b), conjugate, job.b});
    const auto pass_singletons = [&](V* vectors, bool after) {
        for (int group = 0; group < job.groups && singletons_; ++group)
            singletons_->solve({reinterpret_cast<T*>(vectors + group * job.x_length()), job.plan.steps, job.width,
                                job.width, layout::row_major},
                               after, transposed);
    };
    pass_singletons(job.b, false);
    dispatch(ctx_, [&](const auto& on) { substitute_fronts(on, job); });
    pass_singletons(job.x, true);
    run(ctx_, count, core::leave_factors<V>{out, job.x, conjugate, adds, core::to_native(x), measures});
}

/// Entry k of L^-1 g has the variance of g's entries times the square of that row's norm.
template <scalar T>
std::vector<double> factors<T>::pivot_sensitivities() {
    constexpr double variance = 1.0 / 3;
    const int64_t n = pivots_.size();
    std::vector<double> products(n, 1);
    for (int side = 0; side < plan_->sides(); ++side) {
        core::substitution_job<V> job = prepare(core::group_columns, side == 1);
        job.x = nullptr;
        run(ctx_, job.x_length(), core::scaled_noise<V>{nullptr, job.b});
        dispatch(ctx_, [&](const auto& on) { substitute_fronts(on, job); });
        const std::vector<V> y = download(ctx_, job.y, job.x_length());
        for (int64_t k = 0; k < n; ++k) {
            double squares = 0;
            for (int c = 0; c < job.width; ++c) squares += core::squared(y[k * job.width + c]) / variance / job.width;
            products[k] *= plan_->sides() == 1 ? squares : std::sqrt(squares);
        }
    }
    return products;
}

#define INSTANTIATE(T) template class factors<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::direct
