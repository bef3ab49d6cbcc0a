#include "matrix/machine.hpp"

#include <cfloat>

#ifdef TRIVET_HAS_GPU
#include "runtime/gpu_card.hpp"
#endif

namespace trivet {

/// A core of a Xeon of 2023.
machine_model model_of_cpu(int threads) {
    return {.is_gpu = false, .threads = threads, .bandwidth = 14, .flop_rate = 60, .latency = 30, .memory = DBL_MAX};
}

/// What sparse products and the direct solver reach on an H100, beside its attributes.
machine_model model_of_gpu(const card_attributes& card) {
    constexpr double share_of_peak = 0.75, single_flops_of_multiprocessor = 350, launch = 4000;
    return {.is_gpu = true,
            .threads = 1,
            .bandwidth = share_of_peak * card.peak_bandwidth,
            .flop_rate = single_flops_of_multiprocessor * card.multiprocessors / card.double_slowdown,
            .latency = launch,
            .memory = card.memory};
}

machine_model model_of(const context& ctx) {
#ifdef TRIVET_HAS_GPU
    if (ctx.is_gpu()) {
        const gpu::card& card = gpu::card_of(ctx);
        return model_of_gpu({card.limits.multiprocessors, card.limits.double_slowdown, card.peak_bandwidth,
                             static_cast<double>(card.info.memory_bytes)});
    }
#endif
    return model_of_cpu(ctx.threads());
}

}  // namespace trivet
