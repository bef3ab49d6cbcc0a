// Substitution on a GPU; docs/trsv.md explains the method.
#pragma once

#include <array>
#include <cstddef>
#include <tuple>

#include "core/triangular/trsv.hpp"
#include "runtime/gpu.hpp"

namespace trivet::gpu {

/// A slot is the work of one lane: a fixed number of entries, padded if need be. A row takes as many consecutive slots
/// as it needs, and the first is its own. These are the numbers of entries that a schedule chooses from.
inline constexpr std::array<int, 4> slot_sizes{2, 3, 4, 7};

/// More would not fit in a thread's registers.
TRIVET_HD constexpr int largest_slot(int value_bytes) { return value_bytes > 8 ? 4 : 7; }

/// Beside longer slots, the writes of x cost too little to be worth sorting.
inline constexpr int largest_sorted_slot = 3;

/// Calls body.template operator()<Size>(), for one of the sizes that V may have.
template <class V, std::size_t Choice = 0, class Body>
void with_slot_size(int slot_size, Body body) {
    constexpr int size = slot_sizes[Choice];
    if constexpr (size < largest_slot(sizeof(V)))
        if (slot_size != size) return with_slot_size<V, Choice + 1>(slot_size, body);
    body.template operator()<size>();
}

/// Slots are stored 32 at a time: their first entries, then their second, and so on.
TRIVET_HD std::uint64_t entry_place(std::uint32_t slot, int entry, int slot_size) {
    return std::uint64_t{slot & ~31U} * slot_size + slot % 32 + 32 * entry;
}

// Among `slot_rows`: a slot that continues a row, the first slot of a piece of a long row, and the mark of an unknown
// that some row reads from global memory.
inline constexpr std::uint32_t row_goes_on = core::row_bits - 1, piece_of_row = core::row_bits;
inline constexpr std::uint32_t exported_bit = ~core::row_bits;

/// What one warp solves at once: up to 32 slots, of whole rows that do not depend on one another.
struct alignas(16) slice {
    /// A step is the slices of a tile that may run together. It waits for the whole step before it.
    static constexpr int most_in_step = 32;

    std::uint32_t first_slot, first_export;
    std::uint32_t step;    ///< counted in the tile
    std::uint32_t counts;  ///< a byte each for the three below

    TRIVET_HD int slots() const { return static_cast<int>(counts & 0xff); }
    /// The slots of its widest row.
    TRIVET_HD int widest() const { return static_cast<int>(counts >> 8 & 0xff); }
    /// They add up to `most_in_step` over a step.
    TRIVET_HD unsigned arrivals() const { return counts >> 16; }
};

struct trsv_schedule {
    struct {
        std::int64_t rows = 0, pieces = 0, levels = 0, steps = 0, exports = 0;
        bool by_levels = false;
        int slot_size = 0;
        int threads = 0;
        int ring = 0;  ///< how many of its latest slots a tile keeps in shared memory; a power of two
        int write_delay = 0;
    } shape;
    buffer<slice> slices;
    buffer<std::int32_t> tile_offsets;  ///< a tile is the run of slices that one block solves
    /// Where an entry's unknown is: a place in the ring plus 1, or the complement of an export. Padding is 0.
    buffer<std::int32_t> codes;
    buffer<std::uint32_t> slot_rows;
    /// A step's rows lie far apart in x, but next to those of the following steps. So a slot may write, in place of its
    /// own unknown, the one whose place in the ring stands here `write_delay` slots before it. Within a window of
    /// slots, these places follow the rows' numbers. Empty where that would not pay.
    buffer<std::uint16_t> write_order;
    /// Two sets of exports. A solve fills one and clears the other, so the next needs no pass to prepare it.
    buffer<std::byte> exports;
    buffer<std::uint32_t> ticket;

    explicit trsv_schedule(const context& ctx)
        : slices(ctx), tile_offsets(ctx), codes(ctx), slot_rows(ctx), write_order(ctx), exports(ctx), ticket(ctx) {}
    auto buffers() { return std::tie(slices, tile_offsets, codes, slot_rows, write_order, exports, ticket); }
};

/// Leaves the sources and the diagonal of `t` in the order of the schedule. Waits.
template <class I>
trsv_schedule schedule_trsv(const backend& gpu, core::triangle<I>& t, int value_bytes);

template <class V, class I>
void take_values(const backend& gpu, const core::value_gather<V, I>& gather);

template <class V>
void trsv_solve(const backend& gpu, trsv_schedule& schedule, core::coefficients_view<V> m,
                const core::trsv_operands<V>& io);

/// For a schedule that follows wide levels.
template <class V>
void solve_side_by_side(const backend& gpu, const trsv_schedule& schedule, core::coefficients_view<V> m,
                        const core::trsv_operands<V>& io);

/// Solves one column with no schedule. Does nothing after a zero pivot.
template <class V>
void solve_directly(const backend& gpu, core::dependencies pattern, core::coefficients_view<V> m,
                    const core::trsv_operands<V>& io);

buffer<core::depth> find_depths(const backend& gpu, core::dependencies pattern);

}  // namespace trivet::gpu
