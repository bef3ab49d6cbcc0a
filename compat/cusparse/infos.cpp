#include "cusparse/infos.hpp"

namespace trivet::compat::cusparse {
namespace {

/// cuSPARSE's manual asks this of the buffer.
void need_aligned(const void* buffer) {
    need(reinterpret_cast<std::uintptr_t>(buffer) % 128 == 0, "the buffer is not aligned to 128 bytes");
}

/// What a computation must have in common with its analysis.
std::array<int, 10> describe(const info_call& q) {
    const faces::square_pattern a = q.pattern();
    return {q.m,
            q.nnz,
            a.base,
            a.block,
            q.dir,
            q.on_a,
            q.on_x,
            q.columns.value_or(0),
            q.columns && q.part() == uplo::upper,
            q.columns && q.diagonal() == diag::unit};
}

}  // namespace

faces::square_pattern info_call::pattern() const {
    need(m > 0 && nnz > 0 && columns.value_or(1) > 0, "a size is not positive");
    need(block.value_or(2) > 1, "the blocks are smaller than 2 x 2");
    need(val && ptr && ind && buffer, "an array is null");
    NEED_ENUM(policy, CUSPARSE_SOLVE_POLICY_NO_LEVEL, CUSPARSE_SOLVE_POLICY_USE_LEVEL);
    NEED_ENUM(dir, CUSPARSE_DIRECTION_ROW, CUSPARSE_DIRECTION_COLUMN);
    for (const int operation : {on_a, on_x})
        need(operation == CUSPARSE_OPERATION_NON_TRANSPOSE || operation == CUSPARSE_OPERATION_TRANSPOSE,
             "an operand is neither plain nor transposed");
    return {m,
            nnz,
            ptr,
            ind,
            base_of(descr),
            block.value_or(1),
            dir == CUSPARSE_DIRECTION_ROW ? layout::row_major : layout::column_major};
}

uplo info_call::part() const {
    return ORIGINAL(cusparseGetMatFillMode)(descr) == CUSPARSE_FILL_MODE_LOWER ? uplo::lower : uplo::upper;
}

diag info_call::diagonal() const {
    return ORIGINAL(cusparseGetMatDiagType)(descr) == CUSPARSE_DIAG_TYPE_UNIT ? diag::unit : diag::stored;
}

cusparseStatus_t analyse_into_info(
    const call& c, const info_call& q,
    const std::function<std::unique_ptr<any_analysis>(const context&, faces::square_pattern)>& analyse) {
    const auto record = infos::find(q.info);
    const bool taken = c.taken([&] {
        need(record != nullptr, "the info is unknown");
        need(!record->boosted, "pivots are boosted");
        const settings now(q.handle);
        now.need_no_capture();
        const faces::square_pattern a = q.pattern();
        need_aligned(q.buffer);
        auto made = std::make_unique<lodged<any_analysis>>(now);
        made->plan = analyse(made->follow(now), a);
        made->mark_use();
        *record = {std::move(made), false, describe(q), q};
    });
    if (taken) return CUSPARSE_STATUS_SUCCESS;
    const cusparseStatus_t status = c.pass();
    if (record && status == CUSPARSE_STATUS_SUCCESS) record->analysis.reset();
    return status;
}

cusparseStatus_t compute_with_info(const call& c, const info_call& q,
                                   const std::function<void(const context&, const settings&, any_analysis&)>& work,
                                   const std::function<cusparseStatus_t(const info_call&)>& repeat_analysis) {
    const auto record = infos::find(q.info);
    bool has_arrays = false;
    const bool taken = c.taken([&] {
        need(record && record->analysis, "the analysis is not trivet's");
        const settings now(q.handle);
        has_arrays = q.descr && q.val && q.ptr && q.ind && q.buffer;
        need(describe(q) == record->described, "another matrix was analysed");
        need(q.policy <= record->analysed.policy, "the analysis did not ask for levels");
        need(!record->boosted, "pivots are boosted");
        need_aligned(q.buffer);
        now.need_no_capture();
        work(record->analysis->follow(now), now, *record->analysis->plan);
        record->analysis->mark_use();
    });
    if (taken) return CUSPARSE_STATUS_SUCCESS;
    if (has_arrays) {
        cusparseStatus_t status = CUSPARSE_STATUS_INTERNAL_ERROR;
        guard([&] { behind_the_scenes(q.handle, [&] { status = repeat_analysis(record->analysed); }); });
        if (status != CUSPARSE_STATUS_SUCCESS) return status;
        record->analysis.reset();
    }
    return c.pass();
}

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

}  // namespace trivet::compat::cusparse
