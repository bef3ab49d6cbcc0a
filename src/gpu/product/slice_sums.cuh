// The rows of a `sliced_pattern` times a vector. The whole warp calls each function.
#pragma once

#include "gpu/product/slices.cuh"
#include "gpu/triangular/handoff.cuh"

namespace trivet::gpu::slicing {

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

/// With `Streaming`, the caches drop the line first, and keep an iteration's vectors. Sweeps do better without: they
/// turn round at each end, and find the matrix's last lines still there.
template <bool Streaming, class T>
__device__ T load_entry(const T* p) {
    return Streaming ? load_once(p) : *p;
}

/// No compiler fuses this form into a later sum, so kernels that add the same products get the same bits.
template <class V>
__device__ V rounded_product(V a, V b) {
    if constexpr (core::is_complex<V>)
        return {std::fma(a.re, b.re, -(a.im * b.im)), std::fma(a.re, b.im, a.im * b.re)};
    else
        return std::fma(a, b, V{0});
}

/// The entries of a slice or a piece.
template <class V, bool WithHigh, bool Streaming>
struct entry_reader {
    const V *values, *x;
    const std::uint16_t *low, *high;

    /// `from_origin` is x, advanced to the slice's origin.
    __device__ entry_reader(const layout_view& a, std::int64_t start, const V* all_values, const V* from_origin)
        : values(held(all_values + start)),
          x(held(from_origin)),
          low(held(a.low + start)),
          high(WithHigh ? held(a.high + start) : nullptr) {}

    /// The products of the entries at these places. No load has a condition, so that all are in flight together: a
    /// lane with nothing to do passes place 0 and ignores the product.
    template <int Count>
    __device__ void multiply(const int (&places)[Count], V (&products)[Count]) const {
        int columns[Count];
#pragma unroll
        for (int u = 0; u < Count; ++u) {
            columns[u] =
                load_entry<Streaming>(low + places[u]) | (WithHigh ? load_entry<Streaming>(high + places[u]) << 16 : 0);
            products[u] = load_entry<Streaming>(values + places[u]);
        }
        // Short of registers, the compiler would finish one product before it starts the next. It cannot move loads
        // across these.
        __syncwarp();
        V unknowns[Count];
#pragma unroll
        for (int u = 0; u < Count; ++u) unknowns[u] = x[columns[u]];
        __syncwarp();
#pragma unroll
        for (int u = 0; u < Count; ++u) products[u] = rounded_product(products[u], unknowns[u]);
    }

    /// The same for the warp's batch of consecutive entries from `first`, with zeros before 0 and from `end` on.
    __device__ void multiply_run(int first, int end, V (&products)[batch]) const {
        first += lane_index();
        const auto inside = [&](int u) {
            return static_cast<unsigned>(first + u * warp_size) < static_cast<unsigned>(end);
        };
        int places[batch];
#pragma unroll
        for (int u = 0; u < batch; ++u) places[u] = inside(u) ? first + u * warp_size : 0;
        multiply(places, products);
#pragma unroll
        for (int u = 0; u < batch; ++u) products[u] = inside(u) ? products[u] : V{0};
    }
};

template <int Count, class V, bool... Flags>
__device__ V sum_interleaved(const entry_reader<V, Flags...>& entries, int length, int longest) {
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
template <class V, bool... Flags>
__device__ V sum_by_rows(const entry_reader<V, Flags...>& entries, int length) {
    V* shared = dynamic_shared<V>() + threadIdx.x / warp_size * warp_batch;
    const int end = running_sum(length), total = shuffle(end, warp_size - 1);
    V sum = 0;
    // Loads that straddle lines would take requests to L2 from the scattered reads of x.
    const auto skew = static_cast<int>(reinterpret_cast<std::uintptr_t>(entries.low) / sizeof *entries.low % warp_size);
    for (int first = total > 0 ? -skew : 0; first < total; first += warp_batch) {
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
template <class V, bool... Flags>
__device__ V sum_slice(const entry_reader<V, Flags...>& entries, std::int64_t head, int length) {
    if (head & by_rows) return sum_by_rows(entries, length);
    const auto longest = static_cast<int>(head & length_mask);
    return longest <= 2 ? sum_interleaved<2>(entries, length, longest)
                        : sum_interleaved<batch>(entries, length, longest);
}

template <class V, bool... Flags>
__device__ V sum_piece(const entry_reader<V, Flags...>& entries, int length) {
    V sum = 0;
#pragma unroll 1
    for (int first = 0; first < length; first += warp_batch) {
        V products[batch];
        entries.multiply_run(first, length, products);
        for (const V product : products) sum += product;
    }
    return sum_over_lanes(sum);
}

template <bool Streaming, class V>
__device__ V sum_short_rows(const layout_view& a, std::int64_t head, int length, const V* values, const V* x) {
    const std::int64_t start = head >> head_bits;
    return head & needs_high ? sum_slice(entry_reader<V, true, Streaming>(a, start, values, x), head, length)
                             : sum_slice(entry_reader<V, false, Streaming>(a, start, values, x), head, length);
}

/// Adds up piece `index`. Returns true in the one lane, of all the row's pieces, whose `sum` is the whole row's.
template <bool Streaming, class V>
__device__ bool sum_long_row(const layout_view& a, int index, row_piece piece, const V* values, const V* x, V& sum) {
    const int lane = lane_index();
    sum = a.high ? sum_piece(entry_reader<V, true, Streaming>(a, piece.start, values, x), piece.length)
                 : sum_piece(entry_reader<V, false, Streaming>(a, piece.start, values, x), piece.length);
    if (piece.siblings > 1) {
        // The warp that arrives last adds the pieces up, in an order that does not depend on who it is. It polls for
        // sums that are on their way, since a fence would empty the multiprocessor's cache of x.
        const auto sum_of = [&](int p) { return reinterpret_cast<awaited<V>*>(a.results[p].sum); };
        unsigned* arrivals = &a.results[piece.first].arrivals;
        bool last = false;
        if (lane == 0) {
            publish(sum_of(index), awaited<V>::of(sum));
            last = static_cast<int>(atomicAdd(arrivals, 1U) + 2) == piece.siblings;
        }
        if (!__any_sync(full_warp, last)) return false;
        if (lane == 0) *arrivals = ~0U;
        sum = 0;
        for (int p = piece.first + lane; p < piece.first + piece.siblings; p += warp_size) {
            awaited<V> part = poll(sum_of(p));
            while (part.pending()) part = poll(sum_of(p));
            publish(sum_of(p), awaited<V>::absent());
            sum += part.value();
        }
        sum = sum_over_lanes(sum);
    }
    return lane == 0;
}

}  // namespace trivet::gpu::slicing
