#include "core/pattern.hpp"
#include "gpu/collectives.cuh"
#include "gpu/convert/csr2dense.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {
namespace {

template <class V>
__global__ void clear(matrix_view<V> lines) {
    if (const std::int64_t e = thread_index(); e < lines.rows * lines.cols)
        lines(e / lines.cols, e % lines.cols) = V{0};
}

/// A warp a row.
template <class V, class I>
__global__ void spread_rows(core::pattern<I> a, const V* values, matrix_view<V> out, std::int64_t first_row,
                            std::int64_t first_col) {
    const std::int64_t i = thread_index() / warp_size;
    if (i >= out.rows) return;
    combine_row(values, a.begin(first_row + i), a.end(first_row + i), duplicates::sum, [&](std::int64_t k) {
        const std::int64_t j = a.column(k) - first_col;
        return j >= 0 && j < out.cols ? &out(i, j) : nullptr;
    });
}

}  // namespace

template <class V, class I>
void fill_dense(const backend& gpu, csr_view<const V, I> a, matrix_view<V> out, std::int64_t first_row,
                std::int64_t first_col) {
    launch(gpu, clear<V>, threads_for(out.rows * out.cols), out.order == layout::row_major ? out : out.transposed());
    launch(gpu, spread_rows<V, I>, threads_for(out.rows * warp_size), core::pattern_of(a), a.values, out, first_row,
           first_col);
}

#define INSTANTIATE(T, I) template decltype(fill_dense<core::native<T>, I>) fill_dense<core::native<T>, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
