// A `core::inversion_job` on CPU threads. A tile is made in the thread's own memory, as in a factorisation.
#include <cstring>

#include "cpu/front/dense.hpp"
#include "cpu/front/front.hpp"
#include "cpu/front/jobs.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/buffer.hpp"

namespace trivet::cpu {
namespace {

using std::int32_t;
using std::int64_t;

template <class V>
class inverse_worker {
public:
    static constexpr int tile = front_tile<V>;

    inverse_worker(const backend& cpu, const core::inversion_job<V>& job, const tickets& crew)
        : job_(job),
          plan_(job.plan),
          crew_(crew),
          largest_(std::min(tile, plan_.steps)),
          tiles_(cpu, (job.factors.sides() + 1) * tile_entries()),
          scratch_(cpu, 2 * column_padding * largest_),
          stack_(cpu, plan_.stack_entries) {
        std::ranges::fill(tiles_, V{0});
    }

    void run(const core::tile_task& task) {
        const core::front& f = plan_.front_list[task.front];
        const core::tile_shape shape(f, task, tile);
        if (f.update >= 0) await(job_.parent_done(f, tile));
        const int count = shape.on_diagonal() ? job_.factors.sides() : 1;
        dense_tile<V> sides[2];
        panel_rows<V> weights[2];
        for (int s = 0; s < count; ++s) {
            sides[s] = own_tile(1 + s, shape.rows, shape.columns, shape.on_diagonal());
            std::memset(static_cast<void*>(sides[s].data), 0, sizeof(V) * sides[s].ld * shape.pivots);
            fetch(f, task.side + s, shape.first_row, shape.first_column, shape.pivots, sides[s]);
            if (shape.pivots == 0) continue;
            weights[s] = weights_of(f, task.side + s, shape.first_column, shape.first_column);
            for (int32_t k = (f.size - 1) / tile; k > task.column; --k) subtract_tile(f, task, shape, s, k, sides[s]);
        }
        if (shape.pivots > 0 && shape.on_diagonal())
            invert_diagonal(sides, shape.pivots, job_.factors.kind, weights,
                            job_.factors.pivots + f.first + shape.first_column, scratch_.data());
        else if (shape.pivots > 0)
            invert_below(sides[0], shape.pivots, job_.factors.kind, weights[0], scratch_.data());

        // A tile on the diagonal is read from both sides, so neither is announced before both are written.
        const int written = shape.pivots > 0 && f.size > tile ? count : 0;
        for (int s = 0; s < written; ++s)
            for (int j = 0; j < shape.pivots; ++j)
                std::copy_n(&sides[s](0, j), shape.rows,
                            column_of(f, task.side + s, shape.first_column + j) + shape.first_row);
        for (int s = 0; s < written; ++s) tickets::raise(job_.counters[plan_.panels_of(f, task.row, task.side + s)]);
        for (const core::tile_entry& e : std::span(plan_.entries + task.first_entry, task.entries))
            job_.entries[e.source] = sides[0](e.row, e.column);
        if (f.level >= 0) await(job_.room_below(f));
        for (int s = 0; s < count; ++s) write_pieces(task, task.side + s, sides[s]);
        if (f.level < 0) return;
        tickets::raise(job_.counters[plan_.arrivals_of(task.front)]);
        tickets::raise(job_.counters[plan_.finished_in(f.level)]);
    }

private:
    static int ld_for(int rows) { return core::round_up(rows, tile_padding<V>) + tile_padding<V>; }
    int64_t tile_entries() const { return int64_t{ld_for(largest_)} * (largest_ + column_padding); }
    dense_tile<V> own_tile(int which, int rows, int columns, bool on_diagonal) {
        return {tiles_.data() + which * tile_entries(), rows, columns, ld_for(rows), on_diagonal};
    }
    void await(typename core::inversion_job<V>::condition until) const { crew_.await(*until.counter, until.least); }
    V* update_at(int64_t place) { return place < 0 ? stack_.data() + ~place : job_.updates + place; }
    V* column_of(const core::front& f, int side, int32_t column) {
        return job_.column_of(f, update_at(f.update), side, column, tile);
    }
    panel_rows<V> weights_of(const core::front& f, int side, int32_t first_row, int32_t first_column) const {
        return {job_.factors.side(job_.factors.other(side)) + f.factor +
                    core::column_offset(f.size, first_column, tile) + first_row,
                f.size - first_column};
    }

    /// Any tile of a side, from its column `skipped` on; on the diagonal, also from that row on.
    void fetch(const core::front& f, int side, int32_t first_row, int32_t first_column, int skipped, dense_tile<V> to) {
        const bool diagonal = first_row == first_column;
        for (int j = skipped; j < to.columns && first_row >= first_column; ++j) {
            const int i = diagonal ? j : 0;
            std::copy_n(column_of(f, side, first_column + j) + first_row + i, to.rows - i, &to(i, j));
        }
        // Some rows at a time, so that each line of the tile is written whole.
        constexpr int band = 8;
        for (int i = skipped; i < to.rows && first_row <= first_column; i += band) {
            const int rows = std::min(band, to.rows - i);
            const V* from[band];
            for (int r = 0; r < rows; ++r)
                from[r] = column_of(f, job_.factors.other(side), first_row + i + r) + first_column;
            int j = diagonal ? i + 1 : 0;
            for (const int whole = rows < band ? to.columns : diagonal ? i + band : 0; j < whole; ++j)
                for (int r = 0; r < (diagonal ? std::min(rows, j - i) : rows); ++r)
                    to(i + r, j) = job_.factors.mirrored(from[r][j]);
            for (; j < to.columns; ++j)
                for (int r = 0; r < band; ++r) to(i + r, j) = job_.factors.mirrored(from[r][j]);
        }
    }

    /// The terms of the columns of tile k.
    void subtract_tile(const core::front& f, const core::tile_task& task, const core::tile_shape& shape, int s,
                       int32_t k, dense_tile<V> to) {
        const int side = task.side + s, depth = std::min(tile, f.size - k * tile);
        await(job_.tile_done(f, side, task.row, k, tile));
        const dense_tile<V> known = own_tile(0, shape.rows, depth, false);
        fetch(f, side, shape.first_row, k * tile, 0, known);
        subtract_weighted(to, shape.pivots, {known.data, known.ld}, weights_of(f, side, k * tile, shape.first_column),
                          depth, job_.factors.kind, scratch_.data());
    }

    void write_pieces(const core::tile_task& task, int side, dense_tile<V> from) {
        for (const core::update_piece& piece : std::span(plan_.pieces + task.first_piece, task.pieces)) {
            V* update = update_at(piece.update) + side * core::packed_entries(piece.size) + piece.first_row;
            for_columns_of(piece, task, plan_.places, tile, from, [&](int j, const V* __restrict column, auto rows) {
                V* __restrict to = update + core::packed_column(piece.size, piece.first_column + j);
                rows([&](int i, int row) { to[i] = column[row]; });
            });
        }
    }

    const core::inversion_job<V>& job_;
    const core::front_plan& plan_;
    const tickets& crew_;
    int largest_;
    buffer<V> tiles_, scratch_, stack_;
};

}  // namespace

template <class V>
void invert_fronts(const backend& cpu, const core::inversion_job<V>& job, std::span<const int32_t> /*stages*/) {
    run_jobs<inverse_worker<V>>(cpu, job, "inverse", true, [](inverse_worker<V>& worker, auto tasks) {
        for (auto task = tasks.rbegin(); task != tasks.rend(); ++task) worker.run(*task);
    });
}

#define INSTANTIATE(T) template decltype(invert_fronts<core::native<T>>) invert_fronts<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::cpu
