#include "rocsolver/handle.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace trivet::compat {
namespace {

#define NAME(suffix) STATUS_TEXT(rocblas_status_##suffix, "")
constexpr status_text statuses[] = {
    NAME(success),         NAME(invalid_handle),      NAME(not_implemented),
    NAME(invalid_pointer), NAME(invalid_size),        NAME(memory_error),
    NAME(internal_error),  NAME(perf_degraded),       NAME(size_query_mismatch),
    NAME(size_increased),  NAME(size_unchanged),      NAME(invalid_value),
    NAME(continue),        NAME(check_numerics_fail), NAME(excluded_from_build),
    NAME(arch_mismatch),
};

}  // namespace

rocblas_status to_rocblas(fault kind) {
    switch (kind) {
        case fault::handle:
            return rocblas_status_invalid_handle;
        case fault::pointer:
            return rocblas_status_invalid_pointer;
        case fault::size:
            return rocblas_status_invalid_size;
        case fault::value:
            return rocblas_status_invalid_value;
        case fault::memory:
            return rocblas_status_memory_error;
        default:
            return rocblas_status_internal_error;
    }
}

rocblas_status record_need(_rocblas_handle& handle, std::size_t bytes) {
    if (bytes <= handle.queried_bytes) return rocblas_status_size_unchanged;
    handle.queried_bytes = bytes;
    return rocblas_status_size_increased;
}

working_context::working_context(const _rocblas_handle& handle, std::size_t least_bytes) : context(handle.ctx()) {
    insist(handle.workspace.empty() || handle.workspace.size() >= least_bytes, fault::memory,
           "the handle's workspace is smaller than the size query asks for");
    faces::lend_workspace(*this, handle.workspace);
}

working_context::~working_context() { faces::lend_workspace(*this, {}); }

extern "C" {

void rocblas_abort() {
    std::fflush(nullptr);
    std::abort();
}

void rocblas_initialize() {
    guard([] { lane().ctx().synchronize(); });
}

const char* rocblas_status_to_string(rocblas_status status) { return text_of(status, statuses).name; }

rocblas_status rocblas_create_handle(rocblas_handle* handle) {
    return rocblas_call([&] {
        NEED_HANDLE(handle);
        *handle = new _rocblas_handle;
    });
}

rocblas_status rocblas_destroy_handle(rocblas_handle handle) {
    return rocblas_call([&] { delete &live(handle); });
}

rocblas_status rocblas_set_stream(rocblas_handle handle, hipStream_t stream) {
    return rocblas_call([&] { live(handle).set_stream(stream); });
}

rocblas_status rocblas_get_stream(rocblas_handle handle, hipStream_t* stream) {
    return rocblas_call([&] { answer(stream, live(handle).stream()); });
}

rocblas_status rocblas_set_pointer_mode(rocblas_handle handle, rocblas_pointer_mode mode) {
    return rocblas_call([&] {
        NEED_HANDLE(handle);
        NEED_ENUM(mode, rocblas_pointer_mode_host, rocblas_pointer_mode_device);
        handle->pointer_mode = mode;
    });
}

rocblas_status rocblas_get_pointer_mode(rocblas_handle handle, rocblas_pointer_mode* mode) {
    return rocblas_call([&] { answer(mode, live(handle).pointer_mode); });
}

bool rocblas_is_device_memory_size_query(rocblas_handle handle) { return handle && handle->queried_bytes; }

rocblas_status rocblas_start_device_memory_size_query(rocblas_handle handle) {
    return rocblas_call([&] {
        if (live(handle).queried_bytes) return rocblas_status_size_query_mismatch;
        handle->queried_bytes = 0;
        return rocblas_status_success;
    });
}

rocblas_status rocblas_stop_device_memory_size_query(rocblas_handle handle, size_t* size) {
    return rocblas_call([&] {
        if (!live(handle).queried_bytes) return rocblas_status_size_query_mismatch;
        answer(size, *handle->queried_bytes);
        handle->queried_bytes.reset();
        return rocblas_status_success;
    });
}

rocblas_status rocblas_get_device_memory_size(rocblas_handle handle, size_t* size) {
    return rocblas_call([&] { answer(size, live(handle).workspace.size()); });
}

rocblas_status rocblas_set_workspace(rocblas_handle handle, void* memory, size_t size) {
    return rocblas_call([&] {
        live(handle).own_workspace.reset();
        handle->workspace = {static_cast<std::byte*>(memory), memory ? size : 0};
    });
}

rocblas_status rocblas_set_device_memory_size(rocblas_handle handle, size_t size) {
    return rocblas_call([&] {
        // From a context of its own, since the handle's stream may be destroyed before the handle is.
        buffer<std::byte> memory(lane(live(handle).device()).ctx(),
                                 static_cast<std::int64_t>(std::min<size_t>(size, INT64_MAX)));
        memory.context().synchronize();
        handle->workspace = {memory.data(), size};
        handle->own_workspace = std::move(memory);
    });
}

}  // extern "C"
}  // namespace trivet::compat
