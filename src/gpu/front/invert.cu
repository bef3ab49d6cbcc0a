// A `core::inversion_job` on a GPU. The terms of later tiles are summed in registers. The tile then stands in shared
// memory, where a thread for each row finishes its columns from the last.
#include "gpu/front/tiles.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {
namespace {

using std::int32_t;
using std::int64_t;
using std::uint64_t;

constexpr int block_warps = block_threads / warp_size;
/// The columns that are finished at a time. Meanwhile the factor's next ones are on their way.
constexpr int few = 4;

template <class V>
struct inverse_memory {
    static constexpr int tile = front_tile<V>;
    /// Odd, so that neither a row nor a column meets a bank twice.
    static constexpr int ld = tile + 1;
    /// The tile or, before that, two pairs of chunks.
    cell<V> cells[std::max(ld * tile, 4 * chunk * shared_columns<V>::ld)];
    /// For each side. Warps that work alone have half a tile's rows each.
    cell<V, few> weights[2][block_warps * tile / 2];
    /// Row 0 of the columns of W that hold a later tile's columns, and the transposes of the own tile's rows.
    const V *columns[tile], *rows[tile];
};

template <class V>
class inverse_team {
public:
    static constexpr int tile = front_tile<V>, half = tile / 2;

    __device__ inverse_team(const core::inversion_job<V>& job, const tile_order& order, inverse_memory<V>& memory)
        : job_(job),
          task_(order.task),
          f_(order.f),
          shape_(order.shape),
          memory_(memory),
          alone_(f_.size <= half),
          thread_(alone_ ? lane_index() : static_cast<int>(threadIdx.x)),
          corner_(memory.cells + (alone_ ? quarter_row<V>() + quarter_column<V>() * inverse_memory<V>::ld : 0)) {}

    __device__ __forceinline__ void run() {
        await(job_.parent_done(f_, tile));
        const bool has_sums = shape_.pivots > 0 && shape_.first_column + tile < f_.size;
        for (int s = 0; s < sides() && has_sums; ++s) sum_later_tiles(task_.side + s);
        meet();
        load(has_sums ? 0 : shape_.pivots);
        meet();
        finish_columns();
        meet();
        if (shape_.pivots > 0 && f_.size > tile) write_panels();
        const core::tile_entry* entries = job_.plan.entries + task_.first_entry;
#pragma unroll 4
        for (int32_t e = thread_; e < task_.entries; e += threads()) {
            const core::tile_entry entry = entries[e];
            job_.entries[entry.source] = at(entry.row, entry.column);
        }
        if (task_.pieces > 0) await(job_.room_below(f_));
        write_pieces();
        meet();
        if (thread_ != 0) return;
        fence();
        atomicAdd(job_.counters + job_.plan.arrivals_of(task_.front), 1);
        atomicAdd(job_.counters + job_.plan.finished_in(f_.level), 1);
    }

private:
    __device__ static int warp() { return static_cast<int>(threadIdx.x / warp_size); }
    __device__ int threads() const { return alone_ ? warp_size : block_threads; }
    /// A thread has a line, and takes every `groups()`th column of it, from `group()`.
    __device__ int extent() const { return alone_ ? half : tile; }
    __device__ int line() const { return thread_ & (extent() - 1); }
    __device__ int group() const { return alone_ ? thread_ / half : thread_ / tile; }
    __device__ int groups() const { return alone_ ? warp_size / half : block_threads / tile; }
    __device__ void meet() const { alone_ ? __syncwarp() : __syncthreads(); }
    __device__ int sides() const { return shape_.on_diagonal() ? job_.factors.sides() : 1; }
    /// On the diagonal, side 1 is the transpose.
    __device__ V& at(int row, int column) const { return corner_[row + column * inverse_memory<V>::ld].in[0]; }
    __device__ V& at(int s, int row, int column) const { return s == 0 ? at(row, column) : at(column, row); }
    __device__ V* column_of(int side, int32_t column) const {
        return job_.column_of(f_, job_.updates + f_.update, side, column, tile);
    }
    /// Row 0 of the first of the tile's columns in the factor that a side needs.
    __device__ const V* weights_of(int side) const {
        return job_.factors.side(job_.factors.other(side)) + f_.factor +
               core::column_offset(f_.size, shape_.first_column, tile);
    }
    __device__ void await(typename core::inversion_job<V>::condition until) const {
        if (thread_ == 0 && until.least > 0) await_count(until.counter, until.least);
        meet();
    }

    /// Leaves the sums in the tile's own place among the panels. One chunk is multiplied while the next is on its way.
    __device__ __forceinline__ void sum_later_tiles(int side) {
        constexpr int loads = chunk * tile / block_threads, depth_stride = block_threads / tile,
                      line_stride = block_threads / chunk;
        warp_sums<V, half, half> sums(quarter_row<V>(), quarter_column<V>());
        const bool is_read = quarter_row<V>() < shape_.rows && quarter_column<V>() < shape_.pivots &&
                             (quarter_row<V>() >= quarter_column<V>() || !shape_.on_diagonal());
        const int rows = shape_.rows, pivots = shape_.pivots;
        const int32_t first_row = shape_.first_row, ld = f_.size - shape_.first_column;
        const V* const factor = weights_of(side);
        for (int32_t k = (f_.size - 1) / tile; k > task_.column; --k) {
            const int32_t first = k * tile;
            const int depth = min(tile, f_.size - first);
            __syncthreads();
            if (const int i = thread_ - tile; i >= 0 && i < tile) {
                memory_.columns[i] = column_of(side, first + min(i, depth - 1)) + first_row;
                memory_.rows[i] = column_of(job_.factors.other(side), first_row + min(i, rows - 1)) + first;
            }
            await(job_.tile_done(f_, side, task_.row, k, tile));
            // Neighbouring threads read neighbouring numbers: down a column of W, or along a row that is stored as one.
            const bool down = first <= first_row;
            const int own_line = down ? thread_ % tile : thread_ / chunk,
                      own_depth = down ? thread_ / tile : thread_ % chunk;
            const auto line_of = [&](int n) { return own_line + (down ? 0 : n * line_stride); };
            const auto depth_of = [&](int n) { return own_depth + (down ? n * depth_stride : 0); };
            V a[loads], b[loads];
            const auto fetch = [&](int start) {
#pragma unroll
                for (int n = 0; n < loads; ++n) {
                    const int i = line_of(n), p = start + depth_of(n);
                    const bool is_stored = first_row + i >= first + p;
                    a[n] = i < rows && p < depth ? load_fresh(is_stored ? memory_.columns[p] + i : memory_.rows[i] + p)
                                                 : V{0};
                    const int j = thread_ / chunk + n * line_stride, q = start + thread_ % chunk;
                    b[n] = j < pivots && q < depth ? factor[int64_t{j} * ld + first + q] : V{0};
                }
            };
            fetch(0);
            for (int start = 0; start < depth; start += chunk) {
                const shared_columns<V> left = shared_columns<V>{memory_.cells}.from(0, start & chunk ? 2 * chunk : 0),
                                        right = left.from(0, chunk);
#pragma unroll
                for (int n = 0; n < loads; ++n) {
                    const bool is_stored = first_row + line_of(n) >= first + start + depth_of(n);
                    left(line_of(n), depth_of(n)) = is_stored ? a[n] : job_.factors.mirrored(a[n]);
                    right(thread_ / chunk + n * line_stride, thread_ % chunk) = job_.factors.mirrored(b[n]);
                }
                __syncthreads();
                if (start + chunk < depth) fetch(start + chunk);
                if (!is_read) continue;
#pragma unroll
                for (int p = 0; p < chunk; p += product_depth) sums.add_product(left.from(0, p), right.from(0, p));
            }
        }
        V* const to = column_of(side, shape_.first_column) + first_row;
        sums.for_each([&](int i, int j, V& sum) {
            if (sums.row(i) < rows && sums.column(j) < pivots) to[sums.column(j) * int64_t{ld} + sums.row(i)] = -sum;
        });
    }

    /// The first columns start as zeros. On the diagonal side 1 comes first, so that side 0 has the last word there.
    __device__ __forceinline__ void load(int zeros) {
        constexpr int together = 8;
        const bool diagonal = shape_.on_diagonal(), mirrors = diagonal && sides() == 1;
        const int i = line(), end = i >= shape_.rows ? 0 : diagonal ? i + 1 : shape_.columns;
        for (int s = sides() - 1; s >= 0; --s)
            for (int first = group(); first < end; first += together * groups()) {
                V found[together];
#pragma unroll
                for (int n = 0; n < together; ++n) {
                    const int j = first + n * groups();
                    found[n] =
                        j >= zeros && j < end
                            ? load_fresh(column_of(task_.side + s, shape_.first_column + j) + shape_.first_row + i)
                            : V{0};
                }
#pragma unroll
                for (int n = 0; n < together; ++n)
                    if (const int j = first + n * groups(); j < end) {
                        if (mirrors) at(j, i) = job_.factors.mirrored(found[n]);
                        at(s, i, j) = found[n];
                    }
            }
    }

    /// A row of the present columns of the factor. On the diagonal, side 0 has the pivots' inverses.
    __device__ cell<V, few>& weights(int s, int row) const {
        return memory_.weights[s][(alone_ ? warp() * half : 0) + row];
    }

    /// Row i of a side's columns from `first` to `kept`, less the terms of the columns from `end` on.
    __device__ __forceinline__ cell<V, few> less_later_columns(int s, int i, int first, int kept, int end) const {
        cell<V, few> sums;
#pragma unroll
        for (int n = 0; n < few; ++n) sums.in[n] = first + n < kept ? at(s, i, first + n) : V{0};
        const int stride = s == 0 ? inverse_memory<V>::ld : 1;
        const V* known = &at(s, i, first) + (end - first) * stride;
        const cell<V, few>*row = &weights(s, 0) + end, *const last = &weights(s, 0) + shape_.columns;
#pragma unroll 4
        for (; row < last; ++row, known += stride) {
            const cell<V, few> weight = *row;
#pragma unroll
            for (int n = 0; n < few; ++n) subtract_product(sums.in[n], *known, weight.in[n]);
        }
        return sums;
    }

    __device__ __forceinline__ void finish_row(int s, int i, int first, int end) const {
        cell<V, few> sums = less_later_columns(s, i, first, end, end);
#pragma unroll
        for (int n = few - 1; n >= 0; --n) {
            if (first + n >= end) continue;
            const cell<V, few> weight = weights(s, first + n);
#pragma unroll
            for (int m = 0; m < n; ++m) subtract_product(sums.in[m], sums.in[n], weight.in[m]);
            at(s, i, first + n) = sums.in[n];
            if (shape_.on_diagonal() && sides() == 1) at(first + n, i) = job_.factors.mirrored(sums.in[n]);
        }
    }

    /// One thread finishes the square on the diagonal, which lacks only its own terms.
    __device__ __forceinline__ void finish_square(int first, int size) const {
        const bool both = sides() == 2;
        V w[few][few];
        cell<V, few> of[2][few] = {};
#pragma unroll
        for (int i = 0; i < few; ++i) {
            if (i < size) of[0][i] = weights(0, first + i), of[1][i] = weights(both, first + i);
#pragma unroll
            for (int j = 0; j < few; ++j) w[i][j] = i < size && j < size ? at(first + i, first + j) : V{0};
        }
#pragma unroll
        for (int j = few - 1; j >= 0; --j) {
#pragma unroll
            for (int i = j + 1; i < few; ++i) {
#pragma unroll
                for (int c = j + 1; c < few; ++c) {
                    subtract_product(w[i][j], w[i][c], of[0][c].in[j]);
                    subtract_product(w[j][i], w[c][i], of[1][c].in[j]);
                }
                if (!both) w[j][i] = job_.factors.mirrored(w[i][j]);
            }
            w[j][j] += of[0][j].in[j];
#pragma unroll
            for (int c = j + 1; c < few; ++c) subtract_product(w[j][j], w[j][c], of[0][c].in[j]);
            if (core::is_complex<V> && job_.factors.kind == core::symmetry::hermitian)
                w[j][j] = core::real_part(w[j][j]);
        }
#pragma unroll
        for (int k = 0; k < few * few; ++k)
            if (k / few < size && k % few < size) at(first + k / few, first + k % few) = w[k / few][k % few];
    }

    __device__ __forceinline__ void finish_columns() {
        const bool diagonal = shape_.on_diagonal();
        const int i = line(), pivots = shape_.pivots, count = sides();
        if (pivots == 0) return;
        const int32_t ld = f_.size - shape_.first_column;
        const bool has_weights = group() == 0 && i < shape_.columns;
        cell<V, few> next[2];
        const auto fetch = [&](int first) {
#pragma unroll
            for (int s = 0; s < 2; ++s) {
                const V* from = weights_of(task_.side + (s < count ? s : 0)) + shape_.first_column + i;
#pragma unroll
                for (int n = 0; n < few; ++n) {
                    const int j = first + n;
                    next[s].in[n] = has_weights && s < count && j < min(pivots, i) ? from[j * int64_t{ld}] : V{0};
                }
            }
        };
        int first = (pivots - 1) / few * few;
        fetch(first);
        const V inverse =
            diagonal && i < pivots ? reciprocal(job_.factors.pivots[f_.first + shape_.first_column + i]) : V{0};
        for (; first >= 0; first -= few) {
            const int end = min(pivots, first + few);
#pragma unroll
            for (int n = 0; n < few; ++n)
                next[0].in[n] = first + n == i ? inverse : job_.factors.mirrored(next[0].in[n]);
            meet();
            if (has_weights) weights(0, i) = next[0], weights(1, i) = next[1];
            meet();
            if (first > 0) fetch(first - few);
            for (int s = group(); s < count && i < shape_.rows && (i >= end || !diagonal); s += groups())
                finish_row(s, i, first, end);
            if (!diagonal) continue;
            meet();
            for (int s = group(); s < count && i >= first && i < end; s += groups()) {
                const cell<V, few> sums = less_later_columns(s, i, first, i + 1 - s, end);
#pragma unroll
                for (int n = 0; n < few; ++n)
                    if (first + n + s <= i) at(s, i, first + n) = sums.in[n];
            }
            meet();
            if (thread_ == 0) finish_square(first, end - first);
        }
    }

    __device__ __forceinline__ void write_panels() {
        const int32_t ld = f_.size - shape_.first_column;
        for (int s = 0; s < sides() && line() < shape_.rows; ++s) {
            V* const to = column_of(task_.side + s, shape_.first_column) + shape_.first_row + line();
            for (int j = group(); j < shape_.pivots; j += groups()) to[j * int64_t{ld}] = at(s, line(), j);
        }
        meet();
        if (thread_ != 0) return;
        fence();
        for (int s = 0; s < sides(); ++s)
            atomicAdd(job_.counters + job_.plan.panels_of(f_, task_.row, task_.side + s), 1);
    }

    __device__ __forceinline__ void write_pieces() {
        const auto before = [](uint64_t mask, int place) { return __popcll(mask & ((uint64_t{1} << place) - 1)); };
        const int i = line(), end = shape_.on_diagonal() ? i + 1 : shape_.columns;
        for (int32_t p = 0; p < task_.pieces; ++p) {
            const core::masked_piece piece = job_.plan.masked_pieces[task_.first_piece + p];
            if ((piece.rows >> i & 1) == 0) continue;
            for (int s = 0; s < sides(); ++s) {
                V* const to =
                    job_.updates + piece.source + s * core::packed_entries(piece.size) + before(piece.rows, i);
                for (int j = group(); j < end; j += groups())
                    if (piece.columns >> j & 1)
                        to[core::packed_column(piece.height, before(piece.columns, j))] = at(s, i, j);
            }
        }
    }

    const core::inversion_job<V>& job_;
    const core::tile_task& task_;
    const core::front& f_;
    const core::tile_shape& shape_;
    inverse_memory<V>& memory_;
    const bool alone_;
    const int thread_;
    cell<V>* const corner_;
};

template <class V>
__global__ void TRIVET_LAUNCH_BOUNDS(block_threads, resident_blocks)
    invert_kernel(const core::inversion_job<V> job, int32_t first_job, int32_t end_job) {
    __shared__ inverse_memory<V> memory;
    draw_tasks<V, true>(job.plan, job.counters, first_job, end_job,
                        [&](const tile_order& order) { inverse_team<V>(job, order, memory).run(); });
}

}  // namespace

template <class V>
void queue_fronts(const backend& gpu, const core::inversion_job<V>& job, int32_t first, int32_t end) {
    if (end < job.plan.job_count) gpu.fill_bytes(job.counters, 0, sizeof(int32_t));
    launch(gpu, invert_kernel<V>, {.blocks = end - first, .threads = block_threads, .on_each = resident_blocks}, job,
           first, end);
}

#define INSTANTIATE(T) \
    template void queue_fronts(const backend&, const core::inversion_job<core::native<T>>&, int32_t, int32_t);
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::gpu
