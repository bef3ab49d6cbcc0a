/* Types of the routines of rocSOLVER that trivet lacks. Programs that use none of those routines still name them, in
   headers that they share with others. */
#pragma once

#include "../trivet_compat/language.h"

typedef struct rocsolver_rfinfo_* rocsolver_rfinfo;

typedef enum rocblas_direct_ TRIVET_INT_BASED {
    rocblas_forward_direction = 171,
    rocblas_backward_direction = 172
} rocblas_direct;

typedef enum rocblas_storev_ TRIVET_INT_BASED { rocblas_column_wise = 181, rocblas_row_wise = 182 } rocblas_storev;

typedef enum rocblas_svect_ TRIVET_INT_BASED {
    rocblas_svect_all = 191,
    rocblas_svect_singular = 192,
    rocblas_svect_overwrite = 193,
    rocblas_svect_none = 194
} rocblas_svect;

typedef enum rocblas_workmode_ TRIVET_INT_BASED { rocblas_outofplace = 201, rocblas_inplace = 202 } rocblas_workmode;

typedef enum rocblas_evect_ TRIVET_INT_BASED {
    rocblas_evect_original = 211,
    rocblas_evect_tridiagonal = 212,
    rocblas_evect_none = 213
} rocblas_evect;

typedef enum rocblas_eform_ TRIVET_INT_BASED {
    rocblas_eform_ax = 221,
    rocblas_eform_abx = 222,
    rocblas_eform_bax = 223
} rocblas_eform;

typedef enum rocblas_esort_ TRIVET_INT_BASED { rocblas_esort_none = 251, rocblas_esort_ascending = 252 } rocblas_esort;

typedef enum rocblas_srange_ TRIVET_INT_BASED {
    rocblas_srange_all = 261,
    rocblas_srange_value = 262,
    rocblas_srange_index = 263
} rocblas_srange;

typedef enum rocsolver_rfinfo_mode_ TRIVET_INT_BASED {
    rocsolver_rfinfo_mode_lu = 271,
    rocsolver_rfinfo_mode_cholesky = 272
} rocsolver_rfinfo_mode;
