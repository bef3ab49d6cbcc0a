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
    const V sum = sum_short_rows<false>(a, head, length, s.values, s.from + origin(row, a.side));
    return marked == long_row ? 0 : own.finish(s, row, sum);
}

template <class V>
__device__ double sweep_piece(const layout_view& a, const core::sweep<V>& s, int index) {
    const row_piece piece = a.pieces[index];
    row_terms<V> own;
    own.load(s, piece.row);
    V sum;
    const bool whole =
        sum_long_row<false>(a, index, piece, s.values, s.from + origin(piece.row, a.side), s.partial_sums, sum);
    return whole ? own.finish(s, piece.row, sum) : 0;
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
__global__ void TRIVET_LAUNCH_BOUNDS(block_warps* warp_size, resident_blocks<V>)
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

TRIVET_INSTANTIATE_SWEEPS

}  // namespace trivet::gpu
