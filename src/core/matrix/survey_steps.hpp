// The step that measures a matrix.
#pragma once

#include "core/factor/factor_steps.hpp"

namespace trivet::core {

/// What the automatic choices rest on. All are counts.
struct matrix_survey {
    enum : int {
        lower_excess,    ///< entries left of the diagonal, less those right of it
        nonzero_excess,  ///< the same for those that are not zero
        unmirrored,      ///< entries left of the diagonal with none opposite
        unhermitian,     ///< entries that differ from the conjugate of the opposite one by more than rounding
        positive,        ///< rows, by their diagonal
        negative,
        dominant,  ///< rows whose diagonal is no smaller than the rest together, give or take 1%
        /// Rows whose two largest entries off the diagonal leave the others less than `weak_share` of the sum.
        on_lines,
        counts
    };
    double of[counts];

    bool symmetric_pattern() const { return of[lower_excess] == 0 && of[unmirrored] == 0; }
    bool hermitian() const { return of[nonzero_excess] == 0 && of[unhermitian] == 0; }
};

template <class V, class I>
struct survey_rows {
    static constexpr int sums = matrix_survey::counts, blocks = 4;
    sorted_pattern<I> a;
    const V* values;
    double weak_share;
    matrix_survey* result;

    TRIVET_HD static bool differ(V entry, V mirror) {
        return abs1(entry - conj(mirror)) > 16 * std::numeric_limits<real<V>>::epsilon() * abs1(entry);
    }
    TRIVET_HD void operator()(std::int64_t row, double* totals) const {
        const std::int64_t middle = a.middle[row];
        double sum = 0, largest = 0, second = 0;
        for (std::int64_t k = a.begin(row), end = a.end(row); k < end; ++k) {
            if (k == middle) continue;
            const double size = abs(values[k]), sign = k < middle ? 1 : -1;
            sum += size, second = std::max(second, std::min(size, largest)), largest = std::max(largest, size);
            totals[matrix_survey::lower_excess] += sign;
            totals[matrix_survey::nonzero_excess] += size > 0 ? sign : 0;
            if (k > middle) continue;
            const std::int64_t mirror = a.find({a.middle[a.column(k)] + 1, a.end(a.column(k))}, row);
            totals[matrix_survey::unmirrored] += mirror < 0;
            totals[matrix_survey::unhermitian] += differ(values[k], mirror < 0 ? V{0} : values[mirror]);
        }
        const V d = values[middle];
        totals[matrix_survey::unhermitian] += differ(d, d);
        totals[matrix_survey::positive] += real_part(d) > 0;
        totals[matrix_survey::negative] += real_part(d) < 0;
        totals[matrix_survey::dominant] += abs(d) > 0.99 * sum;
        totals[matrix_survey::on_lines] += sum - largest - second < weak_share * sum;
    }
    TRIVET_HD void finish(const double* totals) const {
        for (int s = 0; s < sums; ++s) result->of[s] = totals[s];
    }
};

}  // namespace trivet::core
