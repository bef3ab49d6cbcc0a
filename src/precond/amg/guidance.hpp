// What the caller says of the near-null space, checked and copied.
#pragma once

#include "precond/amg/coarsening.hpp"

namespace trivet::precond::amg {

template <class W>
struct guidance {
    /// @throws error unless the options fit together, and fit a matrix of so many rows. Waits if there are arrays.
    guidance(const context& ctx, std::int64_t rows, const amg_options& options);

    /// The caller's vectors, or else the rigid motions of nodes of this size. Rows are divided by `scales`, if given.
    near_nullspace<W> vectors(int block_size, const double* scales) const;

    std::int64_t rows;
    std::optional<int> block;
    /// Both are row-major, and may have no columns.
    int count = 0, dimensions = 0;
    buffer<W> given;
    buffer<double> coordinates;
};

}  // namespace trivet::precond::amg
