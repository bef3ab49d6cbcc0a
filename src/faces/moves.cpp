#include "core/matrix/selection_steps.hpp"
#include "faces/internal.hpp"
#include "matrix/runner.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::faces {

template <sparse_index From, sparse_index To>
void copy_indices(const context& ctx, std::int64_t count, const From* from, int shift, To* to) {
    run(ctx, count, core::copy_indices<From, To>{from, shift, to});
}

template <scalar T>
void gather(const context& ctx, std::int64_t count, const T* from, const std::int32_t* places, T* to) {
    using step = core::gather_values<core::native<T>, std::int32_t>;
    run(ctx, count, step{{core::to_native(from), 0}, places, core::to_native(to)});
}

template <scalar T>
void conjugate(const context& ctx, vector_view<const T> x, vector_view<T> y) {
    using V = core::native<T>;
    run(ctx, y.size, core::convert_values<V, V>{core::to_native(x), core::to_native(y), true});
}

#define INSTANTIATE_INDEX(I)                                                        \
    template decltype(copy_indices<I, std::int32_t>) copy_indices<I, std::int32_t>; \
    template decltype(copy_indices<I, std::int64_t>) copy_indices<I, std::int64_t>;
TRIVET_FOR_EACH_INDEX(INSTANTIATE_INDEX)

#define INSTANTIATE(T)                      \
    template decltype(gather<T>) gather<T>; \
    template decltype(conjugate<T>) conjugate<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::faces
