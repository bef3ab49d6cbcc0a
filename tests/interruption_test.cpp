// Routines that an exception leaves halfway, and threads that should not be woken.
#include <malloc.h>

#include <cerrno>
#include <filesystem>
#include <thread>

#include "support/systems.hpp"
#include "trivet/solve.hpp"
#include "trivet/tridiag.hpp"

namespace {

/// The allocations of this thread that succeed before one fails; negative for all.
thread_local int allocations_left = -1;

}  // namespace

/// Stands in for the C library's, from which a CPU context takes its memory.
extern "C" int posix_memalign(void** memory, std::size_t alignment, std::size_t bytes) noexcept {
    if (allocations_left >= 0 && allocations_left-- == 0) return ENOMEM;
    *memory = memalign(alignment, bytes);
    return *memory ? 0 : ENOMEM;
}

namespace trivet::test {
namespace {

using std::int64_t;
using precond = preconditioner;

TEST(Interruption, ASolverSurvivesEveryFailedAllocationInAnUpdate) {
    dice d(2);
    const sparse a = random_system(d, 40, 2, true, false);
    // This needs another strategy, and so another system.
    sparse changed = a;
    for (entry& e : changed.entries) e.value *= e.row > e.col ? 0.5 : 1;
    const numbers b = random_numbers(d, a.rows, false);
    for (const int threads : {1, 2})
        for (const solve_options& options :
             {solve_options{},
              {{.precond = precond::jacobi}},
              {{.precond = precond::ilu0}},
              {.strategy = {.precond = precond::ilu0}, .single_precision_factors = true}}) {
            const context cpu = context::cpu(threads);
            const buffer<double> values = upload<double, int>(cpu, changed).values, right = put<double>(cpu, b);
            buffer<double> x(cpu, a.rows);
            int failures = 0;
            for (bool failed = true; failed; failures += failed) {
                SCOPED_TRACE(failures);
                solver s(cpu, upload<double, int>(cpu, a).cview(), options);
                s.solve(right, x);
                allocations_left = failures;
                failed = testing::Matches(fails_with(errc::out_of_memory, "memory"))([&] { s.update(values); });
                allocations_left = -1;
                try {
                    EXPECT_TRUE(s.solve(right, x).converged());
                    EXPECT_LE(distance(product(changed, get(x)), b), 1e-8 * distance(b));
                } catch (const error& e) {
                    EXPECT_TRUE(failed);
                    EXPECT_THAT(e.what(), testing::HasSubstr("update again"));
                }
                s.update(values);
                s.solve(right, x);
                ASSERT_LE(distance(product(changed, get(x)), b), 1e-8 * distance(b));
            }
            EXPECT_GT(failures, 3);
        }
}

TEST(Interruption, TheMonitorEndsAFactorisation) {
    const sparse a = named("laplace3d:40"), wide_rows = [] {
        dice d(1);
        return random_system(d, 20'000, 8, true, false);
    }();
    for (const sparse* given : {&a, &wide_rows})
        for (const int threads : {1, 2})
            for (const factor_kind kind : {factor_kind::ilu0, factor_kind::ic0}) {
                const context cpu = context::cpu(threads);
                const auto m = upload<double, int>(cpu, *given);
                incomplete_factor factors(cpu, m.cview(), kind);
                const buffer<double> b = put<double>(cpu, numbers(m.rows, 1));
                buffer<double> expected(cpu, m.rows), x(cpu, m.rows);
                factors.apply(b, expected);

                cpu.set_monitor([caller = std::this_thread::get_id()](const char* stage, int64_t done, int64_t total) {
                    EXPECT_EQ(std::this_thread::get_id(), caller);
                    EXPECT_LE(done, total);
                    throw std::runtime_error(stage);
                });
                // On a busy machine the other thread may take nearly all the rows.
                const auto update_often = [&] {
                    for (int turn = 0; turn < 100; ++turn) factors.update(m.values);
                };
                EXPECT_THAT(update_often, testing::ThrowsMessage<std::runtime_error>(testing::StrEq("factors")));
                EXPECT_FALSE(factors.report().usable);
                EXPECT_THAT([&] { factors.apply(b, x); }, fails_with(errc::invalid_argument, "update again"));
                cpu.set_monitor({});
                factors.update(m.values);
                EXPECT_TRUE(factors.report().usable);
                factors.apply(b, x);
                EXPECT_EQ(get(x), get(expected));
            }
}

TEST(SmallWork, WakesNoThread) {
    const auto threads_now = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); };
    // OpenMP starts a team of its own for each calling thread.
    std::jthread([&] {
        const context cpu = context::cpu(4);
        const int64_t n = 100;
        const buffer<double> diagonal = put<double>(cpu, numbers(n, 2)), beside = put<double>(cpu, numbers(n - 1, -1));
        tridiag_spectrum<double> wanted{{}, {}, {n}};
        for (int j = 0; j < 10; ++j) {
            wanted.values.push_back(2 - 2 * std::cos(std::acos(-1.0) * (10 * j + 1) / (n + 1)));
            wanted.blocks.push_back(0);
        }
        buffer<double> vectors(cpu, 10 * n);
        const auto before = threads_now();
        const auto report = tridiag_eigenvectors<double>(cpu, {diagonal, beside}, wanted, {vectors.data(), n, 10, n});
        EXPECT_THAT(report.failed, testing::IsEmpty());
        EXPECT_LE(threads_now(), before);
    });
}

}  // namespace
}  // namespace trivet::test
