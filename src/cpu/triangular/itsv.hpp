#pragma once

#include "core/triangular/itsv.hpp"
#include "runtime/cpu.hpp"

namespace trivet::cpu {

/// The pattern of N in blocks of 64 rows. A column is kept as its distance from the diagonal if all fit in 16 bits, and
/// otherwise as it is.
///
/// A block is a list of records, shortest first, so that the ends of their loops are predictable. A record is one row,
/// or a bundle: eight consecutive rows with the same distances, as a stencil or a band has them. A bundle stores the
/// distances once and interleaves the values, so that SIMD lanes take its rows with no gather.
struct sweep_layout {
    std::int64_t rows;
    /// -1 if N lies left of the diagonal, else 1.
    int side;
    /// The greatest distance.
    std::int64_t reach;
    /// Where each block's values and distances start, and where the last one's end.
    buffer<std::int64_t> blocks;
    /// A record's first row in its block, plus 64 for a bundle. A block's records start at its first row's number.
    buffer<std::uint8_t> slots;
    /// If all fit in 16 bits, the records' lengths and the distances. Otherwise empty.
    buffer<std::uint16_t> short_lengths, short_distances;
    /// Otherwise the lengths and the columns.
    buffer<std::int64_t> lengths;
    buffer<std::uint32_t> distances;

    std::size_t bytes() const {
        return blocks.bytes() + slots.bytes() + short_lengths.bytes() + short_distances.bytes() + lengths.bytes() +
               distances.bytes();
    }
    sweep_layout to(const context& ctx) const {
        return {rows,
                side,
                reach,
                blocks.to(ctx),
                slots.to(ctx),
                short_lengths.to(ctx),
                short_distances.to(ctx),
                lengths.to(ctx),
                distances.to(ctx)};
    }
};

/// Also puts `sources` in the layout's order.
template <class I>
sweep_layout lay_out_sweeps(const backend& cpu, core::dependencies n, int side, buffer<I>& sources);

template <class V, class I>
void take_values(const backend& cpu, const core::new_values<V, I>& job);

/// The most that a pass may have.
int sweeps_in_a_pass(const backend& cpu, const sweep_layout& layout, int value_bytes);

template <class V>
void run_pass(const backend& cpu, sweep_layout& layout, const core::sweep_pass<V>& pass);

}  // namespace trivet::cpu
