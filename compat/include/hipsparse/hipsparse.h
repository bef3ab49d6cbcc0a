/* trivet's subset of hipSPARSE, as its AMD back end behaves. Link trivet-hipsparse. docs/porting.md has the rules. */
#pragma once

#include "../hip/hip_complex.h"
#include "../hip/hip_runtime.h"

/* The release whose interface this follows. */
#define hipsparseVersionMajor 3
#define hipsparseVersionMinor 1
#define hipsparseVersionPatch 0

/* They point to rocSPARSE's handle and descriptor. */
typedef void* hipsparseHandle_t;
typedef void* hipsparseMatDescr_t;

typedef enum hipsparseStatus_t TRIVET_INT_BASED {
    HIPSPARSE_STATUS_SUCCESS = 0,
    HIPSPARSE_STATUS_NOT_INITIALIZED = 1,
    HIPSPARSE_STATUS_ALLOC_FAILED = 2,
    HIPSPARSE_STATUS_INVALID_VALUE = 3,
    HIPSPARSE_STATUS_ARCH_MISMATCH = 4,
    HIPSPARSE_STATUS_MAPPING_ERROR = 5,
    HIPSPARSE_STATUS_EXECUTION_FAILED = 6,
    HIPSPARSE_STATUS_INTERNAL_ERROR = 7,
    HIPSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED = 8,
    HIPSPARSE_STATUS_ZERO_PIVOT = 9,
    HIPSPARSE_STATUS_NOT_SUPPORTED = 10,
    HIPSPARSE_STATUS_INSUFFICIENT_RESOURCES = 11
} hipsparseStatus_t;

typedef enum hipsparsePointerMode_t TRIVET_INT_BASED {
    HIPSPARSE_POINTER_MODE_HOST = 0,
    HIPSPARSE_POINTER_MODE_DEVICE = 1
} hipsparsePointerMode_t;

typedef enum hipsparseAction_t TRIVET_INT_BASED {
    HIPSPARSE_ACTION_SYMBOLIC = 0,
    HIPSPARSE_ACTION_NUMERIC = 1
} hipsparseAction_t;

typedef enum hipsparseMatrixType_t TRIVET_INT_BASED {
    HIPSPARSE_MATRIX_TYPE_GENERAL = 0,
    HIPSPARSE_MATRIX_TYPE_SYMMETRIC = 1,
    HIPSPARSE_MATRIX_TYPE_HERMITIAN = 2,
    HIPSPARSE_MATRIX_TYPE_TRIANGULAR = 3
} hipsparseMatrixType_t;

typedef enum hipsparseFillMode_t TRIVET_INT_BASED {
    HIPSPARSE_FILL_MODE_LOWER = 0,
    HIPSPARSE_FILL_MODE_UPPER = 1
} hipsparseFillMode_t;

typedef enum hipsparseDiagType_t TRIVET_INT_BASED {
    HIPSPARSE_DIAG_TYPE_NON_UNIT = 0,
    HIPSPARSE_DIAG_TYPE_UNIT = 1
} hipsparseDiagType_t;

typedef enum hipsparseIndexBase_t TRIVET_INT_BASED {
    HIPSPARSE_INDEX_BASE_ZERO = 0,
    HIPSPARSE_INDEX_BASE_ONE = 1
} hipsparseIndexBase_t;

typedef enum hipsparseOperation_t TRIVET_INT_BASED {
    HIPSPARSE_OPERATION_NON_TRANSPOSE = 0,
    HIPSPARSE_OPERATION_TRANSPOSE = 1,
    HIPSPARSE_OPERATION_CONJUGATE_TRANSPOSE = 2
} hipsparseOperation_t;

typedef enum hipsparseDirection_t TRIVET_INT_BASED {
    HIPSPARSE_DIRECTION_ROW = 0,
    HIPSPARSE_DIRECTION_COLUMN = 1
} hipsparseDirection_t;

typedef enum hipsparseCsr2CscAlg_t TRIVET_INT_BASED {
    HIPSPARSE_CSR2CSC_ALG_DEFAULT = 0,
    HIPSPARSE_CSR2CSC_ALG1 = 1,
    HIPSPARSE_CSR2CSC_ALG2 = 2
} hipsparseCsr2CscAlg_t;

/* X(letter, scalar type) for each precision. */
#define TRIVET_HIPSPARSE_PRECISIONS(X) X(S, float) X(D, double) X(C, hipComplex) X(Z, hipDoubleComplex)

TRIVET_BEGIN_C

hipsparseStatus_t hipsparseCreate(hipsparseHandle_t* handle);
hipsparseStatus_t hipsparseDestroy(hipsparseHandle_t handle);
hipsparseStatus_t hipsparseSetStream(hipsparseHandle_t handle, hipStream_t stream);
hipsparseStatus_t hipsparseGetStream(hipsparseHandle_t handle, hipStream_t* stream);
hipsparseStatus_t hipsparseSetPointerMode(hipsparseHandle_t handle, hipsparsePointerMode_t mode);
hipsparseStatus_t hipsparseGetPointerMode(hipsparseHandle_t handle, hipsparsePointerMode_t* mode);
hipsparseStatus_t hipsparseGetVersion(hipsparseHandle_t handle, int* version);
/* Writes 64 bytes at most. */
hipsparseStatus_t hipsparseGetGitRevision(hipsparseHandle_t handle, char* revision);
const char* hipsparseGetErrorName(hipsparseStatus_t status);
const char* hipsparseGetErrorString(hipsparseStatus_t status);

hipsparseStatus_t hipsparseCreateMatDescr(hipsparseMatDescr_t* descr);
hipsparseStatus_t hipsparseDestroyMatDescr(hipsparseMatDescr_t descr);
hipsparseStatus_t hipsparseCopyMatDescr(hipsparseMatDescr_t dest, hipsparseMatDescr_t src);
hipsparseStatus_t hipsparseSetMatType(hipsparseMatDescr_t descr, hipsparseMatrixType_t value);
hipsparseStatus_t hipsparseSetMatFillMode(hipsparseMatDescr_t descr, hipsparseFillMode_t value);
hipsparseStatus_t hipsparseSetMatDiagType(hipsparseMatDescr_t descr, hipsparseDiagType_t value);
hipsparseStatus_t hipsparseSetMatIndexBase(hipsparseMatDescr_t descr, hipsparseIndexBase_t value);
hipsparseMatrixType_t hipsparseGetMatType(hipsparseMatDescr_t descr);
hipsparseFillMode_t hipsparseGetMatFillMode(hipsparseMatDescr_t descr);
hipsparseDiagType_t hipsparseGetMatDiagType(hipsparseMatDescr_t descr);
hipsparseIndexBase_t hipsparseGetMatIndexBase(hipsparseMatDescr_t descr);

/* Writes bsr_ptr, which hipsparse?csr2bsr then reads, and the number of blocks, where the pointer mode says. */
hipsparseStatus_t hipsparseXcsr2bsrNnz(hipsparseHandle_t handle, hipsparseDirection_t dir, int m, int n,
                                       hipsparseMatDescr_t csr_descr, const int* ptr, const int* ind, int block_dim,
                                       hipsparseMatDescr_t bsr_descr, int* bsr_ptr, int* nnzb);

/* These two take the column offsets before the row indices; hipsparse?csr2csc takes them the other way round. */
hipsparseStatus_t hipsparseCsr2cscEx2_bufferSize(hipsparseHandle_t handle, int m, int n, int nnz, const void* val,
                                                 const int* ptr, const int* ind, void* csc_val, int* csc_col_ptr,
                                                 int* csc_row_ind, hipDataType type, hipsparseAction_t action,
                                                 hipsparseIndexBase_t base, hipsparseCsr2CscAlg_t alg, size_t* size);
hipsparseStatus_t hipsparseCsr2cscEx2(hipsparseHandle_t handle, int m, int n, int nnz, const void* val, const int* ptr,
                                      const int* ind, void* csc_val, int* csc_col_ptr, int* csc_row_ind,
                                      hipDataType type, hipsparseAction_t action, hipsparseIndexBase_t base,
                                      hipsparseCsr2CscAlg_t alg, void* buffer);

#define TRIVET_DECLARE(P, T)                                                                                          \
    hipsparseStatus_t hipsparse##P##csr2bsr(hipsparseHandle_t handle, hipsparseDirection_t dir, int m, int n,         \
                                            hipsparseMatDescr_t csr_descr, const T* val, const int* ptr,              \
                                            const int* ind, int block_dim, hipsparseMatDescr_t bsr_descr, T* bsr_val, \
                                            int* bsr_ptr, int* bsr_ind);                                              \
    hipsparseStatus_t hipsparse##P##bsr2csr(hipsparseHandle_t handle, hipsparseDirection_t dir, int mb, int nb,       \
                                            hipsparseMatDescr_t bsr_descr, const T* bsr_val, const int* bsr_ptr,      \
                                            const int* bsr_ind, int block_dim, hipsparseMatDescr_t csr_descr, T* val, \
                                            int* ptr, int* ind);                                                      \
    hipsparseStatus_t hipsparse##P##csr2csc(hipsparseHandle_t handle, int m, int n, int nnz, const T* val,            \
                                            const int* ptr, const int* ind, T* csc_val, int* csc_row_ind,             \
                                            int* csc_col_ptr, hipsparseAction_t action, hipsparseIndexBase_t base);
TRIVET_HIPSPARSE_PRECISIONS(TRIVET_DECLARE)
#undef TRIVET_DECLARE

TRIVET_END_C
