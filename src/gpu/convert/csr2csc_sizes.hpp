// The choices and the scratch of csr2csc.cu, as pure functions of the sizes.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#include "core/scalar.hpp"

namespace trivet::gpu::transposing {

/// A thread holds `items` entries of a tile, and four of its digits.
constexpr int items = 16, digits_each = 4;
constexpr int radix_threads = 512, most_digit_bits = 11;
constexpr int band_threads = 256, band_tile = band_threads * items, most_width_bits = 10;
/// The entries that a warp surveys at a time.
constexpr int segment = 256;

/// The radix path's tile is full where the card has the shared memory. Half of one fits in 64 KiB.
constexpr int full_tile = radix_threads * items, half_tile = full_tile / 2;
constexpr int digit_bits_for(int tile, int index_bytes) {
    return most_digit_bits - (tile == half_tile && index_bytes == 8 ? 1 : 0);
}

// Bounds on the shared memory of a block of each path, static too. The banded path's values come on top.
constexpr int radix_shared_bytes(int tile, int index_bytes) {
    return 10 * tile + (2 * index_bytes << digit_bits_for(tile, index_bytes)) + 512;
}
constexpr int band_shared_bytes = 39 << 10;

struct sizes {
    /// `shared_bytes` is what a block may have, 64 KiB at least.
    sizes(std::int64_t height, std::int64_t cols, std::int64_t nnz, int index_bytes, int value_bytes, int shared_bytes)
        : tile(radix_shared_bytes(full_tile, index_bytes) <= shared_bytes ? full_tile : half_tile),
          segments(core::ceil_div(nnz, segment)),
          tiles(core::ceil_div(nnz, tile)) {
        const int key_bits = std::max(3, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(cols - 1))));
        passes = core::ceil_div(key_bits, digit_bits_for(tile, index_bytes));
        digit_bits = core::ceil_div(key_bits, passes);
        if (const int free = 8 * index_bytes - (key_bits - digit_bits); passes == 2 && (height - 1) >> free == 0)
            rider_shift = free;
        // A warp stages the values of all its entries, padding too.
        constexpr int of_warp = 32 * items;
        capacity =
            std::min(band_tile, (shared_bytes - band_shared_bytes) / std::max(value_bytes, 1) / of_warp * of_warp);
        // A bucket of average columns leaves a fifth of its room spare for fuller ones.
        const auto fitting =
            static_cast<std::int64_t>(0.8 * capacity * static_cast<double>(cols) / static_cast<double>(nnz));
        if (passes > 1 && 2 * nnz >= cols && segments <= UINT32_MAX)
            width = std::min<std::int64_t>(fitting, 1 << most_width_bits);
        buckets = width > 0 ? core::ceil_div(cols, width) : 0;

        const auto take = [&](std::int64_t count, std::int64_t each) {
            return std::exchange(bytes, bytes + core::round_up(count * each, 128));
        };
        first_rows = take(segments + 1, index_bytes);
        taken = take(1, 4);
        tickets = take(1, 4);
        const std::int64_t common = bytes;
        tallies = take(buckets, 8);
        runs = take(buckets * band_threads, 8);
        records = take(buckets > 0 ? segments * segment : 0, 4);
        const std::int64_t banded = std::exchange(bytes, common), spare = passes > 1 ? nnz : 0;
        counts = take(tiles << digit_bits, index_bytes);
        totals = take(std::int64_t{passes} << digit_bits, index_bytes);
        keys = {take(passes > 2 ? nnz : 0, index_bytes),
                take(rider_shift > 0 ? 0 : spare, passes > 2 ? index_bytes : 2)};
        rows = take(spare, index_bytes);
        values = take(spare, value_bytes);
        bytes = std::max(bytes, banded);
    }

    int tile;
    std::int64_t segments, tiles;
    int passes, digit_bits;
    /// Where the second of two digits lies in the bits that its row leaves free; 0 if it needs an array of its own.
    int rider_shift = 0;
    /// The entries that a bucket can take.
    int capacity;
    /// The columns of a bucket; 0 if the banded path is not worth trying.
    int width = 0;
    std::int64_t buckets;

    /// Where each array starts in the scratch. Only one path runs to its end, so the two share their room.
    std::int64_t first_rows, taken, tickets;
    std::int64_t tallies, runs, records;
    std::int64_t counts, totals, rows, values;
    std::array<std::int64_t, 2> keys;
    std::int64_t bytes = 0;
};

}  // namespace trivet::gpu::transposing
