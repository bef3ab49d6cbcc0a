#pragma once

#include <array>

#include "core/product/spmv.hpp"
#include "core/triangular/triangle.hpp"
#include "runtime/cpu.hpp"

namespace trivet::cpu {

/// Slices of eight rows, one for each vector lane. The first `steps` entries of a slice's rows are interleaved. The
/// tail come before all the slices, row by row and shortest first, so that the processor predicts where each ends.
struct row_window {
    static constexpr int lanes = 8, slices = 32, rows = lanes * slices;
    std::array<std::int32_t, slices> steps;
    /// A bit for each slice. Each step's columns are consecutive, as inside a mesh, so only the first of each is
    /// listed, and x needs no gather.
    std::uint32_t consecutive;
    /// A bit for each slice, too.
    std::uint32_t has_rest;
    /// The rows that have a tail, and those of them with just one entry in it.
    std::int32_t tails, singles;
    std::array<std::uint8_t, rows> order;
};

/// Reorders the entries of `a`, whose columns are also `columns`, and of `sources`.
template <class I>
buffer<row_window> interleave(const backend& cpu, core::dependencies a, std::int32_t* columns, I* sources);

template <class V>
void multiply_packed(const backend& cpu, core::dependencies a, const row_window* windows, const V* values,
                     core::row_range rows, core::fused_product<V> job);

}  // namespace trivet::cpu
