// The GPU back end as the checked routines see it. Needs no CUDA header.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runtime/device.hpp"
#include "trivet/context.hpp"

struct cublasContext;

namespace trivet::gpu {

struct device_limits {
    int ordinal;
    int multiprocessors;
    int shared_bytes;  ///< the most that one block may ask for
    int l2_bytes;
};

/// A context that is known to be a GPU, and makes that GPU the thread's current one for its lifetime. As a first
/// argument it selects this namespace's kernels.
class backend : public context {
public:
    explicit backend(const context& ctx);
    backend(const backend&) = delete;
    backend& operator=(const backend&) = delete;
    ~backend();

    const device_limits& limits() const;
    /// The context's cuBLAS handle; null until a wrapper in blas.cpp first needs it.
    std::shared_ptr<cublasContext>& blas_handle() const;
    /// Host memory that a kernel may write, for a result that the host waits for: quicker than a copy after it.
    std::int64_t* mailbox() const;

private:
    int previous_ordinal_;
};

/// Why no GPU can be used, or nothing if one can.
std::optional<std::string> why_unavailable();
int device_count();

std::shared_ptr<detail::device> open_device(CUstream_st* stream, int ordinal);

/// Throws for a cudaError_t other than success.
void check(int status);

}  // namespace trivet::gpu
