// Start and end, devices, queues, clocks and errors.
#include "magma/queue.hpp"

#include <atomic>
#include <chrono>
#include <cstdio>
#include <memory>

#include "trivet/types.hpp"

namespace trivet::compat {
namespace {

std::atomic<int> initialisations = 0;

constexpr status_text statuses[] = {
    STATUS_TEXT(MAGMA_SUCCESS, "success"),
    STATUS_TEXT(MAGMA_ERR, "error"),
    STATUS_TEXT(MAGMA_ERR_NOT_INITIALIZED, "not initialized"),
    STATUS_TEXT(MAGMA_ERR_NOT_SUPPORTED, "not supported"),
    STATUS_TEXT(MAGMA_ERR_ILLEGAL_VALUE, "an argument is illegal"),
    STATUS_TEXT(MAGMA_ERR_NOT_FOUND, "not found"),
    STATUS_TEXT(MAGMA_ERR_HOST_ALLOC, "out of host memory"),
    STATUS_TEXT(MAGMA_ERR_DEVICE_ALLOC, "out of device memory"),
    STATUS_TEXT(MAGMA_ERR_INVALID_PTR, "a pointer is invalid"),
    STATUS_TEXT(MAGMA_ERR_UNKNOWN, "unknown error; trivet_last_error has the cause"),
    STATUS_TEXT(MAGMA_ERR_NOT_IMPLEMENTED, "not implemented"),
    STATUS_TEXT(MAGMA_NOTCONVERGED, "the iteration has not converged"),
};

}  // namespace

magma_int_t to_magma(fault kind) {
    switch (kind) {
        case fault::none:
            return MAGMA_SUCCESS;
        case fault::pointer:
            return MAGMA_ERR_INVALID_PTR;
        case fault::size:
        case fault::value:
            return MAGMA_ERR_ILLEGAL_VALUE;
        case fault::unsupported:
            return MAGMA_ERR_NOT_SUPPORTED;
        case fault::memory:
            return MAGMA_ERR_DEVICE_ALLOC;
        case fault::host_memory:
            return MAGMA_ERR_HOST_ALLOC;
        default:
            return MAGMA_ERR_UNKNOWN;
    }
}

void print_failure(const char* routine) { std::fprintf(stderr, "%s failed: %s\n", routine, trivet_last_error()); }

bool all_legal(const char* routine, std::initializer_list<argument_check> checks) {
    for (const auto [position, legal] : checks) {
        if (legal) continue;
        magma_xerbla(routine, position);
        return false;
    }
    return true;
}

extern "C" {

void magma_xerbla(const char* routine, magma_int_t position) {
    std::fprintf(stderr, "On entry to %s, parameter %d had an illegal value (info = %d)\n", routine, position,
                 -position);
}

const char* magma_strerror(magma_int_t error) { return text_of(error, statuses).meaning; }

const char* lapack_trans_const(magma_trans_t trans) {
    return trans == MagmaNoTrans     ? "No transpose"
           : trans == MagmaTrans     ? "Transpose"
           : trans == MagmaConjTrans ? "Conjugate transpose"
                                     : "";
}

magma_int_t magma_init() {
    return magma_call([] {
        on_gpu();
        ++initialisations;
    });
}

magma_int_t magma_finalize() {
    for (int open = initialisations; open > 0;)
        if (initialisations.compare_exchange_weak(open, open - 1)) return MAGMA_SUCCESS;
    return MAGMA_ERR_NOT_INITIALIZED;
}

void magma_version(magma_int_t* major, magma_int_t* minor, magma_int_t* micro) {
    if (major) *major = MAGMA_VERSION_MAJOR;
    if (minor) *minor = MAGMA_VERSION_MINOR;
    if (micro) *micro = MAGMA_VERSION_MICRO;
}

void magma_print_environment() {
    magma_void_call(__func__, [] {
        std::printf("%% trivet %s, with the interface of MAGMA %d.%d, on %s\n", version(), MAGMA_VERSION_MAJOR,
                    MAGMA_VERSION_MINOR, lane().ctx().name().c_str());
    });
}

void magma_getdevice(magma_device_t* device) {
    magma_void_call(__func__, [&] { answer(device, current_device()); });
}

void magma_setdevice(magma_device_t device) {
    magma_void_call(__func__, [&] { check(hipSetDevice(device)); });
}

// As in MAGMA, the queue's device becomes the current one.
void magma_queue_create(magma_device_t device, magma_queue_t* queue) {
    magma_void_call(__func__, [&] {
        answer(queue, nullptr);
        auto made = std::make_unique<magma_queue>(device);
        hipStream_t stream = nullptr;
        check(hipSetDevice(device));
        check(hipStreamCreate(&stream));
        made->set_stream(stream);
        *queue = made.release();
    });
}

void magma_queue_sync(magma_queue_t queue) {
    magma_void_call(__func__, [&] { lane_of(queue).ctx().synchronize(); });
}

void magma_queue_destroy(magma_queue_t queue) {
    if (!queue) return;
    hipStream_t stream = queue->stream();
    delete queue;
    hipStreamDestroy(stream);
}

double magma_wtime() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double magma_sync_wtime(magma_queue_t queue) {
    magma_queue_sync(queue);
    return magma_wtime();
}

}  // extern "C"
}  // namespace trivet::compat
