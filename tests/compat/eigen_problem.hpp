#pragma once

#include "compat/support.hpp"

namespace trivet::test {

struct stebz_choice {
    rocblas_erange range = rocblas_erange_all;
    /// vl and vu, or il and iu.
    double low = 0, high = 0;
    rocblas_eorder order = rocblas_eorder_blocks;
    double abstol = 0;
};

/// A tridiagonal matrix on the device, with room for what stebz and stein return.
struct eigen_problem {
    precision p;
    int n;
    array d, e;
    array w{n * p.real().bytes()}, iblock{n * sizeof(int)}, isplit{n * sizeof(int)}, ifail{n * sizeof(int)};
    array nev{sizeof(int)}, nsplit{sizeof(int)}, info{sizeof(int)};
    solver_handle handle = {};

    eigen_problem(precision p, const numbers& diagonal, const numbers& off_diagonal)
        : p(p), n(static_cast<int>(diagonal.size())), d(p.real(), diagonal), e(p.real(), off_diagonal) {}

    rocblas_status stebz(stebz_choice c = {}) const {
        const auto call = [&](auto routine) {
            return routine(handle, c.range, c.order, n, c.low, c.high, c.low, c.high, c.abstol, d, e, nev, nsplit, w,
                           iblock, isplit, info);
        };
        return p.is_single() ? call(rocsolver_sstebz) : call(rocsolver_dstebz);
    }
    rocblas_status stein(const array& z, int ldz) const {
        return TYPED(rocsolver_, p, stein, handle, n, d, e, nev, w, iblock, isplit, z, ldz, ifail, info);
    }
};

}  // namespace trivet::test
