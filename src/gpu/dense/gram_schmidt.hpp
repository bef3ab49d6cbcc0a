#pragma once

#include "core/eigen/lanczos_steps.hpp"
#include "runtime/gpu.hpp"

namespace trivet::gpu {

/// Column `columns` of an array, to be made a unit vector at right angles to the orthonormal ones before it.
template <class V>
struct gram_schmidt {
    static constexpr int most_columns = 255, most_blocks = 1024;

    V* vectors;
    std::int64_t rows, ld;
    int columns;
    /// The last so many columns are taken off twice.
    int near;
    core::lanczos_entry* entry;
    /// `workspace_size` numbers, of which the first is zero, and is left so.
    double* workspace;

    static constexpr std::int64_t workspace_size(std::int64_t columns) {
        return 2 + (most_blocks + 2) * (columns + 1) * (core::is_complex<V> ? 2 : 1);
    }
};

/// Queues it. Unless the entry's beta is above what was removed, the column's norm may not be 1.
template <class V>
void orthonormalise(const backend& gpu, gram_schmidt<V> job);

}  // namespace trivet::gpu
