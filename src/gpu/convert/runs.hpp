#pragma once

#include "core/triangular/triangle.hpp"
#include "runtime/gpu.hpp"

namespace trivet::gpu {

/// A run is consecutive rows of which each but the first ends in an entry for the row before: a grid line, in a mesh.
struct linked_runs {
    int count;
    buffer<std::int32_t> heads;  ///< the first row of each, and then the number of rows
};

/// None, unless a thread for each run would beat a thread for each row. Waits, if the triangle is large.
linked_runs find_linked_runs(const backend& gpu, core::dependencies g);

}  // namespace trivet::gpu
