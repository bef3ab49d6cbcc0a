#pragma once

#include "core/dense/gemm.hpp"
#include "runtime/cpu.hpp"

namespace trivet::cpu {

/// From OpenBLAS. Each product runs on one thread, so the bits do not depend on how many there are.
template <class T>
void gemm(const backend& cpu, const core::matrix_product<T>& job);

}  // namespace trivet::cpu
