/* HIP's complex types, and their arithmetic. */
#pragma once

#include <math.h>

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

/* `f` is the suffix of single precision. The quotient divides through by the larger part of `b` first, so that no
   square overflows. */
#define TRIVET_DEFINE(T, R, f)                                                                            \
    static inline TRIVET_ANYWHERE R hipCreal##f(T z) { return z.x; }                                      \
    static inline TRIVET_ANYWHERE R hipCimag##f(T z) { return z.y; }                                      \
    static inline TRIVET_ANYWHERE R hipCsqabs##f(T z) { return z.x * z.x + z.y * z.y; }                   \
    static inline TRIVET_ANYWHERE R hipCabs##f(T z) { return hypot##f(z.x, z.y); }                        \
    static inline TRIVET_ANYWHERE T hipConj##f(T z) { return make_##T(z.x, -z.y); }                       \
    static inline TRIVET_ANYWHERE T hipCadd##f(T a, T b) { return make_##T(a.x + b.x, a.y + b.y); }       \
    static inline TRIVET_ANYWHERE T hipCsub##f(T a, T b) { return make_##T(a.x - b.x, a.y - b.y); }       \
    static inline TRIVET_ANYWHERE T hipCmul##f(T a, T b) {                                                \
        return make_##T(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                                    \
    }                                                                                                     \
    static inline TRIVET_ANYWHERE T hipCfma##f(T a, T b, T c) { return hipCadd##f(hipCmul##f(a, b), c); } \
    static inline TRIVET_ANYWHERE T hipCdiv##f(T a, T b) {                                                \
        const R larger = fabs##f(b.x) > fabs##f(b.y) ? fabs##f(b.x) : fabs##f(b.y);                       \
        const T turn = make_##T(b.x / larger, -b.y / larger);                                             \
        const T top = hipCmul##f(a, turn);                                                                \
        const R bottom = hipCmul##f(b, turn).x;                                                           \
        return make_##T(top.x / bottom, top.y / bottom);                                                  \
    }
TRIVET_DEFINE(hipFloatComplex, float, f)
TRIVET_DEFINE(hipDoubleComplex, double, )
#undef TRIVET_DEFINE

static inline TRIVET_ANYWHERE hipDoubleComplex hipComplexFloatToDouble(hipFloatComplex z) {
    return make_hipDoubleComplex(z.x, z.y);
}
static inline TRIVET_ANYWHERE hipFloatComplex hipComplexDoubleToFloat(hipDoubleComplex z) {
    return make_hipFloatComplex((float)z.x, (float)z.y);
}
