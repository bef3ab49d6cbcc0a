#include <numeric>
#include <set>

#include "support/backends.hpp"
#include "trivet/buffer.hpp"
#include "trivet/tridiag.hpp"

namespace trivet::test {
namespace {

TRIVET_SUITE(Context);

TEST_P(Context, BuffersRoundTrip) {
    const std::vector<double> host{1, 2, 3};
    buffer there(ctx, host);
    EXPECT_EQ(there.to_host(), host);
    EXPECT_EQ(there.to(context::cpu()).to(ctx).to_host(), host);
    const buffer moved = std::move(there);
    EXPECT_EQ(moved.to_host(), host);
    EXPECT_TRUE(buffer<float>(ctx).to_host().empty());
}

TEST_P(Context, LongCopiesKeepTheOrderOfTheQueue) {
    for (const int length : {300'001, 3'500'001, 20'000'001}) {
        std::vector<std::int32_t> host(length);
        std::iota(host.begin(), host.end(), 1);
        buffer<std::int32_t> there(ctx, length);
        ctx.fill_bytes(there.data(), 0xff, there.bytes());
        ctx.copy(there.data() + 1, host.data() + 1, there.bytes() - sizeof(std::int32_t));
        ctx.fill_bytes(there.end() - 1, 0, sizeof(std::int32_t));
        const std::vector<std::int32_t> back = there.to_host();
        host.front() = -1, host.back() = 0;
        EXPECT_TRUE(back == host) << length;
    }
}

TEST_P(Context, RunningOutOfMemoryIsAnErrorThatLeavesItUsable) {
    EXPECT_THAT([&] { buffer<char>(ctx, std::int64_t{1} << 46); },
                fails_with(errc::out_of_memory, ctx.is_gpu() ? "out of GPU memory" : "out of host memory"));
    EXPECT_THAT([&] { buffer<double>(ctx, std::int64_t{1} << 62); }, fails_with(errc::out_of_memory, "elements"));
    EXPECT_THAT([&] { buffer<double>(ctx, -1); }, fails_with(errc::invalid_argument, "-1"));
    EXPECT_EQ(buffer(ctx, std::vector{7}).to_host(), std::vector{7});
}

TEST(Contexts, AnAbsentGpuIsAnErrorAndAutomaticSaysWhatItChose) {
    EXPECT_EQ(context::automatic().is_gpu(), gpu_available());
    EXPECT_EQ(gpu_count() > 0, gpu_available());
    EXPECT_EQ(context::cpu(3).name(), "CPU, 3 threads");
    EXPECT_THAT([] { context::gpu(nullptr, gpu_available() ? 1000 : -1); }, fails_with(errc::no_device, "no GPU"));
}

TEST(Contexts, AMonitorHearsEachStageAndCanEndTheWork) {
    const context ctx = context::cpu(1);
    const std::vector<double> d(200, 2), e(199, -1);
    std::set<std::string> finished;
    ctx.set_monitor([&](const char* stage, std::int64_t done, std::int64_t total) {
        if (done == total) finished.insert(stage);
    });
    EXPECT_EQ(tridiag_eigenpairs<double>(ctx, {d, e}).count, 200);
    EXPECT_THAT(finished, testing::ElementsAre("eigenvalues", "eigenvectors", "orthogonality"));

    int calls = 0;
    ctx.set_monitor([&](auto...) { throw std::range_error(std::to_string(++calls)); });
    EXPECT_THROW(tridiag_eigenpairs<double>(ctx, {d, e}), std::range_error);
    EXPECT_EQ(calls, 1);
    ctx.set_monitor({});
    EXPECT_EQ(tridiag_eigenpairs<double>(ctx, {d, e}).count, 200);
}

}  // namespace
}  // namespace trivet::test
