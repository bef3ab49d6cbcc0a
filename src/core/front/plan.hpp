// What the kernels of the multifrontal method read: fronts, their tiles, and the maps that assemble them.
//
// A front is a dense matrix whose first rows and columns are pivots. Eliminating them leaves columns of L and of U^T,
// both with ones on the diagonal, the pivots D, and an update that the parent front adds up. Everything is kept as
// lower triangles: side 0 is the matrix, and side 1, which symmetric factors lack, its transpose.
//
// Fronts are cut into square tiles. A task makes one tile whole, looking left: it assembles it, subtracts the products
// of earlier panels, eliminates, and writes it once. So no two tasks write one place, and every sum has a fixed order.
// Sources: Duff and Reid, ACM Trans. Math. Software 9(3), 1983; Liu, SIAM Review 34(1), 1992.
#pragma once

#include <algorithm>

#include "core/scalar.hpp"

namespace trivet::core {

enum class symmetry : int { general, symmetric, hermitian };

inline constexpr std::int32_t no_front = -1;

/// Which system of a batch a row belongs to. They stand one after another down a diagonal.
struct system_finder {
    /// Of each; 0 if there is but one.
    std::int32_t rows;

    TRIVET_HD std::int64_t operator()(std::int64_t row) const {
        return rows == 0 ? 0 : static_cast<std::uint32_t>(row) / static_cast<std::uint32_t>(rows);
    }
};

struct alignas(16) front {
    /// The step of its first pivot.
    std::int32_t first, pivots, size;
    std::int32_t parent;
    /// Where the lists of its update's rows start, where its panels do, and where its update does. A negative `update`
    /// is the complement of a place on a thread's own stack.
    std::int64_t rows, factor, update;
    /// Its turn, in which all fronts of one depth run; negative in a subtree that one thread takes whole.
    std::int32_t level;
    /// The tasks of its children that write updates, and where the counters of its rows of tiles start.
    std::int32_t awaited, counters;

    TRIVET_HD std::int32_t update_rows() const { return size - pivots; }
};

/// Panel p has the columns from p * tile on, and the rows from there down, with no gaps between its columns.
TRIVET_HD std::int64_t panel_offset(std::int64_t size, std::int64_t p, int tile) {
    return tile * (p * size - tile * (p * (p - 1) / 2));
}
/// Of row 0 in a column of a front's factor. The column's rows before its panel do not exist.
TRIVET_HD std::int64_t column_offset(std::int64_t size, std::int32_t column, int tile) {
    const std::int32_t p = column / tile;
    return panel_offset(size, p, tile) + (column - p * tile) * (size - p * tile) - p * tile;
}
TRIVET_HD std::int64_t factor_entries(std::int64_t size, std::int32_t pivots, int tile) {
    return column_offset(size, pivots, tile) + pivots / tile * tile;
}

/// An update is a packed triangle for each side. This is row 0 of a column, of which the rows from `column` on exist.
TRIVET_HD std::int64_t packed_column(std::int64_t size, std::int64_t column) {
    return column * size - column * (column + 1) / 2;
}
TRIVET_HD std::int64_t packed_entries(std::int64_t size) { return size * (size + 1) / 2; }

/// The tasks of a front with so many rows of tiles.
TRIVET_HD std::int64_t tiles_in(std::int64_t count, int sides) { return count + sides * (count * (count - 1) / 2); }

/// A tile with `row` >= `column`. One on the diagonal has both sides.
struct alignas(16) tile_task {
    std::int32_t front;
    std::int32_t row, column, side;
    std::int32_t first_entry, entries, first_piece, pieces;
};

/// An entry of A, and its place in a tile. In a tile on the diagonal, those with `row` < `column` are side 1's.
struct alignas(8) tile_entry {
    std::int32_t source;
    std::uint16_t row, column;
};

/// The part of a child's update that falls in one tile.
struct alignas(8) update_piece {
    /// As in the child's `front`.
    std::int64_t update, places;
    std::int32_t size, first_row, first_column;
    std::uint16_t rows, columns;
};

/// The same for a GPU, whose tiles are small enough for masks.
struct alignas(16) masked_piece {
    /// The place of its first entry among the updates.
    std::int64_t source;
    /// The rows of the child's update: all of them, and those from the piece's first column on.
    std::int32_t size, height;
    /// The tile's rows and columns that take it.
    std::uint64_t rows, columns;
};

/// Tasks that one draw of a ticket hands out. A job never waits for a later one.
struct alignas(8) front_job {
    std::int32_t first, count;
};

/// Rows of a front in a substitution, or going back its columns, with what is needed of that front.
struct alignas(16) strip_task {
    std::int64_t rows, factor;
    std::int32_t first, pivots, size;
    /// Of the strip in its front.
    std::int32_t number;
    std::int32_t front, first_piece, pieces;
};

/// Consecutive entries of a child's update, and the rows of a GPU's strip that take them.
struct alignas(16) strip_piece {
    std::int64_t source;
    std::uint32_t rows;
};

/// The sizes that a back end's kernels want.
struct front_grain {
    int tile;
    /// Fronts up to this size share a job, so many to each.
    int small_front, small_in_job;
    int strip;
    /// The threads that take whole subtrees; 0 if none do.
    int subtree_threads;
    /// What a front, an entry of an update and a flop cost, each counted in entries of a factor.
    double front_cost, update_cost, flop_cost;
    /// Between two reports to the monitor, where a running job cannot make them.
    double stage_flops = HUGE_VAL;
};

/// The right-hand sides of a block stand side by side in groups of so many.
inline constexpr int group_columns = 8;
/// A GPU takes up to so many groups at once.
inline constexpr int most_groups = 4;

/// All but the counts are in the context's memory.
struct front_plan {
    std::int32_t steps, fronts, levels, counters;
    std::int64_t update_rows;
    const front* front_list;
    /// For each row of each update: its step, and its place in the parent.
    const std::int32_t *row_steps, *places;
    /// Each front's children are from child_starts[f] to child_starts[f + 1] in `children`. A CPU alone has them.
    const std::int32_t *child_starts, *children;

    const tile_task* tasks;
    const tile_entry* entries;
    const update_piece* pieces;
    const masked_piece* masked_pieces;
    /// The first `subtrees` jobs are whole subtrees.
    std::int32_t subtrees, job_count;
    const front_job* jobs;
    /// Updates take turns in so many arenas, so a level writes over what the level `arenas` - 1 before it has read.
    std::int32_t arenas;
    const std::int32_t* level_tasks;
    std::int64_t stack_entries;

    /// For the fronts outside subtrees, each list in an order that never waits for a later one.
    std::int32_t forward_count, backward_count;
    const strip_task *forward, *backward;
    const strip_piece* strip_pieces;

    /// Where each kind of counter starts, in an array of `all_counters` zeros. The first of them is for tickets.
    TRIVET_HD std::int64_t arrivals_of(std::int32_t f) const { return 1 + std::int64_t{f}; }
    TRIVET_HD std::int64_t finished_in(std::int32_t level) const { return arrivals_of(fronts) + level; }
    TRIVET_HD std::int64_t panels_of(const front& f, std::int32_t row, int side) const {
        return finished_in(levels) + f.counters + 2 * row + side;
    }
    TRIVET_HD std::int64_t all_counters() const { return finished_in(levels) + counters; }
};

/// A pivot below `least` becomes `replacement`, with its sign.
template <class V>
struct pivot_floor {
    real<V> least, replacement;

    TRIVET_HD V operator()(V pivot, symmetry kind) const {
        if (is_complex<V> && kind == symmetry::hermitian) pivot = real_part(pivot);
        return abs1(pivot) < least ? V(real_part(pivot) < 0 ? -replacement : replacement) : pivot;
    }
};

template <class V>
struct front_factors {
    symmetry kind;
    /// L and U^T. With symmetry they are one array, and for a Hermitian matrix U^T is its conjugate.
    V *lower, *upper;
    V* pivots;

    TRIVET_HD V* side(int which) const { return which == 0 ? lower : upper; }
    TRIVET_HD int sides() const { return kind == symmetry::general ? 2 : 1; }
    TRIVET_HD int other(int which) const { return sides() - 1 - which; }
    TRIVET_HD V mirrored(V value) const { return is_complex<V> && kind == symmetry::hermitian ? conj(value) : value; }
};

template <class V>
struct factor_job {
    front_plan plan;
    front_factors<V> factors;
    pivot_floor<V> floor;
    const V* values;
    V* updates;
    std::int32_t* counters;
};

/// The entries of W = A^-T that the fronts cover, by the tasks of a factorisation in reverse. W U^T is upper triangular
/// with D^-1 on its diagonal, so a column of W follows from those to its right; side 1 does the same with L. Each front
/// finds its part of W where its update was, and leaves its children's where theirs were.
/// Source: Takahashi, Fagan and Chen, Proc. 8th PICA Conference, 1973; Erisman and Tinney, Comm. ACM 18(3), 1975.
template <class V>
struct inversion_job {
    front_plan plan;
    front_factors<V> factors;
    /// The columns of W, in the places of the factors'. Only fronts of several tiles have them.
    V *panels, *updates;
    std::int32_t* counters;
    /// In the places of A's values. With symmetry, one of each mirrored pair.
    V* entries;

    /// Row 0 of a column of a front's W, whose rows from `column` on exist. `update` is the front's own.
    TRIVET_HD V* column_of(const front& f, V* update, int side, std::int32_t column, int tile) const {
        if (column < f.pivots)
            return panels + (factors.side(side) - factors.lower) + f.factor + column_offset(f.size, column, tile);
        return update + side * packed_entries(f.update_rows()) + packed_column(f.update_rows(), column - f.pivots) -
               f.pivots;
    }

    /// A counter, and what it must reach.
    struct condition {
        std::int32_t* counter;
        std::int32_t least;
    };
    TRIVET_HD condition parent_done(const front& f, int tile) const {
        if (f.parent == no_front) return {counters, 0};
        const std::int32_t count = ceil_div(plan.front_list[f.parent].size, tile);
        return {counters + plan.arrivals_of(f.parent), static_cast<std::int32_t>(tiles_in(count, factors.sides()))};
    }
    /// That the places of the children's updates have been read.
    TRIVET_HD condition room_below(const front& f) const {
        const std::int32_t reader = f.level - 1 + plan.arenas;
        if (reader >= plan.levels) return {counters, 0};
        return {counters + plan.finished_in(reader), plan.level_tasks[reader]};
    }
    /// Of any tile of a side. Each row of tiles is made from right to left.
    TRIVET_HD condition tile_done(const front& f, int side, std::int32_t row, std::int32_t column, int tile) const {
        const std::int32_t low = std::max(row, column), left = std::min(row, column);
        return {counters + plan.panels_of(f, low, row < column ? factors.other(side) : side),
                std::min(low, (f.pivots - 1) / tile) - left + 1};
    }
};

/// y = L^-1 b and x = U^-1 D^-1 y or, if `transposed`, the same with the sides exchanged. Each vector is `groups`
/// arrays with `width` numbers for each step; those of y have as many again for each row of an update.
template <class V>
struct substitution_job {
    front_plan plan;
    front_factors<V> factors;
    bool transposed;
    int width, groups;
    /// A null b starts the job at y.
    V *b, *y;
    /// It follows y in memory, and a number for tickets follows it. Null ends the job at y.
    V* x;

    TRIVET_HD const V* triangle(bool back) const { return factors.side(back != transposed); }
    TRIVET_HD bool conjugates(bool back) const { return factors.kind == symmetry::hermitian && back != transposed; }
    TRIVET_HD std::int64_t x_length() const { return std::int64_t{plan.steps} * width; }
    TRIVET_HD std::int64_t y_length() const { return (plan.steps + plan.update_rows) * width; }
};

/// Where a task's tile lies in its front.
struct tile_shape {
    int rows, columns;
    /// Its columns that are pivots, and the pivots to the left of it.
    int pivots;
    std::int32_t earlier;
    std::int32_t first_row, first_column;

    tile_shape() = default;
    TRIVET_HD tile_shape(const front& f, const tile_task& task, int tile)
        : rows(std::min(tile, f.size - task.row * tile)),
          columns(std::min(tile, f.size - task.column * tile)),
          pivots(std::max(0, std::min(columns, f.pivots - task.column * tile))),
          earlier(std::min(f.pivots, task.column * tile)),
          first_row(task.row * tile),
          first_column(task.column * tile) {}

    TRIVET_HD bool on_diagonal() const { return first_row == first_column; }
    TRIVET_HD bool has_update() const { return pivots < columns; }
};

}  // namespace trivet::core
