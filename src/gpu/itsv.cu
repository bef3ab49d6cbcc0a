#include "gpu/itsv.hpp"

#include "gpu/launch.cuh"
#include "gpu/primitives.hpp"

namespace trivet::gpu {
namespace {

constexpr int long_row = 255;
constexpr int block_warps = 8;
/// A row is long if it has more entries than this, or than twice its slice's mean plus `slack`.
constexpr int longest_short = 96, slack = 16;
constexpr int piece_length = 512;
/// The entries that a lane loads at once.
constexpr int batch = 4;

struct layout_view {
    std::int64_t rows, slice_count, piece_count;
    int side;
    std::int64_t* slices;
    std::uint8_t* lengths;
    std::uint16_t *low, *high;
    row_piece* pieces;
    unsigned* arrivals;
};

layout_view view_of(sweep_layout& l) {
    return {l.rows,           l.slices.size(), l.pieces.size(), l.side,          l.slices.data(),
            l.lengths.data(), l.low.data(),    l.high.data(),   l.pieces.data(), l.arrivals.data()};
}

launch_shape warps_for(std::int64_t count) { return threads_for(count * warp_size, block_warps * warp_size); }
__device__ std::int64_t warp_index() { return thread_index() / warp_size; }

/// Steps through a slice's short rows. The whole warp calls `next`.
struct slice_cursor {
    int taken = 0;

    /// The place in the slice of this lane's next entry, if it `has` one.
    __device__ int next(bool has) {
        const unsigned lanes = __ballot_sync(full_warp, has);
        const int place = taken + __popc(lanes & ((1U << lane_index()) - 1));
        taken += __popc(lanes);
        return place;
    }
};

// Analysis. A warp takes a slice, and then a piece.

/// A lane runs through a short row while the rest of its warp waits, so a row is long if it stands out in its slice.
__global__ void classify_rows(core::dependencies n, layout_view a, std::int32_t* piece_counts) {
    const std::int64_t row = thread_index(), length = row < n.rows ? n.length(row) : 0;
    const int mean = sum_over_lanes(static_cast<int>(length <= longest_short ? length : 0)) / warp_size;
    const bool is_long = length > min(longest_short, slack + 2 * mean);
    const int pieces = sum_over_lanes(is_long ? static_cast<int>(core::ceil_div(length, piece_length)) : 0);
    if (row >= n.rows) return;
    a.lengths[row] = static_cast<std::uint8_t>(is_long ? long_row : length);
    if (lane_index() == 0) piece_counts[warp_index()] = pieces;
}

template <class I>
struct entry_mover {
    core::dependencies n;
    layout_view a;
    const I* sources;
    I* moved_sources;
    int* any_high;

    /// Returns whether the entry needs its high half.
    __device__ bool move(std::int64_t row, std::int64_t from, std::int64_t to) const {
        const auto distance = static_cast<std::uint32_t>((n.columns[from] - row) * a.side);
        a.low[to] = static_cast<std::uint16_t>(distance);
        a.high[to] = static_cast<std::uint16_t>(distance >> 16);
        moved_sources[to] = sources[from];
        return distance >> 16 != 0;
    }
};

template <class I>
__global__ void pack_slices(entry_mover<I> m, const std::int32_t* first_pieces) {
    const std::int64_t slice = warp_index(), row = thread_index();
    if (slice >= m.a.slice_count) return;
    const int length = row < m.n.rows ? m.a.lengths[row] : 0, steps = length == long_row ? 0 : length;
    const std::int64_t start = m.n.offsets[slice * warp_size], from = steps > 0 ? m.n.offsets[row] : 0;
    slice_cursor cursor;
    bool high = false;
    for (int k = 0; __any_sync(full_warp, k < steps); ++k) {
        const int place = cursor.next(k < steps);
        if (k < steps) high |= m.move(row, from + k, start + place);
    }
    high = __any_sync(full_warp, high);
    if (lane_index() == 0) m.a.slices[slice] = 2 * start + high;
    if (lane_index() == 0 && high) *m.any_high = 1;

    std::int64_t next = start + cursor.taken;
    std::int32_t first = first_pieces[slice];
    for (unsigned left = __ballot_sync(full_warp, length == long_row); left != 0; left &= left - 1) {
        const auto owner = static_cast<std::int32_t>(slice * warp_size + __ffs(left) - 1);
        const std::int64_t entries = m.n.length(owner);
        const auto siblings = static_cast<std::int32_t>(core::ceil_div(entries, piece_length));
        for (std::int64_t p = lane_index(); p < siblings; p += warp_size) {
            const auto count = static_cast<std::int32_t>(min(std::int64_t{piece_length}, entries - p * piece_length));
            m.a.pieces[first + p] = {next + p * piece_length, count, owner, first, siblings};
        }
        next += entries;
        first += siblings;
    }
}

template <class I>
__global__ void pack_pieces(entry_mover<I> m) {
    if (warp_index() >= m.a.piece_count) return;
    const row_piece piece = m.a.pieces[warp_index()];
    const std::int64_t from = m.n.offsets[piece.row] + piece.start - m.a.pieces[piece.first].start;
    bool high = false;
    for (int k = lane_index(); k < piece.length; k += warp_size) high |= m.move(piece.row, from + k, piece.start + k);
    if (__any_sync(full_warp, high) && lane_index() == 0) *m.any_high = 1;
}

// The sweep.

/// The entries of a slice or a piece, as one row's lanes see them.
template <class V>
struct row_entries {
    const V* values;
    const std::uint16_t *low, *high;
    /// The row's own element of the iterate.
    const V* x;
    int side;

    __device__ row_entries(const layout_view& a, const core::sweep<V>& s, std::int64_t start, bool with_high,
                           std::int64_t row)
        : values(s.values + start),
          low(a.low + start),
          high(with_high ? a.high + start : nullptr),
          x(&s.from[row]),
          side(a.side) {}

    /// Adds the products of the first `count` of these places, if any, with all their loads in flight together.
    __device__ void add_products(V& sum, const int (&places)[batch], int count) const {
        std::uint32_t distance[batch];
        V value[batch], unknown[batch];
#pragma unroll
        for (int u = 0; u < batch; ++u) {
            distance[u] = u < count ? low[places[u]] : 0;
            value[u] = u < count ? values[places[u]] : V{0};
        }
#pragma unroll
        for (int u = 0; u < batch; ++u) distance[u] |= high && u < count ? std::uint32_t{high[places[u]]} << 16 : 0;
#pragma unroll
        for (int u = 0; u < batch; ++u) unknown[u] = u < count ? x[static_cast<int>(distance[u]) * side] : V{0};
#pragma unroll
        for (int u = 0; u < batch; ++u) sum += value[u] * unknown[u];
    }
};

/// A row's own terms, loaded before its products so that the two latencies overlap.
template <class V>
struct row_terms {
    V b = 0, diagonal = 1, x = 0;

    __device__ void load(const core::sweep<V>& s, std::int64_t row) {
        b = s.b[row];
        if (s.diagonal) diagonal = s.diagonal[row];
        if (s.residual) x = s.from[row];
    }
    /// Stores the row's update, and returns the size of its residual.
    __device__ double finish(const core::sweep<V>& s, std::int64_t row, V products) const {
        const V rest = s.alpha.get() * b - products;
        s.to[row] = s.diagonal ? rest / diagonal : rest;
        return s.residual ? core::abs(rest - diagonal * x) : 0;
    }
};

template <class V>
__device__ double sweep_slice(const layout_view& a, const core::sweep<V>& s, std::int64_t slice) {
    const std::int64_t row = slice * warp_size + lane_index(), head = a.slices[slice];
    const int marked = row < a.rows ? a.lengths[row] : long_row, length = marked == long_row ? 0 : marked;
    row_terms<V> own;
    if (row < a.rows) own.load(s, row);
    const row_entries<V> entries(a, s, head >> 1, head & 1, row);
    slice_cursor cursor;
    V sum = 0;
    for (int left = length; __any_sync(full_warp, left > 0); left -= batch) {
        int places[batch];
#pragma unroll
        for (int u = 0; u < batch; ++u) places[u] = cursor.next(u < left);
        entries.add_products(sum, places, left);
    }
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
__device__ double sweep_piece(const layout_view& a, const core::sweep<V>& s, std::int64_t index) {
    const row_piece piece = a.pieces[index];
    const int lane = lane_index();
    row_terms<V> own;
    own.load(s, piece.row);
    const row_entries<V> entries(a, s, piece.start, a.high != nullptr, piece.row);
    V sum = 0;
    for (int k = lane; k < piece.length; k += batch * warp_size) {
        int places[batch];
#pragma unroll
        for (int u = 0; u < batch; ++u) places[u] = k + u * warp_size;
        entries.add_products(sum, places, (piece.length - k + warp_size - 1) / warp_size);
    }
    sum = sum_over_lanes(sum);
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
    __shared__ unsigned long long of_warp[block_warps];
    auto bits = static_cast<unsigned long long>(__double_as_longlong(size)) << 1 >> 1;
    for (int step = warp_size / 2; step > 0; step /= 2) bits = max(bits, shuffle_xor(bits, step));
    if (lane_index() == 0) of_warp[threadIdx.x / warp_size] = bits;
    __syncthreads();
    if (threadIdx.x != 0) return;
    for (const unsigned long long other : of_warp) bits = max(bits, other);
    atomicMax(reinterpret_cast<unsigned long long*>(maximum), bits);
}

// One Jacobi sweep: the product, the update and the residual norm.
// Method:   a warp takes a piece of a long row, or a slice with a lane for each short row. Pieces go first.
// Traffic:  sizeof(V) + 2 or 4 bytes an entry and 4 sizeof(V) + 1 a row, streamed; the gathers of x hit the caches.
// Rounding: every sum has a fixed order, and a maximum has none, so every run gives the same bits.
template <class V>
__global__ void __launch_bounds__(block_warps* warp_size) sweep_kernel(layout_view a, core::sweep<V> s) {
    if (s.needless()) return;
    const auto in_order = [&](std::int64_t k, std::int64_t count) { return s.backwards ? count - 1 - k : k; };
    const std::int64_t piece = warp_index(), slice = piece - a.piece_count;
    double residual = 0;
    if (slice < 0)
        residual = sweep_piece<V>(a, s, in_order(piece, a.piece_count));
    else if (slice < a.slice_count)
        residual = sweep_slice<V>(a, s, in_order(slice, a.slice_count));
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

template <class I>
sweep_layout lay_out_sweeps(const backend& gpu, core::dependencies n, int side, buffer<I>& sources) {
    const std::int64_t slices = core::ceil_div(n.rows, warp_size);
    sweep_layout layout{n.rows,
                        side,
                        buffer<std::int64_t>(gpu, slices),
                        buffer<std::uint8_t>(gpu, n.rows),
                        buffer<std::uint16_t>(gpu, n.entries),
                        buffer<std::uint16_t>(gpu, n.entries),
                        buffer<row_piece>(gpu),
                        buffer<unsigned>(gpu)};
    buffer<std::int32_t> first_pieces(gpu, slices + 1), any_high(gpu, 1);
    gpu.fill_bytes(first_pieces.data(), 0, first_pieces.bytes());
    gpu.fill_bytes(any_high.data(), 0, any_high.bytes());
    launch(gpu, classify_rows, warps_for(slices), n, view_of(layout), first_pieces.data());
    exclusive_sum(gpu, first_pieces.data(), first_pieces.data(), slices + 1);
    const std::int64_t pieces = detail::read_value(gpu, first_pieces.data() + slices);
    layout.pieces = buffer<row_piece>(gpu, pieces);
    layout.arrivals = buffer<unsigned>(gpu, pieces);
    gpu.fill_bytes(layout.arrivals.data(), 0, layout.arrivals.bytes());

    buffer<I> moved(gpu, n.entries);
    const entry_mover<I> mover{n, view_of(layout), sources.data(), moved.data(), any_high.data()};
    launch(gpu, pack_slices<I>, warps_for(slices), mover, first_pieces.data());
    launch(gpu, pack_pieces<I>, warps_for(pieces), mover);
    if (detail::read_value(gpu, any_high.data()) == 0) layout.high = buffer<std::uint16_t>(gpu);
    sources = std::move(moved);
    return layout;
}

template <class V, class I>
void take_values(const backend& gpu, const core::new_values<V, I>& job) {
    const std::int64_t threads = core::ceil_div(std::max(job.entries, job.diagonal_rows), gathers);
    launch(gpu, take_values_kernel<V, I>, threads_for(threads), job);
}

template <class V>
void run_sweep(const backend& gpu, sweep_layout& layout, const core::sweep<V>& job) {
    launch(gpu, sweep_kernel<V>, warps_for(layout.pieces.size() + layout.slices.size()), view_of(layout), job);
}

template <class V>
void copy_vector(const backend& gpu, vector_view<const V> from, vector_view<V> to) {
    for_each(gpu, from.size, [=] __device__(std::int64_t i) { to[i] = from[i]; });
}

TRIVET_INSTANTIATE_SWEEPS

}  // namespace trivet::gpu
