#include "core/tridiag/tridiag_select.hpp"

#include <numeric>

#include "core/tridiag/tridiag_search.hpp"
#include "core/tridiag/tridiag_sturm.hpp"

namespace trivet::core::tridiag {
namespace {

using counts = std::vector<std::int64_t>;

counts sizes_of(std::span<const block> blocks) {
    counts sizes(blocks.size());
    std::ranges::transform(blocks, sizes.begin(), &block::size);
    return sizes;
}

/// How many eigenvalues of each block are at or below `value`.
counts up_to_value(const row* rows, std::span<const block> blocks, double value) {
    counts found(blocks.size());
    std::ranges::transform(blocks, found.begin(),
                           [&](const block& b) { return count_up_to(rows, b, b.scaled(value)); });
    return found;
}

std::int64_t total(const counts& c) { return std::reduce(c.begin(), c.end()); }

/// How many of the matrix's `wanted` smallest eigenvalues each block has.
counts up_to_index(const row* rows, std::span<const block> blocks, std::int64_t wanted) {
    if (blocks.size() == 1) return {wanted};
    counts below(blocks.size()), above = sizes_of(blocks);
    double lower = -HUGE_VAL, upper = HUGE_VAL;
    while (total(below) < wanted && total(above) > wanted && ulps_between(lower, upper) > 1) {
        const double middle = ulps_above(lower, ulps_between(lower, upper) / 2);
        counts here = up_to_value(rows, blocks, middle);
        const bool too_few = total(here) < wanted;
        (too_few ? lower : upper) = middle;
        (too_few ? below : above) = std::move(here);
    }
    std::int64_t missing = wanted - total(below);
    for (std::size_t b = 0; b < blocks.size(); ++b) {
        const std::int64_t tied = std::min(missing, above[b] - below[b]);
        below[b] += tied;
        missing -= tied;
    }
    return below;
}

std::pair<counts, counts> ends_of(const row* rows, std::span<const block> blocks, tridiag_range range) {
    if (range.by == tridiag_range::kind::index)
        return {up_to_index(rows, blocks, range.first), up_to_index(rows, blocks, range.first + range.count)};
    if (range.by == tridiag_range::kind::value)
        return {up_to_value(rows, blocks, range.lower), up_to_value(rows, blocks, range.upper)};
    return {counts(blocks.size()), sizes_of(blocks)};
}

}  // namespace

std::vector<target> select(const split_matrix& m, tridiag_range range) {
    const auto [from, to] = ends_of(m.rows.data(), m.blocks, range);
    std::vector<target> targets;
    for (std::int64_t b = 0; b < std::ssize(m.blocks); ++b)
        for (std::int64_t index = from[b]; index < to[b]; ++index) targets.push_back({b, index});
    return targets;
}

std::vector<index_span> candidates_for(std::span<const std::int64_t> counts, std::int64_t size) {
    // The extremes: every value takes the nearest free eigenvalue below it, or the nearest free one above it.
    const std::int64_t count = std::ssize(counts);
    std::vector<index_span> spans(count);
    for (std::int64_t j = count - 1, taken = size; j >= 0; --j) {
        taken = std::min(counts[j], taken) - 1;
        spans[j].first = std::max(taken, j);
    }
    for (std::int64_t j = 0, taken = -1; j < count; ++j) {
        taken = std::max(counts[j], taken + 1);
        spans[j].last = std::min(taken, size - count + j);
    }
    return spans;
}

std::vector<std::int64_t> match(std::span<const double> values, std::span<const index_span> spans,
                                std::span<const estimate> eigenvalues) {
    // cost[i] is the least sum for the values so far, when the latest takes position i of its span or an earlier one.
    const std::int64_t count = std::ssize(values);
    std::vector<std::vector<bool>> takes(count);
    std::vector<double> cost, before;
    for (std::int64_t j = 0; j < count; ++j) {
        std::swap(cost, before);
        cost.clear();
        for (std::int64_t i = spans[j].first; i <= spans[j].last; ++i) {
            const double earlier = j == 0 ? 0 : before[std::min(i - 1, spans[j - 1].last) - spans[j - 1].first];
            const double sum = earlier + std::abs(eigenvalues[i].value - values[j]);
            takes[j].push_back(cost.empty() || sum < cost.back());
            cost.push_back(takes[j].back() ? sum : cost.back());
        }
    }
    std::vector<std::int64_t> chosen(count);
    for (std::int64_t j = count - 1, i = std::ssize(eigenvalues); j >= 0; --j) {
        i = std::min(i - 1, spans[j].last);
        while (!takes[j][i - spans[j].first]) --i;
        chosen[j] = i;
    }
    return chosen;
}

}  // namespace trivet::core::tridiag
