#include "gpu/triangular/itsv.hpp"

#include <algorithm>

#include "gpu/product/slice_sums.cuh"

namespace trivet::gpu {
namespace {

using namespace slicing;

/// A row's own terms, loaded before its products so that the two latencies overlap.
template <class V>
struct row_terms {
    V b = 0, diagonal = 1, x = 0;

    __device__ row_terms(const core::sweep<V>& s, int row, bool with_x) : b(s.b[row]) {
        if (s.diagonal) diagonal = s.diagonal[row];
        if (with_x) x = s.from[row];
    }
    /// Updates x, and returns the size of the residual that it had.
    __device__ double update(const core::sweep<V>& s, V products) {
        const V rest = rounded_product(s.alpha.get(), b) - products, residual = rest - rounded_product(diagonal, x);
        x = s.diagonal ? rest / diagonal : rest;
        return s.residual ? core::abs(residual) : 0;
    }
};

/// A lane's row in a slice. The lanes of long rows and those past the last work along, and store nothing.
struct slice_row {
    int row;
    std::int64_t head;
    int length;
    bool is_short;

    __device__ slice_row(const layout_view& a, int slice)
        : row(min(slice * warp_size + lane_index(), a.rows - 1)),
          head(a.slices[slice]),
          length(a.lengths[row]),
          is_short(row % warp_size == lane_index() && length != long_row) {}
};

template <class V>
__device__ double sweep_slice(const layout_view& a, const core::sweep<V>& s, int slice) {
    const slice_row mine(a, slice);
    row_terms<V> own(s, mine.row, s.residual);
    const double size = own.update(s, sum_short_rows<false>(a, mine.head, mine.is_short ? mine.length : 0, s.values,
                                                            s.from + origin(mine.row, a.side)));
    if (mine.is_short) s.to[mine.row] = own.x;
    return mine.is_short ? size : 0;
}

template <class V>
__device__ double sweep_piece(const layout_view& a, const core::sweep<V>& s, int index) {
    const row_piece piece = a.pieces[index];
    row_terms<V> own(s, piece.row, s.residual);
    V sum;
    if (!sum_long_row<false>(a, index, piece, s.values, s.from + origin(piece.row, a.side), sum)) return 0;
    const double size = own.update(s, sum);
    s.to[piece.row] = own.x;
    return size;
}

/// The largest residual of a block in each sweep. Sizes have no sign, so their bits order as they do, with NaN above
/// all.
template <int Sweeps>
struct block_maxima {
    using size_bits = unsigned long long;
    size_bits of_warp[Sweeps][warp_size];

    __device__ void take(int sweep, double size) {
        const auto bits = static_cast<size_bits>(__double_as_longlong(size)) << 1 >> 1;
        const unsigned high = bits >> 32, highest = max_over_lanes(high);
        const unsigned low = max_over_lanes(high == highest ? static_cast<unsigned>(bits) : 0U);
        if (lane_index() == 0) of_warp[sweep][threadIdx.x / warp_size] = size_bits{highest} << 32 | low;
    }
    /// After a barrier.
    __device__ void raise(int sweep, double* maximum) const {
        size_bits bits = 0;
        for (unsigned w = 0; w < blockDim.x / warp_size; ++w) bits = max(bits, of_warp[sweep][w]);
        if (bits > __ldcg(reinterpret_cast<size_bits*>(maximum)))
            atomicMax(reinterpret_cast<size_bits*>(maximum), bits);
    }
};

// One Jacobi sweep: the product, the update and the residual norm.
// Method:   a warp takes a piece of a long row, or a slice with a lane for each short row. Pieces go first.
// Traffic:  sizeof(V) + 2 or 4 bytes an entry and 4 sizeof(V) + 1 a row, streamed; the gathers of x hit the caches.
// Rounding: every sum has a fixed order, and a maximum has none, so every run gives the same bits.
template <class V>
__global__ void TRIVET_LAUNCH_BOUNDS(block_warps* warp_size, resident_blocks<V>)
    one_sweep(layout_view a, core::sweep_pass<V> pass) {
    __shared__ block_maxima<1> maxima;
    follow_previous_kernel();
    if (pass.needless()) return;
    const core::sweep<V>& s = pass.sweeps[0];
    const auto in_order = [&](int k, int count) { return pass.backwards ? count - 1 - k : k; };
    const int piece = static_cast<int>(task_index()), slice = piece - a.piece_count;
    double residual = 0;
    if (slice < 0)
        residual = sweep_piece(a, s, in_order(piece, a.piece_count));
    else if (slice < a.slice_count)
        residual = sweep_slice(a, s, in_order(slice, a.slice_count));
    if (!s.residual) return;
    maxima.take(0, residual);
    __syncthreads();
    if (threadIdx.x == 0) maxima.raise(0, s.residual);
}

/// Marks the iterates that `several_sweeps` waits for as not yet there.
template <class V>
__global__ void clear_iterates(int rows, core::sweep_pass<V> pass, unsigned* ticket) {
    follow_previous_kernel();
    if (pass.needless()) return;
    if (thread_index() == 0) *ticket = ~0U;
    for (std::int64_t row = thread_index(); row < rows; row += gridDim.x * blockDim.x)
        for (int k = 1; k < pass.count; ++k)
            reinterpret_cast<awaited<V>*>(pass.sweeps[k - 1].to)[row] = awaited<V>::absent();
}

/// A lane's row, of at most `Count` entries, in registers.
template <class V, int Count>
struct held_row {
    V values[Count];
    /// The complement of the thread that has the unknown, if it is one of this block. Padding has the one after them.
    int columns[Count];

    /// The whole warp calls this.
    template <class ThreadOf>
    __device__ held_row(const layout_view& a, const slice_row& mine, const V* all_values, ThreadOf thread_of) {
        const std::int64_t start = mine.head >> head_bits;
        const int length = mine.is_short ? mine.length : 0,
                  first = mine.head & by_rows ? running_sum(length) - length : 0;
        slice_cursor cursor;
#pragma unroll
        for (int u = 0; u < Count; ++u) {
            const std::int64_t place = start + (mine.head & by_rows ? first + u : cursor.next(u < length));
            columns[u] = u < length ? load_once(a.low + place) + origin(mine.row, a.side) : 0;
            values[u] = u < length ? load_once(all_values + place) : V{0};
        }
#pragma unroll
        for (int u = 0; u < Count; ++u) {
            const unsigned thread = u < length ? thread_of(columns[u]) : blockDim.x;
            if (u >= length || thread < blockDim.x) columns[u] = ~static_cast<int>(thread);
        }
    }
    /// The whole block calls it, once each thread has written its unknown to `near`. It passes a barrier.
    __device__ V times(const V* x, const V* near, bool awaits) const {
        const auto* cells = reinterpret_cast<const awaited<V>*>(held(x));
        awaited<V> found[Count];
        __syncthreads();  // also spares most polls that would come too early
#pragma unroll
        for (int u = 0; u < Count; ++u) found[u] = columns[u] >= 0 ? poll(cells + columns[u]) : awaited<V>{};
        while (awaits) {
            std::uint32_t signal = 0;
#pragma unroll
            for (int u = 0; u < Count; ++u) signal = max(signal, found[u].signal());
            if (!__any_sync(full_warp, signal == ~0U)) break;
#pragma unroll
            for (int u = 0; u < Count; ++u)
                if (found[u].pending()) found[u] = poll(cells + columns[u]);
        }
        V sum = 0;
#pragma unroll
        for (int u = 0; u < Count; ++u)
            sum += rounded_product(values[u], columns[u] >= 0 ? found[u].value() : near[~columns[u]]);
        return sum;
    }
};

constexpr int longest_held(int value_bytes) { return value_bytes > 8 ? 8 : 16; }

/// As many as the registers allow, since a larger block polls less.
template <class V>
constexpr int pass_threads(int count) {
    return count * sizeof(V) > 32 || core::is_complex<V> ? 512 : 640;
}

// The sweeps of a pass, on a matrix with rows of at most `Count` entries and no high halves.
// Method:   a warp takes its slice through them all, and polls for the unknowns of each.
// Progress: blocks draw their slices from a counter, starting at the rows that need no others.
// Traffic:  that of one sweep, and two writes of every further iterate.
// Rounding: as for one sweep.
template <class V, int Count>
__global__ void TRIVET_LAUNCH_BOUNDS(pass_threads<V>(Count), Count * sizeof(V) > 64 || sizeof(V) > 8 ? 1 : 2)
    several_sweeps(layout_view a, core::sweep_pass<V> pass, unsigned* ticket) {
    __shared__ block_maxima<core::sweep_pass<V>::most> maxima;
    const auto near = [](int k) { return dynamic_shared<V>() + k % 2 * (blockDim.x + 1); };
    if (threadIdx.x < 2) near(threadIdx.x)[blockDim.x] = 0;
    follow_previous_kernel();
    if (pass.needless()) return;
    const auto in_order = [&](int k) { return a.side < 0 ? k : a.slice_count - 1 - k; };
    const int first_turn = static_cast<int>(draw_ticket(ticket) * (blockDim.x / warp_size));
    const int turn = first_turn + static_cast<int>(threadIdx.x) / warp_size;
    slice_row mine(a, in_order(min(turn, a.slice_count - 1)));
    mine.is_short &= turn < a.slice_count;
    row_terms<V> own(pass.sweeps[0], mine.row, true);
    const held_row<V, Count> entries(a, mine, pass.sweeps[0].values, [&](int row) {
        return static_cast<unsigned>((in_order(row / warp_size) - first_turn) * warp_size + row % warp_size);
    });
#pragma unroll 1
    for (int k = 0; k < pass.count; ++k) {
        const core::sweep<V>& s = pass.sweeps[k];
        near(k)[threadIdx.x] = own.x;
        const double size = own.update(s, entries.times(s.from, near(k), k > 0));
        if (mine.is_short) publish(reinterpret_cast<awaited<V>*>(s.to) + mine.row, awaited<V>::of(own.x));
        maxima.take(k, mine.is_short ? size : 0);
    }
    __syncthreads();
    if (const int k = static_cast<int>(threadIdx.x); k < pass.count && pass.sweeps[k].residual)
        maxima.raise(k, pass.sweeps[k].residual);
}

/// Entries that a thread gathers at once in `take_values`.
constexpr int gathers = 4;

template <class V, class I>
__global__ void take_values_kernel(core::new_values<V, I> job) {
    const std::int64_t first = std::int64_t{blockIdx.x} * blockDim.x * gathers + threadIdx.x;
    V value[gathers];
#pragma unroll
    for (int u = 0; u < gathers; ++u)
        if (const std::int64_t k = first + u * blockDim.x; k < job.entries) value[u] = job.entry(k);
#pragma unroll
    for (int u = 0; u < gathers; ++u)
        if (const std::int64_t k = first + u * blockDim.x; k < job.entries) job.values[k] = value[u];
    // Each block takes the same share of the rows as of the entries, so that both tend to read the same lines.
    const std::int64_t share = core::ceil_div(job.diagonal_rows, std::int64_t{gridDim.x});
    const std::int64_t end = min(job.diagonal_rows, (blockIdx.x + 1) * share);
    for (std::int64_t row = blockIdx.x * share + threadIdx.x; row < end; row += blockDim.x)
        if (!job.take_diagonal(row)) atomicMin(job.zero_pivot, static_cast<std::uint32_t>(row));
}

}  // namespace

template <class V, class I>
void take_values(const backend& gpu, const core::new_values<V, I>& job) {
    const std::int64_t threads = core::ceil_div(std::max(job.entries, job.diagonal_rows), gathers);
    launch(gpu, take_values_kernel<V, I>, threads_for(threads), job);
}

int sweeps_in_a_pass(const backend&, const sweep_layout& layout, int value_bytes) {
    const bool held = layout.rows > 0 && layout.pieces.size() == 0 && layout.high.size() == 0 &&
                      layout.short_bound <= longest_held(value_bytes);
    return held ? core::sweep_pass<double>::most : 1;
}

template <class V>
void run_pass(const backend& gpu, sweep_layout& layout, const core::sweep_pass<V>& pass) {
    if (pass.count == 1) {
        launch_shape shape = warps_for(layout.pieces.size() + layout.slices.size());
        shape.shared_bytes = layout.ragged ? sizeof(V) * block_warps * warp_batch : 0;
        shape.overlaps = true;
        return launch(gpu, one_sweep<V>, shape, view_of(layout), pass);
    }
    buffer<unsigned> ticket(gpu, 1);
    launch(gpu, clear_iterates<V>, {core::ceil_div(layout.rows, 256), 256, 0, true, 8}, static_cast<int>(layout.rows),
           pass, ticket.data());
    const auto kernel = layout.short_bound <= 4   ? several_sweeps<V, 4>
                        : layout.short_bound <= 8 ? several_sweeps<V, 8>
                                                  : several_sweeps<V, longest_held(sizeof(V))>;
    const int threads = pass_threads<V>(std::max(layout.short_bound, 4));
    launch(gpu, kernel, {core::ceil_div(layout.rows, threads), threads, 2 * (threads + 1) * sizeof(V), true},
           view_of(layout), pass, ticket.data());
}

TRIVET_INSTANTIATE_SWEEPS

}  // namespace trivet::gpu
