#include "gpu/itsv.hpp"

#include <algorithm>

#include "gpu/itsv_layout.cuh"

namespace trivet::gpu {
namespace {

using namespace sweeps;

/// As many as the registers allow. On an H100 in double precision, 4 is up to 12% slower and 6 up to 26%.
template <class V>
constexpr int resident_blocks = core::is_complex<V> ? 5 - sizeof(V) / 8 : 5;

/// Keeps a pointer in registers. The compiler would rather work it out again for every load, in 64-bit arithmetic.
template <class T>
__device__ const T* held(const T* p) {
#ifndef TRIVET_SIMULATOR
    asm("" : "+l"(p));
    __builtin_assume(__isGlobal(p));
#endif
    return p;
}

/// The entries of a slice or a piece.
template <class V, bool WithHigh>
struct entry_reader {
    const V *values, *x;
    const std::uint16_t *low, *high;

    __device__ entry_reader(const layout_view& a, const core::sweep<V>& s, std::int64_t start, int row)
        : values(held(s.values + start)),
          x(held(s.from + origin(row, a.side))),
          low(held(a.low + start)),
          high(WithHigh ? held(a.high + start) : nullptr) {}

    /// The products of the entries at these places. No load has a condition, so that all are in flight together: a
    /// lane with nothing to do passes place 0 and ignores the product.
    template <int Count>
    __device__ void multiply(const int (&places)[Count], V (&products)[Count]) const {
        int columns[Count];
#pragma unroll
        for (int u = 0; u < Count; ++u) {
            columns[u] = low[places[u]] | (WithHigh ? high[places[u]] << 16 : 0);
            products[u] = values[places[u]];
        }
        // Short of registers, the compiler would finish one product before it starts the next. It cannot move loads
        // across these.
        __syncwarp();
        V unknowns[Count];
#pragma unroll
        for (int u = 0; u < Count; ++u) unknowns[u] = x[columns[u]];
        __syncwarp();
#pragma unroll
        for (int u = 0; u < Count; ++u) products[u] *= unknowns[u];
    }

    /// The same for the warp's batch of consecutive entries from `first`, with zeros from `end` on.
    __device__ void multiply_run(int first, int end, V (&products)[batch]) const {
        first += lane_index();
        int places[batch];
#pragma unroll
        for (int u = 0; u < batch; ++u) places[u] = first + u * warp_size < end ? first + u * warp_size : 0;
        multiply(places, products);
#pragma unroll
        for (int u = 0; u < batch; ++u) products[u] = first + u * warp_size < end ? products[u] : V{0};
    }
};

template <int Count, class V, bool WithHigh>
__device__ V sum_interleaved(const entry_reader<V, WithHigh>& entries, int length, int longest) {
    slice_cursor cursor;
    V sum = 0;
#pragma unroll 1
    for (int k = 0; k < longest; k += Count) {
        int places[Count];
        V products[Count];
#pragma unroll
        for (int u = 0; u < Count; ++u) places[u] = cursor.next(k + u < length);
        entries.multiply(places, products);
#pragma unroll
        for (int u = 0; u < Count; ++u) sum += k + u < length ? products[u] : V{0};
    }
    return sum;
}

/// All lanes share the loads evenly, and hand the products to the rows' lanes in shared memory.
template <class V, bool WithHigh>
__device__ V sum_by_rows(const entry_reader<V, WithHigh>& entries, int length) {
    V* shared = dynamic_shared<V>() + threadIdx.x / warp_size * warp_batch;
    const int end = running_sum(length), total = shuffle(end, warp_size - 1);
    V sum = 0;
    for (int first = 0; first < total; first += warp_batch) {
        V products[batch];
        entries.multiply_run(first, total, products);
#pragma unroll
        for (int u = 0; u < batch; ++u) shared[u * warp_size + lane_index()] = products[u];
        __syncwarp();
        const int last = min(end - first, warp_batch);
#pragma unroll 2
        for (int k = max(end - length - first, 0); k < last; ++k) sum += shared[k];
        __syncwarp();
    }
    return sum;
}

/// Each lane's sum over its short row.
template <class V, bool WithHigh>
__device__ V sum_slice(const entry_reader<V, WithHigh>& entries, std::int64_t head, int length) {
    if (head & by_rows) return sum_by_rows(entries, length);
    const auto longest = static_cast<int>(head & length_mask);
    return longest <= 2 ? sum_interleaved<2>(entries, length, longest)
                        : sum_interleaved<batch>(entries, length, longest);
}

template <class V, bool WithHigh>
__device__ V sum_piece(const entry_reader<V, WithHigh>& entries, int length) {
    V sum = 0;
#pragma unroll 1
    for (int first = 0; first < length; first += warp_batch) {
        V products[batch];
        entries.multiply_run(first, length, products);
        for (const V product : products) sum += product;
    }
    return sum_over_lanes(sum);
}

/// A row's own terms, loaded before its products so that the two latencies overlap.
template <class V>
struct row_terms {
    V b = 0, diagonal = 1, x = 0;

    __device__ void load(const core::sweep<V>& s, int row) {
        b = s.b[row];
        if (s.diagonal) diagonal = s.diagonal[row];
        if (s.residual) x = s.from[row];
    }
    /// Stores the row's update, and returns the size of its residual.
    __device__ double finish(const core::sweep<V>& s, int row, V products) const {
        const V rest = s.alpha.get() * b - products;
        s.to[row] = s.diagonal ? rest / diagonal : rest;
        return s.residual ? core::abs(rest - diagonal * x) : 0;
    }
};

template <class V>
__device__ double sweep_slice(const layout_view& a, const core::sweep<V>& s, int slice) {
    const int row = min(slice * warp_size + lane_index(), a.rows - 1);
    const std::int64_t head = a.slices[slice];
    const int stored = a.lengths[row], marked = row % warp_size == lane_index() ? stored : long_row;
    row_terms<V> own;
    own.load(s, row);
    const int length = marked == long_row ? 0 : marked;
    const V sum = head & needs_high ? sum_slice(entry_reader<V, true>(a, s, head >> head_bits, row), head, length)
                                    : sum_slice(entry_reader<V, false>(a, s, head >> head_bits, row), head, length);
    return marked == long_row ? 0 : own.finish(s, row, sum);
}

/// Past the multiprocessor's cache, which may hold an earlier state of the line.
template <class V>
__device__ V load_from_l2(const V* p) {
    if constexpr (core::is_complex<V>)
        return {__ldcg(&p->re), __ldcg(&p->im)};
    else
        return __ldcg(p);
}

template <class V>
__device__ double sweep_piece(const layout_view& a, const core::sweep<V>& s, int index) {
    const row_piece piece = a.pieces[index];
    const int lane = lane_index();
    row_terms<V> own;
    own.load(s, piece.row);
    V sum = a.high ? sum_piece(entry_reader<V, true>(a, s, piece.start, piece.row), piece.length)
                   : sum_piece(entry_reader<V, false>(a, s, piece.start, piece.row), piece.length);
    if (piece.siblings > 1) {
        // Nobody waits: the warp that arrives last adds the pieces up, in an order that does not depend on who it is.
        bool last = false;
        if (lane == 0) {
            s.partial_sums[index] = sum;
            __threadfence();
            last = static_cast<int>(atomicAdd(a.arrivals + piece.first, 1U)) == piece.siblings - 1;
        }
        if (!__any_sync(full_warp, last)) return 0;
        __threadfence();
        __syncwarp();
        if (lane == 0) a.arrivals[piece.first] = 0;
        sum = 0;
        for (int p = lane; p < piece.siblings; p += warp_size) sum += load_from_l2(s.partial_sums + piece.first + p);
        sum = sum_over_lanes(sum);
    }
    return lane == 0 ? own.finish(s, piece.row, sum) : 0;
}

/// Sizes have no sign, so their bits order as they do, with NaN above all.
__device__ void raise_to_block_maximum(double* maximum, double size) {
    using size_bits = unsigned long long;
    __shared__ size_bits of_warp[block_warps];
    size_bits bits = max_over_lanes(static_cast<size_bits>(__double_as_longlong(size)) << 1 >> 1);
    if (lane_index() == 0) of_warp[threadIdx.x / warp_size] = bits;
    __syncthreads();
    if (threadIdx.x != 0) return;
    for (unsigned w = 1; w < blockDim.x / warp_size; ++w) bits = max(bits, of_warp[w]);
    atomicMax(reinterpret_cast<size_bits*>(maximum), bits);
}

// One Jacobi sweep: the product, the update and the residual norm.
// Method:   a warp takes a piece of a long row, or a slice with a lane for each short row. Pieces go first.
// Traffic:  sizeof(V) + 2 or 4 bytes an entry and 4 sizeof(V) + 1 a row, streamed; the gathers of x hit the caches.
// Rounding: every sum has a fixed order, and a maximum has none, so every run gives the same bits.
template <class V>
__global__ void __launch_bounds__(block_warps* warp_size, resident_blocks<V>)
    sweep_kernel(layout_view a, core::sweep<V> s) {
    if (s.needless()) return;
    const auto in_order = [&](int k, int count) { return s.backwards ? count - 1 - k : k; };
    const int piece = static_cast<int>(task_index()), slice = piece - a.piece_count;
    double residual = 0;
    if (slice < 0)
        residual = sweep_piece(a, s, in_order(piece, a.piece_count));
    else if (slice < a.slice_count)
        residual = sweep_slice(a, s, in_order(slice, a.slice_count));
    if (s.residual) raise_to_block_maximum(s.residual, residual);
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

template <class V>
void run_sweep(const backend& gpu, sweep_layout& layout, const core::sweep<V>& job) {
    launch_shape shape = warps_for(layout.pieces.size() + layout.slices.size());
    shape.shared_bytes = layout.ragged ? sizeof(V) * block_warps * warp_batch : 0;
    launch(gpu, sweep_kernel<V>, shape, view_of(layout), job);
}

template <class V>
void copy_vector(const backend& gpu, vector_view<const V> from, vector_view<V> to) {
    for_each(gpu, from.size, [=] __device__(std::int64_t i) { to[i] = from[i]; });
}

TRIVET_INSTANTIATE_SWEEPS

}  // namespace trivet::gpu
