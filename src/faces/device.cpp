#include "runtime/device.hpp"

#include "c/boundary.hpp"
#include "faces/internal.hpp"
#include "gpu/convert/csr2csc_sizes.hpp"
#include "runtime/gpu_card.hpp"

namespace trivet::faces {

trivet_status record_exception() noexcept { return c::record_exception(); }

void lend_workspace(const context& ctx, std::span<std::byte> memory) {
    struct borrower : context {
        using context::device;
    };
    borrower{ctx}.device().lent = detail::workspace(memory);
}

void wait_for_device([[maybe_unused]] const context& ctx) noexcept {
#ifdef TRIVET_HAS_GPU
    if (ctx.is_gpu()) gpu::wait_for_card(ctx);
#endif
}

std::int64_t csr2csc_scratch_bytes([[maybe_unused]] const context& ctx, std::int64_t rows, std::int64_t cols,
                                   std::int64_t nnz, int index_bytes, int value_bytes) {
    int shared_bytes = 0;
#ifdef TRIVET_HAS_GPU
    if (ctx.is_gpu()) shared_bytes = gpu::backend(ctx).limits().shared_bytes;
#endif
    if (shared_bytes == 0 || nnz == 0) return 0;
    return gpu::transposing::sizes(rows, cols, nnz, index_bytes, value_bytes, shared_bytes).bytes;
}

}  // namespace trivet::faces
