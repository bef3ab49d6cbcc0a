#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "command.hpp"
#include "io/host_dense.hpp"

namespace trivet::cli {

/// y - op(A) x, summed entry by entry in extended precision. It shares no code with the library.
class residual {
public:
    residual(const settings& s, op operation, const io::host_dense& x, const io::host_dense& y)
        : operation_(operation), epsilon_(s.epsilon()), tiny_(s.tiny()), x_(x) {
        rows_.reserve(y.size());
        for (std::int64_t i = 0; i < y.size(); ++i)
            rows_.push_back({y.value(i), size_of(y.value(i)), std::abs(y.value(i))});
    }

    /// Takes in A(i, j).
    void add(std::int64_t i, std::int64_t j, std::complex<double> entry) {
        if (operation_ != op::none) std::swap(i, j);
        if (operation_ == op::conjugate_transpose) entry = std::conj(entry);
        rows_[i].difference -= extended(entry) * extended(x_.value(j));
        rows_[i].scale += size_of(entry) * size_of(x_.value(j));
        rows_[i].largest = std::max<long double>(rows_[i].largest, std::abs(entry));
        most_terms_ = std::max(most_terms_, ++rows_[i].terms);
    }

    /// The componentwise backward error (Oettli and Prager, 1964): the largest element over its |y| + |op(A)| |x|.
    double backward_error() const {
        return static_cast<double>(size(norm::maximum, [](const row& r) { return std::abs(r.difference) / r.scale; }));
    }
    /// What rounding can make of it: a sum of k terms in any order, with room for complex products and a division.
    double backward_error_bound() const { return static_cast<double>(most_terms_ + 8) * epsilon_; }

    enum class norm { maximum, euclidean };
    /// Its norm over that of y, or over 1 if y is zero.
    double relative(norm kind) const {
        return relative(kind, [](const row& r) { return std::abs(r.difference); });
    }
    /// The most that `relative` may be if the library found it within `tolerance`. The library's rounding is an excuse
    /// only up to the tolerance itself, since a huge x would excuse anything. The rounding of these sums counts against
    /// x.
    double relative_bound(norm kind, double tolerance) const {
        const double library = backward_error_bound() * relative(kind, [](const row& r) { return r.scale; });
        const double own = relative(kind, [](const row& r) {
            return r.scale * (r.terms + 1) * std::numeric_limits<long double>::epsilon() / 2;
        });
        return std::max(0.0, tolerance + std::min(library, std::max(tolerance, backward_error_bound())) - own);
    }
    /// The Euclidean `relative` after each row is divided by its largest entry.
    double row_scaled() const {
        const auto scaled = [](const row& r, long double size) { return r.largest > 0 ? size / r.largest : 0; };
        return ratio(size(norm::euclidean, [&](const row& r) { return scaled(r, std::abs(r.difference)); }),
                     size(norm::euclidean, [&](const row& r) { return scaled(r, r.target); }));
    }

private:
    using extended = std::complex<long double>;
    struct row {
        extended difference;
        long double scale;
        /// |y|, and the largest entry in the row of op(A).
        long double target, largest = 0;
        std::int64_t terms = 0;
    };

    /// A number that underflowed is right only to epsilon * tiny.
    long double size_of(extended z) const { return std::abs(z.real()) + std::abs(z.imag()) + tiny_; }

    static double ratio(long double top, long double bottom) {
        return static_cast<double>(bottom > 0 ? top / bottom : top);
    }

    template <class Measure>
    long double size(norm kind, Measure measure) const {
        long double total = 0;
        for (const row& r : rows_) {
            const long double element = measure(r);
            total = kind == norm::maximum ? std::max(total, element) : total + element * element;
        }
        return kind == norm::maximum ? total : std::sqrt(total);
    }

    template <class Measure>
    double relative(norm kind, Measure measure) const {
        return ratio(size(kind, measure), size(kind, [](const row& r) { return r.target; }));
    }

    op operation_;
    double epsilon_, tiny_;
    const io::host_dense& x_;
    std::vector<row> rows_;
    std::int64_t most_terms_ = 0;
};

/// Call this on an answer before its `residual`, whose maxima would pass over a NaN.
/// @throws failure with the first row that is not finite.
inline void require_finite(const settings& s, const io::host_dense& v, const std::string& name) {
    for (std::int64_t k = 0; k < v.size(); ++k)
        if (!std::isfinite(v.value(k).real()) || !std::isfinite(v.value(k).imag()))
            throw failure(name + " overflows in row " + std::to_string(k % v.rows + 1) + "; scale the problem" +
                          (s.single ? ", or use --precision double" : ""));
}

}  // namespace trivet::cli
