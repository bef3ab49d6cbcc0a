// gemv for every shape with one kernel.
// Method:   a block's threads form a grid of `along` the contiguous lines by the rest across them. Each thread keeps
//           Outputs sums and loads Terms terms of each at once. Where the outputs are too few to fill the GPU, the
//           terms are cut into slabs, and the slabs' sums are added by a second launch, as a product with a vector of
//           ones.
// Traffic:  A once. Loads are one element wide and coalesced, so no offset or leading dimension needs another path.
// Rounding: the order of each sum follows from the shape alone, so every run gives the same bits.
#include <algorithm>
#include <bit>

#include "core/convert/divider.hpp"
#include "gpu/dense/gemv.hpp"
#include "gpu/launch.cuh"
#include "runtime/instantiate.hpp"
#include "trivet/buffer.hpp"

namespace trivet::gpu {
namespace {

constexpr int most_threads = 512;

struct tiling {
    int threads;
    int along_bits;
    unsigned tiles, slabs;
    core::divider by_tiles, by_slabs;
    std::int64_t slab_terms;
};

template <class V>
__device__ V load(const V* address) {
    if constexpr (core::is_complex<V>)
        return {__ldg(&address->re), __ldg(&address->im)};
    else
        return __ldg(address);
}

template <class V>
__device__ void add_product(V& sum, V a, V x) {
    if constexpr (core::is_complex<V>)
        sum = {sum.re + a.re * x.re - a.im * x.im, sum.im + a.re * x.im + a.im * x.re};
    else
        sum += a * x;
}

/// Adds up `sums` over the threads that differ only in the bits `mask` of their index, into the first of them.
template <class V, int Outputs>
__device__ void sum_over_threads(V (&sums)[Outputs], unsigned mask) {
    for (int step = 1; step < warp_size; step *= 2) {
        if (!(mask & step)) continue;
#pragma unroll
        for (int o = 0; o < Outputs; ++o) sums[o] += shuffle_xor(sums[o], step);
    }
    const unsigned warps = mask & ~(warp_size - 1U), step = warps & -warps;
    if (warps == 0) return;
    V* mine = dynamic_shared<V>() + threadIdx.x;
#pragma unroll
    for (int o = 0; o < Outputs; ++o) mine[o * blockDim.x] = sums[o];
    __syncthreads();
    if (threadIdx.x & mask) return;
#pragma unroll
    for (unsigned other = step, w = 1; w < most_threads / warp_size; other += step, ++w) {
        if (Outputs > 1 && other > warps) break;
#pragma unroll
        for (int o = 0; o < Outputs; ++o) sums[o] += other <= warps ? mine[o * blockDim.x + other] : V{0};
    }
}

/// `partial`, if there are slabs, takes the sums by product, slab and output, and then a one.
template <class V, bool Dots, int Outputs, int Terms>
__global__ void TRIVET_LAUNCH_BOUNDS(most_threads, Outputs* Terms * sizeof(V) > 64 ? 1 : 2)
    multiply(core::gemv_problem<V> p, tiling t, V* partial) {
    const unsigned slab = t.by_tiles(blockIdx.x), tile = blockIdx.x - slab * t.tiles, product = t.by_slabs(slab);
    p.advance(product);
    const int along = 1 << t.along_bits, across = static_cast<int>(blockDim.x) >> t.along_bits;
    const int along_lane = static_cast<int>(threadIdx.x) & (along - 1),
              across_lane = static_cast<int>(threadIdx.x) >> t.along_bits;
    const int output_lanes = Dots ? across : along, term_lanes = Dots ? along : across;
    const int term_lane = Dots ? along_lane : across_lane;
    const std::int64_t first_output = std::int64_t{tile} * output_lanes * Outputs + (Dots ? across_lane : along_lane);
    const std::int64_t begin = (slab - product * t.slabs) * t.slab_terms + term_lane;
    const std::int64_t term_stride = Dots ? 1 : p.ld, a_step = term_lanes * term_stride,
                       x_step = term_lanes * p.x.stride;

    V sums[Outputs];
    const V* a[Outputs];
#pragma unroll
    for (int o = 0; o < Outputs; ++o) {
        sums[o] = V{0};
        // Lanes past the last output repeat it, which spares the loop a test.
        a[o] = p.a + min(first_output + o * output_lanes, p.y.size - 1) * (Dots ? p.ld : 1) + begin * term_stride;
    }
    const V* x = p.x.data + begin * p.x.stride;
    for (std::int64_t left = min(p.terms() - begin, t.slab_terms - term_lane); left > 0; left -= Terms * term_lanes) {
        const int ahead = static_cast<int>(min(left, std::int64_t{Terms} * most_threads));
        V elements[Terms][Outputs], factors[Terms];
#pragma unroll
        for (int k = 0; k < Terms; ++k, x += x_step) {
            const bool inside = k * term_lanes < ahead;
#pragma unroll
            for (int o = 0; o < Outputs; a[o++] += a_step) elements[k][o] = inside ? load(a[o]) : V{0};
            factors[k] = inside ? load(x) : V{0};
        }
#pragma unroll
        for (int k = 0; k < Terms; ++k) {
#pragma unroll
            for (int o = 0; o < Outputs; ++o) add_product(sums[o], elements[k][o], p.oriented(factors[k]));
        }
    }

    sum_over_threads(sums, Dots ? along - 1 : blockDim.x - along);
    if (term_lane != 0) return;
#pragma unroll
    for (int o = 0; o < Outputs; ++o) {
        const std::int64_t i = first_output + o * output_lanes;
        if (i >= p.y.size) break;
        if (partial)
            partial[slab * p.y.size + i] = sums[o];
        else
            p.finish(i, sums[o]);
    }
    if (partial && thread_index() == 0) partial[t.by_tiles(gridDim.x) * p.y.size] = V{1};
}

int bits_for(std::int64_t count) {
    return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(std::max<std::int64_t>(count, 1) - 1)));
}

/// What one thread holds: sums, and terms of each in flight.
enum class share { one_sum, one_long_sum, two_sums, four_sums, eight_short_sums };

struct strategy {
    share thread;
    int most_block_bits;
    /// The fewest bytes of a line that a block may take if that saves the slabs; 0 does not try.
    int narrowest = 0;
    /// Slabs are cut until each multiprocessor has so many blocks; 0 cuts none.
    int blocks = 16;
};

/// The thresholds are measured on an H100.
template <class V>
strategy choose(const core::gemv_problem<V>& p, std::int64_t multiprocessors) {
    const std::int64_t line_bytes = p.length * std::int64_t{sizeof(V)}, bytes = line_bytes * p.lines * p.batch.count;
    if (bytes <= 16 << 20 && p.x.size >= 8)
        return {share::one_sum, p.dots || p.lines <= 128 ? 7 : p.lines <= 256 ? 8 : 9, 32, 8};
    if (p.dots) {
        if (p.lines < 16 || p.length <= 32) return {share::two_sums, 9};
        return {p.lines < 8 * multiprocessors ? share::four_sums : share::one_long_sum, 8};
    }
    if (p.lines >= 1024 && line_bytes >= 48 * multiprocessors)
        return {bytes <= 256 << 20 ? share::two_sums : share::four_sums, 9, 32, 4};
    if (p.length <= 32) return {share::one_sum, 9};
    if (p.lines * sizeof(V) <= 16) return {share::eight_short_sums, 8};
    return {p.lines >= 64 && p.length >= 64 ? share::four_sums : share::two_sums, 8, 0, 8};
}

template <class V>
void multiply_by(const backend& gpu, const core::gemv_problem<V>& p, strategy how);

template <class V, bool Dots, int Outputs, int Terms>
void multiply_with(const backend& gpu, const core::gemv_problem<V>& p, strategy how) {
    const std::int64_t outputs = p.y.size, terms = p.x.size, count = p.batch.count;
    const std::int64_t multiprocessors = gpu.limits().multiprocessors;
    const int output_need = bits_for(core::ceil_div(outputs, Outputs)),
              term_need = bits_for(core::ceil_div(terms, Terms));
    const int block_bits = std::clamp(output_need + term_need, 5, how.most_block_bits);
    // As many lanes along the lines as they can use, and across them what is left.
    int term_bits = Dots ? std::min(term_need, block_bits) : block_bits - std::min(output_need, block_bits);
    const auto tiles = [&] { return core::ceil_div(outputs, Outputs << (block_bits - term_bits)); };
    const auto fills_gpu = [&] { return 4 * tiles() * count >= 3 * multiprocessors; };
    if (!Dots && how.narrowest > 0)
        while (!fills_gpu() && term_bits < term_need && block_bits - term_bits > bits_for(how.narrowest / sizeof(V)))
            ++term_bits;
    const std::int64_t round = Terms << term_bits, rounds = core::ceil_div(terms, round);
    const std::int64_t wanted = how.blocks * multiprocessors / (tiles() * count);
    const bool splits = wanted > 1 && rounds > 4 && !(how.narrowest > 0 && fills_gpu());
    const std::int64_t slab_rounds = splits ? core::ceil_div(rounds, wanted) : rounds;
    const std::int64_t slabs = splits ? core::ceil_div(rounds, slab_rounds) : 1;

    const tiling t{1 << block_bits,
                   Dots ? term_bits : block_bits - term_bits,
                   static_cast<unsigned>(tiles()),
                   static_cast<unsigned>(slabs),
                   core::divider(tiles()),
                   core::divider(slabs),
                   slab_rounds * round};
    buffer<V> partial(gpu, slabs > 1 ? count * slabs * outputs + 1 : 0);
    const bool across_warps = Dots ? term_bits > 5 : term_bits > 0;
    launch(gpu, multiply<V, Dots, Outputs, Terms>,
           {tiles() * slabs * count, t.threads, across_warps ? t.threads * Outputs * sizeof(V) : 0}, p, t,
           partial.data());
    if (slabs == 1) return;
    core::gemv_problem<V> rest = p;
    rest.a = partial.data();
    rest.length = rest.ld = outputs;
    rest.lines = slabs;
    rest.dots = false;
    rest.x = {partial.end() - 1, slabs, 0};
    rest.batch = {count, slabs * outputs, 0, p.batch.y_stride};
    multiply_by(gpu, rest, {share::one_sum, 9, 32, 0});
}

template <class V>
void multiply_by(const backend& gpu, const core::gemv_problem<V>& p, strategy how) {
    const auto with = [&]<int Outputs, int Terms>() {
        p.dots ? multiply_with<V, true, Outputs, Terms>(gpu, p, how)
               : multiply_with<V, false, Outputs, Terms>(gpu, p, how);
    };
    constexpr int terms = sizeof(V) == 16 ? 4 : 8;
    switch (how.thread) {
        case share::one_sum:
            return with.template operator()<1, terms>();
        case share::one_long_sum:
            return multiply_with<V, true, 1, 2 * terms>(gpu, p, how);
        case share::two_sums:
            return with.template operator()<2, 32 / sizeof(V)>();
        case share::four_sums:
            return with.template operator()<4, 32 / sizeof(V)>();
        case share::eight_short_sums:
            return multiply_with<V, false, 8, 16 / sizeof(V)>(gpu, p, how);
    }
}

}  // namespace

template <class V>
void gemv(const backend& gpu, const core::gemv_problem<V>& problem) {
    multiply_by(gpu, problem, choose(problem, gpu.limits().multiprocessors));
}

#define INSTANTIATE(T) template decltype(gemv<core::native<T>>) gemv<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::gpu
