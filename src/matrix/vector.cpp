#include "matrix/vector.hpp"

#include "cpu/dense/vector.hpp"
#include "gpu/dense/vector.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {

template <class T>
void update_vector(const context& ctx, core::update_kind kind, in<T> alpha, in_vector<T> x, vector_view<T> y) {
    const core::vector_update<core::native<T>> update{kind, *core::to_native(&alpha), core::to_native(x),
                                                      core::to_native(y)};
    dispatch(ctx, [&](const auto& backend) { update_vector(backend, update); });
}

template <scalar T>
real_of<T> norm2(const context& ctx, vector_view<const T> x) {
    core::sum_of_squares total{};
    for (const auto& part :
         dispatch(ctx, [&](const auto& backend) { return partial_squares(backend, core::to_native(x)); }))
        total.merge(part);
    return static_cast<real_of<T>>(total.root());
}

#define INSTANTIATE(T)                                    \
    template decltype(update_vector<T>) update_vector<T>; \
    template decltype(norm2<T>) norm2<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)
template decltype(update_vector<std::int32_t>) update_vector<std::int32_t>;

}  // namespace trivet
