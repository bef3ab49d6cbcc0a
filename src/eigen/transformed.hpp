#pragma once

#include "eigen/pencil.hpp"
#include "trivet/modes.hpp"

namespace trivet::solvers {

template <scalar T>
struct transformation {
    std::optional<double> sigma;
    spectral_transform kind;
    /// Of K - sigma M or, without a shift, of M. It is null only if there is neither.
    basic_operator<T>* inverse;
};

/// Lanczos on the transformed pencil. Trusts its arguments; k is positive.
template <scalar T>
eigs_result<T> transformed_lanczos(const pencil<T>& problem, const transformation<T>& how, std::int64_t k,
                                   const eigs_options& options, vector_view<const T> start);

}  // namespace trivet::solvers
