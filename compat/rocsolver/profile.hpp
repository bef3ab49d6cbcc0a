#pragma once

#include <chrono>

namespace trivet::compat {

/// Adds its lifetime to the profile of `routine`, if one is being kept.
class profiled_call {
public:
    explicit profiled_call(const char* routine) : routine_(routine) {}
    profiled_call(const profiled_call&) = delete;
    profiled_call& operator=(const profiled_call&) = delete;
    ~profiled_call();

private:
    const char* routine_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace trivet::compat
