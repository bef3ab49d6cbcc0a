// The tridiagonal eigensolver, written once over the steps of the two back ends. All its arithmetic is in double.
#pragma once

#include <span>
#include <vector>

#include "core/tridiag/tridiag.hpp"
#include "trivet/buffer.hpp"

namespace trivet::detail {

namespace tri = core::tridiag;

/// Owns a problem.
struct tridiag_work {
    tridiag_work(const context& on, std::int64_t rows_each, std::int64_t matrix_count)
        : ctx(on), order(rows_each), matrices(matrix_count) {}

    context ctx;
    std::int64_t order, matrices;
    std::vector<tri::block> host_blocks;
    std::vector<tri::group> groups;

    buffer<tri::block> blocks{ctx};
    buffer<tri::row> rows{ctx};
    buffer<tri::vector_row> vector_rows{ctx};
    buffer<tri::target> targets{ctx};  ///< equally many for each matrix
    buffer<tri::estimate> estimates{ctx};

    tri::problem problem() {
        return {order,          blocks.data(),    rows.data(),   vector_rows.data(),
                targets.data(), estimates.data(), targets.size()};
    }
};

/// Queues the search for every target, into new estimates.
void estimate_values(tridiag_work& work, tri::accuracy wanted);

/// Writes the vector of target j to column columns[j] of `out`, or to column j if `columns` is empty. Needs estimates
/// of full accuracy. Returns the targets that failed, and waits.
template <scalar T>
std::vector<std::int64_t> write_vectors(tridiag_work& work, std::span<const std::int64_t> columns, matrix_view<T> out);

/// The last step of `write_vectors`: measures z, whose column j belongs to target j, mends what it can, and stores it.
template <scalar T>
std::vector<std::int64_t> certify(tridiag_work& work, matrix_view<double> z, std::span<const std::int64_t> columns,
                                  matrix_view<T> out);

}  // namespace trivet::detail
