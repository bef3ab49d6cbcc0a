#include "gpu/dense/blas.hpp"

#include <cblas.h>

#include "cpu/dense/gemm.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {

void inner_products(const backend& /*gpu*/, std::int64_t rows, int width, std::int64_t ld, const double* const* a,
                    const double* const* b, double* const* c, std::int64_t count, bool adds) {
    for (std::int64_t p = 0; p < count; ++p)
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, width, width, rows, 1, a[p], ld, b[p], ld, adds ? 1 : 0,
                    c[p], width);
}

template <class T>
void gemm(const backend& /*gpu*/, const core::matrix_product<T>& job) {
    cpu::gemm(cpu::backend(context::cpu(1)), job);
}

#define INSTANTIATE(T) template decltype(gemm<T>) gemm<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::gpu
