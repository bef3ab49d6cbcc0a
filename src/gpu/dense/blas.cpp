#include "gpu/dense/blas.hpp"

#include <cublas_v2.h>
#include <fmt/core.h>

#include "runtime/instantiate.hpp"
#include "trivet/error.hpp"
#include "trivet/types.hpp"

namespace trivet::gpu {
namespace {

void check_blas(cublasStatus_t status) {
    if (status == CUBLAS_STATUS_SUCCESS) return;
    throw error(status == CUBLAS_STATUS_ALLOC_FAILED ? errc::out_of_memory : errc::device_failure,
                fmt::format("trivet: cuBLAS reports: {}", cublasGetStatusString(status)));
}

cublasHandle_t handle_of(const backend& gpu) {
    std::shared_ptr<cublasContext>& kept = gpu.blas_handle();
    if (!kept) {
        cublasHandle_t handle = nullptr;
        check_blas(cublasCreate(&handle));
        kept.reset(handle, cublasDestroy);
    }
    check_blas(cublasSetStream(kept.get(), gpu.stream()));
    return kept.get();
}

}  // namespace

void inner_products(const backend& gpu, std::int64_t rows, int width, std::int64_t ld, const double* const* a,
                    const double* const* b, double* const* c, std::int64_t count, bool adds) {
    const double one = 1, keep = adds ? 1 : 0;
    check_blas(cublasDgemmBatched_64(handle_of(gpu), CUBLAS_OP_T, CUBLAS_OP_N, width, width, rows, &one, a, ld, b, ld,
                                     &keep, c, width, count));
}

template <class T>
void gemm(const backend& gpu, const core::matrix_product<T>& job) {
    constexpr bool single = sizeof(real_of<T>) == 4;
    constexpr cudaDataType type =
        real_scalar<T> ? (single ? CUDA_R_32F : CUDA_R_64F) : (single ? CUDA_C_32F : CUDA_C_64F);
    alignas(16) const T one = 1, beta = job.beta;
    const cublasOperation_t second = !job.adjoint ? CUBLAS_OP_N : real_scalar<T> ? CUBLAS_OP_T : CUBLAS_OP_C;
    check_blas(cublasGemmStridedBatchedEx_64(handle_of(gpu), CUBLAS_OP_N, second, job.rows, job.cols, job.inner, &one,
                                             job.a, type, job.a_ld, job.a_stride, job.b, type, job.b_ld, job.b_stride,
                                             &beta, job.c, type, job.c_ld, job.c_stride, job.count,
                                             single ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT));
}

#define INSTANTIATE(T) template decltype(gemm<T>) gemm<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::gpu
