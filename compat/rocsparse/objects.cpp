#include "rocsparse/objects.hpp"

#include <cstdio>

namespace trivet::compat {
namespace {

constexpr status_text statuses[] = {
    STATUS_TEXT(rocsparse_status_success, "success"),
    STATUS_TEXT(rocsparse_status_invalid_handle, "the handle is null"),
    STATUS_TEXT(rocsparse_status_not_implemented, "the routine does not take this kind of matrix"),
    STATUS_TEXT(rocsparse_status_invalid_pointer, "a pointer is null, or the analysis is missing"),
    STATUS_TEXT(rocsparse_status_invalid_size, "a size is out of range"),
    STATUS_TEXT(rocsparse_status_memory_error, "out of memory"),
    STATUS_TEXT(rocsparse_status_internal_error, "internal error; trivet_last_error has the cause"),
    STATUS_TEXT(rocsparse_status_invalid_value, "an option is out of range"),
    STATUS_TEXT(rocsparse_status_arch_mismatch, "the device is not supported"),
    STATUS_TEXT(rocsparse_status_zero_pivot, "a diagonal entry is missing or zero"),
    STATUS_TEXT(rocsparse_status_not_initialized, "an object has not been initialised"),
    STATUS_TEXT(rocsparse_status_type_mismatch, "the types do not match"),
    STATUS_TEXT(rocsparse_status_requires_sorted_storage, "the routine needs sorted rows"),
    STATUS_TEXT(rocsparse_status_thrown_exception, "an exception was thrown"),
    STATUS_TEXT(rocsparse_status_continue, "nothing stops the routine from going on"),
};

}  // namespace

rocsparse_status to_rocsparse(fault kind) {
    switch (kind) {
        case fault::none:
            return rocsparse_status_success;
        case fault::handle:
            return rocsparse_status_invalid_handle;
        case fault::pointer:
            return rocsparse_status_invalid_pointer;
        case fault::size:
            return rocsparse_status_invalid_size;
        case fault::value:
            return rocsparse_status_invalid_value;
        case fault::unsupported:
            return rocsparse_status_not_implemented;
        case fault::unsorted:
            return rocsparse_status_requires_sorted_storage;
        case fault::memory:
            return rocsparse_status_memory_error;
        default:
            return rocsparse_status_internal_error;
    }
}

extern "C" {

const char* rocsparse_get_status_name(rocsparse_status status) { return text_of(status, statuses).name; }
const char* rocsparse_get_status_description(rocsparse_status status) { return text_of(status, statuses).meaning; }

rocsparse_status rocsparse_create_handle(rocsparse_handle* handle) {
    return rocsparse_call([&] {
        NEED_POINTER(handle);
        *handle = new _rocsparse_handle;
    });
}

rocsparse_status rocsparse_destroy_handle(rocsparse_handle handle) {
    return rocsparse_call([&] {
        NEED_HANDLE(handle);
        delete handle;
    });
}

rocsparse_status rocsparse_set_stream(rocsparse_handle handle, hipStream_t stream) {
    return rocsparse_call([&] { live(handle).set_stream(stream); });
}

rocsparse_status rocsparse_get_stream(rocsparse_handle handle, hipStream_t* stream) {
    return rocsparse_call([&] { answer(stream, live(handle).stream()); });
}

rocsparse_status rocsparse_set_pointer_mode(rocsparse_handle handle, rocsparse_pointer_mode mode) {
    return rocsparse_call([&] {
        NEED_HANDLE(handle);
        NEED_ENUM(mode, rocsparse_pointer_mode_host, rocsparse_pointer_mode_device);
        handle->pointer_mode = mode;
    });
}

rocsparse_status rocsparse_get_pointer_mode(rocsparse_handle handle, rocsparse_pointer_mode* mode) {
    return rocsparse_call([&] { answer(mode, live(handle).pointer_mode); });
}

rocsparse_status rocsparse_get_version(rocsparse_handle handle, int* version) {
    return rocsparse_call([&] {
        NEED_HANDLE(handle);
        answer(version, ROCSPARSE_VERSION_MAJOR * 100000 + ROCSPARSE_VERSION_MINOR * 100 + ROCSPARSE_VERSION_PATCH);
    });
}

rocsparse_status rocsparse_get_git_rev(rocsparse_handle handle, char* rev) {
    return rocsparse_call([&] {
        NEED_HANDLE(handle);
        NEED_POINTER(rev);
        std::snprintf(rev, 64, "trivet-%s", version());
    });
}

rocsparse_status rocsparse_create_mat_descr(rocsparse_mat_descr* descr) {
    return rocsparse_call([&] {
        NEED_POINTER(descr);
        *descr = new _rocsparse_mat_descr;
    });
}

rocsparse_status rocsparse_copy_mat_descr(rocsparse_mat_descr dest, rocsparse_mat_descr src) {
    return rocsparse_call([&] {
        need_two(dest, src);
        *dest = *src;
    });
}

rocsparse_status rocsparse_destroy_mat_descr(rocsparse_mat_descr descr) {
    delete descr;
    return rocsparse_status_success;
}

#define DEFINE_PROPERTY(name, Enum, last)                                              \
    rocsparse_status rocsparse_set_mat_##name(rocsparse_mat_descr descr, Enum value) { \
        return rocsparse_call([&] {                                                    \
            NEED_POINTER(descr);                                                       \
            NEED_ENUM(value, 0, Enum##_##last);                                        \
            descr->name = value;                                                       \
        });                                                                            \
    }                                                                                  \
    Enum rocsparse_get_mat_##name(rocsparse_mat_descr descr) {                         \
        return descr ? descr->name : _rocsparse_mat_descr{}.name;                      \
    }
DEFINE_PROPERTY(index_base, rocsparse_index_base, one)
DEFINE_PROPERTY(type, rocsparse_matrix_type, triangular)
DEFINE_PROPERTY(fill_mode, rocsparse_fill_mode, upper)
DEFINE_PROPERTY(diag_type, rocsparse_diag_type, unit)
DEFINE_PROPERTY(storage_mode, rocsparse_storage_mode, unsorted)

}  // extern "C"
}  // namespace trivet::compat
