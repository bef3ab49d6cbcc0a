#include "gpu/convert/runs.hpp"

#include <array>

#include "gpu/launch.cuh"
#include "gpu/primitives.hpp"

namespace trivet::gpu {
namespace {

/// One thread takes a row or a run at about a microsecond for every few entries.
constexpr int longest_row = 32, longest_run = 8192, shortest_mean_run = 8;

}  // namespace

linked_runs find_linked_runs(const backend& gpu, core::dependencies g) {
    linked_runs none{0, buffer<std::int32_t>(gpu)};
    // A thread for each row does well while half of them are resident.
    const std::int64_t resident = std::int64_t{gpu.limits().resident_threads} * gpu.limits().multiprocessors;
    if (g.rows <= 2 * resident || g.entries > longest_row / 2 * g.rows) return none;

    // The last two are the number of runs, and whether a row or a run is too long.
    buffer<std::int32_t> runs_before(gpu, g.rows + 2), heads(gpu, g.rows + 1);
    std::int32_t* before = runs_before.data();
    gpu.fill_bytes(before + g.rows, 0, 2 * sizeof(std::int32_t));
    for_each(gpu, g.rows, [=] __device__(std::int64_t row) {
        before[row] = g.length(row) == 0 || g.columns[g.offsets[row + 1] - 1] != row - 1;
        if (g.length(row) > longest_row) before[g.rows + 1] = 1;
    });
    exclusive_sum(gpu, before, before, g.rows + 1);
    for_each(gpu, g.rows + 1, [=, head = heads.data()] __device__(std::int64_t row) {
        if (row == g.rows || before[row + 1] > before[row]) head[before[row]] = static_cast<std::int32_t>(row);
        if (row >= longest_run && before[row] == before[row - longest_run]) before[g.rows + 1] = 1;
    });
    const auto [count, too_long] = detail::read_value(gpu, reinterpret_cast<std::array<int, 2>*>(before + g.rows));
    if (too_long || count > g.rows / shortest_mean_run) return none;
    return {count, std::move(heads)};
}

}  // namespace trivet::gpu
