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

/// A chunk in shared memory, with either index running fastest, as it does where the chunk comes from.
template <class V>
struct shared_chunk {
    static constexpr int padded_depth = chunk + product_depth, cells = front_tile<V> * padded_depth;
    static_assert(cells >= chunk * shared_columns<V>::ld);
    cell<V>* first;
    bool lines_are_adjacent;

    __device__ V& operator()(int line, int depth) const {
        return first[lines_are_adjacent ? line + depth * shared_columns<V>::ld : line * padded_depth + depth].in[0];
    }
    __device__ shared_chunk from(int depth) const {
        return {first + (lines_are_adjacent ? depth * shared_columns<V>::ld : depth), lines_are_adjacent};
    }
};

template <class V>
struct inverse_memory {
    static constexpr int tile = front_tile<V>;
    /// Odd, so that neither a row nor a column meets a bank twice.
    static constexpr int ld = tile + 1;
    union {
        /// Two pairs.
        cell<V> chunks[4 * shared_chunk<V>::cells];
        struct {
            cell<V> cells[ld * tile];
            /// For each side. Warps that work alone have half a tile's rows each.
            cell<V, few> weights[2][block_warps * tile / 2];
        } finishing;
    };
    /// Row 0 of some columns of W: those of two chunks, the transposes of the tile's rows, and the tile's own by side.
    const V *columns[2][chunk], *rows[tile], *own[2][block_warps * tile / 2];
    int32_t ready;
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
          corner_(memory.finishing.cells +
                  (alone_ ? quarter_row<V>() + quarter_column<V>() * inverse_memory<V>::ld : 0)) {}

    __device__ __forceinline__ void run() {
        for (int s = group(); s < sides(); s += groups())
            memory_.own[s][first_line() + line()] =
                column_of(task_.side + s, shape_.first_column + min(line(), shape_.columns - 1));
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
    /// Of the team's lines in the block's tables.
    __device__ int first_line() const { return alone_ ? warp() * half : 0; }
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

    using tile_sums = warp_sums<V, half, half>;

    /// How many tiles of the row are whole, from tile k leftwards. It waits for one.
    __device__ int32_t await_tiles(int side, int32_t k) const {
        __syncthreads();
        if (warp() == 0) {
            const bool exists = k - lane_index() > task_.column;
            const auto until = job_.tile_done(f_, side, task_.row, exists ? k - lane_index() : k, tile);
            if (lane_index() == 0 && until.least > 0) await_count(until.counter, until.least);
            __syncwarp();
            const unsigned missing =
                __ballot_sync(full_warp, !exists || (until.least > 0 && acquire(until.counter) < until.least));
            if (lane_index() == 0) memory_.ready = missing == 0 ? warp_size : __ffs(static_cast<int>(missing)) - 1;
        }
        __syncthreads();
        return memory_.ready;
    }

    /// Adds the terms of the columns from `first` to `end`, the last first. One chunk is multiplied while the next is
    /// on its way to registers. Lines past the tile's end repeat its last, and reach only sums that nothing reads.
    __device__ __forceinline__ void add_columns(tile_sums& sums, int side, int32_t first, int32_t end) {
        constexpr int loads = chunk * tile / block_threads;
        // Neighbouring threads read neighbouring numbers: down a column of W, or along a row that is stored as one.
        constexpr int depth_stride = block_threads / tile, line_stride = block_threads / chunk;
        const int down_line = thread_ % tile, down_depth = thread_ / tile;
        const int along_line = thread_ / chunk, along_depth = thread_ % chunk;
        const int32_t first_row = shape_.first_row, row = first_row + min(down_line, shape_.rows - 1);
        const int32_t size = f_.size, ld = size - shape_.first_column, last_pivot = shape_.pivots - 1;
        const bool is_read = quarter_row<V>() < shape_.rows && quarter_column<V>() < shape_.pivots &&
                             (quarter_row<V>() >= quarter_column<V>() || !shape_.on_diagonal());
        const V* const factor = weights_of(side) + along_depth;
        const auto parity = [](int32_t start) { return start / chunk % 2; };
        const auto goes_down = [&](int32_t start) { return start < first_row + tile; };
        const auto find_columns = [&](int32_t start) {
            if (thread_ < chunk && goes_down(start))
                memory_.columns[parity(start)][thread_] = column_of(side, min(start + thread_, size - 1));
        };
        V a[loads], b[loads];
        const auto fetch = [&](int32_t start) {
            const bool inside = start + along_depth < size;
            const V* const* columns = memory_.columns[parity(start)] + down_depth;
            if (start < first_row) {
#pragma unroll
                for (int n = 0; n < loads; ++n) a[n] = load_fresh(columns[n * depth_stride] + row);
            } else if (goes_down(start)) {
#pragma unroll
                for (int n = 0; n < loads; ++n) {
                    const int32_t column = min(start + down_depth + n * depth_stride, size - 1);
                    const V found =
                        load_fresh(row >= column ? columns[n * depth_stride] + row : memory_.rows[down_line] + column);
                    a[n] = row >= column ? found : job_.factors.mirrored(found);
                }
            } else {
#pragma unroll
                for (int n = 0; n < loads; ++n)
                    a[n] = inside ? load_fresh(memory_.rows[along_line + n * line_stride] + start + along_depth) : V{0};
            }
#pragma unroll
            for (int n = 0; n < loads; ++n)
                b[n] = inside ? factor[int64_t{min(along_line + n * line_stride, last_pivot)} * ld + start] : V{0};
        };
        const auto multiply = [&](shared_chunk<V> left, shared_chunk<V> right) {
#pragma unroll
            for (int p = 0; p < chunk; p += product_depth) sums.add_product(left.from(p), right.from(p));
        };

        int32_t start = (end - 1) / chunk * chunk;
        find_columns(start);
        __syncthreads();
        fetch(start);
        for (; start >= first; start -= chunk) {
            cell<V>* const pair = memory_.chunks + 2 * parity(start) * shared_chunk<V>::cells;
            const shared_chunk<V> down{pair, true}, along{pair, false}, right{pair + shared_chunk<V>::cells, false};
#pragma unroll
            for (int n = 0; n < loads; ++n) {
                if (goes_down(start))
                    down(down_line, down_depth + n * depth_stride) = a[n];
                else
                    along(along_line + n * line_stride, along_depth) = job_.factors.mirrored(a[n]);
                right(along_line + n * line_stride, along_depth) = job_.factors.mirrored(b[n]);
            }
            if (start > first) find_columns(start - chunk);
            __syncthreads();
            if (start > first) fetch(start - chunk);
            if (is_read) goes_down(start) ? multiply(down, right) : multiply(along, right);
        }
    }

    /// Takes the later tiles as they come, and leaves the sums in the tile's own place among the panels.
    __device__ __forceinline__ void sum_later_tiles(int side) {
        tile_sums sums(quarter_row<V>(), quarter_column<V>());
        __syncthreads();
        if (thread_ < tile)
            memory_.rows[thread_] =
                column_of(job_.factors.other(side), shape_.first_row + min(thread_, shape_.rows - 1));
        for (int32_t k = (f_.size - 1) / tile; k > task_.column;) {
            const int32_t end = min(f_.size, (k + 1) * tile);
            k -= await_tiles(side, k);
            add_columns(sums, side, (k + 1) * tile, end);
        }
        const int rows = shape_.rows, pivots = shape_.pivots;
        const int64_t ld = f_.size - shape_.first_column;
        V* const to = column_of(side, shape_.first_column) + shape_.first_row;
        sums.for_each([&](int i, int j, V& sum) {
            if (sums.row(i) < rows && sums.column(j) < pivots) to[sums.column(j) * ld + sums.row(i)] = -sum;
        });
    }

    /// The first columns start as zeros. On the diagonal side 1 comes first, so that side 0 has the last word there.
    __device__ __forceinline__ void load(int zeros) {
        constexpr int together = sizeof(V) <= 8 ? 16 : 8;
        const bool diagonal = shape_.on_diagonal(), mirrors = diagonal && sides() == 1;
        const int i = line(), end = i >= shape_.rows ? 0 : diagonal ? i + 1 : shape_.columns;
        const int32_t row = shape_.first_row + i;
        for (int s = sides() - 1; s >= 0; --s)
            for (int first = group(); first < end; first += together * groups()) {
                V found[together];
#pragma unroll
                for (int n = 0; n < together; ++n) {
                    const int j = first + n * groups();
                    found[n] = j >= zeros && j < end ? load_fresh(memory_.own[s][first_line() + j] + row) : V{0};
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
    __device__ cell<V, few>& weights(int s, int row) const { return memory_.finishing.weights[s][first_line() + row]; }

    /// Row i of a side's columns from `first` to `end`, less the terms of the later columns.
    __device__ __forceinline__ cell<V, few> less_later_columns(int s, int i, int first, int end) const {
        cell<V, few> sums;
#pragma unroll
        for (int n = 0; n < few; ++n) sums.in[n] = first + n < end ? at(s, i, first + n) : V{0};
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
        cell<V, few> sums = less_later_columns(s, i, first, end);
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

    /// Takes the terms of the columns from `end` on off the square on the diagonal. Some lanes share each entry.
    __device__ __forceinline__ void start_square(int first, int end) const {
        const int lanes = threads() / (few * few), lane = thread_ & (lanes - 1), entry = thread_ / lanes;
        const int s = entry / few < entry % few, i = first + max(entry / few, entry % few),
                  n = min(entry / few, entry % few);
        const bool exists = i < end && s < sides();
        V sum = exists && lane == 0 ? at(s, i, first + n) : V{0};
        for (int j = end + lane; j < shape_.columns && exists; j += lanes)
            subtract_product(sum, at(s, i, j), weights(s, j).in[n]);
        sum = sum_over_lanes(sum, lanes);
        if (exists && lane == 0) at(s, i, first + n) = sum;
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
            start_square(first, end);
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

    /// Each group takes a run of the columns.
    __device__ __forceinline__ void write_pieces() {
        const auto before = [](uint64_t mask, int place) { return __popcll(mask & ((uint64_t{1} << place) - 1)); };
        const int i = line(), width = extent() / groups(), first = group() * width;
        const int count = shape_.on_diagonal() ? min(width, i + 1 - first) : width;
        for (int32_t p = 0; p < task_.pieces && count > 0; ++p) {
            const core::masked_piece piece = job_.plan.masked_pieces[task_.first_piece + p];
            if ((piece.rows >> i & 1) == 0) continue;
            const int rank = before(piece.columns, first);
            for (int s = 0; s < sides(); ++s) {
                V* to = job_.updates + piece.source + s * core::packed_entries(piece.size) +
                        core::packed_column(piece.height, rank) + before(piece.rows, i);
                const V* from = &at(s, i, first);
                const int stride = s == 0 ? inverse_memory<V>::ld : 1;
                int32_t step = piece.height - rank;
                auto columns = static_cast<std::uint32_t>(piece.columns >> first & ((uint64_t{1} << count) - 1));
                for (; columns != 0; columns &= columns - 1, to += --step)
                    *to = from[(__ffs(static_cast<int>(columns)) - 1) * stride];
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
