// Threads with a handle each. The tsan preset runs this under ThreadSanitizer.
#include <omp.h>

#include <latch>
#include <thread>

#include "compat/eigen_problem.hpp"
#include "compat/triangular_problem.hpp"
#include "trivet/trivet.h"

namespace trivet::test {
namespace {

class Threads : public on_chosen_device {};
VENDOR_SUITE(Threads);

constexpr precision in_double{'d'};

/// One call of every routine, on data that `scale` makes this thread's own.
void use_everything(double scale) {
    const scoped_stream stream;
    for (const method routine : {method::csrsv, method::csritsv}) {
        triangular_problem t(routine, in_double, worked_triangle(), {1, 2, 3, 4});
        t.alpha = 54 * scale, t.tol = 1e-11;
        ASSERT_OK(rocsparse_set_stream(t.handle, stream));
        ASSERT_OK(t.analyse());
        t.replace_info_by_copy();
        EXPECT_TRUE(near(in_double, {54 * scale, 0, -9 * scale, -10 * scale}, t.solution_from(0), 1e-12));
    }

    const hipsparse_handle handle;
    const hipsparse_descr descr;
    ASSERT_OK(hipsparseSetStream(handle, stream));
    const device_csr a(in_double, {2, 2, {{0, 1, scale}, {1, 0, 1}}});
    const array values(16), ptr(12), ind(8), block(32);
    int blocks = 0;
    ASSERT_OK(hipsparseDcsr2csc(handle, 2, 2, 2, a.val, a.ptr, a.ind, values, ind, ptr, HIPSPARSE_ACTION_NUMERIC,
                                HIPSPARSE_INDEX_BASE_ZERO));
    EXPECT_EQ(values.get(in_double), numbers({1, scale}));
    ASSERT_OK(
        hipsparseXcsr2bsrNnz(handle, HIPSPARSE_DIRECTION_COLUMN, 2, 2, descr, a.ptr, a.ind, 2, descr, ptr, &blocks));
    ASSERT_OK(hipsparseDcsr2bsr(handle, HIPSPARSE_DIRECTION_COLUMN, 2, 2, descr, a.val, a.ptr, a.ind, 2, descr, block,
                                ptr, ind));
    ASSERT_OK(hipStreamSynchronize(stream));

    magma_queue_t queue = nullptr;
    ASSERT_OK(magma_init());
    magma_queue_create(0, &queue);
    magma_dgemv(MagmaNoTrans, 2, 2, 1, block, 2, array(in_double, {3, 4}), 1, 0, values, 1, queue);
    magma_queue_destroy(queue);
    EXPECT_OK(magma_finalize());
    EXPECT_EQ(values.get(in_double), numbers({4 * scale, 3}));

    const eigen_problem t(in_double, {2 * scale, 2 * scale}, {scale});
    ASSERT_OK(rocblas_set_stream(t.handle, stream));
    ASSERT_OK(t.stebz());
    ASSERT_OK(t.stein(block, 2));
    EXPECT_TRUE(near(in_double, {scale, 3 * scale}, t.w.get(in_double), 1e-14));
    EXPECT_NEAR(block.get<double>()[3], std::sqrt(0.5), 1e-14);

    // Each thread has a last error of its own.
    const bool odd = static_cast<int>(scale) % 2 == 1;
    odd ? rocsparse_destroy_handle(nullptr) : rocsparse_create_mat_info(nullptr);
    EXPECT_THAT(trivet_last_error(), testing::HasSubstr(odd ? "handle" : "info"));
}

TEST_P(Threads, WithAHandleEachShareNothing) {
    constexpr int count = 4;
    ASSERT_OK(rocsolver_log_begin());
    ASSERT_OK(rocsolver_log_set_layer_mode(rocblas_layer_mode_log_profile));
    {
        std::latch start(count);
        std::vector<std::jthread> threads;
        for (int number = 1; number <= count; ++number)
            threads.emplace_back([&start, number] {
                omp_set_num_threads(1);  // ThreadSanitizer does not see libgomp's own synchronisation
                start.arrive_and_wait();
                for (int round = 0; round < 5; ++round) use_everything(number);
            });
    }
    testing::internal::CaptureStderr();
    EXPECT_OK(rocsolver_log_end());
    EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("rocsolver_dstein: Calls: 20,"));
}

}  // namespace
}  // namespace trivet::test
