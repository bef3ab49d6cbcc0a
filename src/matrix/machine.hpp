// A nominal machine, on which costs are counted. No clock is ever read, so every run chooses alike.
// bench/fit_costs.py measures the constants here and those of the preconditioners' predictions.
#pragma once

#include "trivet/context.hpp"

namespace trivet {

/// Times are in nanoseconds. A CPU's rates are those of one thread.
struct machine_model {
    bool is_gpu;
    int threads;
    /// In bytes, and in flops of dense blocks in double precision.
    double bandwidth, flop_rate;
    /// The start of a kernel.
    double latency;
    /// In bytes. A CPU has no figure here, since its limits change while the process runs.
    double memory;
};

struct card_attributes {
    int multiprocessors;
    /// How many times slower double precision is than single.
    int double_slowdown;
    /// In bytes a nanosecond, and in bytes.
    double peak_bandwidth, memory;
};

machine_model model_of_cpu(int threads);
machine_model model_of_gpu(const card_attributes& card);
machine_model model_of(const context& ctx);

}  // namespace trivet
