/* hipSPARSE's generic interface, for CSR and COO, over rocsparse-generic.h. hipsparse.h includes it. */
#pragma once

#include "hipsparse-types.h"

typedef struct hipsparseSpMatDescr_st* hipsparseSpMatDescr_t;
typedef const struct hipsparseSpMatDescr_st* hipsparseConstSpMatDescr_t;
typedef void* hipsparseDnVecDescr_t;
typedef const void* hipsparseConstDnVecDescr_t;
typedef void* hipsparseDnMatDescr_t;
typedef const void* hipsparseConstDnMatDescr_t;
typedef struct hipsparseSpSVDescr* hipsparseSpSVDescr_t;
typedef struct hipsparseSpSMDescr* hipsparseSpSMDescr_t;

typedef enum hipsparseFormat_t TRIVET_INT_BASED {
    HIPSPARSE_FORMAT_CSR = 1,
    HIPSPARSE_FORMAT_CSC = 2,
    HIPSPARSE_FORMAT_COO = 3,
    HIPSPARSE_FORMAT_COO_AOS = 4,
    HIPSPARSE_FORMAT_BLOCKED_ELL = 5
} hipsparseFormat_t;

typedef enum hipsparseOrder_t TRIVET_INT_BASED {
    HIPSPARSE_ORDER_COL = 1,
    HIPSPARSE_ORDER_COLUMN = 1,
    HIPSPARSE_ORDER_ROW = 2
} hipsparseOrder_t;

typedef enum hipsparseIndexType_t TRIVET_INT_BASED {
    HIPSPARSE_INDEX_16U = 1,
    HIPSPARSE_INDEX_32I = 2,
    HIPSPARSE_INDEX_64I = 3
} hipsparseIndexType_t;

typedef enum hipsparseSpMatAttribute_t TRIVET_INT_BASED {
    HIPSPARSE_SPMAT_FILL_MODE = 0,
    HIPSPARSE_SPMAT_DIAG_TYPE = 1
} hipsparseSpMatAttribute_t;

/* All give the same product. */
typedef enum hipsparseSpMVAlg_t TRIVET_INT_BASED {
    HIPSPARSE_SPMV_ALG_DEFAULT = 0,
    HIPSPARSE_SPMV_COO_ALG1 = 1,
    HIPSPARSE_SPMV_CSR_ALG1 = 2,
    HIPSPARSE_SPMV_CSR_ALG2 = 3,
    HIPSPARSE_SPMV_COO_ALG2 = 4,
    HIPSPARSE_MV_ALG_DEFAULT = 0,
    HIPSPARSE_COOMV_ALG = 1,
    HIPSPARSE_CSRMV_ALG1 = 2,
    HIPSPARSE_CSRMV_ALG2 = 3
} hipsparseSpMVAlg_t;

/* All give the same product. */
typedef enum hipsparseSpMMAlg_t TRIVET_INT_BASED {
    HIPSPARSE_SPMM_ALG_DEFAULT = 0,
    HIPSPARSE_SPMM_COO_ALG1 = 1,
    HIPSPARSE_SPMM_COO_ALG2 = 2,
    HIPSPARSE_SPMM_COO_ALG3 = 3,
    HIPSPARSE_SPMM_CSR_ALG1 = 4,
    HIPSPARSE_SPMM_COO_ALG4 = 5,
    HIPSPARSE_SPMM_CSR_ALG2 = 6,
    HIPSPARSE_SPMM_CSR_ALG3 = 12,
    HIPSPARSE_SPMM_BLOCKED_ELL_ALG1 = 13,
    HIPSPARSE_MM_ALG_DEFAULT = 0,
    HIPSPARSE_COOMM_ALG1 = 1,
    HIPSPARSE_COOMM_ALG2 = 2,
    HIPSPARSE_COOMM_ALG3 = 3,
    HIPSPARSE_CSRMM_ALG1 = 4
} hipsparseSpMMAlg_t;

typedef enum hipsparseSpSVAlg_t TRIVET_INT_BASED { HIPSPARSE_SPSV_ALG_DEFAULT = 0 } hipsparseSpSVAlg_t;
typedef enum hipsparseSpSMAlg_t TRIVET_INT_BASED { HIPSPARSE_SPSM_ALG_DEFAULT = 0 } hipsparseSpSMAlg_t;

TRIVET_BEGIN_C

/* Each has two forms, such as hipsparseCreateCsr and hipsparseCreateConstCsr. */
#define TRIVET_DECLARE(C, Void)                                                                                       \
    hipsparseStatus_t hipsparseCreate##C##Csr(                                                                        \
        hipsparse##C##SpMatDescr_t* descr, int64_t rows, int64_t cols, int64_t nnz, Void* ptr, Void* ind, Void* val,  \
        hipsparseIndexType_t ptr_type, hipsparseIndexType_t ind_type, hipsparseIndexBase_t base, hipDataType type);   \
    hipsparseStatus_t hipsparseCreate##C##Coo(                                                                        \
        hipsparse##C##SpMatDescr_t* descr, int64_t rows, int64_t cols, int64_t nnz, Void* row_ind, Void* col_ind,     \
        Void* val, hipsparseIndexType_t ind_type, hipsparseIndexBase_t base, hipDataType type);                       \
    hipsparseStatus_t hipsparseCreate##C##DnVec(hipsparse##C##DnVecDescr_t* descr, int64_t size, Void* val,           \
                                                hipDataType type);                                                    \
    hipsparseStatus_t hipsparseCreate##C##DnMat(hipsparse##C##DnMatDescr_t* descr, int64_t rows, int64_t cols,        \
                                                int64_t ld, Void* val, hipDataType type, hipsparseOrder_t order);     \
    hipsparseStatus_t hipsparse##C##CsrGet(hipsparse##C##SpMatDescr_t descr, int64_t* rows, int64_t* cols,            \
                                           int64_t* nnz, Void** ptr, Void** ind, Void** val,                          \
                                           hipsparseIndexType_t* ptr_type, hipsparseIndexType_t* ind_type,            \
                                           hipsparseIndexBase_t* base, hipDataType* type);                            \
    hipsparseStatus_t hipsparse##C##CooGet(                                                                           \
        hipsparse##C##SpMatDescr_t descr, int64_t* rows, int64_t* cols, int64_t* nnz, Void** row_ind, Void** col_ind, \
        Void** val, hipsparseIndexType_t* ind_type, hipsparseIndexBase_t* base, hipDataType* type);                   \
    hipsparseStatus_t hipsparse##C##DnVecGet(hipsparse##C##DnVecDescr_t descr, int64_t* size, Void** val,             \
                                             hipDataType* type);                                                      \
    hipsparseStatus_t hipsparse##C##DnMatGet(hipsparse##C##DnMatDescr_t descr, int64_t* rows, int64_t* cols,          \
                                             int64_t* ld, Void** val, hipDataType* type, hipsparseOrder_t* order);    \
    hipsparseStatus_t hipsparse##C##SpMatGetValues(hipsparse##C##SpMatDescr_t descr, Void** val);                     \
    hipsparseStatus_t hipsparse##C##DnVecGetValues(hipsparse##C##DnVecDescr_t descr, Void** val);                     \
    hipsparseStatus_t hipsparse##C##DnMatGetValues(hipsparse##C##DnMatDescr_t descr, Void** val);
TRIVET_DECLARE(, void)
TRIVET_DECLARE(Const, const void)
#undef TRIVET_DECLARE

hipsparseStatus_t hipsparseDestroySpMat(hipsparseConstSpMatDescr_t descr);
hipsparseStatus_t hipsparseDestroyDnVec(hipsparseConstDnVecDescr_t descr);
hipsparseStatus_t hipsparseDestroyDnMat(hipsparseConstDnMatDescr_t descr);
hipsparseStatus_t hipsparseSpMatSetValues(hipsparseSpMatDescr_t descr, void* val);
hipsparseStatus_t hipsparseDnVecSetValues(hipsparseDnVecDescr_t descr, void* val);
hipsparseStatus_t hipsparseDnMatSetValues(hipsparseDnMatDescr_t descr, void* val);
hipsparseStatus_t hipsparseCsrSetPointers(hipsparseSpMatDescr_t descr, void* ptr, void* ind, void* val);
hipsparseStatus_t hipsparseCooSetPointers(hipsparseSpMatDescr_t descr, void* row_ind, void* col_ind, void* val);
hipsparseStatus_t hipsparseSpMatGetSize(hipsparseConstSpMatDescr_t descr, int64_t* rows, int64_t* cols, int64_t* nnz);
hipsparseStatus_t hipsparseSpMatGetFormat(hipsparseConstSpMatDescr_t descr, hipsparseFormat_t* format);
hipsparseStatus_t hipsparseSpMatGetIndexBase(hipsparseConstSpMatDescr_t descr, hipsparseIndexBase_t* base);
hipsparseStatus_t hipsparseSpMatGetAttribute(hipsparseConstSpMatDescr_t descr, hipsparseSpMatAttribute_t attribute,
                                             void* data, size_t bytes);
hipsparseStatus_t hipsparseSpMatSetAttribute(hipsparseSpMatDescr_t descr, hipsparseSpMatAttribute_t attribute,
                                             const void* data, size_t bytes);

/* What every stage of a routine takes first. */
#define TRIVET_HIPSPARSE_SPMV                                                                              \
    hipsparseHandle_t handle, hipsparseOperation_t op, const void *alpha, hipsparseConstSpMatDescr_t a,    \
        hipsparseConstDnVecDescr_t x, const void *beta, hipsparseDnVecDescr_t y, hipDataType compute_type, \
        hipsparseSpMVAlg_t alg
#define TRIVET_HIPSPARSE_SPMM                                                                                  \
    hipsparseHandle_t handle, hipsparseOperation_t op, hipsparseOperation_t op_b, const void *alpha,           \
        hipsparseConstSpMatDescr_t a, hipsparseConstDnMatDescr_t b, const void *beta, hipsparseDnMatDescr_t c, \
        hipDataType compute_type, hipsparseSpMMAlg_t alg
#define TRIVET_HIPSPARSE_SPSV                                                                                    \
    hipsparseHandle_t handle, hipsparseOperation_t op, const void *alpha, hipsparseConstSpMatDescr_t a,          \
        hipsparseConstDnVecDescr_t x, hipsparseDnVecDescr_t y, hipDataType compute_type, hipsparseSpSVAlg_t alg, \
        hipsparseSpSVDescr_t descr
#define TRIVET_HIPSPARSE_SPSM                                                                                          \
    hipsparseHandle_t handle, hipsparseOperation_t op, hipsparseOperation_t op_b, const void *alpha,                   \
        hipsparseConstSpMatDescr_t a, hipsparseConstDnMatDescr_t b, hipsparseDnMatDescr_t c, hipDataType compute_type, \
        hipsparseSpSMAlg_t alg, hipsparseSpSMDescr_t descr

hipsparseStatus_t hipsparseSpMV_bufferSize(TRIVET_HIPSPARSE_SPMV, size_t* size);
hipsparseStatus_t hipsparseSpMV_preprocess(TRIVET_HIPSPARSE_SPMV, void* buffer);
hipsparseStatus_t hipsparseSpMV(TRIVET_HIPSPARSE_SPMV, void* buffer);

hipsparseStatus_t hipsparseSpMM_bufferSize(TRIVET_HIPSPARSE_SPMM, size_t* size);
hipsparseStatus_t hipsparseSpMM_preprocess(TRIVET_HIPSPARSE_SPMM, void* buffer);
hipsparseStatus_t hipsparseSpMM(TRIVET_HIPSPARSE_SPMM, void* buffer);

hipsparseStatus_t hipsparseSpSV_createDescr(hipsparseSpSVDescr_t* descr);
hipsparseStatus_t hipsparseSpSV_destroyDescr(hipsparseSpSVDescr_t descr);
hipsparseStatus_t hipsparseSpSV_bufferSize(TRIVET_HIPSPARSE_SPSV, size_t* size);
hipsparseStatus_t hipsparseSpSV_analysis(TRIVET_HIPSPARSE_SPSV, void* buffer);
hipsparseStatus_t hipsparseSpSV_solve(TRIVET_HIPSPARSE_SPSV);
#ifdef __cplusplus
/* As in hipSPARSE 2. */
extern "C++" inline hipsparseStatus_t hipsparseSpSV_solve(TRIVET_HIPSPARSE_SPSV, void* /* buffer */) {
    return hipsparseSpSV_solve(handle, op, alpha, a, x, y, compute_type, alg, descr);
}
#endif

hipsparseStatus_t hipsparseSpSM_createDescr(hipsparseSpSMDescr_t* descr);
hipsparseStatus_t hipsparseSpSM_destroyDescr(hipsparseSpSMDescr_t descr);
hipsparseStatus_t hipsparseSpSM_bufferSize(TRIVET_HIPSPARSE_SPSM, size_t* size);
hipsparseStatus_t hipsparseSpSM_analysis(TRIVET_HIPSPARSE_SPSM, void* buffer);
hipsparseStatus_t hipsparseSpSM_solve(TRIVET_HIPSPARSE_SPSM, void* buffer TRIVET_DEFAULT(nullptr));

TRIVET_END_C
