// Turns an assembly tree into the tasks of a factorisation and of a substitution, and finds room for their results.
#pragma once

#include "direct/fronts.hpp"

namespace trivet::direct {

/// Owns the arrays of a `core::front_plan`.
struct schedule {
    core::front_plan plan{};
    /// Of one side's panels, and of all the updates that are not on a thread's stack.
    int64_t factor_entries = 0, update_entries = 0;
    /// The values are those of the matrix that is factored.
    int64_t tasks = 0, values = 0;
    /// Of one side, in the scalar's own operations.
    double flops = 0;
    /// The jobs that start the stages between which the monitor is heard, and their end; and the flops of one.
    std::vector<int32_t> stages;
    double stage_flops = HUGE_VAL;

    template <class U>
    const U* keep(buffer<U> array) {
        bytes += static_cast<double>(array.bytes());
        const auto held = std::make_shared<buffer<U>>(std::move(array));
        arrays.push_back({held, held->data(), held->size()});
        return held->data();
    }
    /// Of an array that it keeps; 0 for null.
    int64_t size_of(const void* array) const {
        return array ? std::ranges::find(arrays, array, &kept_array::data)->size : 0;
    }
    struct kept_array {
        std::shared_ptr<void> owner;
        const void* data;
        int64_t size;
    };
    std::vector<kept_array> arrays;
    double bytes = 0;
};

/// For the caller's device, with the panels of so many `sides`. Takes the tree's arrays, but for `nodes` and `steps`.
schedule make_schedule(const host& on, const pivot_graph& graph, assembly_tree& tree, const core::front_grain& grain,
                       int sides);

/// The parts of `make_schedule`. Each needs the fronts' levels, and the last two their places in memory.
namespace scheduling {

/// Fills the tasks of each front, from `first_task`, with their entries and pieces.
void cut_into_tiles(const host& on, const pivot_graph& graph, const assembly_tree& tree,
                    std::span<const int32_t> first_task, int tile, int sides, std::span<core::tile_task> tasks,
                    schedule& made);

void cut_into_strips(const host& on, const assembly_tree& tree, int strip, schedule& made);

using core::tiles_in;

/// The number of a task among those of a front with so many rows of tiles. They go column by column.
inline int64_t tile_number(int64_t count, int sides, int64_t row, int64_t column, int side) {
    const int64_t diagonal = tiles_in(count, sides) - tiles_in(count - column, sides);
    return row == column ? diagonal : diagonal + 1 + (row - column - 1) * sides + side;
}

/// The numbers below `count` whose key is not negative, in a stable order of the keys.
template <class Key>
std::vector<int32_t> sorted_by(int32_t count, const Key& key) {
    std::vector<int32_t> starts(2);
    for (int32_t i = 0; i < count; ++i)
        if (const int64_t k = key(i); k >= 0) {
            if (k + 2 > std::ssize(starts)) starts.resize(k + 2);
            ++starts[k + 1];
        }
    for (std::size_t k = 1; k < starts.size(); ++k) starts[k] += starts[k - 1];
    std::vector<int32_t> order(starts.back());
    for (int32_t i = 0; i < count; ++i)
        if (const int64_t k = key(i); k >= 0) order[starts[k]++] = i;
    return order;
}

/// @throws error with errc::too_large unless a count of tasks, or of their parts, has 32 bits.
inline int32_t counted(int64_t count) {
    if (count > INT32_MAX) fail(errc::too_large, routine, "the factors would take {} tasks, past the limit", count);
    return static_cast<int32_t>(count);
}

/// Calls visit(block, first, count) for each run of ascending `places` that lies in one block of `width`.
template <class Visit>
void for_each_run(std::span<const int32_t> places, int width, const Visit& visit) {
    for (auto first = places.begin(); first != places.end();) {
        const int32_t block = *first / width;
        const auto limit = first + std::min<int64_t>(width, places.end() - first);
        const auto end = limit[-1] / width == block ? limit : std::lower_bound(first, limit, (block + 1) * width);
        visit(block, static_cast<int32_t>(first - places.begin()), static_cast<int32_t>(end - first));
        first = end;
    }
}

inline std::uint64_t mask_of(std::span<const int32_t> places, int32_t first) {
    std::uint64_t mask = 0;
    for (const int32_t place : places) mask |= std::uint64_t{1} << (place - first);
    return mask;
}

}  // namespace scheduling
}  // namespace trivet::direct
