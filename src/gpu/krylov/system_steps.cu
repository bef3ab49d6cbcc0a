// The steps that depend on the scalar type alone.
#include "core/krylov/state.hpp"

#include "core/eigen/lanczos_steps.hpp"
#include "core/krylov/system_steps.hpp"
#include "gpu/step.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {

#define INSTANTIATE(T)                                   \
    TRIVET_GPU_STEP(krylov_start<core::native<T>>)       \
    TRIVET_GPU_STEP(krylov_rho<core::native<T>>)         \
    TRIVET_GPU_STEP(cg_residual<core::native<T>>)        \
    TRIVET_GPU_STEP(cg_direction<core::native<T>>)       \
    TRIVET_GPU_STEP(bicgstab_half<core::native<T>>)      \
    TRIVET_GPU_STEP(bicgstab_residual<core::native<T>>)  \
    TRIVET_GPU_STEP(bicgstab_direction<core::native<T>>) \
    TRIVET_GPU_STEP(gmres_column<core::native<T>>)       \
    TRIVET_GPU_STEP(gmres_normalise<core::native<T>>)    \
    TRIVET_GPU_STEP(gmres_coefficients<core::native<T>>) \
    TRIVET_GPU_STEP(fill_with_noise<core::native<T>>)    \
    TRIVET_GPU_STEP(lanczos_norm<core::native<T>>)       \
    TRIVET_GPU_STEP(lanczos_normalise<core::native<T>>)  \
    TRIVET_GPU_STEP(combine_product<core::native<T>>)    \
    TRIVET_GPU_STEP(spread_rows<core::native<T>>)        \
    TRIVET_GPU_STEP(take_dots<core::native<T>>)          \
    TRIVET_GPU_STEP(add_scaled<core::native<T>>)         \
    TRIVET_GPU_STEP(enter_system<core::native<T>>)       \
    TRIVET_GPU_STEP(leave_system<core::native<T>>)       \
    TRIVET_GPU_STEP(scale_by_pivots<core::native<T>>)    \
    TRIVET_GPU_STEP(judge_pivots<core::native<T>>)       \
    TRIVET_GPU_STEP(convert_values<core::native<T>, core::native<T>>)
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

TRIVET_GPU_STEP(convert_values<double, float>)
TRIVET_GPU_STEP(convert_values<float, double>)
TRIVET_GPU_STEP(convert_values<core::complex<double>, core::complex<float>>)
TRIVET_GPU_STEP(convert_values<core::complex<float>, core::complex<double>>)

}  // namespace trivet::gpu
