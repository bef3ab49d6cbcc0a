#pragma once

#include "core/eigen/lanczos_steps.hpp"
#include "trivet/eigs.hpp"

namespace trivet::solvers {

template <class V>
struct hermitian_operator {
    std::int64_t rows;
    /// About the entries that one product reads.
    std::int64_t work;
    std::function<void(const core::shifted_product<V>&)> multiply;
};

/// Trusts its arguments; k is positive.
template <scalar T>
eigs_result<T> lanczos(const context& ctx, const hermitian_operator<core::native<T>>& a, std::int64_t k,
                       const eigs_options& options, vector_view<const T> start);

}  // namespace trivet::solvers
