#pragma once

#include "runtime/gpu.hpp"
#include "trivet/views.hpp"

namespace trivet::gpu {

template <class V, class I>
void fill_dense(const backend& device, csr_view<const V, I> a, matrix_view<V> out, std::int64_t first_row,
                std::int64_t first_col);

}  // namespace trivet::gpu
