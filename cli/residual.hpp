#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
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
        for (std::int64_t i = 0; i < y.size(); ++i) rows_.push_back({y.value(i), size_of(y.value(i))});
    }

    /// Takes in A(i, j).
    void add(std::int64_t i, std::int64_t j, std::complex<double> entry) {
        if (operation_ != op::none) std::swap(i, j);
        if (operation_ == op::conjugate_transpose) entry = std::conj(entry);
        rows_[i].difference -= extended(entry) * extended(x_.value(j));
        rows_[i].scale += size_of(entry) * size_of(x_.value(j));
        most_terms_ = std::max(most_terms_, ++rows_[i].terms);
    }

    /// The largest element.
    double norm() const {
        return largest([](const row& r) { return std::abs(r.difference); });
    }
    /// The componentwise backward error (Oettli and Prager, 1964): the largest element over its |y| + |op(A)| |x|.
    double backward_error() const {
        return largest([](const row& r) { return std::abs(r.difference) / r.scale; });
    }
    /// What rounding can make of it: a sum of k terms in any order, with room for complex products and a division.
    double backward_error_bound() const { return static_cast<double>(most_terms_ + 8) * epsilon_; }
    /// What rounding can make of `norm`.
    double norm_bound() const {
        return largest([&](const row& r) { return r.scale * backward_error_bound(); });
    }
    double euclidean_norm() const {
        return root_sum_square([](const row& r) { return std::norm(r.difference); });
    }
    double euclidean_bound() const {
        return backward_error_bound() * root_sum_square([](const row& r) { return r.scale * r.scale; });
    }

private:
    using extended = std::complex<long double>;
    struct row {
        extended difference;
        long double scale;
        std::int64_t terms = 0;
    };

    /// A number that underflowed is right only to epsilon * tiny.
    long double size_of(extended z) const { return std::abs(z.real()) + std::abs(z.imag()) + tiny_; }

    template <class Measure>
    double largest(Measure measure) const {
        long double most = 0;
        for (const row& r : rows_) most = std::max(most, measure(r));
        return static_cast<double>(most);
    }

    template <class Square>
    double root_sum_square(Square square) const {
        long double sum = 0;
        for (const row& r : rows_) sum += square(r);
        return static_cast<double>(std::sqrt(sum));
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
