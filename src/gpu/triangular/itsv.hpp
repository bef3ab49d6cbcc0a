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

template <class V>
void run_sweep(const backend& gpu, sweep_layout& layout, const core::sweep<V>& job);

}  // namespace trivet::gpu
