// Incomplete factorisations, in one launch.
// Method:   a warp takes a row, in the order of the levels, and eliminates with each earlier row as soon as that has
//           come. What later rows need is published in a second array, where each value is its own ready flag.
//           A long row is many tasks instead, and a warp takes one entry of it.
// Progress: blocks draw their tasks from a counter, so a warp waits only on warps that have started.
// Rounding: the pattern fixes the order of every sum.
#include "gpu/factor/factor.hpp"

#include <bit>

#include "gpu/factor/long_row.cuh"
#include "gpu/primitives.hpp"
#include "gpu/triangular/recurrence.cuh"
#include "gpu/triangular/triangle.hpp"
#include "gpu/triangular/trsv.hpp"
#include "runtime/device.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {
namespace {

using std::int64_t;

template <class V>
struct warp_team {
    static constexpr int lanes = warp_size;
    int lane;
    const V* values;
    V* pivots;
    awaited<V>*finished_pivots, *finished_entries;

    __device__ static V await(const awaited<V>* place) {
        awaited<V> found = poll(place);
        for (; found.pending(); found = poll(place)) __nanosleep(40);
        return found.value();
    }
    __device__ static void sync() { __syncwarp(); }
    __device__ static V sum(V part) { return sum_over_lanes(part); }
    __device__ V pivot(int64_t row) const { return await(finished_pivots + row); }
    __device__ V entry(int64_t position) const { return await(finished_entries + position); }
    __device__ void publish_entry(int64_t position, V entry) const {
        gpu::publish(finished_entries + position, awaited<V>::of(entry));
    }
    __device__ void publish(int64_t row, V pivot, int64_t begin, int64_t end) const {
        if (lane == 0) gpu::publish(finished_pivots + row, awaited<V>::of(pivots[row] = pivot));
        for (int64_t k = begin + lane; k < end; k += lanes) publish_entry(k, values[k]);
    }
};

template <class V, class I>
__global__ void __launch_bounds__(recurrence::threads)
    factor_kernel(core::factor_job<V, I> job, const std::uint32_t* rows, awaited<V>* finished, unsigned* ticket) {
    const int64_t slot = (int64_t{draw_ticket(ticket)} * blockDim.x + threadIdx.x) / warp_size;
    if (slot < job.a.rows)
        job(rows[slot], warp_team<V>{lane_index(), job.values, job.pivots, finished, finished + job.a.rows});
}

template <class V, class I>
__global__ void __launch_bounds__(recurrence::threads)
    factor_with_long_rows(core::factor_job<V, I> job, const std::uint32_t* rows, const int64_t* first_tasks,
                          core::dependencies columns, awaited<V>* finished, unsigned* ticket) {
    const int64_t task = (int64_t{draw_ticket(ticket)} * blockDim.x + threadIdx.x) / warp_size;
    const int64_t slot = core::first_not(int64_t{0}, job.a.rows, [&](int64_t s) { return first_tasks[s + 1] <= task; });
    if (slot == job.a.rows) return;
    const warp_team<V> team{lane_index(), job.values, job.pivots, finished, finished + job.a.rows};
    if (first_tasks[slot + 1] - first_tasks[slot] == 1)
        job(rows[slot], team);
    else
        long_row<V, I, warp_team<V>>{job, columns, team, rows[slot]}.take(task - first_tasks[slot]);
}

template <class V>
struct pivot_rule : recurrence::subtracts_products<V> {
    core::diagonal_recurrence<V> job;

    __device__ V start(int row) const { return job.pivots[row]; }
    __device__ V weight_of(int64_t k, int /*row*/, int /*column*/, int64_t /*length*/) const {
        return job.couplings[k];
    }
    __device__ void prefetch(int64_t k) const { prefetch_to_l1(job.couplings + k); }
    __device__ V finish(int row, V sum, bool /*scale*/) const { return job.settle(row, sum); }
};

}  // namespace

template <class I>
factor_schedule schedule_factor(const backend& gpu, core::sorted_pattern<I> a, factor_kind kind) {
    const auto lower = extract_triangle<I>(gpu, a, core::as_lower(uplo::lower, diag::unit, op::none));
    const buffer<core::depth> depths = find_depths(gpu, core::dependencies_of(lower));
    buffer<std::uint32_t> levels(gpu, 2 * a.rows), rows(gpu, a.rows);
    for_each(gpu, a.rows, [depth = depths.data(), level = levels.data(), row = rows.data()] __device__(int64_t i) {
        level[i] = depth[i].level;
        row[i] = static_cast<std::uint32_t>(i);
    });
    factor_schedule s{buffer<std::uint32_t>(gpu, a.rows), buffer<int64_t>(gpu, a.rows + 3), 0, buffer<int64_t>(gpu),
                      buffer<std::int32_t>(gpu)};
    // The places after the tasks' total take the two greatest lengths.
    int64_t* totals = s.first_tasks.data() + a.rows;
    gpu.fill_bytes(totals + 1, 0, 2 * sizeof(int64_t));
    sort_pairs(gpu, levels.data(), levels.data() + a.rows, rows.data(), s.rows.data(), a.rows,
               std::bit_width(static_cast<std::uint64_t>(a.rows)));

    for_each(gpu, a.rows + 1, [=, row = s.rows.data(), count = s.first_tasks.data()] __device__(int64_t slot) {
        count[slot] = slot < a.rows ? tasks_in_row(a, kind, row[slot]) : 0;
        if (slot == a.rows) return;
        const auto raise = [](int64_t* most, int64_t length) {
            if (length > *most)
                atomicMax(reinterpret_cast<unsigned long long*>(most), static_cast<unsigned long long>(length));
        };
        raise(totals + 1, a.end(slot) - a.begin(slot));
        raise(totals + 2, max(a.lower(slot).size(), a.upper(slot).size()));
    });
    exclusive_sum(gpu, s.first_tasks.data(), s.first_tasks.data(), a.rows + 1);
    const auto found = detail::read_value(gpu, reinterpret_cast<const std::array<int64_t, 3>*>(totals));
    s.tasks = found[0], s.longest_row = found[1], s.longest_side = found[2];
    if (s.tasks == a.rows) {
        s.first_tasks = buffer<int64_t>(gpu);
    } else if (kind == factor_kind::ilu0) {
        auto columns = extract_triangle<I>(gpu, a, core::as_lower(uplo::upper, diag::unit, op::transpose));
        s.column_offsets = std::move(columns.offsets);
        s.column_rows = std::move(columns.columns);
    }
    return s;
}

template <class V, class I>
void factor_rows(const backend& gpu, factor_schedule& schedule, const core::factor_job<V, I>& job) {
    buffer<awaited<V>> finished(gpu, job.a.rows + job.a.nnz + 1);  // and the ticket
    gpu.fill_bytes(finished.data(), not_yet_byte, finished.bytes());
    const launch_shape shape = threads_for(schedule.tasks * warp_size, recurrence::threads);
    auto* ticket = reinterpret_cast<unsigned*>(finished.end() - 1);
    if (schedule.tasks == job.a.rows)
        return launch(gpu, factor_kernel<V, I>, shape, job, schedule.rows.data(), finished.data(), ticket);
    const core::dependencies columns{job.a.rows, schedule.column_rows.size(), schedule.column_offsets.data(),
                                     schedule.column_rows.data()};
    launch(gpu, factor_with_long_rows<V, I>, shape, job, schedule.rows.data(), schedule.first_tasks.data(), columns,
           finished.data(), ticket);
}

template <class V>
void find_pivots(const backend& gpu, core::dependencies lower, const core::diagonal_recurrence<V>& job) {
    run_recurrence(gpu, lower, pivot_rule<V>{{}, job});
}

#define INSTANTIATE_SCHEDULE(I) template decltype(schedule_factor<I>) schedule_factor<I>;
TRIVET_FOR_EACH_INDEX(INSTANTIATE_SCHEDULE)
#define INSTANTIATE_PIVOTS(T) template decltype(find_pivots<core::native<T>>) find_pivots<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_PIVOTS)
#define INSTANTIATE(T, I) \
    template void factor_rows(const backend&, factor_schedule&, const core::factor_job<core::native<T>, I>&);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
