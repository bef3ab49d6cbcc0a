// csr2bsr, bsr2csr, csr2csc and csr2dense.
#include "rocsparse/objects.hpp"
#include "trivet/csr2bsr.hpp"
#include "trivet/csr2csc.hpp"
#include "trivet/csr2dense.hpp"

namespace trivet::compat {
namespace {

/// The entries of a matrix, which these routines are not told. Waits.
std::int64_t count_entries(const context& ctx, const int* ptr, std::int64_t rows, rocsparse_mat_descr descr) {
    return std::int64_t{read_value(ctx, ptr + rows)} - descr->index_base;
}

/// Writes the offsets of a matrix without entries, if there is an array for them.
void write_empty(const context& ctx, int* ptr, std::int64_t rows, int base) {
    if (ptr) faces::update_vector<int>(ctx, faces::update_kind::fill, base, {}, {ptr, rows + 1});
}

void rebase(const context& ctx, const int* from, int* to, std::int64_t count, int shift) {
    faces::update_vector<int>(ctx, faces::update_kind::shift, shift, {from, count}, {to, count});
}

layout layout_of(rocsparse_direction dir) {
    return dir == rocsparse_direction_row ? layout::row_major : layout::column_major;
}

void check_shape(rocsparse_handle handle, rocsparse_direction dir, int m, int n) {
    NEED_HANDLE(handle);
    NEED_ENUM(dir, rocsparse_direction_row, rocsparse_direction_column);
    NEED_SIZE(m);
    NEED_SIZE(n);
}

void need_block(int block_dim) { insist(block_dim > 0, fault::size, "block_dim must be positive"); }

void need_sorted_descr(rocsparse_mat_descr descr) {
    NEED_POINTER(descr);
    need_sorted(descr);
}

void need_general_descr(rocsparse_mat_descr descr) {
    need_sorted_descr(descr);
    insist(descr->type == rocsparse_matrix_type_general, fault::unsupported, "the matrix type must be general");
}

/// An empty matrix may have neither array, but one alone is a mistake that needs no look at the offsets.
void need_both_or_neither(const void* val, const void* ind) {
    insist(!val == !ind, fault::pointer, "one of a matrix's values and indices is a null pointer");
}

template <class Void>
void need_entries(sparse_arrays<Void> a, std::int64_t count) {
    insist(count <= 0 || (a.val && a.ind), fault::pointer, "a matrix has entries, but its values or indices are null");
}

template <class T>
rocsparse_status to_blocks(rocsparse_handle handle, rocsparse_direction dir, int m, int n,
                           rocsparse_mat_descr csr_descr, input_arrays csr, int block_dim,
                           rocsparse_mat_descr bsr_descr, output_arrays bsr) {
    return rocsparse_call([&] {
        check_shape(handle, dir, m, n);
        need_sorted_descr(csr_descr);
        need_block(block_dim);
        need_sorted_descr(bsr_descr);
        NEED_ARRAY(bsr.ptr, m);
        if (m == 0 || n == 0) return;
        NEED_POINTER(csr.ptr);
        need_both_or_neither(csr.val, csr.ind);
        need_both_or_neither(bsr.val, bsr.ind);

        const context& ctx = handle->ctx();
        const int mb = blocks_for(m, block_dim), nb = blocks_for(n, block_dim), base = bsr_descr->index_base;
        const std::int64_t blocks = count_entries(ctx, bsr.ptr, mb, bsr_descr);
        if (blocks == 0) return;
        need_entries(bsr, blocks);
        const auto a = csr.view<const T>(m, n, count_entries(ctx, csr.ptr, m, csr_descr), csr_descr->index_base);
        need_entries(csr, a.nnz);
        if (block_dim > 1)
            return csr2bsr(
                ctx, a, {mb, nb, blocks, block_dim, layout_of(dir), bsr.ptr, bsr.ind, static_cast<T*>(bsr.val), base},
                duplicates::keep_last);
        // Blocks of 1 are a copy, which keeps duplicates.
        insist(blocks == a.nnz && blocks > 0, fault::value, "bsr_ptr is not what csr2bsr_nnz wrote for this matrix");
        rebase(ctx, a.indices, bsr.ind, a.nnz, base - a.base);
        ctx.copy(bsr.val, a.values, a.nnz * sizeof(T));
    });
}

template <class T>
rocsparse_status from_blocks(rocsparse_handle handle, rocsparse_direction dir, int mb, int nb,
                             rocsparse_mat_descr bsr_descr, input_arrays bsr, int block_dim,
                             rocsparse_mat_descr csr_descr, output_arrays csr) {
    return rocsparse_call([&] {
        check_shape(handle, dir, mb, nb);
        need_general_descr(bsr_descr);
        NEED_ARRAY(bsr.ptr, mb);
        need_block(block_dim);
        need_general_descr(csr_descr);
        NEED_ARRAY(csr.ptr, mb);
        const std::int64_t m = std::int64_t{mb} * block_dim, n = std::int64_t{nb} * block_dim;
        insist(m <= INT32_MAX && n <= INT32_MAX, fault::size, "the CSR matrix is too large for 32-bit indices");

        const context& ctx = handle->ctx();
        const std::int64_t blocks = m > 0 && n > 0 ? count_entries(ctx, bsr.ptr, mb, bsr_descr) : 0;
        if (blocks == 0) return write_empty(ctx, csr.ptr, m, csr_descr->index_base);
        need_entries(bsr, blocks);
        need_entries(csr, blocks);
        const block_shape block(block_dim);
        insist(blocks > 0 && blocks <= INT32_MAX / block.size(), fault::size,
               "the CSR matrix has too many entries for 32-bit indices");
        const bsr_view<const T, int> a{mb,
                                       nb,
                                       blocks,
                                       block,
                                       layout_of(dir),
                                       bsr.ptr,
                                       bsr.ind,
                                       static_cast<const T*>(bsr.val),
                                       bsr_descr->index_base};
        bsr2csr(ctx, a, csr.view<T>(m, n, blocks * block.size(), csr_descr->index_base));
    });
}

template <class T>
rocsparse_status to_dense(rocsparse_handle handle, int m, int n, rocsparse_mat_descr descr, input_arrays csr, T* dense,
                          int ld) {
    return rocsparse_call([&] {
        NEED_HANDLE(handle);
        NEED_POINTER(descr);
        NEED_SIZE(m);
        NEED_SIZE(n);
        insist(ld >= m, fault::size, "ld is less than m");
        if (m == 0 || n == 0) return;
        need_general_descr(descr);
        NEED_POINTER(csr.ptr);
        NEED_POINTER(dense);
        need_both_or_neither(csr.val, csr.ind);
        const auto a = csr.view<const T>(m, n, count_entries(handle->ctx(), csr.ptr, m, descr), descr->index_base);
        need_entries(csr, a.nnz);
        csr2dense(handle->ctx(), a, {dense, m, n, ld});
    });
}

/// What csr2csc and its size query check first.
void check_pattern(rocsparse_handle handle, int m, int n, int nnz, const int* ptr, const int* ind) {
    check_shape(handle, rocsparse_direction_row, m, n);
    NEED_SIZE(nnz);
    NEED_ARRAY(ptr, m);
    NEED_ARRAY(ind, nnz);
}

}  // namespace

template <class T>
rocsparse_status transpose(rocsparse_handle handle, int m, int n, int nnz, input_arrays csr, output_arrays csc,
                           rocsparse_action action, rocsparse_index_base base, const void* buffer) {
    return rocsparse_call([&] {
        check_pattern(handle, m, n, nnz, csr.ptr, csr.ind);
        NEED_ARRAY(csc.ind, nnz);
        NEED_ARRAY(csc.ptr, n);
        NEED_ENUM(action, rocsparse_action_symbolic, rocsparse_action_numeric);
        NEED_ENUM(base, rocsparse_index_base_zero, rocsparse_index_base_one);
        if (action == rocsparse_action_numeric) {
            need_entries(csr, nnz);
            need_entries(csc, nnz);
        }
        const context& ctx = handle->ctx();
        if (nnz == 0) return write_empty(ctx, csc.ptr, n, base);
        if (m == 0 || n == 0) return;
        NEED_POINTER(buffer);

        using carrier = std::conditional_t<scalar<T>, T, float>;  // where only the pattern is read, any type will do
        const auto a = csr.view<const carrier>(m, n, nnz, base);
        const auto out = csc.view<carrier>(n, m, nnz, base);
        if (action == rocsparse_action_symbolic)
            csr2csc_pattern(ctx, a, out);
        else if constexpr (scalar<T>)
            csr2csc(ctx, a, out);
        else
            csr2csc_plan(ctx, a, out).apply<T>({static_cast<const T*>(csr.val), nnz}, {static_cast<T*>(csc.val), nnz});
    });
}

#define INSTANTIATE(p, T, R) template decltype(transpose<standard<T>>) transpose<standard<T>>;
TRIVET_ROCSPARSE_PRECISIONS(INSTANTIATE)
template decltype(transpose<std::int8_t>) transpose<std::int8_t>;

extern "C" {

rocsparse_status rocsparse_csr2bsr_nnz(rocsparse_handle handle, rocsparse_direction dir, int m, int n,
                                       rocsparse_mat_descr csr_descr, const int* ptr, const int* ind, int block_dim,
                                       rocsparse_mat_descr bsr_descr, int* bsr_ptr, int* nnzb) {
    return rocsparse_call([&] {
        check_shape(handle, dir, m, n);
        need_block(block_dim);
        const context& ctx = handle->ctx();
        const std::int64_t mb = blocks_for(m, block_dim);
        if (m == 0 || n == 0) {
            if (bsr_ptr) NEED_POINTER(bsr_descr);
            write_empty(ctx, bsr_ptr, mb, rocsparse_get_mat_index_base(bsr_descr));
            if (nnzb) handle->store(nnzb, 0);
            return;
        }
        need_sorted_descr(csr_descr);
        need_sorted_descr(bsr_descr);
        NEED_POINTER(ptr);
        NEED_POINTER(bsr_ptr);
        NEED_POINTER(nnzb);
        const csr_view<const float, int> a{
            m, n, count_entries(ctx, ptr, m, csr_descr), ptr, ind, nullptr, csr_descr->index_base};
        NEED_ARRAY(ind, a.nnz);
        std::int64_t blocks = a.nnz;
        if (block_dim > 1)
            blocks = count_blocks(ctx, a, block_dim, {bsr_ptr, mb + 1}, bsr_descr->index_base);
        else
            rebase(ctx, ptr, bsr_ptr, mb + 1, bsr_descr->index_base - a.base);
        handle->store(nnzb, static_cast<int>(blocks));
    });
}

rocsparse_status rocsparse_csr2csc_buffer_size(rocsparse_handle handle, int m, int n, int nnz, const int* ptr,
                                               const int* ind, rocsparse_action action, size_t* size) {
    return rocsparse_call([&] {
        check_pattern(handle, m, n, nnz, ptr, ind);
        NEED_ENUM(action, rocsparse_action_symbolic, rocsparse_action_numeric);
        answer(size, m > 0 && n > 0 && nnz > 0 ? token_buffer_bytes : 0);
    });
}

#define DEFINE(p, T, R)                                                                                                \
    rocsparse_status rocsparse_##p##csr2bsr(rocsparse_handle handle, rocsparse_direction dir, int m, int n,            \
                                            rocsparse_mat_descr csr_descr, const T* val, const int* ptr,               \
                                            const int* ind, int block_dim, rocsparse_mat_descr bsr_descr, T* bsr_val,  \
                                            int* bsr_ptr, int* bsr_ind) {                                              \
        return to_blocks<standard<T>>(handle, dir, m, n, csr_descr, {val, ptr, ind}, block_dim, bsr_descr,             \
                                      {bsr_val, bsr_ptr, bsr_ind});                                                    \
    }                                                                                                                  \
    rocsparse_status rocsparse_##p##bsr2csr(rocsparse_handle handle, rocsparse_direction dir, int mb, int nb,          \
                                            rocsparse_mat_descr bsr_descr, const T* bsr_val, const int* bsr_ptr,       \
                                            const int* bsr_ind, int block_dim, rocsparse_mat_descr csr_descr, T* val,  \
                                            int* ptr, int* ind) {                                                      \
        return from_blocks<standard<T>>(handle, dir, mb, nb, bsr_descr, {bsr_val, bsr_ptr, bsr_ind}, block_dim,        \
                                        csr_descr, {val, ptr, ind});                                                   \
    }                                                                                                                  \
    rocsparse_status rocsparse_##p##csr2csc(                                                                           \
        rocsparse_handle handle, int m, int n, int nnz, const T* val, const int* ptr, const int* ind, T* csc_val,      \
        int* csc_row_ind, int* csc_col_ptr, rocsparse_action action, rocsparse_index_base base, void* buffer) {        \
        return transpose<standard<T>>(handle, m, n, nnz, {val, ptr, ind}, {csc_val, csc_col_ptr, csc_row_ind}, action, \
                                      base, buffer);                                                                   \
    }                                                                                                                  \
    rocsparse_status rocsparse_##p##csr2dense(rocsparse_handle handle, int m, int n, rocsparse_mat_descr descr,        \
                                              const T* val, const int* ptr, const int* ind, T* dense, int ld) {        \
        return to_dense(handle, m, n, descr, {val, ptr, ind}, to_standard(dense), ld);                                 \
    }
TRIVET_ROCSPARSE_PRECISIONS(DEFINE)

}  // extern "C"
}  // namespace trivet::compat
