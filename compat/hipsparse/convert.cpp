#include <algorithm>

#include "hipsparse/bridge.hpp"

namespace trivet::compat {
namespace {

/// Older programs pass a small dummy array for the offsets of an empty matrix, whatever its other dimension. Returns
/// that dimension, cut down so that an offset for every `step` of it, and one more, fit in the array's allocation.
int fitting(int dimension, int step, const int* offsets) {
    const std::size_t room = bytes_from(offsets).value_or(0) / sizeof(int);
    if (room == 0 || room > INT32_MAX || step <= 0) return dimension;
    return static_cast<int>(std::min<std::int64_t>(dimension, static_cast<std::int64_t>(room - 1) * step));
}

/// Blocks of size 0 convert nothing, as older programs expect. Only the arguments before that are checked.
hipsparseStatus_t count_no_blocks(hipsparseHandle_t handle, hipsparseDirection_t dir, int m, int n, int* nnzb) {
    return to_hipsparse(rocsparse_csr2bsr_nnz(as_handle(handle), static_cast<rocsparse_direction>(dir), std::min(m, 0),
                                              n, nullptr, nullptr, nullptr, 1, nullptr, nullptr, nnzb));
}

using transposer = decltype(&transpose<float>);

/// Ex2's own checks, which come before all others. Returns the conversion for `type`.
transposer transposer_for(hipDataType type, hipsparseAction_t action, hipsparseIndexBase_t base,
                          hipsparseCsr2CscAlg_t alg) {
    // HIP has more types than its header here names: 16 to 29, 1000 and 1001.
    insist((type >= 0 && type <= 29) || type == 1000 || type == 1001, fault::value, "type is not a hipDataType");
    NEED_ENUM(action, HIPSPARSE_ACTION_SYMBOLIC, HIPSPARSE_ACTION_NUMERIC);
    NEED_ENUM(base, HIPSPARSE_INDEX_BASE_ZERO, HIPSPARSE_INDEX_BASE_ONE);
    NEED_ENUM(alg, HIPSPARSE_CSR2CSC_ALG_DEFAULT, HIPSPARSE_CSR2CSC_ALG2);
    switch (type) {
        case HIP_R_32F:
            return transpose<float>;
        case HIP_R_64F:
            return transpose<double>;
        case HIP_C_32F:
            return transpose<std::complex<float>>;
        case HIP_C_64F:
            return transpose<std::complex<double>>;
        case HIP_R_8I:
            return transpose<std::int8_t>;
        default:
            refuse(fault::unsupported, "type must be HIP_R_32F, HIP_R_64F, HIP_C_32F, HIP_C_64F or HIP_R_8I");
    }
}

hipsparseStatus_t to_csc(transposer convert, hipsparseHandle_t handle, int m, int n, int nnz, input_arrays csr,
                         output_arrays csc, hipsparseAction_t action, hipsparseIndexBase_t base, const void* buffer) {
    return to_hipsparse(convert(as_handle(handle), m, nnz == 0 ? fitting(n, 1, csc.ptr) : n, nnz, csr, csc,
                                static_cast<rocsparse_action>(action), static_cast<rocsparse_index_base>(base),
                                buffer));
}

hipsparseStatus_t then_wait(hipsparseHandle_t handle, hipsparseStatus_t status) {
    if (status != HIPSPARSE_STATUS_SUCCESS) return status;
    return to_hipsparse(rocsparse_call([&] { as_handle(handle)->ctx().synchronize(); }));
}

}  // namespace

extern "C" {

hipsparseStatus_t hipsparseXcsr2bsrNnz(hipsparseHandle_t handle, hipsparseDirection_t dir, int m, int n,
                                       hipsparseMatDescr_t csr_descr, const int* ptr, const int* ind, int block_dim,
                                       hipsparseMatDescr_t bsr_descr, int* bsr_ptr, int* nnzb) {
    if (block_dim == 0) return count_no_blocks(handle, dir, m, n, nnzb);
    return to_hipsparse(rocsparse_csr2bsr_nnz(as_handle(handle), static_cast<rocsparse_direction>(dir),
                                              n == 0 ? fitting(m, block_dim, bsr_ptr) : m, n, as_descr(csr_descr), ptr,
                                              ind, block_dim, as_descr(bsr_descr), bsr_ptr, nnzb));
}

hipsparseStatus_t hipsparseCsr2cscEx2_bufferSize(hipsparseHandle_t handle, int m, int n, int nnz, const void* /*val*/,
                                                 const int* ptr, const int* ind, void* /*csc_val*/,
                                                 int* /*csc_col_ptr*/, int* /*csc_row_ind*/, hipDataType type,
                                                 hipsparseAction_t action, hipsparseIndexBase_t base,
                                                 hipsparseCsr2CscAlg_t alg, size_t* size) {
    if (const auto status = rocsparse_call([&] { transposer_for(type, action, base, alg); }))
        return to_hipsparse(status);
    return to_hipsparse(rocsparse_csr2csc_buffer_size(as_handle(handle), m, n, nnz, ptr, ind,
                                                      static_cast<rocsparse_action>(action), size));
}

hipsparseStatus_t hipsparseCsr2cscEx2(hipsparseHandle_t handle, int m, int n, int nnz, const void* val, const int* ptr,
                                      const int* ind, void* csc_val, int* csc_col_ptr, int* csc_row_ind,
                                      hipDataType type, hipsparseAction_t action, hipsparseIndexBase_t base,
                                      hipsparseCsr2CscAlg_t alg, void* buffer) {
    transposer convert = nullptr;
    if (const auto status = rocsparse_call([&] { convert = transposer_for(type, action, base, alg); }))
        return to_hipsparse(status);
    return to_csc(convert, handle, m, n, nnz, {val, ptr, ind}, {csc_val, csc_col_ptr, csc_row_ind}, action, base,
                  buffer);
}

// T is hipSPARSE's scalar type and U rocSPARSE's. csr2csc has no buffer, and any pointer passes for one.
#define DEFINE(P, T, p, U)                                                                                             \
    hipsparseStatus_t hipsparse##P##csr2bsr(hipsparseHandle_t handle, hipsparseDirection_t dir, int m, int n,          \
                                            hipsparseMatDescr_t csr_descr, const T* val, const int* ptr,               \
                                            const int* ind, int block_dim, hipsparseMatDescr_t bsr_descr, T* bsr_val,  \
                                            int* bsr_ptr, int* bsr_ind) {                                              \
        if (block_dim == 0) return count_no_blocks(handle, dir, m, n, nullptr);                                        \
        return to_hipsparse(rocsparse_##p##csr2bsr(as_handle(handle), static_cast<rocsparse_direction>(dir), m, n,     \
                                                   as_descr(csr_descr), reinterpret_cast<const U*>(val), ptr, ind,     \
                                                   block_dim, as_descr(bsr_descr), reinterpret_cast<U*>(bsr_val),      \
                                                   bsr_ptr, bsr_ind));                                                 \
    }                                                                                                                  \
    hipsparseStatus_t hipsparse##P##bsr2csr(hipsparseHandle_t handle, hipsparseDirection_t dir, int mb, int nb,        \
                                            hipsparseMatDescr_t bsr_descr, const T* bsr_val, const int* bsr_ptr,       \
                                            const int* bsr_ind, int block_dim, hipsparseMatDescr_t csr_descr, T* val,  \
                                            int* ptr, int* ind) {                                                      \
        return to_hipsparse(rocsparse_##p##bsr2csr(as_handle(handle), static_cast<rocsparse_direction>(dir), mb, nb,   \
                                                   as_descr(bsr_descr), reinterpret_cast<const U*>(bsr_val), bsr_ptr,  \
                                                   bsr_ind, block_dim, as_descr(csr_descr), reinterpret_cast<U*>(val), \
                                                   ptr, ind));                                                         \
    }                                                                                                                  \
    hipsparseStatus_t hipsparse##P##csr2csc(hipsparseHandle_t handle, int m, int n, int nnz, const T* val,             \
                                            const int* ptr, const int* ind, T* csc_val, int* csc_row_ind,              \
                                            int* csc_col_ptr, hipsparseAction_t action, hipsparseIndexBase_t base) {   \
        return then_wait(handle, to_csc(transpose<standard<T>>, handle, m, n, nnz, {val, ptr, ind},                    \
                                        {csc_val, csc_col_ptr, csc_row_ind}, action, base, handle));                   \
    }
DEFINE(S, float, s, float)
DEFINE(D, double, d, double)
DEFINE(C, hipComplex, c, rocsparse_float_complex)
DEFINE(Z, hipDoubleComplex, z, rocsparse_double_complex)

}  // extern "C"
}  // namespace trivet::compat
