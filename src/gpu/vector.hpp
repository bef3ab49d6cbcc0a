#pragma once

#include <vector>

#include "core/vector.hpp"
#include "gpu/backend.hpp"

namespace trivet::gpu {

template <class V>
void update_vector(const backend& gpu, core::vector_update<V> update);

/// Waits.
template <class V>
std::vector<core::sum_of_squares> partial_squares(const backend& gpu, vector_view<const V> x);

}  // namespace trivet::gpu
