// Entries of A^-1, and samples that have it as their covariance. All of it waits.
#pragma once

#include "direct/solver.hpp"

namespace trivet::direct {

/// An inversion gives A^-T on A's pattern. Where that lacks what is asked for, a second factorisation has the mirrors
/// and the diagonal in its pattern too.
template <scalar T>
class inverter {
public:
    /// Of op(A)^-1, in the order of the given matrix.
    void entries(solver<T>& of, vector_view<T> given, op operation);
    void diagonal(solver<T>& of, vector_view<T> entries);

private:
    solver<T>& padded(solver<T>& of);

    std::unique_ptr<solver<T>> padded_;
    /// The update of the first factorisation whose values the second has.
    int64_t followed_ = 0;
};

template <scalar T>
void sample(solver<T>& of, matrix_view<const T> z, matrix_view<T> x);

}  // namespace trivet::direct
