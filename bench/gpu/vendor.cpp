#include "gpu/vendor.hpp"

#include <fmt/core.h>

#include <cstring>
#include <stdexcept>

namespace trivet::bench {

void check_status(int status, const char* file, int line) {
    if (status != 0) throw std::runtime_error(fmt::format("status {} at {}:{}", status, file, line));
}

cublasHandle_t cublas() {
    static cublasHandle_t handle = nullptr;
    if (!handle) check_status(cublasCreate(&handle));
    return handle;
}

cusparseHandle_t cusparse() {
    static cusparseHandle_t handle = nullptr;
    if (!handle) check_status(cusparseCreate(&handle));
    return handle;
}

cudaDataType data_type(types type) {
    if (type.is_complex) return type.is_double ? CUDA_C_64F : CUDA_C_32F;
    return type.is_double ? CUDA_R_64F : CUDA_R_32F;
}

any_scalar::any_scalar(types type, double value) {
    const auto single = static_cast<float>(value);
    if (type.is_double)
        std::memcpy(bytes_, &value, sizeof value);
    else
        std::memcpy(bytes_, &single, sizeof single);
}

std::shared_ptr<cusparseSpMatDescr> describe_csr(const any_csr& a) {
    const cusparseIndexType_t index = a.type.wide_indices ? CUSPARSE_INDEX_64I : CUSPARSE_INDEX_32I;
    cusparseSpMatDescr_t made = nullptr;
    check_status(cusparseCreateCsr(&made, a.rows, a.cols, a.nnz, a.offsets, a.indices, a.values, index, index,
                                   CUSPARSE_INDEX_BASE_ZERO, data_type(a.type)));
    return {made, cusparseDestroySpMat};
}

std::shared_ptr<cusparseDnVecDescr> describe_vector(types type, const any_dense& v) {
    cusparseDnVecDescr_t made = nullptr;
    check_status(cusparseCreateDnVec(&made, v.rows, v.data, data_type(type)));
    return {made, cusparseDestroyDnVec};
}

std::shared_ptr<cusparseDnMatDescr> describe_matrix(types type, const any_dense& a) {
    cusparseDnMatDescr_t made = nullptr;
    check_status(cusparseCreateDnMat(&made, a.rows, a.cols, a.ld(), a.data, data_type(type),
                                     a.order == layout::row_major ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL));
    return {made, cusparseDestroyDnMat};
}

}  // namespace trivet::bench
