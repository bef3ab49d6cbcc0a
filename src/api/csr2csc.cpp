#include "trivet/csr2csc.hpp"

#include <bit>

#include "cpu/convert/csr2csc.hpp"
#include "gpu/convert/csr2csc.hpp"
#include "runtime/checks.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {
namespace {

template <class T, class I>
void check_transposition(std::string_view routine, csr_view<const T, I> a, csr_view<T, I> out, bool with_values) {
    check_csr(routine, "A", a, with_values);
    check_result(routine, out, a.cols, a.rows, a.nnz, with_values);
}

template <class T, class I>
void transpose(const context& ctx, csr_view<const T, I> a, csr_view<T, I> out, core::cargo values) {
    if (!out.offsets) return;
    const core::transposition<I> job{core::pattern_of(a), out.offsets, out.indices, out.base, values};
    dispatch(ctx, [&](const auto& device) { csr2csc(device, job); });
}

}  // namespace

template <scalar T, sparse_index I>
void csr2csc(const context& ctx, csr_view<const T, I> a, in<csr_view<T, I>> out) {
    check_transposition("csr2csc", a, out, true);
    transpose(ctx, a, out,
              {reinterpret_cast<const std::byte*>(a.values), reinterpret_cast<std::byte*>(out.values), sizeof(T)});
}

template <scalar T, sparse_index I>
void csr2csc_pattern(const context& ctx, csr_view<const T, I> a, in<csr_view<T, I>> out) {
    check_transposition("csr2csc_pattern", a, out, false);
    transpose(ctx, a, out, {});
}

template <scalar T, sparse_index I>
csr_matrix<T, I> csr2csc(const context& ctx, csr_view<const T, I> a) {
    check_csr("csr2csc", "A", a);
    auto result = csr_matrix<T, I>::allocate(ctx, a.cols, a.rows, a.nnz, a.base);
    csr2csc(ctx, a, result.view());
    return result;
}

template <scalar T, sparse_index I>
csr2csc_plan::csr2csc_plan(const context& ctx, csr_view<const T, I> a, in<csr_view<T, I>> out)
    : nnz_(a.nnz), sources_(ctx) {
    check_transposition("csr2csc_plan", a, out, false);
    const int width = core::position_bytes(nnz_);
    sources_ = buffer<std::byte>(ctx, nnz_ * width);
    transpose(ctx, a, out, {nullptr, sources_.data(), width});
}

void csr2csc_plan::gather(vector_view<const std::byte> from, vector_view<std::byte> to, std::size_t value_bytes) const {
    constexpr std::string_view routine = "csr2csc_plan::apply";
    check_vector(routine, "the input", from, nnz_, "entries");
    check_vector(routine, "the output", to, nnz_, "entries");
    require(from.stride == 1 && to.stride == 1, routine, "the vectors have strides {} and {}; both must be 1",
            from.stride, to.stride);
    require(std::has_single_bit(value_bytes) && value_bytes <= 16, routine,
            "a value has {} bytes; use 1, 2, 4, 8 or 16", value_bytes);
    const core::cargo values{from.data, to.data, static_cast<int>(value_bytes)};
    dispatch(sources_.context(), [&](const auto& device) { permute(device, sources_.data(), nnz_, values); });
}

#define INSTANTIATE(T, I)                                                              \
    template void csr2csc<T, I>(const context&, csr_view<const T, I>, csr_view<T, I>); \
    template csr_matrix<T, I> csr2csc<T, I>(const context&, csr_view<const T, I>);     \
    template decltype(csr2csc_pattern<T, I>) csr2csc_pattern<T, I>;                    \
    template csr2csc_plan::csr2csc_plan(const context&, csr_view<const T, I>, csr_view<T, I>);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
