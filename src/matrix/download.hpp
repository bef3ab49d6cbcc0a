#pragma once

#include <vector>

#include "trivet/context.hpp"

namespace trivet {

/// A copy on the host of an array in the context's memory. Waits.
template <class T>
std::vector<T> download(const context& ctx, const T* data, std::int64_t size) {
    std::vector<T> host(size);
    ctx.copy(host.data(), data, size * sizeof(T));
    ctx.synchronize();
    return host;
}

}  // namespace trivet
