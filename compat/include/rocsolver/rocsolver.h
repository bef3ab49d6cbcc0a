/* trivet's subset of rocSOLVER. Link trivet-rocsolver. docs/porting.md has the rules. */
#pragma once

#include "../rocblas/rocblas.h"
#include "rocsolver-other-types.h"

typedef enum rocblas_erange_ TRIVET_INT_BASED {
    rocblas_erange_all = 231,
    rocblas_erange_value = 232,
    rocblas_erange_index = 233
} rocblas_erange;

typedef enum rocblas_eorder_ TRIVET_INT_BASED {
    rocblas_eorder_blocks = 241,
    rocblas_eorder_entire = 242
} rocblas_eorder;

typedef enum rocblas_layer_mode_ex_ TRIVET_INT_BASED { rocblas_layer_mode_ex_log_kernel = 0x10 } rocblas_layer_mode_ex;

typedef uint32_t rocblas_layer_mode_flags;

TRIVET_BEGIN_C

/* Eigenvalues of a symmetric tridiagonal matrix. Every pointer is a device pointer, and indices count from 1. */
#define TRIVET_DECLARE(p, R)                                                                                       \
    rocblas_status rocsolver_##p##stebz(rocblas_handle handle, rocblas_erange range, rocblas_eorder order,         \
                                        rocblas_int n, R vl, R vu, rocblas_int il, rocblas_int iu, R abstol, R* D, \
                                        R* E, rocblas_int* nev, rocblas_int* nsplit, R* W, rocblas_int* iblock,    \
                                        rocblas_int* isplit, rocblas_int* info);
TRIVET_DECLARE(s, float)
TRIVET_DECLARE(d, double)
#undef TRIVET_DECLARE

/* The eigenvectors for what stebz found with rocblas_eorder_blocks. */
#define TRIVET_DECLARE(p, T, R)                                                                                   \
    rocblas_status rocsolver_##p##stein(rocblas_handle handle, rocblas_int n, R* D, R* E, rocblas_int* nev, R* W, \
                                        rocblas_int* iblock, rocblas_int* isplit, T* Z, rocblas_int ldz,          \
                                        rocblas_int* ifail, rocblas_int* info);
TRIVET_DECLARE(s, float, float)
TRIVET_DECLARE(d, double, double)
TRIVET_DECLARE(c, rocblas_float_complex, float)
TRIVET_DECLARE(z, rocblas_double_complex, double)
#undef TRIVET_DECLARE

/* Under rocblas_layer_mode_log_profile, counts the calls and the time of each routine. Other layers do nothing. */
rocblas_status rocsolver_log_begin(void);
rocblas_status rocsolver_log_end(void);
rocblas_status rocsolver_log_set_layer_mode(rocblas_layer_mode_flags layer_mode);
rocblas_status rocsolver_log_set_max_levels(rocblas_int max_levels);
rocblas_status rocsolver_log_restore_defaults(void);
rocblas_status rocsolver_log_write_profile(void);
rocblas_status rocsolver_log_flush_profile(void);

TRIVET_END_C
