// Singular systems, in the least-squares sense.
#pragma once

#include "krylov/driver.hpp"
#include "matrix/gram_schmidt.hpp"

namespace trivet::solvers {

/// An orthonormal basis. Everything here waits.
template <scalar T>
class null_space {
public:
    /// @throws error unless `columns` are independent, finite, of the type T and of so many rows.
    null_space(const context& ctx, std::int64_t rows, const any_matrix_view& columns);

    matrix_view<const T> basis() const { return {basis_.data(), rows_, count_, std::max<std::int64_t>(rows_, 1)}; }
    /// The first column that the meter's matrix does not annihilate.
    std::optional<std::int64_t> stranger(residual_meter<T>& meter) const;
    /// @throws error if there is one.
    void check(residual_meter<T>& meter) const;
    /// Takes the part in this space off a contiguous vector.
    void take_off(vector_view<T> v);

private:
    std::int64_t rows_, count_ = 0;
    buffer<T> basis_;
    std::optional<gram_schmidt<T>> passes_;
};

/// Solves a system that has a solution, from a head start if that is not null.
template <scalar T>
using consistent_solver = std::function<solve_result(vector_view<const T> b, vector_view<T> x, const head_start<T>*)>;

/// `left` is the null space of the adjoint, and may be `right` itself.
template <scalar T>
solve_result solve_least_squares(const context& ctx, null_space<T>& right, null_space<T>& left, vector_view<const T> b,
                                 vector_view<T> x, const consistent_solver<T>& solve);

}  // namespace trivet::solvers
