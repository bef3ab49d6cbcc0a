// How large a hierarchy may grow. On a mesh, neighbours share their coarse points, and no product is much larger than
// A. Where they do not, as in a graph with hubs, coarse levels would cost more than they gain.
#pragma once

#include <algorithm>

#include "precond/amg/level.hpp"

namespace trivet::precond::amg {

/// A hub is a row with so many times the usual length, and at least so many entries.
inline constexpr double hub_factor = 30, least_hub_entries = 256;

/// Many hubs join most points in two steps. Jacobi then smooths well on its own, and the next level would be dense.
inline bool has_many_hubs(const level_summary& summary, std::int64_t entries) {
    constexpr double most_hubs = 16, most_share = 0.05;
    return summary.of[level_summary::hubs] > most_hubs &&
           summary.of[level_summary::hub_entries] > most_share * static_cast<double>(entries);
}

/// In entries.
class budget {
public:
    /// @param growth the near-null vectors for each unknown of a node, rounded up.
    budget(std::int64_t finest_entries, std::int64_t growth)
        : finest_(finest_entries),
          growth_(growth),
          left_(std::max(most_complexity * growth * finest_, always) - finest_) {}

    /// Of a level with so many entries.
    std::int64_t for_interpolation(std::int64_t entries) const {
        const auto grown = static_cast<std::int64_t>(most_growth * static_cast<double>(growth_ * entries));
        return std::min<std::int64_t>(std::max({grown, finest_ / 2, always}), INT32_MAX);
    }
    std::int64_t for_product(std::int64_t entries) const { return std::min(for_interpolation(entries), left_); }
    void spend(std::int64_t entries) { left_ -= entries; }

    static bool is_coarse_enough(std::int64_t coarse_rows, std::int64_t fine_rows) {
        return 100 * coarse_rows <= most_percent_of_rows * fine_rows;
    }

private:
    /// Of a product over its level, and of all levels over the finest.
    static constexpr double most_growth = 2.5;
    static constexpr std::int64_t most_complexity = 6, most_percent_of_rows = 90;
    /// So few cost next to nothing.
    static constexpr std::int64_t always = 100'000;

    std::int64_t finest_, growth_, left_;
};

}  // namespace trivet::precond::amg
