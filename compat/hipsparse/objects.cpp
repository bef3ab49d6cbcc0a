#include "hipsparse/forward.hpp"

namespace trivet::compat {
namespace {

constexpr status_text statuses[] = {
    STATUS_TEXT(HIPSPARSE_STATUS_SUCCESS, "success"),
    STATUS_TEXT(HIPSPARSE_STATUS_NOT_INITIALIZED, "there is no handle"),
    STATUS_TEXT(HIPSPARSE_STATUS_ALLOC_FAILED, "out of memory"),
    STATUS_TEXT(HIPSPARSE_STATUS_INVALID_VALUE, "an argument is invalid; trivet_last_error names it"),
    STATUS_TEXT(HIPSPARSE_STATUS_ARCH_MISMATCH, "the device is not supported"),
    STATUS_TEXT(HIPSPARSE_STATUS_MAPPING_ERROR, "device memory could not be reached"),
    STATUS_TEXT(HIPSPARSE_STATUS_EXECUTION_FAILED, "a kernel failed"),
    STATUS_TEXT(HIPSPARSE_STATUS_INTERNAL_ERROR, "internal error; trivet_last_error has the cause"),
    STATUS_TEXT(HIPSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED, "the routine does not take this kind of matrix"),
    STATUS_TEXT(HIPSPARSE_STATUS_ZERO_PIVOT, "a diagonal entry is missing or zero"),
    STATUS_TEXT(HIPSPARSE_STATUS_NOT_SUPPORTED, "not supported"),
    STATUS_TEXT(HIPSPARSE_STATUS_INSUFFICIENT_RESOURCES, "the device lacks the resources"),
};

}  // namespace

hipsparseStatus_t to_hipsparse(rocsparse_status status) {
    switch (status) {
        case rocsparse_status_success:
            return HIPSPARSE_STATUS_SUCCESS;
        case rocsparse_status_invalid_handle:
        case rocsparse_status_invalid_pointer:
        case rocsparse_status_invalid_size:
        case rocsparse_status_invalid_value:
            return HIPSPARSE_STATUS_INVALID_VALUE;
        case rocsparse_status_not_implemented:
            return HIPSPARSE_STATUS_NOT_SUPPORTED;
        case rocsparse_status_memory_error:
            return HIPSPARSE_STATUS_ALLOC_FAILED;
        case rocsparse_status_zero_pivot:
            return HIPSPARSE_STATUS_ZERO_PIVOT;
        default:
            return HIPSPARSE_STATUS_INTERNAL_ERROR;
    }
}

extern "C" {

const char* hipsparseGetErrorName(hipsparseStatus_t status) { return text_of(status, statuses).name; }
const char* hipsparseGetErrorString(hipsparseStatus_t status) { return text_of(status, statuses).meaning; }

hipsparseStatus_t hipsparseCreate(hipsparseHandle_t* handle) { return forward(rocsparse_create_handle, handle); }

hipsparseStatus_t hipsparseDestroy(hipsparseHandle_t handle) {
    return to_hipsparse(rocsparse_destroy_handle(as_handle(handle)));
}

hipsparseStatus_t hipsparseSetStream(hipsparseHandle_t handle, hipStream_t stream) {
    return to_hipsparse(rocsparse_set_stream(as_handle(handle), stream));
}

hipsparseStatus_t hipsparseGetStream(hipsparseHandle_t handle, hipStream_t* stream) {
    return to_hipsparse(rocsparse_get_stream(as_handle(handle), stream));
}

hipsparseStatus_t hipsparseSetPointerMode(hipsparseHandle_t handle, hipsparsePointerMode_t mode) {
    return to_hipsparse(rocsparse_set_pointer_mode(as_handle(handle), static_cast<rocsparse_pointer_mode>(mode)));
}

hipsparseStatus_t hipsparseGetPointerMode(hipsparseHandle_t handle, hipsparsePointerMode_t* mode) {
    return forward(rocsparse_get_pointer_mode, handle, mode);
}

hipsparseStatus_t hipsparseGetVersion(hipsparseHandle_t handle, int* version) {
    if (!handle) return HIPSPARSE_STATUS_NOT_INITIALIZED;
    constexpr int number = hipsparseVersionMajor * 100000 + hipsparseVersionMinor * 100 + hipsparseVersionPatch;
    return to_hipsparse(rocsparse_call([&] { answer(version, number); }));
}

hipsparseStatus_t hipsparseGetGitRevision(hipsparseHandle_t handle, char* revision) {
    if (!handle) return HIPSPARSE_STATUS_NOT_INITIALIZED;
    return to_hipsparse(rocsparse_get_git_rev(as_handle(handle), revision));
}

hipsparseStatus_t hipsparseCreateMatDescr(hipsparseMatDescr_t* descr) {
    return forward(rocsparse_create_mat_descr, descr);
}

hipsparseStatus_t hipsparseDestroyMatDescr(hipsparseMatDescr_t descr) {
    return to_hipsparse(rocsparse_destroy_mat_descr(as_descr(descr)));
}

hipsparseStatus_t hipsparseCopyMatDescr(hipsparseMatDescr_t dest, hipsparseMatDescr_t src) {
    return to_hipsparse(rocsparse_copy_mat_descr(as_descr(dest), as_descr(src)));
}

#define DEFINE_PROPERTY(Name, Ours, name, Theirs)                                                   \
    hipsparseStatus_t hipsparseSetMat##Name(hipsparseMatDescr_t descr, Ours value) {                \
        return to_hipsparse(rocsparse_set_mat_##name(as_descr(descr), static_cast<Theirs>(value))); \
    }                                                                                               \
    Ours hipsparseGetMat##Name(hipsparseMatDescr_t descr) {                                         \
        return static_cast<Ours>(rocsparse_get_mat_##name(as_descr(descr)));                        \
    }
DEFINE_PROPERTY(Type, hipsparseMatrixType_t, type, rocsparse_matrix_type)
DEFINE_PROPERTY(FillMode, hipsparseFillMode_t, fill_mode, rocsparse_fill_mode)
DEFINE_PROPERTY(DiagType, hipsparseDiagType_t, diag_type, rocsparse_diag_type)
DEFINE_PROPERTY(IndexBase, hipsparseIndexBase_t, index_base, rocsparse_index_base)

}  // extern "C"
}  // namespace trivet::compat
