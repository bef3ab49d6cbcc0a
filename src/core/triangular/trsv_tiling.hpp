// Chooses the shape of a GPU's tiles from a survey of the matrix.
#pragma once

#include <array>
#include <cstdint>

namespace trivet::core {

/// Tiles of so many of the survey's cells along each axis. With none, tiles follow the levels instead.
struct tiling {
    int row_bands = 0, line_bands = 0;

    explicit operator bool() const { return row_bands > 0; }
};

/// The candidates. The first is the whole matrix, and so measures its levels.
inline constexpr auto tilings = [] {
    constexpr std::array rows{32, 16, 11, 8, 6, 4, 3, 2, 1};
    constexpr std::array lines{32, 8, 4, 2, 1};
    std::array<tiling, 1 + rows.size() * lines.size()> all{tiling{128, 32}};
    for (std::size_t i = 1; i < all.size(); ++i) all[i] = {rows[(i - 1) / lines.size()], lines[(i - 1) % lines.size()]};
    return all;
}();

/// The rows lie on a grid of cells. One axis is the row number, in bands of equal work, and the other the line level.
/// Neither falls along a dependency, so rectangles of cells can be solved in the order of their corners.
struct survey {
    static constexpr int row_bands = tilings[0].row_bands, line_bands = tilings[0].line_bands;
    static constexpr int cells = row_bands * line_bands;
    /// Of the levels: the middle one of every `level_stride`.
    static constexpr int samples = 48;
    static int level_stride(std::int64_t levels) { return static_cast<int>((levels + samples - 1) / samples); }

    struct tiling_load {
        /// The most slots that a tile has: at each sampled level, and then in all.
        std::array<std::uint32_t, samples + 1> largest;
        /// The tiles that have any, likewise.
        std::array<int, samples + 1> busy;
        int row_bands;             ///< that are not empty
        std::uint32_t line_bands;  ///< likewise, a bit each
    };
    std::array<tiling_load, tilings.size()> loads;
};

/// The slices of a level that one block solves in the time that it takes to hand the level to another.
inline constexpr int narrow_level_slices = 16;

/// Whether any tiling could beat following the levels, so that a survey is worth its cost.
bool worth_surveying(std::int64_t slots, std::int64_t levels);

/// At most `most_tiles` run at once.
tiling choose_tiling(const survey& found, std::int64_t levels, int slot_size, int most_tiles);

}  // namespace trivet::core
