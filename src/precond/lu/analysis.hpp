// Chooses the order of elimination, and predicts what the factors will cost.
#pragma once

#include "precond/lu/graph.hpp"
#include "trivet/lu.hpp"

namespace trivet::precond::lu {

struct sized_pattern;

struct analysis : fill {
    lu_ordering kind;
    /// The row of each step.
    std::vector<int> order;
    /// Whether the prediction counts on pivots from the diagonal.
    bool on_diagonal;
};

/// It spends no time on improving an order whose factors have far more than `most_entries`.
analysis analyse(const sized_pattern& a, lu_ordering wanted, double most_entries);

/// The nanoseconds that one core of today takes, roughly.
inline double time_to_analyse(double rows, double entries) { return 150 * rows + 45 * entries; }
inline double time_to_factor(double rows, fill f) { return 200 * rows + 30 * f.entries + f.flops / 8; }

/// The entries that factors may have, with scalars of so many bytes, and the bytes that some take at the peak.
double most_entries(const lu_options& options, std::size_t scalar_bytes);
inline double bytes_for(double entries, std::size_t scalar_bytes) {
    return entries * static_cast<double>(2 * scalar_bytes + 20);
}

}  // namespace trivet::precond::lu
