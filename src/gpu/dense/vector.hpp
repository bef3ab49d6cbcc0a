#pragma once

#include <vector>

#include "core/dense/vector.hpp"
#include "runtime/gpu.hpp"

namespace trivet::gpu {

template <class V>
void update_vector(const backend& gpu, core::vector_update<V> update);

/// Waits.
template <class V>
std::vector<core::sum_of_squares> partial_squares(const backend& gpu, vector_view<const V> x);

}  // namespace trivet::gpu
