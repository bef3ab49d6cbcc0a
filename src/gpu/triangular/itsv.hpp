#pragma once

#include "core/triangular/itsv.hpp"
#include "gpu/product/slices.hpp"

namespace trivet::gpu {

using sweep_layout = sliced_pattern;

template <class I>
sweep_layout lay_out_sweeps(const backend& gpu, core::dependencies n, int side, buffer<I>& sources) {
    return slice_pattern(gpu, n, side, sources);
}

template <class V, class I>
void take_values(const backend& gpu, const core::new_values<V, I>& job);

/// The most that a pass may have.
int sweeps_in_a_pass(const backend& gpu, const sweep_layout& layout, int value_bytes);

template <class V>
void run_pass(const backend& gpu, sweep_layout& layout, const core::sweep_pass<V>& pass);

}  // namespace trivet::gpu
