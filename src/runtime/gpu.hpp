// The GPU back end as the checked routines see it. Needs no CUDA header.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "runtime/device.hpp"
#include "trivet/context.hpp"

struct cublasContext;

namespace trivet::gpu {

/// What launches are sized from. docs/gpus.md has the figures of each generation.
struct device_limits {
    int multiprocessors;
    int shared_bytes;  ///< the most that one block may have, static and dynamic together
    int l2_bytes;
    /// What the blocks on one multiprocessor share.
    int resident_threads, resident_blocks, resident_shared_bytes;
    /// How many times slower double precision is than single.
    int double_slowdown;
};

struct launch_shape {
    std::int64_t blocks;
    int threads;
    std::size_t shared_bytes = 0;
    /// The kernel starts with `follow_previous_kernel`, so its launch may overlap the end of the one before.
    bool overlaps = false;
    /// For a kernel that strides over its work: the grid is cut to so many blocks on each multiprocessor, or to as many
    /// as are resident together if those are fewer. 0 leaves it whole.
    int on_each = 0;
};

class card;

/// Makes a GPU the thread's current one for its lifetime.
class current_card {
public:
    /// @param always switch even if it is current already.
    explicit current_card(card& gpu, bool always = false);
    current_card(const current_card&) = delete;
    current_card& operator=(const current_card&) = delete;
    ~current_card();

private:
    bool switched_ = false;
};

/// A context that is known to be a GPU, and makes that GPU the thread's current one for its lifetime. As a first
/// argument it selects this namespace's kernels.
class backend : public context {
public:
    explicit backend(const context& ctx);

    const device_limits& limits() const;
    /// The shape in which `kernel` is launched here.
    /// @throws error if a block is past the limits.
    launch_shape fit(const void* kernel, launch_shape wanted) const;
    /// The context's cuBLAS handle; null until a wrapper in blas.cpp first needs it.
    std::shared_ptr<cublasContext>& blas_handle() const;
    /// Host memory that a kernel may write, for a result that the host waits for: quicker than a copy after it.
    std::int64_t* mailbox() const;

private:
    current_card here_;
};

/// Throws for a cudaError_t other than success.
void check(int status);

}  // namespace trivet::gpu
