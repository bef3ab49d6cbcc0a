// Incomplete factorisations of a matrix of blocks, in one launch. A warp takes a block row, as in factor.cu, and a flag
// tells the later ones that it is done.
#include "core/factor/block_factor.hpp"

#include "gpu/factor/factor.hpp"
#include "gpu/triangular/handoff.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {
namespace {

constexpr int block_threads = 4 * warp_size;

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
    __device__ void release(std::int64_t row) const {
        __syncwarp();
        if (lane != 0) return;
        fence();
        publish(flags + row, awaited<unsigned>::unchecked(0));
    }
};

template <class V, class I>
__global__ void TRIVET_LAUNCH_BOUNDS(block_threads, sizeof(V) <= 8 ? 5 : 3)
    block_factor_kernel(core::block_factor_job<V, I> job, const std::uint32_t* rows, awaited<unsigned>* flags) {
    auto* ticket = reinterpret_cast<unsigned*>(flags + job.a.rows);
    const std::int64_t slot = (std::int64_t{draw_ticket(ticket)} * blockDim.x + threadIdx.x) / warp_size;
    if (slot < job.a.rows) job(rows[slot], flagging_team{lane_index(), flags});
}

}  // namespace

template <class V, class I>
void factor_rows(const backend& gpu, factor_schedule& schedule, const core::block_factor_job<V, I>& job) {
    buffer<awaited<unsigned>> flags(gpu, job.a.rows + 1);  // and the ticket
    gpu.fill_bytes(flags.data(), not_yet_byte, flags.bytes());
    launch(gpu, block_factor_kernel<V, I>, threads_for(job.a.rows * warp_size, block_threads), job,
           schedule.rows.data(), flags.data());
}

#define INSTANTIATE(T, I) \
    template void factor_rows(const backend&, factor_schedule&, const core::block_factor_job<core::native<T>, I>&);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
