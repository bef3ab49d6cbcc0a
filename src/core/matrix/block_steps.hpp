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

/// The columns that one read of a row serves.
template <class V>
struct alignas(16) quartet {
    static constexpr int size = 4;
    V of[size];
};

/// A `fused_product`, without d or dots, on row-major blocks of whole quartets, so that the matrix is read once for all
/// their columns. `x_ld` and `ld`, which is that of the other blocks, count quartets.
template <class V, class I>
struct multiply_block {
    static constexpr int blocks = sizeof(V) == 4 ? 6 : sizeof(V) == 8 ? 4 : 2;
    block_walk walk;
    const I *offsets, *columns;
    const V* values;
    fused_product<V> job;
    std::int64_t x_ld, ld;

    TRIVET_HD bool prepare() const { return !job.request.cancelled(); }
    TRIVET_HD void operator()(std::int64_t index) const {
        using four = quartet<V>;
        walk(index, [&](std::int64_t i, int group) {
            const four* x = reinterpret_cast<const four*>(job.x) + group;
            four sum{};
            for (I k = offsets[i], end = offsets[i + 1]; k < end; ++k) {
                const four term = x[columns[k] * x_ld];
                for (int c = 0; c < four::size; ++c) sum.of[c] += values[k] * term.of[c];
            }
            for (V& part : sum.of) part *= job.alpha.value;
            const auto add = [&](const V* block, V factor) {
                const four own = reinterpret_cast<const four*>(block)[i * ld + group];
                for (int c = 0; c < four::size; ++c) sum.of[c] += factor * own.of[c];
            };
            if (job.c) add(job.c, job.gamma);
            if (job.b) add(job.b, job.beta.value);
            reinterpret_cast<four*>(job.y)[i * ld + group] = sum;
        });
    }
};

}  // namespace trivet::core
