// The steps of smoothed aggregation.
#include "core/amg/aggregation_steps.hpp"

#include "gpu/team.cuh"

namespace trivet::gpu {

TRIVET_GPU_STEP(amg::flag_roots)
TRIVET_GPU_STEP(amg::list_members)
TRIVET_GPU_STEP(amg::draw_keys)
TRIVET_GPU_STEP(amg::weigh_for_strength)
TRIVET_GPU_TEAM_STEP(amg::spread_keys)
TRIVET_GPU_TEAM_STEP(amg::join_aggregates)

#define INSTANTIATE(W)                                      \
    TRIVET_GPU_STEP(amg::sample_blocks<W>)                  \
    TRIVET_GPU_STEP(amg::sample_skewness<W>)                \
    TRIVET_GPU_TEAM_STEP(amg::filter_weak_entries<W>)       \
    TRIVET_GPU_STEP(amg::rigid_motions<W>)                  \
    TRIVET_GPU_TEAM_STEP(amg::find_neighbours<W>)           \
    TRIVET_GPU_TEAM_STEP(amg::orthonormalise_aggregates<W>) \
    TRIVET_GPU_TEAM_STEP(amg::smooth_interpolation<W>)
INSTANTIATE(double)
INSTANTIATE(core::complex<double>)

}  // namespace trivet::gpu
