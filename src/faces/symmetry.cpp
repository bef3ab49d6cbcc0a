#include "faces/internal.hpp"
#include "matrix/survey.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::faces {

template <scalar T, sparse_index I>
bool is_hermitian(const context& ctx, csr_view<const T, I> a) {
    return solvers::survey("info", sorted_matrix<T, I>(ctx, a, {}, ownership::borrow)).hermitian();
}

#define INSTANTIATE(T, I) template decltype(is_hermitian<T, I>) is_hermitian<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::faces
