/* Types of the routines of hipSPARSE that trivet lacks. Programs that use none of those routines still name them, in
   headers that they share with others. */
#pragma once

#include "../trivet_compat/language.h"

typedef struct csrgemm2Info* csrgemm2Info_t;
typedef struct csrsm2Info* csrsm2Info_t;
typedef struct csru2csrInfo* csru2csrInfo_t;
typedef struct pruneInfo* pruneInfo_t;
typedef struct hipsparseSpGEMMDescr* hipsparseSpGEMMDescr_t;
typedef void* hipsparseColorInfo_t;
typedef void* hipsparseHybMat_t;
typedef void* hipsparseSpVecDescr_t;

typedef enum hipsparseDenseToSparseAlg_t TRIVET_INT_BASED {
    HIPSPARSE_DENSETOSPARSE_ALG_DEFAULT = 0
} hipsparseDenseToSparseAlg_t;

typedef enum hipsparseSparseToDenseAlg_t TRIVET_INT_BASED {
    HIPSPARSE_SPARSETODENSE_ALG_DEFAULT = 0
} hipsparseSparseToDenseAlg_t;

typedef enum hipsparseSDDMMAlg_t TRIVET_INT_BASED { HIPSPARSE_SDDMM_ALG_DEFAULT = 0 } hipsparseSDDMMAlg_t;

typedef enum hipsparseHybPartition_t TRIVET_INT_BASED {
    HIPSPARSE_HYB_PARTITION_AUTO = 0,
    HIPSPARSE_HYB_PARTITION_USER = 1,
    HIPSPARSE_HYB_PARTITION_MAX = 2
} hipsparseHybPartition_t;

typedef enum hipsparseSideMode_t TRIVET_INT_BASED {
    HIPSPARSE_SIDE_LEFT = 0,
    HIPSPARSE_SIDE_RIGHT = 1
} hipsparseSideMode_t;

typedef enum hipsparseSpGEMMAlg_t TRIVET_INT_BASED {
    HIPSPARSE_SPGEMM_DEFAULT = 0,
    HIPSPARSE_SPGEMM_CSR_ALG_DETERMINISTIC = 1,
    HIPSPARSE_SPGEMM_CSR_ALG_NONDETERMINISTIC = 2,
    HIPSPARSE_SPGEMM_ALG1 = 3,
    HIPSPARSE_SPGEMM_ALG2 = 4,
    HIPSPARSE_SPGEMM_ALG3 = 5
} hipsparseSpGEMMAlg_t;
