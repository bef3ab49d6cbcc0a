/* rocSPARSE's types and constants. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "../hip/hip_runtime_api.h"
#include "rocsparse-complex-types.h"
#include "rocsparse-other-types.h"

/* The release whose interface this follows. */
#define ROCSPARSE_VERSION_MAJOR 3
#define ROCSPARSE_VERSION_MINOR 3
#define ROCSPARSE_VERSION_PATCH 0

typedef int32_t rocsparse_int;
typedef struct _rocsparse_handle* rocsparse_handle;
typedef struct _rocsparse_mat_descr* rocsparse_mat_descr;
typedef struct _rocsparse_mat_info* rocsparse_mat_info;

/* X(letter, scalar type, real type) for each precision. */
#define TRIVET_ROCSPARSE_PRECISIONS(X) \
    X(s, float, float) X(d, double, double) X(c, rocsparse_float_complex, float) X(z, rocsparse_double_complex, double)

typedef enum rocsparse_status_ TRIVET_INT_BASED {
    rocsparse_status_success = 0,
    rocsparse_status_invalid_handle = 1,
    rocsparse_status_not_implemented = 2,
    rocsparse_status_invalid_pointer = 3,
    rocsparse_status_invalid_size = 4,
    rocsparse_status_memory_error = 5,
    rocsparse_status_internal_error = 6,
    rocsparse_status_invalid_value = 7,
    rocsparse_status_arch_mismatch = 8,
    rocsparse_status_zero_pivot = 9,
    rocsparse_status_not_initialized = 10,
    rocsparse_status_type_mismatch = 11,
    rocsparse_status_requires_sorted_storage = 12,
    rocsparse_status_thrown_exception = 13,
    rocsparse_status_continue = 14
} rocsparse_status;

typedef enum rocsparse_operation_ TRIVET_INT_BASED {
    rocsparse_operation_none = 111,
    rocsparse_operation_transpose = 112,
    rocsparse_operation_conjugate_transpose = 113
} rocsparse_operation;

typedef enum rocsparse_index_base_ TRIVET_INT_BASED {
    rocsparse_index_base_zero = 0,
    rocsparse_index_base_one = 1
} rocsparse_index_base;

typedef enum rocsparse_matrix_type_ TRIVET_INT_BASED {
    rocsparse_matrix_type_general = 0,
    rocsparse_matrix_type_symmetric = 1,
    rocsparse_matrix_type_hermitian = 2,
    rocsparse_matrix_type_triangular = 3
} rocsparse_matrix_type;

typedef enum rocsparse_diag_type_ TRIVET_INT_BASED {
    rocsparse_diag_type_non_unit = 0,
    rocsparse_diag_type_unit = 1
} rocsparse_diag_type;

typedef enum rocsparse_fill_mode_ TRIVET_INT_BASED {
    rocsparse_fill_mode_lower = 0,
    rocsparse_fill_mode_upper = 1
} rocsparse_fill_mode;

typedef enum rocsparse_storage_mode_ TRIVET_INT_BASED {
    rocsparse_storage_mode_sorted = 0,
    rocsparse_storage_mode_unsorted = 1
} rocsparse_storage_mode;

typedef enum rocsparse_action_ TRIVET_INT_BASED {
    rocsparse_action_symbolic = 0,
    rocsparse_action_numeric = 1
} rocsparse_action;

typedef enum rocsparse_direction_ TRIVET_INT_BASED {
    rocsparse_direction_row = 0,
    rocsparse_direction_column = 1
} rocsparse_direction;

typedef enum rocsparse_analysis_policy_ TRIVET_INT_BASED {
    rocsparse_analysis_policy_reuse = 0,
    rocsparse_analysis_policy_force = 1
} rocsparse_analysis_policy;

typedef enum rocsparse_solve_policy_ TRIVET_INT_BASED { rocsparse_solve_policy_auto = 0 } rocsparse_solve_policy;

typedef enum rocsparse_pointer_mode_ TRIVET_INT_BASED {
    rocsparse_pointer_mode_host = 0,
    rocsparse_pointer_mode_device = 1
} rocsparse_pointer_mode;

typedef enum rocsparse_indextype_ TRIVET_INT_BASED {
    rocsparse_indextype_u16 = 1,
    rocsparse_indextype_i32 = 2,
    rocsparse_indextype_i64 = 3
} rocsparse_indextype;

typedef enum rocsparse_datatype_ TRIVET_INT_BASED {
    rocsparse_datatype_f16_r = 150,
    rocsparse_datatype_f32_r = 151,
    rocsparse_datatype_f64_r = 152,
    rocsparse_datatype_f32_c = 154,
    rocsparse_datatype_f64_c = 155,
    rocsparse_datatype_i8_r = 160,
    rocsparse_datatype_u8_r = 161,
    rocsparse_datatype_i32_r = 162,
    rocsparse_datatype_u32_r = 163,
    rocsparse_datatype_bf16_r = 168
} rocsparse_datatype;
