// OpenBLAS: the system's, threaded by OpenMP, or that of the wheel scipy-openblas32, whose names have a prefix.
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
#define LAPACK_zheevd scipy_LAPACK_zheevd
#define cblas_sgemm scipy_cblas_sgemm
#define cblas_dgemm scipy_cblas_dgemm
#define cblas_cgemm scipy_cblas_cgemm
#define cblas_zgemm scipy_cblas_zgemm
#endif

#include <cblas.h>
#include <lapack.h>

namespace trivet::core {

/// For use in a parallel region. The wheel's copy has threads of its own and one setting for the process, but NumPy and
/// SciPy each have another copy.
inline void keep_blas_on_this_thread() {
#ifdef BLAS_SYMBOL_PREFIX
    [[maybe_unused]] static const bool done = (scipy_openblas_set_num_threads(1), true);
#else
    omp_set_num_threads(1);  // until the region ends
#endif
}

}  // namespace trivet::core
