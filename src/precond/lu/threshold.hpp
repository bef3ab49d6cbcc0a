// Threshold factors on a context's device.
#pragma once

#include <array>

#include "precond/lu/host_matrix.hpp"
#include "trivet/trsv.hpp"

namespace trivet::precond::lu {

template <scalar T>
class threshold_factors {
public:
    threshold_factors(const context& ctx, const lu_options& options);

    /// All matrices have the pattern of the first. If this throws, there are no factors. Waits.
    template <sparse_index I>
    void take(const sorted_matrix<T, I>& a) {
        made_.reset();
        plans_ = {};
        report_ = {};
        factor(to_host(a, options_));
    }
    bool exist() const { return made_.has_value(); }
    /// X may be B itself.
    void apply(matrix_view<const T> b, matrix_view<T> x, op operation);

    const lu_report& report() const { return report_; }
    const triangles<T>& made() const { return made_.value(); }

private:
    void factor(const host_matrix<widened<T>>& a);

    context ctx_;
    lu_options options_;
    /// The order holds as long as the pivots are planned in the same columns.
    std::vector<int> row_of_;
    std::optional<row_order> order_;
    std::optional<triangles<T>> made_;
    lu_report report_;
    /// The first solve and the second, without a transpose and with one.
    std::array<std::vector<trsv_plan<T>>, 2> plans_;
    buffer<T> work_{ctx_};
};

}  // namespace trivet::precond::lu
