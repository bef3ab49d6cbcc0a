// Runs the tasks of core/order/task.hpp on CPU threads, and has the scan and the sort that lie between them.
#pragma once

#include <bit>
#include <functional>
#include <utility>

#include "core/order/task.hpp"
#include "cpu/shares.hpp"

namespace trivet::cpu {

struct one_thread_crew {
    static constexpr int lane = 0, lanes = 1;

    std::function<void()> pause = [] {};

    static std::int32_t add(std::int32_t* place, std::int32_t value) { return std::exchange(*place, *place + value); }
    template <class T>
    static T exchange(T* place, std::type_identity_t<T> value) {
        return std::exchange(*place, value);
    }
    template <class Body>
    static void each(std::int32_t begin, std::int32_t end, Body body) {
        for (std::int32_t i = begin; i < end; ++i) body(i);
    }
    template <class Body>
    static void each_bit(std::uint64_t bits, Body body) {
        for (; bits != 0; bits &= bits - 1) body(std::countr_zero(bits));
    }
    /// The nodes of a search's level lie all over the graph. So the pairs are sifted first, with no branch on what is
    /// read, which lets the misses of the cache overlap.
    template <class Test, class Body>
    static void each_neighbour(core::dissection::weighted_graph graph, const std::int32_t* nodes, std::int32_t count,
                               Test wanted, Body body) {
        constexpr std::int32_t lead = 16, batch = 256;
        std::int32_t from[batch], to[batch], held = 0;
        const auto flush = [&] {
            for (std::int32_t k = 0; k < held; ++k) body(from[k], to[k]);
            held = 0;
        };
        const auto sift = [&](std::int32_t v, std::int32_t u) {
            from[held] = v, to[held] = u;
            held += wanted(u);
            if (held == batch) flush();
        };
        for (std::int32_t i = 0; i < count; ++i) {
            if (i + 2 * lead < count) {
                __builtin_prefetch(graph.rows + nodes[i + 2 * lead]);
                __builtin_prefetch(graph.neighbours + graph.rows[nodes[i + lead]].begin);
            }
            const std::int32_t v = nodes[i];
            const core::dissection::range row = graph.rows[v];
            sift(v, v);
            for (std::int32_t e = row.begin; e < row.end; ++e) sift(v, graph.neighbours[e]);
        }
        flush();
    }

    static void sync() {}
    static std::int32_t read(const std::int32_t* place) { return *place; }
    static std::int32_t sum(std::int32_t value) { return value; }
    template <class T>
    static T least(T value) {
        return value;
    }
    static core::dissection::running_sum scan(std::int32_t value) { return {0, value}; }
};

/// at(step, i, end) comes before index i of a range. prefetch.hpp has those that do something.
template <class Step>
struct prefetcher {
    static void at(const Step& /*step*/, std::int64_t /*i*/, std::int64_t /*end*/) {}
};

/// Runs a step of core/step.hpp. The threads draw short ranges, since the rows' lengths vary with their parts.
/// @param work in all indices together, as ends of edges.
template <class Step>
void run_uneven_step(const backend& cpu, std::int64_t count, std::int64_t work, const Step& step) {
    constexpr std::int64_t work_for_a_thread = 1 << 12, draws_for_a_thread = 4, nodes_in_cache = 1 << 15;
    const int threads = cpu.threads_for(work, work_for_a_thread);
    const std::int64_t draws =
        threads * std::clamp<std::int64_t>(work / threads / (4 * work_for_a_thread), 1, draws_for_a_thread);
    for_each_part(cpu, threads, draws, [&](std::int64_t draw) {
        const Step own = step;
        for (std::int64_t i = share_start(count, draw, draws), end = share_start(count, draw + 1, draws); i < end;
             ++i) {
            if (count > nodes_in_cache) prefetcher<Step>::at(own, i, end);
            own(i);
        }
    });
}

/// Calls body(draw, crew) for each draw. The calling thread calls `report` about ten times a second, at its crew's
/// pauses and while it waits for the others. An exception from that ends them all at their next pauses.
void run_crews(const backend& cpu, int threads, std::int64_t draws, const std::function<void()>& report,
               const std::function<void(std::int64_t, one_thread_crew&)>& body);

/// @param largest the nodes of the largest part.
template <class Task>
void run_tasks(const backend& cpu, std::int64_t count, std::int32_t largest, const Task& task,
               const std::function<void()>& report) {
    constexpr std::int64_t nodes_for_a_thread = 1 << 11, draws_for_a_thread = 32;
    const int threads = cpu.threads_for(std::min(count * largest, count * nodes_for_a_thread), nodes_for_a_thread);
    const std::int64_t draws = std::min(count, threads * draws_for_a_thread);
    run_crews(cpu, threads, draws, report, [&](std::int64_t draw, one_thread_crew& crew) {
        const Task own = task;
        typename Task::memory memory;
        for (std::int64_t k = share_start(count, draw, draws), end = share_start(count, draw + 1, draws); k < end; ++k)
            own(static_cast<std::int32_t>(k), crew, memory);
    });
}

/// Replaces each count by the sum of those before it, modulo 2^32.
void scan_counts(const backend& cpu, std::int32_t* counts, std::int32_t size);

/// A stable sort by keys from 0 to `most`. It may change the arrays that it reads.
void sort_by_key(const backend& cpu, std::int32_t* keys, std::int32_t* values, std::int32_t* sorted_keys,
                 std::int32_t* sorted_values, std::int32_t size, std::int32_t most);

}  // namespace trivet::cpu
