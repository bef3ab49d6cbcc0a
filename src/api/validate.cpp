#include "cpu/convert/validate.hpp"

#include <algorithm>

#include "core/search.hpp"
#include "gpu/convert/validate.hpp"
#include "runtime/checks.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/coo2csr.hpp"
#include "trivet/csr.hpp"

namespace trivet {
namespace {

using detail::read_value;

template <class A, class B>
std::array<std::int64_t, 2> find_faults(const context& ctx, core::check<A> a, core::check<B> b) {
    return dispatch(ctx, [&](const auto& device) { return first_faults(device, a, b); });
}

[[noreturn]] void reject_row(std::int64_t row, const std::string& fault) {
    throw error(errc::invalid_input, fmt::format("trivet::validate: row {} (counted from 0) {}", row, fault), row);
}

template <class I>
void validate_pattern(const context& ctx, core::pattern<I> a) {
    if (a.rows == 0 && a.nnz > 0) fail(errc::invalid_input, "validate", "A has {} entries, but no rows", a.nnz);
    if (!a.offsets) return;
    const auto offset = [&](std::int64_t i) { return read_value(ctx, a.offsets + i); };
    const auto faults = find_faults<core::offset_is_bad<I>, core::index_is_bad<I>>(
        ctx, {a.rows + 1, {a}}, {a.nnz, {a.indices, a.cols, a.base}});
    const std::int64_t bad_offset = faults[0], bad_entry = faults[1];
    if (bad_offset == 0) reject_row(0, fmt::format("starts at offset {}, but the base is {}", offset(0), a.base));

    const std::int64_t sound_rows = std::min(a.rows, bad_offset - 1);
    if (bad_entry != core::no_fault) {
        const std::int64_t row = core::first_not(std::int64_t{0}, sound_rows,
                                                 [&](std::int64_t i) { return offset(i + 1) - a.base <= bad_entry; });
        if (row < sound_rows)
            reject_row(row, fmt::format("has the column index {}, outside {} to {}",
                                        read_value(ctx, a.indices + bad_entry), a.base, a.cols - 1 + a.base));
    }
    if (bad_offset != core::no_fault)
        reject_row(sound_rows, fmt::format("runs from offset {} to {}, but offsets must ascend from {} to {}",
                                           offset(sound_rows), offset(bad_offset), a.base, a.nnz + a.base));
}

}  // namespace

template <scalar T, sparse_index I>
void validate(const context& ctx, csr_view<const T, I> a) {
    check_csr("validate", "A", a, false);
    validate_pattern(ctx, core::pattern_of(a));
}

template <scalar T, sparse_index I>
void validate(const context& ctx, coo_view<T, I> a) {
    check_coo("validate", a);
    const core::check<core::index_is_bad<I>> rows{a.nnz, {a.row_indices, a.rows, a.base}},
        cols{a.nnz, {a.col_indices, a.cols, a.base}};
    const std::int64_t k = std::ranges::min(find_faults(ctx, rows, cols));
    if (k != core::no_fault)
        fail(errc::invalid_input, "validate",
             "entry {} (counted from 0) has the indices ({}, {}), but A is {} x {} with base {}", k,
             read_value(ctx, a.row_indices + k), read_value(ctx, a.col_indices + k), a.rows, a.cols, a.base);
}

#define INSTANTIATE(T, I)                                               \
    template void validate<T, I>(const context&, csr_view<const T, I>); \
    template void validate<T, I>(const context&, coo_view<T, I>);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
