// The Schur form of a small matrix. W is double or std::complex<double>.
#pragma once

#include <complex>
#include <span>

#include "matrix/tall.hpp"

namespace trivet::solvers {

/// H = Z T Z^H. A real T has a block of order 2 for each conjugate pair, whose upper value comes first.
template <class W>
class schur_form {
public:
    /// Of the leading block of `h`, which is finite.
    schur_form(const small_matrix<W>& h, std::int64_t order);

    const std::vector<std::complex<double>>& values() const { return values_; }
    W t(std::int64_t i, std::int64_t j) const { return t_[i + j * order_]; }
    /// The first columns of Z, one after another.
    std::span<const W> z(std::int64_t columns) const { return std::span(z_).first(columns * order_); }

    /// Moves the values in these places, and their conjugates in a real form, to the front. Returns their number.
    std::int64_t bring_forward(std::span<const std::int64_t> places);
    /// Of the leading block of T, one a column.
    small_matrix<std::complex<double>> eigenvectors(std::int64_t count) const;

private:
    std::int64_t order_;
    /// Column-major.
    std::vector<W> t_, z_;
    std::vector<std::complex<double>> values_;
};

}  // namespace trivet::solvers
