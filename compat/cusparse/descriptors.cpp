#include "cusparse/descriptors.hpp"

namespace trivet::compat::cusparse {
namespace {

index_type index_type_of(cusparseIndexType_t type) {
    if (type == CUSPARSE_INDEX_32I) return index_type::int32;
    return type == CUSPARSE_INDEX_64I ? index_type::int64 : index_type::other;
}

template <class Value>
Value attribute(cusparseConstSpMatDescr_t descr, cusparseSpMatAttribute_t name) {
    Value value{};
    need_success(ORIGINAL(cusparseSpMatGetAttribute)(descr, name, &value, sizeof(value)));
    return value;
}

}  // namespace

sparse_operand read(cusparseConstSpMatDescr_t descr) {
    need(descr != nullptr, "the matrix is null");
    cusparseFormat_t format{};
    need_success(ORIGINAL(cusparseSpMatGetFormat)(descr, &format));
    need(format == CUSPARSE_FORMAT_CSR || format == CUSPARSE_FORMAT_COO, "the format is neither CSR nor COO");
    int batches = 0;
    need_success(ORIGINAL(cusparseSpMatGetStridedBatch)(descr, &batches));
    need(batches <= 1, "the matrix is a batch");

    sparse_operand a{};
    cusparseIndexType_t row_type{}, column_type{};
    cusparseIndexBase_t base{};
    cudaDataType type{};
    a.coordinates = format == CUSPARSE_FORMAT_COO;
    if (a.coordinates) {
        need_success(ORIGINAL(cusparseConstCooGet)(descr, &a.rows, &a.cols, &a.nnz, &a.row_array, &a.columns, &a.values,
                                                   &row_type, &base, &type));
        column_type = row_type;
    } else {
        need_success(ORIGINAL(cusparseConstCsrGet)(descr, &a.rows, &a.cols, &a.nnz, &a.row_array, &a.columns, &a.values,
                                                   &row_type, &column_type, &base, &type));
    }
    need(row_type == column_type, "the indices are of two types");
    a.row_type = a.column_type = index_type_of(row_type);
    a.base = base;
    a.type = scalar_type_of(type);
    const auto fill = attribute<cusparseFillMode_t>(descr, CUSPARSE_SPMAT_FILL_MODE);
    const auto diagonal = attribute<cusparseDiagType_t>(descr, CUSPARSE_SPMAT_DIAG_TYPE);
    a.part = fill == CUSPARSE_FILL_MODE_LOWER ? uplo::lower : uplo::upper;
    a.diagonal = diagonal == CUSPARSE_DIAG_TYPE_UNIT ? diag::unit : diag::stored;
    return a;
}

dense_operand read(cusparseConstDnVecDescr_t descr) {
    need(descr != nullptr, "a vector is null");
    std::int64_t size = 0;
    const void* values = nullptr;
    cudaDataType type{};
    need_success(ORIGINAL(cusparseConstDnVecGet)(descr, &size, &values, &type));
    return dense_operand::vector(const_cast<void*>(values), size, scalar_type_of(type));
}

dense_operand read(cusparseConstDnMatDescr_t descr) {
    need(descr != nullptr, "a dense matrix is null");
    int batches = 0;
    std::int64_t stride = 0;
    need_success(ORIGINAL(cusparseDnMatGetStridedBatch)(descr, &batches, &stride));
    need(batches <= 1, "a dense matrix is a batch");

    dense_operand x{};
    const void* values = nullptr;
    cudaDataType type{};
    cusparseOrder_t order{};
    need_success(ORIGINAL(cusparseConstDnMatGet)(descr, &x.rows, &x.cols, &x.ld, &values, &type, &order));
    x.order = order == CUSPARSE_ORDER_ROW ? layout::row_major : layout::column_major;
    x.type = scalar_type_of(type);
    x.values = const_cast<void*>(values);
    return x;
}

std::shared_ptr<cusparseSpMatDescr> describe(const sparse_operand& a, cudaDataType type) {
    const auto indices = a.row_type == index_type::int32 ? CUSPARSE_INDEX_32I : CUSPARSE_INDEX_64I;
    const auto base = static_cast<cusparseIndexBase_t>(a.base);
    void* const rows = const_cast<void*>(a.row_array);
    void* const columns = const_cast<void*>(a.columns);
    void* const values = const_cast<void*>(a.values);
    cusparseSpMatDescr_t made = nullptr;
    need_success(a.coordinates ? ORIGINAL(cusparseCreateCoo)(&made, a.rows, a.cols, a.nnz, rows, columns, values,
                                                             indices, base, type)
                               : ORIGINAL(cusparseCreateCsr)(&made, a.rows, a.cols, a.nnz, rows, columns, values,
                                                             indices, indices, base, type));
    std::shared_ptr<cusparseSpMatDescr> owner(made, ORIGINAL(cusparseDestroySpMat));
    auto fill = a.part == uplo::lower ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER;
    auto diagonal = a.diagonal == diag::unit ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
    need_success(ORIGINAL(cusparseSpMatSetAttribute)(made, CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof(fill)));
    need_success(ORIGINAL(cusparseSpMatSetAttribute)(made, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof(diagonal)));
    return owner;
}

std::shared_ptr<cusparseDnVecDescr> describe_vector(const dense_operand& x, cudaDataType type) {
    cusparseDnVecDescr_t made = nullptr;
    need_success(ORIGINAL(cusparseCreateDnVec)(&made, x.rows, x.values, type));
    return {made, ORIGINAL(cusparseDestroyDnVec)};
}

std::shared_ptr<cusparseDnMatDescr> describe_matrix(const dense_operand& x, cudaDataType type) {
    const auto order = x.order == layout::row_major ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL;
    cusparseDnMatDescr_t made = nullptr;
    need_success(ORIGINAL(cusparseCreateDnMat)(&made, x.rows, x.cols, x.ld, x.values, type, order));
    return {made, ORIGINAL(cusparseDestroyDnMat)};
}

}  // namespace trivet::compat::cusparse
