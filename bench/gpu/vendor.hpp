// What the GPU peers share. Everything works on the default stream.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cusparse.h>

#include <memory>

#include "types.hpp"

namespace trivet::bench {

/// Throws for a status other than success, which is 0 in all of NVIDIA's libraries.
void check_status(int status, const char* file = __builtin_FILE(), int line = __builtin_LINE());

/// One of each for the process, in host pointer mode.
cublasHandle_t cublas();
cusparseHandle_t cusparse();

cudaDataType data_type(types type);

/// A scalar of any of the four types, on the host.
class any_scalar {
public:
    any_scalar(types type, double value);
    const void* address() const { return bytes_; }

private:
    alignas(16) unsigned char bytes_[16] = {};
};

/// Owners of cuSPARSE's descriptors.
std::shared_ptr<cusparseSpMatDescr> describe_csr(const any_csr& a);
std::shared_ptr<cusparseDnVecDescr> describe_vector(types type, const any_dense& v);
std::shared_ptr<cusparseDnMatDescr> describe_matrix(types type, const any_dense& a);

}  // namespace trivet::bench
