// Incomplete factorisations of a matrix of blocks, in one launch.
// Method:   as in factor.cu, with a warp for each block row. Each of a row's steps reads what the one before wrote, so
//           the row is factored in shared memory, beside a copy of the earlier row that it meets. The copies are stored
//           by rows and their size is a constant, which spares most instructions. They need no fence either, which
//           would empty the cache of the pattern. Other matrices are factored in place.
// Rounding: the pattern fixes the order of every sum.
#include "core/factor/block_factor.hpp"

#include "gpu/factor/factor.hpp"
#include "gpu/triangular/handoff.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {
namespace {

using std::int64_t;

constexpr int block_warps = 4, block_threads = block_warps * warp_size;
constexpr int largest_copied_block = 8;
/// A multiprocessor must have room for the copies of so many warps.
constexpr int fewest_warps = 8;

/// Calls store(k, load(k)) for this lane's share of the k below `count`, with several loads in flight.
template <class Count, class Load, class Store>
__device__ void move_values(Count count, const Load& load, const Store& store) {
    constexpr int in_flight = 4;
    for (Count first = lane_index(); first < count; first += in_flight * warp_size) {
        decltype(load(first)) held[in_flight];
#pragma unroll
        for (int u = 0; u < in_flight; ++u)
            if (first + u * warp_size < count) held[u] = load(first + u * warp_size);
#pragma unroll
        for (int u = 0; u < in_flight; ++u)
            if (first + u * warp_size < count) store(first + u * warp_size, held[u]);
    }
}

/// A Size of 0 stands for any, and for work in place.
template <class V, class I, int Size>
struct block_row_team {
    using run = typename core::sorted_pattern<I>::run;
    using count_type = std::conditional_t<Size == 0, int64_t, int>;
    static constexpr int lanes = warp_size, tile = Size == 3 ? 1 : 2;
    struct match {
        std::int32_t own, other;
    };
    int lane, block_values;
    awaited<V>* finished;
    /// In shared memory.
    V* spare;
    match* matches;

    __device__ static void sync() { __syncwarp(); }

    __device__ V* receive(run blocks) const {
        awaited<V>* const from = finished + blocks.begin * block_values;
        const auto count = static_cast<count_type>(blocks.size()) * block_values;
        sync();
        for (bool pending = true; pending;) {
            pending = false;
            move_values(
                count, [&](count_type k) { return poll(from + k); },
                [&](count_type k, awaited<V> found) {
                    pending |= found.pending();
                    if (Size > 0) spare[k] = found.value();
                });
            pending = __any_sync(full_warp, pending);
            // The warp watches one value, so that its polls do not slow the writer.
            while (pending && __any_sync(full_warp, poll(from + count - 1).pending())) __nanosleep(40);
        }
        if (Size == 0) fence();
        sync();
        return Size > 0 ? spare : reinterpret_cast<V*>(from);
    }

    /// The lanes look up the columns of the shorter run in the longer.
    template <class Body>
    __device__ void for_matches(const core::sorted_pattern<I>& a, run own, run other, const Body& body) const {
        const bool own_is_shorter = own.size() < other.size();
        const run few = own_is_shorter ? own : other, many = own_is_shorter ? other : own;
        for (int64_t p = few.begin + lane; p - lane < few.end; p += lanes) {
            const int64_t q = p < few.end ? a.find(many, a.column(p)) : -1;
            const unsigned found = __ballot_sync(full_warp, q >= 0);
            if (found == 0) continue;
            if (q >= 0)
                matches[__popc(found & ((1U << lane) - 1))] = {
                    static_cast<std::int32_t>((own_is_shorter ? p : q) - own.begin),
                    static_cast<std::int32_t>((own_is_shorter ? q : p) - other.begin)};
            sync();
            body(__popc(found), [&](int n) {
                return core::block_match{own.begin + matches[n].own, other.begin + matches[n].other};
            });
            sync();
        }
    }
};

/// A warp has `room` values of shared memory.
template <class V, class I, int Size>
__global__ void TRIVET_LAUNCH_BOUNDS(block_threads, Size == 0   ? 4
                                                    : Size <= 4 ? 8
                                                                : 6)
    block_factor_kernel(core::block_factor_job<V, I> job, const std::uint32_t* rows, awaited<V>* finished,
                        unsigned* ticket, int room) {
    using team_type = block_row_team<V, I, Size>;
    using count_type = typename team_type::count_type;
    __shared__ typename team_type::match matches[block_warps][warp_size];
    const core::sorted_pattern<I>& a = job.a;
    const int64_t slot = (int64_t{draw_ticket(ticket)} * blockDim.x + threadIdx.x) / warp_size;
    if (slot >= a.rows) return;
    const int lane = lane_index(), warp = threadIdx.x / warp_size;
    const int64_t row = rows[slot], begin = a.begin(row), middle = a.middle[row];
    const bool lu = job.kind == factor_kind::ilu0, transposes = job.storage.order != layout::row_major;
    if (Size > 0) job.storage = {Size, layout::row_major};
    for (int64_t p = begin + lane; p < middle; p += warp_size) {
        const int64_t k = a.column(p);
        prefetch_to_l1(a.indices + a.begin(k)), prefetch_to_l1(a.indices + a.middle[k]);
        prefetch_to_l1(a.indices + a.end(k) - 1);
    }

    V *const stored = job.values + job.values_before(begin), *const own =
                                                                 Size > 0 ? dynamic_shared<V>() + warp * room : stored;
    const auto count =
        static_cast<count_type>(job.values_before((lu ? a.end(row) : middle + a.has_diagonal(row)) - begin));
    const auto in_copy = [&](unsigned k) {
        constexpr unsigned size = std::max(Size, 1);
        return transposes ? k + (k % size - k / size % size) * (size - 1) : k;
    };
    if (Size > 0)
        move_values(
            count, [&](count_type k) { return stored[k]; }, [&](count_type k, V value) { own[in_copy(k)] = value; });
    __syncwarp();
    job(row, own, team_type{lane, static_cast<int>(job.values_before(1)), finished, own + count, matches[warp]});
    __syncwarp();

    // Later rows read U of ILU(0), and L of IC(0).
    awaited<V>* const published = finished + job.values_before(begin);
    for (auto k = static_cast<count_type>(lane + (lu ? job.values_before(middle - begin) : 0)); k < count;
         k += warp_size)
        publish(published + k, awaited<V>::of(own[k]));
    for (count_type k = lane; k < count && Size > 0; k += warp_size) stored[k] = own[in_copy(k)];
}

template <class V, class I, int Size = largest_copied_block>
auto kernel_for(int size) {
    if constexpr (Size < 2 || core::is_complex<V>)
        return block_factor_kernel<V, I, 0>;
    else
        return size == Size ? block_factor_kernel<V, I, Size> : kernel_for<V, I, Size - 1>(size);
}

}  // namespace

template <class V, class I>
void factor_rows(const backend& gpu, factor_schedule& schedule, const core::block_factor_job<V, I>& job) {
    buffer<awaited<V>> finished(gpu, job.values_before(job.a.nnz) + 1);  // and the ticket
    gpu.fill_bytes(finished.data(), not_yet_byte, finished.bytes());
    const int64_t room = job.values_before(schedule.longest_row + schedule.longest_side + 1);
    const bool copies = !core::is_complex<V> && job.storage.size <= largest_copied_block &&
                        fewest_warps * room * int64_t{sizeof(V)} <= gpu.limits().shared_bytes;
    launch_shape shape = threads_for(job.a.rows * warp_size, block_threads);
    shape.shared_bytes = copies ? block_warps * room * sizeof(V) : 0;
    launch(gpu, kernel_for<V, I>(copies ? job.storage.size : 0), shape, job, schedule.rows.data(), finished.data(),
           reinterpret_cast<unsigned*>(finished.end() - 1), copies ? static_cast<int>(room) : 0);
}

#define INSTANTIATE(T, I) \
    template void factor_rows(const backend&, factor_schedule&, const core::block_factor_job<core::native<T>, I>&);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
