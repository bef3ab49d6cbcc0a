// Incomplete factorisations of a matrix of blocks, in one launch. A warp takes a block row, as in factor.cu, and a flag
// tells the later ones that it is done.
#include "core/factor/block_factor.hpp"

#include "gpu/factor/factor.hpp"
#include "gpu/triangular/handoff.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {
namespace {

constexpr int block_threads = 4 * warp_size;
/// Of the rows that shared memory is to hold. Five blocks of threads then still fit on a large multiprocessor.
constexpr int longest_over_mean = 2, most_bytes_of_row = 10 << 10;

struct flagging_team {
    static constexpr int lanes = warp_size;
    int lane;
    awaited<unsigned>* flags;

    __device__ static void sync() { __syncwarp(); }
    template <class V>
    __device__ static V sum(V part) {
        return sum_over_lanes(part);
    }
    __device__ void await(std::int64_t row) const {
        while (poll(flags + row).pending()) __nanosleep(40);
        acquire(reinterpret_cast<const std::int32_t*>(flags + row));
    }
};

/// A row's steps each read what the one before wrote, so one of up to `room` values is factored in shared memory.
template <class V, class I>
__global__ void TRIVET_LAUNCH_BOUNDS(block_threads, sizeof(V) <= 8 ? 5 : 3)
    block_factor_kernel(core::block_factor_job<V, I> job, const std::uint32_t* rows, awaited<unsigned>* flags,
                        int room) {
    auto* ticket = reinterpret_cast<unsigned*>(flags + job.a.rows);
    const std::int64_t slot = (std::int64_t{draw_ticket(ticket)} * blockDim.x + threadIdx.x) / warp_size;
    if (slot >= job.a.rows) return;
    const int lane = lane_index(), each = job.storage.size * job.storage.size;
    const std::int64_t row = rows[slot], first = job.a.begin(row), count = (job.a.end(row) - first) * each;
    const int copied = count <= room ? static_cast<int>(count) : 0;
    V* const stored = job.values + first * each;
    job.copy = dynamic_shared<V>() + threadIdx.x / warp_size * room;
    if (copied > 0) job.first_copied = first;
    for (int k = lane; k < copied; k += warp_size) job.copy[k] = stored[k];
    __syncwarp();
    job(row, flagging_team{lane, flags});
    __syncwarp();
    for (int k = lane; k < copied; k += warp_size) stored[k] = job.copy[k];
    __syncwarp();
    if (lane != 0) return;
    fence();
    publish(flags + row, awaited<unsigned>::unchecked(0));
}

}  // namespace

template <class V, class I>
void factor_rows(const backend& gpu, factor_schedule& schedule, const core::block_factor_job<V, I>& job) {
    buffer<awaited<unsigned>> flags(gpu, job.a.rows + 1);  // and the ticket
    gpu.fill_bytes(flags.data(), not_yet_byte, flags.bytes());
    const auto room = static_cast<int>(std::min<std::int64_t>(
        core::ceil_div(longest_over_mean * job.a.nnz, job.a.rows) * job.storage.size * job.storage.size,
        most_bytes_of_row / sizeof(V)));
    launch_shape shape = threads_for(job.a.rows * warp_size, block_threads);
    shape.shared_bytes = block_threads / warp_size * room * sizeof(V);
    launch(gpu, block_factor_kernel<V, I>, shape, job, schedule.rows.data(), flags.data(), room);
}

#define INSTANTIATE(T, I) \
    template void factor_rows(const backend&, factor_schedule&, const core::block_factor_job<core::native<T>, I>&);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
