// A level takes as long as its busiest tile, and each tile on the longest chain of tiles adds a hop. Many small tiles
// make levels short and hops many.
#include "core/triangular/trsv_tiling.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/scalar.hpp"

namespace trivet::core {
namespace {

// Nanoseconds on an H100.
constexpr double step_time = 95;   // through shared memory
constexpr double hop_time = 1000;  // through L2
constexpr std::uint32_t slice_slots = 32;

/// Of one block's throughput.
double slice_time(int slot_size) { return 40 + 4 * slot_size; }

/// The sum over the levels of `time_of` the slices of their busiest tile.
template <class Time>
double over_levels(const survey::tiling_load& load, std::int64_t levels, Time time_of) {
    double sum = 0;
    for (int s = 0; s < survey::samples; ++s)
        if (load.largest[s] > 0) sum += time_of(ceil_div(load.largest[s], slice_slots));
    return sum * survey::level_stride(levels);
}

}  // namespace

bool worth_surveying(std::int64_t slots, std::int64_t levels) {
    const double busy = static_cast<double>(slots) / slice_slots * slice_time(4);
    return busy > 0.25 * static_cast<double>(levels) * step_time + 4 * hop_time;
}

tiling choose_tiling(const survey& found, std::int64_t levels, int slot_size, int most_tiles) {
    const double per_slice = slice_time(slot_size);
    const auto in_one_block = [&](double slices) { return std::hypot(step_time, slices * per_slice); };
    const auto in_many = [&](double slices) { return std::min(in_one_block(slices), step_time + hop_time); };
    const auto all_slices = [](const survey::tiling_load& load) {
        return static_cast<double>(load.largest.back()) / slice_slots;
    };

    tiling best;
    double least = over_levels(found.loads[0], levels, in_many) + all_slices(found.loads[0]) * per_slice / most_tiles;
    for (std::size_t t = 1; t < tilings.size(); ++t) {
        const survey::tiling_load& load = found.loads[t];
        const int hops = load.row_bands + std::popcount(load.line_bands) - 2;
        // Tiles start and end at different levels, so somewhat more than can run at once lose little.
        const double crowding = std::sqrt(std::max(1.0, static_cast<double>(load.tiles) / most_tiles));
        const double time = crowding * std::max(over_levels(load, levels, in_one_block), all_slices(load) * per_slice) +
                            static_cast<double>(std::min<std::int64_t>(hops, levels)) * hop_time;
        if (load.tiles <= 3 * most_tiles && time < least) least = time, best = tilings[t];
    }
    return best;
}

}  // namespace trivet::core
