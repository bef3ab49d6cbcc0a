// The steps of classical coarsening.
#include "core/amg/classical_steps.hpp"

#include "gpu/team.cuh"

namespace trivet::gpu {

TRIVET_GPU_STEP(amg::draw_ranks)
TRIVET_GPU_STEP(amg::flag_coarse)
TRIVET_GPU_TEAM_STEP(amg::split_points)

#define INSTANTIATE(W)                           \
    TRIVET_GPU_STEP(amg::store_interpolation<W>) \
    TRIVET_GPU_TEAM_STEP(amg::find_strong<W>)    \
    TRIVET_GPU_TEAM_STEP(amg::list_reaches<W>)   \
    TRIVET_GPU_TEAM_STEP(amg::interpolate_rows<W>)
INSTANTIATE(double)
INSTANTIATE(core::complex<double>)

}  // namespace trivet::gpu
