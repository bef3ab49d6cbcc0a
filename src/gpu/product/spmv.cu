// Sparse products on a packed pattern.
// Traffic:  sizeof(V) + 2 or 4 bytes an entry, a byte a row, and each vector once.
// Rounding: every sum has a fixed order.
#include "gpu/product/spmv.hpp"

#include <bit>

#include "gpu/product/slice_sums.cuh"
#include "gpu/step.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {
namespace {

using namespace slicing;
static_assert(block_warps * warp_size == step_threads);

template <class V>
struct packed_product {
    layout_view a;
    const V* values;
    int first, end;
    core::fused_product<V> job;

    TRIVET_HD int first_slice() const { return first / warp_size; }
    TRIVET_HD int end_slice() const { return core::ceil_div(end, warp_size); }

    struct slice_start {
        std::int64_t head;
        int origin, marked;
    };
    __device__ slice_start start_of(int slice) const {
        const unsigned row = slice * unsigned{warp_size} + lane_index();
        if (slice >= end_slice()) return {};
        return {a.slices[slice], a.origins[slice], row < unsigned(a.rows) ? a.lengths[row] : long_row};
    }

    /// `sums` is null, or takes the dots. Lanes outside the range of rows work along, and store nothing.
    template <class Sums>
    __device__ void multiply_slice(int slice, slice_start start, Sums sums) const {
        constexpr bool dots = std::is_pointer_v<Sums>;
        const unsigned row = slice * unsigned{warp_size} + lane_index();
        const auto [head, origin, marked] = start;
        const bool inside = row - first < unsigned(end - first);
        const int i = inside ? row - first : 0;
        V w = 0;
        if constexpr (dots) w = job.request.w[i];
        const V own = job.own(i);
        const V y =
            job.with(own, sum_short_rows<true>(a, head, marked == long_row ? 0 : marked, values, job.x + origin));
        if (!inside || marked == long_row) return;
        job.y[i] = y;
        if constexpr (dots) core::product_dots<V>::add(sums, w, y);
    }

    __device__ void multiply_piece(int index) const {
        const row_piece piece = a.pieces[index];
        if (piece.row < first || piece.row >= end) return;
        V sum;
        if (sum_long_row<true>(a, index, piece, values, job.x + a.origins[piece.row / warp_size], sum))
            job.y[piece.row - first] = job.with(job.own(piece.row - first), sum);
    }
};

template <class V, bool Dots>
constexpr int product_blocks = resident_blocks<V> - (Dots || core::is_complex<V>);

/// The first warps take a piece each, and the others take the slices in turn. A slice is a chain of reads, of which the
/// first is made a turn ahead.
template <class V, bool Dots>
__global__ void TRIVET_LAUNCH_BOUNDS(step_threads, (product_blocks<V, Dots>))
    product_kernel(packed_product<V> p, core::sum_space space) {
    const int piece = static_cast<int>(task_index()), pieces = Dots ? 0 : p.a.piece_count;
    const int stride = gridDim.x * block_warps - pieces;
    int slice = max(piece - pieces, 0) + p.first_slice();
    auto next = p.start_of(slice);
    follow_previous_kernel();
    if (!p.job.prepare()) return;
    if (piece < pieces) return p.multiply_piece(piece);
    double sums[core::product_dots<V>::sums] = {};
    for (; slice < p.end_slice(); slice += stride) {
        const auto start = next;
        next = p.start_of(slice + stride);
        if constexpr (Dots)
            p.multiply_slice(slice, start, +sums);
        else
            p.multiply_slice(slice, start, nullptr);
    }
    if constexpr (Dots)
        if (total_in_grid(sums, space)) p.job.request.dots->take(sums);
}

/// A team of 2^bits lanes takes a row. A small product is a chain of reads, of which only the last needs the kernel
/// before it. To find out whether the iteration has ended would lengthen that chain.
template <class V>
__global__ void TRIVET_LAUNCH_BOUNDS(step_threads, core::is_complex<V> ? 4
                                                   : sizeof(V) > 4     ? 6
                                                                       : 8)
    plain_product_kernel(core::pattern<std::int32_t> a, const V* values, core::fused_product<V> job, int bits) {
    const std::int64_t row = min(thread_index() >> bits, a.rows - 1);
    const unsigned lanes = 1U << bits, lane = threadIdx.x & (lanes - 1), end = a.offsets[row + 1];
    unsigned next = a.offsets[row] + lane;
    int columns[batch];
    V entries[batch];
    const auto load = [&] {
#pragma unroll
        for (int u = 0; u < batch; ++u, next += lanes) {
            columns[u] = next < end ? a.indices[next] : -1;
            entries[u] = next < end ? values[next] : V{0};
        }
    };
    load();
    follow_previous_kernel();
    const V own = job.own(row);
    V sum = 0;
    for (;; load()) {
#pragma unroll
        for (int u = 0; u < batch; ++u) sum += entries[u] * (columns[u] >= 0 ? job.x[columns[u]] : V{0});
        if (next >= end) break;
    }
    sum = sum_over_lanes(sum, lanes);
    if (lane == 0 && thread_index() >> bits < a.rows) job.y[row] = job.with(own, sum);
}

}  // namespace

template <class V>
void multiply_plain(const backend& gpu, core::pattern<std::int32_t> a, const V* values,
                    const core::fused_product<V>& job) {
    // One batch takes most rows whole. Where there are lanes to spare, it takes the longer ones too.
    const bool few = a.nnz < gpu.limits().multiprocessors * gpu.limits().resident_threads;
    const auto lanes = static_cast<std::uint64_t>(core::ceil_div(a.nnz, a.rows * (few ? batch / 2 : batch)));
    const int bits = std::bit_width(std::clamp<std::uint64_t>(lanes, 1, warp_size) - 1);
    launch(gpu, plain_product_kernel<V>, {core::ceil_div(a.rows << bits, step_threads), step_threads, 0, true}, a,
           values, job, bits);
}

template <class V>
void multiply_packed(const backend& gpu, sliced_pattern& a, const V* values, core::row_range rows,
                     const core::fused_product<V>& job, core::sum_space space) {
    const packed_product<V> p{view_of(a), values, static_cast<int>(rows.first), static_cast<int>(rows.end), job};
    const std::int64_t slices = p.end_slice() - p.first_slice(), pieces = a.pieces.size();
    launch_shape shape = warps_for(pieces + slices);
    shape.shared_bytes = a.ragged ? sizeof(V) * block_warps * warp_batch : 0;
    shape.overlaps = true;
    if (job.request.dots)
        return launch(gpu, product_kernel<V, true>,
                      resident_grid(shape.blocks, product_blocks<V, true>, shape.shared_bytes), p, space);
    // Two waves of warps even out the last turns. Where long rows are common, the slices differ much too, and are
    // better dealt out one by one.
    constexpr int waves = 2, slices_for_a_rare_piece = 16;
    if (slices_for_a_rare_piece * pieces < slices)
        shape.blocks = std::min(
            shape.blocks, warps_for(pieces).blocks + waves * product_blocks<V, false> * gpu.limits().multiprocessors);
    launch(gpu, product_kernel<V, false>, shape, p, space);
}

#define INSTANTIATE_PACKED(T)                                                             \
    template decltype(multiply_packed<core::native<T>>) multiply_packed<core::native<T>>; \
    template decltype(multiply_plain<core::native<T>>) multiply_plain<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_PACKED)

}  // namespace trivet::gpu
