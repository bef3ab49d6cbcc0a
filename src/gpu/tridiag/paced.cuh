// Keeps launches short. A driver ends a kernel after a few seconds if the GPU also drives a display, and a recurrence
// over a long matrix takes that long where double precision is slow.
// Method:   a warp runs a task, which walks the rows of a block a number of times. Where a model says that even the
//           worst case is short, a launch runs its tasks to their end. Otherwise each walks so many rows, and keeps its
//           state for the next launch.
// Rounding: the arithmetic is the same either way.
#pragma once

#include "gpu/launch.cuh"
#include "trivet/buffer.hpp"

namespace trivet::gpu {

/// A third of a second at 1.5 GHz.
inline constexpr std::int64_t launch_cycles = std::int64_t{1} << 29;

/// What a double-precision instruction of one warp takes of a multiprocessor, which has 64 single-precision lanes or
/// more.
inline std::int64_t double_cycles(const backend& gpu) { return std::max(1, gpu.limits().double_slowdown / 2); }

/// A walk can stop at the multiples of this. A stage's arithmetic outlasts the fetch of the next from L2.
inline constexpr int stage_rows = 2 * warp_size;

struct row_span {
    std::int64_t first, end;
};

/// The pace of a task that runs to its end.
struct unpaced {
    __device__ static bool starts_task() { return true; }
    __device__ static bool starts_walk() { return true; }
    __device__ static row_span take(std::int64_t size) { return {0, size}; }
};

struct paced {
    bool fresh;
    std::int64_t at, rows_left;

    __device__ bool starts_task() const { return fresh; }
    __device__ bool starts_walk() const { return at == 0; }
    /// The part of a walk over `size` rows that this launch has time for.
    __device__ row_span take(std::int64_t size) {
        const row_span part{at, min(size, at + rows_left)};
        rows_left -= core::round_up(part.end - part.first, stage_rows);
        at = part.end < size ? part.end : 0;
        return part;
    }
};

// A task has the `state` of one lane, and a call (warp, state, pace) that says whether the lane has finished. It takes
// `most_walks` walks, `row_instructions` in double precision for each row, and `shared_bytes`.

// The bound of one block lets the compiler spend registers on overlapping the rows. Without it, it waits for each load.

template <class Task>
__global__ void __launch_bounds__(warp_size, 1) whole_tasks(Task task, std::int64_t first) {
    typename Task::state state;
    unpaced pace;
    task(first + blockIdx.x, state, pace);
}

template <class Task>
struct paused_lane {
    typename Task::state state;
    std::int64_t at;
    bool finished;
};

template <class Task>
__global__ void __launch_bounds__(warp_size, 1)
    paced_tasks(Task task, std::int64_t first, paced pace, paused_lane<Task>* lanes, std::int64_t* unfinished) {
    paused_lane<Task> lane{};
    if (!pace.fresh) lane = lanes[thread_index()];
    if (lane.finished) return;
    pace.at = lane.at;
    lane.finished = task(first + blockIdx.x, lane.state, pace);
    lane.at = pace.at;
    lanes[thread_index()] = lane;
    if (!lane.finished) *unfinished = 1;
}

/// Runs `count` tasks on blocks of up to `order` rows. Each has a thread block, which spreads a few warps over as many
/// multiprocessors. May wait.
template <class Task>
void run_tasks(const backend& gpu, Task task, std::int64_t count, std::int64_t order) {
    if (count == 0) return;
    const std::int64_t multiprocessors = gpu.limits().multiprocessors;
    const auto equal_turn = [&](std::int64_t on_each) {
        return core::ceil_div(count, core::ceil_div(count, on_each * multiprocessors));
    };
    const std::int64_t together = equal_turn(gpu.limits().resident_blocks);
    // The rows that the warps of one multiprocessor walk in a launch. Fewer than four warps wait for their own results.
    const std::int64_t rows = launch_cycles / (Task::row_instructions * double_cycles(gpu));
    const std::int64_t warps = std::max<std::int64_t>(core::ceil_div(together, multiprocessors), 4);
    const auto shape = [&](std::int64_t blocks) { return launch_shape{blocks, warp_size, Task::shared_bytes}; };

    if (const std::int64_t whole = rows / (Task::most_walks * std::max<std::int64_t>(order, 1)); whole >= warps) {
        const std::int64_t turn = equal_turn(whole);
        for (std::int64_t first = 0; first < count; first += turn)
            launch(gpu, whole_tasks<Task>, shape(std::min(turn, count - first)), task, first);
        return;
    }
    buffer<paused_lane<Task>> lanes(gpu, together * warp_size);
    std::int64_t* unfinished = gpu.mailbox();
    for (std::int64_t first = 0; first < count; first += together) {
        paced pace{true, 0, core::round_up(rows / warps + 1, stage_rows)};
        do {
            *unfinished = 0;
            launch(gpu, paced_tasks<Task>, shape(std::min(together, count - first)), task, first, pace, lanes.data(),
                   unfinished);
            gpu.synchronize();
            pace.fresh = false;
        } while (*unfinished);
    }
}

}  // namespace trivet::gpu
