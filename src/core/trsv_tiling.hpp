// Chooses the shape of a GPU's tiles from a survey of the matrix.
#pragma once

#include <cstdint>
#include <span>

namespace trivet::core {

/// The survey is a grid. One axis is the row number, in bands of equal work, and the other the line level. Neither
/// falls along a dependency, so rectangles of cells can be solved in the order of their corners.
struct survey_cell {
    static constexpr int row_bands = 128, line_bands = 32;

    unsigned long long lanes;  ///< that its rows take
    std::int32_t last_level;
    std::int32_t levels_from_first;  ///< the matrix's levels less the cell's first, so that an empty cell is all zero
};

/// Tiles of so many cells along each axis. With none, tiles follow the levels instead.
struct tiling {
    int row_bands = 0, line_bands = 0;

    explicit operator bool() const { return row_bands > 0; }
};

/// The slices of a level that one block solves in the time that it takes to hand the level to another.
inline constexpr int narrow_level_slices = 24;

/// Whether any tiling could beat following the levels, so that a survey is worth its cost.
bool worth_surveying(std::int64_t lanes, std::int64_t levels);

/// `cells` are by row band, then by line band. At most `most_tiles` run at once.
tiling choose_tiling(std::span<const survey_cell> cells, std::int64_t levels, int most_tiles);

}  // namespace trivet::core
