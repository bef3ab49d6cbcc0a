// The steps that apply factors in single precision.
#include "core/factor/rounding_steps.hpp"
#include "gpu/step.cuh"

namespace trivet::gpu {

#define INSTANTIATE(V, Single)                      \
    TRIVET_GPU_STEP(span_exponents<V>)              \
    TRIVET_GPU_STEP(round_factors<V, std::int32_t>) \
    TRIVET_GPU_STEP(round_factors<V, std::int64_t>) \
    TRIVET_GPU_STEP(find_vector_scales<V>)          \
    TRIVET_GPU_STEP(convert_scaled<V, Single>)      \
    TRIVET_GPU_STEP(convert_scaled<Single, V>)
INSTANTIATE(double, float)
INSTANTIATE(core::complex<double>, core::complex<float>)

}  // namespace trivet::gpu
