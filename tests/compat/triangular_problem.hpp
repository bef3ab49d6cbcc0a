#pragma once

#include "compat/triangular_oracle.hpp"

namespace trivet::test {

enum class method { csrsv, csritsv };

/// The rows (1), (2 3), (4 5 6), (7 0 8 9). With x = (1, 2, 3, 4) the solution is (1, 0, -1/6, -5/27).
inline sparse worked_triangle() {
    return {4, 4, {{0, 0, 1}, {1, 0, 2}, {1, 1, 3}, {2, 0, 4}, {2, 1, 5}, {2, 2, 6}, {3, 0, 7}, {3, 2, 8}, {3, 3, 9}}};
}

/// A system on the device, and the calls on it.
struct triangular_problem {
    method routine;
    precision p;
    device_csr a;
    array x, y;
    wide alpha = 1;
    rocsparse_operation trans = rocsparse_operation_none;
    sparse_handle handle;
    sparse_descr descr;
    std::shared_ptr<sparse_info> info = std::make_shared<sparse_info>();
    array buffer;

    /// csritsv's controls and results. A negative `free_sweeps` calls solve, and any other solve_ex.
    int limit = 200, free_sweeps = -1, steps = 0;
    std::optional<double> tol = p.is_single() ? 1e-6 : 1e-14;
    array history;

    triangular_problem(method routine, precision p, const sparse& matrix, const numbers& rhs, triangle_options o = {})
        : routine(routine), p(p), a(p, matrix, o.base), x(p, rhs), y(p, numbers(rhs.size())) {
        choose(o);
        std::size_t size = 1;
        EXPECT_OK(routine == method::csrsv ? ROCSPARSE(p, csrsv_buffer_size, handle, trans, a.m, a.nnz, descr, a.val,
                                                       a.ptr, a.ind, *info, &size)
                                           : ROCSPARSE(p, csritsv_buffer_size, handle, trans, a.m, a.nnz, descr, a.val,
                                                       a.ptr, a.ind, *info, &size));
        EXPECT_EQ(size > 0, a.m > 0);
        if (routine == method::csrsv || a.nnz > 0) buffer = array(size);
    }

    void choose(triangle_options o) {
        trans = rocsparse_operation(rocsparse_operation_none + o.operation);
        rocsparse_set_mat_fill_mode(descr, rocsparse_fill_mode(o.upper));
        rocsparse_set_mat_diag_type(descr, rocsparse_diag_type(o.unit));
        rocsparse_set_mat_index_base(descr, rocsparse_index_base(o.base));
        rocsparse_set_mat_type(descr, o.triangular ? rocsparse_matrix_type_triangular : rocsparse_matrix_type_general);
    }
    array::place scalar_place() const {
        rocsparse_pointer_mode mode{};
        rocsparse_get_pointer_mode(handle, &mode);
        return mode == rocsparse_pointer_mode_host ? array::host : array::device;
    }

    rocsparse_status analyse(rocsparse_analysis_policy policy = rocsparse_analysis_policy_reuse) {
        return routine == method::csrsv ? ROCSPARSE(p, csrsv_analysis, handle, trans, a.m, a.nnz, descr, a.val, a.ptr,
                                                    a.ind, *info, policy, automatic, buffer)
                                        : ROCSPARSE(p, csritsv_analysis, handle, trans, a.m, a.nnz, descr, a.val, a.ptr,
                                                    a.ind, *info, policy, automatic, buffer);
    }
    /// From the guess in y.
    rocsparse_status solve() {
        const array factor(p, {alpha}, scalar_place());
        if (routine == method::csrsv)
            return ROCSPARSE(p, csrsv_solve, handle, trans, a.m, a.nnz, factor, descr, a.val, a.ptr, a.ind, *info, x, y,
                             automatic, buffer);
        const array bound(p.real(), tol ? numbers{*tol} : numbers{}, array::host);
        steps = limit;
        return free_sweeps < 0 ? ROCSPARSE(p, csritsv_solve, handle, &steps, bound, history, trans, a.m, a.nnz, factor,
                                           descr, a.val, a.ptr, a.ind, *info, x, y, automatic, buffer)
                               : ROCSPARSE(p, csritsv_solve_ex, handle, &steps, free_sweeps, bound, history, trans, a.m,
                                           a.nnz, factor, descr, a.val, a.ptr, a.ind, *info, x, y, automatic, buffer);
    }
    numbers solution_from(wide guess = 0) {
        y.set(p, numbers(a.m, guess));
        EXPECT_OK(solve());
        return y.get(p);
    }
    int pivot() const {
        const array position(sizeof(int), scalar_place());
        const auto query = routine == method::csrsv ? rocsparse_csrsv_zero_pivot : rocsparse_csritsv_zero_pivot;
        const rocsparse_status status = query(handle, nullptr, *info, position);
        const int row = position.get()[0];
        EXPECT_EQ(status, row == -1 ? rocsparse_status_success : rocsparse_status_zero_pivot);
        return row;
    }
    rocsparse_status clear() const {
        return (routine == method::csrsv ? rocsparse_csrsv_clear : rocsparse_csritsv_clear)(handle, descr, *info);
    }
    /// Goes on with a copy of the info, and destroys the original.
    void replace_info_by_copy() {
        const auto copy = std::make_shared<sparse_info>();
        EXPECT_OK(rocsparse_copy_mat_info(*copy, *info));
        info = copy;
    }

    static constexpr rocsparse_solve_policy automatic = rocsparse_solve_policy_auto;
};

}  // namespace trivet::test
