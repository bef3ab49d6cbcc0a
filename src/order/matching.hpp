// Large entries for the diagonal.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/pattern.hpp"
#include "trivet/context.hpp"

namespace trivet::order {

/// The exponent that stands for an entry that is zero.
inline constexpr std::int32_t zero_exponent = INT32_MIN;

/// The binary exponent of an entry's size.
template <class V>
std::int32_t exponent_of(V value) {
    const auto size = std::max(std::abs(core::real_part(value)), core::abs1(value - V(core::real_part(value))));
    return size == 0 ? zero_exponent : std::ilogb(size);
}

struct matching {
    /// The row that each column takes: a permutation, also where some of them have no entry.
    std::vector<std::int32_t> row_of;
    /// The rows that no entry could be found for. There are none unless every matrix of this pattern is singular.
    std::vector<std::int32_t> unmatched;
    /// Multiplied by these powers of two, no entry has an exponent above 0, and the matched ones have 0.
    std::vector<double> row_scales, column_scales;
};

/// The entries, one in each row and column, whose `exponents` have the greatest sum. Ties favour the diagonal. `a` is
/// square and in host memory. `heartbeat` hears the share that is done now and then, and may throw. The
/// threads of `host` take the passes before and after the searches. Those start from the rows in the order of `roots`,
/// if that is given, and are quicker if it keeps neighbours together. Source: Duff and Koster, SIAM J. Matrix Anal.
/// Appl. 22(4), 2001.
matching match_by_weight(core::pattern<std::int32_t> a, std::span<const std::int32_t> exponents,
                         const std::function<void(std::int64_t done, std::int64_t total)>& heartbeat = {},
                         const context& host = context::cpu(1), std::span<const std::int32_t> roots = {});

}  // namespace trivet::order
