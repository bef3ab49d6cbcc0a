#include "trivet/coo2csr.hpp"

#include "cpu/convert/coo2csr.hpp"
#include "gpu/convert/coo2csr.hpp"
#include "runtime/checks.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {
namespace {

template <class T, class I>
void merge(const context& ctx, coo_view<T, I> a, const core::csr_provider<T, I>& provide) {
    check_coo("coo2csr", a);
    dispatch(ctx, [&](const auto& device) { merge_entries(device, a, provide); });
    ctx.synchronize();
}

template <class T, class I>
void merge(const context& ctx, csr_view<const T, I> a, const core::csr_provider<T, I>& provide) {
    check_csr("canonical", "A", a);
    const buffer<I> rows = dispatch(ctx, [&](const auto& device) { return row_numbers(device, core::pattern_of(a)); });
    merge(ctx, coo_view<T, I>{a.rows, a.cols, a.nnz, rows.data(), a.indices, a.values, a.base}, provide);
}

template <class T, class I, class Input>
csr_matrix<T, I> merge_into_new(const context& ctx, Input a) {
    auto result = csr_matrix<T, I>::allocate(ctx, 0, 0, 0);
    merge<T, I>(ctx, a, [&](std::int64_t nnz) {
        result = csr_matrix<T, I>::allocate(ctx, a.rows, a.cols, nnz, a.base);
        return result.view();
    });
    return result;
}

template <class T, class I, class Input>
std::int64_t merge_into(std::string_view routine, const context& ctx, Input a, csr_view<T, I> out) {
    check_result(routine, out, a.rows, a.cols, out.nnz);
    require(out.offsets, routine, "the offsets of the output are a null pointer");
    merge<T, I>(ctx, a, [&](std::int64_t nnz) {
        require(nnz <= out.nnz, routine, "the result has {} entries, but the output has room for {}", nnz, out.nnz);
        out.nnz = nnz;
        return out;
    });
    return out.nnz;
}

}  // namespace

template <scalar T, sparse_index I>
csr_matrix<T, I> coo2csr(const context& ctx, coo_view<T, I> a) {
    return merge_into_new<T, I>(ctx, a);
}

template <scalar T, sparse_index I>
std::int64_t coo2csr(const context& ctx, coo_view<T, I> a, in<csr_view<T, I>> out) {
    return merge_into("coo2csr", ctx, a, out);
}

template <scalar T, sparse_index I>
csr_matrix<T, I> canonical(const context& ctx, csr_view<const T, I> a) {
    return merge_into_new<T, I>(ctx, a);
}

template <scalar T, sparse_index I>
std::int64_t canonical(const context& ctx, csr_view<const T, I> a, in<csr_view<T, I>> out) {
    return merge_into("canonical", ctx, a, out);
}

#define INSTANTIATE(T, I)                                                                \
    template csr_matrix<T, I> coo2csr<T, I>(const context&, coo_view<T, I>);             \
    template std::int64_t coo2csr<T, I>(const context&, coo_view<T, I>, csr_view<T, I>); \
    template csr_matrix<T, I> canonical<T, I>(const context&, csr_view<const T, I>);     \
    template std::int64_t canonical<T, I>(const context&, csr_view<const T, I>, csr_view<T, I>);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
