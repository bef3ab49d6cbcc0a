#include "matrix/gram_schmidt.hpp"

#include <algorithm>

#include "gpu/dense/gram_schmidt.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/gemv.hpp"

namespace trivet {

using std::int64_t;

template <class T>
using fused = gpu::gram_schmidt<core::native<T>>;

template <scalar T>
gram_schmidt<T>::gram_schmidt(const context& ctx, int64_t most_columns)
    : ctx_(ctx),
      coefficients_(ctx, most_columns + 2),
      workspace_(ctx,
                 ctx.is_gpu() ? fused<T>::workspace_size(std::min<int64_t>(most_columns, fused<T>::most_columns)) : 0),
      add_(ctx) {
    if (ctx.is_gpu()) ctx.fill_bytes(workspace_.data(), 0, sizeof(double));
}

template <scalar T>
void gram_schmidt<T>::take_off(matrix_view<const T> q, vector_view<T> w, T* coefficients) {
    if (q.cols == 0) return;
    const vector_view<T> h(coefficients, q.cols);
    gemv<T>(ctx_, op::conjugate_transpose, 1, q, w, 0, h);
    gemv<T>(ctx_, op::none, -1, q, h, 1, w);
}

template <scalar T>
void gram_schmidt<T>::orthonormalise(matrix_view<T> q, int64_t near, core::lanczos_entry* entry) {
    using V = core::native<T>;
    const int64_t j = q.cols - 1;
    const auto in_one_call = [&]<class Backend>(const Backend& on) {
        if constexpr (std::is_same_v<Backend, gpu::backend>)
            gpu::orthonormalise(
                on, fused<T>{core::to_native(q.data), q.rows, q.ld, int(j), int(near), entry, workspace_.data()});
        return on.is_gpu();
    };
    if (j <= fused<T>::most_columns && dispatch(ctx_, in_one_call)) return;
    const vector_view<T> w = q.column(j);
    T* full = coefficients_.data() + 2;
    take_off(q.block(0, j - near, q.rows, near), w, full - near);
    take_off(q.block(0, 0, q.rows, j), w, full);
    add_(q.rows,
         core::lanczos_norm<V>{core::to_native(w.data), core::to_native(full - 1), core::to_native(full), j, entry});
    run(ctx_, q.rows, core::lanczos_normalise<V>{entry, core::to_native(w.data)});
}

#define INSTANTIATE(T) template class gram_schmidt<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet
