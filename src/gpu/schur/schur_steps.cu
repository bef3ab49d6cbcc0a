// The steps of the preconditioner for saddle points.
#include "core/schur/schur_steps.hpp"

#include "gpu/team.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {

#define INSTANTIATE_SCALAR(T)                                   \
    TRIVET_GPU_STEP(schur::scatter_values<core::native<T>>)     \
    TRIVET_GPU_STEP(schur::invert_diagonal<core::native<T>>)    \
    TRIVET_GPU_STEP(schur::make_definite<core::native<T>>)      \
    TRIVET_GPU_STEP(schur::weigh<core::native<T>>)              \
    TRIVET_GPU_STEP(schur::root_of_diagonal<core::native<T>>)   \
    TRIVET_GPU_TEAM_STEP(schur::take_diagonal<core::native<T>>) \
    TRIVET_GPU_TEAM_STEP(schur::stack_weighted<core::native<T>>)
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)

#define INSTANTIATE_INDEX(I) TRIVET_GPU_TEAM_STEP(schur::select_block<I>)
TRIVET_FOR_EACH_INDEX(INSTANTIATE_INDEX)

#define INSTANTIATE_BOTH(T, I)                                         \
    TRIVET_GPU_STEP(schur::count_signs<core::native<T>, I>)            \
    TRIVET_GPU_STEP(schur::indicate_zero_diagonal<core::native<T>, I>) \
    TRIVET_GPU_TEAM_STEP(schur::mark_by_diagonal<core::native<T>, I>)
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE_BOTH)

TRIVET_GPU_STEP(schur::mark_as_named<float>)
TRIVET_GPU_STEP(schur::mark_as_named<double>)
TRIVET_GPU_STEP(schur::number_by_field)

}  // namespace trivet::gpu
