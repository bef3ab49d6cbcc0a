// Classical Gram-Schmidt on the columns of a column-major array.
#pragma once

#include "core/eigen/lanczos_steps.hpp"
#include "matrix/runner.hpp"

namespace trivet {

template <scalar T>
class gram_schmidt {
public:
    gram_schmidt(const context& ctx, std::int64_t most_columns);

    /// Queues one pass on `w` against the orthonormal columns of `q`.
    void take_off(matrix_view<const T> q, vector_view<T> w) { take_off(q, w, coefficients_.data()); }
    /// Queues one pass on the last column of `q` against the one or two `near` columns before it, one against all
    /// before it, and then its normalisation. What they find goes to `entry`.
    void orthonormalise(matrix_view<T> q, std::int64_t near, core::lanczos_entry* entry);

private:
    void take_off(matrix_view<const T> q, vector_view<T> w, T* coefficients);

    context ctx_;
    buffer<T> coefficients_;
    buffer<double> workspace_;
    reducer add_;
};

}  // namespace trivet
