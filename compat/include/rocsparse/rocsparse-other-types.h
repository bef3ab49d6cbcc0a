/* Types of the routines of rocSPARSE that trivet lacks. Programs that use none of those routines still name them, in
   headers that they share with others. */
#pragma once

#include "../trivet_compat/language.h"

typedef struct _rocsparse_color_info* rocsparse_color_info;
typedef struct _rocsparse_extract_descr* rocsparse_extract_descr;
typedef struct _rocsparse_hyb_mat* rocsparse_hyb_mat;
typedef struct _rocsparse_sparse_to_sparse_descr* rocsparse_sparse_to_sparse_descr;
typedef struct _rocsparse_spvec_descr* rocsparse_spvec_descr;
typedef const struct _rocsparse_spvec_descr* rocsparse_const_spvec_descr;

typedef enum rocsparse_dense_to_sparse_alg_ TRIVET_INT_BASED {
    rocsparse_dense_to_sparse_alg_default = 0
} rocsparse_dense_to_sparse_alg;
typedef enum rocsparse_extract_alg_ TRIVET_INT_BASED { rocsparse_extract_alg_default = 0 } rocsparse_extract_alg;
typedef enum rocsparse_sddmm_alg_ TRIVET_INT_BASED { rocsparse_sddmm_alg_default = 0 } rocsparse_sddmm_alg;
typedef enum rocsparse_sparse_to_dense_alg_ TRIVET_INT_BASED {
    rocsparse_sparse_to_dense_alg_default = 0
} rocsparse_sparse_to_dense_alg;
typedef enum rocsparse_sparse_to_sparse_alg_ TRIVET_INT_BASED {
    rocsparse_sparse_to_sparse_alg_default = 0
} rocsparse_sparse_to_sparse_alg;
typedef enum rocsparse_spgemm_alg_ TRIVET_INT_BASED { rocsparse_spgemm_alg_default = 0 } rocsparse_spgemm_alg;

typedef enum rocsparse_check_spmat_stage_ TRIVET_INT_BASED {
    rocsparse_check_spmat_stage_buffer_size = 0,
    rocsparse_check_spmat_stage_compute = 1
} rocsparse_check_spmat_stage;

typedef enum rocsparse_data_status_ TRIVET_INT_BASED {
    rocsparse_data_status_success = 0,
    rocsparse_data_status_inf = 1,
    rocsparse_data_status_nan = 2,
    rocsparse_data_status_invalid_offset_ptr = 3,
    rocsparse_data_status_invalid_index = 4,
    rocsparse_data_status_duplicate_entry = 5,
    rocsparse_data_status_invalid_sorting = 6,
    rocsparse_data_status_invalid_fill = 7
} rocsparse_data_status;

typedef enum rocsparse_extract_stage_ TRIVET_INT_BASED {
    rocsparse_extract_stage_analysis = 0,
    rocsparse_extract_stage_compute = 1
} rocsparse_extract_stage;

typedef enum rocsparse_gpsv_interleaved_alg_ TRIVET_INT_BASED {
    rocsparse_gpsv_interleaved_alg_default = 0,
    rocsparse_gpsv_interleaved_alg_qr = 1
} rocsparse_gpsv_interleaved_alg;

typedef enum rocsparse_gtsv_interleaved_alg_ TRIVET_INT_BASED {
    rocsparse_gtsv_interleaved_alg_default = 0,
    rocsparse_gtsv_interleaved_alg_thomas = 1,
    rocsparse_gtsv_interleaved_alg_lu = 2,
    rocsparse_gtsv_interleaved_alg_qr = 3
} rocsparse_gtsv_interleaved_alg;

typedef enum rocsparse_hyb_partition_ TRIVET_INT_BASED {
    rocsparse_hyb_partition_auto = 0,
    rocsparse_hyb_partition_user = 1,
    rocsparse_hyb_partition_max = 2
} rocsparse_hyb_partition;

typedef enum rocsparse_itilu0_alg_ TRIVET_INT_BASED {
    rocsparse_itilu0_alg_default = 0,
    rocsparse_itilu0_alg_async_inplace = 1,
    rocsparse_itilu0_alg_async_split = 2,
    rocsparse_itilu0_alg_sync_split = 3,
    rocsparse_itilu0_alg_sync_split_fusion = 4
} rocsparse_itilu0_alg;

typedef enum rocsparse_itilu0_option_ TRIVET_INT_BASED {
    rocsparse_itilu0_option_verbose = 1,
    rocsparse_itilu0_option_stopping_criteria = 2,
    rocsparse_itilu0_option_compute_nrm_correction = 4,
    rocsparse_itilu0_option_compute_nrm_residual = 8,
    rocsparse_itilu0_option_convergence_history = 16,
    rocsparse_itilu0_option_coo_format = 32
} rocsparse_itilu0_option;

typedef enum rocsparse_layer_mode_ TRIVET_INT_BASED {
    rocsparse_layer_mode_none = 0,
    rocsparse_layer_mode_log_trace = 1,
    rocsparse_layer_mode_log_bench = 2,
    rocsparse_layer_mode_log_debug = 4
} rocsparse_layer_mode;

typedef enum rocsparse_sparse_to_sparse_stage_ TRIVET_INT_BASED {
    rocsparse_sparse_to_sparse_stage_analysis = 0,
    rocsparse_sparse_to_sparse_stage_compute = 1
} rocsparse_sparse_to_sparse_stage;

typedef enum rocsparse_spgemm_stage_ TRIVET_INT_BASED {
    rocsparse_spgemm_stage_buffer_size = 1,
    rocsparse_spgemm_stage_nnz = 2,
    rocsparse_spgemm_stage_compute = 3,
    rocsparse_spgemm_stage_symbolic = 4,
    rocsparse_spgemm_stage_numeric = 5
} rocsparse_spgemm_stage;
