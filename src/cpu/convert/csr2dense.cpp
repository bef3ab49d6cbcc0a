#include "cpu/convert/csr2dense.hpp"

#include <algorithm>

#include "core/pattern.hpp"
#include "cpu/convert/duplicates.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::cpu {

template <class V, class I>
void fill_dense(const backend& cpu, csr_view<const V, I> a, matrix_view<V> out, std::int64_t first_row,
                std::int64_t first_col) {
    const matrix_view<V> lines = out.order == layout::row_major ? out : out.transposed();
    const core::pattern<I> pattern = core::pattern_of(a);
#pragma omp parallel num_threads(cpu.team_for(out.rows* out.cols, 1 << 16))
    {
#pragma omp for
        for (std::int64_t i = 0; i < lines.rows; ++i) std::fill_n(&lines(i, 0), lines.cols, V{0});
#pragma omp for
        for (std::int64_t i = 0; i < out.rows; ++i)
            combine_row(a.values, pattern.begin(first_row + i), pattern.end(first_row + i), duplicates::sum,
                        [&](std::int64_t k) {
                            const std::int64_t j = pattern.column(k) - first_col;
                            return j >= 0 && j < out.cols ? &out(i, j) : nullptr;
                        });
    }
}

#define INSTANTIATE(T, I) template decltype(fill_dense<core::native<T>, I>) fill_dense<core::native<T>, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::cpu
