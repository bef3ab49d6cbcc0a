// Checks that the triangular solves and the solvers share.
#pragma once

#include "runtime/checks.hpp"

#include "trivet/csr2bsr.hpp"

namespace trivet {

template <class T, class I>
void check_square(std::string_view routine, csr_view<T, I> a) {
    check_csr(routine, "A", a);
    require(a.rows == a.cols, routine, "A is {} x {}, but must be a square matrix", a.rows, a.cols);
    if (constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max() - 1; a.rows > most)
        fail(errc::too_large, routine, "A has {} rows; the limit is {}", a.rows, most);
}

/// Returns the pattern of the blocks, with their values.
template <class T, class I>
csr_view<T, I> check_square(std::string_view routine, bsr_view<T, I> a) {
    const csr_view<T, I> blocks{a.block_rows, a.block_cols, a.blocks, a.offsets, a.indices, a.values, a.base};
    require(a.block.rows > 0 && a.block.rows == a.block.cols, routine,
            "the blocks are {} x {}, but must be square, and not empty", a.block.rows, a.block.cols);
    check_square(routine, blocks);
    if (a.block.rows == 1) return blocks;
    if (a.blocks > std::numeric_limits<I>::max() / a.block.size())
        fail(errc::too_large, routine, "A has {} blocks of {} values, too many for its index type", a.blocks,
             a.block.size());
    check_square(routine, csr_view<T, I>{a.block_rows * a.block.rows, a.block_rows * a.block.rows, 0, a.offsets,
                                         a.indices, a.values, a.base});
    return blocks;
}

template <class T>
void check_update(std::string_view routine, vector_view<T> values, std::int64_t nnz, op analysed, op wanted) {
    check_vector(routine, "values", values, nnz, "entries");
    require((analysed == op::none) == (wanted == op::none), routine,
            "the plan was analysed {} a transpose; make another plan for this operation",
            analysed == op::none ? "without" : "with");
}

}  // namespace trivet
