// Matrix products, from cuBLAS. They queue on the stream.
#pragma once

#include <cstdint>

#include "core/dense/gemm.hpp"
#include "runtime/gpu.hpp"

namespace trivet::gpu {

/// c[p] = a[p]^T b[p] for each p below `count`, all column-major: a[p] and b[p] are rows x width with leading dimension
/// `ld`, and c[p] is packed. The lists of pointers are in device memory. `adds` adds the products to c[p].
void inner_products(const backend& gpu, std::int64_t rows, int width, std::int64_t ld, const double* const* a,
                    const double* const* b, double* const* c, std::int64_t count, bool adds);

template <class T>
void gemm(const backend& gpu, const core::matrix_product<T>& job);

}  // namespace trivet::gpu
