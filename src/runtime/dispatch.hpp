#pragma once

#include "runtime/cpu.hpp"
#include "runtime/gpu.hpp"

namespace trivet {

/// Calls `body` with the context as a cpu::backend or a gpu::backend, whose namespace then supplies the kernels.
template <class Body>
decltype(auto) dispatch(const context& ctx, Body&& body) {
#ifdef TRIVET_HAS_GPU
    if (ctx.is_gpu()) return body(gpu::backend(ctx));
#endif
    return body(cpu::backend(ctx));
}

}  // namespace trivet
