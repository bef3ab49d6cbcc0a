// Csr2cscEx2 and csr2bsr. They keep nothing between calls, so either library may make each.
#include "cusparse/streams.hpp"
#include "trivet/csr2bsr.hpp"

namespace trivet::compat::cusparse {
namespace {

const context& context_for_conversion(cusparseHandle_t handle, int m, int n) {
    const settings now(handle);
    now.need_no_capture();
    need(m > 0 && n > 0, "a size is not positive");
    return passing_context(now);
}

cusparseStatus_t transpose(const call& c, cusparseHandle_t handle, int m, int n, int nnz, const void* val,
                           const int* ptr, const int* ind, void* csc_val, int* csc_ptr, int* csc_ind, cudaDataType type,
                           int action, int base, int alg, const void* buffer) {
    return c.take_or_pass([&] {
        const context& ctx = context_for_conversion(handle, m, n);
        need(nnz > 0, "a size is not positive");
        NEED_ENUM(action, CUSPARSE_ACTION_SYMBOLIC, CUSPARSE_ACTION_NUMERIC);
        NEED_ENUM(base, CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_INDEX_BASE_ONE);
        NEED_ENUM(alg, CUSPARSE_CSR2CSC_ALG1, CUSPARSE_CSR2CSC_ALG1);
        const bool numeric = action == CUSPARSE_ACTION_NUMERIC;
        need(ptr && ind && csc_ptr && csc_ind && buffer && ((val && csc_val) || !numeric), "an array is null");
        need(ptr != csc_ptr && ind != csc_ind && (val != csc_val || !numeric), "an output is also an input");
        with_scalar(scalar_type_of(type), [&]<class T>(T) {
            const csr_view<const T, int> a{m, n, nnz, ptr, ind, static_cast<const T*>(val), base};
            const csr_view<T, int> out{n, m, nnz, csc_ptr, csc_ind, static_cast<T*>(csc_val), base};
            numeric ? csr2csc(ctx, a, out) : csr2csc_pattern(ctx, a, out);
        });
    });
}

/// What both steps of csr2bsr check. Returns the matrix, and waits for the number of its entries.
template <class T>
csr_view<const T, int> matrix_to_block(const context& ctx, int dir, int m, int n, cusparseMatDescr_t descr,
                                       const T* val, const int* ptr, const int* ind, int block_dim) {
    NEED_ENUM(dir, CUSPARSE_DIRECTION_ROW, CUSPARSE_DIRECTION_COLUMN);
    need(block_dim > 1, "the blocks are not larger than 1");
    need(block_dim <= std::min(m, n), "the blocks are larger than the matrix");
    need(ptr && ind, "an array is null");
    const int base = base_of(descr), nnz = read_value(ctx, ptr + m) - base;
    need(nnz > 0, "the matrix has no entries");
    return {m, n, nnz, ptr, ind, val, base};
}

cusparseStatus_t count(const call& c, cusparseHandle_t handle, int dir, int m, int n, cusparseMatDescr_t descr,
                       const int* ptr, const int* ind, int block_dim, cusparseMatDescr_t bsr_descr, int* bsr_ptr,
                       int* nnzb) {
    return c.take_or_pass([&] {
        const context& ctx = context_for_conversion(handle, m, n);
        need(bsr_ptr && nnzb, "an array is null");
        const int base = base_of(bsr_descr);
        const auto a = matrix_to_block<float>(ctx, dir, m, n, descr, nullptr, ptr, ind, block_dim);
        const int blocks = count_blocks(ctx, a, block_dim, {bsr_ptr, blocks_for(m, block_dim) + 1}, base);
        ctx.copy(nnzb, &blocks, sizeof(blocks));
        ctx.synchronize();
    });
}

template <class V>
cusparseStatus_t to_blocks(const call& c, cusparseHandle_t handle, int dir, int m, int n, cusparseMatDescr_t descr,
                           const V* val, const int* ptr, const int* ind, int block_dim, cusparseMatDescr_t bsr_descr,
                           V* bsr_val, int* bsr_ptr, int* bsr_ind) {
    return c.take_or_pass([&] {
        const context& ctx = context_for_conversion(handle, m, n);
        need(val && bsr_val && bsr_ptr && bsr_ind, "an array is null");
        const int base = base_of(bsr_descr);
        const auto a = matrix_to_block<standard<V>>(ctx, dir, m, n, descr, to_standard(val), ptr, ind, block_dim);
        const std::int64_t mb = blocks_for(m, block_dim), blocks = std::int64_t{read_value(ctx, bsr_ptr + mb)} - base;
        need(blocks > 0 && blocks <= a.nnz, "the offsets of the blocks are not those of this matrix");
        const layout order = dir == CUSPARSE_DIRECTION_ROW ? layout::row_major : layout::column_major;
        csr2bsr(ctx, a,
                {mb, blocks_for(n, block_dim), blocks, block_dim, order, bsr_ptr, bsr_ind, to_standard(bsr_val), base},
                duplicates::keep_last);
    });
}

HANDLE(cusparseCsr2cscEx2, transpose)
HANDLE(cusparseXcsr2bsrNnz, count)
HANDLE(cusparseScsr2bsr, to_blocks)
HANDLE(cusparseDcsr2bsr, to_blocks)
HANDLE(cusparseCcsr2bsr, to_blocks)
HANDLE(cusparseZcsr2bsr, to_blocks)

}  // namespace
}  // namespace trivet::compat::cusparse
