// bsrsv and bsrsm.
#include "rocsparse/info.hpp"

namespace trivet::compat {
namespace {

using block_routine = analyses<trsv_plan> _rocsparse_mat_info::*;

/// bsrsv has one column.
struct solve_arguments : triangle_arguments {
    block_routine routine;
    rocsparse_operation trans_x = rocsparse_operation_none;
    int nrhs = 1;

    /// Whether there is anything to solve. The defaults stand in for policies that a call does not take.
    bool check(rocsparse_solve_policy solve = rocsparse_solve_policy_auto,
               rocsparse_analysis_policy analysis = rocsparse_analysis_policy_reuse) const {
        const auto& [val, ptr, ind] = csr;
        NEED_HANDLE(handle);
        NEED_POINTER(descr);
        NEED_POINTER(info);
        blocks.check_direction();
        const op on_a = operation_of(trans), on_x = operation_of(trans_x);
        NEED_ENUM(analysis, rocsparse_analysis_policy_reuse, rocsparse_analysis_policy_force);
        NEED_ENUM(solve, rocsparse_solve_policy_auto, rocsparse_solve_policy_auto);
        insist(on_a != op::conjugate_transpose && on_x != op::conjugate_transpose, fault::unsupported,
               "the solves by blocks do not conjugate");
        need_general(descr);
        need_sorted(descr);
        NEED_SIZE(m);
        NEED_SIZE(nrhs);
        NEED_SIZE(nnz);
        blocks.check_size();
        if (m == 0 || nrhs == 0) return false;
        NEED_POINTER(ptr);
        NEED_ARRAY(val, nnz);
        NEED_ARRAY(ind, nnz);
        return true;
    }
    std::int64_t rows() const { return std::int64_t{m} * blocks.size; }
};

rocsparse_status buffer_size(const solve_arguments& a, std::size_t* size) {
    return rocsparse_call([&] { answer(size, a.check() ? token_buffer_bytes : 0); });
}

template <class T>
rocsparse_status analyse(const solve_arguments& a, rocsparse_analysis_policy analysis, rocsparse_solve_policy solve,
                         const void* buffer) {
    return rocsparse_call([&] {
        if (!a.check(solve, analysis)) return;
        NEED_POINTER(buffer);
        (a.info->*a.routine).analyse<T>(a.info->follow(*a.handle), a, analysis);
    });
}

template <class T>
rocsparse_status substitute(const solve_arguments& a, const T* alpha, const T* b, std::int64_t ldb, T* x,
                            std::int64_t ldx, rocsparse_solve_policy policy, const void* buffer) {
    return rocsparse_call([&] {
        if (!a.check(policy)) return;
        const bool by_columns = a.trans_x == rocsparse_operation_none;
        insist(std::min(ldb, ldx) >= (by_columns ? a.rows() : a.nrhs), fault::size,
               "ldb or ldx is less than the rows of B");
        NEED_POINTER(alpha);
        NEED_POINTER(b);
        NEED_POINTER(x);
        NEED_POINTER(buffer);
        const layout order = by_columns ? layout::column_major : layout::row_major;
        (a.info->*a.routine)
            .refreshed<T>(a.info->follow(*a.handle), a)
            .solve(matrix_view<const T>{b, a.rows(), a.nrhs, ldb, order},
                   matrix_view<T>{x, a.rows(), a.nrhs, ldx, order}, a.handle->factor_at(alpha));
    });
}

}  // namespace

#define MATRIX(T) TRIVET_ROCSPARSE_BSR(const T), rocsparse_mat_info info
#define TRIANGLE                                                                        \
    triangle_arguments {                                                                \
        handle, trans, mb, nnzb, descr, {val, ptr, ind}, info, { true, dir, block_dim } \
    }
#define OF_BSRSV \
    solve_arguments { TRIANGLE, &_rocsparse_mat_info::bsrsv }
#define OF_BSRSM \
    solve_arguments { TRIANGLE, &_rocsparse_mat_info::bsrsm, trans_x, nrhs }

#define DEFINE_ANALYSIS(p, T, routine, SHAPE)                                                                  \
    rocsparse_status rocsparse_##p##routine##_buffer_size(TRIVET_ROCSPARSE_##SHAPE, MATRIX(T), size_t* size) { \
        return buffer_size(OF_##SHAPE, size);                                                                  \
    }                                                                                                          \
    rocsparse_status rocsparse_##p##routine##_analysis(TRIVET_ROCSPARSE_##SHAPE, MATRIX(T),                    \
                                                       rocsparse_analysis_policy analysis,                     \
                                                       rocsparse_solve_policy solve, void* buffer) {           \
        return analyse<standard<T>>(OF_##SHAPE, analysis, solve, buffer);                                      \
    }

#define DEFINE(p, T, R)                                                                                                \
    DEFINE_ANALYSIS(p, T, bsrsv, BSRSV)                                                                                \
    DEFINE_ANALYSIS(p, T, bsrsm, BSRSM)                                                                                \
    rocsparse_status rocsparse_##p##bsrsv_solve(TRIVET_ROCSPARSE_BSRSV, const T* alpha, MATRIX(T), const T* x, T* y,   \
                                                rocsparse_solve_policy policy, void* buffer) {                         \
        const solve_arguments a = OF_BSRSV;                                                                            \
        return substitute(a, to_standard(alpha), to_standard(x), a.rows(), to_standard(y), a.rows(), policy, buffer);  \
    }                                                                                                                  \
    rocsparse_status rocsparse_##p##bsrsm_solve(TRIVET_ROCSPARSE_BSRSM, const T* alpha, MATRIX(T), const T* b,         \
                                                int ldb, T* x, int ldx, rocsparse_solve_policy policy, void* buffer) { \
        return substitute(OF_BSRSM, to_standard(alpha), to_standard(b), ldb, to_standard(x), ldx, policy, buffer);     \
    }

#define DEFINE_UNTYPED(routine)                                                                         \
    rocsparse_status rocsparse_##routine##_zero_pivot(rocsparse_handle handle, rocsparse_mat_info info, \
                                                      int* position) {                                  \
        return zero_pivot(&_rocsparse_mat_info::routine, handle, info, position);                       \
    }                                                                                                   \
    rocsparse_status rocsparse_##routine##_clear(rocsparse_handle handle, rocsparse_mat_info info) {    \
        _rocsparse_mat_descr any;                                                                       \
        return clear(&_rocsparse_mat_info::routine, handle, &any, info);                                \
    }

extern "C" {
TRIVET_ROCSPARSE_PRECISIONS(DEFINE)
DEFINE_UNTYPED(bsrsv)
DEFINE_UNTYPED(bsrsm)
}

}  // namespace trivet::compat
