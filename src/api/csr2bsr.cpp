#include "trivet/csr2bsr.hpp"

#include "cpu/convert/bsr2csr.hpp"
#include "cpu/convert/csr2bsr.hpp"
#include "gpu/convert/bsr2csr.hpp"
#include "gpu/convert/csr2bsr.hpp"
#include "runtime/checks.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {
namespace {

void check_block(std::string_view routine, block_shape block) {
    require(block.rows > 0 && block.cols > 0, routine, "blocks are {} x {}; both sizes must be positive", block.rows,
            block.cols);
}

/// count * each, where that is an I.
template <class I>
std::int64_t product(std::string_view routine, std::int64_t count, std::int64_t each, std::string_view of) {
    if (count > std::numeric_limits<I>::max() / each)
        fail(errc::too_large, routine, "the result has {} x {} {}, too many for {}-bit indices", count, each, of,
             8 * sizeof(I));
    return count * each;
}

template <class T, class I>
void check_bsr(std::string_view routine, std::string_view name, bsr_view<T, I> a) {
    check_block(routine, a.block);
    check_csr(routine, name,
              csr_view<T, I>{a.block_rows, a.block_cols, a.blocks, a.offsets, a.indices, a.values, a.base});
}

/// The sizes of `a` as a CSR matrix, without arrays.
template <class T, class I>
csr_view<T, I> expanded(bsr_view<const T, I> a) {
    check_bsr("bsr2csr", "A", a);
    return {product<I>("bsr2csr", a.block_rows, a.block.rows, "rows"),
            product<I>("bsr2csr", a.block_cols, a.block.cols, "columns"),
            product<I>("bsr2csr", a.blocks, a.block.size(), "entries")};
}

template <class T, class I>
bsr_view<core::native<T>, I> to_native(bsr_view<T, I> a) {
    return {a.block_rows, a.block_cols, a.blocks, a.block, a.order, a.offsets, a.indices, core::to_native(a.values),
            a.base};
}

template <class T, class I>
std::int64_t checked_block_rows(std::string_view routine, csr_view<const T, I> a, block_shape block, bool with_values) {
    check_csr(routine, "A", a, with_values);
    check_block(routine, block);
    return core::ceil_div(a.rows, block.rows);
}

}  // namespace

template <scalar T, sparse_index I>
std::int64_t count_blocks(const context& ctx, csr_view<const T, I> a, block_shape block, in<vector_view<I>> offsets,
                          int base) {
    constexpr std::string_view routine = "count_blocks";
    const std::int64_t block_rows = checked_block_rows(routine, a, block, false);
    check_vector(routine, "offsets", offsets, block_rows + 1, "bounds of block rows");
    require(offsets.stride == 1, routine, "offsets has stride {}; it must be 1", offsets.stride);
    csr_view<const T, I> rebased = a;  // the result may have as many blocks as `a` has entries
    rebased.base = base;
    check_csr(routine, "the output", rebased, false);
    return dispatch(
        ctx, [&](const auto& device) { return block_offsets(device, core::pattern_of(a), block, offsets.data, base); });
}

template <scalar T, sparse_index I>
std::int64_t count_blocks(const context& ctx, csr_view<const T, I> a, block_shape block) {
    buffer<I> offsets(ctx, checked_block_rows("count_blocks", a, block, false) + 1);
    return count_blocks(ctx, a, block, offsets.view(), 0);
}

template <scalar T, sparse_index I>
void csr2bsr(const context& ctx, csr_view<const T, I> a, in<bsr_view<T, I>> out, duplicates rule) {
    const std::int64_t block_rows = checked_block_rows("csr2bsr", a, out.block, true);
    const std::int64_t block_cols = core::ceil_div(a.cols, out.block.cols);
    check_bsr("csr2bsr", "the output", out);
    require(out.block_rows == block_rows && out.block_cols == block_cols, "csr2bsr",
            "the output is {} x {} blocks, but the result is {} x {}", out.block_rows, out.block_cols, block_rows,
            block_cols);
    require(out.blocks > 0 || a.nnz == 0, "csr2bsr", "the output has no blocks; take their number from count_blocks");
    if (a.nnz > 0)
        dispatch(ctx, [&](const auto& device) { fill_blocks(device, core::to_native(a), to_native(out), rule); });
}

template <scalar T, sparse_index I>
bsr_matrix<T, I> csr2bsr(const context& ctx, csr_view<const T, I> a, block_shape block, layout order) {
    const std::int64_t block_rows = checked_block_rows("csr2bsr", a, block, true);
    buffer<I> offsets(ctx, block_rows + 1);
    const std::int64_t blocks = count_blocks(ctx, a, block, offsets.view(), a.base);
    bsr_matrix<T, I> result{block_rows,
                            core::ceil_div(a.cols, block.cols),
                            block,
                            order,
                            std::move(offsets),
                            buffer<I>(ctx, blocks),
                            buffer<T>(ctx, product<std::int64_t>("csr2bsr", blocks, block.size(), "values")),
                            a.base};
    csr2bsr(ctx, a, result.view());
    return result;
}

template <scalar T, sparse_index I>
void bsr2csr(const context& ctx, bsr_view<const T, I> a, in<csr_view<T, I>> out) {
    const csr_view<T, I> sizes = expanded(a);
    check_result("bsr2csr", out, sizes.rows, sizes.cols, sizes.nnz);
    if (out.offsets)
        dispatch(ctx, [&](const auto& device) { expand_blocks(device, to_native(a), core::to_native(out)); });
}

template <scalar T, sparse_index I>
csr_matrix<T, I> bsr2csr(const context& ctx, bsr_view<const T, I> a) {
    const csr_view<T, I> sizes = expanded(a);
    auto result = csr_matrix<T, I>::allocate(ctx, sizes.rows, sizes.cols, sizes.nnz, a.base);
    bsr2csr(ctx, a, result.view());
    return result;
}

#define INSTANTIATE(T, I)                                                                                             \
    template std::int64_t count_blocks<T, I>(const context&, csr_view<const T, I>, block_shape);                      \
    template std::int64_t count_blocks<T, I>(const context&, csr_view<const T, I>, block_shape, vector_view<I>, int); \
    template void csr2bsr<T, I>(const context&, csr_view<const T, I>, bsr_view<T, I>, duplicates);                    \
    template bsr_matrix<T, I> csr2bsr<T, I>(const context&, csr_view<const T, I>, block_shape, layout);               \
    template void bsr2csr<T, I>(const context&, bsr_view<const T, I>, csr_view<T, I>);                                \
    template csr_matrix<T, I> bsr2csr<T, I>(const context&, bsr_view<const T, I>);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
