// y = alpha A x + beta y on a caller's own CSR arrays, with no analysis.
// Method:   the entries and the ends of the rows form one list, of which each warp takes an equal share (Merrill and
//           Garland, SC16). It streams the entries of 32 rows at a time, and hands the products to the rows' lanes in
//           shared memory. A second launch adds what the shares hold of rows that end in a later one.
// Traffic:  the matrix and each vector once.
// Rounding: the pattern and the device fix the order of every sum.
#include "gpu/collectives.cuh"
#include "gpu/product/spmv.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/buffer.hpp"

namespace trivet::gpu {
namespace {

using std::int64_t;

constexpr int threads = 256;
/// A batch is the entries that a lane loads at once. This one serves runs that it covers.
constexpr int small_batch = 2;

template <class V, class I>
constexpr int resident_blocks(int batch) {
    return batch * (sizeof(V) + sizeof(I)) > 48 || core::is_complex<V> ? 4 : 5;
}

/// The sum of a share's last entries, whose row goes on. Without any, the row is -1.
template <class V>
struct carry {
    int64_t row;
    V sum;
};

/// The number of rows that end before this place in the list. The whole warp calls it.
template <class I>
__device__ int64_t rows_before(const core::pattern<I>& a, int64_t place) {
    int64_t low = max(place - a.nnz, int64_t{0}), high = min(place, a.rows);
    while (low < high) {
        const int64_t step = core::ceil_div(high - low, warp_size), row = low + (lane_index() + 1) * step - 1;
        low += step * __popc(__ballot_sync(full_warp, row < high && a.end(row) + row < place));
        high = min(high, low + step - 1);
    }
    return low;
}

/// The warp takes `count` entries from `first` on, and each lane gets the sum of those from `begin` to `end` of them.
template <int Batch, class V, class I>
__device__ V sum_run(const core::direct_product<V, I>& job, V* shared, int64_t first, int count, int begin, int end) {
    constexpr int warp_batch = Batch * warp_size;
    const I* indices = job.blocks.indices + first;
    const V* values = job.values + first;
    const int lane = lane_index();
    V sum = 0;
    // Loads that straddle lines would take requests to L2 from the scattered reads of x.
#pragma unroll 1
    for (int at = -static_cast<int>(first % warp_size); at < count; at += warp_batch) {
        I columns[Batch];
        V products[Batch];
#pragma unroll
        for (int u = 0; u < Batch; ++u) {
            const int k = min(max(at + u * warp_size + lane, 0), count - 1);
            columns[u] = load_once(indices + k), products[u] = load_once(values + k);
        }
        __syncwarp();
#pragma unroll
        for (int u = 0; u < Batch; ++u)
            products[u] = (job.conjugate ? core::conj(products[u]) : products[u]) * job.x[columns[u] - job.blocks.base];
        const int from = max(begin - at, 0), to = min(end - at, warp_batch);
        if (__any_sync(full_warp, to - from == warp_batch)) {
            V whole = 0;
            for (const V product : products) whole += product;
            whole = sum_over_lanes(whole);
            if (to > from) sum += whole;
            continue;
        }
#pragma unroll
        for (int u = 0; u < Batch; ++u) shared[u * warp_size + lane] = products[u];
        __syncwarp();
#pragma unroll 4
        for (int k = from; k < to; ++k) sum += shared[k];
    }
    return sum;
}

template <class V, class I, int Batch>
__global__ void TRIVET_LAUNCH_BOUNDS(threads, (resident_blocks<V, I>(Batch)))
    multiply_shares(core::direct_product<V, I> job, int share, carry<V>* carries) {
    const core::pattern<I>& a = job.blocks;
    const int64_t warp = thread_index() / warp_size, start = warp * share;
    follow_previous_kernel();
    if (start >= a.nnz + a.rows) return;
    V* shared = dynamic_shared<V>() + warp_index() * Batch * warp_size;
    const V alpha = job.alpha.get(), beta = job.beta.get();
    int64_t top = rows_before(a, start), first = start - top;
    const auto end_of = [&](int64_t row) { return a.offsets[min(row + 1, a.rows)]; };
    I next_end = end_of(top + lane_index());
    // What is left of the share bounds all that is counted from `first`.
    for (int left = static_cast<int>(min(int64_t{share}, a.nnz + a.rows - start));; top += warp_size) {
        const int64_t row = top + lane_index();
        const int stop = row < a.rows ? static_cast<int>(min(next_end - a.base - first, int64_t{left})) : left;
        next_end = end_of(row + warp_size);
        const int ended = __popc(__ballot_sync(full_warp, stop + lane_index() < left));
        const int count = ended == warp_size ? shuffle(stop, warp_size - 1) : left - ended;
        const int end = min(stop, count), below = shuffle(end, max(lane_index() - 1, 0)),
                  begin = lane_index() > 0 ? below : 0;
        V sum = 0;
        if (count > 0 && alpha != V{0})
            sum = count + first % warp_size <= small_batch * warp_size
                      ? sum_run<small_batch>(job, shared, first, count, begin, end)
                      : sum_run<Batch>(job, shared, first, count, begin, end);
        if (lane_index() < ended) job.y[row] = alpha * sum + (beta == V{0} ? V{0} : beta * job.y[row]);
        if (lane_index() == ended) carries[warp] = {end > begin ? row : -1, sum};
        if (ended < warp_size) return;
        first += count, left -= count + warp_size;
    }
}

/// The first of a row's carries adds them all, with the help of its warp if there are several.
template <class V>
__global__ void add_carries(const carry<V>* carries, int64_t count, core::native_multiplier<V> alpha,
                            vector_view<V> y) {
    follow_previous_kernel();
    const int64_t own = thread_index();
    const auto row_of = [&](int64_t k) { return k >= 0 && k < count ? carries[k].row : -1; };
    const int64_t row = row_of(own), before = row_of(own - 1), next = row_of(own + 1), third = row_of(own + 2);
    const bool leads = row >= 0 && before != row;
    V sum = leads ? carries[own].sum + (next == row ? carries[own + 1].sum : V{0}) : V{0};
    for (unsigned left = __ballot_sync(full_warp, leads && third == row); left != 0; left &= left - 1) {
        const int leader = __ffs(left) - 1;
        const int64_t shared_row = shuffle(row, leader);
        V part = 0;
        for (int64_t k = own + leader + 2; row_of(k) == shared_row; k += warp_size) part += carries[k].sum;
        part = sum_over_lanes(part);
        if (lane_index() == leader) sum += part;
    }
    if (leads) y[row] += alpha.get() * sum;
}

template <int Batch, class V, class I>
void multiply_in_batches(const backend& gpu, const core::direct_product<V, I>& job) {
    // Long shares repay their search, and short ones even out the multiprocessors. They come in whole waves.
    constexpr int warps = threads / warp_size, shortest = 4 * warp_size, longest = 8 * Batch * warp_size;
    const int64_t length = job.blocks.nnz + job.blocks.rows;
    const int64_t resident = int64_t{gpu.limits().multiprocessors} * resident_blocks<V, I>(Batch) * warps;
    const int64_t in_waves = core::round_up(core::ceil_div(length, longest), resident);
    const auto share = static_cast<int>(std::max<int64_t>(core::ceil_div(length, in_waves), shortest));
    buffer<carry<V>> carries(gpu, core::ceil_div(length, share));
    launch(gpu, multiply_shares<V, I, Batch>,
           {core::ceil_div(carries.size(), warps), threads, threads * Batch * sizeof(V), true}, job, share,
           carries.data());
    launch(gpu, add_carries<V>, {core::ceil_div(carries.size(), threads), threads, 0, true}, carries.data(),
           carries.size(), job.alpha, job.y);
}

}  // namespace

template <class V, class I>
void multiply_balanced(const backend& gpu, const core::direct_product<V, I>& job) {
    // Short rows wait for memory once where a batch holds them whole, if the registers allow that. Otherwise more warps
    // and more cache for x are worth more.
    constexpr int usual = 4, whole = sizeof(V) + sizeof(I) > 12 || core::is_complex<V> ? usual : 8;
    if (job.blocks.nnz < whole * job.blocks.rows) return multiply_in_batches<whole>(gpu, job);
    multiply_in_batches<usual>(gpu, job);
}

#define INSTANTIATE(T, I) \
    template decltype(multiply_balanced<core::native<T>, I>) multiply_balanced<core::native<T>, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
