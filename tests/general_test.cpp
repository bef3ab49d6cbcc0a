// Least squares, singular triplets and unsymmetric eigenpairs, on matrices whose answers are known in closed form.
#include <numbers>

#include "support/backends.hpp"
#include "support/sparse.hpp"
#include "trivet/general_eigs.hpp"
#include "trivet/least_squares.hpp"
#include "trivet/svds.hpp"

namespace trivet::test {
namespace {

using std::int64_t;
using std::numbers::pi;

TRIVET_SUITE(General);

/// The differences of n numbers with zeros beyond both ends.
sparse differences(int64_t n) {
    sparse a{n + 1, n};
    for (int64_t j = 0; j < n; ++j) a.entries.insert(a.entries.end(), {{j, j, 1}, {j + 1, j, -1}});
    return a;
}

template <class T>
constexpr double accuracy = sizeof(real_of<T>) == 4 ? 2e-3 : 1e-7;

TEST_P(General, LeastSquaresIgnoresWhatIsOutsideTheRange) {
    for_each_scalar([&]<class T>() {
        constexpr int64_t n = 20;
        const auto a = upload<T, int64_t>(ctx, differences(n), 1);
        const std::vector<T> wanted = dice(1).vector<T>(n);
        std::vector<T> b(n + 1, 1);
        for (int64_t j = 0; j < n; ++j) b[j] += wanted[j], b[j + 1] -= wanted[j];
        const buffer right(ctx, b);
        for (const auto method : {least_squares_method::lsmr, least_squares_method::lsqr}) {
            buffer<T> x(ctx, std::vector<T>(2 * n, 7));
            const auto r = least_squares(ctx, a.cview(), right, {x.data(), n, 2},
                                         {.method = method, .a_tolerance = accuracy<T> / 2000});
            EXPECT_EQ(r.stop, least_squares_stop::minimised);
            EXPECT_NEAR(r.residual, std::sqrt(n + 1.0), accuracy<T>);
            const std::vector<T> found = x.to_host();
            for (int64_t j = 0; j < n; ++j) {
                EXPECT_LE(std::abs(found[2 * j] - wanted[j]), accuracy<T>);
                EXPECT_EQ(found[2 * j + 1], T{7});
            }
        }
    });
}

TEST_P(General, LeastSquaresCanBeEndedAndChecksItsSizes) {
    const auto a = upload<double, int>(ctx, differences(200));
    const buffer b(ctx, dice(1).vector<double>(201));
    buffer<double> x(ctx, 200);
    const auto r = least_squares(ctx, a.cview(), b, x, {.progress = [](int64_t steps, double) { return steps < 8; }});
    EXPECT_EQ(r.iterations, 8);
    EXPECT_FALSE(r.converged());
    EXPECT_THROW(least_squares(ctx, a.cview(), x, x), error);
}

TEST_P(General, SingularValuesAtBothEnds) {
    for_each_scalar([&]<class T>() {
        constexpr int64_t n = 60, k = 3;
        const auto a = upload<T, int>(ctx, differences(n));
        for (const auto which : {spectrum_end::largest, spectrum_end::smallest}) {
            const auto r = svds(ctx, a.cview(), k, {.which = which});
            ASSERT_TRUE(r.converged());
            const std::vector<T> v = r.right.to_host();
            for (int64_t j = 0; j < k; ++j) {
                const double angle =
                    pi * static_cast<double>(j + 1 + (which == spectrum_end::largest ? n - k : 0)) / (n + 1);
                EXPECT_NEAR(r.values[j], 2 * std::sin(angle / 2), accuracy<T> / 10);
                wide along = 0;
                for (int64_t i = 0; i < n; ++i)
                    along += wide(v[i + j * n]) * std::sin(angle * static_cast<double>(i + 1));
                EXPECT_NEAR(std::abs(along), std::sqrt((n + 1) / 2.0), 10 * accuracy<T>);
            }
        }
    });
}

TEST_P(General, TheEigenvaluesOfTwoCyclesAreDouble) {
    for_each_scalar([&]<class T>() {
        constexpr int64_t n = 35, k = 6;
        sparse cycles{2 * n, 2 * n};
        for (int64_t i = 0; i < 2 * n; ++i) cycles.entries.push_back({i, (i + 2) % (2 * n), 1});
        const auto a = make_operator(ctx, upload<T, int>(ctx, cycles).cview());
        for (const auto& r : {general_eigs<T>(ctx, {*a}, k, {.which = plane_end::largest_real}),
                              general_eigs<T>(ctx, {*a, nullptr, T{1}}, k)}) {
            ASSERT_TRUE(r.converged());
            const auto v = r.vectors.to_host();
            for (int64_t j = 0; j < k; ++j) {
                EXPECT_NEAR(std::abs(std::arg(r.values[j])), j < 2 ? 0 : 2 * pi / n, accuracy<T>);
                for (const entry& e : cycles.entries)
                    EXPECT_LE(std::abs(v[e.col + j * 2 * n] - r.values[j] * v[e.row + j * 2 * n]), accuracy<T>);
            }
        }
    });
}

}  // namespace
}  // namespace trivet::test
