// The layout in which a GPU streams a sparse matrix, for products and for Jacobi sweeps.
#pragma once

#include "core/triangular/triangle.hpp"
#include "runtime/gpu.hpp"

namespace trivet::gpu {

/// Some entries of a long row: one warp's work.
struct row_piece {
    std::int64_t start;
    std::int32_t length, row;
    /// The row's pieces are `siblings` in a run from `first`.
    std::int32_t first, siblings;
};

/// Between launches, every byte is "not yet".
struct alignas(16) piece_result {
    std::uint64_t sum[2];
    /// At a row's first piece, how many of its pieces are done, less 1.
    unsigned arrivals;
};

/// A pattern in slices of 32 rows, with no padding and no reordering of rows.
///
/// A slice interleaves its short rows: the first entry of each that has one, then the second, and so on, so that a warp
/// with a lane for each row reads consecutive addresses. A ragged slice, where that would leave most lanes idle, holds
/// them row by row instead. The slice's long rows follow whole. Columns count from a place near the slice and are kept
/// in two halves; a slice that reaches no farther than 2^16 never reads the high one.
struct sliced_pattern {
    std::int64_t rows;
    /// -1 if the entries lie left of the diagonal, 1 if right, and 0 if anywhere.
    int side;
    /// Whether any slice is.
    bool ragged;
    /// A power of two that no short row exceeds.
    int short_bound;
    /// Each slice's head: its first entry, above a few bits that describe it.
    buffer<std::int64_t> slices;
    /// The column from which each slice counts its own. Empty unless `side` is 0.
    buffer<std::int32_t> origins;
    /// Of each short row; 255 marks a long one.
    buffer<std::uint8_t> lengths;
    /// `high` is empty if no slice needs it.
    buffer<std::uint16_t> low, high;
    buffer<row_piece> pieces;
    buffer<piece_result> results;

    std::size_t bytes() const {
        return slices.bytes() + origins.bytes() + lengths.bytes() + low.bytes() + high.bytes() + pieces.bytes() +
               results.bytes();
    }
    sliced_pattern to(const context& ctx) const {
        return {
            rows,        side,         ragged,         short_bound,    slices.to(ctx), origins.to(ctx), lengths.to(ctx),
            low.to(ctx), high.to(ctx), pieces.to(ctx), results.to(ctx)};
    }
};

/// Also copies the entries' `sources`, or their values, to `moved`, in the layout's order. Waits.
template <class I>
sliced_pattern slice_pattern(const backend& gpu, core::dependencies n, int side, const I* sources, I* moved);

/// The same in place.
template <class I>
sliced_pattern slice_pattern(const backend& gpu, core::dependencies n, int side, buffer<I>& sources) {
    buffer<I> moved(gpu, n.entries);
    sliced_pattern layout = slice_pattern(gpu, n, side, sources.cview().data, moved.data());
    sources = std::move(moved);
    return layout;
}

}  // namespace trivet::gpu
