// MKL's conversions between the formats of its sparse handles.
#include "convert.hpp"

#include <algorithm>

#include "mkl/sparse.hpp"

namespace trivet::bench {
namespace {

/// What MKL's export functions fill in.
struct exported {
    sparse_index_base_t base;
    MKL_INT rows, cols;
    MKL_INT *starts, *ends, *indices;
    double* values;

    converted held_by(sparse_matrix_t owner) const {
        return {{types{}, rows, cols, ends[rows - 1], starts, indices, values}, {owner, mkl_sparse_destroy}};
    }
};

std::optional<contender> to_csc(session& /*s*/, const csr2csc_problem& p) {
    if (p.a.type != types{}) return {};
    const auto run = [p, a = describe_csr(p.a)] {
        sparse_matrix_t made = nullptr;
        exported e{};
        check_status(mkl_sparse_convert_csr(a.get(), SPARSE_OPERATION_TRANSPOSE, &made));
        check_status(
            mkl_sparse_d_export_csr(made, &e.base, &e.rows, &e.cols, &e.starts, &e.ends, &e.indices, &e.values));
        *p.result = e.held_by(made);
    };
    return contender{run, 0, p.release()};
}

std::optional<contender> to_bsr(session& /*s*/, const csr2bsr_problem& p) {
    if (p.a.type != types{}) return {};
    // MKL takes only whole blocks, so the matrix gets empty rows and columns beforehand.
    any_csr padded = p.a;
    padded.rows = p.result->arrays.rows * p.block, padded.cols = p.result->arrays.cols * p.block;
    const auto offsets = std::make_shared<std::vector<MKL_INT>>(padded.rows + 1, p.a.nnz);
    std::copy_n(static_cast<const MKL_INT*>(p.a.offsets), p.a.rows, offsets->begin());
    padded.offsets = offsets->data();
    const auto run = [p, offsets, a = describe_csr(padded)] {
        sparse_matrix_t made = nullptr;
        exported e{};
        sparse_layout_t order{};
        MKL_INT block = 0;
        check_status(
            mkl_sparse_convert_bsr(a.get(), p.block, SPARSE_LAYOUT_ROW_MAJOR, SPARSE_OPERATION_NON_TRANSPOSE, &made));
        check_status(mkl_sparse_d_export_bsr(made, &e.base, &order, &e.rows, &e.cols, &block, &e.starts, &e.ends,
                                             &e.indices, &e.values));
        *p.result = e.held_by(made);
    };
    return contender{run, 0, p.release()};
}

const bool added = add_peer<csr2csc_problem>({"MKL", runs_on::cpu, to_csc}) &&
                   add_peer<csr2bsr_problem>({"MKL", runs_on::cpu, to_bsr});

}  // namespace
}  // namespace trivet::bench
