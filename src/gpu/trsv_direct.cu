// Forward substitution with no analysis, a thread for each row. With maxima in place of sums it finds the levels.
// Method:   a block takes consecutive rows and keeps their results in shared memory. A lane holds a window of its row,
//           and moves on when all of that has come. While any lane moves, the warp polls shared memory alone. A link,
//           the entry that joins a row to the one just before, is left to a tight loop of shuffles. The warp works
//           together on the bulk of a long row.
// Progress: blocks draw their rows from a counter, in order, and no lane blocks its warp.
// Rounding: windows and chunks depend on a row's length alone, never on timing.
#include "core/instantiate.hpp"
#include "gpu/handoff.cuh"
#include "gpu/trsv.hpp"

namespace trivet::gpu {
namespace {

using std::int64_t;

constexpr int threads = 256;
constexpr unsigned longest_nap = 256;  // nanoseconds
constexpr int window = 4;
/// A row of more than twice this leaves this many entries, its latest, to its own lane.
constexpr int own_entries = 32;

template <class V>
struct solution_rule {
    using value = V;
    using weight = V;
    core::coefficients_view<V> m;
    core::trsv_operands<V> io;

    __device__ bool cancelled() const { return *m.zero_pivot != core::no_zero_pivot; }
    __device__ V start(int row) const { return io.alpha.get() * io.b(row, 0); }
    __device__ V scale(int row) const { return m.reciprocal(row); }
    __device__ V weight_of(int64_t k, int /*row*/, int /*column*/, int64_t /*length*/) const { return m.entries[k]; }
    __device__ void prefetch(int64_t k) const { prefetch_to_l1(m.entries + k); }
    __device__ static V from_lane(V result, int lane) { return shuffle(result, lane); }
    __device__ static void add(V& sum, V entry, V unknown) { sum -= entry * unknown; }
    __device__ static void merge_warp(V& sum, V part, bool owner) {
        part = sum_over_lanes(part);
        if (owner) sum += part;
    }
    __device__ V finish(int row, V sum, V inverse) const { return m.divide(sum, inverse, row); }
    __device__ void store(int row, V result) const { io.x(row, 0) = result; }
};

struct depth_rule {
    using value = core::depth;
    using weight = bool;

    __device__ static bool cancelled() { return false; }
    __device__ static value start(int /*row*/) { return {}; }
    __device__ static bool scale(int /*row*/) { return false; }
    __device__ static bool weight_of(int64_t /*k*/, int row, int column, int64_t length) {
        return value::leaves_line(row, column, length);
    }
    __device__ static void prefetch(int64_t /*k*/) {}
    __device__ static value from_lane(value d, int lane) {
        return {shuffle(d.level, lane), shuffle(d.line_level, lane)};
    }
    __device__ static void add(value& sum, bool other_line, value earlier) { sum.follow(earlier, other_line); }
    __device__ static void merge_warp(value& sum, value part, bool owner) {
        part = {__reduce_max_sync(full_warp, part.level), __reduce_max_sync(full_warp, part.line_level)};
        if (owner) sum = {max(sum.level, part.level), max(sum.line_level, part.line_level)};
    }
    __device__ static value finish(int /*row*/, value sum, bool /*scale*/) { return sum; }
    __device__ static void store(int /*row*/, value /*result*/) {}
};

/// The warp adds chunks of the row of lane `owner` to that lane's sum, from `next` to `end` or to the first chunk that
/// has not all come. Returns where it got to.
template <class Rule, class T>
__device__ int64_t add_chunks(core::dependencies g, const Rule& rule, const awaited<T>* results, int row, int64_t next,
                              int64_t end, bool owner, T& sum) {
    for (const int64_t length = g.length(row); next < end; next = min(next + window * warp_size, end)) {
        typename Rule::weight weights[window];
        awaited<T> unknowns[window];
        int columns[window];
        const auto place = [&](int u) { return next + u * warp_size + lane_index(); };
#pragma unroll
        for (int u = 0; u < window; ++u) columns[u] = place(u) < end ? g.columns[place(u)] : -1;
#pragma unroll
        for (int u = 0; u < window; ++u)
            if (columns[u] >= 0) weights[u] = rule.weight_of(place(u), row, columns[u], length);
#pragma unroll
        for (int u = 0; u < window; ++u) unknowns[u] = columns[u] >= 0 ? poll(results + columns[u]) : awaited<T>{};
        T part{};
        bool pending = false;
#pragma unroll
        for (int u = 0; u < window; ++u) {
            pending |= unknowns[u].pending();
            if (columns[u] >= 0) Rule::add(part, weights[u], unknowns[u].value());
        }
        if (__any_sync(full_warp, pending)) break;
        Rule::merge_warp(sum, part, owner);
    }
    return next;
}

template <class Rule, class T = typename Rule::value>
__global__ void __launch_bounds__(threads)
    substitute_directly(core::dependencies g, Rule rule, awaited<T>* results, unsigned* ticket) {
    __shared__ unsigned drawn;
    awaited<T>* near = dynamic_shared<awaited<T>>();
    if (rule.cancelled()) return;
    if (threadIdx.x == 0) drawn = atomicAdd(ticket, 1U) + 1;  // it starts as "not yet" does, at -1
    near[threadIdx.x] = awaited<T>::absent();
    __syncthreads();

    const int first = static_cast<int>(drawn * blockDim.x);
    bool open = int64_t{first} + threadIdx.x < g.rows;
    const int row = open ? first + static_cast<int>(threadIdx.x) : first;
    int64_t next = g.offsets[row];
    const int64_t length = open ? g.length(row) : 0;
    const bool linked = lane_index() > 0 && length > 0 && g.columns[next + length - 1] == row - 1;
    const int64_t end = next + length - linked;
    const auto link = linked ? rule.weight_of(end, row, row - 1, length) : typename Rule::weight{};
    const unsigned links = __ballot_sync(full_warp, linked);
    const int64_t bulk_end = length > 2 * own_entries ? end - own_entries : next;
    T sum = open ? rule.start(row) : T{};
    const auto scale = rule.scale(row);
    T result{};

    typename Rule::weight weights[window];
    awaited<T> unknowns[window];
    int columns[window];
    bool loaded = false, look_far = true;
    for (unsigned nap = 0; __any_sync(full_warp, open);) {
        bool moved = false;
        for (unsigned rest = look_far ? __ballot_sync(full_warp, next < bulk_end) : 0; rest; rest &= rest - 1) {
            const int owner = __ffs(rest) - 1;
            const int64_t reached = add_chunks(g, rule, results, shuffle(row, owner), shuffle(next, owner),
                                               shuffle(bulk_end, owner), lane_index() == owner, sum);
            if (lane_index() == owner) moved = reached > next, next = reached;
        }
        if (next < end && next >= bulk_end) {
            const int count = (static_cast<int>(end - next) - 1) % window + 1;
            if (!loaded) {
#pragma unroll
                for (int u = 0; u < window; ++u) {
                    unknowns[u] = u < count ? awaited<T>::absent() : awaited<T>{};
                    if (u < count) columns[u] = g.columns[next + u];
                    if (u < count) weights[u] = rule.weight_of(next + u, row, columns[u], length);
                }
                if (next + 2 * window <= end) prefetch_to_l1(g.columns + next + 7), rule.prefetch(next + 7);
                loaded = true;
            }
            bool pending = false;
#pragma unroll
            for (int u = 0; u < window; ++u) {
                if (unknowns[u].pending() && columns[u] >= first)
                    unknowns[u] = poll_shared(near + (columns[u] - first));
                else if (unknowns[u].pending() && look_far)
                    unknowns[u] = poll(results + columns[u]);
            }
#pragma unroll
            for (int u = 0; u < window; ++u) pending |= unknowns[u].pending();
            if (!pending) {
#pragma unroll
                for (int u = 0; u < window; ++u)
                    if (u < count) Rule::add(sum, weights[u], unknowns[u].value());
                next += count;
                loaded = false;
                moved = true;
            }
        }

        const unsigned summed = __ballot_sync(full_warp, open && next == end), own_bit = 1U << lane_index();
        const unsigned starts = summed & ~(links & __ballot_sync(full_warp, open) << 1);
        bool finished = false;
        for (unsigned front = starts; front; front = front << 1 & summed & links) {
            const T previous = Rule::from_lane(result, max(lane_index() - 1, 0));
            T whole = sum;
            if (linked) Rule::add(whole, link, previous);
            if (front & own_bit) result = rule.finish(row, whole, scale), finished = true;
        }
        if (finished) {
            publish_shared(near + threadIdx.x, awaited<T>::of(result));
            publish(results + row, awaited<T>::of(result));
            rule.store(row, result);
            open = false;
            moved = true;
        }

        // A warp that is stuck naps, longer each time: its spinning would take the issue slots of those that are not.
        const bool stuck = !__any_sync(full_warp, moved);
        nap = stuck && look_far ? min(2 * nap + 8, longest_nap) : 0;
        if (nap > 30) __nanosleep(nap);
        look_far = stuck;
    }
}

/// Leaves every row's result in the buffer that it returns.
template <class Rule, class T = typename Rule::value>
buffer<T> run(const backend& gpu, core::dependencies g, Rule rule) {
    buffer<T> results(gpu, g.rows + 1);  // and the ticket
    gpu.fill_bytes(results.data(), not_yet_byte, results.bytes());
    launch(gpu, substitute_directly<Rule>, {core::ceil_div(g.rows, threads), threads, threads * sizeof(T)}, g, rule,
           reinterpret_cast<awaited<T>*>(results.data()), reinterpret_cast<unsigned*>(results.data() + g.rows));
    return results;
}

}  // namespace

template <class V>
void solve_directly(const backend& gpu, core::dependencies pattern, core::coefficients_view<V> m,
                    const core::trsv_operands<V>& io) {
    run(gpu, pattern, solution_rule<V>{m, io});
}

buffer<core::depth> find_depths(const backend& gpu, core::dependencies pattern) {
    return run(gpu, pattern, depth_rule{});
}

#define INSTANTIATE(T)                                                                                         \
    template void solve_directly(const backend&, core::dependencies, core::coefficients_view<core::native<T>>, \
                                 const core::trsv_operands<core::native<T>>&);
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::gpu
