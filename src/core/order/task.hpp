// What the steps and the tasks of nested dissection share.
//
// A task is the work on one part of a graph, done by a crew: a block of a GPU's threads, or one CPU thread. It is a
// struct with
//   memory                                  the type of what the crew's lanes share,
//   operator()(index, crew, memory)         the work, which all lanes enter.
// A crew offers `lane` and `lanes`, and to any lane alone
//   add(place, v), exchange(place, v)       atomic within the crew,
//   pause()                                 in a long task: where a CPU reports its progress, and may throw,
//   each(begin, end, f)                     f(i) for this lane's share of the range,
//   each_bit(bits, f)                       f(i) for its share of the bits that are set,
//   each_neighbour(graph, nodes, count,     f(v, u) for its share of the pairs in which u is v or a neighbour of v,
//                  wanted, f)               and wanted(u) held a moment before,
// and to all of them together, as barriers,
//   sync(), read(place), sum(v), least(v), and scan(v), which returns `running_sum`.
// No result of a task depends on the number of lanes, or on the order in which they run.
#pragma once

#include <cstdint>

#include "core/team.hpp"

namespace trivet::core::dissection {

using std::int32_t;

inline constexpr int32_t none = -1;

struct alignas(8) range {
    int32_t begin, end;

    TRIVET_HD int32_t size() const { return end - begin; }
};

/// Unused room may follow each row.
struct weighted_graph {
    const range* rows;
    const int32_t* neighbours;
    /// Of the nodes: the matrix's rows that each stands for.
    const int32_t* weights;
    /// Of the edges; null for ones.
    const float* strengths;
    /// The length of `neighbours`.
    int32_t room;
};

struct running_sum {
    int32_t before;  ///< over the lanes below this one
    int32_t total;
};

/// Parts of up to so many nodes are leaves, for minimum degree.
inline constexpr int32_t leaf_size = 64;

/// Adds one to a count that all threads share, and returns what it was.
TRIVET_HD int32_t take_next(int32_t* count) {
#ifdef __CUDA_ARCH__
    return atomicAdd(count, 1);
#else
    return std::atomic_ref(*count).fetch_add(1, std::memory_order_relaxed);
#endif
}

}  // namespace trivet::core::dissection
