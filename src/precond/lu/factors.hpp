// Pivoted factors on a context's device.
#pragma once

#include <array>

#include "precond/lu/superlu.hpp"
#include "trivet/operator.hpp"
#include "trivet/trsv.hpp"

namespace trivet::precond::lu {

/// @throws error unless each option is in its range.
void check_options(const lu_options& options);

template <scalar T>
class factors {
public:
    /// `known` is the analysis of the matrix that will be taken, or null.
    factors(const context& ctx, lu_kind kind, const lu_options& options, const analysis* known = nullptr);

    /// The first matrix decides the order. If this throws, there are no factors. Waits.
    void take(const host_matrix<widened<T>>& a);
    /// Whether `apply` may be called. With a singular A, it solves the systems that have a solution.
    bool exist() const { return made_.has_value(); }
    /// X may be B itself.
    void apply(matrix_view<const T> b, matrix_view<T> x, op operation);

    const lu_report& report() const { return report_; }
    csr_view<const T, std::int32_t> lower() const { return view_of(made_.value().lower, lower_entries_); }
    csr_view<const T, std::int32_t> upper() const {
        return view_of(made_.value().upper, report_.entries - lower_entries_);
    }
    const buffer<std::int32_t>& row_order() const { return row_order_; }
    const buffer<std::int32_t>& column_order() const { return column_order_; }

private:
    static csr_view<const T, std::int32_t> view_of(const csr_matrix<T>& m, std::int64_t entries) {
        return {m.rows, m.cols, entries, m.offsets.data(), m.indices.data(), m.values.data()};
    }
    void check_room(const sized_pattern& a) const;
    csr_matrix<T> on_gpu(csr_view<const T, std::int32_t> m) const;

    context ctx_;
    lu_kind kind_;
    lu_options options_;
    std::optional<analysis> plan_;
    std::optional<triangles<T>> made_;
    lu_report report_;
    std::int64_t lower_entries_ = 0;
    buffer<std::int32_t> row_order_{ctx_}, column_order_{ctx_};
    /// The first solve and the second, without a transpose and with one.
    std::array<std::vector<trsv_plan<T>>, 2> plans_;
    buffer<T> work_{ctx_};
};

}  // namespace trivet::precond::lu
