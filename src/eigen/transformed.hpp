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
    /// A definite combination of K and a singular M, or null.
    basic_operator<T>* metric = nullptr;
    /// If it is known that the pairs that are sought are all those within a distance of the shift: that distance.
    std::optional<double> radius = {};
    /// The first search goes by blocks. It may miss copies, so the caller must count the pairs.
    bool in_blocks = false;
    /// As for `hermitian_operator`.
    double counted_beyond = HUGE_VAL;
};

/// Lanczos on the transformed pencil. Trusts its arguments; k is positive.
template <scalar T>
eigs_result<T> transformed_lanczos(const pencil<T>& problem, const transformation<T>& how, std::int64_t k,
                                   const eigs_options& options, vector_view<const T> start);

}  // namespace trivet::solvers
