// Forward substitution on CPU threads, with no barrier between levels.
// Progress: strands of tasks are drawn from a counter in dependency order, so a thread waits only on strands that
//           another has started, however many threads there are. One that waits long gives up its core.
// Rounding: a row's sum has one order, so the bits do not depend on the threads.
#include "cpu/triangular/trsv.hpp"

#include <omp.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>

#include "cpu/shares.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::cpu {
namespace {

using std::int64_t;

constexpr int64_t entries_per_thread = 1 << 15;
/// Columns that share one pass over a row: a cache line of doubles.
constexpr int block_columns = 8;
/// The processor's own prefetch starts anew with each page.
constexpr int entries_ahead = 192;

/// Without `Tasks` there are no `slots`, and without `slot_rows` the slots are the rows.
template <class V, bool Tasks>
struct substitution {
    const int64_t* offsets;
    const std::int32_t* columns;
    const slot_shape* slots;
    const std::uint32_t* slot_rows;
    core::coefficients_view<V> m;
    core::trsv_operands<V> io;
    bool linked = false;

    /// Entry k is in column `origin + columns[k]`.
    struct row_view {
        int64_t row, origin, length;
        const std::int32_t* columns;
    };
    /// `entries` are the slot's.
    row_view row_in(int64_t slot, const V* entries) const {
        const std::int32_t* own = columns + (entries - m.entries);
        if (!Tasks) return {slot, 0, offsets[slot + 1] - offsets[slot], own};
        const slot_shape shape = slots[slot];
        const int64_t row = slot_rows ? slot_rows[slot] : slot;
        return {row, row, shape.length < slot_shape::too_long ? shape.length : offsets[slot + 1] - offsets[slot],
                own - shape.shared_from};
    }

    template <bool Linked, class Stride>
    void one_column(int64_t first, int64_t end, int64_t column, Stride stride) const {
        const V alpha = io.alpha.get(), *entries = m.entries + offsets[first];
        V* x = &io.x(0, column);
        V latest = 0;
        for (int64_t slot = first, latest_row = -1; slot < end; ++slot) {
            const row_view r = row_in(slot, entries);
            const auto unknown = [&, from = x + r.origin * stride](int64_t k) {
                return from[r.columns[k] * int64_t{stride}];
            };
            V sum = alpha * io.b(r.row, column);
            int64_t k = 0;
            if (r.length > 4) {
                __builtin_prefetch(entries + entries_ahead), __builtin_prefetch(entries + entries_ahead + r.length / 2);
                // Two sums halve the chain of additions. The latest unknowns, which come last, stay out of them.
                V other = 0;
                for (; r.length - k > 2; k += 2)
                    sum -= entries[k] * unknown(k), other -= entries[k + 1] * unknown(k + 1);
                sum += other;
            }
            for (; k + Linked < r.length; ++k) sum -= entries[k] * unknown(k);
            if (Linked && k < r.length)
                sum -= entries[k] * (r.origin + r.columns[k] == latest_row ? latest : unknown(k));
            x[r.row * stride] = latest = m.divide(sum, m.reciprocal(slot), slot);
            latest_row = r.row;
            entries += r.length;
        }
    }

    template <class Stride>
    void column_block(int64_t first, int64_t end, int64_t column, Stride stride) const {
        const V alpha = io.alpha.get(), *entries = m.entries + offsets[first];
        for (int64_t slot = first; slot < end; ++slot) {
            const row_view r = row_in(slot, entries);
            std::array<V, block_columns> sums;
            for (int c = 0; c < block_columns; ++c) sums[c] = alpha * io.b(r.row, column + c);
            for (int64_t k = 0; k < r.length; ++k, ++entries) {
                const V* x = &io.x(r.origin + r.columns[k], column);
                for (int c = 0; c < block_columns; ++c) sums[c] -= *entries * x[c * int64_t{stride}];
            }
            const V inverse = m.reciprocal(slot);
            for (int c = 0; c < block_columns; ++c) io.x(r.row, column + c) = m.divide(sums[c], inverse, slot);
        }
    }

    void operator()(int64_t first, int64_t end) const {
        constexpr std::integral_constant<int64_t, 1> adjacent;
        int64_t c = 0;
        for (; c + block_columns <= io.columns; c += block_columns)
            io.x.column_stride == 1 ? column_block(first, end, c, adjacent)
                                    : column_block(first, end, c, io.x.column_stride);
        for (; c < io.columns; ++c) {
            if (linked)
                one_column<true>(first, end, c, io.x.row_stride);
            else if (io.x.row_stride == 1)
                one_column<false>(first, end, c, adjacent);
            else
                one_column<false>(first, end, c, io.x.row_stride);
        }
    }
};

}  // namespace

void run_tasks(const backend& cpu, trsv_schedule& schedule, const std::function<void(int64_t, int64_t)>& solve_slots) {
    cpu.fill_bytes(schedule.done.data(), 0, schedule.done.bytes());
    struct alignas(128) {
        std::atomic<int64_t> next = 0;
    } tickets;
    const int threads = std::min(schedule.shape.threads, cpu.threads());
#pragma omp parallel num_threads(cpu.team(threads))
    for (int64_t strand = 0, seen_done = 0;
         omp_get_thread_num() < threads && (strand = tickets.next.fetch_add(1)) < schedule.strands.size() - 1;)
        for (int64_t t = schedule.strands[strand]; t < schedule.strands[strand + 1]; ++t) {
            const trsv_task& task = schedule.tasks[t];
            for (; seen_done < task.settled; ++seen_done) await(schedule.done[seen_done]);
            for (std::uint64_t rest = task.awaited; rest; rest &= rest - 1)
                await(schedule.done[task.latest - std::countr_zero(rest)]);
            solve_slots(task.first_slot, task.end_slot);
            std::atomic_ref(schedule.done[t]).store(1, std::memory_order_release);
        }
}

template <class V, class I>
void take_values(const backend& cpu, const core::value_gather<V, I>& gather) {
    std::uint32_t pivot = core::no_zero_pivot;
#pragma omp parallel num_threads(cpu.team_for(gather.entry_count + gather.diagonal_count, entries_per_thread))
    {
#pragma omp for nowait
        for (int64_t k = 0; k < gather.entry_count; ++k) gather.to.entries[k] = gather.entry(gather.sources[k]);
#pragma omp for nowait reduction(min : pivot)
        for (int64_t slot = 0; slot < gather.diagonal_count; ++slot)
            pivot = std::min(pivot, gather.take_diagonal(slot));
    }
    *gather.to.zero_pivot = pivot;
}

template <class V>
void trsv_solve(const backend& cpu, trsv_schedule& schedule, core::coefficients_view<V> m,
                const core::trsv_operands<V>& io) {
    const bool linked = schedule.shape.linked;
    if (schedule.tasks.size() > 0)
        return run_tasks(
            cpu, schedule,
            substitution<V, true>{schedule.offsets.data(), schedule.columns.data(), schedule.slots.data(),
                                  schedule.shape.in_order ? nullptr : schedule.slot_rows.data(), m, io, linked});

    const substitution<V, false> body{
        schedule.offsets.data(), schedule.columns.data(), nullptr, nullptr, m, io, linked};
    const int64_t rows = schedule.offsets.size() - 1;
    // The rows are for one thread, but blocks of columns can still go to several.
    const int64_t blocks = core::ceil_div(io.columns, block_columns);
    const int64_t work = (schedule.columns.size() + rows) * io.columns;
    const auto threads = static_cast<int>(std::min<int64_t>(blocks, cpu.threads_for(work, entries_per_thread)));
    if (threads == 1) return body(0, rows);
#pragma omp parallel for num_threads(cpu.team(threads))
    for (int64_t first = 0; first < io.columns; first += block_columns) {
        auto part = body;
        part.io = io.some_columns(first, std::min<int64_t>(block_columns, io.columns - first));
        part(0, rows);
    }
}

template <class V>
void solve_directly(const backend& /*cpu*/, core::dependencies pattern, core::coefficients_view<V> m,
                    const core::trsv_operands<V>& io) {
    if (*m.zero_pivot == core::no_zero_pivot)
        substitution<V, false>{pattern.offsets, pattern.columns, nullptr, nullptr, m, io}(0, pattern.rows);
}

#define INSTANTIATE_GATHER(T, I) template decltype(take_values<core::native<T>, I>) take_values<core::native<T>, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE_GATHER)

#define INSTANTIATE(T)                                                          \
    template decltype(trsv_solve<core::native<T>>) trsv_solve<core::native<T>>; \
    template decltype(solve_directly<core::native<T>>) solve_directly<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::cpu
