// The tasks of core/front/plan.hpp on a GPU. Resident blocks draw jobs by ticket. A tile stays in registers from its
// assembly to its last write, and its own elimination is more of the same products, four pivots at a time.
#include "gpu/front/tiles.cuh"
#include "runtime/instantiate.hpp"
#include "trivet/error.hpp"

namespace trivet::gpu {
namespace {

using std::int32_t;
using std::int64_t;
using std::uint64_t;

/// The columns of shared memory during an elimination. `right` goes on for a whole tile below the diagonal.
namespace lines {
enum : int { columns = 0, rows = product_depth, inverses = rows, left = 2 * product_depth, right = 3 * product_depth };
}

/// Works on one tile with a whole block, or on a small front with one warp.
template <class V>
class tile_team {
public:
    static constexpr int tile = front_tile<V>, half = tile / 2;
    static constexpr int shared_cells = std::max(lines::right + tile, 4 * chunk) * shared_columns<V>::ld;

    __device__ tile_team(const core::factor_job<V>& job, const tile_order& order, cell<V>* shared)
        : job_(job),
          task_(order.task),
          f_(order.f),
          shape_(order.shape),
          alone_(f_.size <= half),
          thread_(alone_ ? lane_index() : static_cast<int>(threadIdx.x)),
          shared_(alone_ ? shared_columns<V>{shared}.from(quarter_row<V>(), quarter_column<V>())
                         : shared_columns<V>{shared}),
          sums_(alone_ ? 0 : quarter_row<V>(), alone_ ? 0 : quarter_column<V>()),
          has_sums_(alone_ || (quarter_row<V>() < shape_.rows && quarter_column<V>() < shape_.columns &&
                               (quarter_row<V>() >= quarter_column<V>() || !shape_.on_diagonal() || two_sides()))) {}

    __device__ __forceinline__ void run() {
        const core::front_plan& plan = job_.plan;
        // The last level that read what this one writes over.
        const int32_t reader = f_.level - plan.arenas + 1;
        const int32_t readers = reader > 0 && shape_.has_update() && thread_ == 0 ? plan.level_tasks[reader] : 0;
        const bool has_room = readers == 0 || acquire(job_.counters + plan.finished_in(reader)) >= readers;

        take_entries();
        add_pieces();
        subtract_panels();
        if (shape_.pivots > 0) eliminate();
        if (shape_.has_update()) {
            if (!has_room) await_count(job_.counters + plan.finished_in(reader), readers);
            meet();
            write_update();
        }
        meet();
        if (thread_ != 0) return;
        fence();
        if (shape_.has_update()) atomicAdd(job_.counters + plan.arrivals_of(f_.parent), 1);
        atomicAdd(job_.counters + plan.finished_in(f_.level), 1);
    }

private:
    using sums = warp_sums<V, half, half>;

    __device__ int threads() const { return alone_ ? warp_size : block_threads; }
    __device__ void meet() const { alone_ ? __syncwarp() : __syncthreads(); }
    __device__ bool two_sides() const { return job_.factors.sides() == 2; }
    __device__ int other_side() const { return job_.factors.other(task_.side); }
    __device__ int32_t* panels(int32_t row, int side) const {
        return job_.counters + job_.plan.panels_of(f_, row, side);
    }
    __device__ V* column_of(int side, int32_t column) const {
        return job_.factors.side(side) + f_.factor + core::column_offset(f_.size, column, tile);
    }

    __device__ __forceinline__ void take_entries() {
        if (task_.entries == 0) return;
        const core::tile_entry* entries = job_.plan.entries + task_.first_entry;
        sums_.for_each([&](int i, int j, V& /*sum*/) { shared_(sums_.row(i), sums_.column(j)) = V{0}; });
        meet();
#pragma unroll 4
        for (int32_t e = thread_; e < task_.entries; e += threads()) {
            const core::tile_entry entry = entries[e];
            shared_(entry.row, entry.column) = job_.values[entry.source];
        }
        meet();
        sums_.for_each([&](int i, int j, V& sum) { sum = shared_(sums_.row(i), sums_.column(j)); });
    }

    __device__ __forceinline__ void add_pieces() {
        if (task_.pieces == 0) return;
        for (int32_t first = 0; first < task_.pieces; first += warp_size) {
            const int count = min(warp_size, task_.pieces - first);
            const core::masked_piece own =
                job_.plan.masked_pieces[task_.first_piece + first + min(lane_index(), count - 1)];
            if (first == 0) {
                if (thread_ == 0) await_count(job_.counters + job_.plan.arrivals_of(task_.front), f_.awaited);
                meet();
            }
            for (int p = 0; p < count && has_sums_; ++p) {
                const V* from = job_.updates + shuffle(own.source, p);
                const uint64_t rows = shuffle(own.rows, p), columns = shuffle(own.columns, p);
                const int32_t height = shuffle(own.height, p);
                add_piece<false>(from, height, rows, columns);
                if (shape_.on_diagonal() && two_sides())
                    add_piece<true>(from + core::packed_entries(shuffle(own.size, p)), height, rows, columns);
            }
        }
    }

    /// A mirrored piece is side 1's, in the upper triangle.
    template <bool Mirrored>
    __device__ __forceinline__ void add_piece(const V* from, int32_t height, uint64_t rows, uint64_t columns) {
        constexpr int32_t absent = INT32_MIN / 2;
        const auto offset = [&](uint64_t mask, int place, bool is_column) {
            const int rank = __popcll(mask & ((uint64_t{1} << place) - 1));
            return (mask >> place & 1) == 0 ? absent : is_column ? rank * height - rank * (rank + 1) / 2 : rank;
        };
        int32_t down[sums::rows], across[sums::columns];
#pragma unroll
        for (int i = 0; i < sums::rows; ++i) down[i] = offset(rows, sums_.row(i), Mirrored);
#pragma unroll
        for (int j = 0; j < sums::columns; ++j) across[j] = offset(columns, sums_.column(j), !Mirrored);
        const bool diagonal = shape_.on_diagonal();
        // The loads of half the sums are on their way together; more would not find registers.
        constexpr int side = sums::rows;
#pragma unroll
        for (int first = 0; first < sums::columns; first += side) {
            V terms[side * side];
#pragma unroll
            for (int k = 0; k < side * side; ++k) {
                const int i = k % side, j = first + k / side;
                const bool above = diagonal && sums_.row(i) < sums_.column(j);
                terms[k] =
                    down[i] + across[j] >= 0 && above == Mirrored ? load_fresh(from + (down[i] + across[j])) : V{0};
            }
#pragma unroll
            for (int k = 0; k < side * side; ++k) sums_.of[k % side][first + k / side] += terms[k];
        }
    }

    /// Takes the earlier panels as they come.
    __device__ __forceinline__ void subtract_panels() {
        __shared__ int32_t ready;
        for (int32_t done = 0; done < shape_.earlier;) {
            __syncthreads();
            if (threadIdx.x == 0)
                ready = min(await_count(panels(task_.row, task_.side), done / tile + 1),
                            await_count(panels(task_.column, other_side()), done / tile + 1));
            __syncthreads();
            const int32_t end = min(shape_.earlier, ready * tile);
            subtract_columns(done, end);
            done = end;
        }
    }

    /// One chunk is multiplied while the next is on its way to registers.
    __device__ __forceinline__ void subtract_columns(int32_t first, int32_t end) {
        constexpr int stride = block_threads / tile, loads = chunk / stride;
        const int row = thread_ % tile, column = thread_ / tile;
        // Rows past the tile's end repeat its last, and reach only sums that nothing reads.
        const int32_t a_row = shape_.first_row + min(row, shape_.rows - 1);
        const int32_t b_row = shape_.first_column + min(row, shape_.columns - 1);
        V a[loads] = {}, b[loads] = {}, pivot;
        int32_t ld = f_.size - first;
        const V* a_from = column_of(task_.side, first + column) + a_row;
        const int64_t to_b = column_of(other_side(), first + column) + b_row - a_from;
        const V* pivots = job_.factors.pivots + f_.first + thread_;
        // Columns past the end keep what an earlier chunk had, with a weight of zero.
        const auto fetch = [&](int32_t start) {
            const int count = end - start - column;
#pragma unroll
            for (int k = 0; k < loads; ++k, a_from += stride * ld)
                if (k * stride < count) a[k] = load_fresh(a_from), b[k] = load_fresh(a_from + to_b);
            pivot = thread_ < min(chunk, end - start) ? load_fresh(pivots + start) : V{0};
            if ((start + chunk) % tile == 0) a_from -= tile * (column + 1), ld -= tile;
        };
        fetch(first);
        for (int32_t start = first; start < end; start += chunk) {
            const shared_columns<V> left = shared_.from(0, start & chunk ? 2 * chunk : 0), right = left.from(0, chunk);
#pragma unroll
            for (int k = 0; k < loads; ++k)
                left(row, column + k * stride) = a[k], right(row, column + k * stride) = job_.factors.mirrored(b[k]);
            if (thread_ < chunk) right.weight(thread_) = -pivot;
            __syncthreads();
            if (start + chunk < end) fetch(start + chunk);
            if (!has_sums_) continue;
#pragma unroll
            for (int k = 0; k < chunk; k += product_depth)
                sums_.add_product(left.from(0, k), [&](int c, int m) { return right(c, k + m) * right.weight(k + m); });
        }
    }

    /// Some consecutive pivots: their inverses, and their block with L below the diagonal and U above it.
    struct pivot_block {
        V inverse[product_depth], entry[product_depth][product_depth];
    };

    /// Brings the other side's rows of the tile on the diagonal.
    __device__ __forceinline__ void fetch_diagonal() {
        if (thread_ == 0) await_count(panels(task_.column, other_side()), task_.column + 1);
        __syncthreads();
        constexpr int stride = block_threads / tile;
        const int row = thread_ % tile;
        const int32_t ld = f_.size - shape_.first_column;
        const V* from = column_of(other_side(), shape_.first_column) + shape_.first_column + row;
        const V pivot =
            row < shape_.pivots ? load_fresh(job_.factors.pivots + f_.first + shape_.first_column + row) : V{1};
#pragma unroll 16
        for (int k = thread_ / tile; k < core::round_up(shape_.pivots, product_depth); k += stride)
            shared_(row, lines::right + k) = k < shape_.pivots && k < row && row < shape_.columns
                                                 ? job_.factors.mirrored(load_fresh(from + k * ld))
                                                 : V{0};
        if (thread_ < tile) shared_(row, lines::inverses) = reciprocal(pivot);
    }

    /// Every thread factors the same block, which is quicker than to pass the result around.
    __device__ __forceinline__ pivot_block factor_block(int first, int count, int32_t first_step) const {
        pivot_block p{};
#pragma unroll
        for (int j = 0; j < product_depth; ++j)
#pragma unroll
            for (int i = 0; i < product_depth; ++i)
                p.entry[i][j] = i >= j || two_sides() ? shared_(first + i, lines::columns + j)
                                                      : job_.factors.mirrored(shared_(first + j, lines::columns + i));
        V own = 0;
#pragma unroll
        for (int k = 0; k < product_depth; ++k) {
            const V pivot = job_.floor(p.entry[k][k], job_.factors.kind);
            own = thread_ == k ? pivot : own;
            p.inverse[k] = reciprocal(pivot);
            // The operations are those of `finish_line`, so the block is what the panels will hold.
            const pivot_block before = p;
#pragma unroll
            for (int m = k + 1; m < product_depth; ++m) p.entry[m][k] *= p.inverse[k], p.entry[k][m] *= p.inverse[k];
#pragma unroll
            for (int j = k + 1; j < product_depth; ++j)
#pragma unroll
                for (int i = k + 1; i < product_depth; ++i)
                    i >= j ? subtract_product(p.entry[i][j], before.entry[i][k], p.entry[k][j])
                           : subtract_product(p.entry[i][j], before.entry[k][j], p.entry[i][k]);
        }
        if (thread_ < count) job_.factors.pivots[first_step + thread_] = own;
        return p;
    }

    __device__ __forceinline__ pivot_block read_block(int first) const {
        pivot_block p{};
#pragma unroll
        for (int j = 0; j < product_depth; ++j) {
            p.inverse[j] = shared_(first + j, lines::inverses);
#pragma unroll
            for (int k = 0; k < j; ++k) p.entry[k][j] = shared_(first + j, lines::right + first + k);
        }
        return p;
    }

    /// Puts the block's columns, and perhaps its rows, in shared memory. They lie in one band of eight.
    __device__ __forceinline__ void lay_out(int first, bool with_rows) const {
        const auto within = [&](int place) { return place / product_depth == first / product_depth; };
#pragma unroll
        for (int band = 0; band < sums::rows; ++band) {
            if (const int j = 2 * band; within(sums_.column(j))) {
                const shared_columns<V> to = shared_.from(0, lines::columns + sums_.column(0) % product_depth);
#pragma unroll
                for (int k = 0; k < 2 * sums::rows; ++k) to(sums_.row(k / 2), k % 2) = sums_.of[k / 2][j + k % 2];
            }
            if (with_rows && within(sums_.row(band))) {
#pragma unroll
                for (int j = 0; j < sums::columns; ++j)
                    shared_(sums_.column(j), lines::rows + sums_.row(0) % product_depth) = sums_.of[band][j];
            }
        }
    }

    /// Finishes a row of the block's columns or, if Mirrored, a column of its rows. It has `count` multipliers.
    template <bool Mirrored>
    __device__ __forceinline__ void finish_line(const pivot_block& p, int line, int count, bool gives_right, V* to,
                                                int32_t ld) const {
        V w[product_depth];
#pragma unroll
        for (int j = 0; j < product_depth; ++j) {
            w[j] = shared_(line, (Mirrored ? lines::rows : lines::columns) + j);
#pragma unroll
            for (int k = 0; k < j; ++k) subtract_product(w[j], w[k], Mirrored ? p.entry[j][k] : p.entry[k][j]);
        }
#pragma unroll
        for (int j = 0; j < product_depth; ++j, to += ld) {
            const V multiplier = j < count ? w[j] * p.inverse[j] : V{0};
            if (!Mirrored) shared_(line, lines::left + j) = j < count ? -w[j] : V{0};
            if (gives_right) shared_(line, lines::right + j) = job_.factors.mirrored(multiplier);
            if (j < count) *to = multiplier;
        }
    }

    __device__ __forceinline__ void eliminate() {
        const bool diagonal = shape_.on_diagonal(), both = diagonal && two_sides();
        const int extent = alone_ ? half : tile, line = thread_ % extent, pivots = shape_.pivots;
        // With both sides, other threads take the columns if there are enough.
        const bool takes_row = thread_ < extent, takes_column = both && (thread_ / extent == 1 || extent == threads());
        const int most = line < shape_.rows ? (diagonal ? line : tile) : 0, columns = shape_.columns;
        const int32_t ld = f_.size - shape_.first_column, first_step = f_.first + shape_.first_column;
        V* to = column_of(task_.side, shape_.first_column) + shape_.first_row + line;
        diagonal ? meet() : fetch_diagonal();
        for (int first = 0; first < pivots; first += product_depth, to += product_depth * ld) {
            const int count = min(product_depth, pivots - first), multipliers = min(count, most - first);
            lay_out(first, both);
            meet();
            if (!diagonal) {
                if (takes_row) finish_line<false>(read_block(first), line, multipliers, false, to, ld);
            } else if (takes_row || takes_column) {
                const pivot_block p = factor_block(first, count, first_step + first);
                if (takes_row) finish_line<false>(p, line, multipliers, !both, to, ld);
                if (takes_column)
                    finish_line<true>(p, line, multipliers, true, to + (job_.factors.upper - job_.factors.lower), ld);
            }
            meet();
            if (has_sums_ && first + count < columns)
                sums_.add_product(shared_.from(0, lines::left), shared_.from(0, lines::right + (diagonal ? 0 : first)));
        }
        if (thread_ != 0 || f_.size <= tile) return;
        fence();
        atomicAdd(panels(task_.row, task_.side), 1);
        if (both) atomicAdd(panels(task_.row, 1), 1);
    }

    __device__ __forceinline__ void write_update() {
        if (!has_sums_) return;
        const int32_t size = f_.update_rows();
        V* const update = job_.updates + f_.update + task_.side * core::packed_entries(size);
        // The tile's first row and column in the update. They may be negative.
        const int32_t top = shape_.first_row - f_.pivots, left = shape_.first_column - f_.pivots;
        sums_.for_each([&](int i, int j, V& sum) {
            const int32_t row = top + sums_.row(i), column = left + sums_.column(j);
            if (column >= 0 && row >= column && row < size) update[core::packed_column(size, column) + row] = sum;
        });
        if (!shape_.on_diagonal() || !two_sides()) return;
        V* const mirror = update + core::packed_entries(size);
        sums_.for_each([&](int i, int j, V& sum) {
            const int32_t column = top + sums_.row(i), row = left + sums_.column(j);
            if (column >= 0 && row > column && row < size) mirror[core::packed_column(size, column) + row] = sum;
        });
    }

    const core::factor_job<V>& job_;
    const core::tile_task& task_;
    const core::front& f_;
    const core::tile_shape& shape_;
    const bool alone_;
    const int thread_;
    const shared_columns<V> shared_;
    sums sums_;
    /// Whether any of the warp's sums are read.
    const bool has_sums_;
};

template <class V>
__global__ void TRIVET_LAUNCH_BOUNDS(block_threads, resident_blocks)
    factor_kernel(const core::factor_job<V> job, int32_t first_job, int32_t end_job) {
    __shared__ cell<V> shared[tile_team<V>::shared_cells];
    draw_tasks<V, false>(job.plan, job.counters, first_job, end_job,
                         [&](const tile_order& order) { tile_team<V>(job, order, shared).run(); });
}

}  // namespace

template <class V>
void queue_fronts(const backend& gpu, const core::factor_job<V>& job, int32_t first, int32_t end) {
    if (first > 0) gpu.fill_bytes(job.counters, 0, sizeof(int32_t));
    launch(gpu, factor_kernel<V>, {.blocks = end - first, .threads = block_threads, .on_each = resident_blocks}, job,
           first, end);
}

#define INSTANTIATE(T) \
    template void queue_fronts(const backend&, const core::factor_job<core::native<T>>&, int32_t, int32_t);
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::gpu
