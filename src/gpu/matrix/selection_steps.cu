// The steps that move values and measure a matrix.
#include "core/matrix/selection_steps.hpp"
#include "core/matrix/survey_steps.hpp"
#include "gpu/row_step.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {

#define INSTANTIATE_SCALAR(T)                   \
    TRIVET_GPU_STEP(take_dots<core::native<T>>) \
    TRIVET_GPU_STEP(convert_values<core::native<T>, core::native<T>>)
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)

#define INSTANTIATE_INDEX(I)                       \
    TRIVET_GPU_STEP(copy_indices<I, std::int32_t>) \
    TRIVET_GPU_STEP(copy_indices<I, std::int64_t>)
TRIVET_FOR_EACH_INDEX(INSTANTIATE_INDEX)

#define INSTANTIATE_BOTH(T, I)                           \
    TRIVET_GPU_STEP(gather_values<core::native<T>, I>)   \
    TRIVET_GPU_ROW_STEP(survey_rows<core::native<T>, I>) \
    TRIVET_GPU_ROW_STEP(survey_symmetry<core::native<T>, I>)
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE_BOTH)

TRIVET_GPU_STEP(convert_values<double, float>)
TRIVET_GPU_STEP(convert_values<float, double>)
TRIVET_GPU_STEP(convert_values<core::complex<double>, core::complex<float>>)
TRIVET_GPU_STEP(convert_values<core::complex<float>, core::complex<double>>)

}  // namespace trivet::gpu
