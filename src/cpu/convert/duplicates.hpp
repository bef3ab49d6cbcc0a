#pragma once

#include "core/convert/duplicates.hpp"

namespace trivet::cpu {

/// Combines values[k], for k from `begin` to `end` in turn, into *place(k); a null place drops the entry.
template <class V, class Place>
void combine_row(const V* values, std::int64_t begin, std::int64_t end, duplicates rule, Place place) {
    for (std::int64_t k = begin; k < end; ++k)
        if (V* held = place(k)) *held = core::vacant<V>();
    for (std::int64_t k = begin; k < end; ++k)
        if (V* held = place(k)) *held = core::combine(*held, values[k], rule);
}

}  // namespace trivet::cpu
