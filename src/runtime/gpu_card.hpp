// The machine's GPUs, and whether this build can use them. Needs no CUDA header.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/gpu.hpp"
#include "trivet/devices.hpp"
#include "trivet/error.hpp"

struct CUctx_st;
struct CUmemPoolHandle_st;

namespace trivet::gpu {

class unusable : public error {
public:
    explicit unusable(const std::string& why)
        : error(errc::no_device, "trivet::context: no GPU: " + why), reason(why) {}

    std::string reason;
};

/// Of the code that a card really runs, which depends on what the build holds for it.
struct kernel_facts {
    int shared_bytes;  ///< static
    int registers;     ///< of a thread
    int architecture;  ///< that it was compiled for
};

/// What all contexts on one GPU share, for the life of the process. Only `open` makes a CUDA context.
class card {
public:
    explicit card(int ordinal);

    /// Its `problem` is what shows without a CUDA context.
    gpu_info info;
    device_limits limits;
    double peak_bandwidth;      ///< in bytes a nanosecond
    int registers;              ///< of a multiprocessor
    int reserved_shared_bytes;  ///< what the system adds to each block's

    /// Waits for the card, and hands the pool's idle memory back. Does nothing unless the card is open.
    void empty_pool();

    /// Comes before the functions below.
    /// @throws unusable if the kernels cannot run here.
    void open();
    /// Pushes its CUDA context on the thread's stack.
    void push();
    /// Null on a GPU that has no memory pools.
    CUmemPoolHandle_st* pool() const { return pool_; }
    /// The card must be current.
    kernel_facts facts_of(const void* kernel);

private:
    CUctx_st* retained_context() const;

    bool has_pools_, is_open_ = false;
    CUctx_st* context_ = nullptr;
    CUmemPoolHandle_st* pool_ = nullptr;
    std::mutex mutex_;
    std::unordered_map<const void*, kernel_facts> kernels_;
};

/// By ordinal, and one at least.
/// @throws unusable if there is none.
std::deque<card>& cards();

/// Whether this process has found its cards. Asking does not start CUDA, which would deny it to forked children.
bool started() noexcept;

/// A number that no other allocation of CUDA's has in the life of the process; none once `memory` is freed.
std::optional<std::uint64_t> allocation_id(const void* memory);

/// Whether this process was forked from one that had started CUDA, which then must not be called.
bool forked() noexcept;

/// @param ordinal -1 takes the thread's current GPU.
std::shared_ptr<detail::device> open_device(CUstream_st* stream, int ordinal);

/// That of a GPU's context.
const card& card_of(const context& ctx);

/// Waits for every stream of the context's GPU, if that is within reach.
void wait_for_card(const context& ctx) noexcept;

// These two are compiled with the kernels, in gpu/probe.cu.

std::vector<int> built_architectures();
/// Does nothing. Where it loads, all do.
const void* probe_kernel();

}  // namespace trivet::gpu
