// What the routines with an info share: an analysis of the pattern, then computations that read the values afresh.
#pragma once

#include <array>
#include <variant>

#include "cusparse/streams.hpp"
#include "trivet/trsv.hpp"

namespace trivet::compat::cusparse {

using any_analysis = std::variant<faces::in_place_factor, trsv_plan<float>, trsv_plan<double>,
                                  trsv_plan<std::complex<float>>, trsv_plan<std::complex<double>>>;

/// The arguments that an analysis and its computation both take.
struct info_call {
    cusparseHandle_t handle;
    int m, nnz;
    cusparseMatDescr_t descr;
    const void* val;
    const int *ptr, *ind;
    const void* info;
    cusparseSolvePolicy_t policy;
    const void* buffer;
    /// None for CSR.
    std::optional<int> block = {};
    int dir = CUSPARSE_DIRECTION_ROW;
    /// A factorisation has no columns.
    int on_a = CUSPARSE_OPERATION_NON_TRANSPOSE, on_x = CUSPARSE_OPERATION_NON_TRANSPOSE;
    std::optional<int> columns = {};

    /// Throws unless the arguments are legal, and trivet's to take.
    faces::square_pattern pattern() const;
    uplo part() const;
    diag diagonal() const;
};

struct info_record {
    /// Null unless the latest analysis is trivet's, of which cuSPARSE's info knows nothing.
    std::unique_ptr<lodged<any_analysis>> analysis;
    bool boosted = false;
    std::array<int, 10> described = {};
    /// Its addresses may be stale.
    info_call analysed = {};
};
using infos = side_table<info_record>;

cusparseStatus_t analyse_into_info(
    const call& c, const info_call& q,
    const std::function<std::unique_ptr<any_analysis>(const context&, faces::square_pattern)>& analyse);

/// `work` changes no output if it throws. `repeat_analysis` is cuSPARSE's own, which it must make up for before it can
/// take over. That gets the sizes and options that were analysed, and is to use the present addresses.
cusparseStatus_t compute_with_info(const call& c, const info_call& q,
                                   const std::function<void(const context&, const settings&, any_analysis&)>& work,
                                   const std::function<cusparseStatus_t(const info_call&)>& repeat_analysis);

/// What trivet keeps has no zero pivot.
cusparseStatus_t zero_pivot(const call& c, cusparseHandle_t handle, const void* info, int* position);

#define HANDLE_INFO(Name, name)                         \
    HANDLE(cusparseCreate##Name##Info, infos::create)   \
    HANDLE(cusparseDestroy##Name##Info, infos::destroy) \
    HANDLE(cusparseX##name##_zeroPivot, zero_pivot)

/// `compute` is a template of a function that gives cuSPARSE's own analysis.
#define HANDLE_STAGES(name, suffix, analyse, compute)                   \
    HANDLE(name##_analysis, analyse)                                    \
    auto find_##name##_analysis() { return ORIGINAL(name##_analysis); } \
    HANDLE(name##suffix, compute<find_##name##_analysis>)

}  // namespace trivet::compat::cusparse
