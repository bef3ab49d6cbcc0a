// Steps on blocks of vectors.
#pragma once

#include "core/product/spmv.hpp"

namespace trivet::core {

/// Visits a block row by row. A GPU has an index for each `width` entries of a row, and a CPU one for each row.
struct block_walk {
    std::int32_t groups, indices_in_row;

    template <class Visit>
    TRIVET_HD void operator()(std::int64_t index, Visit visit) const {
        if (indices_in_row == 1) {
            for (int group = 0; group < groups; ++group) visit(index, group);
            return;
        }
        const std::int64_t row = index >> 32 ? index / groups : std::uint32_t(index) / std::uint32_t(groups);
        visit(row, static_cast<int>(index - row * groups));
    }
};

/// What happens to a block on its way. Every pointer may be null.
struct block_changes {
    const std::int32_t *from_rows = nullptr, *to_rows = nullptr;
    /// One for each column.
    const double* factors = nullptr;
    bool conjugate = false;
};

template <class V>
struct copy_block {
    static constexpr int blocks = 6;
    block_walk walk;
    matrix_view<const V> from;
    matrix_view<V> to;
    block_changes with;

    TRIVET_HD void operator()(std::int64_t index) const {
        walk(index, [&](std::int64_t i, int j) {
            V entry = from(with.from_rows ? with.from_rows[i] : i, j);
            if (with.factors) entry = convert<V>(scaled(convert<in_precision<V, double>>(entry), with.factors[j]));
            to(with.to_rows ? with.to_rows[i] : i, j) = with.conjugate ? conj(entry) : entry;
        });
    }
};

}  // namespace trivet::core
