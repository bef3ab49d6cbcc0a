// A solve takes its levels times the time of a step, plus a hop for each tile on the longest chain of tiles. Many small
// tiles make steps short and hops many.
#include "core/trsv_tiling.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <vector>

#include "core/scalar.hpp"
#include "gpu/knob.hpp"

namespace trivet::core {
namespace {

// Nanoseconds on an H100.
constexpr double step_time = 110;  // through shared memory
constexpr double hop_time = 900;   // through L2
constexpr double slice_time = 40;  // of one block's throughput
constexpr double slice_lanes = 32;

double time_of_step(double slices) { return std::max(step_time, slices * slice_time); }

double time_by_levels(double lanes, double levels) {
    return levels * std::min(time_of_step(lanes / slice_lanes / levels), step_time + hop_time);
}

void merge(survey_cell& into, const survey_cell& cell) {
    into.lanes += cell.lanes;
    into.last_level = std::max(into.last_level, cell.last_level);
    into.levels_from_first = std::max(into.levels_from_first, cell.levels_from_first);
}

using cell_row = std::array<survey_cell, survey_cell::line_bands>;

struct estimate {
    int tiles;
    double time;
};

estimate time_by_tiles(const std::vector<cell_row>& bands, int line_bands, double levels) {
    int tiles = 0, hops = 0;
    double lanes = 0, weighted_step = 0, longest_tile = 0;
    std::array<int, survey_cell::line_bands> chain{};  // the longest chain of tiles up to each in the latest band
    for (const cell_row& band : bands) {
        int before = 0;
        for (int first = 0; first < survey_cell::line_bands; first += line_bands) {
            survey_cell tile{};
            for (int c = first; c < std::min(first + line_bands, survey_cell::line_bands); ++c) merge(tile, band[c]);
            before = chain[first] = std::max(before, chain[first]) + (tile.lanes > 0);
            if (tile.lanes == 0) continue;
            const auto held = static_cast<double>(tile.lanes);
            const double steps = tile.last_level + 1 - (levels - tile.levels_from_first);
            const double step = time_of_step(held / slice_lanes / steps + 0.5);  // a step's last slice is half empty
            ++tiles;
            lanes += held;
            weighted_step += held * step;
            longest_tile = std::max(longest_tile, steps * step);
        }
        hops = before - 1;
    }
    return {tiles, std::max(levels * weighted_step / lanes, longest_tile) + std::min<double>(hops, levels) * hop_time};
}

}  // namespace

bool worth_surveying(std::int64_t lanes, std::int64_t levels) {
    if (knob("TA", 0) > 0) return true;
    const auto depth = static_cast<double>(levels);
    return time_by_levels(static_cast<double>(lanes), depth) > 1.25 * depth * step_time + 4 * hop_time;
}

tiling choose_tiling(std::span<const survey_cell> cells, std::int64_t levels, int most_tiles) {
    double lanes = 0;
    for (const survey_cell& cell : cells) lanes += static_cast<double>(cell.lanes);
    tiling best;
    double least = time_by_levels(lanes, static_cast<double>(levels));
    const double by_levels = least;
    for (const int row_bands : {64, 43, 32, 22, 16, 13, 11, 8, 6, 4, 3, 2, 1}) {
        std::vector<cell_row> bands(ceil_div(survey_cell::row_bands, row_bands));
        for (std::size_t c = 0; c < cells.size(); ++c)
            merge(bands[c / survey_cell::line_bands / row_bands][c % survey_cell::line_bands], cells[c]);
        for (const int line_bands : {32, 16, 8, 6, 4, 3, 2, 1}) {
            const estimate found = time_by_tiles(bands, line_bands, static_cast<double>(levels));
            if (knob("TA", 0) == row_bands && knob("TB", 32) == line_bands && knob("SAY", 0))
                std::printf("[%d tiles est %.0f] ", found.tiles, found.time / 1000);
            if (found.tiles <= most_tiles && found.time < least) least = found.time, best = {row_bands, line_bands};
        }
    }
    if (knob("TA", 0) > 0) return {knob("TA", 0), knob("TB", 32)};
    if (knob("TA", 0) < 0) return {};
    if (knob("SAY", 0))
        std::printf("[%dx%d est %.0f, by levels %.0f] ", best.row_bands, best.line_bands, least / 1000,
                    by_levels / 1000);
    return best;
}

}  // namespace trivet::core
