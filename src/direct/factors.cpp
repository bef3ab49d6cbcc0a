#include "direct/factors.hpp"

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

/// Groups of columns, whose vectors take so many bytes each. A CPU gains nothing from a second one.
int most_groups(const cpu::backend& /*cpu*/, double /*bytes*/, double /*room*/) { return 1; }
int most_groups(const gpu::backend& gpu, double bytes, double room) {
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
    } catch (const error& e) {
        if (e.code() != errc::out_of_memory) throw;
        refuse_size(plan_->prediction.bytes, {});
    }
}

template <scalar T>
bool factors<T>::take(const buffer<T>& values) {
    const std::optional<int64_t> asymmetric = scaled_.assign(plan_->scaling, values);
    if (sheared_)
        sheared_->update({scaled_.view().values, scaled_.view().nnz});
    else if (!plan_->sequence.pairs.empty())
        sheared_.emplace(ctx_, scaled_.view(), plan_->sequence.pairs, plan_->kind());
    return !asymmetric && are_zeros(values, plan_->left_out);
}

template <scalar T>
core::pivot_survey factors<T>::factor(core::pivot_floor<V> floor) {
    const schedule& work = plan_->work;
    buffer<int32_t> counters(ctx_, work.plan.all_counters());
    buffer<core::pivot_survey> survey(ctx_, 1);
    ctx_.fill_bytes(counters.data(), 0, counters.bytes());
    ctx_.fill_bytes(survey.data(), 0, survey.bytes());
    const core::factor_job<V> job{work.plan,
                                  arrays(),
                                  floor,
                                  core::to_native((sheared_ ? sheared_->view() : scaled_.view()).values),
                                  core::to_native(updates_.data()),
                                  counters.data()};
    dispatch(ctx_, [&](const auto& on) { factor_fronts(on, job, work.stages); });
    add_(pivots_.size(), core::survey_pivots<V>{job.factors.pivots, floor.least, floor.replacement, survey.data()});
    return detail::read_value(ctx_, survey.data());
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
void factors<T>::substitute(matrix_view<const T> b, matrix_view<T> x, op operation, bool adds,
                            core::column_measures* measures) {
    const bool transposed = operation != op::none, conjugate = operation == op::conjugate_transpose;
    const bool hermitian = plan_->kind() == core::symmetry::hermitian;
    const core::substitution_job<V> job = prepare(b.cols, transposed);
    const core::step_variables rows{job.plan.steps,       job.width,     plan_->rows,
                                    scaled_.row_scales(), plan_->shears, hermitian};
    const core::step_variables columns{job.plan.steps,          job.width,     plan_->columns,
                                       scaled_.column_scales(), plan_->shears, false};
    const core::step_variables in = transposed ? columns : rows, out = transposed ? rows : columns;
    const int64_t count = job.groups * job.x_length();
    run(ctx_, count, core::enter_factors<V>{in, core::to_native(b), conjugate, job.b});
    dispatch(ctx_, [&](const auto& on) { substitute_fronts(on, job); });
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
