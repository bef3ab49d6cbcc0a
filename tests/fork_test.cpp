#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "trivet/gemv.hpp"

namespace trivet::test {
namespace {

bool sums_ones_on_two_threads() {
    constexpr std::int64_t n = 1500;
    const std::vector<double> ones(n * n, 1);
    std::vector<double> sums(n);
    gemv<double>(context::cpu(2), op::none, 1, {ones.data(), n, n, n}, {ones.data(), n}, 0, {sums.data(), n});
    return std::ranges::count(sums, n) == n;
}

TEST(Fork, ParentAndChildBothKeepWorkingOnSeveralThreads) {
    ASSERT_TRUE(sums_ones_on_two_threads());
    const pid_t child = fork();
    ASSERT_GE(child, 0);
    if (child == 0) {
        alarm(60);  // ends a child that hangs
        _exit(sums_ones_on_two_threads() ? 0 : 1);
    }
    EXPECT_TRUE(sums_ones_on_two_threads());
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace trivet::test
