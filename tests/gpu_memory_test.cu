// The GPU's memory, as other code in the process sees it and resets it.
#include <cuda_runtime.h>

#include "support/backends.hpp"
#include "trivet/csr2bsr.hpp"
#include "trivet/devices.hpp"
#include "trivet/tridiag.hpp"

namespace trivet::test {
namespace {

class GpuMemory : public on_each_backend {};
INSTANTIATE_TEST_SUITE_P(, GpuMemory, testing::Values("gpu"), [](const auto& backend) { return backend.param; });

std::int64_t free_bytes() {
    std::size_t free = 0, total = 0;
    EXPECT_EQ(cudaMemGetInfo(&free, &total), cudaSuccess);
    return static_cast<std::int64_t>(free);
}

TEST_P(GpuMemory, ThePoolIsHandedBack) {
    constexpr std::int64_t bytes = 256 << 20;
    ctx.deallocate(ctx.allocate(1));
    release_gpu_memory();
    const std::int64_t before = free_bytes();
    ctx.deallocate(ctx.allocate(bytes));
    release_gpu_memory();
    EXPECT_GT(free_bytes(), before - bytes / 8);
    EXPECT_THAT([&] { ctx.allocate(std::size_t{1} << 46); }, fails_with(errc::out_of_memory, "empty_cache"));
}

/// Takes the pool, the pinned mailbox and cuBLAS.
void expect_works(const context& ctx) {
    const buffer offsets(ctx, std::vector{0, 2}), indices(ctx, std::vector{0, 5});
    const csr_view<const double, int> a{1, 6, 2, offsets.data(), indices.data(), nullptr};
    EXPECT_EQ(count_blocks(ctx, a, {2, 2}), 2);
    const buffer d(ctx, std::vector<double>(300, 2)), e(ctx, std::vector<double>(299, -1));
    const auto pairs = tridiag_eigenpairs<double>(ctx, {d, e});
    EXPECT_EQ(pairs.count, 300);
    EXPECT_THAT(pairs.failed, testing::IsEmpty());
}

TEST_P(GpuMemory, AContextOutlivesAReset) {
    for (int round = 0; round < 3; ++round) {
        void* another = nullptr;  // likely where the mailbox was
        ASSERT_EQ(cudaMallocHost(&another, sizeof(std::int64_t)), cudaSuccess);
        *static_cast<std::int64_t*>(another) = -7;
        expect_works(ctx);
        EXPECT_EQ(*static_cast<std::int64_t*>(another), -7);
        ASSERT_EQ(cudaDeviceReset(), cudaSuccess);
        expect_works(context::gpu());
        ASSERT_EQ(cudaDeviceReset(), cudaSuccess);
    }
}

}  // namespace
}  // namespace trivet::test
