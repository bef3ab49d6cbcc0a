// csrmv, bsrmv and coomv. The values may change between calls, so an analysis would save nothing, and only checks.
#include "trivet/spmv.hpp"

#include "common/generic.hpp"
#include "rocsparse/objects.hpp"
#include "trivet/gemv.hpp"

namespace trivet::compat {
namespace {

struct product_arguments {
    rocsparse_handle handle;
    rocsparse_operation trans;
    int m, n, nnz;
    rocsparse_mat_descr descr;
    input_arrays arrays;

    void check_sizes() const {
        NEED_SIZE(m);
        NEED_SIZE(n);
        NEED_SIZE(nnz);
    }
    void check_arrays() const {
        const auto& [val, ptr, ind] = arrays;
        NEED_ARRAY(val, nnz);
        NEED_ARRAY(ptr, m);
        NEED_ARRAY(ind, nnz);
    }
    /// `alpha` is checked between the others.
    void check_csr(const void* alpha) const {
        NEED_HANDLE(handle);
        NEED_ENUM(trans, rocsparse_operation_none, rocsparse_operation_conjugate_transpose);
        check_sizes();
        NEED_POINTER(alpha);
        NEED_POINTER(descr);
        insist(descr->type != rocsparse_matrix_type_hermitian, fault::unsupported,
               "the matrix type cannot be hermitian");
        insist(descr->type == rocsparse_matrix_type_general || m == n, fault::size, "this matrix type needs m = n");
        need_sorted(descr);
        check_arrays();
    }
    void check_bsr(rocsparse_direction dir, int block_dim) const {
        NEED_HANDLE(handle);
        NEED_POINTER(descr);
        NEED_ENUM(dir, rocsparse_direction_row, rocsparse_direction_column);
        NEED_ENUM(trans, rocsparse_operation_none, rocsparse_operation_conjugate_transpose);
        insist(trans == rocsparse_operation_none, fault::unsupported, "bsrmv does not transpose");
        need_general(descr);
        check_sizes();
        insist(block_dim > 0, fault::size, "block_dim is not positive");
    }
};

template <class T>
rocsparse_status csrmv(const product_arguments& a, const T* alpha, const T* x, const T* beta, T* y) {
    return rocsparse_call([&] {
        a.check_csr(alpha);
        const auto operation = static_cast<op>(a.trans - rocsparse_operation_none);
        const int inputs = operation == op::none ? a.n : a.m, outputs = operation == op::none ? a.m : a.n;
        NEED_ARRAY(x, inputs);
        NEED_POINTER(beta);
        NEED_ARRAY(y, outputs);
        const auto matrix = a.arrays.view<const T>(a.m, a.n, a.nnz, a.descr->index_base);
        const auto scale = a.handle->factor_at(alpha), keep = a.handle->factor_at(beta);
        if (a.descr->type == rocsparse_matrix_type_symmetric)
            faces::symmetric_spmv<T>(a.handle->ctx(), operation == op::conjugate_transpose, scale, matrix, {x, inputs},
                                     keep, {y, outputs});
        else
            spmv(a.handle->ctx(), operation, scale, matrix, {x, inputs}, keep, {y, outputs});
    });
}

template <class T>
rocsparse_status bsrmv(const product_arguments& a, rocsparse_direction dir, int block_dim, const T* alpha, const T* x,
                       const T* beta, T* y) {
    return rocsparse_call([&] {
        a.check_bsr(dir, block_dim);
        const std::int64_t rows = std::int64_t{a.m} * block_dim, cols = std::int64_t{a.n} * block_dim;
        if (rows == 0) return;
        if (cols == 0) {
            NEED_POINTER(beta);
            NEED_POINTER(y);
            return gemv<T>(a.handle->ctx(), op::none, 0, {nullptr, rows, 0, rows}, {}, a.handle->factor_at(beta),
                           {y, rows});
        }
        NEED_POINTER(alpha);
        NEED_POINTER(beta);
        a.check_arrays();
        NEED_POINTER(x);
        NEED_POINTER(y);
        const auto matrix =
            block_arguments{true, dir, block_dim}.of(a.arrays.view<const T>(a.m, a.n, a.nnz, a.descr->index_base));
        spmv(a.handle->ctx(), op::none, a.handle->factor_at(alpha), matrix, {x, cols}, a.handle->factor_at(beta),
             {y, rows});
    });
}

/// The array of rows stands in the place of the offsets.
template <class T>
rocsparse_status coomv(const product_arguments& a, const T* alpha, const T* x, const T* beta, T* y) {
    return rocsparse_call([&] {
        const auto& [handle, trans, m, n, nnz, descr, arrays] = a;
        const auto& [val, row_ind, ind] = arrays;
        NEED_HANDLE(handle);
        NEED_POINTER(descr);
        const op operation = operation_of(trans);
        need_general(descr);
        need_sorted(descr);
        a.check_sizes();
        const int inputs = operation == op::none ? n : m, outputs = operation == op::none ? m : n;
        if (outputs == 0) return;
        NEED_POINTER(alpha);
        NEED_POINTER(beta);
        NEED_ARRAY(val, nnz);
        NEED_ARRAY(row_ind, nnz);
        NEED_ARRAY(ind, nnz);
        NEED_ARRAY(x, inputs);
        NEED_POINTER(y);
        const sparse_shape shape{true,
                                 m,
                                 n,
                                 nnz,
                                 index_type::int32,
                                 index_type::int32,
                                 descr->index_base,
                                 scalar_type_for<T>,
                                 uplo::lower,
                                 diag::stored};
        csr_form form(handle->ctx(), {shape, row_ind, ind, val}, true);
        spmv(handle->ctx(), operation, handle->factor_at(alpha), form.view<T, int>(val), {x, inputs},
             handle->factor_at(beta), {y, outputs});
    });
}

rocsparse_status csrmv_analysis(const product_arguments& a, rocsparse_mat_info info) {
    return rocsparse_call([&] { a.check_csr(info); });
}

rocsparse_status bsrmv_analysis(const product_arguments& a, rocsparse_direction dir, int block_dim,
                                rocsparse_mat_info info) {
    return rocsparse_call([&] {
        a.check_bsr(dir, block_dim);
        NEED_POINTER(info);
        a.check_arrays();
    });
}

rocsparse_status clear(rocsparse_handle handle, rocsparse_mat_info info) {
    return rocsparse_call([&] {
        NEED_HANDLE(handle);
        NEED_POINTER(info);
    });
}

}  // namespace

#define SHAPE rocsparse_operation trans, int m, int n, int nnz
#define MATRIX(T) rocsparse_mat_descr descr, const T *val, const int *ptr, const int *ind
#define ARGUMENTS                                          \
    product_arguments {                                    \
        handle, trans, m, n, nnz, descr, { val, ptr, ind } \
    }
#define VECTORS to_standard(alpha), to_standard(x), to_standard(beta), to_standard(y)

#define DEFINE(p, T, R)                                                                                                \
    rocsparse_status rocsparse_##p##csrmv_analysis(rocsparse_handle handle, SHAPE, MATRIX(T),                          \
                                                   rocsparse_mat_info info) {                                          \
        return csrmv_analysis(ARGUMENTS, info);                                                                        \
    }                                                                                                                  \
    rocsparse_status rocsparse_##p##csrmv(rocsparse_handle handle, SHAPE, const T* alpha, MATRIX(T),                   \
                                          rocsparse_mat_info, const T* x, const T* beta, T* y) {                       \
        return csrmv(ARGUMENTS, VECTORS);                                                                              \
    }                                                                                                                  \
    rocsparse_status rocsparse_##p##coomv(rocsparse_handle handle, SHAPE, const T* alpha, MATRIX(T), const T* x,       \
                                          const T* beta, T* y) {                                                       \
        return coomv(ARGUMENTS, VECTORS);                                                                              \
    }                                                                                                                  \
    rocsparse_status rocsparse_##p##bsrmv_analysis(rocsparse_handle handle, rocsparse_direction dir, SHAPE, MATRIX(T), \
                                                   int block_dim, rocsparse_mat_info info) {                           \
        return bsrmv_analysis(ARGUMENTS, dir, block_dim, info);                                                        \
    }                                                                                                                  \
    rocsparse_status rocsparse_##p##bsrmv(rocsparse_handle handle, rocsparse_direction dir, SHAPE, const T* alpha,     \
                                          MATRIX(T), int block_dim, rocsparse_mat_info, const T* x, const T* beta,     \
                                          T* y) {                                                                      \
        return bsrmv(ARGUMENTS, dir, block_dim, VECTORS);                                                              \
    }

extern "C" {
TRIVET_ROCSPARSE_PRECISIONS(DEFINE)
rocsparse_status rocsparse_csrmv_clear(rocsparse_handle handle, rocsparse_mat_info info) { return clear(handle, info); }
rocsparse_status rocsparse_bsrmv_clear(rocsparse_handle handle, rocsparse_mat_info info) { return clear(handle, info); }
}

}  // namespace trivet::compat
