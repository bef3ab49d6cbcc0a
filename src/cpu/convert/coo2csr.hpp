#pragma once

#include "core/convert/coo2csr.hpp"
#include "core/pattern.hpp"
#include "runtime/cpu.hpp"

namespace trivet::cpu {

/// The row of each entry, plus the base.
template <class I>
buffer<I> row_numbers(const backend& device, core::pattern<I> a);

template <class T, class I>
void merge_entries(const backend& device, coo_view<T, I> a, const core::csr_provider<T, I>& provide);

}  // namespace trivet::cpu
