#pragma once

#include "core/spmv.hpp"
#include "core/triangle.hpp"
#include "cpu/backend.hpp"

namespace trivet::cpu {

/// Eight rows, one for each vector lane. Their first `steps` entries are interleaved, and the rest follow row by row.
struct row_slice {
    static constexpr int lanes = 8;
    std::int64_t start;
    std::int32_t steps;
    /// Each step's columns are consecutive, as inside a mesh, so only the first of each is listed, and x needs no
    /// gather.
    bool consecutive;
    bool has_rest;
};

/// Reorders the entries of `a`, whose columns are also `columns`, and of `sources`.
template <class I>
buffer<row_slice> interleave(const backend& cpu, core::dependencies a, std::int32_t* columns, I* sources);

template <class V>
void multiply_packed(const backend& cpu, core::dependencies a, const row_slice* slices, const V* values,
                     core::row_range rows, core::fused_product<V> job);

template <class V, class I>
void multiply_directly(const backend& cpu, const core::direct_product<V, I>& job);

}  // namespace trivet::cpu
