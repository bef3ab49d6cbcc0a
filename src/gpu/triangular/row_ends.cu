#include "gpu/launch.cuh"
#include "gpu/triangular/row_ends.hpp"
#include "trivet/buffer.hpp"

namespace trivet::gpu {

std::int64_t rows_before_misfit(const backend& gpu, core::misfit_row_end misfit) {
    buffer first(gpu, std::vector{static_cast<int>(misfit.a.rows)});
    for_each(gpu, misfit.a.rows, [misfit, least = first.data()] __device__(std::int64_t row) {
        if (misfit(row)) atomicMin(least, static_cast<int>(row));
    });
    return detail::read_value(gpu, first.data());
}

}  // namespace trivet::gpu
