#include "matrix/team_runner.hpp"

#include <limits>
#include <numeric>

#include "core/product/spgemm_steps.hpp"
#include "gpu/offsets.hpp"
#include "gpu/primitives.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {
namespace {

template <class I>
void exclusive_sum(const cpu::backend& /*cpu*/, const I* in, I* out, std::int64_t count) {
    std::exclusive_scan(in, in + count, out, I{0});
}

}  // namespace

template <class I>
row_totals lengths_to_offsets(buffer<I>& offsets, std::int64_t longest) {
    const context& ctx = offsets.context();
    const std::int64_t rows = offsets.size() - 1;
    if (ctx.is_gpu() && rows <= gpu::few_lengths) {
        buffer<core::length_totals> totals(ctx, 1);
        dispatch(ctx, [&]<class Backend>(const Backend& on) {
            if constexpr (std::is_same_v<Backend, gpu::backend>)
                scan_few_lengths(on, offsets.data(), rows, totals.data());
        });
        const core::length_totals found = detail::read_value(ctx, totals.data());
        return {static_cast<std::int64_t>(found.sum), found.longest};
    }
    const auto scan = [&] {
        ctx.fill_bytes(offsets.data() + rows, 0, sizeof(I));
        dispatch(ctx, [&](const auto& on) { exclusive_sum(on, offsets.data(), offsets.data(), rows + 1); });
    };
    if (longest > 0 && rows <= std::numeric_limits<I>::max() / longest) {
        scan();
        return {detail::read_value(ctx, offsets.data() + rows), longest};
    }
    buffer<core::length_totals> totals(ctx, 1);
    ctx.fill_bytes(totals.data(), 0, totals.bytes());
    reducer{ctx}(rows, core::total_lengths<I>{offsets.data(), totals.data()});
    const core::length_totals found = detail::read_value(ctx, totals.data());
    if (found.sum <= static_cast<double>(std::numeric_limits<I>::max())) scan();
    return {static_cast<std::int64_t>(found.sum), found.longest};
}

#define INSTANTIATE(I) template decltype(lengths_to_offsets<I>) lengths_to_offsets<I>;
TRIVET_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace trivet
