#pragma once

#include <cstddef>

#include "core/pattern.hpp"

namespace trivet::core {

/// What travels with each entry: nothing (0 bytes), its value, or, where `from` is null, its position in the input.
struct cargo {
    const std::byte* from = nullptr;
    std::byte* to = nullptr;
    int bytes = 0;
};

/// A conversion to CSC, whatever the type of the values.
template <class I>
struct transposition {
    pattern<I> a;
    I* offsets;
    I* indices;
    int base;
    cargo values;
};

/// The width of the positions that a plan keeps.
inline int position_bytes(std::int64_t nnz) { return nnz <= UINT32_MAX ? 4 : 8; }

}  // namespace trivet::core
