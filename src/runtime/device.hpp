// What a context asks of a back end.
#pragma once

#include <cstddef>
#include <string>

#include "runtime/workspace.hpp"
#include "trivet/context.hpp"

namespace trivet::detail {

class device {
public:
    device() = default;
    device(const device&) = delete;
    device& operator=(const device&) = delete;
    virtual ~device() = default;

    virtual std::string name() const = 0;
    virtual void synchronize() = 0;
    virtual void* allocate(std::size_t bytes) = 0;
    virtual void deallocate(void* memory) noexcept = 0;
    virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
    virtual void fill_bytes(void* to, unsigned char byte, std::size_t bytes) = 0;

    bool is_gpu = false;
    int threads = 1;
    CUstream_st* stream = nullptr;
    monitor listener;
    /// Serves allocations before the back end does.
    workspace lent;
};

/// One value from the context's memory. Waits.
template <class T>
T read_value(const context& ctx, const T* address) {
    T value;
    ctx.copy(&value, address, sizeof(T));
    ctx.synchronize();
    return value;
}

}  // namespace trivet::detail
