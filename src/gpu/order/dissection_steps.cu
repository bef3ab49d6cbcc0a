// The steps and the tasks of nested dissection. A task's crew is a block, and waits for no other.
#include <bit>

#include "core/order/leaf_steps.hpp"
#include "core/order/separator_steps.hpp"
#include "gpu/collectives.cuh"
#include "gpu/order/tasks.hpp"
#include "gpu/step.cuh"

namespace trivet::gpu {
namespace {

using core::dissection::range;

constexpr int most_lanes = 1024;

struct block_crew {
    int lane, lanes;

    __device__ static int add(int* place, int value) { return atomicAdd(place, value); }
    template <class T>
    __device__ static T exchange(T* place, std::type_identity_t<T> value) {
        return atomicExch(place, value);
    }
    __device__ static void pause() {}
    template <class Body>
    __device__ void each(int begin, int end, Body body) const {
        for (int i = begin + lane; i < end; i += lanes) body(i);
    }
    template <class Body>
    __device__ void each_bit(std::uint64_t bits, Body body) const {
        for (int i = lane; i < 64; i += lanes)
            if (bits >> i & 1) body(i);
    }
    /// The fewer the nodes, the more lanes share the edges of each.
    template <class Test, class Body>
    __device__ void each_neighbour(core::dissection::weighted_graph graph, const int* nodes, int count, Test wanted,
                                   Body body) const {
        int shift = 1;
        while (shift < 5 && count <= lanes >> (shift + 1)) ++shift;
        for (int i = lane >> shift; i < count; i += lanes >> shift) {
            const int v = nodes[i];
            const range row = graph.rows[v];
            for (int e = row.begin + (lane & ((1 << shift) - 1)); e <= row.end; e += 1 << shift)
                if (const int u = e < row.end ? graph.neighbours[e] : v; wanted(u)) body(v, u);
        }
    }

    __device__ static void sync() { __syncthreads(); }
    __device__ static int read(const int* place) {
        __syncthreads();
        const int value = *place;
        __syncthreads();
        return value;
    }
    __device__ static core::dissection::running_sum scan(int value) {
        const block_sums<int> sums = sum_over_block(value);
        return {sums.before, sums.total};
    }
    __device__ static int sum(int value) { return scan(value).total; }
    template <class T>
    __device__ T least(T value) const {
        __shared__ T of_warp[warp_size];
        value = min_over_lanes(value);
        __syncthreads();
        if (lanes == warp_size) return value;
        if (lane_index() == 0) of_warp[warp_index()] = value;
        __syncthreads();
        return min_over_lanes(of_warp[lane_index() < lanes / warp_size ? lane_index() : 0]);
    }
};

template <class Task>
__global__ void __launch_bounds__(most_lanes) task_kernel(Task task) {
    __shared__ typename Task::memory memory;
    follow_previous_kernel();
    block_crew crew{static_cast<int>(threadIdx.x), static_cast<int>(blockDim.x)};
    task(static_cast<int>(blockIdx.x), crew, memory);
}

}  // namespace

template <class Task>
void run_tasks(const backend& gpu, std::int64_t count, std::int32_t largest, const Task& task,
               const std::function<void()>& /*report*/) {
    constexpr int nodes_for_a_lane = 16;
    const auto lanes = static_cast<int>(std::bit_ceil(static_cast<unsigned>(largest / nodes_for_a_lane)));
    launch(gpu, task_kernel<Task>, {count, std::clamp(lanes, warp_size, most_lanes), 0, true}, task);
}

#define TRIVET_GPU_TASK(name)                                                                          \
    template void run_tasks(const backend&, std::int64_t, std::int32_t, const core::dissection::name&, \
                            const std::function<void()>&);

TRIVET_GPU_STEP(dissection::adopt_graph)
TRIVET_GPU_STEP(dissection::locate_nodes)
TRIVET_GPU_STEP(dissection::join_neighbours)
TRIVET_GPU_STEP(dissection::name_components)
TRIVET_GPU_STEP(dissection::bound_components)
TRIVET_GPU_STEP(dissection::measure_components)
TRIVET_GPU_STEP(dissection::number_nodes)
TRIVET_GPU_STEP(dissection::copy_components)

TRIVET_GPU_STEP(dissection::choose_neighbours)
TRIVET_GPU_TASK(find_modes)
TRIVET_GPU_STEP(dissection::mark_roots)
TRIVET_GPU_STEP(dissection::find_coarse_nodes)
TRIVET_GPU_STEP(dissection::measure_members)
TRIVET_GPU_STEP(dissection::contract_edges)
TRIVET_GPU_STEP(dissection::prolong_points)
TRIVET_GPU_STEP(dissection::smooth_points)

TRIVET_GPU_STEP(dissection::make_smooth_fields)
TRIVET_GPU_TASK(make_distance_fields)
TRIVET_GPU_TASK(sweep_fields)
TRIVET_GPU_STEP(dissection::clear_flows)
TRIVET_GPU_TASK(try_separators)
TRIVET_GPU_TASK(split_parts)

TRIVET_GPU_STEP(dissection::invert_order)
TRIVET_GPU_TASK(order_leaves)

}  // namespace trivet::gpu
