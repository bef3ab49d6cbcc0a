#pragma once

#include "core/team.hpp"
#include "runtime/gpu.hpp"

namespace trivet::gpu {

/// Queues a team step of core/team.hpp. One with a table waits, unless `work.most` shows that no row overflows. The
/// files named *_steps.cu instantiate these.
template <class Step>
void run_teams(const backend& gpu, const core::team_work& work, Step step);

template <class Step>
void run_as_one_team(const backend& gpu, const Step& step);

}  // namespace trivet::gpu
