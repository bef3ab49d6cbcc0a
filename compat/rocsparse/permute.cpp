// csrsort, and the two routines with which a program brings the values along.
#include "rocsparse/objects.hpp"
#include "trivet/csr2csc.hpp"

namespace trivet::compat {
namespace {

void check_shape(rocsparse_handle handle, int m, int n, int nnz) {
    NEED_HANDLE(handle);
    NEED_SIZE(m);
    NEED_SIZE(n);
    NEED_SIZE(nnz);
}

template <class T>
rocsparse_status gather(rocsparse_handle handle, int nnz, const T* y, T* val, const int* ind,
                        rocsparse_index_base base) {
    return rocsparse_call([&] {
        NEED_HANDLE(handle);
        NEED_ENUM(base, rocsparse_index_base_zero, rocsparse_index_base_one);
        NEED_SIZE(nnz);
        if (nnz == 0) return;
        NEED_POINTER(y);
        NEED_POINTER(val);
        NEED_POINTER(ind);
        faces::gather(handle->ctx(), nnz, y - base, ind, val);
    });
}

}  // namespace

extern "C" {

rocsparse_status rocsparse_create_identity_permutation(rocsparse_handle handle, int n, int* perm) {
    return rocsparse_call([&] {
        NEED_HANDLE(handle);
        NEED_SIZE(n);
        NEED_ARRAY(perm, n);
        faces::copy_indices<int>(handle->ctx(), n, nullptr, 0, perm);
    });
}

rocsparse_status rocsparse_csrsort_buffer_size(rocsparse_handle handle, int m, int n, int nnz, const int* ptr,
                                               const int* ind, size_t* size) {
    return rocsparse_csr2csc_buffer_size(handle, m, n, nnz, ptr, ind, rocsparse_action_symbolic, size);
}

// Transposing twice is the stable sort of every row. It moves values bit for bit, so `perm` travels as floats.
rocsparse_status rocsparse_csrsort(rocsparse_handle handle, int m, int n, int nnz, rocsparse_mat_descr descr,
                                   const int* ptr, int* ind, int* perm, void* scratch) {
    return rocsparse_call([&] {
        check_shape(handle, m, n, nnz);
        NEED_POINTER(descr);
        NEED_ARRAY(ptr, m);
        NEED_ARRAY(ind, nnz);
        NEED_ARRAY(scratch, nnz);
        if (m == 0 || n == 0 || nnz == 0) return;
        const context& ctx = handle->ctx();
        const auto transpose = [&](csr_view<const float, int> from, csr_view<float, int> to) {
            perm ? csr2csc(ctx, from, to) : csr2csc_pattern(ctx, from, to);
        };
        auto* const carried = reinterpret_cast<float*>(perm);
        auto columns = csr_matrix<float, int>::allocate(ctx, n, m, nnz);
        buffer<int> same_offsets(ctx, m + std::int64_t{1});
        transpose({m, n, nnz, ptr, ind, carried, descr->index_base}, columns.view());
        transpose(columns.cview(), {m, n, nnz, same_offsets.data(), ind, carried, descr->index_base});
    });
}

#define DEFINE(p, T, R)                                                                                        \
    rocsparse_status rocsparse_##p##gthr(rocsparse_handle handle, int nnz, const T* y, T* val, const int* ind, \
                                         rocsparse_index_base base) {                                          \
        return gather(handle, nnz, to_standard(y), to_standard(val), ind, base);                               \
    }
TRIVET_ROCSPARSE_PRECISIONS(DEFINE)

}  // extern "C"
}  // namespace trivet::compat
