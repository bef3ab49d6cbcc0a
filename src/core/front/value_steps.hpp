// The passes over A's values before a factorisation, and over the pivots after it. Scales are powers of two, so they
// round nothing. They only give "small" a meaning, and keep products in range.
#pragma once

#include <cstring>
#include <limits>

#include "core/front/plan.hpp"
#include "core/row_step.hpp"

namespace trivet::core {

/// A power of two within a factor of 1.5 of 1 / size; 1 if the size is zero.
TRIVET_HD double scale_for(double size) {
    const double inverse = size > 0 ? std::min(std::max(1.4 / size, 0x1p-1020), 0x1p1020) : 1;
    std::uint64_t bits = 0;
    memcpy(&bits, &inverse, sizeof bits);
    bits &= std::uint64_t{0x7ff} << 52;
    memcpy(&size, &bits, sizeof bits);
    return size;
}

template <class V>
TRIVET_HD V times_scale(V value, double scale) {
    return convert<V>(scaled(convert<in_precision<V, double>>(value), scale));
}

/// In a pattern that counts from 0 and has sorted rows; -1 if there is no such entry. Bisects without branches.
TRIVET_HD std::int32_t position_of(const pattern<std::int32_t>& a, std::int32_t row, std::int32_t column) {
    std::int32_t first = a.offsets[row], count = a.offsets[row + 1] - first;
    if (count == 0) return -1;
    for (; count > 1; count -= count / 2) first += a.indices[first + count / 2] <= column ? count / 2 : 0;
    return a.indices[first] == column ? first : -1;
}

/// Each stored entry is a sum of given ones. A negative source is the complement of one that is to be conjugated.
template <class V>
struct sum_given_entries {
    vector_view<const V> given;
    const std::int32_t *starts, *sources;
    V* stored;

    TRIVET_HD void operator()(std::int64_t k) const {
        V sum = 0;
        for (std::int32_t term = starts[k]; term < starts[k + 1]; ++term)
            sum += sources[term] < 0 ? conj(given[~sources[term]]) : given[sources[term]];
        stored[k] = sum;
    }
};

struct find_absent {
    const std::int32_t* positions;
    std::uint32_t* first;

    TRIVET_HD void operator()(std::int64_t i) const {
        if (positions[i] < 0) name_row(first, i);
    }
};

struct largest_size {
    double size;

    TRIVET_HD void merge(const largest_size& other) { size = std::max(size, other.size); }
};

/// The position of each entry's mirror, and of each row's diagonal entry, which start as -1 for none.
struct find_mirrors {
    entry_walk<std::int32_t> walk;
    std::int32_t *mirrors, *diagonal;

    TRIVET_HD void operator()(std::int64_t i) const {
        walk(i, [&](std::int64_t row, std::int64_t k) {
            if (walk.a.indices[k] == row) diagonal[row] = static_cast<std::int32_t>(k);
            mirrors[k] = position_of(walk.a, walk.a.indices[k], static_cast<std::int32_t>(row));
        });
    }
};

/// Names a row that has nothing on its diagonal, and is coupled to another such.
template <class V>
struct find_coupled_constraints {
    entry_walk<std::int32_t> walk;
    const V* values;
    const std::int32_t* diagonal;
    std::uint32_t* first_row;

    TRIVET_HD bool is_constraint(std::int64_t row) const { return diagonal[row] < 0 || values[diagonal[row]] == V{0}; }
    TRIVET_HD void operator()(std::int64_t i) const {
        walk(i, [&](std::int64_t row, std::int64_t k) {
            if (is_constraint(row) && is_constraint(walk.a.column(k)) && values[k] != V{0}) name_row(first_row, row);
        });
    }
};

/// Names a row whose diagonal entry is not above the threshold.
template <class V>
struct find_weak_diagonal {
    const V* values;
    const std::int32_t* diagonal;
    double threshold;
    std::uint32_t* first_row;

    TRIVET_HD void operator()(std::int64_t i) const {
        if (diagonal[i] < 0 || !(abs1(values[diagonal[i]]) > threshold)) name_row(first_row, i);
    }
};

/// The roots of the diagonal's sizes, once A is scaled on both sides by `base`, which may be null.
template <class V>
struct diagonal_roots {
    const V* values;
    const std::int32_t* diagonal;
    const double* base;
    double* roots;

    TRIVET_HD void operator()(std::int64_t i) const {
        roots[i] = diagonal[i] < 0 ? 0 : std::sqrt(double{abs1(values[diagonal[i]])}) * (base ? base[i] : 1);
    }
};

/// One scale for each row and its column, after which no entry is much above 1. A definite matrix gets a diagonal of
/// ones. An entry that is too large for that is charged to the row with the smaller diagonal, or evenly if it dwarfs
/// both. In a `saddle` point, the rows without a diagonal bear it all, whatever their units.
/// Source: the sequential form is Bunch's, J. ACM 18(4), 1971.
template <class V>
struct symmetric_scales {
    using partial = largest_size;
    pattern<std::int32_t> a;
    const V* values;
    const double *base, *roots;
    bool saddle;
    double* scales;

    TRIVET_HD partial gather(std::int64_t row, entry_range range) const {
        const double own = roots[row];
        double divisor = own;
        for (std::int64_t k = range.first; k < range.end && !(saddle && own == 0); k += range.stride) {
            const std::int64_t j = a.column(k);
            const double size = base ? abs1(values[k]) * base[row] * base[j] : abs1(values[k]), other = roots[j];
            if (size > own * other && !(saddle && other == 0))
                divisor = std::max(divisor, size / std::max(other, std::sqrt(size)));
        }
        for (std::int64_t k = range.first; k < range.end && saddle && own == 0; k += range.stride) {
            const std::int64_t j = a.column(k);
            const double size = base ? abs1(values[k]) * base[row] * base[j] : abs1(values[k]), other = roots[j];
            if (size > 0) divisor = std::max(divisor, size / (other > 0 ? other : std::sqrt(size)));
        }
        return {divisor};
    }
    TRIVET_HD void operator()(std::int64_t row, partial divisor) const {
        scales[row] = scale_for(base ? divisor.size / base[row] : divisor.size);
    }
};

/// Gives each row the size 1, once the columns are scaled. Their scales may be null.
template <class V>
struct row_scales {
    using partial = largest_size;
    pattern<std::int32_t> a;
    const V* values;
    const double* column_scales;
    double* scales;

    TRIVET_HD partial gather(std::int64_t /*row*/, entry_range range) const {
        partial largest{};
        for (std::int64_t k = range.first; k < range.end; k += range.stride)
            largest.merge({abs1(values[k]) * (column_scales ? column_scales[a.column(k)] : 1)});
        return largest;
    }
    TRIVET_HD void operator()(std::int64_t row, partial largest) const { scales[row] = scale_for(largest.size); }
};

/// Also names, for each system, the first row that is not finite and the first that is not symmetric but for rounding.
template <class V>
struct scale_values {
    enum : int { not_finite, not_symmetric, findings };
    /// What assembly, or a product such as P^T A P, leaves of asymmetry in a matrix of size 1.
    static constexpr double asymmetry = 100 * std::numeric_limits<real<V>>::epsilon();
    entry_walk<std::int32_t> walk;
    const V* values;
    const double *row_scales, *column_scales;
    symmetry kind;
    const std::int32_t* mirrors;
    V* result;
    system_finder system_of;
    std::uint32_t* first_rows;

    TRIVET_HD void operator()(std::int64_t i) const {
        walk(i, [&](std::int64_t row, std::int64_t k) {
            const double across = column_scales[walk.a.column(k)];
            const V value = values[k];
            result[k] = convert<V>(scaled(scaled(convert<in_precision<V, double>>(value), across), row_scales[row]));
            if (!is_finite(value)) name_row(first_rows + system_of(row) * findings + not_finite, row);
            if (kind == symmetry::general) return;
            const V mirror = mirrors[k] < 0 ? V{0} : values[mirrors[k]];
            if (abs1(value - (kind == symmetry::hermitian ? conj(mirror) : mirror)) * across * row_scales[row] >
                asymmetry)
                name_row(first_rows + system_of(row) * findings + not_symmetric, row);
        });
    }
};

/// The upper half of a double that is not negative. These order as the numbers do, with NaN last.
TRIVET_HD std::uint32_t upper_bits(double size) {
    std::uint64_t bits = 0;
    memcpy(&bits, &size, sizeof bits);
    return static_cast<std::uint32_t>(bits >> 32) & 0x7fffffffU;
}
TRIVET_HD double from_upper_bits(std::uint32_t upper) {
    const std::uint64_t bits = std::uint64_t{upper} << 32;
    double size = 0;
    memcpy(&size, &bits, sizeof bits);
    return size;
}

/// A number that other threads may be raising.
template <class Word>
TRIVET_HD Word raised_so_far(Word* greatest) {
#ifdef __CUDA_ARCH__
    return __ldcg(greatest);
#else
    return std::atomic_ref(*greatest).load(std::memory_order_relaxed);
#endif
}

/// Keeps the greatest of the numbers that any thread offers.
template <class Word>
TRIVET_HD void raise_to(Word* greatest, Word offered) {
#ifdef __CUDA_ARCH__
    if (offered <= raised_so_far(greatest)) return;
#if __CUDA_ARCH__ >= 800
    // At first every thread offers more than is there, so each warp sends only its best.
    const unsigned peers = __match_any_sync(__activemask(), reinterpret_cast<std::uintptr_t>(greatest));
    const auto top = static_cast<unsigned>(offered >> (8 * sizeof(Word) - 32)), rest = static_cast<unsigned>(offered);
    const bool leads = top == __reduce_max_sync(peers, top);
    const bool wins = rest == __reduce_max_sync(peers, leads ? rest : 0) && leads;
    if (__ffs(__ballot_sync(peers, wins)) - 1 != static_cast<int>(threadIdx.x % 32)) return;
#endif
    atomicMax(greatest, offered);
#else
    const std::atomic_ref kept(*greatest);
    for (Word seen = raised_so_far(greatest); offered > seen && !kept.compare_exchange_weak(seen, offered);) {
    }
#endif
}

/// The `upper_bits` of each column's largest entry, once the rows are scaled. They start as zeros.
template <class V>
struct column_sizes {
    entry_walk<std::int32_t> walk;
    const V* values;
    const double* row_scales;
    std::uint32_t* sizes;

    TRIVET_HD void operator()(std::int64_t i) const {
        walk(i, [&](std::int64_t row, std::int64_t k) {
            raise_to(sizes + walk.a.column(k), upper_bits(abs1(values[k]) * row_scales[row]));
        });
    }
};

struct scales_for_sizes {
    const std::uint32_t* sizes;
    double* scales;

    TRIVET_HD void operator()(std::int64_t i) const { scales[i] = scale_for(from_upper_bits(sizes[i])); }
};

template <class V>
struct divide_by_pivots {
    const V *values, *pivots;
    const std::int32_t *sources, *steps;
    V* quotients;

    TRIVET_HD void operator()(std::int64_t k) const { quotients[k] = values[sources[k]] / pivots[steps[k]]; }
};

/// It starts as zeros.
struct pivot_survey {
    enum : int { positive, negative, replaced, not_finite, counts };
    double of[counts];
    /// The complement of the least pivot's `upper_bits` and its step.
    unsigned long long least_key;

    double least() const { return from_upper_bits(~least_key >> 32); }
    std::int32_t least_step() const { return static_cast<std::int32_t>(~least_key & 0xffffffffU); }
};

template <class V>
struct survey_pivots {
    static constexpr int sums = pivot_survey::counts;
    const V* pivots;
    real<V> small, replacement;
    pivot_survey* result;

    TRIVET_HD void operator()(std::int64_t i, double* totals) const {
        const V pivot = pivots[i];
        totals[pivot_survey::positive] += real_part(pivot) >= small;
        totals[pivot_survey::negative] += real_part(pivot) <= -small;
        totals[pivot_survey::replaced] += abs1(pivot) == replacement;
        totals[pivot_survey::not_finite] += !is_finite(pivot);
        raise_to(&result->least_key, ~(static_cast<unsigned long long>(upper_bits(abs1(pivot))) << 32 | i));
    }
    TRIVET_HD void finish(const double* totals) const {
        for (int s = 0; s < sums; ++s) result->of[s] = totals[s];
    }
};

/// Names, for each system, a row whose pivot is of each kind.
template <class V>
struct find_odd_pivots {
    enum : int { not_finite, small, replaced, negative, findings };
    const V* pivots;
    const std::int32_t* rows;
    real<V> least, replacement;
    system_finder system_of;
    std::uint32_t* first_rows;

    TRIVET_HD void operator()(std::int64_t i) const {
        const V pivot = pivots[i];
        if (real_part(pivot) > std::max(least, replacement) && is_finite(pivot)) return;
        const bool is[findings] = {!is_finite(pivot), abs1(pivot) < least, abs1(pivot) == replacement,
                                   real_part(pivot) < 0};
        for (int kind = 0; kind < findings; ++kind)
            if (is[kind]) name_row(first_rows + system_of(rows[i]) * findings + kind, rows[i]);
    }
};

}  // namespace trivet::core
