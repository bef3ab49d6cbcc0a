/* trivet's subset of MAGMA: queues, memory, transfers, gemv and four vector routines. Link trivet-magma.
   docs/porting.md has the rules. Matrices are column-major, and names that start with d are in device memory. */
#pragma once

#include "magma_types.h"

TRIVET_BEGIN_C

magma_int_t magma_init(void);
magma_int_t magma_finalize(void);
void magma_version(magma_int_t* major, magma_int_t* minor, magma_int_t* micro);
void magma_print_environment(void);
const char* magma_strerror(magma_int_t error);
const char* lapack_trans_const(magma_trans_t trans);
/* Reports on stderr that argument `position` of `routine` is illegal, and returns. */
void magma_xerbla(const char* routine, magma_int_t position);

void magma_getdevice(magma_device_t* device);
void magma_setdevice(magma_device_t device);
void magma_queue_create(magma_device_t device, magma_queue_t* queue);
void magma_queue_sync(magma_queue_t queue);
void magma_queue_destroy(magma_queue_t queue);

/* Seconds. The second waits for the queue first. */
real_Double_t magma_wtime(void);
real_Double_t magma_sync_wtime(magma_queue_t queue);

/* Device, host and pinned host memory. A size of 0 still gives an allocation. */
magma_int_t magma_malloc(magma_ptr* memory, size_t bytes);
magma_int_t magma_malloc_cpu(void** memory, size_t bytes);
magma_int_t magma_malloc_pinned(void** memory, size_t bytes);
magma_int_t magma_free(magma_ptr memory);
magma_int_t magma_free_cpu(void* memory);
magma_int_t magma_free_pinned(void* memory);

static inline TRIVET_ANYWHERE magma_int_t magma_ceildiv(magma_int_t x, magma_int_t y) { return x / y + (x % y > 0); }
static inline TRIVET_ANYWHERE magma_int_t magma_roundup(magma_int_t x, magma_int_t y) {
    return magma_ceildiv(x, y) * y;
}

/* set: host to device; get: device to host; copy: device to device. Without _async they are complete on return. */
#define TRIVET_DECLARE_TRANSFER(verb, suffix, T)                                                             \
    void verb##vector##suffix(magma_int_t n, const T* from, magma_int_t from_inc, T* to, magma_int_t to_inc, \
                              magma_queue_t queue);                                                          \
    void verb##matrix##suffix(magma_int_t m, magma_int_t n, const T* from, magma_int_t from_ld, T* to,       \
                              magma_int_t to_ld, magma_queue_t queue);

/* The two gemv differ only for a negative increment: magma_ starts from the far end, as the BLAS do, and magmablas_
   steps down from the pointer. */
#define TRIVET_DECLARE(p, T, R, norm)                                                                                 \
    magma_int_t magma_##p##malloc(T** memory, size_t count);                                                          \
    magma_int_t magma_##p##malloc_cpu(T** memory, size_t count);                                                      \
    magma_int_t magma_##p##malloc_pinned(T** memory, size_t count);                                                   \
    TRIVET_DECLARE_TRANSFER(magma_##p##set, , T)                                                                      \
    TRIVET_DECLARE_TRANSFER(magma_##p##get, , T)                                                                      \
    TRIVET_DECLARE_TRANSFER(magma_##p##copy, , T)                                                                     \
    TRIVET_DECLARE_TRANSFER(magma_##p##set, _async, T)                                                                \
    TRIVET_DECLARE_TRANSFER(magma_##p##get, _async, T)                                                                \
    TRIVET_DECLARE_TRANSFER(magma_##p##copy, _async, T)                                                               \
    void magma_##p##copy(magma_int_t n, const T* dx, magma_int_t incx, T* dy, magma_int_t incy, magma_queue_t queue); \
    void magma_##p##scal(magma_int_t n, T alpha, T* dx, magma_int_t incx, magma_queue_t queue);                       \
    void magma_##p##axpy(magma_int_t n, T alpha, const T* dx, magma_int_t incx, T* dy, magma_int_t incy,              \
                         magma_queue_t queue);                                                                        \
    R magma_##norm##nrm2(magma_int_t n, const T* dx, magma_int_t incx, magma_queue_t queue);                          \
    void magma_##p##gemv(magma_trans_t trans, magma_int_t m, magma_int_t n, T alpha, const T* dA, magma_int_t ldda,   \
                         const T* dx, magma_int_t incx, T beta, T* dy, magma_int_t incy, magma_queue_t queue);        \
    void magmablas_##p##gemv(magma_trans_t trans, magma_int_t m, magma_int_t n, T alpha, const T* dA,                 \
                             magma_int_t ldda, const T* dx, magma_int_t incx, T beta, T* dy, magma_int_t incy,        \
                             magma_queue_t queue);
TRIVET_MAGMA_PRECISIONS(TRIVET_DECLARE)
#undef TRIVET_DECLARE
#undef TRIVET_DECLARE_TRANSFER

TRIVET_END_C
