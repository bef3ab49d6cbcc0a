#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "trivet/context.hpp"

namespace trivet::bench {

/// How one kind of device is timed and read. This base class does it for a CPU.
class instruments {
public:
    instruments() = default;
    instruments(const instruments&) = delete;
    instruments& operator=(const instruments&) = delete;
    virtual ~instruments() = default;

    /// The time of one run.
    virtual double milliseconds(const std::function<void()>& run);
    /// The device's memory as the host can read it, until the next call.
    virtual const void* on_host(const void* memory, std::size_t /*bytes*/) { return memory; }
    /// The most memory that `run` holds at once, beyond what was held before.
    virtual double peak_bytes(const context& ctx, const std::function<void()>& run);

    /// Bytes read plus bytes written by a large copy, in GB/s.
    double copy_bandwidth(const context& ctx);

    /// Set by the GPU peers, in a program that has them.
    static inline std::unique_ptr<instruments> (*for_gpu)() = nullptr;
};

}  // namespace trivet::bench
