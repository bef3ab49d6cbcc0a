// Incomplete factorisations on CPU threads. A row needs the rows that forward substitution needs, so it has those
// tasks.
#include "cpu/factor/factor.hpp"

#include <omp.h>

#include <atomic>
#include <exception>

#include "cpu/factor/progress.hpp"
#include "cpu/triangular/triangle.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::cpu {
namespace {

using std::int64_t;

template <class V>
struct one_thread {
    static constexpr int lane = 0, lanes = 1;
    const V* values;
    V* pivots;

    static void sync() {}
    static V sum(V part) { return part; }
    V pivot(int64_t row) const { return pivots[row]; }
    V entry(int64_t position) const { return values[position]; }
    void publish(int64_t row, V pivot, int64_t /*begin*/, int64_t /*end*/) const { pivots[row] = pivot; }
};

template <class V, class I>
struct one_thread_on_blocks {
    using run = typename core::sorted_pattern<I>::run;
    static constexpr int lane = 0, lanes = 1, tile = core::few_numbers;
    const core::block_factor_job<V, I>& job;

    static void sync() {}
    V* receive(run blocks) const { return job.values + job.values_before(blocks.begin); }
    template <class Body>
    static void for_matches(const core::sorted_pattern<I>& a, run own, run other, const Body& body) {
        a.for_common(own, other, lane, lanes, [&](int64_t p, int64_t q) {
            body(1, [&](int /*n*/) { return core::block_match{p, q}; });
        });
    }
};

template <class V, class I>
void factor_row(const core::factor_job<V, I>& job, int64_t row) {
    job(row, one_thread<V>{job.values, job.pivots});
}
template <class V, class I>
void factor_row(const core::block_factor_job<V, I>& job, int64_t row) {
    job(row, job.values + job.values_before(job.a.begin(row)), one_thread_on_blocks<V, I>{job});
}

}  // namespace

template <class I>
factor_schedule schedule_factor(const backend& cpu, core::sorted_pattern<I> a, factor_kind /*kind*/) {
    // The schedule costs a few passes, which short rows do not repay.
    if (cpu.threads() == 1 || a.nnz < 10 * a.rows) return {};
    auto lower = extract_triangle<I>(cpu, a, core::as_lower(uplo::lower, diag::unit, op::none));
    trsv_schedule s = schedule_trsv(cpu, lower, 0);
    if (s.tasks.size() == 0) return {};
    s.offsets = buffer<int64_t>(cpu);
    s.columns = buffer<std::int32_t>(cpu);
    s.slots = buffer<slot_shape>(cpu);
    return {std::move(s)};
}

template <class Job>
void factor_rows(const backend& cpu, factor_schedule& schedule, const Job& job) {
    const std::uint32_t* rows = schedule.tasks ? schedule.tasks->slot_rows.data() : nullptr;
    // Once the monitor has thrown, the remaining tasks do nothing, so that no thread waits in vain.
    std::exception_ptr thrown;
    alignas(128) std::atomic<bool> cancelled = false;
    alignas(128) int64_t unreported = 0;
    const auto report = [&](int64_t slot) {
        unreported = 0;
        try {
            factor_progress(cpu).report(slot, job.a.rows);
        } catch (...) {
            thrown = std::current_exception();
            cancelled = true;
        }
    };
    const auto factor = [&, job, rows](int64_t first, int64_t end) {
        const bool reports = !rows || omp_get_thread_num() == 0;
        for (int64_t slot = first; slot < end && !cancelled.load(std::memory_order_relaxed); ++slot) {
            const int64_t row = rows ? rows[slot] : slot;
            factor_row(job, row);
            if (!reports) continue;
            unreported += job.a.end(row) - job.a.begin(row);
            if (unreported >= factor_progress::entries) report(slot + 1);
        }
    };
    schedule.tasks ? run_tasks(cpu, *schedule.tasks, factor) : factor(0, job.a.rows);
    if (thrown) std::rethrow_exception(thrown);
}

template <class V>
void find_pivots(const backend& cpu, core::dependencies lower, const core::diagonal_recurrence<V>& job) {
    buffer<V> inverses(cpu, lower.rows);
    for (int64_t row = 0; row < lower.rows; ++row) {
        V sum = job.pivots[row];
        for (int64_t k = lower.offsets[row]; k < lower.offsets[row + 1]; ++k)
            sum -= job.couplings[k] * inverses[lower.columns[k]];
        inverses[row] = job.settle(row, sum);
    }
}

#define INSTANTIATE_SCHEDULE(I) template decltype(schedule_factor<I>) schedule_factor<I>;
TRIVET_FOR_EACH_INDEX(INSTANTIATE_SCHEDULE)
#define INSTANTIATE_PIVOTS(T) template decltype(find_pivots<core::native<T>>) find_pivots<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_PIVOTS)
#define INSTANTIATE(T, I)                                                                                     \
    template void factor_rows(const backend&, factor_schedule&, const core::factor_job<core::native<T>, I>&); \
    template void factor_rows(const backend&, factor_schedule&, const core::block_factor_job<core::native<T>, I>&);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::cpu
