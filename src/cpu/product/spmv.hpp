#pragma once

#include <array>

#include "core/product/spmv.hpp"
#include "core/triangular/triangle.hpp"
#include "runtime/cpu.hpp"

namespace trivet::cpu {

/// Slices of eight rows, one for each vector lane. Where the columns of their first entries are consecutive, as inside
/// a mesh, those `steps` are interleaved, only the first column of each is listed, and x needs no gather.
///
/// What remains of a row is its tail. The tails come before all the slices, from the shortest to the longest, so that
/// eight neighbours are about equally long and are interleaved too. A step of theirs leaves out those that have ended.
/// The `loose` first ones, which fill no such group, and the `long_tails` last lie one after another.
struct row_window {
    static constexpr int lanes = 8, slices = 32, rows = lanes * slices;
    std::array<std::uint16_t, slices> steps;
    std::uint16_t tails, loose, long_tails;
    /// The tails' rows, and but for the long ones their lengths.
    std::array<std::uint8_t, rows> order;
    std::array<std::uint16_t, rows> lengths;
};

/// Reorders the columns of `a` into `columns`, and the entries' `given` sources or values into `sources`. Both may be
/// in place.
template <class I>
buffer<row_window> interleave(const backend& cpu, core::dependencies a, const I* given, std::int32_t* columns,
                              I* sources);

template <class V>
void multiply_packed(const backend& cpu, core::dependencies a, const row_window* windows, const V* values,
                     core::row_range rows, core::fused_product<V> job);

}  // namespace trivet::cpu
