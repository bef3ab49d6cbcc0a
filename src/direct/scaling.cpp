#include "direct/scaling.hpp"

#include "core/front/value_steps.hpp"
#include "matrix/runner.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::direct {

template <scalar T>
bool is_saddle_point(const stored_pattern& a, const buffer<T>& stored) {
    first_rows found(stored.context());
    const auto walk = walk_of(stored.context(), a.on_device());
    run(stored.context(), walk.indices(),
        core::find_coupled_constraints<core::native<T>>{walk, core::to_native(stored.data()), a.diagonal().data(),
                                                        found.place()});
    return !found.get();
}

template <scalar T>
buffer<double> equal_columns(const stored_pattern& a, const buffer<T>& stored) {
    using V = core::native<T>;
    const context& ctx = stored.context();
    const auto walk = walk_of(ctx, a.on_device());
    buffer<double> scales(ctx, a.rows());
    buffer<std::uint32_t> sizes(ctx, a.rows());
    ctx.fill_bytes(sizes.data(), 0, sizes.bytes());
    run(ctx, a.rows(), core::row_scales<V>{walk.a, core::to_native(stored.data()), nullptr, scales.data()});
    run(ctx, walk.indices(), core::column_sizes<V>{walk, core::to_native(stored.data()), scales.data(), sizes.data()});
    run(ctx, a.rows(), core::scales_for_sizes{sizes.data(), scales.data()});
    return scales;
}

template <scalar T>
bool scaled_matrix<T>::has_weak_diagonal(double threshold) const {
    first_rows found(values_.context());
    run(values_.context(), a_->rows(),
        core::find_weak_diagonal<core::native<T>>{core::to_native(values_.data()), a_->diagonal().data(), threshold,
                                                  found.place()});
    return found.get().has_value();
}

template <scalar T>
first_rows scaled_matrix<T>::scale(const scaling_rule& rule, const buffer<T>& stored) {
    using V = core::native<T>;
    using last_step = core::scale_values<V>;
    const context& ctx = values_.context();
    const core::pattern<int32_t> a = a_->on_device();
    const V* values = core::to_native(stored.data());
    const double* base = rule.base.size() > 0 ? rule.base.data() : nullptr;
    if (rule.kind == core::symmetry::general) {
        run(ctx, a.rows, core::row_scales<V>{a, values, base, scales_.data()});
        column_scales_ = base;
    } else {
        buffer<double> roots(ctx, a.rows);
        run(ctx, a.rows, core::diagonal_roots<V>{values, a_->diagonal().data(), base, roots.data()});
        run(ctx, a.rows, core::symmetric_scales<V>{a, values, base, roots.data(), rule.saddle, scales_.data()});
        column_scales_ = scales_.data();
    }
    first_rows found(ctx, int64_t{last_step::findings} * a_->systems());
    const auto walk = walk_of(ctx, a);
    run(ctx, walk.indices(),
        last_step{walk, values, scales_.data(), column_scales_, rule.kind, a_->mirrors().data(),
                  core::to_native(values_.data()), a_->finder(), found.place()});
    return found;
}

template <scalar T>
std::optional<int64_t> scaled_matrix<T>::assign(const scaling_rule& rule, const buffer<T>& stored) {
    using last_step = core::scale_values<core::native<T>>;
    first_rows found = scale(rule, stored);
    if (const auto row = found.get(last_step::not_finite))
        throw error(errc::invalid_input, fmt::format("trivet::{}: row {} of A holds NaN or Inf", routine, *row), row);
    return found.get(last_step::not_symmetric);
}

#define INSTANTIATE(T)                                        \
    template decltype(is_saddle_point<T>) is_saddle_point<T>; \
    template decltype(equal_columns<T>) equal_columns<T>;     \
    template class scaled_matrix<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::direct
