/* trivet's subset of hipSPARSE, as its AMD back end behaves. Link trivet-hipsparse. docs/porting.md has the rules. */
#pragma once

#include "hipsparse-block.h"
#include "hipsparse-generic.h"
#include "hipsparse-types.h"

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

/* csrsv2, csrilu02 and csric02 are rocSPARSE's csrsv, csrilu0 and csric0. */
#define TRIVET_MATRIX(T, Info) \
    int m, int nnz, hipsparseMatDescr_t descr, T *val, const int *ptr, const int *ind, Info info
#define TRIVET_DECLARE_FACTOR(routine, T, Info)                                                                      \
    hipsparseStatus_t routine##_bufferSize(hipsparseHandle_t handle, TRIVET_MATRIX(const T, Info), int* size);       \
    hipsparseStatus_t routine##_bufferSizeExt(hipsparseHandle_t handle, TRIVET_MATRIX(const T, Info), size_t* size); \
    hipsparseStatus_t routine##_analysis(hipsparseHandle_t handle, TRIVET_MATRIX(const T, Info),                     \
                                         hipsparseSolvePolicy_t policy, void* buffer);                               \
    hipsparseStatus_t routine(hipsparseHandle_t handle, TRIVET_MATRIX(T, Info), hipsparseSolvePolicy_t policy,       \
                              void* buffer);
#define TRIVET_DECLARE(P, T)                                                                                          \
    TRIVET_DECLARE_FACTOR(hipsparse##P##csrilu02, T, csrilu02Info_t)                                                  \
    TRIVET_DECLARE_FACTOR(hipsparse##P##csric02, T, csric02Info_t)                                                    \
    hipsparseStatus_t hipsparse##P##csrilu02_numericBoost(hipsparseHandle_t handle, csrilu02Info_t info, int enable,  \
                                                          const double* tol, const T* boost_val);                     \
    hipsparseStatus_t hipsparse##P##csrsv2_bufferSize(hipsparseHandle_t handle, hipsparseOperation_t op,              \
                                                      TRIVET_MATRIX(const T, csrsv2Info_t), int* size);               \
    hipsparseStatus_t hipsparse##P##csrsv2_bufferSizeExt(hipsparseHandle_t handle, hipsparseOperation_t op,           \
                                                         TRIVET_MATRIX(const T, csrsv2Info_t), size_t* size);         \
    hipsparseStatus_t hipsparse##P##csrsv2_analysis(hipsparseHandle_t handle, hipsparseOperation_t op,                \
                                                    TRIVET_MATRIX(const T, csrsv2Info_t),                             \
                                                    hipsparseSolvePolicy_t policy, void* buffer);                     \
    hipsparseStatus_t hipsparse##P##csrsv2_solve(hipsparseHandle_t handle, hipsparseOperation_t op, int m, int nnz,   \
                                                 const T* alpha, hipsparseMatDescr_t descr, const T* val,             \
                                                 const int* ptr, const int* ind, csrsv2Info_t info, const T* x, T* y, \
                                                 hipsparseSolvePolicy_t policy, void* buffer);
TRIVET_HIPSPARSE_PRECISIONS(TRIVET_DECLARE)
#undef TRIVET_DECLARE
#undef TRIVET_DECLARE_FACTOR
#undef TRIVET_MATRIX

#define TRIVET_DECLARE(Name, name)                                     \
    hipsparseStatus_t hipsparseCreate##Name##Info(name##Info_t* info); \
    hipsparseStatus_t hipsparseDestroy##Name##Info(name##Info_t info); \
    hipsparseStatus_t hipsparseX##name##_zeroPivot(hipsparseHandle_t handle, name##Info_t info, int* position);
TRIVET_DECLARE(Csrsv2, csrsv2)
TRIVET_DECLARE(Csrilu02, csrilu02)
TRIVET_DECLARE(Csric02, csric02)
TRIVET_DECLARE(Bsrsv2, bsrsv2)
TRIVET_DECLARE(Bsrsm2, bsrsm2)
TRIVET_DECLARE(Bsrilu02, bsrilu02)
TRIVET_DECLARE(Bsric02, bsric02)
#undef TRIVET_DECLARE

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
