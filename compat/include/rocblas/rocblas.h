/* The rocBLAS handle, as rocSOLVER uses it. Link trivet-rocsolver. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "../hip/hip_runtime_api.h"
#include "../trivet_compat/complex.h"

typedef int32_t rocblas_int;
typedef int64_t rocblas_stride;
typedef struct _rocblas_handle* rocblas_handle;
typedef TRIVET_COMPLEX_TYPE(float, _rocblas_handle) rocblas_float_complex;
typedef TRIVET_COMPLEX_TYPE(double, _rocblas_handle) rocblas_double_complex;
typedef float rocblas_float;
typedef double rocblas_double;
/* The bits of IEEE 754's binary16, and the upper half of a float's. No routine here takes either. */
typedef struct rocblas_half {
    uint16_t data;
#ifdef __cplusplus
    operator float() const {
        const int exponent = data >> 10 & 31, fraction = data & 1023;
        const float size = exponent == 31  ? (fraction ? NAN : INFINITY)
                           : exponent == 0 ? std::ldexp(static_cast<float>(fraction), -24)
                                           : std::ldexp(static_cast<float>(1024 + fraction), exponent - 25);
        return data >> 15 ? -size : size;
    }
#endif
} rocblas_half;
typedef struct rocblas_bfloat16 {
    uint16_t data;
#ifdef __cplusplus
    operator float() const {
        const uint32_t bits = uint32_t{data} << 16;
        float value;
        memcpy(&value, &bits, sizeof(value));
        return value;
    }
#endif
} rocblas_bfloat16;

#ifdef __cplusplus
extern "C++" {
template <class R>
using rocblas_complex_num = trivet::compat::complex<R, _rocblas_handle>;
template <class T>
inline constexpr bool rocblas_is_complex = false;
template <class R>
inline constexpr bool rocblas_is_complex<rocblas_complex_num<R>> = true;
}
#endif

typedef enum rocblas_status_ TRIVET_INT_BASED {
    rocblas_status_success = 0,
    rocblas_status_invalid_handle = 1,
    rocblas_status_not_implemented = 2,
    rocblas_status_invalid_pointer = 3,
    rocblas_status_invalid_size = 4,
    rocblas_status_memory_error = 5,
    rocblas_status_internal_error = 6,
    rocblas_status_perf_degraded = 7,
    rocblas_status_size_query_mismatch = 8,
    rocblas_status_size_increased = 9,
    rocblas_status_size_unchanged = 10,
    rocblas_status_invalid_value = 11,
    rocblas_status_continue = 12,
    rocblas_status_check_numerics_fail = 13,
    rocblas_status_excluded_from_build = 14,
    rocblas_status_arch_mismatch = 15
} rocblas_status;

typedef enum rocblas_pointer_mode_ TRIVET_INT_BASED {
    rocblas_pointer_mode_host = 0,
    rocblas_pointer_mode_device = 1
} rocblas_pointer_mode;

typedef enum rocblas_operation_ TRIVET_INT_BASED {
    rocblas_operation_none = 111,
    rocblas_operation_transpose = 112,
    rocblas_operation_conjugate_transpose = 113
} rocblas_operation;

typedef enum rocblas_fill_ TRIVET_INT_BASED {
    rocblas_fill_upper = 121,
    rocblas_fill_lower = 122,
    rocblas_fill_full = 123
} rocblas_fill;

typedef enum rocblas_diagonal_ TRIVET_INT_BASED {
    rocblas_diagonal_non_unit = 131,
    rocblas_diagonal_unit = 132
} rocblas_diagonal;

typedef enum rocblas_side_ TRIVET_INT_BASED {
    rocblas_side_left = 141,
    rocblas_side_right = 142,
    rocblas_side_both = 143
} rocblas_side;

typedef enum rocblas_datatype_ TRIVET_INT_BASED {
    rocblas_datatype_f16_r = 150,
    rocblas_datatype_f32_r = 151,
    rocblas_datatype_f64_r = 152,
    rocblas_datatype_f16_c = 153,
    rocblas_datatype_f32_c = 154,
    rocblas_datatype_f64_c = 155,
    rocblas_datatype_i8_r = 160,
    rocblas_datatype_u8_r = 161,
    rocblas_datatype_i32_r = 162,
    rocblas_datatype_u32_r = 163,
    rocblas_datatype_i8_c = 164,
    rocblas_datatype_u8_c = 165,
    rocblas_datatype_i32_c = 166,
    rocblas_datatype_u32_c = 167,
    rocblas_datatype_bf16_r = 168,
    rocblas_datatype_bf16_c = 169,
    rocblas_datatype_invalid = 255
} rocblas_datatype;

typedef enum rocblas_layer_mode_ TRIVET_INT_BASED {
    rocblas_layer_mode_none = 0,
    rocblas_layer_mode_log_trace = 1,
    rocblas_layer_mode_log_bench = 2,
    rocblas_layer_mode_log_profile = 4
} rocblas_layer_mode;

TRIVET_BEGIN_C

void rocblas_initialize(void);
/* Flushes the C streams, and aborts. */
__attribute__((noreturn)) void rocblas_abort(void);
const char* rocblas_status_to_string(rocblas_status status);

rocblas_status rocblas_create_handle(rocblas_handle* handle);
rocblas_status rocblas_destroy_handle(rocblas_handle handle);
rocblas_status rocblas_set_stream(rocblas_handle handle, hipStream_t stream);
rocblas_status rocblas_get_stream(rocblas_handle handle, hipStream_t* stream);
rocblas_status rocblas_set_pointer_mode(rocblas_handle handle, rocblas_pointer_mode mode);
rocblas_status rocblas_get_pointer_mode(rocblas_handle handle, rocblas_pointer_mode* mode);

/* Between these two, solvers compute nothing and record the workspace that they need. */
rocblas_status rocblas_start_device_memory_size_query(rocblas_handle handle);
rocblas_status rocblas_stop_device_memory_size_query(rocblas_handle handle, size_t* size);
bool rocblas_is_device_memory_size_query(rocblas_handle handle);

/* A fixed workspace, the handle's own or the caller's. A size of 0 hands the matter back to the library. */
rocblas_status rocblas_set_device_memory_size(rocblas_handle handle, size_t size);
rocblas_status rocblas_set_workspace(rocblas_handle handle, void* memory, size_t size);
rocblas_status rocblas_get_device_memory_size(rocblas_handle handle, size_t* size);

TRIVET_END_C
