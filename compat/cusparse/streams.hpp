// Working on a handle's stream, and beside it.
#pragma once

#include "cusparse/call.hpp"

namespace trivet::compat::cusparse {

/// A handle's settings at one call.
struct settings {
    explicit settings(cusparseHandle_t handle);

    /// For calls that wait or allocate.
    void need_no_capture() const { need(!capturing, "a graph is being captured"); }

    cudaStream_t stream = nullptr;
    bool capturing, scalars_on_device;
};

/// This thread's context for the current GPU, on that stream, for calls that keep nothing.
const context& passing_context(const settings& now);

/// Makes calls of cuSPARSE that the program did not ask for. A graph that is being captured does not record them.
void behind_the_scenes(cusparseHandle_t handle, const std::function<void()>& calls);

/// A context for memory that lasts from call to call, and may outlive every handle and stream that it was used with.
class lodging {
public:
    explicit lodging(const settings& now);
    lodging(const lodging&) = delete;
    lodging& operator=(const lodging&) = delete;
    ~lodging();

    const context& follow(const settings& now) const {
        context_.set_stream(now.stream);
        return context_;
    }
    /// Comes after queued work that uses the memory.
    void mark_use();
    /// Orders `free` after the latest such work. It waits for nothing, and disturbs no capture.
    void leave(const std::function<void()>& free) noexcept;

private:
    context context_;
    int device_;
    cudaEvent_t used_ = nullptr;
};

/// An analysis in a lodging of its own.
template <class Plan>
struct lodged : lodging {
    using lodging::lodging;
    ~lodged() {
        leave([&] { plan.reset(); });
    }

    std::unique_ptr<Plan> plan;
};

}  // namespace trivet::compat::cusparse
