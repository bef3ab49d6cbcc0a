#pragma once

#include <functional>
#include <tuple>

#include "core/triangular/trsv.hpp"
#include "runtime/cpu.hpp"

namespace trivet::cpu {

/// A run of slots that one thread solves in order.
struct trsv_task {
    static constexpr int window = 64;

    std::int64_t first_slot, end_slot;
    /// It waits for task `latest - k` if bit k of `awaited` is set, and for all tasks before `settled`.
    std::int32_t latest, settled = 0;
    std::uint64_t awaited = 0;
};

/// All that a task reads of most slots' places.
struct slot_shape {
    static constexpr std::uint16_t too_long = UINT16_MAX;
    std::uint16_t length, shared_from;
};

struct trsv_schedule {
    struct {
        std::int64_t levels = 0;
        int threads = 1;
        /// Nearly every row ends in the one just before it, whose result is then kept in a register. That saves about
        /// eight cycles, and a row that breaks the habit costs some forty in mispredictions.
        bool linked = false;
        /// Each row is in the slot of its own number.
        bool in_order = true;
    } shape;
    buffer<std::int64_t> offsets;  ///< by slot
    /// With tasks, columns count from their row, and a slot's lie `shared_from` places before its offset. So the rows
    /// of a stencil share a few lists, which spares a third of their bytes.
    buffer<std::int32_t> columns;
    buffer<slot_shape> slots;
    buffer<std::uint32_t> slot_rows;  ///< empty for one thread, which takes the rows as they come
    buffer<trsv_task> tasks;
    buffer<std::int32_t> strands;  ///< offsets into `tasks`; a thread draws a whole strand
    buffer<std::uint8_t> done;

    explicit trsv_schedule(const context& ctx)
        : offsets(ctx), columns(ctx), slots(ctx), slot_rows(ctx), tasks(ctx), strands(ctx), done(ctx) {}
    auto buffers() { return std::tie(offsets, columns, slots, slot_rows, tasks, strands, done); }
};

/// Takes the pattern out of `t`, and leaves its sources and its diagonal in the order of the schedule.
template <class I>
trsv_schedule schedule_trsv(const backend& cpu, core::triangle<I>& t, int value_bytes);

/// Calls solve_slots(first, end) for each task, after the tasks that it depends on.
void run_tasks(const backend& cpu, trsv_schedule& schedule,
               const std::function<void(std::int64_t, std::int64_t)>& solve_slots);

template <class V, class I>
void take_values(const backend& cpu, const core::value_gather<V, I>& gather);

template <class V>
void trsv_solve(const backend& cpu, trsv_schedule& schedule, core::coefficients_view<V> m,
                const core::trsv_operands<V>& io);

/// Solves one column with no schedule. Does nothing after a zero pivot.
template <class V>
void solve_directly(const backend& cpu, core::dependencies pattern, core::coefficients_view<V> m,
                    const core::trsv_operands<V>& io);

}  // namespace trivet::cpu
