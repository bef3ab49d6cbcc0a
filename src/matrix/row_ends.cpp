#include "matrix/row_ends.hpp"

#include "gpu/triangular/row_ends.hpp"
#include "runtime/dispatch.hpp"

namespace trivet {
namespace cpu {

static std::int64_t rows_before_misfit(const backend& /*cpu*/, core::misfit_row_end misfit) {
    std::int64_t row = 0;
    while (row < misfit.a.rows && !misfit(row)) ++row;
    return row;
}

}  // namespace cpu

std::optional<std::int64_t> first_misfit(const context& ctx, core::misfit_row_end misfit) {
    const std::int64_t row = dispatch(ctx, [&](const auto& backend) { return rows_before_misfit(backend, misfit); });
    return row < misfit.a.rows ? std::optional(row) : std::nullopt;
}

}  // namespace trivet
