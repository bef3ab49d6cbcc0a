#include "direct/singletons.hpp"

#include "core/front/value_steps.hpp"
#include "matrix/runner.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::direct {

std::vector<int32_t> find_singletons(const host& on, const pivot_graph& graph, double least_entries) {
    // Each round is a level of a substitution, and levels run one after another. A square mesh has two times the root
    // of its nodes. What is far deeper is like a band, whose factors have little fill and a shallow tree.
    constexpr double rounds_for_the_root = 16;
    const int32_t n = graph.nodes();
    if (static_cast<double>(graph.unmirrored) <= least_entries) return {};
    struct remaining {
        int32_t in_row, in_column;

        bool is_singleton() const { return in_row <= 0 || in_column <= 0; }
    };
    std::vector<remaining> left(n);
    on.for_ranges(n, graph.neighbours.size(), [&](int32_t first, int32_t end) {
        for (int32_t i = first; i < end; ++i)
            for (int64_t e = graph.offsets[i]; e < graph.offsets[i + 1]; ++e)
                left[i].in_row += graph.along[e] != none, left[i].in_column += graph.against[e] != none;
    });
    std::vector<int32_t> found;
    for (int32_t i = 0; i < n; ++i)
        if (left[i].is_singleton()) found.push_back(i);
    std::size_t done = 0;
    int64_t entries = 0;
    for (int round = 0; done < found.size() && round < rounds_for_the_root * std::sqrt(n); ++round)
        for (const std::size_t end = found.size(); done < end; ++done) {
            const int32_t i = found[done];
            entries += left[i].in_row + left[i].in_column;
            for (int64_t e = graph.offsets[i]; e < graph.offsets[i + 1]; ++e) {
                remaining& other = left[graph.neighbours[e]];
                const bool was_found = other.is_singleton();
                other.in_column -= graph.along[e] != none, other.in_row -= graph.against[e] != none;
                if (!was_found && other.is_singleton()) found.push_back(graph.neighbours[e]);
            }
        }
    found.resize(static_cast<double>(entries) > least_entries ? done : 0);
    return found;
}

template <scalar T>
void singleton_triangles<T>::take(const T* scaled, const T* pivots) {
    run(values_.context(), values_.size(),
        core::divide_by_pivots<core::native<T>>{core::to_native(scaled), core::to_native(pivots), couplings_.sources,
                                                couplings_.pivots, core::to_native(values_.data())});
    for (std::optional<trsv_plan<T>>& plan : plans_)
        if (plan) plan->update(values_);
}

template <scalar T>
void singleton_triangles<T>::solve(matrix_view<T> x, bool after, bool transposed) {
    const bool lower = after == transposed;
    if (couplings_.below == (lower ? 0 : values_.size())) return;
    std::optional<trsv_plan<T>>& plan = plans_[2 * transposed + after];
    if (!plan)
        plan.emplace(values_.context(), view(), lower ? uplo::lower : uplo::upper, diag::unit,
                     transposed ? op::transpose : op::none);
    x.cols == 1 ? plan->solve(x.column(0), x.column(0)) : plan->solve(x, x);
}

#define INSTANTIATE(T) template class singleton_triangles<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::direct
