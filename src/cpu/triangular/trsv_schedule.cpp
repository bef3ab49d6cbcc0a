// Cuts a triangle into tasks for CPU threads. Best is a pipeline that keeps the order of the rows. Otherwise they are
// put in bands by their depth, and a band is cut in row order, so that a task streams through runs of consecutive rows.
// Two kinds of band are tried, and the task graph says which is faster, if either beats one thread.
#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "cpu/triangular/trsv.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::cpu {
namespace {

using std::int32_t;
using std::int64_t;

// Work is counted in entries, each about a nanosecond.
constexpr int64_t row_work = 3;
constexpr int64_t handover_work = 400;  // a ticket, a flag and some unknowns, each from another core's cache
constexpr int64_t wake_work = 20000;
constexpr int64_t smallest_task = 2000, largest_task = 32000;
/// A pipeline keeps the pace of its slowest thread. With many, that costs more than its streams gain.
constexpr int longest_pipeline = 16;
/// Its tasks take no tickets, and the smaller they are, the sooner all threads have started.
constexpr int64_t smallest_in_pipeline = 1000;

std::span<const int32_t> columns_of(core::dependencies g, int64_t row) {
    return {g.columns + g.offsets[row], g.columns + g.offsets[row + 1]};
}

int64_t total_work(core::dependencies g) { return g.entries + row_work * g.rows; }

std::vector<core::depth> find_depths(core::dependencies g) {
    std::vector<core::depth> depths(g.rows);
    for (int64_t row = 0; row < g.rows; ++row) {
        core::depth d{};
        for (const int32_t c : columns_of(g, row)) d.follow(depths[c], core::depth::leaves_line(row, c, g.length(row)));
        depths[row] = d;
    }
    return depths;
}

struct partition {
    struct task {
        int64_t first, end, work;  ///< in `order`
        int64_t start = 0;         ///< on unlimited threads; 0 in a pipeline, which keeps its order
        int32_t trails = -1;       ///< in a pipeline, the latest task of the strand before that it depends on
    };
    std::vector<int32_t> order, task_of;
    std::vector<task> tasks;
    std::vector<int32_t> strands;  ///< of a pipeline, as offsets into `tasks`
    int64_t span = 0;              ///< of a pipeline, on the threads that it was cut for

    int64_t time(core::dependencies g, int threads) const {
        return std::max(span, (total_work(g) + handover_work * std::ssize(tasks)) / threads) + wake_work;
    }
};

void time_tasks(core::dependencies g, partition& p) {
    std::vector<int64_t> finish(p.tasks.size());
    for (std::size_t t = 0; t < p.tasks.size(); ++t) {
        partition::task& task = p.tasks[t];
        for (int64_t k = task.first; k < task.end; ++k)
            for (const int32_t c : columns_of(g, p.order[k])) task.start = std::max(task.start, finish[p.task_of[c]]);
        finish[t] = task.start + task.work + handover_work;
        p.span = std::max(p.span, finish[t]);
    }
}

/// `band_of` is below `bands`, and never falls along a dependency. A band gives about `cuts` tasks.
template <class Band>
partition cut_bands(core::dependencies g, int64_t bands, Band band_of, int64_t cuts) {
    std::vector<int64_t> next(bands), work(bands);
    for (int64_t row = 0; row < g.rows; ++row) ++next[band_of(row)], work[band_of(row)] += g.length(row) + row_work;
    std::exclusive_scan(next.begin(), next.end(), next.begin(), int64_t{0});
    partition p{std::vector<int32_t>(g.rows), std::vector<int32_t>(g.rows), {}, {}};
    for (int32_t row = 0; row < g.rows; ++row) p.order[next[band_of(row)]++] = row;

    for (int64_t k = 0, last_band_work = 0; k < g.rows; ++k) {
        const int32_t row = p.order[k];
        const int64_t band_work = work[band_of(row)];
        const int64_t grain = std::clamp(band_work / cuts, smallest_task, largest_task);
        bool cut = k == 0;
        if (!cut) {
            const int32_t previous = p.order[k - 1];
            const int64_t held = p.tasks.back().work;
            const bool chained = previous == row - 1 && g.length(row) > 0 && columns_of(g, row).back() == previous;
            if (band_of(previous) != band_of(row))  // bands too small to share out follow one another in one task
                cut = std::max(band_work, last_band_work) > smallest_task || held >= largest_task;
            else
                cut = band_work > smallest_task && held >= (chained ? 4 * grain : grain);
        }
        if (cut) p.tasks.push_back({k, k, 0});
        ++p.tasks.back().end;
        p.tasks.back().work += g.length(row) + row_work;
        p.task_of[row] = static_cast<int32_t>(p.tasks.size() - 1);
        last_band_work = band_work;
    }
    time_tasks(g, p);
    return p;
}

/// The rows that start the planes of a mesh: they depend only on rows far before them.
std::vector<int64_t> plane_starts(core::dependencies g) {
    int64_t reach = 0;
    for (int64_t row = 0; row < g.rows; ++row)
        if (g.length(row) > 0) reach = std::max(reach, row - columns_of(g, row).front());
    std::vector<int64_t> starts{0};
    for (int64_t row = 1; row < g.rows; ++row)
        if (2 * (row - starts.back()) > reach && (g.length(row) == 0 || 2 * (row - columns_of(g, row).back()) > reach))
            starts.push_back(row);
    starts.push_back(g.rows);
    return starts;
}

/// A thread takes a whole plane, a little behind the thread that has the plane before. So it reads everything in long
/// streams, and most unknowns from its own cache. Gives up if the threads would idle for over a quarter of the time,
/// which is about what short streams cost.
std::optional<partition> cut_pipeline(core::dependencies g, int64_t line_levels, int threads) {
    if (threads > longest_pipeline) return {};
    const std::vector<int64_t> starts = plane_starts(g);
    const int64_t planes = std::ssize(starts) - 1, total = total_work(g);
    const int64_t grain = std::clamp(total / planes / (8 * threads), smallest_in_pipeline, largest_task);
    // Where a plane is one line, every unknown would pass to another core at once.
    if (planes < threads || planes >= line_levels) return {};
    partition p{std::vector<int32_t>(g.rows), std::vector<int32_t>(g.rows), {}, {0}};
    std::iota(p.order.begin(), p.order.end(), 0);
    std::vector<int64_t> finish;
    for (int64_t plane = 0, row = 0; plane < planes; ++plane) {
        const int64_t first = starts[plane], end = starts[plane + 1], before = starts[std::max<int64_t>(plane - 1, 0)];
        int64_t time = plane < threads ? 0 : finish[p.strands[plane - threads + 1] - 1];
        while (row < end) {
            partition::task task{row, row, 0};
            int64_t latest = -1;
            for (; row < end && task.work < grain; task.end = ++row) {
                for (const int32_t c : columns_of(g, row)) {
                    if (c < before) return {};
                    if (c < first) latest = std::max<int64_t>(latest, c);
                }
                task.work += g.length(row) + row_work;
                p.task_of[row] = static_cast<int32_t>(p.tasks.size());
            }
            if (latest >= 0)
                task.trails = p.task_of[latest], time = std::max(time, finish[task.trails] + handover_work);
            finish.push_back(time += task.work);
            p.tasks.push_back(task);
        }
        if (time * threads > total * 4 / 3) return {};
        p.span = std::max(p.span, time);
        p.strands.push_back(static_cast<int32_t>(p.tasks.size()));
    }
    return p;
}

partition best_partition(core::dependencies g, const std::vector<core::depth>& depths, int64_t levels, int threads) {
    const int64_t line_levels = std::ranges::max(depths, {}, &core::depth::line_level).line_level + 1;
    if (std::optional<partition> pipeline = cut_pipeline(g, line_levels, threads)) return std::move(*pipeline);

    // Wavefronts of whole lines: the tasks of a band are independent.
    const auto line_level = [&](int64_t row) { return depths[row].line_level; };
    partition by_lines = cut_bands(g, line_levels, line_level, int64_t{2} * threads);
    if (by_lines.span * threads <= total_work(g) * 5 / 4) return by_lines;

    // Too few lines at a time, as in two dimensions: thick bands of levels, each a little behind the one before.
    const int64_t bands = int64_t{4} * threads, thickness = core::ceil_div(levels, bands);
    const auto level_band = [&](int64_t row) { return depths[row].level / thickness; };
    partition by_levels = cut_bands(g, bands, level_band, bands);
    return by_levels.time(g, threads) < by_lines.time(g, threads) ? std::move(by_levels) : std::move(by_lines);
}

class recent_lists {
public:
    /// How far before `list` an equal one starts; 0 if none is known.
    std::uint16_t distance_to_twin(std::span<const int32_t> list) {
        const auto sum = static_cast<std::uint32_t>(std::accumulate(list.begin(), list.end(), int64_t{0}));
        std::span<const int32_t>& known = by_hash_[sum * 0x9e3779b9U >> 26];
        if (list.empty() || !std::ranges::equal(list, known) || list.data() - known.data() > UINT16_MAX) known = list;
        return static_cast<std::uint16_t>(list.data() - known.data());
    }

private:
    std::array<std::span<const int32_t>, 64> by_hash_;
};

/// Lays the tasks out by their earliest start. Outside a pipeline, each is a strand of its own.
template <class I>
void pack(const backend& cpu, const partition& p, core::triangle<I>& t, trsv_schedule& s) {
    const core::dependencies g = core::dependencies_of(t);
    const int64_t count = std::ssize(p.tasks);
    std::vector<int64_t> task_at(count), ticket_of(count), first_entry(count);
    std::iota(task_at.begin(), task_at.end(), 0);
    std::ranges::stable_sort(task_at, {}, [&](int64_t task) { return p.tasks[task].start; });

    s.tasks = buffer<trsv_task>(cpu, count);
    const bool pipeline = !p.strands.empty();
    s.strands = buffer<int32_t>(cpu, pipeline ? std::ssize(p.strands) : count + 1);
    std::iota(s.strands.begin(), s.strands.end(), 0);
    std::ranges::copy(p.strands, s.strands.begin());
    s.done = buffer<std::uint8_t>(cpu, count);
    for (int64_t ticket = 0, slot = 0, entry = 0; ticket < count; ++ticket) {
        const partition::task& task = p.tasks[task_at[ticket]];
        const int64_t rows = task.end - task.first;
        ticket_of[task_at[ticket]] = ticket;
        s.tasks[ticket] = {slot, slot + rows, pipeline ? task.trails : static_cast<int32_t>(ticket - 1)};
        first_entry[ticket] = entry;
        slot += rows;
        entry += task.work - row_work * rows;
    }

    s.offsets = buffer<int64_t>(cpu, g.rows + 1);
    s.columns = buffer<int32_t>(cpu, g.entries);
    s.slots = buffer<slot_shape>(cpu, g.rows);
    s.shape.in_order = pipeline;
    s.slot_rows = buffer<std::uint32_t>(cpu, g.rows);
    buffer<I> sources(cpu, g.entries), diagonal(cpu, t.diagonal.size());
    s.offsets[g.rows] = g.entries;
#pragma omp parallel for num_threads(cpu.team(s.shape.threads)) schedule(dynamic, 16)
    for (int64_t ticket = 0; ticket < count; ++ticket) {
        trsv_task& task = s.tasks[ticket];
        const int32_t* rows = p.order.data() + p.tasks[task_at[ticket]].first;
        recent_lists lists;
        for (int64_t slot = task.first_slot, entry = first_entry[ticket]; slot < task.end_slot; ++slot) {
            const int32_t row = *rows++;
            s.slot_rows[slot] = row;
            s.offsets[slot] = entry;
            if (diagonal.size() > 0) diagonal[slot] = t.diagonal[row];
            for (int64_t k = g.offsets[row]; k < g.offsets[row + 1]; ++k, ++entry) {
                s.columns[entry] = g.columns[k] - row;
                sources[entry] = t.sources[k];
                const int64_t other = ticket_of[p.task_of[g.columns[k]]], back = task.latest - other;
                if (back >= trsv_task::window)
                    task.settled = std::max(task.settled, static_cast<int32_t>(other + 1));
                else if (back >= 0)
                    task.awaited |= std::uint64_t{1} << back;
            }
            s.slots[slot] = {static_cast<std::uint16_t>(std::min<int64_t>(g.length(row), slot_shape::too_long)),
                             lists.distance_to_twin({s.columns.data() + s.offsets[slot], s.columns.data() + entry})};
        }
    }
    t.sources = std::move(sources);
    t.diagonal = std::move(diagonal);
}

}  // namespace

template <class I>
trsv_schedule schedule_trsv(const backend& cpu, core::triangle<I>& t, int /*value_bytes*/) {
    trsv_schedule s(cpu);
    const core::dependencies g = core::dependencies_of(t);
    const std::vector<core::depth> depths = find_depths(g);
    if (g.rows > 0) s.shape.levels = std::ranges::max(depths, {}, &core::depth::level).level + 1;
    int64_t links = 0;
    for (int64_t row = 1; row < g.rows; ++row) links += g.length(row) > 0 && columns_of(g, row).back() == row - 1;
    s.shape.linked = links > 5 * (g.rows - links);

    if (const int threads = cpu.threads_for(total_work(g), wake_work); threads > 1) {
        const partition p = best_partition(g, depths, s.shape.levels, threads);
        if (p.time(g, threads) < total_work(g) * 3 / 4) {
            s.shape.threads = static_cast<int>(std::min<int64_t>(threads, 2 * core::ceil_div(total_work(g), p.span)));
            pack(cpu, p, t, s);
            return s;
        }
    }
    s.offsets = std::move(t.offsets);
    s.columns = std::move(t.columns);
    return s;
}

#define INSTANTIATE(I) template decltype(schedule_trsv<I>) schedule_trsv<I>;
TRIVET_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace trivet::cpu
