// The passes behind the estimate of the error.
#pragma once

#include "core/krylov/residual_steps.hpp"

namespace trivet::core {

/// What the rows show of the least singular value. A row's couplings are its entries off the diagonal that are not
/// zero, and its excess is its sum over its diagonal entry.
struct row_survey {
    enum : int {
        not_diffusive,  ///< rows with a coupling of the diagonal's sign, or a negative excess
        deficient,      ///< rows with a negative excess
        excess,         ///< summed over the rows
        excess_squares,
        /// Three maxima over the rows with couplings, each as two sums: of the largest coupling, of one over it, and of
        /// one over the least coupling or excess.
        stiffest,
        softest = stiffest + 2,
        weakest = softest + 2,
        counts = weakest + 2
    };
    double of[counts];

    /// Steps only add. The sums of the 16th and the 8th powers give a maximum to a small factor, as a Lehmer mean.
    TRIVET_HD static void add_to_maximum(double* sums, double value) {
        const double eighth = squared(squared(squared(value)));
        sums[0] += eighth * eighth;
        sums[1] += eighth;
    }
    /// The ratio of the stiffest row to the softest, and that of the strongest coupling to the weakest.
    double spread() const { return maximum(stiffest) * maximum(softest); }
    double contrast() const { return maximum(stiffest) * maximum(weakest); }
    double maximum(int which) const {
        return of[which + 1] == 0         ? 1
               : std::isfinite(of[which]) ? std::pow(of[which] / of[which + 1], 0.125)
                                          : HUGE_VAL;
    }
};

/// Takes a `row_survey`, each row's largest entry, and the margin by which its diagonal dominates. The rows are sorted.
template <class V, class I>
struct survey_couplings {
    static constexpr int sums = row_survey::counts, blocks = 3;
    /// Below this share of the diagonal, a coupling or an excess is rounding in any precision.
    static constexpr double exact = 16 * std::numeric_limits<double>::epsilon();
    pattern<I> a;
    const I* middle;
    const V* values;
    /// One over a typical coupling, which keeps the powers in range.
    double unit;
    /// Then a row without couplings is a system of its own. Otherwise it may be a boundary of the others.
    bool hermitian;
    real<V>*sizes, *margins;
    row_survey* result;

    struct partial {
        double moduli, largest;
        /// Zero while there is none.
        double least;
        in_precision<V, double> sum;

        TRIVET_HD void merge(const partial& other) {
            moduli += other.moduli;
            sum += other.sum;
            if (largest < other.largest) largest = other.largest;
            if (least == 0 || (other.least > 0 && other.least < least)) least = other.least;
        }
    };
    TRIVET_HD partial gather(std::int64_t row, entry_range range) const {
        const std::int64_t diagonal = middle[row];
        const double negligible = exact * abs1(values[diagonal]);
        partial couplings{};
        for (std::int64_t k = range.first; k < range.end; k += range.stride) {
            const auto entry = convert<in_precision<V, double>>(k == diagonal ? V{0} : values[k]);
            const double size = abs(entry);
            couplings.merge({size, size, size > negligible ? size : 0, entry});
        }
        return couplings;
    }
    TRIVET_HD void operator()(std::int64_t row, partial rest, double* totals) const {
        constexpr double rounding = 16 * std::numeric_limits<real<V>>::epsilon();
        const auto d = convert<in_precision<V, double>>(values[middle[row]]);
        const double pivot = abs(d), size = std::max(pivot, rest.largest);
        sizes[row] = static_cast<real<V>>(size);
        margins[row] = static_cast<real<V>>(std::max(0.0, pivot - rest.moduli - exact * size));
        if (rest.largest == 0) {
            if (!hermitian && pivot > 0) totals[row_survey::excess] += 1, totals[row_survey::excess_squares] += 1;
            return;
        }

        const double excess = pivot > 0 ? 1 + real_part(rest.sum / d) : -1, row_sum = abs(d + rest.sum);
        const bool deficient = excess < -rounding, grounded = pivot == 0 || row_sum > exact * pivot;
        totals[row_survey::deficient] += deficient;
        totals[row_survey::not_diffusive] += deficient || rest.moduli > pivot * (1 - excess + rounding);
        if (grounded) {
            totals[row_survey::excess] += excess;
            totals[row_survey::excess_squares] += pivot > 0 ? squared(row_sum / pivot) : 1;
        }
        const double least = rest.least > 0 ? rest.least : rest.largest;
        const double weakest = grounded ? std::min(least, row_sum) : least;
        row_survey::add_to_maximum(totals + row_survey::stiffest, rest.largest * unit);
        row_survey::add_to_maximum(totals + row_survey::softest, 1 / (rest.largest * unit));
        row_survey::add_to_maximum(totals + row_survey::weakest, 1 / (weakest * unit));
    }
    TRIVET_HD void finish(const double* totals) const {
        for (int s = 0; s < sums; ++s) result->of[s] = totals[s];
    }
};

/// A row of zeros has no size of its own.
template <class R>
TRIVET_HD double size_or_one(R size) {
    return size > 0 ? size : 1;
}

/// Takes the norms of x, of r over the rows' sizes, and of r over their margins. Each entry of r is first enlarged by
/// `noise` times its row's size and its entry of x. `margins` may be null.
template <class V>
struct weigh_residual {
    static constexpr int sums = 3 * norm_sums, blocks = 4;
    const V *x, *r;
    const real<V>*sizes, *margins;
    double noise;
    residual_sums* result;

    TRIVET_HD void operator()(std::int64_t i, double* totals) const {
        const double size = size_or_one(sizes[i]), margin = margins ? margins[i] : 0;
        const double weighted = abs(r[i]) / size + noise * abs(x[i]);
        add_square(totals, x[i]);
        add_square(totals + norm_sums, weighted);
        add_square(totals + 2 * norm_sums, margin > 0 ? weighted * (size / margin) : HUGE_VAL);
    }
    TRIVET_HD void finish(const double* totals) const { result->take(totals, sums); }
};

/// Multiplies each entry by its row's size.
template <class V>
struct scale_by_sizes {
    const V* from;
    const real<V>* sizes;
    V* to;

    TRIVET_HD void operator()(std::int64_t i) const {
        to[i] = scaled(from[i], static_cast<real<V>>(size_or_one(sizes[i])));
    }
};

/// sizes = max(sizes, |v|).
template <class V>
struct keep_larger {
    const V* v;
    real<V>* sizes;

    TRIVET_HD void operator()(std::int64_t i) const { sizes[i] = std::max(sizes[i], abs1(v[i])); }
};

}  // namespace trivet::core
