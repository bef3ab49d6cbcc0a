#include "cpu/convert/bsr2csr.hpp"

#include "core/scalar.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::cpu {

template <class V, class I>
void expand_blocks(const backend& cpu, bsr_view<const V, I> a, csr_view<V, I> out) {
    const int height = a.block.rows, width = a.block.cols;
#pragma omp parallel for schedule(guided, 16) num_threads(cpu.team_for(out.nnz + out.rows, 1 << 15))
    for (std::int64_t i = 0; i < a.block_rows; ++i) {
        const std::int64_t begin = a.offsets[i] - a.base, end = a.offsets[i + 1] - a.base;
        std::int64_t to = begin * a.block.size();
        for (int r = 0; r < height; ++r) {
            out.offsets[i * height + r] = to + out.base;
            for (std::int64_t p = begin; p < end; ++p) {
                const matrix_view<const V> block{a.values + p * a.block.size(), height, width,
                                                 a.order == layout::row_major ? width : height, a.order};
                for (int c = 0; c < width; ++c, ++to) {
                    out.indices[to] = (a.indices[p] - a.base) * width + c + out.base;
                    out.values[to] = block(r, c);
                }
            }
        }
    }
    out.offsets[out.rows] = out.nnz + out.base;
}

#define INSTANTIATE(T, I) template decltype(expand_blocks<core::native<T>, I>) expand_blocks<core::native<T>, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::cpu
