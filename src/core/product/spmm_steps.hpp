// A sparse matrix times a block of vectors. The matrix is read once for each packet of columns, and a row's packets
// are worked on together.
#pragma once

#include "core/product/spmv.hpp"

namespace trivet::core {

#ifdef __CUDA_ARCH__
#define TRIVET_SEVERAL_IN_FLIGHT _Pragma("unroll 4")
constexpr bool moves_whole_packets = true;
#else
#define TRIVET_SEVERAL_IN_FLIGHT
constexpr bool moves_whole_packets = false;
#endif

/// Of a block of vectors.
struct strides {
    std::int64_t row, column;
};

template <class T>
strides strides_of(matrix_view<T> m) {
    return {m.row_stride(), m.col_stride()};
}

/// The columns that one read of a row serves.
template <class V, int Width>
struct alignas(std::min<std::size_t>(16, Width * sizeof(V))) packet {
    V of[Width];
};

/// A `fused_product`, without d or dots, on blocks of vectors. All but x are laid out as y is. A packet is Adjacent if
/// it is whole, has no gaps and, on a GPU, is aligned. Those of y can be so only if those of x are.
template <class V, class I>
struct block_product {
    static constexpr int piece_length = 128;
    stored_blocks<V, I> a;
    fused_product<V> job;
    std::int32_t columns;
    strides in_x, in_y;
    /// Null, or the sums of those pieces of the stored blocks that start in a row longer than a piece.
    V* pieces = nullptr;

    /// The terms of the blocks from `first` to `end`, in their row `inside`.
    template <int Width, bool Adjacent>
    TRIVET_HD packet<V, Width> sum(std::int64_t first, std::int64_t end, int inside, int column) const {
        packet<V, Width> total{};
        const V* x = job.x + column * in_x.column;
        const auto take = [&](V entry, std::int64_t row) {
            add<Width, Adjacent>(total, x + row * in_x.row, in_x.column, column, entry);
        };
        if (a.shape.size() == 1 && !a.sources) {
            TRIVET_SEVERAL_IN_FLIGHT
            for (std::int64_t k = first; k < end; ++k) take(a.entry(k), a.blocks.column(k));
            return total;
        }
        for (std::int64_t k = first; k < end; ++k) {
            const std::int64_t place = (a.sources ? a.sources[k] : k) * a.shape.size() + inside * a.row_stride,
                               row = a.blocks.column(k) * a.shape.cols;
            TRIVET_SEVERAL_IN_FLIGHT
            for (int j = 0; j < a.shape.cols; ++j) take(a.entry(place + j * a.column_stride), row + j);
        }
        return total;
    }

    template <int Width, bool Adjacent>
    TRIVET_HD void take_piece(std::int64_t line, int column) const {
        const std::int64_t first = line / a.shape.rows * piece_length;
        const std::int64_t row = row_holding(a.blocks, first, 0, a.blocks.rows), end = a.blocks.end(row);
        if (end - a.blocks.begin(row) <= piece_length) return;
        const auto inside = static_cast<int>(line % a.shape.rows);
        store<Width, false>(sum<Width, Adjacent>(first, std::min(first + piece_length, end), inside, column),
                            pieces + line * columns + column, 1, column);
    }

    struct row_blocks {
        std::int64_t begin, end;
        int inside;

        TRIVET_HD bool is_long() const { return end - begin > piece_length; }
    };
    /// Those that count.
    TRIVET_HD row_blocks blocks_of(std::int64_t row) const {
        const std::int64_t block_row = a.shape.rows == 1 ? row : row / a.shape.rows, begin = a.blocks.begin(block_row);
        return {begin, job.alpha.value == V{0} ? begin : a.blocks.end(block_row),
                static_cast<int>(row - block_row * a.shape.rows)};
    }

    template <int Width, bool Adjacent, bool AdjacentInY = Adjacent>
    TRIVET_HD void take_row(std::int64_t row, int column) const {
        const row_blocks own = blocks_of(row);
        const std::int64_t cut = pieces && own.is_long() ? round_up(own.begin, piece_length) : own.end;
        packet<V, Width> total = sum<Width, Adjacent>(own.begin, cut, own.inside, column);
        TRIVET_SEVERAL_IN_FLIGHT
        for (std::int64_t first = cut; first < own.end; first += piece_length)
            add<Width, AdjacentInY>(
                total, pieces + (first / piece_length * a.shape.rows + own.inside) * columns + column, 1, column, 1);
        finish_row<Width, AdjacentInY>(total, row, column);
    }

    template <int Width, bool Adjacent>
    TRIVET_HD void finish_row(packet<V, Width> total, std::int64_t row, int column) const {
        for (V& part : total.of) part *= job.alpha.value;
        const std::int64_t place = row * in_y.row + column * in_y.column;
        if (job.c) add<Width, Adjacent>(total, job.c + place, in_y.column, column, job.gamma);
        if (job.b) add<Width, Adjacent>(total, job.b + place, in_y.column, column, job.beta.value);
        store<Width, Adjacent>(total, job.y + place, in_y.column, column);
    }

    template <int Width, bool Adjacent>
    TRIVET_HD void add(packet<V, Width>& total, const V* from, std::int64_t stride, int column, V factor) const {
        const packet<V, Width> term = load<Width, Adjacent>(from, stride, column);
        for (int c = 0; c < Width; ++c) total.of[c] += factor * term.of[c];
    }

    /// Past the last column it repeats that one.
    template <int Width, bool Adjacent>
    TRIVET_HD packet<V, Width> load(const V* from, std::int64_t stride, int column) const {
        packet<V, Width> found;
        if constexpr (Adjacent && moves_whole_packets)
            found = *reinterpret_cast<const packet<V, Width>*>(from);
        else
            for (int c = 0; c < Width; ++c)
                found.of[c] = from[Adjacent ? c : std::min(c, columns - column - 1) * stride];
        return found;
    }
    template <int Width, bool Adjacent>
    TRIVET_HD void store(const packet<V, Width>& value, V* to, std::int64_t stride, int column) const {
        if constexpr (Adjacent && moves_whole_packets)
            *reinterpret_cast<packet<V, Width>*>(to) = value;
        else
            for (int c = 0; c < Width; ++c)
                if (Adjacent || column + c < columns) to[Adjacent ? c : c * stride] = value.of[c];
    }
};

/// Copies a block to rows of whole packets. An index is one of those.
template <class V, int Width>
struct make_packets {
    const V* from;
    strides in;
    std::int32_t columns;
    V* to;

    TRIVET_HD void operator()(std::int64_t index) const {
        const std::uint32_t packets = ceil_div(columns, Width);
        const std::int64_t row = index >> 32 ? index / packets : static_cast<std::uint32_t>(index) / packets;
        const int column = static_cast<int>(index - row * packets) * Width;
        packet<V, Width> found;
        for (int c = 0; c < Width; ++c)
            found.of[c] = from[row * in.row + std::min(column + c, columns - 1) * in.column];
        reinterpret_cast<packet<V, Width>*>(to)[index] = found;
    }
};

struct line_packet {
    std::int64_t line;
    int column;
};

/// A GPU's work, with an index for each packet of each row, or of each piece. Neighbouring indices read neighbouring
/// numbers: they take the packets of one row if x is row-major, and else a `run` of rows.
template <class V, class I, bool Adjacent>
struct multiply_block {
    static constexpr int width = (Adjacent ? 1 : 2) * (sizeof(V) <= 8 ? 4 : 2), blocks = !Adjacent        ? 3
                                                                                         : sizeof(V) == 4 ? 6
                                                                                                          : 4;
    block_product<V, I> of;
    bool takes_pieces, adjacent_in_y;
    std::int64_t lines;
    std::uint32_t packets = ceil_div(of.columns, width), run_bits = !Adjacent && of.in_x.row == 1 ? 5 : 0;

    std::int64_t indices() const { return round_up(lines, std::int64_t{1} << run_bits) * packets; }
    /// Its line may be past the last.
    TRIVET_HD line_packet task_of(std::int64_t index) const {
        const std::int64_t task = index >> run_bits;
        const std::int64_t run = task >> 32 ? task / packets : static_cast<std::uint32_t>(task) / packets;
        return {(run << run_bits) + index - (task << run_bits), static_cast<int>(task - run * packets) * width};
    }
    TRIVET_HD void operator()(line_packet task) const {
        const auto [line, column] = task;
        // NOLINTBEGIN(bugprone-branch-clone): the last two are one unless Adjacent
        takes_pieces               ? of.template take_piece<width, Adjacent>(line, column)
        : Adjacent&& adjacent_in_y ? of.template take_row<width, Adjacent>(line, column)
                                   : of.template take_row<width, Adjacent, false>(line, column);
        // NOLINTEND(bugprone-branch-clone)
    }
};

}  // namespace trivet::core
