#include "cpu/dense/gemm.hpp"

#include "runtime/blas.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::cpu {

template <class T>
void gemm(const backend& cpu, const core::matrix_product<T>& job) {
    const auto call = [&](auto routine, auto alpha, auto beta, std::int64_t p) {
        routine(CblasColMajor, CblasNoTrans, job.adjoint ? CblasConjTrans : CblasNoTrans, job.rows, job.cols, job.inner,
                alpha, job.a + p * job.a_stride, job.a_ld, job.b + p * job.b_stride, job.b_ld, beta,
                job.c + p * job.c_stride, job.c_ld);
    };
    const T one = 1;
#pragma omp parallel num_threads(cpu.team_for(job.count, 2))
    {
        const auto kept = core::keep_blas_on_this_thread();
#pragma omp for
        for (std::int64_t p = 0; p < job.count; ++p) {
            if constexpr (std::is_same_v<T, float>) call(cblas_sgemm, one, job.beta, p);
            if constexpr (std::is_same_v<T, double>) call(cblas_dgemm, one, job.beta, p);
            if constexpr (std::is_same_v<T, std::complex<float>>) call(cblas_cgemm, &one, &job.beta, p);
            if constexpr (std::is_same_v<T, std::complex<double>>) call(cblas_zgemm, &one, &job.beta, p);
        }
    }
}

#define INSTANTIATE(T) template decltype(gemm<T>) gemm<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::cpu
