// csrmm and bsrmm.
#include "common/generic.hpp"
#include "rocsparse/objects.hpp"

namespace trivet::compat {
namespace {

struct product_arguments {
    rocsparse_handle handle;
    rocsparse_operation trans, trans_b;
    int m, n, k, nnz;
    rocsparse_mat_descr descr;
    input_arrays arrays;
    block_arguments blocks = {};
};

template <class T>
rocsparse_status multiply_columns(const product_arguments& a, const T* alpha, const T* b, int ldb, const T* beta, T* c,
                                  int ldc) {
    return rocsparse_call([&] {
        const auto& [handle, trans, trans_b, m, n, k, nnz, descr, arrays, blocks] = a;
        const auto& [val, ptr, ind] = arrays;
        NEED_HANDLE(handle);
        NEED_POINTER(descr);
        blocks.check_direction();
        const op on_a = operation_of(trans), on_b = operation_of(trans_b);
        insist(!blocks.given || (on_a == op::none && on_b != op::conjugate_transpose), fault::unsupported,
               "bsrmm neither transposes A nor conjugates B");
        need_general(descr);
        need_sorted(descr);
        NEED_SIZE(m);
        NEED_SIZE(n);
        NEED_SIZE(k);
        NEED_SIZE(nnz);
        blocks.check_size();
        const std::int64_t inputs = std::int64_t{on_a == op::none ? k : m} * blocks.size,
                           outputs = std::int64_t{on_a == op::none ? m : k} * blocks.size;
        if (outputs == 0 || n == 0) return;
        insist(ldb >= (on_b == op::none ? inputs : n), fault::size, "ldb is less than the rows of B");
        insist(ldc >= outputs, fault::size, "ldc is less than the rows of C");
        NEED_POINTER(alpha);
        NEED_POINTER(beta);
        NEED_ARRAY(val, nnz);
        NEED_ARRAY(ptr, m);
        NEED_ARRAY(ind, nnz);
        NEED_ARRAY(b, inputs);
        NEED_POINTER(c);
        multiply_dense<T>(handle->ctx(), on_a, handle->factor_at(alpha),
                          blocks.of(arrays.view<const T>(m, k, nnz, descr->index_base)),
                          on_b == op::conjugate_transpose,
                          {b, inputs, n, std::max(ldb, 1), on_b == op::none ? layout::column_major : layout::row_major},
                          handle->factor_at(beta), {c, outputs, n, ldc});
    });
}

}  // namespace

#define DENSE to_standard(alpha), to_standard(b), ldb, to_standard(beta), to_standard(c), ldc
#define DEFINE(p, T, R)                                                                                                \
    rocsparse_status rocsparse_##p##csrmm(rocsparse_handle handle, rocsparse_operation trans,                          \
                                          rocsparse_operation trans_b, int m, int n, int k, int nnz, const T* alpha,   \
                                          rocsparse_mat_descr descr, const T* val, const int* ptr, const int* ind,     \
                                          const T* b, int ldb, const T* beta, T* c, int ldc) {                         \
        return multiply_columns({handle, trans, trans_b, m, n, k, nnz, descr, {val, ptr, ind}}, DENSE);                \
    }                                                                                                                  \
    rocsparse_status rocsparse_##p##bsrmm(rocsparse_handle handle, rocsparse_direction dir, rocsparse_operation trans, \
                                          rocsparse_operation trans_b, int mb, int n, int kb, int nnzb,                \
                                          const T* alpha, TRIVET_ROCSPARSE_BSR(const T), const T* b, int ldb,          \
                                          const T* beta, T* c, int ldc) {                                              \
        return multiply_columns(                                                                                       \
            {handle, trans, trans_b, mb, n, kb, nnzb, descr, {val, ptr, ind}, {true, dir, block_dim}}, DENSE);         \
    }

extern "C" {
TRIVET_ROCSPARSE_PRECISIONS(DEFINE)
}

}  // namespace trivet::compat
