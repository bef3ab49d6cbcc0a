// The tasks of core/front/plan.hpp on CPU threads. A tile is made in the thread's own memory, which stays in its cache.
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
class tile_worker {
public:
    static constexpr int tile = front_tile<V>;

    tile_worker(const backend& cpu, const core::factor_job<V>& job, const tickets& crew)
        : job_(job),
          plan_(job.plan),
          crew_(crew),
          largest_(std::min(tile, plan_.steps)),
          sides_(cpu, job.factors.sides() * side_entries()),
          scratch_(cpu, 2 * product_depth * (largest_ + 3 * tile_padding<V>)),
          stack_(cpu, plan_.stack_entries) {}

    void run(const core::tile_task& task) {
        const core::front& f = plan_.front_list[task.front];
        const core::tile_shape shape(f, task, tile);
        const bool shared = f.level >= 0;
        const int count = shape.on_diagonal() ? job_.factors.sides() : 1;
        const int ld = core::round_up(shape.rows, tile_padding<V>);
        dense_tile<V> sides[2];
        for (int s = 0; s < count; ++s) {
            sides[s] = {sides_.data() + s * side_entries(), shape.rows, shape.columns, ld, shape.on_diagonal()};
            std::memset(static_cast<void*>(sides[s].data), 0,
                        sizeof(V) * ld * core::round_up(shape.columns, column_padding));
        }
        add_entries(task, sides);
        if (shared) crew_.await(job_.counters[plan_.arrivals_of(task.front)], f.awaited);
        for (int s = 0; s < count; ++s) add_pieces(task, task.side + s, sides[s]);

        for (int32_t p = 0; p * tile < shape.earlier; ++p) {
            if (shared) crew_.await(panels(f, task.row, task.side), p + 1);
            if (shared) crew_.await(panels(f, task.column, other(task.side)), p + 1);
            for (int s = 0; s < count; ++s)
                subtract_product(sides[s], rows_of(f, task.side + s, p, shape.first_row),
                                 rows_of(f, other(task.side + s), p, shape.first_column),
                                 job_.factors.pivots + f.first + p * tile, std::min(tile, shape.earlier - p * tile),
                                 job_.factors.kind, scratch_.data());
        }
        if (shape.pivots > 0) eliminate(f, task, shape, {sides, sides + count});
        if (shape.has_update()) write_update(f, task, shape, {sides, sides + count});
        if (shared) tickets::raise(job_.counters[plan_.finished_in(f.level)]);
    }

    /// A small front's values lie anywhere in A, and its arithmetic is too short to hide that. The compiler drops
    /// a call that only prefetches.
    [[gnu::always_inline]] void prefetch(const core::tile_task& task) const {
        constexpr int32_t most = 64;
        for (const core::tile_entry& e : std::span(plan_.entries + task.first_entry, std::min(task.entries, most)))
            __builtin_prefetch(job_.values + e.source);
    }

private:
    int64_t side_entries() const {
        return core::round_up(largest_, tile_padding<V>) * core::round_up(largest_, column_padding);
    }
    int other(int side) const { return job_.factors.other(side); }
    int32_t& panels(const core::front& f, int32_t row, int side) const {
        return job_.counters[plan_.panels_of(f, row, side)];
    }
    V* panel(const core::front& f, int side, int32_t p) const {
        return job_.factors.side(side) + f.factor + core::panel_offset(f.size, p, tile) - p * tile;
    }
    panel_rows<V> rows_of(const core::front& f, int side, int32_t p, int32_t first_row) const {
        return {panel(f, side, p) + first_row, f.size - p * tile};
    }
    V* update_at(int64_t place, int32_t size, int side) {
        return (place < 0 ? stack_.data() + ~place : job_.updates + place) + side * core::packed_entries(size);
    }

    /// The diagonal is side 0's. Side 1 has only what the products leave there, which nothing reads.
    void add_entries(const core::tile_task& task, const dense_tile<V>* sides) const {
        const bool has_mirror = sides[0].on_diagonal;
        for (const core::tile_entry& e : std::span(plan_.entries + task.first_entry, task.entries)) {
            const bool mirrored = has_mirror && e.row < e.column;
            sides[mirrored](mirrored ? e.column : e.row, mirrored ? e.row : e.column) = job_.values[e.source];
        }
    }

    void add_pieces(const core::tile_task& task, int side, dense_tile<V> to) {
        for (const core::update_piece& piece : std::span(plan_.pieces + task.first_piece, task.pieces)) {
            const V* update = update_at(piece.update, piece.size, side) + piece.first_row;
            for_columns_of(piece, task, plan_.places, tile, to, [&](int j, V* __restrict column, auto rows) {
                const V* __restrict from = update + core::packed_column(piece.size, piece.first_column + j);
                rows([&](int i, int row) { column[row] += from[i]; });
            });
        }
    }

    void eliminate(const core::front& f, const core::tile_task& task, const core::tile_shape& shape,
                   std::span<const dense_tile<V>> sides) {
        V* pivots = job_.factors.pivots + f.first + shape.first_column;
        if (shape.on_diagonal()) {
            eliminate_diagonal(sides.data(), shape.pivots, job_.factors.kind, job_.floor, pivots, scratch_.data());
        } else {
            if (f.level >= 0) crew_.await(panels(f, task.column, other(task.side)), task.column + 1);
            eliminate_below(sides[0], shape.pivots, job_.factors.kind,
                            rows_of(f, other(task.side), task.column, shape.first_column), pivots, scratch_.data());
        }
        for (int s = 0; s < std::ssize(sides); ++s) {
            V* to = panel(f, task.side + s, task.column) + shape.first_row;
            for (int j = 0; j < shape.pivots; ++j, to += f.size - shape.first_column)
                std::copy_n(&sides[s](0, j), shape.rows, to);
            if (f.level >= 0 && f.size > tile) tickets::raise(panels(f, task.row, task.side + s));
        }
    }

    void write_update(const core::front& f, const core::tile_task& task, const core::tile_shape& shape,
                      std::span<const dense_tile<V>> sides) {
        if (const int32_t reader = f.level - plan_.arenas + 1; reader > 0)
            crew_.await(job_.counters[plan_.finished_in(reader)], plan_.level_tasks[reader]);
        for (int s = 0; s < std::ssize(sides); ++s) {
            V* update = update_at(f.update, f.update_rows(), task.side + s);
            for (int j = shape.pivots; j < shape.columns; ++j) {
                const int i = shape.on_diagonal() ? j : 0;
                const int64_t column = core::packed_column(f.update_rows(), shape.first_column + j - f.pivots);
                std::copy_n(&sides[s](i, j), shape.rows - i, update + (column + shape.first_row + i - f.pivots));
            }
        }
        if (f.update >= 0) tickets::raise(job_.counters[plan_.arrivals_of(f.parent)]);
    }

    const core::factor_job<V>& job_;
    const core::front_plan& plan_;
    const tickets& crew_;
    int largest_;
    buffer<V> sides_, scratch_, stack_;
};

}  // namespace

template <class V>
void factor_fronts(const backend& cpu, const core::factor_job<V>& job, std::span<const int32_t> /*stages*/) {
    run_jobs<tile_worker<V>>(cpu, job, "factors", false, [](tile_worker<V>& worker, auto tasks) {
        for (std::size_t k = 0; k < tasks.size(); ++k) {
            if (k + 1 < tasks.size()) worker.prefetch(tasks[k + 1]);
            worker.run(tasks[k]);
        }
    });
}

#define INSTANTIATE(T) template decltype(factor_fronts<core::native<T>>) factor_fronts<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::cpu
