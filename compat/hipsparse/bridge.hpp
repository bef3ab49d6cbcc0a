// hipSPARSE is a layer over rocSPARSE. Its objects are rocSPARSE's, and rocSPARSE checks its arguments.
#pragma once

#include <hipsparse/hipsparse.h>

#include "rocsparse/objects.hpp"

namespace trivet::compat {

hipsparseStatus_t to_hipsparse(rocsparse_status status);

inline rocsparse_handle as_handle(hipsparseHandle_t handle) { return static_cast<rocsparse_handle>(handle); }
inline rocsparse_mat_descr as_descr(hipsparseMatDescr_t descr) { return static_cast<rocsparse_mat_descr>(descr); }

}  // namespace trivet::compat
