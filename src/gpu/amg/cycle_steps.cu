// The steps of the cycle.
#include "core/amg/cycle_steps.hpp"

#include "gpu/team.cuh"

namespace trivet::gpu {

#define INSTANTIATE_ENDS(V, F)                 \
    TRIVET_GPU_STEP(amg::enter_unscaled<V, F>) \
    TRIVET_GPU_STEP(amg::enter_cycle<V, F>)    \
    TRIVET_GPU_STEP(amg::leave_cycle<V, F>)    \
    TRIVET_GPU_STEP(amg::measure_block<V, F>)  \
    TRIVET_GPU_STEP(amg::enter_block<V, F>)    \
    TRIVET_GPU_STEP(amg::leave_block<V, F>)
#define INSTANTIATE_CYCLE(W, F)                                         \
    TRIVET_GPU_TEAM_STEP(amg::apply_inverse<F>)                         \
    TRIVET_GPU_TEAM_STEP(amg::scale_matrix<W, W, F>)                    \
    TRIVET_GPU_TEAM_STEP(amg::scale_matrix<W, core::amg::single<W>, F>) \
    INSTANTIATE_ENDS(W, F)                                              \
    INSTANTIATE_ENDS(core::amg::single<W>, F)
#define INSTANTIATE(W)                                                                  \
    TRIVET_GPU_STEP(amg::find_factors<W>)                                               \
    template void run_as_one_team(const backend&, const core::amg::invert_densely<W>&); \
    INSTANTIATE_CYCLE(W, W)                                                             \
    INSTANTIATE_CYCLE(W, core::amg::single<W>)
INSTANTIATE(double)
INSTANTIATE(core::complex<double>)

}  // namespace trivet::gpu
