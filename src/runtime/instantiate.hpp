// The one list of scalar types and the one of index types.
#pragma once

#include <complex>
#include <cstdint>

#define TRIVET_FOR_EACH_REAL(X) X(float) X(double)
#define TRIVET_FOR_EACH_SCALAR(X) TRIVET_FOR_EACH_REAL(X) X(std::complex<float>) X(std::complex<double>)
#define TRIVET_FOR_EACH_INDEX(X) X(std::int32_t) X(std::int64_t)
#define TRIVET_FOR_EACH_SCALAR_WITH(X, I) X(float, I) X(double, I) X(std::complex<float>, I) X(std::complex<double>, I)
#define TRIVET_FOR_EACH_SCALAR_AND_INDEX(X) \
    TRIVET_FOR_EACH_SCALAR_WITH(X, std::int32_t) TRIVET_FOR_EACH_SCALAR_WITH(X, std::int64_t)
