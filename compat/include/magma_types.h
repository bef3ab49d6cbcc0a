/* MAGMA's types, constants and scalar macros. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include "trivet_compat/language.h"

/* The release whose interface this follows. */
#define MAGMA_VERSION_MAJOR 2
#define MAGMA_VERSION_MINOR 9
#define MAGMA_VERSION_MICRO 0

#define MAGMA_SUCCESS 0
#define MAGMA_ERR (-100)
#define MAGMA_ERR_NOT_INITIALIZED (-101)
#define MAGMA_ERR_NOT_SUPPORTED (-103)
#define MAGMA_ERR_ILLEGAL_VALUE (-104)
#define MAGMA_ERR_NOT_FOUND (-105)
#define MAGMA_ERR_HOST_ALLOC (-112)
#define MAGMA_ERR_DEVICE_ALLOC (-113)
#define MAGMA_ERR_INVALID_PTR (-115)
#define MAGMA_ERR_UNKNOWN (-116)
#define MAGMA_ERR_NOT_IMPLEMENTED (-117)
#define MAGMA_NOTCONVERGED (-205)

typedef int magma_int_t, magma_index_t, magma_device_t;
typedef unsigned magma_uindex_t;
typedef double real_Double_t;
typedef struct magma_queue* magma_queue_t;

typedef struct magmaFloatComplex {
    float x, y;
} magmaFloatComplex;
typedef struct magmaDoubleComplex {
    double x, y;
} magmaDoubleComplex;

/* X(letter, scalar type, real type, the letters of its norm) for each precision. */
#define TRIVET_MAGMA_PRECISIONS(X) \
    X(s, float, float, s)          \
    X(d, double, double, d) X(c, magmaFloatComplex, float, sc) X(z, magmaDoubleComplex, double, dz)

#define TRIVET_DECLARE(name, T) \
    typedef T* name##_ptr;      \
    typedef const T* name##_const_ptr;
TRIVET_DECLARE(magma, void)
TRIVET_DECLARE(magmaInt, magma_int_t)
TRIVET_DECLARE(magmaIndex, magma_index_t)
TRIVET_DECLARE(magmaFloat, float)
TRIVET_DECLARE(magmaDouble, double)
TRIVET_DECLARE(magmaFloatComplex, magmaFloatComplex)
TRIVET_DECLARE(magmaDoubleComplex, magmaDoubleComplex)
#undef TRIVET_DECLARE

typedef enum magma_bool_t TRIVET_INT_BASED { MagmaFalse = 0, MagmaTrue = 1 } magma_bool_t;

typedef enum magma_order_t TRIVET_INT_BASED { MagmaRowMajor = 101, MagmaColMajor = 102 } magma_order_t;

typedef enum magma_trans_t TRIVET_INT_BASED {
    MagmaNoTrans = 111,
    MagmaTrans = 112,
    MagmaConjTrans = 113,
    Magma_ConjTrans = 113
} magma_trans_t;

typedef enum magma_uplo_t TRIVET_INT_BASED { MagmaUpper = 121, MagmaLower = 122, MagmaFull = 123 } magma_uplo_t;

typedef enum magma_location_t TRIVET_INT_BASED { Magma_CPU = 571, Magma_DEV = 572 } magma_location_t;

typedef enum magma_symmetry_t TRIVET_INT_BASED { Magma_GENERAL = 581, Magma_SYMMETRIC = 582 } magma_symmetry_t;

typedef enum magma_diagorder_t TRIVET_INT_BASED {
    Magma_ORDERED = 591,
    Magma_DIAGFIRST = 592,
    Magma_UNITY = 593,
    Magma_VALUE = 594
} magma_diagorder_t;

typedef enum magma_storage_t TRIVET_INT_BASED {
    Magma_CSR = 611,
    Magma_DENSE = 614,
    Magma_BCSR = 615,
    Magma_CSC = 616,
    Magma_COO = 618
} magma_storage_t;

/* The functions behind the complex macros, which thereby evaluate each argument once. */
#define TRIVET_DEFINE(p, T, R)                                                                                   \
    static inline TRIVET_ANYWHERE T trivet_magma_##p##make(R re, R im) {                                         \
        const T z = {re, im};                                                                                    \
        return z;                                                                                                \
    }                                                                                                            \
    static inline TRIVET_ANYWHERE T trivet_magma_##p##add(T a, T b) {                                            \
        return trivet_magma_##p##make(a.x + b.x, a.y + b.y);                                                     \
    }                                                                                                            \
    static inline TRIVET_ANYWHERE T trivet_magma_##p##negate(T a) { return trivet_magma_##p##make(-a.x, -a.y); } \
    static inline TRIVET_ANYWHERE T trivet_magma_##p##conj(T a) { return trivet_magma_##p##make(a.x, -a.y); }    \
    static inline TRIVET_ANYWHERE T trivet_magma_##p##mul(T a, T b) {                                            \
        return trivet_magma_##p##make(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                             \
    }                                                                                                            \
    static inline TRIVET_ANYWHERE R trivet_magma_##p##abs(T a) { return (R)hypot(a.x, a.y); }                    \
    static inline TRIVET_ANYWHERE R trivet_magma_##p##abs1(T a) { return (R)(fabs(a.x) + fabs(a.y)); }           \
    static inline TRIVET_ANYWHERE int trivet_magma_##p##equal(T a, T b) { return a.x == b.x && a.y == b.y; }     \
    static inline TRIVET_ANYWHERE T trivet_magma_##p##div(T a, T b) {                                            \
        const R larger = (R)fmax(fabs(b.x), fabs(b.y));                                                          \
        const T turn = {b.x / larger, -b.y / larger}, top = trivet_magma_##p##mul(a, turn);                      \
        const R bottom = trivet_magma_##p##mul(b, turn).x;                                                       \
        return trivet_magma_##p##make(top.x / bottom, top.y / bottom);                                           \
    }
TRIVET_DEFINE(c, magmaFloatComplex, float)
TRIVET_DEFINE(z, magmaDoubleComplex, double)
#undef TRIVET_DEFINE

#define MAGMA_S_MAKE(re, im) ((float)(re))
#define MAGMA_S_REAL(a) (a)
#define MAGMA_S_IMAG(a) 0.0f
#define MAGMA_S_ADD(a, b) ((a) + (b))
#define MAGMA_S_SUB(a, b) ((a) - (b))
#define MAGMA_S_MUL(a, b) ((a) * (b))
#define MAGMA_S_DIV(a, b) ((a) / (b))
#define MAGMA_S_ABS(a) fabsf(a)
#define MAGMA_S_ABS1(a) fabsf(a)
#define MAGMA_S_CONJ(a) (a)
#define MAGMA_S_EQUAL(a, b) ((a) == (b))
#define MAGMA_S_NEGATE(a) (-(a))
#define MAGMA_S_ZERO MAGMA_S_MAKE(0, 0)
#define MAGMA_S_ONE MAGMA_S_MAKE(1, 0)
#define MAGMA_S_HALF MAGMA_S_MAKE(0.5, 0)
#define MAGMA_S_NEG_ONE MAGMA_S_MAKE(-1, 0)
#define MAGMA_S_NEG_HALF MAGMA_S_MAKE(-0.5, 0)

#define MAGMA_D_MAKE(re, im) ((double)(re))
#define MAGMA_D_REAL(a) (a)
#define MAGMA_D_IMAG(a) 0.0
#define MAGMA_D_ADD(a, b) ((a) + (b))
#define MAGMA_D_SUB(a, b) ((a) - (b))
#define MAGMA_D_MUL(a, b) ((a) * (b))
#define MAGMA_D_DIV(a, b) ((a) / (b))
#define MAGMA_D_ABS(a) fabs(a)
#define MAGMA_D_ABS1(a) fabs(a)
#define MAGMA_D_CONJ(a) (a)
#define MAGMA_D_EQUAL(a, b) ((a) == (b))
#define MAGMA_D_NEGATE(a) (-(a))
#define MAGMA_D_ZERO MAGMA_D_MAKE(0, 0)
#define MAGMA_D_ONE MAGMA_D_MAKE(1, 0)
#define MAGMA_D_HALF MAGMA_D_MAKE(0.5, 0)
#define MAGMA_D_NEG_ONE MAGMA_D_MAKE(-1, 0)
#define MAGMA_D_NEG_HALF MAGMA_D_MAKE(-0.5, 0)

#define MAGMA_C_MAKE(re, im) trivet_magma_cmake((float)(re), (float)(im))
#define MAGMA_C_REAL(a) ((a).x)
#define MAGMA_C_IMAG(a) ((a).y)
#define MAGMA_C_ADD(a, b) trivet_magma_cadd(a, b)
#define MAGMA_C_SUB(a, b) trivet_magma_cadd(a, trivet_magma_cnegate(b))
#define MAGMA_C_MUL(a, b) trivet_magma_cmul(a, b)
#define MAGMA_C_DIV(a, b) trivet_magma_cdiv(a, b)
#define MAGMA_C_ABS(a) trivet_magma_cabs(a)
#define MAGMA_C_ABS1(a) trivet_magma_cabs1(a)
#define MAGMA_C_CONJ(a) trivet_magma_cconj(a)
#define MAGMA_C_EQUAL(a, b) trivet_magma_cequal(a, b)
#define MAGMA_C_NEGATE(a) trivet_magma_cnegate(a)
#define MAGMA_C_ZERO MAGMA_C_MAKE(0, 0)
#define MAGMA_C_ONE MAGMA_C_MAKE(1, 0)
#define MAGMA_C_HALF MAGMA_C_MAKE(0.5, 0)
#define MAGMA_C_NEG_ONE MAGMA_C_MAKE(-1, 0)
#define MAGMA_C_NEG_HALF MAGMA_C_MAKE(-0.5, 0)

#define MAGMA_Z_MAKE(re, im) trivet_magma_zmake((double)(re), (double)(im))
#define MAGMA_Z_REAL(a) ((a).x)
#define MAGMA_Z_IMAG(a) ((a).y)
#define MAGMA_Z_ADD(a, b) trivet_magma_zadd(a, b)
#define MAGMA_Z_SUB(a, b) trivet_magma_zadd(a, trivet_magma_znegate(b))
#define MAGMA_Z_MUL(a, b) trivet_magma_zmul(a, b)
#define MAGMA_Z_DIV(a, b) trivet_magma_zdiv(a, b)
#define MAGMA_Z_ABS(a) trivet_magma_zabs(a)
#define MAGMA_Z_ABS1(a) trivet_magma_zabs1(a)
#define MAGMA_Z_CONJ(a) trivet_magma_zconj(a)
#define MAGMA_Z_EQUAL(a, b) trivet_magma_zequal(a, b)
#define MAGMA_Z_NEGATE(a) trivet_magma_znegate(a)
#define MAGMA_Z_ZERO MAGMA_Z_MAKE(0, 0)
#define MAGMA_Z_ONE MAGMA_Z_MAKE(1, 0)
#define MAGMA_Z_HALF MAGMA_Z_MAKE(0.5, 0)
#define MAGMA_Z_NEG_ONE MAGMA_Z_MAKE(-1, 0)
#define MAGMA_Z_NEG_HALF MAGMA_Z_MAKE(-0.5, 0)
