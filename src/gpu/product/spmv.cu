// Sparse products on a packed pattern.
// Traffic:  sizeof(V) + 2 or 4 bytes an entry, a byte a row, and each vector once.
// Rounding: every sum has a fixed order.
#include "gpu/product/spmv.hpp"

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

    /// `sums` is null, or takes the dots. Lanes outside the range of rows work along, and store nothing.
    template <class Sums>
    __device__ void multiply_slice(int slice, Sums sums) const {
        constexpr bool dots = std::is_pointer_v<Sums>;
        const unsigned row = slice * unsigned{warp_size} + lane_index();
        const std::int64_t head = a.slices[slice];
        const int origin = a.origins[slice], marked = row < unsigned(a.rows) ? a.lengths[row] : long_row;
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

/// A warp takes a piece or a slice. Pieces go first.
template <class V>
__global__ void TRIVET_LAUNCH_BOUNDS(step_threads, resident_blocks<V>) product_kernel(packed_product<V> p) {
    follow_previous_kernel();
    if (!p.job.prepare()) return;
    const int piece = static_cast<int>(task_index()), slice = piece - p.a.piece_count + p.first_slice();
    if (piece < p.a.piece_count)
        p.multiply_piece(piece);
    else if (slice < p.end_slice())
        p.multiply_slice(slice, nullptr);
}

template <class V>
constexpr int dot_blocks = resident_blocks<V> - 1;

/// Resident warps take the slices in turn, which leaves few sums to add at the end.
template <class V>
__global__ void TRIVET_LAUNCH_BOUNDS(step_threads, dot_blocks<V>)
    product_with_dots(packed_product<V> p, core::sum_space space) {
    follow_previous_kernel();
    if (!p.job.prepare()) return;
    double sums[core::product_dots<V>::sums] = {};
    for (int slice = p.first_slice() + task_index(); slice < p.end_slice(); slice += gridDim.x * block_warps)
        p.multiply_slice(slice, +sums);
    if (total_in_grid(sums, space)) p.job.request.dots->take(sums);
}

}  // namespace

template <class V>
void multiply_packed(const backend& gpu, sliced_pattern& a, const V* values, core::row_range rows,
                     const core::fused_product<V>& job, core::sum_space space) {
    const packed_product<V> p{view_of(a), values, static_cast<int>(rows.first), static_cast<int>(rows.end), job};
    launch_shape shape = warps_for(a.pieces.size() + p.end_slice() - p.first_slice());
    shape.shared_bytes = a.ragged ? sizeof(V) * block_warps * warp_batch : 0;
    shape.overlaps = true;
    if (!job.request.dots) return launch(gpu, product_kernel<V>, shape, p);
    launch(gpu, product_with_dots<V>, resident_grid(shape.blocks, dot_blocks<V>, shape.shared_bytes), p, space);
}

#define INSTANTIATE_PACKED(T) template decltype(multiply_packed<core::native<T>>) multiply_packed<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_PACKED)

}  // namespace trivet::gpu
