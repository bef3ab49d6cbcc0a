#include "gpu/dense/blas.hpp"

#include <cublas_v2.h>
#include <fmt/core.h>

#include "trivet/error.hpp"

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

}  // namespace trivet::gpu
