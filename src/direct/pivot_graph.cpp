#include "direct/pivot_graph.hpp"

#include <mutex>
#include <numeric>

#include "core/front/value_steps.hpp"

namespace trivet::direct {
namespace {

struct lone_entry {
    int32_t row, column, position;
};

/// It searches for the mirrors that are not `known`, or whose rows have moved.
pivot_graph build(const host& on, core::pattern<int32_t> a, std::span<const int32_t> row_of, const int32_t* known,
                  std::span<const char> lost) {
    const auto n = static_cast<int32_t>(a.rows);
    const auto row = [&](int32_t node) { return row_of.empty() ? node : row_of[node]; };
    const auto is_lost = [&](int32_t k) { return !lost.empty() && k != none && lost[k]; };
    buffer<int64_t> offsets(on, int64_t{n} + 1);
    const bool knows_all = known && row_of.empty() && lost.empty();
    buffer<int32_t> searched(on, knows_all ? 0 : a.nnz), diagonal(on, n);
    const int32_t* mirrors = knows_all ? known : searched.data();
    const auto find_mirror = [&](int32_t i, int32_t j, int32_t k) {
        if (knows_all) return known[k];
        const int32_t mirror = known && row(i) == i && row(j) == j ? known[k] : core::position_of(a, row(j), i);
        return searched[k] = is_lost(mirror) ? none : mirror;
    };
    std::vector<std::vector<lone_entry>> lone;
    std::mutex one_at_a_time;
    on.for_ranges(n, a.nnz, [&](int32_t first, int32_t end) {
        std::vector<lone_entry> found;
        for (int32_t i = first; i < end; ++i) {
            const int32_t start = a.offsets[row(i)], stop = a.offsets[row(i) + 1];
            diagonal[i] = none;
            int32_t absent = 0;
            for (int32_t k = start; k < stop; ++k) {
                const int32_t j = a.indices[k];
                if (j == i)
                    diagonal[i] = k;
                else if (is_lost(k))
                    ++absent;
                else if (find_mirror(i, j, k) == none)
                    found.push_back({i, j, k});
            }
            offsets[i + 1] = stop - start - (diagonal[i] != none) - absent;
        }
        const std::scoped_lock lock(one_at_a_time);
        if (!found.empty()) lone.push_back(std::move(found));
    });
    std::ranges::sort(lone, {}, [](const auto& part) { return part.front().row; });
    int64_t unmirrored = 0;
    for (const auto& part : lone)
        for (const lone_entry& entry : part) ++offsets[entry.column + 1], ++unmirrored;
    offsets[0] = 0;
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());

    const int64_t edges = offsets[n];
    pivot_graph g{std::move(offsets),         buffer<int32_t>(on, edges), buffer<int32_t>(on, edges),
                  buffer<int32_t>(on, edges), std::move(diagonal),        unmirrored};
    buffer<int64_t> next(on, unmirrored > 0 ? n : 0);
    on.for_ranges(n, a.nnz, [&](int32_t first, int32_t end) {
        for (int32_t i = first; i < end; ++i) {
            int64_t e = g.offsets[i];
            for (int32_t k = a.offsets[row(i)], stop = a.offsets[row(i) + 1]; k < stop; ++k)
                if (a.indices[k] != i && !is_lost(k))
                    g.neighbours[e] = a.indices[k], g.along[e] = k, g.against[e++] = mirrors[k];
            if (unmirrored > 0) next[i] = e;
        }
    });
    for (const auto& part : lone)
        for (const lone_entry& entry : part) {
            const int64_t e = next[entry.column]++;
            g.neighbours[e] = entry.row, g.along[e] = none, g.against[e] = entry.position;
        }
    return g;
}

}  // namespace

pivot_graph graph_of(const host& on, core::pattern<int32_t> a) { return build(on, a, {}, nullptr, {}); }

pivot_graph graph_of(const host& on, const stored_pattern& a, std::span<const int32_t> row_of,
                     std::span<const char> lost) {
    buffer<int32_t> copy(on);
    return build(on, a.on_host(), row_of, on.fetch(a.mirrors().data(), a.entries(), copy), lost);
}

}  // namespace trivet::direct
