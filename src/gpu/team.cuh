// The kernels that run the team steps of core/team.hpp.
// Method:   a team is 1 to 32 lanes, and its table is a hash table in shared memory. Rows that overflow it are listed,
//           and run again with whole warps and tables eight times as large, in the end in global memory.
// Rounding: a row overflows if it has more keys than the table has places, whatever the order of their arrival. So its
//           team, and the order of its sums, are the same on every run.
#pragma once

#include <bit>

#include "gpu/hash_table.cuh"
#include "gpu/step.cuh"
#include "gpu/team.hpp"
#include "trivet/buffer.hpp"

namespace trivet::gpu {

inline constexpr int team_threads = 256;

template <class Step>
__global__ void TRIVET_LAUNCH_BOUNDS(team_threads, step_blocks<Step>)
    team_kernel(std::int64_t rows, int bits, Step step) {
    follow_previous_kernel();
    if (!core::prepare(step)) return;
    const std::int64_t stride = std::int64_t{gridDim.x} * team_threads >> bits;
    const int place = lane_index() >> bits;
#pragma unroll 1
    for (std::int64_t row = thread_index() >> bits; row - place < rows; row += stride)
        step(min(row, rows - 1), lane_team(bits, row < rows));
}

struct table_pass {
    std::int64_t count;
    /// Null for all rows.
    const std::int32_t* rows;
    /// A count, and then the rows that overflow.
    std::int32_t* overflowing;
    int lane_bits, table_bits;
    /// The tables, unless they are in shared memory.
    std::byte* memory;
};

template <class Step, bool InShared>
__global__ void TRIVET_LAUNCH_BOUNDS(team_threads, step_blocks<Step>) table_kernel(table_pass pass, Step step) {
    follow_previous_kernel();
    const int bits = pass.lane_bits, place = lane_index() >> bits;
    const std::int64_t stride = std::int64_t{gridDim.x} * blockDim.x >> bits;
    using table_type = hash_table<typename Step::value>;
    table_type table =
        InShared ? table_type(dynamic_shared<std::byte>(), threadIdx.x >> bits, blockDim.x >> bits, pass.table_bits)
                 : table_type(pass.memory, thread_index() >> bits, stride, pass.table_bits);
#pragma unroll 1
    for (std::int64_t n = thread_index() >> bits; n - place < pass.count; n += stride) {
        const lane_team team(bits, n < pass.count);
        const std::int64_t listed = min(n, pass.count - 1), row = pass.rows ? pass.rows[listed] : listed;
        table.clear(team);
        step(row, team, table);
        if (table.overflows(team) && team.leads())
            pass.overflowing[1 + atomicAdd(pass.overflowing, 1)] = static_cast<std::int32_t>(row);
    }
}

/// The least b with 2^b >= count.
inline int bits_for(double count) {
    return std::bit_width(static_cast<std::uint64_t>(std::ceil(std::max(count, 1.0))) - 1);
}

template <class Step>
void run_table_pass(const backend& gpu, table_pass pass, const Step& step) {
    const std::int64_t table_bytes = hash_table<typename Step::value>::bytes(pass.table_bits);
    const std::int64_t warp_bytes = table_bytes * (warp_size >> pass.lane_bits);
    const std::int64_t warps = core::ceil_div(pass.count << pass.lane_bits, warp_size);
    if (constexpr std::int64_t plain_shared = 48 << 10; warp_bytes <= plain_shared) {
        const int each =
            static_cast<int>(std::bit_floor<std::uint64_t>(std::min<std::int64_t>(plain_shared / warp_bytes, 4)));
        const std::int64_t blocks =
            std::min<std::int64_t>(core::ceil_div(warps, each), 256 * gpu.limits().multiprocessors);
        return launch(gpu, table_kernel<Step, true>, {blocks, each * warp_size, std::size_t(each * warp_bytes), true},
                      pass, step);
    }
    const std::int64_t room = std::max<std::int64_t>(1, (std::int64_t{128} << 20) / warp_bytes);
    const std::int64_t blocks = std::min({warps, room, std::int64_t{16} * gpu.limits().multiprocessors});
    buffer<std::byte> tables(gpu, blocks * warp_bytes);
    pass.memory = tables.data();
    launch(gpu, table_kernel<Step, false>, {blocks, warp_size, 0, true}, pass, step);
}

template <class Step>
void run_teams(const backend& gpu, const core::team_work& work, Step step) {
    if (work.rows == 0) return;
    if constexpr (core::uses_table<Step>) {
        using table_type = hash_table<typename Step::value>;
        // A table is a fifth to two fifths full as a rule, since a warp waits for its longest probe.
        // A lane has 200 bytes of it at most, or too few warps would be resident.
        const double wanted = std::min(2.6 * work.usual, work.most > 0 ? 1.25 * double(work.most) : 1024.0);
        int table_bits = std::max(3, bits_for(std::min(wanted, 1.25 * double(work.keys))));
        int lane_bits =
            std::min(5, std::max(bits_for(0.6 * work.width), bits_for(double(table_type::bytes(table_bits)) / 200)));
        // Where each row can have a warp and a table for all it may need, nothing overflows, and the host need not
        // wait.
        const int sure_bits = std::max(3, bits_for(1.25 * double(work.most > 0 ? work.most : work.keys)));
        if (work.rows * table_type::bytes(sure_bits) <
                std::int64_t{gpu.limits().multiprocessors} * gpu.limits().resident_shared_bytes &&
            table_type::bytes(sure_bits) <= 24 << 10 && work.rows <= 32 * gpu.limits().multiprocessors) {
            table_bits = sure_bits;
            lane_bits = 5;
        }
        buffer<std::int32_t> listed(gpu);
        for (std::int64_t count = work.rows; count > 0; table_bits = std::max(table_bits + 3, 9), lane_bits = 5) {
            table_bits = std::min(table_bits, 31);
            const bool all_fit = (work.most > 0 ? work.most : work.keys) <= std::int64_t{1} << table_bits;
            buffer<std::int32_t> overflowing(gpu, all_fit ? 0 : count + 1);
            if (!all_fit) gpu.fill_bytes(overflowing.data(), 0, sizeof(std::int32_t));
            const std::int32_t* rows = listed.size() > 0 ? listed.data() + 1 : nullptr;
            run_table_pass(gpu, {count, rows, overflowing.data(), lane_bits, table_bits, nullptr}, step);
            count = all_fit ? 0 : detail::read_value(gpu, overflowing.data());
            listed = std::move(overflowing);
        }
    } else {
        // Three to six entries a lane keep loads in flight; but where rows are few, lanes would only stand idle.
        const bool few =
            double(work.rows) * work.width < 2.0 * gpu.limits().multiprocessors * gpu.limits().resident_threads;
        const int bits = std::min(5, bits_for(work.width / (few ? 1.5 : 6)));
        const std::int64_t blocks = core::ceil_div(work.rows << bits, team_threads);
        launch(gpu, team_kernel<Step>, {blocks, team_threads, 0, true, step_blocks<Step>}, work.rows, bits, step);
    }
}

/// With `InShared`, the step's scratch is in shared memory.
template <bool InShared>
struct block_team {
    template <class T>
    __device__ T* nearer_than(T* scratch) const {
        return InShared ? dynamic_shared<T>() : scratch;
    }
    template <class Body>
    __device__ void each(int begin, int end, Body body) const {
        for (int k = begin + threadIdx.x; k < end; k += blockDim.x) body(k);
    }
    template <class Body>
    __device__ void each_cell(int n, Body body) const {
        for (int i = threadIdx.x / warp_size; i < n; i += blockDim.x / warp_size)
            for (int j = lane_index(); j < n; j += warp_size) body(i, j);
    }
    __device__ void sync() const { __syncthreads(); }
};

template <class Step, bool InShared>
__global__ void TRIVET_LAUNCH_BOUNDS(1024, 1) one_team_kernel(Step step) {
    step(block_team<InShared>{});
}

template <class Step>
void run_as_one_team(const backend& gpu, const Step& step) {
    if (step.scratch_bytes() < static_cast<std::size_t>(gpu.limits().shared_bytes))
        return launch(gpu, one_team_kernel<Step, true>, {1, 1024, step.scratch_bytes()}, step);
    launch(gpu, one_team_kernel<Step, false>, {1, 1024}, step);
}

#define TRIVET_GPU_TEAM_STEP(...) template void run_teams(const backend&, const core::team_work&, core::__VA_ARGS__);

}  // namespace trivet::gpu
