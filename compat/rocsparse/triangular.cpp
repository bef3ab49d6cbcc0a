// csrsv, csrsm and csritsv. They check much the same things, but in different orders.
#include <algorithm>

#include "common/generic.hpp"
#include "rocsparse/info.hpp"

namespace trivet::compat {
namespace {

/// What every call checks first. The defaults stand in for policies that a call does not take.
void check_options(const triangle_arguments& a, rocsparse_solve_policy solve = rocsparse_solve_policy_auto,
                   rocsparse_analysis_policy analysis = rocsparse_analysis_policy_reuse) {
    const auto& [handle, trans, m, nnz, descr, csr, info, blocks] = a;
    NEED_HANDLE(handle);
    NEED_POINTER(descr);
    NEED_POINTER(info);
    NEED_ENUM(trans, rocsparse_operation_none, rocsparse_operation_conjugate_transpose);
    NEED_ENUM(analysis, rocsparse_analysis_policy_reuse, rocsparse_analysis_policy_force);
    NEED_ENUM(solve, rocsparse_solve_policy_auto, rocsparse_solve_policy_auto);
    insist(descr->type == rocsparse_matrix_type_general || descr->type == rocsparse_matrix_type_triangular,
           fault::unsupported, "the matrix type must be general or triangular");
    need_sorted(descr);
    NEED_SIZE(m);
    NEED_SIZE(nnz);
}

void check_arrays(const triangle_arguments& a) {
    const auto& [val, ptr, ind] = a.csr;
    NEED_ARRAY(ptr, a.m);
    NEED_ARRAY(val, a.nnz);
    NEED_ARRAY(ind, a.nnz);
}

void check_csritsv_arrays(const triangle_arguments& a, const void* buffer) {
    check_arrays(a);
    if (a.m > 0) NEED_ARRAY(buffer, a.nnz);
}

enum class family { csrsv, csritsv };

rocsparse_status buffer_size(family routine, const triangle_arguments& a, std::size_t* size) {
    return rocsparse_call([&] {
        check_options(a);
        NEED_POINTER(size);
        if (routine == family::csritsv || a.m > 0) check_arrays(a);
        *size = a.m > 0 ? token_buffer_bytes : 0;
    });
}

template <class T>
rocsparse_status analyse(family routine, const triangle_arguments& a, rocsparse_analysis_policy analysis,
                         rocsparse_solve_policy solve, const void* buffer) {
    return rocsparse_call([&] {
        check_options(a, solve, analysis);
        if (routine == family::csritsv) {
            check_csritsv_arrays(a, buffer);
            a.info->csritsv.analyse<T>(a.info->follow(*a.handle), a, analysis);
        } else if (a.m > 0) {
            NEED_POINTER(buffer);
            check_arrays(a);
            a.info->csrsv.analyse<T>(a.info->follow(*a.handle), a, analysis);
        }
    });
}

template <class T>
rocsparse_status substitute(const triangle_arguments& a, const T* alpha, const T* x, T* y,
                            rocsparse_solve_policy policy, const void* buffer) {
    return rocsparse_call([&] {
        check_options(a, policy);
        if (a.m == 0) return;
        NEED_POINTER(x);
        NEED_POINTER(y);
        check_arrays(a);
        NEED_POINTER(buffer);
        NEED_POINTER(alpha);
        a.info->csrsv.refreshed<T>(a.info->follow(*a.handle), a)
            .solve(vector_view(x, a.m), vector_view(y, a.m), a.handle->factor_at(alpha));
    });
}

/// What csrsm takes beside the triangle.
struct columns_arguments {
    rocsparse_operation trans_b;
    int nrhs;
    const void *alpha, *b;
    int ldb;

    /// Whether there is anything to solve.
    bool check(const triangle_arguments& a, rocsparse_solve_policy solve,
               rocsparse_analysis_policy analysis = rocsparse_analysis_policy_reuse) const {
        const auto& [handle, trans, m, nnz, descr, csr, info, blocks] = a;
        NEED_HANDLE(handle);
        NEED_ENUM(trans, rocsparse_operation_none, rocsparse_operation_conjugate_transpose);
        NEED_ENUM(trans_b, rocsparse_operation_none, rocsparse_operation_conjugate_transpose);
        NEED_SIZE(m);
        NEED_SIZE(nrhs);
        NEED_SIZE(nnz);
        insist(ldb >= (trans_b == rocsparse_operation_none ? m : nrhs), fault::size, "ldb is less than the rows of B");
        if (m == 0 || nrhs == 0) return false;
        check_options(a, solve, analysis);
        check_arrays(a);
        NEED_POINTER(alpha);
        NEED_POINTER(b);
        return true;
    }
};

rocsparse_status size_columns(const triangle_arguments& a, const columns_arguments& c, rocsparse_solve_policy policy,
                              std::size_t* size) {
    return rocsparse_call([&] { answer(size, c.check(a, policy) ? token_buffer_bytes : 0); });
}

template <class T>
rocsparse_status analyse_columns(const triangle_arguments& a, const columns_arguments& c,
                                 rocsparse_analysis_policy analysis, rocsparse_solve_policy solve, const void* buffer) {
    return rocsparse_call([&] {
        if (!c.check(a, solve, analysis)) return;
        NEED_POINTER(buffer);
        a.info->csrsm.analyse<T>(a.info->follow(*a.handle), a, analysis);
    });
}

template <class T>
rocsparse_status substitute_columns(const triangle_arguments& a, const columns_arguments& c, T* b,
                                    rocsparse_solve_policy policy, const void* buffer) {
    return rocsparse_call([&] {
        if (!c.check(a, policy)) return;
        NEED_POINTER(buffer);
        const context& ctx = a.info->follow(*a.handle);
        trsv_plan<T>& plan = a.info->csrsm.refreshed<T>(ctx, a);
        const matrix_view<T> x{b, a.m, c.nrhs, c.ldb,
                               c.trans_b == rocsparse_operation_none ? layout::column_major : layout::row_major};
        const bool conjugated = c.trans_b == rocsparse_operation_conjugate_transpose && !real_scalar<T>;
        if (conjugated) conjugate<T>(ctx, x, x);
        plan.solve(matrix_view<const T>(x), x, a.handle->factor_at(static_cast<const T*>(c.alpha)));
        if (conjugated) conjugate<T>(ctx, x, x);
    });
}

template <class R>
struct iteration {
    int* nmaxiter;
    int nfreeiter;
    const R* tol;
    R* history;
};

template <class T>
rocsparse_status iterate(const triangle_arguments& a, iteration<real_of<T>> control, const T* alpha, const T* x, T* y,
                         rocsparse_solve_policy policy, const void* buffer) {
    return rocsparse_call([&] {
        const auto [nmaxiter, nfreeiter, tol, history] = control;
        check_options(a, policy);
        check_csritsv_arrays(a, buffer);
        NEED_POINTER(nmaxiter);
        NEED_SIZE(nfreeiter);
        NEED_POINTER(alpha);
        NEED_ARRAY(x, a.m);
        NEED_ARRAY(y, a.m);
        if (a.m == 0) return;

        const context& ctx = a.info->follow(*a.handle);
        itsv_plan<T>& plan = a.info->csritsv.refreshed<T>(ctx, a);
        if (*nmaxiter <= 0 || a.info->csritsv.structural_pivot()) return ctx.synchronize();

        // The identity takes one test and one update, whatever was asked for.
        const bool identity = a.nnz == 0;
        itsv_options options{.max_steps = identity ? 1 : *nmaxiter, .free_sweeps = identity ? 0 : nfreeiter};
        // No residual is below a negative or NaN tolerance.
        if (tol && *tol >= 0) options.tolerance = *tol;
        try {
            const itsv_result result = plan.solve({x, a.m}, {y, a.m}, options, a.handle->factor_at(alpha));
            *nmaxiter = static_cast<int>(result.steps);
            if (history) std::ranges::copy(result.history, history);
        } catch (const error& failure) {
            if (failure.code() != errc::zero_pivot) throw;  // that one is left for csritsv_zero_pivot to report
        }
    });
}

}  // namespace

#define MATRIX(T) rocsparse_mat_descr descr, const T *val, const int *ptr, const int *ind, rocsparse_mat_info info
#define TRIANGLE \
    triangle_arguments { handle, trans, m, nnz, descr, {val, ptr, ind}, info }

#define DEFINE_ANALYSIS(p, T, routine)                                                                               \
    rocsparse_status rocsparse_##p##routine##_buffer_size(rocsparse_handle handle, rocsparse_operation trans, int m, \
                                                          int nnz, MATRIX(T), size_t* size) {                        \
        return buffer_size(family::routine, TRIANGLE, size);                                                         \
    }                                                                                                                \
    rocsparse_status rocsparse_##p##routine##_analysis(rocsparse_handle handle, rocsparse_operation trans, int m,    \
                                                       int nnz, MATRIX(T), rocsparse_analysis_policy analysis,       \
                                                       rocsparse_solve_policy solve, void* buffer) {                 \
        return analyse<standard<T>>(family::routine, TRIANGLE, analysis, solve, buffer);                             \
    }

#define DEFINE(p, T, R)                                                                                              \
    DEFINE_ANALYSIS(p, T, csrsv)                                                                                     \
    DEFINE_ANALYSIS(p, T, csritsv)                                                                                   \
    rocsparse_status rocsparse_##p##csrsv_solve(rocsparse_handle handle, rocsparse_operation trans, int m, int nnz,  \
                                                const T* alpha, MATRIX(T), const T* x, T* y,                         \
                                                rocsparse_solve_policy policy, void* buffer) {                       \
        return substitute(TRIANGLE, to_standard(alpha), to_standard(x), to_standard(y), policy, buffer);             \
    }                                                                                                                \
    rocsparse_status rocsparse_##p##csritsv_solve_ex(                                                                \
        rocsparse_handle handle, int* nmaxiter, int nfreeiter, const R* tol, R* history, rocsparse_operation trans,  \
        int m, int nnz, const T* alpha, MATRIX(T), const T* x, T* y, rocsparse_solve_policy policy, void* buffer) {  \
        return iterate(TRIANGLE, {nmaxiter, nfreeiter, tol, history}, to_standard(alpha), to_standard(x),            \
                       to_standard(y), policy, buffer);                                                              \
    }                                                                                                                \
    rocsparse_status rocsparse_##p##csritsv_solve(                                                                   \
        rocsparse_handle handle, int* nmaxiter, const R* tol, R* history, rocsparse_operation trans, int m, int nnz, \
        const T* alpha, MATRIX(T), const T* x, T* y, rocsparse_solve_policy policy, void* buffer) {                  \
        return rocsparse_##p##csritsv_solve_ex(handle, nmaxiter, 0, tol, history, trans, m, nnz, alpha, descr, val,  \
                                               ptr, ind, info, x, y, policy, buffer);                                \
    }

#define COLUMNS \
    columns_arguments { trans_b, nrhs, alpha, b, ldb }
#define DEFINE_CSRSM(p, T, R)                                                                                        \
    rocsparse_status rocsparse_##p##csrsm_buffer_size(TRIVET_ROCSPARSE_CSRSM(T, const T),                            \
                                                      rocsparse_solve_policy policy, size_t* size) {                 \
        return size_columns(TRIANGLE, COLUMNS, policy, size);                                                        \
    }                                                                                                                \
    rocsparse_status rocsparse_##p##csrsm_analysis(TRIVET_ROCSPARSE_CSRSM(T, const T),                               \
                                                   rocsparse_analysis_policy analysis, rocsparse_solve_policy solve, \
                                                   void* buffer) {                                                   \
        return analyse_columns<standard<T>>(TRIANGLE, COLUMNS, analysis, solve, buffer);                             \
    }                                                                                                                \
    rocsparse_status rocsparse_##p##csrsm_solve(TRIVET_ROCSPARSE_CSRSM(T, T), rocsparse_solve_policy policy,         \
                                                void* buffer) {                                                      \
        return substitute_columns(TRIANGLE, COLUMNS, to_standard(b), policy, buffer);                                \
    }

#define DEFINE_UNTYPED(routine)                                                                      \
    rocsparse_status rocsparse_##routine##_zero_pivot(rocsparse_handle handle, rocsparse_mat_descr,  \
                                                      rocsparse_mat_info info, int* position) {      \
        return zero_pivot(&_rocsparse_mat_info::routine, handle, info, position);                    \
    }                                                                                                \
    rocsparse_status rocsparse_##routine##_clear(rocsparse_handle handle, rocsparse_mat_descr descr, \
                                                 rocsparse_mat_info info) {                          \
        return clear(&_rocsparse_mat_info::routine, handle, descr, info);                            \
    }

extern "C" {
TRIVET_ROCSPARSE_PRECISIONS(DEFINE)
DEFINE_UNTYPED(csrsv)
DEFINE_UNTYPED(csritsv)
TRIVET_ROCSPARSE_PRECISIONS(DEFINE_CSRSM)

rocsparse_status rocsparse_csrsm_zero_pivot(rocsparse_handle handle, rocsparse_mat_info info, int* position) {
    return zero_pivot(&_rocsparse_mat_info::csrsm, handle, info, position);
}

rocsparse_status rocsparse_csrsm_clear(rocsparse_handle handle, rocsparse_mat_info info) {
    _rocsparse_mat_descr any;
    return clear(&_rocsparse_mat_info::csrsm, handle, &any, info);
}
}

}  // namespace trivet::compat
