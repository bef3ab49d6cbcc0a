/* HIP's complex types. */
#pragma once

#include "hip_runtime_api.h"

typedef struct hipFloatComplex {
    float x, y;
} hipFloatComplex, hipComplex;

typedef struct hipDoubleComplex {
    double x, y;
} hipDoubleComplex;

#define TRIVET_DEFINE(T, R)                                \
    static inline TRIVET_ANYWHERE T make_##T(R re, R im) { \
        const T z = {re, im};                              \
        return z;                                          \
    }
TRIVET_DEFINE(hipComplex, float)
TRIVET_DEFINE(hipFloatComplex, float)
TRIVET_DEFINE(hipDoubleComplex, double)
#undef TRIVET_DEFINE
