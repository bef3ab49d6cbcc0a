// The generic interface. Each call is rocSPARSE's, with its arguments converted by their types.
#include "hipsparse/forward.hpp"

// The analyses are in the matrix's descriptor, as on hipSPARSE's AMD back end.
struct hipsparseSpSVDescr {};
struct hipsparseSpSMDescr {};

namespace trivet::compat {
namespace {

template <class Descr>
hipsparseStatus_t create(Descr** descr) {
    return to_hipsparse(rocsparse_call([&] {
        NEED_POINTER(descr);
        *descr = new Descr;
    }));
}

template <class Descr>
hipsparseStatus_t destroy(Descr* descr) {
    delete descr;
    return HIPSPARSE_STATUS_SUCCESS;
}

/// A stage that needs the routine's own descriptor.
template <class... Arguments>
hipsparseStatus_t forward_with(const void* descr, Arguments... arguments) {
    if (const auto status = rocsparse_call([&] { NEED_POINTER(descr); })) return to_hipsparse(status);
    return forward(arguments...);
}

/// hipSPARSE has fewer attributes and algorithms. -1 is refused in its turn.
int up_to(int last, int value) { return value <= last ? value : -1; }
int any_product(hipsparseSpMMAlg_t alg) {
    const bool known = (alg >= 0 && alg <= HIPSPARSE_SPMM_CSR_ALG2) || alg == HIPSPARSE_SPMM_CSR_ALG3 ||
                       alg == HIPSPARSE_SPMM_BLOCKED_ELL_ALG1;
    return known ? rocsparse_spmm_alg_default : -1;
}

}  // namespace

#define DEFINE(C, c, Void)                                                                                            \
    hipsparseStatus_t hipsparseCreate##C##Csr(                                                                        \
        hipsparse##C##SpMatDescr_t* descr, int64_t rows, int64_t cols, int64_t nnz, Void* ptr, Void* ind, Void* val,  \
        hipsparseIndexType_t ptr_type, hipsparseIndexType_t ind_type, hipsparseIndexBase_t base, hipDataType type) {  \
        return forward(rocsparse_create##c##csr_descr, descr, rows, cols, nnz, ptr, ind, val, ptr_type, ind_type,     \
                       base, type);                                                                                   \
    }                                                                                                                 \
    hipsparseStatus_t hipsparseCreate##C##Coo(                                                                        \
        hipsparse##C##SpMatDescr_t* descr, int64_t rows, int64_t cols, int64_t nnz, Void* row_ind, Void* col_ind,     \
        Void* val, hipsparseIndexType_t ind_type, hipsparseIndexBase_t base, hipDataType type) {                      \
        return forward(rocsparse_create##c##coo_descr, descr, rows, cols, nnz, row_ind, col_ind, val, ind_type, base, \
                       type);                                                                                         \
    }                                                                                                                 \
    hipsparseStatus_t hipsparseCreate##C##DnVec(hipsparse##C##DnVecDescr_t* descr, int64_t size, Void* val,           \
                                                hipDataType type) {                                                   \
        return forward(rocsparse_create##c##dnvec_descr, descr, size, val, type);                                     \
    }                                                                                                                 \
    hipsparseStatus_t hipsparseCreate##C##DnMat(hipsparse##C##DnMatDescr_t* descr, int64_t rows, int64_t cols,        \
                                                int64_t ld, Void* val, hipDataType type, hipsparseOrder_t order) {    \
        return forward(rocsparse_create##c##dnmat_descr, descr, rows, cols, ld, val, type, order);                    \
    }                                                                                                                 \
    hipsparseStatus_t hipsparse##C##CsrGet(hipsparse##C##SpMatDescr_t descr, int64_t* rows, int64_t* cols,            \
                                           int64_t* nnz, Void** ptr, Void** ind, Void** val,                          \
                                           hipsparseIndexType_t* ptr_type, hipsparseIndexType_t* ind_type,            \
                                           hipsparseIndexBase_t* base, hipDataType* type) {                           \
        return forward(rocsparse##c##csr_get, descr, rows, cols, nnz, ptr, ind, val, ptr_type, ind_type, base, type); \
    }                                                                                                                 \
    hipsparseStatus_t hipsparse##C##CooGet(                                                                           \
        hipsparse##C##SpMatDescr_t descr, int64_t* rows, int64_t* cols, int64_t* nnz, Void** row_ind, Void** col_ind, \
        Void** val, hipsparseIndexType_t* ind_type, hipsparseIndexBase_t* base, hipDataType* type) {                  \
        return forward(rocsparse##c##coo_get, descr, rows, cols, nnz, row_ind, col_ind, val, ind_type, base, type);   \
    }                                                                                                                 \
    hipsparseStatus_t hipsparse##C##DnVecGet(hipsparse##C##DnVecDescr_t descr, int64_t* size, Void** val,             \
                                             hipDataType* type) {                                                     \
        return forward(rocsparse##c##dnvec_get, descr, size, val, type);                                              \
    }                                                                                                                 \
    hipsparseStatus_t hipsparse##C##DnMatGet(hipsparse##C##DnMatDescr_t descr, int64_t* rows, int64_t* cols,          \
                                             int64_t* ld, Void** val, hipDataType* type, hipsparseOrder_t* order) {   \
        return forward(rocsparse##c##dnmat_get, descr, rows, cols, ld, val, type, order);                             \
    }

#define DEFINE_VALUES(Kind, kind)                                                                              \
    hipsparseStatus_t hipsparse##Kind##GetValues(hipsparse##Kind##Descr_t descr, void** val) {                 \
        return forward(rocsparse_##kind##_get_values, descr, val);                                             \
    }                                                                                                          \
    hipsparseStatus_t hipsparseConst##Kind##GetValues(hipsparseConst##Kind##Descr_t descr, const void** val) { \
        return forward(rocsparse_const_##kind##_get_values, descr, val);                                       \
    }                                                                                                          \
    hipsparseStatus_t hipsparse##Kind##SetValues(hipsparse##Kind##Descr_t descr, void* val) {                  \
        return forward(rocsparse_##kind##_set_values, descr, val);                                             \
    }                                                                                                          \
    hipsparseStatus_t hipsparseDestroy##Kind(hipsparseConst##Kind##Descr_t descr) {                            \
        return forward(rocsparse_destroy_##kind##_descr, descr);                                               \
    }

#define SPMV(stage)                                                                                      \
    rocsparse_spmv, handle, op, alpha, a, x, beta, y, compute_type, up_to(HIPSPARSE_SPMV_COO_ALG2, alg), \
        rocsparse_spmv_stage_##stage
#define SPMM(stage) \
    rocsparse_spmm, handle, op, op_b, alpha, a, b, beta, c, compute_type, any_product(alg), rocsparse_spmm_stage_##stage
#define SPSV(stage) rocsparse_spsv, handle, op, alpha, a, x, y, compute_type, alg, rocsparse_spsv_stage_##stage
#define SPSM(stage) rocsparse_spsm, handle, op, op_b, alpha, a, b, c, compute_type, alg, rocsparse_spsm_stage_##stage

extern "C" {
DEFINE(, _, void)
DEFINE(Const, _const_, const void)
DEFINE_VALUES(SpMat, spmat)
DEFINE_VALUES(DnVec, dnvec)
DEFINE_VALUES(DnMat, dnmat)

hipsparseStatus_t hipsparseCsrSetPointers(hipsparseSpMatDescr_t descr, void* ptr, void* ind, void* val) {
    return forward(rocsparse_csr_set_pointers, descr, ptr, ind, val);
}
hipsparseStatus_t hipsparseCooSetPointers(hipsparseSpMatDescr_t descr, void* row_ind, void* col_ind, void* val) {
    return forward(rocsparse_coo_set_pointers, descr, row_ind, col_ind, val);
}
hipsparseStatus_t hipsparseSpMatGetSize(hipsparseConstSpMatDescr_t descr, int64_t* rows, int64_t* cols, int64_t* nnz) {
    return forward(rocsparse_spmat_get_size, descr, rows, cols, nnz);
}
hipsparseStatus_t hipsparseSpMatGetFormat(hipsparseConstSpMatDescr_t descr, hipsparseFormat_t* format) {
    return forward(rocsparse_spmat_get_format, descr, format);
}
hipsparseStatus_t hipsparseSpMatGetIndexBase(hipsparseConstSpMatDescr_t descr, hipsparseIndexBase_t* base) {
    return forward(rocsparse_spmat_get_index_base, descr, base);
}
hipsparseStatus_t hipsparseSpMatGetAttribute(hipsparseConstSpMatDescr_t descr, hipsparseSpMatAttribute_t attribute,
                                             void* data, size_t bytes) {
    return forward(rocsparse_spmat_get_attribute, descr, up_to(HIPSPARSE_SPMAT_DIAG_TYPE, attribute), data, bytes);
}
hipsparseStatus_t hipsparseSpMatSetAttribute(hipsparseSpMatDescr_t descr, hipsparseSpMatAttribute_t attribute,
                                             const void* data, size_t bytes) {
    return forward(rocsparse_spmat_set_attribute, descr, up_to(HIPSPARSE_SPMAT_DIAG_TYPE, attribute), data, bytes);
}

hipsparseStatus_t hipsparseSpMV_bufferSize(TRIVET_HIPSPARSE_SPMV, size_t* size) {
    return forward(SPMV(buffer_size), size, nullptr);
}
hipsparseStatus_t hipsparseSpMV_preprocess(TRIVET_HIPSPARSE_SPMV, void* buffer) {
    return forward(SPMV(preprocess), nullptr, buffer);
}
hipsparseStatus_t hipsparseSpMV(TRIVET_HIPSPARSE_SPMV, void* buffer) { return forward(SPMV(compute), nullptr, buffer); }

hipsparseStatus_t hipsparseSpMM_bufferSize(TRIVET_HIPSPARSE_SPMM, size_t* size) {
    return forward(SPMM(buffer_size), size, nullptr);
}
hipsparseStatus_t hipsparseSpMM_preprocess(TRIVET_HIPSPARSE_SPMM, void* buffer) {
    return forward(SPMM(preprocess), nullptr, buffer);
}
hipsparseStatus_t hipsparseSpMM(TRIVET_HIPSPARSE_SPMM, void* buffer) { return forward(SPMM(compute), nullptr, buffer); }

hipsparseStatus_t hipsparseSpSV_createDescr(hipsparseSpSVDescr_t* descr) { return create(descr); }
hipsparseStatus_t hipsparseSpSV_destroyDescr(hipsparseSpSVDescr_t descr) { return destroy(descr); }
hipsparseStatus_t hipsparseSpSV_bufferSize(TRIVET_HIPSPARSE_SPSV, size_t* size) {
    static_cast<void>(descr);
    return forward(SPSV(buffer_size), size, nullptr);
}
hipsparseStatus_t hipsparseSpSV_analysis(TRIVET_HIPSPARSE_SPSV, void* buffer) {
    return forward_with(descr, SPSV(preprocess), nullptr, buffer);
}
hipsparseStatus_t hipsparseSpSV_solve(TRIVET_HIPSPARSE_SPSV) {
    return forward_with(descr, SPSV(compute), nullptr, nullptr);
}

hipsparseStatus_t hipsparseSpSM_createDescr(hipsparseSpSMDescr_t* descr) { return create(descr); }
hipsparseStatus_t hipsparseSpSM_destroyDescr(hipsparseSpSMDescr_t descr) { return destroy(descr); }
hipsparseStatus_t hipsparseSpSM_bufferSize(TRIVET_HIPSPARSE_SPSM, size_t* size) {
    static_cast<void>(descr);
    return forward(SPSM(buffer_size), size, nullptr);
}
hipsparseStatus_t hipsparseSpSM_analysis(TRIVET_HIPSPARSE_SPSM, void* buffer) {
    return forward_with(descr, SPSM(preprocess), nullptr, buffer);
}
hipsparseStatus_t hipsparseSpSM_solve(TRIVET_HIPSPARSE_SPSM, void* buffer) {
    return forward_with(descr, SPSM(compute), nullptr, buffer);
}

}  // extern "C"
}  // namespace trivet::compat
