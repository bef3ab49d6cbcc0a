// MKL's inspector-executor trsv and trsm.
#include <chrono>

#include "mkl/sparse.hpp"
#include "triangular.hpp"

namespace trivet::bench {
namespace {

constexpr matrix_descr lower_triangle = {SPARSE_MATRIX_TYPE_TRIANGULAR, SPARSE_FILL_MODE_LOWER, SPARSE_DIAG_NON_UNIT};

sparse_operation_t operation_of(const triangular_system& p) {
    return p.operation == op::none ? SPARSE_OPERATION_NON_TRANSPOSE : SPARSE_OPERATION_TRANSPOSE;
}

void solve(sparse_matrix_t lower, const triangular_system& p) {
    check_status(
        mkl_sparse_d_trsv(operation_of(p), 1, lower, lower_triangle, p.b.as<double>().data, p.x.as<double>().data));
}

/// The analysis can take seconds, so it is timed just once.
std::optional<contender> planned(session& /*s*/, const trsv_problem& p) {
    if (p.lower.type != types{}) return {};
    const auto start = std::chrono::steady_clock::now();
    const auto lower = describe_csr(p.lower);
    check_status(mkl_sparse_set_sv_hint(lower.get(), operation_of(p), lower_triangle, many_calls));
    check_status(mkl_sparse_optimize(lower.get()));
    const std::chrono::duration<double, std::milli> analysis = std::chrono::steady_clock::now() - start;
    return contender{.run = [=] { solve(lower.get(), p); },
                     .details =
                         [=] {
                             return facts{{"analysis_ms", analysis.count()}};
                         }};
}

/// Without the optimisation, which one solve does not repay.
std::optional<contender> once(session& /*s*/, const trsv_once_problem& p) {
    if (p.lower.type != types{}) return {};
    return contender{[p, lower = describe_csr(p.lower)] { solve(lower.get(), p); }};
}

std::optional<contender> many(session& /*s*/, const trsm_problem& p) {
    if (p.lower.type != types{}) return {};
    const auto lower = describe_csr(p.lower);
    const auto order = p.b.order == layout::row_major ? SPARSE_LAYOUT_ROW_MAJOR : SPARSE_LAYOUT_COLUMN_MAJOR;
    const auto columns = static_cast<MKL_INT>(p.b.cols), ld = static_cast<MKL_INT>(p.b.ld());
    check_status(mkl_sparse_set_sm_hint(lower.get(), operation_of(p), lower_triangle, order, columns, many_calls));
    check_status(mkl_sparse_optimize(lower.get()));
    return contender{[=] {
        check_status(mkl_sparse_d_trsm(operation_of(p), 1, lower.get(), lower_triangle, order, p.b.as<double>().data,
                                       columns, ld, p.x.as<double>().data, ld));
    }};
}

const bool added = add_peer<trsv_problem>({"MKL", runs_on::cpu, planned}) &&
                   add_peer<trsv_once_problem>({"MKL", runs_on::cpu, once}) &&
                   add_peer<trsm_problem>({"MKL", runs_on::cpu, many});

}  // namespace
}  // namespace trivet::bench
