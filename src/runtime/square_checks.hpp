// Checks that the triangular solves and the solvers share.
#pragma once

#include "runtime/checks.hpp"

namespace trivet {

template <class T, class I>
void check_square(std::string_view routine, csr_view<T, I> a) {
    check_csr(routine, "A", a);
    require(a.rows == a.cols, routine, "A is {} x {}, but must be a square matrix", a.rows, a.cols);
    if (constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max() - 1; a.rows > most)
        fail(errc::too_large, routine, "A has {} rows; the limit is {}", a.rows, most);
}

template <class T>
void check_update(std::string_view routine, vector_view<T> values, std::int64_t nnz, op analysed, op wanted) {
    check_vector(routine, "values", values, nnz, "entries");
    require((analysed == op::none) == (wanted == op::none), routine,
            "the plan was analysed {} a transpose; make another plan for this operation",
            analysed == op::none ? "without" : "with");
}

}  // namespace trivet
