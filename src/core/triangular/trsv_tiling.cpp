// A level takes as long as its busiest tile or, if more tiles have a part in it than can run at once, as their turns.
// Each tile on the longest chain of tiles adds a hop. Many small tiles make levels short and hops many.
#include "core/triangular/trsv_tiling.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/scalar.hpp"

namespace trivet::core {
namespace {

// Nanoseconds on an H100.
constexpr double step_time = 95;     // through shared memory
constexpr double hop_time = 1000;    // through L2
constexpr double start_time = 2000;  // of a block, until its first entries have come
constexpr std::uint32_t slice_slots = 32;

/// Of one block's throughput.
double slice_time(int slot_size) { return 40 + 4 * slot_size; }

/// `time_of` takes the slices that a tile has of a level.
template <class Time>
double over_levels(const survey::tiling_load& load, const survey::tiling_load& whole, std::int64_t levels,
                   int most_tiles, Time time_of) {
    double sum = 0;
    for (int s = 0; s < survey::samples; ++s)
        if (const double busy = load.busy[s]; busy > 0)
            sum += std::max(time_of(ceil_div(load.largest[s], slice_slots)),
                            busy / most_tiles * time_of(std::ceil(whole.largest[s] / busy / slice_slots)));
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
    const survey::tiling_load& whole = found.loads[0];
    double least = over_levels(whole, whole, levels, most_tiles, in_many) + all_slices(whole) * per_slice / most_tiles;
    for (std::size_t t = 1; t < tilings.size(); ++t) {
        const survey::tiling_load& load = found.loads[t];
        const int hops = load.row_bands + std::popcount(load.line_bands) - 2;
        const double time =
            std::max(over_levels(load, whole, levels, most_tiles, in_one_block), all_slices(load) * per_slice) +
            static_cast<double>(std::min<std::int64_t>(hops, levels)) * hop_time +
            start_time * std::max(0, load.busy.back() - most_tiles) / most_tiles;
        if (time < least) least = time, best = tilings[t];
    }
    return best;
}

}  // namespace trivet::core
