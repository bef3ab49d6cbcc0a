// OpenBLAS: the system's, however it is threaded, or that of the wheel scipy-openblas32, whose names have a prefix.
#pragma once

#include <omp.h>

#include <complex>

#define lapack_complex_float std::complex<float>    // NOLINT(readability-identifier-naming): LAPACK's name
#define lapack_complex_double std::complex<double>  // NOLINT(readability-identifier-naming)

#ifdef BLAS_SYMBOL_PREFIX
#define LAPACK_GLOBAL(name, NAME) scipy_##name##_
#define LAPACK_dorgtr scipy_LAPACK_dorgtr
#define LAPACK_dsytrd scipy_LAPACK_dsytrd
#define LAPACK_dsyevd scipy_LAPACK_dsyevd
#define LAPACK_dgees scipy_LAPACK_dgees
#define LAPACK_zgees scipy_LAPACK_zgees
#define LAPACK_dgesvd scipy_LAPACK_dgesvd
#define LAPACK_zgesvd scipy_LAPACK_zgesvd
#define LAPACK_dtrevc scipy_LAPACK_dtrevc
#define LAPACK_ztrevc scipy_LAPACK_ztrevc
#define LAPACK_dtrsen scipy_LAPACK_dtrsen
#define LAPACK_ztrsen scipy_LAPACK_ztrsen
#define LAPACK_zheevd scipy_LAPACK_zheevd
#define cblas_sgemm scipy_cblas_sgemm
#define cblas_dgemm scipy_cblas_dgemm
#define cblas_cgemm scipy_cblas_cgemm
#define cblas_zgemm scipy_cblas_zgemm
#endif

#include <cblas.h>
#include <lapack.h>

#ifdef BLAS_SYMBOL_PREFIX
#define openblas_get_parallel scipy_openblas_get_parallel
#define openblas_get_num_threads scipy_openblas_get_num_threads
#define openblas_set_num_threads scipy_openblas_set_num_threads
#endif

namespace trivet::core {

/// While one exists, BLAS works on the thread that calls it. An OpenBLAS with threads of its own has one setting for
/// the process, so the first of these lowers it, and the last puts it back.
class single_threaded_blas {
public:
    single_threaded_blas();
    single_threaded_blas(const single_threaded_blas&) = delete;
    single_threaded_blas& operator=(const single_threaded_blas&) = delete;
    ~single_threaded_blas();
};

/// For each thread of a parallel region, which keeps the result until its last call of BLAS:
/// `const auto kept = keep_blas_on_this_thread();`
[[nodiscard]] inline single_threaded_blas keep_blas_on_this_thread() { return {}; }

}  // namespace trivet::core
