#pragma once

#include <algorithm>

#include "eigen/basis.hpp"
#include "trivet/eigs.hpp"

namespace trivet::solvers {

template <class V>
struct hermitian_operator {
    std::int64_t rows;
    /// About the entries that one product reads.
    std::int64_t work;
    std::function<void(const core::shifted_product<V>&)> multiply;
    /// It holds a solve. Then no filter repays its products, and the caller measures the residuals.
    bool solves = false;
    /// If this is not 0, just as many eigenvalues as are sought have this modulus or more.
    double counted_from = 0;
    /// The caller will count the values that exceed the last one in modulus by more than this share of it.
    double counted_beyond = HUGE_VAL;
};

inline std::int64_t default_basis(std::int64_t k) { return std::max<std::int64_t>(2 * k + 20, 40); }

/// Trusts its arguments; k is positive, and `which` is not `both_ends`. `a` is Hermitian in the metric of `space`.
template <scalar T>
eigs_result<T> lanczos(const context& ctx, const hermitian_operator<core::native<T>>& a, std::int64_t k,
                       const eigs_options& options, vector_view<const T> start, const subspace<T>& space = {});

}  // namespace trivet::solvers
