/* The host BLAS routine that MAGMA's test programs compare with. Link trivet-magma. */
#pragma once

#include "magma_types.h"

TRIVET_BEGIN_C

#define TRIVET_DECLARE(p, T, R, norm)                                                                                 \
    void blasf77_##p##gemv(const char* trans, const magma_int_t* m, const magma_int_t* n, const T* alpha, const T* A, \
                           const magma_int_t* lda, const T* x, const magma_int_t* incx, const T* beta, T* y,          \
                           const magma_int_t* incy);
TRIVET_MAGMA_PRECISIONS(TRIVET_DECLARE)
#undef TRIVET_DECLARE

TRIVET_END_C
