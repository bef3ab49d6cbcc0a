// Which threads OpenBLAS takes. Its builds share a soname, so LD_LIBRARY_PATH chooses the one that is tested.
#include "runtime/blas.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <optional>
#include <vector>

namespace trivet::test {
namespace {

TEST(Blas, ManyThreadsCallItAtOnceAndTheCallersSettingsStay) {
    constexpr int n = 200, threads = 6;
    const int blas_threads = openblas_get_num_threads(), openmp_threads = omp_get_max_threads();
    const std::vector<double> ones(std::size_t{n} * n, 1);
#pragma omp parallel num_threads(threads)
    for (int turn = 0; turn < 5; ++turn) {
        const auto kept = core::keep_blas_on_this_thread();
        std::vector<double> c(ones.size());
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, ones.data(), n, ones.data(), n, 0, c.data(),
                    n);
        EXPECT_TRUE(c == std::vector<double>(ones.size(), n));
    }
    EXPECT_EQ(openblas_get_num_threads(), blas_threads);
    EXPECT_EQ(omp_get_max_threads(), openmp_threads);
}

TEST(Blas, ItsOwnThreadsRestUntilTheLastHolderEnds) {
    if (openblas_get_parallel() != OPENBLAS_THREAD) GTEST_SKIP() << "this OpenBLAS has no threads of its own";
    openblas_set_num_threads(3);
    std::optional<core::single_threaded_blas> first(std::in_place), second(std::in_place);
    first.reset();
    EXPECT_EQ(openblas_get_num_threads(), 1);
    const pid_t child = fork();
    if (child == 0) _exit(openblas_get_num_threads() == 3 ? 0 : 1);
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
    second.reset();
    EXPECT_EQ(openblas_get_num_threads(), 3);

    first.emplace();
    openblas_set_num_threads(2);
    first.reset();
    EXPECT_EQ(openblas_get_num_threads(), 2);
}

}  // namespace
}  // namespace trivet::test
