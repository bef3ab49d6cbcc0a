// cuSPARSE's generic descriptors as trivet's operands, and back.
#pragma once

#include "cusparse/call.hpp"

namespace trivet::compat::cusparse {

sparse_operand read(cusparseConstSpMatDescr_t descr);
dense_operand read(cusparseConstDnVecDescr_t descr);
dense_operand read(cusparseConstDnMatDescr_t descr);

/// `type` is cuSPARSE's name for the operand's.
std::shared_ptr<cusparseSpMatDescr> describe(const sparse_operand& a, cudaDataType type);
std::shared_ptr<cusparseDnVecDescr> describe_vector(const dense_operand& x, cudaDataType type);
std::shared_ptr<cusparseDnMatDescr> describe_matrix(const dense_operand& x, cudaDataType type);

}  // namespace trivet::compat::cusparse
