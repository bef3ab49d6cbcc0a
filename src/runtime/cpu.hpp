#pragma once

#include <memory>

#include "runtime/device.hpp"
#include "trivet/context.hpp"

namespace trivet::cpu {

/// A context that is known to be a CPU. As a first argument it selects this namespace's kernels.
class backend : public context {
public:
    explicit backend(const context& ctx) : context(ctx) {}

    /// The threads worth waking for `work` items, when one thread should have `grain` of them at least.
    int threads_for(std::int64_t work, std::int64_t grain) const {
        const std::int64_t useful = work / grain;
        return useful < 1 ? 1 : useful < threads() ? static_cast<int>(useful) : threads();
    }
    /// The size of a parallel region in which `wanted` threads are to work. GCC's OpenMP ends the threads that a region
    /// leaves out, and starts new ones for the next, so a calling thread's regions do not shrink.
    int team(int wanted) const;
    /// For a loop that any number of threads can share.
    int team_for(std::int64_t work, std::int64_t grain) const { return team(threads_for(work, grain)); }
    /// Calls part(0) to part(count - 1) in one parallel region, and reports to the context's monitor between them.
    void share_out(const char* stage, std::int64_t count, int threads,
                   const std::function<void(std::int64_t)>& part) const;
};

std::shared_ptr<detail::device> open_device(int threads);

}  // namespace trivet::cpu
