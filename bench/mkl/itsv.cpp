// Jacobi sweeps composed of MKL's sparse product, BLAS and vector functions.
#include <mkl_cblas.h>
#include <mkl_vml.h>
#include <omp.h>

#include "mkl/sparse.hpp"
#include "triangular.hpp"

namespace trivet::bench {
namespace {

std::optional<contender> composed(session& s, const itsv_problem& p) {
    if (p.lower.type != types{}) return {};
    constexpr matrix_descr general = {SPARSE_MATRIX_TYPE_GENERAL, SPARSE_FILL_MODE_FULL, SPARSE_DIAG_NON_UNIT};
    const auto lower = describe_csr(p.lower);
    check_status(mkl_sparse_set_mv_hint(lower.get(), SPARSE_OPERATION_NON_TRANSPOSE, general, many_calls));
    check_status(mkl_sparse_optimize(lower.get()));
    const auto n = static_cast<MKL_INT>(p.lower.rows);
    const auto r = std::make_shared<buffer<double>>(s.ctx(), n);
    double* x = p.x.as<double>().data;
    const auto residual = [=] {
        cblas_dcopy(n, p.b.as<double>().data, 1, r->data(), 1);
        check_status(mkl_sparse_d_mv(SPARSE_OPERATION_NON_TRANSPOSE, -1, lower.get(), general, x, 1, r->data()));
        return std::abs(r->data()[cblas_idamax(n, r->data(), 1)]);
    };
    const auto correct = [=] {
        vdMul(n, r->data(), static_cast<const double*>(p.inverse_diagonal.values), r->data());
        cblas_daxpy(n, 1, r->data(), 1, x, 1);
    };
    // On small vectors each of these calls wants another number of threads, and resizing the team costs more than they
    // save. So the peer runs on one thread where that is faster.
    const auto on_one_thread = [](const std::function<void()>& run) {
        return [run] {
            omp_set_num_threads(1);  // the harness restores it
            run();
        };
    };
    const auto step = [&] { residual(), correct(); };
    p.clear_guess(s.ctx());
    contender sweeps = p.compose(s.ctx(), r->bytes(), residual, correct);
    if (s.time_aside(on_one_thread(step)) < s.time_aside(step)) sweeps.run = on_one_thread(sweeps.run);
    return sweeps;
}

const bool added = add_peer<itsv_problem>({"MKL", runs_on::cpu, composed});

}  // namespace
}  // namespace trivet::bench
