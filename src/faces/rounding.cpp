#include "matrix/rounding.hpp"

#include "faces/internal.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::faces {

template <scalar T>
basic_preconditioner<T>& for_own_solvers(basic_preconditioner<T>& m) {
    return *trivet::for_own_solvers<T>(&m);
}

#define INSTANTIATE(T) template decltype(for_own_solvers<T>) for_own_solvers<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::faces
