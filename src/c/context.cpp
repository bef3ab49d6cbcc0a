#include <array>
#include <cstdio>
#include <new>

#include "c/arguments.hpp"
#include "trivet/devices.hpp"

namespace trivet::c {
namespace {

/// Of a fixed size, so that a lack of memory can be recorded too.
thread_local std::array<char, 1024> last_error;

trivet_status record(trivet_status status, const char* message) {
    std::snprintf(last_error.data(), last_error.size(), "%s", message);
    return status;
}

struct cancelled {};

constexpr arguments args{"context"};

}  // namespace

static_assert(TRIVET_INVALID_ARGUMENT == int(errc::invalid_argument) && TRIVET_IO_ERROR == int(errc::io));

trivet_status record_exception() noexcept {
    try {
        throw;
    } catch (const error& e) {
        return record(static_cast<trivet_status>(e.code()), e.what());
    } catch (const cancelled&) {
        return record(TRIVET_CANCELLED, "trivet: the monitor ended the call");
    } catch (const std::bad_alloc&) {
        return record(TRIVET_OUT_OF_MEMORY, "trivet: out of host memory");
    } catch (const std::exception& e) {
        return record(TRIVET_INTERNAL_ERROR, e.what());
    } catch (...) {
        return record(TRIVET_INTERNAL_ERROR, "trivet: an exception of unknown type");
    }
}

extern "C" {

const char* trivet_version() { return version(); }
const char* trivet_last_error() { return last_error.data(); }

int trivet_gpu_available() {
    bool available = false;
    guard([&] { available = gpu_available(); });
    return available;
}

trivet_status trivet_release_gpu_memory() { return guard(release_gpu_memory); }

trivet_status trivet_context_create_cpu(int threads, trivet_context** ctx) {
    return guard([&] {
        trivet_context*& result = args.at(ctx, "ctx");
        result = new trivet_context{context::cpu(threads)};
    });
}

trivet_status trivet_context_create_gpu(void* stream, int ordinal, trivet_context** ctx) {
    return guard([&] {
        trivet_context*& result = args.at(ctx, "ctx");
        result = new trivet_context{context::gpu(static_cast<CUstream_st*>(stream), ordinal)};
    });
}

void trivet_context_destroy(trivet_context* ctx) { delete ctx; }

trivet_status trivet_context_set_stream(trivet_context* ctx, void* stream) {
    return guard([&] { args.on(ctx).set_stream(static_cast<CUstream_st*>(stream)); });
}

trivet_status trivet_context_set_monitor(trivet_context* ctx,
                                         int (*monitor)(void* data, const char* stage, int64_t done, int64_t total),
                                         void* data) {
    const auto listen = [=](const char* stage, int64_t done, int64_t total) {
        if (monitor(data, stage, done, total) != 0) throw cancelled{};
    };
    return guard([&] { args.on(ctx).set_monitor(monitor ? listen : trivet::monitor()); });
}

trivet_status trivet_synchronize(trivet_context* ctx) {
    return guard([&] { args.on(ctx).synchronize(); });
}

trivet_status trivet_allocate(trivet_context* ctx, size_t bytes, void** memory) {
    return guard([&] {
        void*& result = args.at(memory, "memory");
        result = args.on(ctx).allocate(bytes);
    });
}

trivet_status trivet_deallocate(trivet_context* ctx, void* memory) {
    return guard([&] { args.on(ctx).deallocate(memory); });
}

trivet_status trivet_copy(trivet_context* ctx, void* to, const void* from, size_t bytes) {
    return guard([&] {
        require(bytes == 0 || (to && from), "copy", "a side of the copy is a null pointer");
        args.on(ctx).copy(to, from, bytes);
    });
}

}  // extern "C"
}  // namespace trivet::c
