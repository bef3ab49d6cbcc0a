// The steps that measure a level, and its Galerkin products.
#include "core/amg/level_steps.hpp"

#include "core/product/spgemm_steps.hpp"
#include "gpu/team.cuh"

namespace trivet::gpu {

#define INSTANTIATE_PRODUCTS(W, Run)                                                  \
    TRIVET_GPU_TEAM_STEP(add_products<W, core::amg::single<W>, W, std::int32_t, Run>) \
    TRIVET_GPU_TEAM_STEP(add_products<core::amg::single<W>, W, W, std::int32_t, Run>)
#define INSTANTIATE(W)                                                   \
    TRIVET_GPU_STEP(amg::summarise_rows<W>)                              \
    TRIVET_GPU_STEP(amg::size_rows<W>)                                   \
    TRIVET_GPU_STEP(amg::find_scales<W>)                                 \
    TRIVET_GPU_STEP(amg::start_vector<W>)                                \
    TRIVET_GPU_STEP(amg::lanczos_product<W>)                             \
    TRIVET_GPU_STEP(amg::lanczos_next<W>)                                \
    TRIVET_GPU_TEAM_STEP(amg::measure_rows<W>)                           \
    TRIVET_GPU_TEAM_STEP(amg::restrict_extents<W>)                       \
    TRIVET_GPU_TEAM_STEP(amg::relax_vectors<W>)                          \
    TRIVET_GPU_TEAM_STEP(amg::multiply_vectors<W, W>)                    \
    TRIVET_GPU_TEAM_STEP(amg::multiply_vectors<core::amg::single<W>, W>) \
    INSTANTIATE_PRODUCTS(W, 1) INSTANTIATE_PRODUCTS(W, 3) INSTANTIATE_PRODUCTS(W, 6)
TRIVET_GPU_TEAM_STEP(count_products<std::int32_t, 3>)
TRIVET_GPU_TEAM_STEP(count_products<std::int32_t, 6>)
INSTANTIATE(double)
INSTANTIATE(core::complex<double>)

}  // namespace trivet::gpu
