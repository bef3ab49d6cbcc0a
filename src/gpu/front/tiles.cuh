// What the kernels on tiles share. A block works on one tile, or each of its warps on a small front.
#pragma once

#include "gpu/front/front.hpp"
#include "gpu/front/sums.cuh"
#include "gpu/triangular/handoff.cuh"

namespace trivet::gpu {

inline constexpr int block_threads = 4 * warp_size, resident_blocks = 3;
/// The columns of earlier panels that pass through shared memory at a time.
inline constexpr int chunk = 16;

/// What another block may have written during this launch.
template <class V>
__device__ V load_fresh(const V* p) {
    if constexpr (core::is_complex<V>) {
        using pair = std::conditional_t<sizeof(V) == 16, double2, float2>;
        const pair both = __ldcg(reinterpret_cast<const pair*>(p));
        return {both.x, both.y};
    } else {
        return __ldcg(p);
    }
}

/// Columns of a tile in shared memory. Their padding spreads four of them over all the banks.
template <class V>
struct shared_columns {
    static constexpr int ld = front_tile<V> + 32 / sizeof(V);
    cell<V>* first;

    __device__ V& operator()(int row, int column) const { return first[row + column * ld].in[0]; }
    __device__ shared_columns from(int row, int column) const { return {first + row + column * ld}; }
    /// The place in a column's padding for a factor that goes with it.
    __device__ V& weight(int column) const { return (*this)(front_tile<V>, column); }
};

/// Where the warp's quarter of a tile starts.
template <class V>
__device__ int quarter_row() {
    return static_cast<int>(threadIdx.x / warp_size % 2) * (front_tile<V> / 2);
}
template <class V>
__device__ int quarter_column() {
    return static_cast<int>(threadIdx.x / warp_size / 2) * (front_tile<V> / 2);
}

/// In shared memory, where it takes no registers from the sums.
struct tile_order {
    core::tile_task task;
    core::front f;
    core::tile_shape shape;
};

/// The block draws the jobs from `first` to `end` by ticket, and each team calls work(order).
template <class V, bool Reversed, class Work>
__device__ __forceinline__ void draw_tasks(const core::front_plan& plan, std::int32_t* tickets, std::int32_t first,
                                           std::int32_t end, const Work& work) {
    __shared__ tile_order orders[block_threads / warp_size];
    __shared__ std::int32_t count;
    const int warp = static_cast<int>(threadIdx.x / warp_size);
    for (;; __syncthreads()) {
        if (warp == 0) {
            const std::int32_t ticket = first + shuffle(threadIdx.x == 0 ? atomicAdd(tickets, 1) : 0, 0);
            const core::front_job drawn =
                ticket < end ? plan.jobs[Reversed ? end - 1 - (ticket - first) : ticket] : core::front_job{0, 0};
            if (lane_index() == 0) count = drawn.count;
            if (lane_index() < drawn.count) {
                const core::tile_task task = plan.tasks[drawn.first + lane_index()];
                const core::front f = plan.front_list[task.front];
                orders[lane_index()] = tile_order{task, f, core::tile_shape(f, task, front_tile<V>)};
            }
        }
        __syncthreads();
        if (count == 0) return;
        const tile_order& order = orders[min(warp, count - 1)];
        if (warp < count || order.f.size > front_tile<V> / 2) work(order);
    }
}

}  // namespace trivet::gpu
