// bsrsv2 and bsrsm2. Programs analyse before they factor, so every solve takes the values again.
#include "cusparse/infos.hpp"

namespace trivet::compat::cusparse {
namespace {

template <class T>
cusparseStatus_t analyse(const call& c, const info_call& q, const T* values) {
    return analyse_into_info(c, q, [&](const context& ctx, faces::square_pattern a) {
        const bsr_view<const T, int> matrix{a.rows,    a.rows,    a.nnz,  a.block, a.order,
                                            a.offsets, a.indices, values, a.base};
        trsv_plan<T> plan(ctx, matrix, q.part(), q.diagonal(), op(q.on_a));
        need(!plan.missing_diagonal(), "a diagonal block is missing");
        return std::make_unique<any_analysis>(std::move(plan));
    });
}

/// A vector has no leading dimension.
template <class T>
cusparseStatus_t solve(const call& c, const info_call& q, const T* alpha, const T* b, std::optional<int> ldb, T* x,
                       std::optional<int> ldx,
                       const std::function<cusparseStatus_t(const info_call&)>& repeat_analysis) {
    const auto work = [&](const context& /*ctx*/, const settings& now, any_analysis& analysis) {
        const faces::square_pattern a = q.pattern();
        const std::int64_t rows = a.rows * a.block, columns = q.columns.value_or(1);
        const layout order = q.on_x == CUSPARSE_OPERATION_NON_TRANSPOSE ? layout::column_major : layout::row_major;
        need(alpha && b && x, "an array is null");
        auto* const plan = std::get_if<trsv_plan<T>>(&analysis);
        need(plan != nullptr, "another precision was analysed");
        plan->update({static_cast<const T*>(q.val), a.nnz * a.block * a.block});
        need(!plan->zero_pivot(), "a diagonal entry is zero");
        plan->solve(matrix_view<const T>{b, rows, columns, ldb ? *ldb : rows, order},
                    matrix_view<T>{x, rows, columns, ldx ? *ldx : rows, order},
                    now.scalars_on_device ? multiplier<T>::at(alpha) : multiplier<T>(*alpha));
    };
    return compute_with_info(c, q, work, repeat_analysis);
}

#define MATRIX cusparseMatDescr_t descr, const V *val, const int *ptr, const int *ind, int block
#define CALL(on_x, columns) \
    { handle, m, nnz, descr, val, ptr, ind, info, policy, buffer, block, dir, on_a, on_x, columns }

template <class V>
cusparseStatus_t analyse_bsrsv2(const call& c, cusparseHandle_t handle, int dir, int on_a, int m, int nnz, MATRIX,
                                bsrsv2Info_t info, cusparseSolvePolicy_t policy, void* buffer) {
    return analyse(c, CALL(CUSPARSE_OPERATION_NON_TRANSPOSE, 1), to_standard(val));
}

template <class V>
cusparseStatus_t analyse_bsrsm2(const call& c, cusparseHandle_t handle, int dir, int on_a, int on_x, int m, int n,
                                int nnz, MATRIX, bsrsm2Info_t info, cusparseSolvePolicy_t policy, void* buffer) {
    return analyse(c, CALL(on_x, n), to_standard(val));
}

template <auto find_analysis, class V>
cusparseStatus_t solve_bsrsv2(const call& c, cusparseHandle_t handle, cusparseDirection_t dir, cusparseOperation_t on_a,
                              int m, int nnz, const V* alpha, MATRIX, bsrsv2Info_t info, const V* b, V* x,
                              cusparseSolvePolicy_t policy, void* buffer) {
    return solve(c, CALL(CUSPARSE_OPERATION_NON_TRANSPOSE, 1), to_standard(alpha), to_standard(b), {}, to_standard(x),
                 {}, [&](const info_call& was) {
                     return find_analysis()(handle, cusparseDirection_t(was.dir), cusparseOperation_t(was.on_a), was.m,
                                            was.nnz, descr, val, ptr, ind, was.block.value(), info, was.policy, buffer);
                 });
}

template <auto find_analysis, class V>
cusparseStatus_t solve_bsrsm2(const call& c, cusparseHandle_t handle, cusparseDirection_t dir, cusparseOperation_t on_a,
                              cusparseOperation_t on_x, int m, int n, int nnz, const V* alpha, MATRIX,
                              bsrsm2Info_t info, const V* b, int ldb, V* x, int ldx, cusparseSolvePolicy_t policy,
                              void* buffer) {
    return solve(c, CALL(on_x, n), to_standard(alpha), to_standard(b), ldb, to_standard(x), ldx,
                 [&](const info_call& was) {
                     return find_analysis()(handle, cusparseDirection_t(was.dir), cusparseOperation_t(was.on_a),
                                            cusparseOperation_t(was.on_x), was.m, was.columns.value(), was.nnz, descr,
                                            val, ptr, ind, was.block.value(), info, was.policy, buffer);
                 });
}

#define HANDLE_PRECISION(P)                                                  \
    HANDLE_STAGES(cusparse##P##bsrsv2, _solve, analyse_bsrsv2, solve_bsrsv2) \
    HANDLE_STAGES(cusparse##P##bsrsm2, _solve, analyse_bsrsm2, solve_bsrsm2)
HANDLE_PRECISION(S)
HANDLE_PRECISION(D)
HANDLE_PRECISION(C)
HANDLE_PRECISION(Z)
HANDLE_INFO(Bsrsv2, bsrsv2)
HANDLE_INFO(Bsrsm2, bsrsm2)

}  // namespace
}  // namespace trivet::compat::cusparse
