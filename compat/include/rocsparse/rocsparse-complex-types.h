/* rocSPARSE's complex numbers. */
#pragma once

#include "../trivet_compat/complex.h"

struct _rocsparse_handle;
typedef TRIVET_COMPLEX_TYPE(float, _rocsparse_handle) rocsparse_float_complex;
typedef TRIVET_COMPLEX_TYPE(double, _rocsparse_handle) rocsparse_double_complex;
