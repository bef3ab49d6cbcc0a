#pragma once

#include "runtime/cpu.hpp"
#include "trivet/views.hpp"

namespace trivet::cpu {

template <class V, class I>
void fill_dense(const backend& device, csr_view<const V, I> a, matrix_view<V> out, std::int64_t first_row,
                std::int64_t first_col);

}  // namespace trivet::cpu
