// The two steps that measure a matrix.
#pragma once

#include <algorithm>
#include <limits>

#include "core/factor/factor_steps.hpp"

namespace trivet::core {

/// What the automatic choices rest on: counts, unless they say otherwise.
struct matrix_survey {
    enum : int {
        lower_excess,  ///< entries left of the diagonal, less those right of it
        not_finite,    ///< rows with such an entry
        positive,      ///< rows, by their diagonal
        negative,
        dominant,  ///< rows whose diagonal is no smaller than the rest together, give or take 1%
        /// Rows whose two largest entries off the diagonal leave the others less than `weak_share` of the sum.
        on_lines,
        zero,  ///< rows, by their diagonal
        /// The sum over the rows, and that of the squares, of a row's sum over its diagonal entry, cut to size 1.
        excess,
        excess_squares,
        couplings,    ///< the sum of the moduli of the entries off the diagonal
        unmirrored,   ///< entries left of the diagonal with none opposite
        unhermitian,  ///< pairs of opposite entries that differ from conjugates by more than rounding
        far,          ///< entries more than a sixteenth of the order from the diagonal
        total,        ///< the sum of the real parts of all entries
        moduli,       ///< and that of their moduli
        counts
    };
    double of[counts];

    bool symmetric_pattern() const { return of[lower_excess] == 0 && of[unmirrored] == 0; }
    bool hermitian() const { return of[unhermitian] == 0; }
};

/// Takes the counts before `unmirrored`, and the root of each row's largest entry.
template <class V, class I>
struct survey_rows {
    static constexpr int sums = matrix_survey::unmirrored, blocks = 3;
    sorted_pattern<I> a;
    const V* values;
    double weak_share;
    real<V>* scales;
    matrix_survey* result;

    /// Of the entries off the diagonal. The sum is NaN if any is not finite.
    struct partial {
        double sum, largest, second;
        V with_signs;

        TRIVET_HD void merge(const partial& other) {
            sum += other.sum;
            with_signs += other.with_signs;
            const double lesser = largest < other.largest ? largest : other.largest;
            if (second < other.second) second = other.second;
            if (second < lesser) second = lesser;
            if (largest < other.largest) largest = other.largest;
        }
    };
    TRIVET_HD partial gather(std::int64_t row, entry_range range) const {
        const std::int64_t middle = a.middle[row];
        partial entries{};
        for (std::int64_t k = range.first; k < range.end; k += range.stride) {
            const V entry = values[k];
            const double size = k == middle ? 0 : abs(entry);
            entries.merge({size + abs1(entry - entry), size, 0, k == middle ? V{0} : entry});
        }
        return entries;
    }
    TRIVET_HD void operator()(std::int64_t row, partial rest, double* totals) const {
        const V d = values[a.middle[row]];
        scales[row] = static_cast<real<V>>(std::sqrt(std::max<double>(rest.largest, abs(d))));
        totals[matrix_survey::lower_excess] +=
            static_cast<double>(2 * a.lower(row).size() + 1 - (a.end(row) - a.begin(row)));
        totals[matrix_survey::not_finite] += rest.sum != rest.sum;
        totals[matrix_survey::positive] += real_part(d) > 0;
        totals[matrix_survey::negative] += real_part(d) < 0;
        totals[matrix_survey::dominant] += abs(d) > 0.99 * rest.sum;
        totals[matrix_survey::on_lines] += rest.sum - rest.largest - rest.second < weak_share * rest.sum;
        totals[matrix_survey::zero] += d == V{0};
        const double excess = d == V{0} ? 0 : std::max(-1.0, std::min(1.0 + real_part(rest.with_signs / d), 1.0));
        totals[matrix_survey::excess] += excess;
        totals[matrix_survey::excess_squares] += excess * excess;
        totals[matrix_survey::couplings] += rest.sum;
    }
    TRIVET_HD void finish(const double* totals) const {
        for (int s = 0; s < sums; ++s) result->of[s] = totals[s];
    }
};

/// Takes the other counts. An entry that was summed from larger terms is wrong by a share of those, not of itself. In a
/// definite matrix they are bounded by the geometric mean of the largest entries in its row and in its column.
template <class V, class I>
struct survey_symmetry {
    static constexpr int sums = matrix_survey::counts - matrix_survey::unmirrored, blocks = 5;
    static constexpr bool searches = true;
    sorted_pattern<I> a;
    const V* values;
    const real<V>* scales;
    matrix_survey* result;

    struct partial {
        double total, moduli;
        I unmirrored, unhermitian, far;

        TRIVET_HD void merge(const partial& other) {
            total += other.total, moduli += other.moduli;
            unmirrored += other.unmirrored, unhermitian += other.unhermitian, far += other.far;
        }
    };
    TRIVET_HD partial gather(std::int64_t row, entry_range range) const {
        const real<V> own_rounding = 100 * std::numeric_limits<real<V>>::epsilon() * scales[row];
        partial found{};
        for (std::int64_t k = range.first; k < range.end; k += range.stride) {
            const std::int64_t column = a.column(k);
            const real<V> rounding = own_rounding * scales[column];
            const V entry = values[k];
            found.far += 16 * (column > row ? column - row : row - column) > a.rows;
            found.total += real_part(entry);
            found.moduli += abs1(entry);
            if (column >= row) {
                // An entry right of the diagonal counts as unmatched, until its mirror takes that back.
                found.unhermitian += abs1(column > row ? entry : entry - conj(entry)) > rounding;
                continue;
            }
            const std::int64_t place = a.find({a.middle[column] + 1, a.end(column)}, row);
            const V mirror = place < 0 ? V{0} : values[place];
            found.unmirrored += place < 0;
            found.unhermitian += int{abs1(entry - conj(mirror)) > rounding} - int{abs1(mirror) > rounding};
        }
        return found;
    }
    TRIVET_HD void operator()(std::int64_t /*row*/, partial found, double* totals) const {
        const auto add = [&](int which, auto amount) {
            totals[which - matrix_survey::unmirrored] += static_cast<double>(amount);
        };
        add(matrix_survey::unmirrored, found.unmirrored), add(matrix_survey::unhermitian, found.unhermitian);
        add(matrix_survey::far, found.far), add(matrix_survey::total, found.total);
        add(matrix_survey::moduli, found.moduli);
    }
    TRIVET_HD void finish(const double* totals) const {
        for (int s = 0; s < sums; ++s) result->of[matrix_survey::unmirrored + s] = totals[s];
    }
};

}  // namespace trivet::core
