// A matrix as threshold factors are made of it: on the host, in double precision, with rows and columns of equal size,
// and with a large entry for each row's pivot.
#pragma once

#include <span>
#include <vector>

#include "matrix/sorted_matrix.hpp"
#include "precond/lu/factors.hpp"

namespace trivet::precond::lu {

/// The share of its row's largest entry that makes the planned one the pivot.
inline double threshold_of(const lu_options& options) { return options.pivot_threshold.value_or(0.1); }

/// The part that does not depend on the scalar type. It counts from 0.
struct scaled_pattern {
    std::vector<int> offsets = {0}, columns = {};
    /// The powers of two that the rows and the columns were multiplied by.
    std::vector<double> row_scales = {}, column_scales = {};
    /// The row whose pivot each column is planned to hold.
    std::vector<int> row_of = {};
    /// A row that the entries leave without a pivot, whatever their values. It is an empty one if any is.
    std::optional<int> unmatched_row = {};

    int rows() const { return static_cast<int>(offsets.size()) - 1; }
    std::span<const int> row(int i) const { return {columns.data() + offsets[i], columns.data() + offsets[i + 1]}; }
};

template <class W>
struct host_matrix : scaled_pattern {
    std::vector<W> values;
};

/// The pivots are planned on the diagonal if each entry there is not zero, and passes the threshold. Waits.
/// @throws error with errc::invalid_input if `a` is not finite, or errc::too_large.
template <scalar T, sparse_index I>
host_matrix<widened<T>> to_host(const sorted_matrix<T, I>& a, const lu_options& options);

struct row_order {
    lu_ordering kind;
    /// The row of each step.
    std::vector<int> rows;
    /// Of the exact factors, with the planned pivots.
    double entries, flops;
};

row_order order_rows(const context& ctx, const scaled_pattern& a, lu_ordering wanted);

}  // namespace trivet::precond::lu
