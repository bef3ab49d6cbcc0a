// What MKL's sparse peers share. They take double precision and 32-bit indices, the default `types`.
#pragma once

#include <mkl_spblas.h>

#include <memory>
#include <stdexcept>
#include <string>

#include "types.hpp"

namespace trivet::bench {

inline void check_status(sparse_status_t status) {
    if (status != SPARSE_STATUS_SUCCESS) throw std::runtime_error("MKL's status is " + std::to_string(status));
}

/// The calls that a hint announces: enough for MKL to choose its fastest form, whatever the analysis costs.
inline constexpr MKL_INT many_calls = 100'000;

/// Borrows the arrays of `a`.
inline std::shared_ptr<sparse_matrix> describe_csr(const any_csr& a) {
    auto* offsets = static_cast<MKL_INT*>(a.offsets);
    sparse_matrix_t made = nullptr;
    check_status(mkl_sparse_d_create_csr(&made, SPARSE_INDEX_BASE_ZERO, static_cast<MKL_INT>(a.rows),
                                         static_cast<MKL_INT>(a.cols), offsets, offsets + 1,
                                         static_cast<MKL_INT*>(a.indices), static_cast<double*>(a.values)));
    return {made, mkl_sparse_destroy};
}

}  // namespace trivet::bench
