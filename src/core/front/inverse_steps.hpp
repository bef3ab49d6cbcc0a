// The passes around an inversion: over the multipliers, out of the factors' scale and shears, and into the caller's
// order.
#pragma once

#include "core/front/value_steps.hpp"

namespace trivet::core {

/// Names, for each system, a row of a front that has a multiplier above `most`. Each tile has `lanes` indices.
template <class V>
struct find_large_multipliers {
    static constexpr int blocks = 4;
    front_plan plan;
    front_factors<V> factors;
    int tile, lanes;
    real<V> most;
    const std::int32_t* rows;
    system_finder system_of;
    std::uint32_t* first_rows;

    TRIVET_HD void operator()(std::int64_t index) const {
        const tile_task task = plan.tasks[index / lanes];
        const front f = plan.front_list[task.front];
        const tile_shape shape(f, task, tile);
        const int lane = static_cast<int>(index % lanes), sides = shape.on_diagonal() ? factors.sides() : 1;
        int large = 0;
        for (int s = 0; s < sides; ++s) {
            const V* column = factors.side(task.side + s) + f.factor + column_offset(f.size, shape.first_column, tile) +
                              shape.first_row;
            for (int j = 0; j < shape.pivots; ++j, column += f.size - shape.first_column)
                for (int i = lane + (shape.on_diagonal() ? j + 1 : 0); i < shape.rows; i += lanes)
                    large |= abs1(column[i]) > most;
        }
        if (large) name_row(first_rows + system_of(rows[f.first]), rows[f.first]);
    }
};

/// What an `inversion_job` found, on the pattern that was factored. With symmetry, it leaves one of each mirrored pair
/// zero.
template <class V>
struct found_inverse {
    symmetry kind;
    const V* entries;
    const std::int32_t* mirrors;
    /// If there are shears: their matrix G, and the pattern of the sheared matrix.
    const V* weights;
    pattern<std::int32_t> shears, sheared;

    TRIVET_HD V mirrored(V value) const { return is_complex<V> && kind == symmetry::hermitian ? conj(value) : value; }
    TRIVET_HD V joined(std::int64_t k, std::int64_t mirror) const {
        return k == mirror ? entries[k] : entries[k] + mirrored(entries[mirror]);
    }
    /// At A's entry k, in row i and column j.
    TRIVET_HD V operator()(std::int64_t k, std::int64_t i, std::int64_t j) const {
        if (!weights) return kind == symmetry::general ? entries[k] : joined(k, mirrors[k]);
        V sum = 0;
        for (std::int64_t p = shears.begin(i); p < shears.end(i); ++p)
            for (std::int64_t q = shears.begin(j); q < shears.end(j); ++q) {
                const std::int32_t row = shears.indices[p], column = shears.indices[q];
                sum += mirrored(weights[p]) * weights[q] *
                       joined(position_of(sheared, row, column), position_of(sheared, column, row));
            }
        return sum;
    }
};

/// Writes A^-T on A's pattern.
template <class V>
struct collect_inverse {
    static constexpr int blocks = 4;
    entry_walk<std::int32_t> walk;
    found_inverse<V> found;
    const double *row_scales, *column_scales;
    V* inverse;

    TRIVET_HD void operator()(std::int64_t i) const {
        walk(i, [&](std::int64_t row, std::int64_t k) {
            const auto entry = convert<in_precision<V, double>>(found(k, row, walk.a.column(k)));
            inverse[k] = convert<V>(scaled(scaled(entry, column_scales[walk.a.column(k)]), row_scales[row]));
        });
    }
};

template <class V>
struct clear_values {
    vector_view<V> values;

    TRIVET_HD void operator()(std::int64_t i) const { values[i] = 0; }
};

/// The reverse of `sum_given_entries`.
template <class V>
struct return_entries {
    entry_walk<std::int32_t> walk;
    const V* stored;
    /// Null, or the position that each one reads.
    const std::int32_t* from;
    /// `starts` is null if the entries were given as they are stored.
    const std::int32_t *starts, *sources;
    /// 1 if only the lower triangle was read, and -1 if the upper.
    int side;
    bool conjugate;
    vector_view<V> given;

    TRIVET_HD void operator()(std::int64_t i) const {
        walk(i, [&](std::int64_t row, std::int64_t k) {
            if ((row - walk.a.column(k)) * side < 0) return;
            const V found = stored[from ? from[k] : k], value = conjugate ? conj(found) : found;
            if (!starts) given[k] = value;
            for (std::int32_t term = starts ? starts[k] : 0; starts && term < starts[k + 1]; ++term)
                given[sources[term]] = value;
        });
    }
};

}  // namespace trivet::core
