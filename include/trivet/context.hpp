#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

struct CUstream_st;  // cudaStream_t points to this

namespace trivet {

namespace detail {
class device;
}

/// Whether this build has the CUDA back end and this machine a GPU for it.
bool gpu_available();
/// The GPUs that this build can use here.
int gpu_count();

/// Hears that `done` of the `total` parts of a stage are finished. An exception that it throws ends the routine, and
/// passes to its caller.
using monitor = std::function<void(const char* stage, std::int64_t done, std::int64_t total)>;

/// Where routines run and where their arrays live: CPU threads and host memory, or a GPU, a stream and device memory.
///
/// On a GPU, calls queue on the stream and return; one that waits says so. Copies of a context are handles to one
/// state, which its plans and buffers keep alive. One thread at a time may use it; separate contexts are independent.
class context {
public:
    /// @param threads 0 takes OpenMP's default.
    static context cpu(int threads = 0);
    /// @param stream a cudaStream_t, which must outlive its use here. Null is the default stream.
    /// @param ordinal the CUDA device; -1 takes the calling thread's current one.
    /// @throws error with errc::no_device, and the reason, if there is no such GPU.
    static context gpu(CUstream_st* stream = nullptr, int ordinal = -1);
    /// The GPU if there is one, else the CPU.
    static context automatic();

    bool is_gpu() const;
    /// For people: "NVIDIA H100 80GB HBM3", "CPU, 16 threads".
    std::string name() const;
    /// The CPU threads that routines may use; 1 on a GPU.
    int threads() const;
    /// Null on a CPU.
    CUstream_st* stream() const;
    /// Later work of this context, its plans and its buffers queues on `stream`. The caller orders the two streams.
    /// Does nothing on a CPU.
    void set_stream(CUstream_st* stream) const;
    /// Waits for all queued work.
    void synchronize() const;
    /// Orderings, factorisations and, on a CPU, the tridiagonal eigensolvers report to `listener`, from the calling
    /// thread. The iterative solvers have `progress` in their options instead.
    void set_monitor(monitor listener) const;

    /// Stream-ordered memory, aligned to 64 bytes or more; null for 0 bytes. Prefer `buffer`.
    /// @throws error with errc::out_of_memory.
    void* allocate(std::size_t bytes) const;
    void deallocate(void* memory) const noexcept;
    /// Queues a copy. Either side may be host memory, which must stay valid until `synchronize`.
    void copy(void* to, const void* from, std::size_t bytes) const;
    /// Queues a memset.
    void fill_bytes(void* to, unsigned char byte, std::size_t bytes) const;

protected:
    detail::device& device() const { return *device_; }

private:
    explicit context(std::shared_ptr<detail::device> device);
    std::shared_ptr<detail::device> device_;
};

}  // namespace trivet
