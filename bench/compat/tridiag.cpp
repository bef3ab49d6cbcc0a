// rocSOLVER's stebz and stein, beside trivet's own call.
#include "../tridiag.hpp"

#include <rocsolver/rocsolver.h>

#include "compat/shim.hpp"

namespace trivet::bench {
namespace {

std::optional<contender> stebz_and_stein(session& s, const tridiag_problem& p) {
    const auto handle = make(s, rocblas_create_handle, rocblas_destroy_handle);
    const int n = p.order;
    const auto integers = std::make_shared<buffer<int>>(s.ctx(), 3 * n + 3);
    int *iblock = integers->data(), *isplit = iblock + n, *ifail = isplit + n, *nev = ifail + n, *nsplit = nev + 1,
        *info = nev + 2;
    const untyped d{p.diagonal}, e{p.off_diagonal}, w{p.values}, z{p.vectors};
    const auto stebz = [=] {
        const auto call = [&](auto routine) {
            return routine(handle.get(), rocblas_erange_index, rocblas_eorder_blocks, n, 0, 0, 1, p.count, 0, d, e, nev,
                           nsplit, w, iblock, isplit, info);
        };
        must(p.type.is_double ? call(rocsolver_dstebz) : call(rocsolver_sstebz));
    };
    const auto stein = [=] {
        must(IN_PRECISION(p.type, rocsolver_, stein, handle.get(), n, d, e, nev, w, iblock, isplit, z, n, ifail, info));
    };
    const auto details = [=, &s] {
        return facts{{"n", n},
                     {"nev", p.count},
                     {"ldz", n},
                     {"stebz_us", 1e3 * s.time_aside(stebz)},
                     {"stein_us", 1e3 * s.time_aside(stein)},
                     {"info", integers->to_host().back()}};
    };
    return contender{[=] { stebz(), stein(); }, 0, {}, details};
}

const bool added = add_face("trivet-rocsolver", stebz_and_stein);

}  // namespace
}  // namespace trivet::bench
