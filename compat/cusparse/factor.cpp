// csrilu02, csric02, bsrilu02 and bsric02.
#include "cusparse/infos.hpp"

namespace trivet::compat::cusparse {
namespace {

template <class Info>
cusparseStatus_t analyse(const call& c, const info_call& q) {
    constexpr bool cholesky = std::is_same_v<Info, csric02Info_t> || std::is_same_v<Info, bsric02Info_t>;
    return analyse_into_info(c, q, [](const context& ctx, faces::square_pattern a) {
        auto made = std::make_unique<any_analysis>(std::in_place_type<faces::in_place_factor>, ctx, a,
                                                   cholesky ? factor_kind::ic0 : factor_kind::ilu0);
        const auto& plan = std::get<faces::in_place_factor>(*made);
        need(plan.sorted(), "a row's columns do not ascend");
        need(!plan.missing_diagonal(), "a diagonal entry is missing");
        return made;
    });
}

template <class T>
cusparseStatus_t factor(const call& c, const info_call& q, T* values,
                        const std::function<cusparseStatus_t(const info_call&)>& repeat_analysis) {
    const auto work = [&](const context& ctx, const settings& /*now*/, any_analysis& analysis) {
        const faces::square_pattern a = q.pattern();
        buffer<T> before(ctx, a.nnz * a.block * a.block);
        ctx.copy(before.data(), values, before.bytes());
        try {
            const auto found = std::get<faces::in_place_factor>(analysis).factor(a, values, {}, 0);
            need(!found.zero && !found.singular, "a pivot is zero, or for IC(0) negative");
        } catch (...) {
            ctx.copy(values, before.data(), before.bytes());
            throw;
        }
    };
    return compute_with_info(c, q, work, repeat_analysis);
}

template <class Info>
cusparseStatus_t analyse_csr(const call& c, cusparseHandle_t handle, int m, int nnz, cusparseMatDescr_t descr,
                             const void* val, const int* ptr, const int* ind, Info info, cusparseSolvePolicy_t policy,
                             void* buffer) {
    return analyse<Info>(c, {handle, m, nnz, descr, val, ptr, ind, info, policy, buffer});
}

template <class Info>
cusparseStatus_t analyse_bsr(const call& c, cusparseHandle_t handle, int dir, int m, int nnz, cusparseMatDescr_t descr,
                             const void* val, const int* ptr, const int* ind, int block, Info info,
                             cusparseSolvePolicy_t policy, void* buffer) {
    return analyse<Info>(c, {handle, m, nnz, descr, val, ptr, ind, info, policy, buffer, block, dir});
}

template <auto find_analysis, class V, class Info>
cusparseStatus_t factor_csr(const call& c, cusparseHandle_t handle, int m, int nnz, cusparseMatDescr_t descr, V* val,
                            const int* ptr, const int* ind, Info info, cusparseSolvePolicy_t policy, void* buffer) {
    return factor(c, {handle, m, nnz, descr, val, ptr, ind, info, policy, buffer}, to_standard(val),
                  [&](const info_call& was) {
                      return find_analysis()(handle, was.m, was.nnz, descr, val, ptr, ind, info, was.policy, buffer);
                  });
}

template <auto find_analysis, class V, class Info>
cusparseStatus_t factor_bsr(const call& c, cusparseHandle_t handle, cusparseDirection_t dir, int m, int nnz,
                            cusparseMatDescr_t descr, V* val, const int* ptr, const int* ind, int block, Info info,
                            cusparseSolvePolicy_t policy, void* buffer) {
    return factor(c, {handle, m, nnz, descr, val, ptr, ind, info, policy, buffer, block, dir}, to_standard(val),
                  [&](const info_call& was) {
                      return find_analysis()(handle, cusparseDirection_t(was.dir), was.m, was.nnz, descr, val, ptr, ind,
                                             was.block.value(), info, was.policy, buffer);
                  });
}

cusparseStatus_t set_boost(const call& c, cusparseHandle_t /*handle*/, const void* info, int enable,
                           const void* /*tolerance*/, const void* /*value*/) {
    const cusparseStatus_t status = c.pass();
    if (const auto record = infos::find(info); record && status == CUSPARSE_STATUS_SUCCESS)
        record->boosted = enable != 0;
    return status;
}

#define HANDLE_PRECISION(P, format)                                                \
    HANDLE_STAGES(cusparse##P##format##ilu02, , analyse_##format, factor_##format) \
    HANDLE_STAGES(cusparse##P##format##ic02, , analyse_##format, factor_##format)  \
    HANDLE(cusparse##P##format##ilu02_numericBoost, set_boost)
#define HANDLE_FORMAT(Format, format) \
    HANDLE_PRECISION(S, format)       \
    HANDLE_PRECISION(D, format)       \
    HANDLE_PRECISION(C, format)       \
    HANDLE_PRECISION(Z, format) HANDLE_INFO(Format##ilu02, format##ilu02) HANDLE_INFO(Format##ic02, format##ic02)
HANDLE_FORMAT(Csr, csr)
HANDLE_FORMAT(Bsr, bsr)

}  // namespace
}  // namespace trivet::compat::cusparse
