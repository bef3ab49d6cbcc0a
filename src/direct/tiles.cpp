// The maps that assemble each tile: its entries of A, and its pieces of the children's updates.
#include <numeric>

#include "direct/schedule.hpp"

namespace trivet::direct::scheduling {
namespace {

class tile_cutter {
public:
    tile_cutter(const pivot_graph& graph, const assembly_tree& tree, int tile, int sides)
        : graph_(graph), t_(tree), tile_(tile), sides_(sides) {}

    /// Calls visit(task, piece) for the pieces of a front, one child after another. Tasks count from the front's first.
    template <class Piece, class Visit>
    void for_pieces(int32_t k, const Visit& visit) {
        constexpr bool masked = std::is_same_v<Piece, core::masked_piece>;
        const int32_t count = core::ceil_div(t_.fronts[k].size, tile_);
        for (const int32_t number : t_.children_of(k)) {
            const core::front& child = t_.fronts[number];
            const std::span places = t_.places_of(child);
            runs_.clear();
            for_each_run(places, tile_, [&](int32_t block, int32_t first, int32_t length) {
                runs_.push_back({block, first, static_cast<std::uint16_t>(length),
                                 masked ? mask_of(places.subspan(first, length), block * tile_) : 0});
            });
            const auto piece = [&, size = child.update_rows()](const run& row, const run& column, int side) -> Piece {
                if constexpr (masked)
                    return {child.update + side * core::packed_entries(size) + core::packed_column(size, column.first) +
                                row.first,
                            size, size - column.first, row.mask, column.mask};
                else
                    return {child.update, child.rows, size, row.first, column.first, row.length, column.length};
            };
            for (auto column = runs_.begin(); column != runs_.end(); ++column)
                for (auto row = column; row != runs_.end(); ++row)
                    for (int side = 0; side < (row == column ? 1 : sides_); ++side)
                        visit(tile_number(count, sides_, row->block, column->block, side), piece(*row, *column, side));
        }
    }

    /// The same for the entries in one column of tiles, whose tasks count from that on the diagonal.
    template <class Visit>
    void for_entries(const core::front& f, int32_t column, const int32_t* place_of, const Visit& visit) const {
        constexpr int64_t diagonal = 0;
        for (int32_t pivot = column * tile_, last = std::min(f.pivots, pivot + tile_); pivot < last; ++pivot) {
            graph_.view().prefetch(t_.nodes, f.first + pivot, t_.steps.data(), graph_.along.data(),
                                   graph_.against.data());
            const int32_t node = t_.nodes[f.first + pivot];
            const auto across = static_cast<std::uint16_t>(pivot - column * tile_);
            if (graph_.diagonal[node] != none) visit(diagonal, core::tile_entry{graph_.diagonal[node], across, across});
            for (int64_t e = graph_.offsets[node], end = graph_.offsets[node + 1]; e < end; ++e) {
                const int32_t step = t_.steps[graph_.neighbours[e]];
                if (step <= f.first + pivot) continue;
                const int32_t row = f.size <= tile_ ? 0 : place_of[step] / tile_;
                const auto down = static_cast<std::uint16_t>(place_of[step] - row * tile_);
                const int64_t below = row == column ? diagonal : diagonal + 1 + (row - column - 1) * sides_;
                if (graph_.against[e] != none) visit(below, core::tile_entry{graph_.against[e], down, across});
                if (sides_ == 1 || graph_.along[e] == none) continue;
                if (row == column)
                    visit(diagonal, core::tile_entry{graph_.along[e], across, down});
                else
                    visit(below + 1, core::tile_entry{graph_.along[e], down, across});
            }
        }
    }

private:
    struct run {
        int32_t block, first;
        std::uint16_t length;
        std::uint64_t mask;
    };

    const pivot_graph& graph_;
    const assembly_tree& t_;
    int tile_, sides_;
    std::vector<run> runs_;
};

/// Sorts what `for_items` visits by task, into `items` from `start` on, and tells each task of its own.
template <class Item, class ForItems>
void deal_out(std::span<core::tile_task> tasks, int32_t core::tile_task::*first, int32_t core::tile_task::*count,
              int64_t start, Item* items, const ForItems& for_items) {
    if (tasks.size() > 1) for_items([&](int64_t task, const Item& /*item*/) { ++(tasks[task].*count); });
    for (core::tile_task& task : tasks) {
        task.*first = static_cast<int32_t>(start);
        start += std::exchange(task.*count, 0);
    }
    for_items([&](int64_t task, const Item& item) { items[tasks[task].*first + (tasks[task].*count)++] = item; });
}

/// Also starts the tasks.
template <class Piece>
buffer<Piece> find_pieces(const host& on, const pivot_graph& graph, const assembly_tree& tree,
                          std::span<const int32_t> first_task, int tile, int sides, std::span<core::tile_task> tasks) {
    std::vector<int64_t> starts(tree.count() + 1);
    on.for_ranges(tree.count(), tree.row_steps.size(), [&](int32_t first, int32_t end) {
        for (int32_t k = first; k < end; ++k)
            for (const int32_t child : tree.children_of(k)) {
                int64_t runs = 0;
                for_each_run(tree.places_of(tree.fronts[child]), tile, [&](auto... /*run*/) { ++runs; });
                starts[k + 1] += tiles_in(runs, sides);
            }
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    buffer<Piece> pieces(on, counted(starts.back()));
    on.for_ranges(tree.count(), tree.row_steps.size(), [&](int32_t first, int32_t end) {
        tile_cutter cutter(graph, tree, tile, sides);
        for (int32_t k = first; k < end; ++k) {
            const int32_t count = core::ceil_div(tree.fronts[k].size, tile);
            const auto own = tasks.subspan(first_task[k], tiles_in(count, sides));
            auto next = own.begin();
            for (int32_t column = 0; column < count; ++column)
                for (int32_t row = column; row < count; ++row)
                    for (int side = 0; side < (row == column ? 1 : sides); ++side)
                        *next++ = {k, row, column, side, 0, 0, 0, 0};
            deal_out(own, &core::tile_task::first_piece, &core::tile_task::pieces, starts[k], pieces.data(),
                     [&](const auto& visit) { cutter.for_pieces<Piece>(k, visit); });
        }
    });
    return pieces;
}

/// A range of steps takes the columns of tiles that start in it, so that threads share the large fronts.
buffer<core::tile_entry> find_entries(const host& on, const pivot_graph& graph, const assembly_tree& tree,
                                      std::span<const int32_t> first_task, int tile, int sides,
                                      std::span<core::tile_task> tasks) {
    const auto entries_before = [&](int32_t step) { return step + int64_t{sides} * tree.edges_before[step]; };
    buffer<core::tile_entry> entries(on, counted(entries_before(graph.nodes())));
    thread_maps places(on, graph.nodes());
    on.for_ranges(graph.nodes(), graph.neighbours.size(), [&](int32_t first, int32_t end) {
        const tile_cutter cutter(graph, tree, tile, sides);
        int32_t* place_of = places.own();
        const auto is_before = [&](const core::front& f) { return f.first + f.pivots <= first; };
        for (auto k = std::ranges::partition_point(tree.fronts, is_before) - tree.fronts.begin();
             k < tree.count() && tree.fronts[k].first < end; ++k) {
            const core::front& f = tree.fronts[k];
            const int32_t count = core::ceil_div(f.size, tile);
            tree.map_steps(f, place_of);
            for (int32_t column = core::ceil_div(std::max(0, first - f.first), tile);
                 column * tile < std::min(f.pivots, end - f.first); ++column)
                deal_out(tasks.subspan(first_task[k] + tile_number(count, sides, column, column, 0),
                                       1 + (count - column - 1) * sides),
                         &core::tile_task::first_entry, &core::tile_task::entries,
                         entries_before(f.first + column * tile), entries.data(),
                         [&](const auto& visit) { cutter.for_entries(f, column, place_of, visit); });
        }
    });
    return entries;
}

}  // namespace

void cut_into_tiles(const host& on, const pivot_graph& graph, const assembly_tree& tree,
                    std::span<const int32_t> first_task, int tile, int sides, std::span<core::tile_task> tasks,
                    schedule& made) {
    const auto keep = [&](auto find) {
        return made.keep(on.hand_over(find(on, graph, tree, first_task, tile, sides, tasks)));
    };
    if (on.caller().is_gpu())
        made.plan.masked_pieces = keep(find_pieces<core::masked_piece>);
    else
        made.plan.pieces = keep(find_pieces<core::update_piece>);
    made.plan.entries = keep(find_entries);
}

}  // namespace trivet::direct::scheduling
