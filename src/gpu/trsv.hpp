// Substitution on a GPU; docs/trsv.md explains the method.
#pragma once

#include <cstddef>
#include <tuple>

#include "core/trsv.hpp"
#include "gpu/backend.hpp"

namespace trivet::gpu {

/// What one warp solves at once: independent rows in consecutive slots, each on 1, 2, 4 ... 32 lanes, the widest first.
/// The lanes' first entries are stored together, then their second, and so on, with no padding.
struct alignas(16) slice {
    static constexpr int lane_entries = 4;
    /// A longer row is cut into pieces, whose partial sums take slots of their own.
    static constexpr int most_entries = 32 * lane_entries;
    /// A step is the slices of a tile that may run together. It waits for the whole step before it.
    static constexpr int most_in_step = 32;

    std::uint64_t first_entry : 40;
    std::uint64_t lanes : 6;     ///< that have an entry
    std::uint64_t step : 7;      ///< counted in the tile, and wrapping
    std::uint64_t arrivals : 6;  ///< they add up to `most_in_step` over a step
    std::uint64_t widest : 3;    ///< log2 of the first row's lanes
    std::uint32_t first_slot, first_export;
    std::uint32_t heads;                    ///< the lanes that start a row
    std::uint32_t holds[lane_entries - 1];  ///< the lanes that have a second, third and fourth entry
};

/// Marks, among `slot_rows`, an unknown that some row reads from global memory.
inline constexpr std::uint32_t exported_bit = ~core::row_bits;

struct trsv_schedule {
    struct {
        std::int64_t levels = 0, exports = 0;
        int threads = 0;
        int ring = 0;  ///< how many of its latest unknowns a tile keeps in shared memory; a power of two
    } shape;
    buffer<slice> slices;
    buffer<std::int32_t> tile_offsets;  ///< a tile is the run of slices that one block solves
    /// Where an entry's unknown is: an export if not negative, else the complement of a place in the ring.
    buffer<std::int32_t> codes;
    buffer<std::uint32_t> slot_rows;
    /// Two sets of exports. A solve fills one and clears the other, so the next needs no pass to prepare it.
    buffer<std::byte> exports;
    buffer<std::uint32_t> ticket;

    explicit trsv_schedule(const context& ctx)
        : slices(ctx), tile_offsets(ctx), codes(ctx), slot_rows(ctx), exports(ctx), ticket(ctx) {}
    auto buffers() { return std::tie(slices, tile_offsets, codes, slot_rows, exports, ticket); }
};

/// Leaves the sources and the diagonal of `t` in the order of the schedule. Waits.
template <class I>
trsv_schedule schedule_trsv(const backend& gpu, core::triangle<I>& t, int value_bytes);

template <class V, class I>
void take_values(const backend& gpu, const core::value_gather<V, I>& gather);

template <class V>
void trsv_solve(const backend& gpu, trsv_schedule& schedule, core::coefficients_view<V> m,
                const core::trsv_operands<V>& io);

/// Solves one column with no schedule. Does nothing after a zero pivot.
template <class V>
void solve_directly(const backend& gpu, core::dependencies pattern, core::coefficients_view<V> m,
                    const core::trsv_operands<V>& io);

buffer<core::depth> find_depths(const backend& gpu, core::dependencies pattern);

}  // namespace trivet::gpu
