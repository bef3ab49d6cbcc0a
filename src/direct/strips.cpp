// The tasks of a substitution outside the subtrees, in the order of the earliest time at which each can end.
#include <numeric>

#include "direct/schedule.hpp"

namespace trivet::direct::scheduling {
namespace {

/// A strip of at most 32 rows takes each child's entries by a mask.
buffer<core::strip_piece> find_pieces(const host& on, const assembly_tree& tree, int strip,
                                      std::span<const int32_t> first_strip, buffer<core::strip_task>& strips) {
    const auto for_runs = [&](const auto& visit) {
        on.for_ranges(tree.count(), tree.row_steps.size(), [&](int32_t first, int32_t end) {
            for (int32_t k = first; k < end; ++k)
                for (const int32_t child : tree.children_of(k))
                    for_each_run(tree.places_of(tree.fronts[child]), strip, [&](int32_t block, int32_t at, int count) {
                        visit(strips[first_strip[k] + block], tree.fronts[child].rows + at, count);
                    });
        });
    };
    for_runs([](core::strip_task& task, int64_t /*source*/, int /*count*/) { ++task.pieces; });
    int64_t total = 0;
    for (core::strip_task& task : strips)
        task.first_piece = counted(std::exchange(total, total + std::exchange(task.pieces, 0)));
    buffer<core::strip_piece> pieces(on, total);
    for_runs([&](core::strip_task& task, int64_t source, int count) {
        const std::uint64_t rows = mask_of(std::span(tree.places.data() + source, count), task.number * strip);
        pieces[task.first_piece + task.pieces++] = {source, static_cast<std::uint32_t>(rows)};
    });
    return pieces;
}

}  // namespace

void cut_into_strips(const host& on, const assembly_tree& tree, int strip, schedule& made) {
    const auto pivot_strips = [&](const core::front& f) { return core::ceil_div(f.pivots, strip); };
    // When a front can start, going forward and going back.
    std::vector<int32_t> first_strip(tree.count() + 1), up(tree.count()), down(tree.count());
    for (int32_t k = 0; k < tree.count(); ++k) {
        const core::front& f = tree.fronts[k];
        first_strip[k + 1] = counted(int64_t{first_strip[k]} + (f.level < 0 ? 0 : core::ceil_div(f.size, strip)));
        if (f.level >= 0 && f.parent != core::no_front)
            up[f.parent] = std::max(up[f.parent], up[k] + pivot_strips(f) + (f.size > strip));
    }
    for (int32_t k = tree.count() - 1; k >= 0; --k)
        if (const int32_t parent = tree.fronts[k].parent; parent != core::no_front && tree.fronts[k].level >= 0)
            down[k] = down[parent] + pivot_strips(tree.fronts[parent]);

    buffer<core::strip_task> strips(on, first_strip.back());
    buffer<int32_t> forward(on, strips.size()), backward(on, strips.size());
    on.for_ranges(tree.count(), 8 * strips.size(), [&](int32_t first, int32_t end) {
        for (int32_t k = first; k < end; ++k) {
            const core::front& f = tree.fronts[k];
            for (int32_t s = first_strip[k], number = 0; s < first_strip[k + 1]; ++s, ++number) {
                strips[s] = {f.rows, f.factor, f.first, f.pivots, f.size, number, k, 0, 0};
                forward[s] = up[k] + std::min(number, pivot_strips(f));
                backward[s] = number < pivot_strips(f) ? down[k] + pivot_strips(f) - 1 - number : none;
            }
        }
    });
    if (on.caller().is_gpu())
        made.plan.strip_pieces = made.keep(on.hand_over(find_pieces(on, tree, strip, first_strip, strips)));

    const auto in_order = [&](const buffer<int32_t>& times, int32_t& count) {
        const std::vector<int32_t> order = sorted_by(first_strip.back(), [&](int32_t s) { return times[s]; });
        count = static_cast<int32_t>(order.size());
        buffer<core::strip_task> sorted(on, count);
        on.for_ranges(count, 8 * int64_t{count}, [&](int32_t first, int32_t end) {
            for (int32_t s = first; s < end; ++s) sorted[s] = strips[order[s]];
        });
        return made.keep(on.hand_over(std::move(sorted)));
    };
    made.plan.forward = in_order(forward, made.plan.forward_count);
    made.plan.backward = in_order(backward, made.plan.backward_count);
}

}  // namespace trivet::direct::scheduling
