#include "direct/scaling.hpp"

#include "core/front/value_steps.hpp"
#include "matrix/runner.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::direct {

scaling_rule make_scaling_rule(const host& on, const pivot_graph& graph, int64_t entries, core::symmetry kind,
                               bool saddle, const std::vector<double>& base) {
    scaling_rule rule{kind, saddle, on.hand_over(base), buffer<int32_t>(on.caller()), buffer<int32_t>(on.caller())};
    if (kind == core::symmetry::general) return rule;
    buffer<int32_t> mirrors(on, entries);
    on.for_ranges(graph.nodes(), entries, [&](int32_t first, int32_t end) {
        for (int32_t i = first; i < end; ++i)
            if (graph.diagonal[i] != none) mirrors[graph.diagonal[i]] = graph.diagonal[i];
        for (int64_t e = graph.offsets[first]; e < graph.offsets[end]; ++e)
            if (graph.along[e] != none) mirrors[graph.along[e]] = graph.against[e];
    });
    rule.diagonal = graph.diagonal.to(on.caller());
    rule.mirrors = on.hand_over(std::move(mirrors));
    return rule;
}

template <scalar T>
std::optional<int64_t> scaled_matrix<T>::assign(const scaling_rule& rule, const buffer<T>& stored) {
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
        run(ctx, a.rows, core::diagonal_roots<V>{values, rule.diagonal.data(), base, roots.data()});
        run(ctx, a.rows, core::symmetric_scales<V>{a, values, base, roots.data(), rule.saddle, scales_.data()});
        column_scales_ = scales_.data();
    }
    first_rows found(ctx, last_step::findings);
    const auto walk = walk_of(ctx, a);
    run(ctx, walk.indices(),
        last_step{walk, values, scales_.data(), column_scales_, rule.kind, rule.mirrors.data(),
                  core::to_native(values_.data()), found.place()});
    if (const auto row = found.get(last_step::not_finite))
        throw error(errc::invalid_input, fmt::format("trivet::{}: row {} of A holds NaN or Inf", routine, *row), row);
    return found.get(last_step::not_symmetric);
}

#define INSTANTIATE(T) template class scaled_matrix<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::direct
