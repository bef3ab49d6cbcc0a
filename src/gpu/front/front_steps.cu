// The steps around a factorisation, a substitution and an inversion.
#include "core/front/inverse_steps.hpp"
#include "core/front/repeat_steps.hpp"
#include "core/front/solve_steps.hpp"
#include "gpu/row_step.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {

TRIVET_GPU_STEP(find_mirrors)
TRIVET_GPU_STEP(find_absent)
TRIVET_GPU_STEP(repeat_items<std::int32_t, core::index_shift>)
TRIVET_GPU_STEP(repeat_items<double>)
TRIVET_GPU_STEP(repeat_items<core::front>)
TRIVET_GPU_STEP(repeat_items<core::tile_task>)
TRIVET_GPU_STEP(repeat_items<core::tile_entry>)
TRIVET_GPU_STEP(repeat_items<core::update_piece>)
TRIVET_GPU_STEP(repeat_items<core::masked_piece>)
TRIVET_GPU_STEP(repeat_items<core::front_job>)
TRIVET_GPU_STEP(repeat_items<core::strip_task>)
TRIVET_GPU_STEP(repeat_items<core::strip_piece>)
TRIVET_GPU_STEP(repeat_items<core::shear>)
TRIVET_GPU_STEP(scales_for_sizes)

#define INSTANTIATE(T)                                         \
    TRIVET_GPU_STEP(find_coupled_constraints<core::native<T>>) \
    TRIVET_GPU_STEP(find_weak_diagonal<core::native<T>>)       \
    TRIVET_GPU_STEP(column_sizes<core::native<T>>)             \
    TRIVET_GPU_STEP(sum_given_entries<core::native<T>>)        \
    TRIVET_GPU_STEP(diagonal_roots<core::native<T>>)           \
    TRIVET_GPU_ROW_STEP(symmetric_scales<core::native<T>>)     \
    TRIVET_GPU_ROW_STEP(row_scales<core::native<T>>)           \
    TRIVET_GPU_STEP(scale_values<core::native<T>>)             \
    TRIVET_GPU_STEP(divide_by_pivots<core::native<T>>)         \
    TRIVET_GPU_STEP(survey_pivots<core::native<T>>)            \
    TRIVET_GPU_STEP(enter_factors<core::native<T>>)            \
    TRIVET_GPU_STEP(find_odd_pivots<core::native<T>>)          \
    TRIVET_GPU_STEP(find_large_multipliers<core::native<T>>)   \
    TRIVET_GPU_STEP(collect_inverse<core::native<T>>)          \
    TRIVET_GPU_STEP(clear_values<core::native<T>>)             \
    TRIVET_GPU_STEP(return_entries<core::native<T>>)           \
    TRIVET_GPU_STEP(enter_halfway<core::native<T>>)            \
    TRIVET_GPU_STEP(leave_factors<core::native<T>>)            \
    TRIVET_GPU_STEP(scaled_noise<core::native<T>>)             \
    TRIVET_GPU_ROW_STEP(backward_error<core::native<T>, 1>)    \
    TRIVET_GPU_ROW_STEP(backward_error<core::native<T>, core::group_columns>)
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::gpu
