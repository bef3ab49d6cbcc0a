// csrilu02 and csric02.
#include "cusparse/streams.hpp"

namespace trivet::compat::cusparse {
namespace {

struct factor_record {
    /// Null unless the latest analysis is trivet's, of which cuSPARSE's info knows nothing.
    std::unique_ptr<lodged<faces::in_place_factor>> analysis;
    bool boosted = false;
    int m = 0, nnz = 0, base = 0;
    cusparseSolvePolicy_t policy = {};
};
using infos = side_table<factor_record>;

factor_kind kind_of(csrilu02Info_t /*info*/) { return factor_kind::ilu0; }
factor_kind kind_of(csric02Info_t /*info*/) { return factor_kind::ic0; }

/// What an analysis and a factorisation both check.
faces::square_pattern pattern_to_factor(int m, int nnz, cusparseMatDescr_t descr, const void* val, const int* ptr,
                                        const int* ind, int policy, const void* buffer) {
    need(m > 0 && nnz > 0, "a size is not positive");
    need(val && ptr && ind && buffer, "an array is null");
    NEED_ENUM(policy, CUSPARSE_SOLVE_POLICY_NO_LEVEL, CUSPARSE_SOLVE_POLICY_USE_LEVEL);
    return {m, nnz, ptr, ind, base_of(descr)};
}

/// cuSPARSE's manual asks this of the buffer.
void need_aligned(const void* buffer) {
    need(reinterpret_cast<std::uintptr_t>(buffer) % 128 == 0, "the buffer is not aligned to 128 bytes");
}

template <class Info>
cusparseStatus_t analyse_pattern(const call& c, cusparseHandle_t handle, int m, int nnz, cusparseMatDescr_t descr,
                                 const void* val, const int* ptr, const int* ind, Info info,
                                 cusparseSolvePolicy_t policy, void* buffer) {
    const auto record = infos::find(info);
    const bool taken = c.taken([&] {
        need(record != nullptr, "the info is unknown");
        need(!record->boosted, "pivots are boosted");
        const settings now(handle);
        now.need_no_capture();
        const faces::square_pattern a = pattern_to_factor(m, nnz, descr, val, ptr, ind, policy, buffer);
        need_aligned(buffer);
        auto made = std::make_unique<lodged<faces::in_place_factor>>(now);
        made->plan = std::make_unique<faces::in_place_factor>(made->follow(now), a, kind_of(info));
        made->mark_use();
        need(made->plan->sorted(), "a row's columns do not ascend");
        need(!made->plan->missing_diagonal(), "a diagonal entry is missing");
        *record = {std::move(made), false, m, nnz, a.base, policy};
    });
    if (taken) return CUSPARSE_STATUS_SUCCESS;
    const cusparseStatus_t status = c.pass();
    if (record && status == CUSPARSE_STATUS_SUCCESS) record->analysis.reset();
    return status;
}

/// Leaves the values as they were if it throws.
template <class T>
void factor_values(factor_record& record, const settings& now, faces::square_pattern a, T* values) {
    const context& ctx = record.analysis->follow(now);
    buffer<T> before(ctx, a.nnz);
    ctx.copy(before.data(), values, before.bytes());
    try {
        const auto found = record.analysis->plan->factor(a, values, {}, 0);
        need(!found.zero && !found.singular, "a pivot is zero, or for IC(0) negative");
    } catch (...) {
        ctx.copy(values, before.data(), before.bytes());
        throw;
    }
}

/// `find_analysis` gives cuSPARSE's own, which it must make up for before it can take over.
template <auto find_analysis, class V, class Info>
cusparseStatus_t factor_in_place(const call& c, cusparseHandle_t handle, int m, int nnz, cusparseMatDescr_t descr,
                                 V* val, const int* ptr, const int* ind, Info info, cusparseSolvePolicy_t policy,
                                 void* buffer) {
    const auto record = infos::find(info);
    bool well_formed = false;
    const bool taken = c.taken([&] {
        need(record && record->analysis, "the analysis is not trivet's");
        const settings now(handle);
        const faces::square_pattern a = pattern_to_factor(m, nnz, descr, val, ptr, ind, policy, buffer);
        well_formed = true;
        need(m == record->m && nnz == record->nnz && a.base == record->base, "another matrix was analysed");
        need(policy <= record->policy, "the analysis did not ask for levels");
        need(!record->boosted, "pivots are boosted");
        need_aligned(buffer);
        now.need_no_capture();
        factor_values(*record, now, a, to_standard(val));
    });
    if (taken) return CUSPARSE_STATUS_SUCCESS;
    if (well_formed) {
        cusparseStatus_t status = CUSPARSE_STATUS_INTERNAL_ERROR;
        guard([&] {
            behind_the_scenes(handle, [&] {
                status = find_analysis()(handle, m, nnz, descr, val, ptr, ind, info, record->policy, buffer);
            });
        });
        if (status != CUSPARSE_STATUS_SUCCESS) return status;
        record->analysis.reset();
    }
    return c.pass();
}

/// What trivet keeps has no zero pivot.
cusparseStatus_t zero_pivot(const call& c, cusparseHandle_t handle, const void* info, int* position) {
    return c.take_or_pass([&] {
        const auto record = infos::find(info);
        need(record && record->analysis, "the analysis is not trivet's");
        const settings now(handle);
        now.need_no_capture();
        NEED_POINTER(position);
        const context& ctx = record->analysis->follow(now);
        constexpr int none = -1;
        ctx.copy(position, &none, sizeof(none));
        ctx.synchronize();
    });
}

cusparseStatus_t set_boost(const call& c, cusparseHandle_t /*handle*/, const void* info, int enable,
                           const void* /*tolerance*/, const void* /*value*/) {
    const cusparseStatus_t status = c.pass();
    if (const auto record = infos::find(info); record && status == CUSPARSE_STATUS_SUCCESS)
        record->boosted = enable != 0;
    return status;
}

#define HANDLE_FACTORISATION(name)                                      \
    HANDLE(name##_analysis, analyse_pattern)                            \
    auto find_##name##_analysis() { return ORIGINAL(name##_analysis); } \
    HANDLE(name, factor_in_place<find_##name##_analysis>)
#define HANDLE_PRECISION(P)                     \
    HANDLE_FACTORISATION(cusparse##P##csrilu02) \
    HANDLE_FACTORISATION(cusparse##P##csric02)  \
    HANDLE(cusparse##P##csrilu02_numericBoost, set_boost)
HANDLE_PRECISION(S)
HANDLE_PRECISION(D)
HANDLE_PRECISION(C)
HANDLE_PRECISION(Z)
HANDLE(cusparseCreateCsrilu02Info, infos::create)
HANDLE(cusparseCreateCsric02Info, infos::create)
HANDLE(cusparseDestroyCsrilu02Info, infos::destroy)
HANDLE(cusparseDestroyCsric02Info, infos::destroy)
HANDLE(cusparseXcsrilu02_zeroPivot, zero_pivot)
HANDLE(cusparseXcsric02_zeroPivot, zero_pivot)

}  // namespace
}  // namespace trivet::compat::cusparse
