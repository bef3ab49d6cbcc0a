#pragma once

#include "core/itsv.hpp"
#include "cpu/backend.hpp"

namespace trivet::cpu {

/// The pattern of N by rows, in as few bytes as it fits: a sweep is bound by memory.
struct sweep_layout {
    std::int64_t rows;
    /// -1 if N lies left of the diagonal, else 1.
    int side;
    /// The first entry of each block of rows, and the end of the last.
    buffer<std::int64_t> blocks;
    /// If all fit in 16 bits, each row's length and each entry's distance from the diagonal. Otherwise empty.
    buffer<std::uint16_t> short_lengths, short_distances;
    /// The same otherwise.
    buffer<std::int64_t> lengths;
    buffer<std::uint32_t> distances;

    std::int64_t partial_sums() const { return 0; }
    std::size_t bytes() const {
        return blocks.bytes() + short_lengths.bytes() + short_distances.bytes() + lengths.bytes() + distances.bytes();
    }
    sweep_layout to(const context& ctx) const {
        return {rows,
                side,
                blocks.to(ctx),
                short_lengths.to(ctx),
                short_distances.to(ctx),
                lengths.to(ctx),
                distances.to(ctx)};
    }
};

/// Entries keep their order, so `sources` stays as it is.
template <class I>
sweep_layout lay_out_sweeps(const backend& cpu, core::dependencies n, int side, buffer<I>& sources);

template <class V, class I>
void take_values(const backend& cpu, const core::new_values<V, I>& job);

template <class V>
void run_sweep(const backend& cpu, sweep_layout& layout, const core::sweep<V>& job);

template <class V>
void copy_vector(const backend& cpu, vector_view<const V> from, vector_view<V> to);

}  // namespace trivet::cpu
