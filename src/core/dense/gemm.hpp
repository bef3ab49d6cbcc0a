#pragma once

#include <cstdint>

namespace trivet::core {

/// C = A op(B) + beta C, all column-major, where op is the adjoint or nothing. It stands for `count` such products,
/// whose matrices lie the strides apart.
template <class T>
struct matrix_product {
    bool adjoint;
    std::int64_t rows, cols, inner;
    const T* a;
    std::int64_t a_ld;
    const T* b;
    std::int64_t b_ld;
    T beta;
    T* c;
    std::int64_t c_ld;
    std::int64_t count = 1, a_stride = 0, b_stride = 0, c_stride = 0;
};

}  // namespace trivet::core
