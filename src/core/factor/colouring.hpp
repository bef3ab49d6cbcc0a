#pragma once

#include <vector>

#include "core/matrix/selection_steps.hpp"
#include "trivet/buffer.hpp"

namespace trivet::core {

/// Greedy colouring in the natural order: each row takes the first colour that none of its earlier neighbours has.
/// A set of colours is a word with a bit for each.
TRIVET_HD std::uint64_t first_free_colour(std::uint64_t taken) { return ~taken & (taken + 1); }

inline constexpr int most_colours = 64;

/// The rows by colour, and in the natural order within each.
struct colouring {
    buffer<std::int32_t> order, rank;
    /// Of each colour, and then the number of rows. Empty if `most_colours` are too few.
    std::vector<std::int64_t> starts;

    int colours() const { return static_cast<int>(starts.size()) - 1; }
    row_range rows_of(int colour) const { return {starts[colour], starts[colour + 1]}; }
    renumbering numbers() const { return {order.data(), rank.data()}; }
};

}  // namespace trivet::core
