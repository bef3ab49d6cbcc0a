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
/// The columns of the factors that are brought to shared memory at a time, while the last ones are in use.
constexpr int weight_columns = 4;

template <class V>
struct inverse_memory {
    static constexpr int tile = front_tile<V>;
    /// Odd, so that neither a row nor a column meets a bank twice.
    static constexpr int ld = tile + 1;
    /// The tile or, before that, two pairs of chunks.
    cell<V> cells[std::max(ld * tile, 4 * chunk * shared_columns<V>::ld)];
    /// For each side. Warps that work alone have half a tile's rows each.
    cell<V> weights[2][weight_columns][block_warps * tile / 2];
    /// Each warp's share of an entry on the diagonal, for two columns in turn.
    cell<V> shares[2][block_warps];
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
        const V* const weights = weights_of(side);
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
                    b[n] = j < pivots && q < depth ? weights[int64_t{j} * ld + first + q] : V{0};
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

    __device__ V& weight(int s, int row, int column) const {
        return memory_.weights[s][column % weight_columns][(alone_ ? warp() * half : 0) + row].in[0];
    }

    /// Entry (i, j) of a side, from those to its right.
    __device__ __forceinline__ V finished(int s, int i, int j) const {
        constexpr int ld = inverse_memory<V>::ld;
        const int stride = s == 0 ? ld : 1, count = shape_.columns - j - 1;
        const V *known = &at(s, i, j) + stride, *weights = &weight(s, j, j) + 1;
        V even = at(s, i, j), odd = 0;
#pragma unroll 4
        for (int c = 0; c + 1 < count; c += 2) {
            subtract_product(even, known[c * stride], weights[c]);
            subtract_product(odd, known[(c + 1) * stride], weights[c + 1]);
        }
        if (count % 2 == 1) subtract_product(even, known[(count - 1) * stride], weights[count - 1]);
        return even + odd;
    }

    __device__ __forceinline__ void finish_columns() {
        const bool diagonal = shape_.on_diagonal(), has_line = group() == 0;
        const int i = line(), pivots = shape_.pivots, count = sides();
        if (pivots == 0) return;
        const int32_t ld = f_.size - shape_.first_column;
        V next[2][weight_columns];
        const auto fetch = [&](int first) {
#pragma unroll
            for (int s = 0; s < 2; ++s) {
                const V* from = weights_of(task_.side + (s < count ? s : 0)) + shape_.first_column + i;
#pragma unroll
                for (int n = 0; n < weight_columns; ++n) {
                    const int j = first + n;
                    const bool exists = has_line && s < count && j < pivots && j < i && i < shape_.columns;
                    next[s][n] = exists ? from[j * int64_t{ld}] : V{0};
                }
            }
        };
        const V pivot = diagonal && i < pivots ? job_.factors.pivots[f_.first + shape_.first_column + i] : V{1};
        int first = (pivots - 1) / weight_columns * weight_columns;
        for (fetch(first); first >= 0; first -= weight_columns) {
            meet();
#pragma unroll
            for (int n = 0; n < 2 * weight_columns; ++n)
                if (has_line) weight(n % 2, i, n / 2) = job_.factors.mirrored(next[n % 2][n / 2]);
            meet();
            if (first > 0) fetch(first - weight_columns);
            for (int j = min(pivots, first + weight_columns) - 1; j >= first; --j) {
                V share = 0;
                if (has_line && i < shape_.rows && (i > j || !diagonal)) {
                    const V own = finished(0, i, j);
                    at(i, j) = own;
                    if (diagonal)
                        share =
                            (at(j, i) = count == 2 ? finished(1, i, j) : job_.factors.mirrored(own)) * weight(0, i, j);
                }
                if (diagonal) finish_diagonal(j, share, pivot);
            }
        }
    }

    /// Only the thread of line j reads that entry again, before the team meets.
    __device__ __forceinline__ void finish_diagonal(int j, V share, V pivot) {
        share = sum_over_lanes(share);
        if (lane_index() == 0) memory_.shares[j % 2][warp()].in[0] = share;
        meet();
        if (thread_ != j) return;
        V own = at(j, j) + reciprocal(pivot);
        for (int w = 0; w * warp_size < extent(); ++w) own -= memory_.shares[j % 2][alone_ ? warp() : w].in[0];
        at(j, j) =
            core::is_complex<V> && job_.factors.kind == core::symmetry::hermitian ? V(core::real_part(own)) : own;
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
