// gemv through whichever CBLAS header was included before this one.
#pragma once

#include "gemv.hpp"

namespace trivet::bench {

inline contender cblas_gemv(session& /*s*/, const gemv_problem& p) {
    return {[p] {
        const auto call = [&]<class T>(auto function, auto one, auto zero, T* y) {
            function(CblasColMajor, p.transposed ? CblasTrans : CblasNoTrans, p.rows, p.cols, one,
                     static_cast<const T*>(p.a), p.ld, static_cast<const T*>(p.x), 1, zero, y, 1);
        };
        const std::complex<float> floats[] = {1, 0};
        const std::complex<double> doubles[] = {1, 0};
        if (p.type.is_complex)
            p.type.is_double ? call(cblas_zgemv, doubles, doubles + 1, p.y)
                             : call(cblas_cgemv, floats, floats + 1, p.y);
        else
            p.type.is_double ? call(cblas_dgemv, 1.0, 0.0, static_cast<double*>(p.y))
                             : call(cblas_sgemv, 1.0F, 0.0F, static_cast<float*>(p.y));
    }};
}

}  // namespace trivet::bench
