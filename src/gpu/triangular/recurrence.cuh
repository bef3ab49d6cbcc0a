// Evaluates a recurrence over a lower triangle, with no analysis: each row's result is a function of the results of
// its columns. A rule gives the function: `start` a sum, `add` each entry's `weight_of` and result to it, and `finish`
// it with the row's `scale`.
// Progress: blocks draw their rows from a counter, in order, and no lane blocks its warp.
// Rounding: the order of every sum depends on the pattern alone, never on timing.
#pragma once

#include "gpu/convert/runs.hpp"
#include "gpu/triangular/handoff.cuh"

namespace trivet::gpu {
namespace recurrence {

using std::int64_t;

inline constexpr int threads = 256;
inline constexpr unsigned longest_nap = 256;  // nanoseconds
inline constexpr int window = 4;
/// A row of more than twice this leaves this many entries, its latest, to its own lane.
inline constexpr int own_entries = 32;

/// The parts of a rule that most leave as they are.
struct rule_defaults {
    __device__ static bool cancelled() { return false; }
    __device__ static bool scale(int /*row*/) { return false; }
    __device__ static void prefetch(int64_t /*k*/) {}
    template <class T>
    __device__ static void store(int /*row*/, T /*result*/) {}
};

template <class V>
struct subtracts_products : rule_defaults {
    using value = V;
    using weight = V;

    __device__ static V from_lane(V result, int lane) { return shuffle(result, lane); }
    __device__ static void add(V& sum, V entry, V unknown) { sum -= entry * unknown; }
    __device__ static void merge_warp(V& sum, V part, bool owner) {
        part = sum_over_lanes(part);
        if (owner) sum += part;
    }
};

/// The first thread of the next block in order.
__device__ inline int draw_block(unsigned* ticket) { return static_cast<int>(draw_ticket(ticket) * blockDim.x); }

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

// A thread for each row.
// Method:   a block takes consecutive rows and keeps their results in shared memory. A lane holds a window of its row,
//           and moves on when all of that has come. While any lane moves, the warp polls shared memory alone. A link,
//           the entry that joins a row to the one just before, is left to a tight loop of shuffles. The warp works
//           together on the bulk of a long row.
template <class Rule, class T = typename Rule::value>
__global__ void __launch_bounds__(threads)
    by_rows(core::dependencies g, Rule rule, awaited<T>* results, unsigned* ticket) {
    awaited<T>* near = dynamic_shared<awaited<T>>();
    if (rule.cancelled()) return;
    near[threadIdx.x] = awaited<T>::absent();
    const int first = draw_block(ticket);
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

// A thread for each run of linked rows.
// Method:   the rows of a run cannot overlap, so one thread loses nothing by taking them in turn. All the lines of a
//           large mesh are then resident at once, where a thread for each row holds only a few planes of it.
template <int Window, class Rule, class T = typename Rule::value>
__global__ void by_runs(core::dependencies g, Rule rule, const std::int32_t* heads, int runs, awaited<T>* results,
                        unsigned* ticket) {
    constexpr int rows_ahead = 16, entries_ahead = 48;
    if (rule.cancelled()) return;
    const int run = draw_block(ticket) + static_cast<int>(threadIdx.x), last_row = static_cast<int>(g.rows) - 1;
    const int stop = run < runs ? heads[run + 1] : 0;
    int row = run < runs ? heads[run] : 0;
    int64_t begin = g.offsets[row], next = begin, end = g.offsets[row + 1];

    // What the next row starts with is loaded a row early.
    T sum = row < stop ? rule.start(row) : T{}, next_sum = row + 1 < stop ? rule.start(row + 1) : T{};
    auto scale = rule.scale(row), next_scale = rule.scale(min(row + 1, last_row));
    int64_t next_end = g.offsets[min(row + 1, last_row) + 1];
    typename Rule::weight weights[Window];
    awaited<T> unknowns[Window];
    int columns[Window];
    const auto load = [&] {
#pragma unroll
        for (int u = 0; u < Window; ++u) {
            unknowns[u] = next + u < end ? awaited<T>::absent() : awaited<T>{};
            if (next + u < end) columns[u] = g.columns[next + u];
            if (next + u < end) weights[u] = rule.weight_of(next + u, row, columns[u], end - begin);
        }
        if (const int64_t k = next + entries_ahead; k < g.entries) prefetch_to_l1(g.columns + k), rule.prefetch(k);
    };
    load();

    for (unsigned nap = 0; __any_sync(full_warp, row < stop);) {
        bool pending = row >= stop;
#pragma unroll
        for (int u = 0; u < Window; ++u)
            if (row < stop && unknowns[u].pending()) unknowns[u] = poll(results + columns[u]);
#pragma unroll
        for (int u = 0; u < Window; ++u) pending |= unknowns[u].pending();
        if (!pending) {
#pragma unroll
            for (int u = 0; u < Window; ++u)
                if (next + u < end) Rule::add(sum, weights[u], unknowns[u].value());
            next = min(next + Window, end);
            if (next == end) {
                const T result = rule.finish(row, sum, scale);
                publish(results + row, awaited<T>::of(result));
                rule.store(row, result);
                const int after = min(++row, last_row - 1) + 1;
                begin = end, end = next_end, sum = next_sum, scale = next_scale;
                next_end = g.offsets[after + 1];
                if (after < stop) next_sum = rule.start(after), next_scale = rule.scale(after);
                prefetch_to_l1(g.offsets + min(after, last_row - rows_ahead) + rows_ahead);
            }
            load();
        }
        nap = __all_sync(full_warp, pending) ? min(2 * nap + 8, 4 * longest_nap) : 0;
        if (nap > 100) __nanosleep(nap);
    }
}

}  // namespace recurrence

/// Leaves every row's result in the buffer that it returns. May wait.
template <class Rule, class T = typename Rule::value>
buffer<T> run_recurrence(const backend& gpu, core::dependencies g, Rule rule) {
    using namespace recurrence;
    buffer<T> results(gpu, g.rows + 1);  // and the ticket
    gpu.fill_bytes(results.data(), not_yet_byte, results.bytes());
    auto* cells = reinterpret_cast<awaited<T>*>(results.data());
    auto* ticket = reinterpret_cast<unsigned*>(results.data() + g.rows);
    if (const linked_runs runs = find_linked_runs(gpu, g); runs.count > 0)
        launch(gpu, g.entries <= window * g.rows ? by_runs<window, Rule> : by_runs<2 * window, Rule>,
               threads_for(runs.count, warp_size), g, rule, runs.heads.data(), runs.count, cells, ticket);
    else
        launch(gpu, by_rows<Rule>, {core::ceil_div(g.rows, threads), threads, threads * sizeof(T)}, g, rule, cells,
               ticket);
    return results;
}

}  // namespace trivet::gpu
