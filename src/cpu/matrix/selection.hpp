#pragma once

#include "core/matrix/selection.hpp"
#include "runtime/cpu.hpp"

namespace trivet::cpu {

template <class I>
core::selection<I> select_entries(const backend& cpu, core::side_of<I> side);

}  // namespace trivet::cpu
