// Machines that the simulator can stand for. trivet looks at the GPUs once, so each test runs in a process of its own.
#include <cuda_runtime.h>
#include <unistd.h>

#include <cmath>
#include <thread>

#include "support/backends.hpp"
#include "trivet/csr.hpp"
#include "trivet/csr2bsr.hpp"
#include "trivet/devices.hpp"
#include "trivet/tridiag.hpp"

namespace trivet::test {
namespace {

using simulator::gpus;
using testing::AllOf;
using testing::HasSubstr;

template <class Body>
void in_new_process(Body body) {
    const auto run = [&] {
        unsetenv("TRIVET_IMITATE_GPU");
        body();
        std::fflush(nullptr);
        _exit(testing::Test::HasFailure() ? 1 : 0);
    };
    EXPECT_EXIT(run(), testing::ExitedWithCode(0), "") << "the child's failures are above";
}

#define MACHINE_TEST(name)                            \
    void run_##name();                                \
    TEST(Cards, name) { in_new_process(run_##name); } \
    void run_##name()

/// Of the (-1, 2, -1) matrix. It takes kernels, copies and the mailbox.
void expect_solves(const context& ctx) {
    const buffer d(ctx, std::vector<double>(2, 2)), e(ctx, std::vector<double>(1, -1));
    EXPECT_THAT(tridiag_eigenpairs<double>(ctx, {d, e}).values.to_host(),
                testing::ElementsAre(testing::DoubleEq(1), testing::DoubleEq(3)));
}

MACHINE_TEST(UsingOneGpuMakesNoContextOnAnother) {
    gpus().resize(3);
    EXPECT_EQ(gpu_count(), 3);
    expect_solves(context::gpu(nullptr, 1));
    EXPECT_FALSE(gpus()[0].has_context);
    EXPECT_TRUE(gpus()[1].has_context);
    EXPECT_FALSE(gpus()[2].has_context);
    int current = -1;
    cudaGetDevice(&current);
    EXPECT_EQ(current, 0);
}

MACHINE_TEST(AnOldCardIsRefusedAndAutomaticTakesTheCpu) {
    gpus()[0].capability = 61;
    EXPECT_FALSE(gpu_available());
    EXPECT_FALSE(context::automatic().is_gpu());
    EXPECT_THAT([] { context::gpu(); }, fails_with(errc::no_device, "capability 6.1, and trivet needs 7.5"));
    EXPECT_THAT(list_devices().gpus.at(0).problem, HasSubstr("use the CPU"));
    EXPECT_FALSE(gpus()[0].has_context);
}

MACHINE_TEST(ACardThatLoadsNoKernelIsToldHowToBuild) {
    gpus()[0].capability = 120;
    gpus()[0].loads_kernels = false;
    EXPECT_FALSE(context::automatic().is_gpu());
    EXPECT_THAT([] { context::gpu(); }, fails_with(errc::no_device, "CUDAARCHS=120"));
    EXPECT_THAT(list_devices().gpus.at(0).problem, AllOf(HasSubstr("12.0"), HasSubstr("this build is for 7.5")));
}

MACHINE_TEST(AnOldDriverRunsMachineCodeButNoPtx) {
    simulator::driver_version() = CUDART_VERSION - 10;
    gpus().resize(2);
    gpus()[1].capability = 75;
    EXPECT_EQ(gpu_count(), 1);
    const device_list found = list_devices();
    EXPECT_THAT(found.gpus.at(0).problem, HasSubstr("install a driver"));
    EXPECT_TRUE(found.gpus.at(1).usable());
    expect_solves(context::automatic());
    EXPECT_GT(gpus()[1].launches, 0);
}

MACHINE_TEST(NoCardIsAReason) {
    gpus().clear();
    EXPECT_EQ(gpu_count(), 0);
    EXPECT_THAT(list_devices().back_ends, testing::ElementsAre("cpu", "cuda"));
    EXPECT_NE(list_devices().problem, "");
}

MACHINE_TEST(MemoryPoolsAreNotNeeded) {
    gpus()[0].has_pools = false;
    expect_solves(context::gpu());
}

MACHINE_TEST(ThePoolIsEmptiedOnRequestAndWhenMemoryRunsOut) {
    gpus().resize(2);
    release_gpu_memory();
    const context ctx = context::gpu(nullptr, 1);
    gpus()[1].pooled_bytes = simulator::memory_bytes;
    release_gpu_memory();
    EXPECT_EQ(gpus()[1].pooled_bytes, 0U);
    EXPECT_FALSE(gpus()[0].has_context);
    gpus()[1].pooled_bytes = simulator::memory_bytes;
    EXPECT_EQ(buffer(ctx, std::vector{7}).to_host(), std::vector{7});
    EXPECT_THAT([&] { ctx.allocate(2 * simulator::memory_bytes); }, fails_with(errc::out_of_memory, "empty_cache"));
}

MACHINE_TEST(AResetTakesTheMailboxAndTheContextMakesAnother) {
    const context ctx = context::gpu();
    const auto use_mailbox = [&] {
        const buffer offsets(ctx, std::vector{0, 1}), indices(ctx, std::vector{0});
        const csr_view<const double, int> a{1, 1, 1, offsets.data(), indices.data(), nullptr};
        EXPECT_EQ(count_blocks(ctx, a, {1, 1}), 1);
    };
    use_mailbox();
    use_mailbox();
    EXPECT_EQ(gpus()[0].pinned_allocations, 1);
    cudaDeviceReset();
    void* another = nullptr;  // likely at the same address
    cudaMallocHost(&another, sizeof(std::int64_t));
    use_mailbox();
    EXPECT_EQ(gpus()[0].pinned_allocations, 3);
    cudaFreeHost(another);
    cudaDeviceReset();
}

MACHINE_TEST(AnotherThreadFreesAfterEveryPerThreadStream) {
    const context ctx = context::gpu(cudaStreamPerThread);
    void *first = ctx.allocate(8), *second = ctx.allocate(8);
    std::thread([&] { ctx.deallocate(first); }).join();
    EXPECT_EQ(gpus()[0].last_free_on, cudaStreamLegacy);
    ctx.deallocate(second);
    EXPECT_EQ(gpus()[0].last_free_on, cudaStreamPerThread);
}

MACHINE_TEST(AStridingGridIsCutToWhatIsResident) {
    const auto grid_under = [](const char* imitated) {
        setenv("TRIVET_IMITATE_GPU", imitated, 1);
        const context ctx = context::gpu();
        constexpr int rows = 20'000;
        const buffer offsets(ctx, std::vector<int>(rows + 1, 0));
        gpus()[0].largest_grid = 0;
        validate(ctx, csr_view<const double, int>{rows, rows, 0, offsets.data(), nullptr, nullptr});
        return gpus()[0].largest_grid.load();
    };
    constexpr int multiprocessors = 4, threads = 256;
    EXPECT_EQ(grid_under(""), multiprocessors * 2048 / threads);
    EXPECT_EQ(grid_under("rtx4090"), multiprocessors * 1536 / threads);
    EXPECT_EQ(grid_under("t4"), multiprocessors * 1024 / threads);
    EXPECT_THAT([&] { grid_under("k80"); }, fails_with(errc::invalid_argument, "use t4 or rtx4090"));
}

MACHINE_TEST(SlowDoublesMeanMoreLaunchesAndTheSameEigenpairs) {
    gpus().resize(2);
    gpus()[1].double_slowdown = 1 << 20;
    // The order ends inside a run, and a tiny coupling makes the second matrix count by pivots.
    for (const double coupling : {0.5, 1e-30}) {
        constexpr int n = 203;
        std::vector<double> diagonal(n), off_diagonal(n - 1);
        for (int i = 0; i < n; ++i) diagonal[i] = i == 70 ? 0 : std::abs(i % 21 - 10);
        for (int i = 0; i + 1 < n; ++i) off_diagonal[i] = i == 70 ? coupling : i % 21 == 20 ? 1e-10 : 1;
        const auto solve_on = [&](int ordinal) {
            const context ctx = context::gpu(nullptr, ordinal);
            const buffer d(ctx, diagonal), e(ctx, off_diagonal);
            const auto range = tridiag_range::by_index(n - 9, 9);
            const auto spectrum = tridiag_eigenvalues<double>(ctx, {d, e}, range);
            buffer<double> vectors(ctx, n * 9);
            EXPECT_THAT(tridiag_eigenvectors<double>(ctx, {d, e}, spectrum, {vectors.data(), n, 9, n}).failed,
                        testing::IsEmpty());
            return std::pair(spectrum.values, vectors.to_host());
        };
        EXPECT_EQ(solve_on(0), solve_on(1));
    }
    EXPECT_GT(gpus()[1].launches, 4 * gpus()[0].launches);
}

}  // namespace
}  // namespace trivet::test
