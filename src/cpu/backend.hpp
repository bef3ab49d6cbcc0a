#pragma once

#include <memory>

#include "core/device.hpp"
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
};

std::shared_ptr<detail::device> open_device(int threads);

}  // namespace trivet::cpu
