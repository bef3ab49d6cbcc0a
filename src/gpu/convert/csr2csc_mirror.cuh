// The path of csr2csc.cu for a symmetric pattern with ascending rows, as meshes and undirected graphs have. The result
// has the same pattern, and each value comes from the entry's mirror. Finding every mirror is also the proof.
#pragma once

#include "gpu/convert/csr2csc_tile.cuh"

namespace trivet::gpu::transposing {

constexpr int mirror_threads = 256, mirror_items = 4;
/// On a multiprocessor. With more, the rows that they look into no longer stay in its cache.
constexpr int mirror_blocks = 4;

template <class I>
struct mirroring {
    core::transposition<I> job;
    const I* first_rows;
    route* taken;
    route otherwise;
    /// The rows farther away than this are not in L2, and looking into them costs more than sorting.
    I reach;
};

/// Sets places[i] to the position of column wanted[i], from low[i] and below high[i]. It comes as a guess. Returns
/// false if one is not found.
template <int Items, class I>
__device__ bool find_columns(const I* indices, const I (&wanted)[Items], I (&low)[Items], I (&high)[Items],
                             I (&places)[Items]) {
    bool found_all = true;
    for (bool searching = true; searching;) {
        searching = false;
        I held[Items];
#pragma unroll
        for (int i = 0; i < Items; ++i) held[i] = low[i] < high[i] ? indices[places[i]] : wanted[i];
#pragma unroll
        for (int i = 0; i < Items; ++i) {
            // Distinct columns lie no more places apart than they differ.
            const I gap = wanted[i] - held[i], at = places[i];
            if (gap == 0) {
                low[i] = high[i];
                continue;
            }
            if (gap > 0)
                low[i] = at + 1, high[i] = low[i] + min(high[i] - low[i], gap);
            else
                high[i] = at, low[i] = max(low[i], at + gap);
            places[i] = low[i] + (high[i] - low[i]) / 2;
            searching |= low[i] < high[i];
            found_all &= low[i] < high[i];
        }
    }
    return found_all;
}

/// A warp converts the entries from `first` on. Returns false if they are unfit for this path.
template <int Items, class I>
__device__ bool mirror_entries(const mirroring<I>& m, I first) {
    const core::pattern<I>& a = m.job.a;
    const int last = static_cast<int>(min(I{Items * warp_size}, static_cast<I>(a.nnz) - first)) - 1;
    const auto position = [&](int i) { return first + min(i * warp_size + lane_index(), last); };
    I columns[Items], rows[Items], low[Items], high[Items], places[Items];
#pragma unroll
    for (int i = 0; i < Items; ++i) columns[i] = a.indices[position(i)] - a.base;
    const I* bounds = m.first_rows + first / segment;
    find_rows(
        a.offsets, bounds[0], bounds[1], [&](int i) { return position(i) + a.base; }, rows);

    bool fits = true;
    int far = 0;
#pragma unroll
    for (int i = 0; i < Items; ++i) {
        const I before = position(i) + a.base - a.offsets[rows[i]];
        low[i] = a.offsets[columns[i]] - a.base, high[i] = a.offsets[columns[i] + 1] - a.base;
        fits &= low[i] < high[i] && (before == 0 || a.indices[position(i) - 1] - a.base < columns[i]);
        far += max(columns[i] - rows[i], rows[i] - columns[i]) > m.reach;
        places[i] = max(high[i] - 1 - before, low[i]);  // right for a stencil
        rows[i] += a.base;
    }
    if (!__all_sync(full_warp, fits) || 4 * sum_over_lanes(far) > 3 * Items * warp_size) return false;
#pragma unroll
    for (int i = 0; i < Items; ++i) __stcs(m.job.indices + position(i), columns[i] + m.job.base);
    if (!__all_sync(full_warp, find_columns(a.indices, rows, low, high, places))) return false;

    with_carrier(m.job.values, [&]<class Carrier>(Carrier c) {
        typename Carrier::word words[Items][c.words];
#pragma unroll
        for (int i = 0; i < Items; ++i) c.read(words[i], places[i]);
#pragma unroll
        for (int i = 0; i < Items; ++i)
            for (int w = 0; w < c.words; ++w) __stcs(c.to + std::int64_t{position(i)} * c.words + w, words[i][w]);
    });
    return true;
}

template <class I>
__global__ void TRIVET_LAUNCH_BOUNDS(mirror_threads, sizeof(I) > 4 ? 3 : 5) mirror(mirroring<I> m) {
    constexpr int each = mirror_items * warp_size;
    static_assert(segment % each == 0);
    follow_previous_kernel();
    const std::int64_t threads = std::int64_t{gridDim.x} * mirror_threads;
    for (std::int64_t first = thread_index() / warp_size * each; first < m.job.a.nnz; first += threads * mirror_items) {
        const bool given_up = current(m.taken) != route::mirror;
        if (const std::int64_t next = first + threads * mirror_items + 8 * lane_index();
            8 * lane_index() < each && next < m.job.a.nnz)
            prefetch(m.job.a.indices + next);
        if (!mirror_entries<mirror_items>(m, static_cast<I>(first))) return switch_to(m.taken, m.otherwise);
        if (__any_sync(full_warp, given_up)) return;
    }
    for (std::int64_t row = thread_index(); row <= m.job.a.rows; row += threads)
        m.job.offsets[row] = m.job.a.offsets[row] - m.job.a.base + m.job.base;
}

}  // namespace trivet::gpu::transposing
