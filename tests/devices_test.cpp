#include "trivet/devices.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <numbers>
#include <optional>

#include "support/backends.hpp"
#include "trivet/tridiag.hpp"

namespace trivet::test {
namespace {

TRIVET_SUITE(Devices);

TEST_P(Devices, TheListAgreesWithTheContexts) {
    const device_list found = list_devices();
    EXPECT_EQ(found.back_ends.at(0), "cpu");
    EXPECT_EQ(found.architectures.empty(), found.back_ends.size() == 1);
    EXPECT_NE(found.gpus.empty(), found.problem.empty());
    EXPECT_EQ(std::ranges::any_of(found.gpus, &gpu_info::usable), context::automatic().is_gpu());
    for (const gpu_info& gpu : found.gpus) {
        if (!gpu.usable()) continue;
        EXPECT_THAT(context::gpu(nullptr, gpu.ordinal).name(), testing::StartsWith(gpu.name));
        EXPECT_GE(gpu.compute_capability, found.architectures.at(0));
    }
}

/// So that a run which is meant for another card cannot pass on this one's code and limits.
TEST_P(Devices, TheImitationIsInForce) {
    const char *imitated = std::getenv("TRIVET_IMITATE_GPU"), *architecture = std::getenv("TRIVET_TEST_ARCHITECTURE");
    if (!ctx.is_gpu() || !imitated) GTEST_SKIP() << "nothing is imitated";
    EXPECT_THAT(ctx.name(), testing::EndsWith(std::string(" imitating ") + imitated));
    if (!architecture) return;
    EXPECT_THAT(list_devices().architectures, testing::ElementsAre(std::stoi(architecture)));
}

TEST_P(Devices, AForkedChildIsToldThatItHasNoGpu) {
    if (!ctx.is_gpu()) GTEST_SKIP() << "a CPU works after a fork";
    std::optional inherited = buffer(ctx, std::vector{7});
    ctx.synchronize();
    const pid_t child = fork();
    if (child == 0) {
        alarm(20);
        const auto refused = fails_with(errc::no_device, "forked");
        EXPECT_THAT([&] { inherited->to_host(); }, refused);
        EXPECT_THAT([] { context::gpu(); }, refused);
        EXPECT_FALSE(gpu_available());
        EXPECT_FALSE(context::automatic().is_gpu());
        inherited.reset();
        ctx = context::cpu();
        std::fflush(nullptr);
        _exit(HasFailure() ? 1 : 0);
    }
    int status = -1;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
    EXPECT_EQ(inherited->to_host(), std::vector{7});
}

/// Past what one launch may take where double precision is slow, and for the eigenvalues on any card.
TEST_P(Devices, ALongTridiagonalMatrixTakesManyLaunches) {
    if (!ctx.is_gpu() || quick()) GTEST_SKIP() << "needs a GPU at its full speed";
    constexpr std::int64_t n = 300'001, first = n / 3, count = 40;
    const buffer d(ctx, std::vector<double>(n, 2)), e(ctx, std::vector<double>(n - 1, -1));
    const auto spectrum = tridiag_eigenvalues<double>(ctx, {d, e}, tridiag_range::by_index(first, count));
    buffer<double> vectors(ctx, n * count);
    EXPECT_THAT(tridiag_eigenvectors<double>(ctx, {d, e}, spectrum, {vectors.data(), n, count, n}).failed,
                testing::IsEmpty());
    const std::vector<double> z = vectors.to_host();
    for (std::int64_t j = 0; j < count; ++j) {
        const auto angle = [&](std::int64_t row) {
            return std::numbers::pi * static_cast<double>(row * (first + j + 1) % (2 * n + 2)) / (n + 1);
        };
        EXPECT_NEAR(spectrum.values.at(j), 2 - 2 * std::cos(angle(1)), 16 * epsilon<double>);
        double overlap = 0;
        for (std::int64_t i = 0; i < n; ++i) overlap += z[j * n + i] * std::sin(angle(i + 1));
        EXPECT_NEAR(std::abs(overlap) * std::sqrt(2.0 / (n + 1)), 1, n * epsilon<double>);
    }
}

}  // namespace
}  // namespace trivet::test
