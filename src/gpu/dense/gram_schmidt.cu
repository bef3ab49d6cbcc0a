// A Lanczos step's Gram-Schmidt in three launches, since below a million rows the launches are what it costs. Each
// takes off what the one before found, and finds the inner products for the next. Rounding: the grid depends only on
// the size and the device, and sums have a fixed order.
#include "gpu/dense/gram_schmidt.hpp"
#include "gpu/step.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {
namespace {

using std::int64_t;

constexpr int tile = 256, warps = tile / warp_size, together = 4;

template <class V>
using wide = core::in_precision<V, double>;

enum class pass { near, all, norm };

template <class V>
struct sweep : gram_schmidt<V> {
    /// The inner products of each of the first two passes, by column. The last column's is with itself.
    __device__ wide<V>* found(pass p) const {
        return reinterpret_cast<wide<V>*>(this->workspace + 2) + static_cast<int>(p) * (this->columns + 1);
    }
    __device__ wide<V>* partials(int column) const { return found(pass::norm) + int64_t{column} * gridDim.x; }
    __device__ unsigned* arrivals() const { return reinterpret_cast<unsigned*>(this->workspace); }
    __device__ V* column(int c) const { return this->vectors + c * this->ld; }
    /// The first column whose inner product this pass finds.
    __device__ int first(pass p) const {
        return p == pass::near ? this->columns - this->near : p == pass::all ? 0 : this->columns;
    }
};

/// Adds the inner products of a tile of w with the columns from `first`. A warp takes several columns at a time.
template <class V>
__device__ void add_products(const sweep<V>& s, int first, int64_t top, const V* w, wide<V>* sums) {
    const int height = static_cast<int>(min(int64_t{tile}, s.rows - top));
    for (int c = first + static_cast<int>(threadIdx.x) / warp_size; c <= s.columns; c += warps * together) {
        wide<V> own[together] = {};
#pragma unroll
        for (int g = 0; g < together; ++g) {
            if (c + g * warps > s.columns) break;
            const V* q = c + g * warps == s.columns ? w : s.column(c + g * warps) + top;
#pragma unroll
            for (int r = 0; r < warps; ++r)
                if (const int i = r * warp_size + lane_index(); i < height)
                    own[g] += core::conj(core::convert<wide<V>>(q[i])) * core::convert<wide<V>>(w[i]);
        }
#pragma unroll
        for (int g = 0; g < together; ++g) {
            if (c + g * warps > s.columns) break;
            const wide<V> total = sum_over_lanes(own[g]);
            if (lane_index() == 0) sums[c + g * warps] += total;
        }
    }
}

/// Returns true in the block that arrives last, whose `sums` are then the totals of all blocks.
template <class V>
__device__ bool total_columns(const sweep<V>& s, int first, wide<V>* sums) {
    if (gridDim.x == 1) return true;
    if (const int c = first + static_cast<int>(threadIdx.x); c <= s.columns) s.partials(c)[blockIdx.x] = sums[c];
    __threadfence();
    __syncthreads();
    if (!__syncthreads_or(threadIdx.x == 0 && atomicInc(s.arrivals(), gridDim.x - 1) == gridDim.x - 1)) return false;
    __threadfence();
    const int lanes = s.columns - first < warps ? warp_size : s.columns - first < 4 * warps ? 8 : 4;
    for (int base = first; base <= s.columns; base += tile / lanes) {
        const int c = base + static_cast<int>(threadIdx.x) / lanes;
        wide<V> total = 0;
#pragma unroll 8
        for (unsigned block = threadIdx.x % lanes; block < gridDim.x && c <= s.columns; block += lanes)
            total += load_from_l2(s.partials(c) + block);
        total = sum_over_lanes(total, lanes);
        if (threadIdx.x % lanes == 0 && c <= s.columns) sums[c] = total;
    }
    __syncthreads();
    return true;
}

template <class V, pass Pass>
__global__ void TRIVET_LAUNCH_BOUNDS(tile, core::is_complex<V> ? 2 : 4) sweep_kernel(sweep<V> s) {
    constexpr pass before = Pass == pass::norm ? pass::all : pass::near;
    __shared__ V factors[gram_schmidt<V>::most_columns + 1], w[tile];
    __shared__ wide<V> sums[gram_schmidt<V>::most_columns + 1];
    follow_previous_kernel();
    const int own = static_cast<int>(threadIdx.x), taken = Pass == pass::near ? s.columns : s.first(before);
    sums[own] = 0;
    if (own >= taken && own < s.columns) factors[own] = core::convert<V>(s.found(before)[own]);
    __syncthreads();

    // Pythagoras gives the norm that will be left, if that is most of it. If not, the norm is measured.
    double removed = 0, left = 1;
    bool measures = true;
    if constexpr (Pass == pass::norm) {
        for (int c = lane_index(); c < s.columns; c += warp_size) removed += core::squared(factors[c]);
        removed = sum_over_lanes(removed);
        const double whole = core::real_part(s.found(before)[s.columns]);
        measures = !(removed < whole / 4);
        left = removed < 0.75 * whole ? whole - removed : whole;
    }
    auto scale = static_cast<core::real<V>>(1 / sqrt(left));
    if (!core::is_finite(scale)) scale = 0;

    for (int64_t top = int64_t{blockIdx.x} * tile; top < s.rows; top += int64_t{gridDim.x} * tile) {
        if (const int64_t i = top + own; i < s.rows) {
            V share = 0;
#pragma unroll 8
            for (int c = taken; c < s.columns; ++c) share += s.column(c)[i] * factors[c];
            w[own] = s.column(s.columns)[i] - share;
            if (Pass != pass::near) s.column(s.columns)[i] = core::scaled(w[own], scale);
        }
        if (!measures) continue;
        __syncthreads();
        add_products(s, s.first(Pass), top, w, sums);
        __syncthreads();
    }
    if (measures ? !total_columns(s, s.first(Pass), sums) : blockIdx.x > 0) return;
    if constexpr (Pass != pass::norm) {
        if (own >= s.first(Pass) && own <= s.columns) s.found(Pass)[own] = sums[own];
    } else if (own == 0) {
        const int latest = s.columns - 1;
        *s.entry = {core::real_part(core::convert<V>(s.found(pass::near)[latest]) + factors[latest]),
                    sqrt(measures ? core::real_part(sums[s.columns]) : left), sqrt(removed)};
    }
}

}  // namespace

template <class V>
void orthonormalise(const backend& gpu, gram_schmidt<V> job) {
    static_assert(gram_schmidt<V>::most_columns < tile);
    const int64_t blocks = std::clamp<int64_t>(core::ceil_div(job.rows, tile), 1, gram_schmidt<V>::most_blocks);
    const launch_shape shape{blocks, tile, 0, true, core::is_complex<V> ? 2 : 4};
    for (const auto kernel : {sweep_kernel<V, pass::near>, sweep_kernel<V, pass::all>, sweep_kernel<V, pass::norm>})
        launch(gpu, kernel, shape, sweep<V>{job});
}

#define INSTANTIATE(T) template void orthonormalise(const backend&, gram_schmidt<core::native<T>>);
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::gpu
