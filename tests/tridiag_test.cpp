#include "trivet/tridiag.hpp"

#include <fmt/core.h>

#include <numbers>
#include <numeric>

#include "core/tridiag/tridiag_select.hpp"
#include "io/read.hpp"
#include "matrix/tridiag_solver.hpp"
#include "support/backends.hpp"
#include "support/tridiag.hpp"

namespace trivet::test {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pointwise;
using reals = std::vector<double>;

constexpr double infinity = std::numeric_limits<double>::infinity();

#ifdef __SANITIZE_ADDRESS__
constexpr bool sanitized = true;  // and so without SIMD
#else
constexpr bool sanitized = false;
#endif

/// A size or a count for a full run, for one under AddressSanitizer, and for a quick one.
int effort(int full, int under_sanitizer, int when_quick) {
    return quick() ? when_quick : sanitized ? under_sanitizer : full;
}

template <class To, class From>
std::vector<To> as(const std::vector<From>& x) {
    return {x.begin(), x.end()};
}

template <class Body>
void for_each_real(Body&& body) {
    {
        SCOPED_TRACE("float");
        body.template operator()<float>();
    }
    SCOPED_TRACE("double");
    body.template operator()<double>();
}

/// A matrix rounded to R: in a context's memory, and on the host for the oracles.
template <class R>
struct stored {
    buffer<R> d, e;
    tridiagonal host;

    stored(const context& ctx, const tridiagonal& t)
        : d(ctx, as<R>(t.diagonal)),
          e(ctx, as<R>(t.off_diagonal)),
          host{as<double>(d.to_host()), as<double>(e.to_host())} {}
    tridiag_view<R> view() const { return {d, e}; }
};

void expect_good_vectors(const tridiagonal& t, const reals& w, const reals& z, double eps) {
    const std::int64_t n = t.order();
    ASSERT_EQ(z.size(), n * w.size());
    EXPECT_LE(residual_of(t, w, z) / eps, 2);
    EXPECT_LE(orthogonality_of(n, z) / eps, 2);
    const auto smaller = [](double a, double b) { return std::abs(a) < std::abs(b); };
    for (auto column = z.begin(); column != z.end(); column += n)
        ASSERT_GT(*std::max_element(column, column + n, smaller), 0) << "the largest component is positive";
}

/// `w` are the eigenvalues from number `first` on.
void expect_good_values(const tridiagonal& t, const reals& w, std::int64_t first, double eps, double tolerance = 0) {
    const reals all = reference_values(t);
    ASSERT_LE(first + w.size(), all.size());
    EXPECT_TRUE(std::ranges::is_sorted(w));
    const auto limit = static_cast<double>(tolerance + (t.order() + 8) * eps * one_norm(t));
    EXPECT_THAT(w, Pointwise(DoubleNear(limit), std::span(all).subspan(first, w.size())));
}

/// Solves, judges, and returns the values.
template <class R = double>
reals checked_pairs(const context& ctx, const tridiagonal& t, tridiag_range range = {}) {
    const stored<R> s(ctx, t);
    const tridiag_pairs<R> pairs = tridiag_eigenpairs(ctx, s.view(), range);
    reals w = as<double>(pairs.values.to_host());
    EXPECT_THAT(pairs.failed, IsEmpty());
    EXPECT_EQ(pairs.count, std::ssize(w));
    expect_good_vectors(s.host, w, as<double>(pairs.vectors.to_host()), epsilon<R>);
    if (range.by == tridiag_range::kind::value) {
        EXPECT_THAT(w, Each(testing::AllOf(testing::Gt(range.lower), testing::Le(range.upper))));
    } else {
        EXPECT_EQ(pairs.count, range.by == tridiag_range::kind::all ? t.order() : range.count);
        expect_good_values(s.host, w, range.first, epsilon<R>);
    }
    return w;
}

std::vector<std::filesystem::path> collection() {
    std::vector<std::filesystem::path> files;
    for (const auto& entry : std::filesystem::directory_iterator(data_folder() / "tridiagonal"))
        if (entry.path().extension() == ".dat") files.push_back(entry.path());
    std::ranges::sort(files);
    return files;
}

TRIVET_SUITE(Tridiag);

TEST_P(Tridiag, SolvesTheCollection) {
    TRIVET_NEED_DATA();
    EXPECT_EQ(collection().size(), 42);
    for (const auto& file : collection()) {
        SCOPED_TRACE(file.stem().string());
        const tridiagonal t = io::read_tridiagonal(file);
        if (t.order() > effort(10000, 1100, 130)) continue;
        checked_pairs<double>(ctx, t);
        if (one_norm(t) < std::numeric_limits<float>::max()) checked_pairs<float>(ctx, t);
    }
}

TEST_P(Tridiag, CutsThroughTheClustersOfTheCollection) {
    TRIVET_NEED_DATA();
    std::mt19937 random(1);
    for (const auto& file : collection()) {
        SCOPED_TRACE(file.stem().string());
        const tridiagonal t = io::read_tridiagonal(file);
        const std::int64_t n = t.order(), count = std::min<std::int64_t>(n / 2, effort(150, 20, 5));
        if (n > effort(10000, 2200, 300)) continue;
        const reals w = checked_pairs(ctx, t, tridiag_range::by_index(random() % (n - count), count));
        checked_pairs(ctx, t, tridiag_range::by_value(w.front(), w.back()));
    }
}

TEST_P(Tridiag, SolvesSeededFamilies) {
    const char* more = std::getenv("TRIVET_TEST_SEEDS");
    for (int seed = 0; seed < (more ? std::atoi(more) : effort(GetParam() == "gpu" ? 20 : 100, 30, 2)) * family_count &&
                       !HasFailure();
         ++seed) {
        std::mt19937 random(seed);
        const int n = static_cast<int>(std::pow(effort(400, 200, 70), uniform(random, 0.1, 1)));
        const tridiagonal t = from_family(seed % family_count, n, random);
        SCOPED_TRACE(fmt::format("seed {}, order {}", seed, t.order()));
        const std::int64_t first = random() % t.order(), count = 1 + random() % (t.order() - first);
        for_each_real([&]<class R>() {
            checked_pairs<R>(ctx, t);
            const reals w = checked_pairs<R>(ctx, t, tridiag_range::by_index(first, count));
            checked_pairs<R>(ctx, t, tridiag_range::by_value(w.front(), w.back()));
        });
    }
}

TEST_P(Tridiag, SeparatesLargeClustersTighterThanRounding) {
    const int n = effort(1500, 200, 70);
    checked_pairs(ctx, constant_diagonals(n, 1, 3e-16));
    checked_pairs(ctx, glued_wilkinson(1, n / 3, 1e-15));
    checked_pairs(ctx, tridiagonal_of(
                           n, [](int) { return 0; }, [](int i) { return i == 0 ? 1 : 1e-100; }));
}

TEST_P(Tridiag, FindsTheTenTopValuesOfGluedWilkinsonMatrices) {
    const reals w = checked_pairs(ctx, glued_wilkinson(10, 5, 1e-10), tridiag_range::by_value(10.7, 11));
    EXPECT_EQ(w.size(), 10);
    EXPECT_THAT(w, Each(DoubleNear(10.7461941829, 1e-9)));
}

TEST_P(Tridiag, AnIndexRangeCutsATie) {
    const tridiagonal t{{1, 1, 1, 5}, {0, 0, 0}};
    EXPECT_THAT(checked_pairs(ctx, t, tridiag_range::by_index(0, 1)), ElementsAre(1));
    EXPECT_THAT(checked_pairs(ctx, t, tridiag_range::by_index(2, 2)), ElementsAre(1, 5));
}

TEST_P(Tridiag, AValueRangeHoldsItsUpperEndOnly) {
    for_each_real([&]<class R>() {
        const tridiagonal t{{2, 2, 3, 1}, {1, 0, 0}};  // 1, 1, 3, 3
        EXPECT_THAT(checked_pairs<R>(ctx, t, tridiag_range::by_value(1, 3)), ElementsAre(3, 3));
        EXPECT_THAT(checked_pairs<R>(ctx, t, tridiag_range::by_value(-infinity, 1)),
                    Pointwise(testing::DoubleEq(), {1, 1}));
        EXPECT_THAT(checked_pairs<R>(ctx, t, tridiag_range::by_value(3, infinity)), IsEmpty());
        EXPECT_EQ(tridiag_count(ctx, stored<R>(ctx, clement(40)).view(), tridiag_range::by_value(-4, 10)), 7);
    });
}

TEST_P(Tridiag, TakesExtremeScales) {
    for (const double s : {1e-150, 1e170, 1e-300, 1e308}) {
        const reals w = checked_pairs(ctx, {{s, s}, {1e-9 * s}});
        EXPECT_THAT(w, Pointwise(DoubleNear(1e-15 * s), {s * (1 - 1e-9), s * (1 + 1e-9)}));
    }
    EXPECT_THAT(checked_pairs(ctx, constant_diagonals(2, 0, 0x1p-1070)), ElementsAre(-0x1p-1070, 0x1p-1070));
    checked_pairs<float>(ctx, constant_diagonals(9, 2e-30, 1e-30));
    EXPECT_THAT([&] { checked_pairs(ctx, constant_diagonals(2, 1e308, 1e308)); },
                fails_with(errc::too_large, "overflows"));
    EXPECT_THAT([&] { checked_pairs<float>(ctx, constant_diagonals(2, 3e38, 3e38)); },
                fails_with(errc::too_large, "single"));
}

TEST_P(Tridiag, TakesTheSmallestOrdersAndZeroMatrices) {
    const auto one = tridiag_eigenpairs(ctx, stored<double>(ctx, {{-4}, {}}).view());
    EXPECT_THAT(one.values.to_host(), ElementsAre(-4));
    EXPECT_THAT(one.vectors.to_host(), ElementsAre(1));
    EXPECT_EQ(tridiag_eigenpairs(ctx, tridiag_view<double>{}).count, 0);
    EXPECT_THAT(tridiag_eigenvalues(ctx, tridiag_view<float>{}).block_ends, IsEmpty());
    EXPECT_THAT(checked_pairs(ctx, constant_diagonals(3, 0, 0)), ElementsAre(0, 0, 0));
    EXPECT_THAT(checked_pairs(ctx, clement(5), tridiag_range::by_index(2, 1)), ElementsAre(0));
    EXPECT_THAT(checked_pairs(ctx, clement(5), tridiag_range::by_index(5, 0)), IsEmpty());
}

TEST_P(Tridiag, FindsTinyEigenvaluesToFullRelativeAccuracy) {
    // With a zero diagonal and off-diagonal (a, b, c), the positive eigenvalues multiply to a c.
    for (const double c : {1e-12, 1e-140}) {
        const reals w = tridiag_eigenvalues(ctx, stored<double>(ctx, {{0, 0, 0, 0}, {1, 0.5, c}}).view()).values;
        EXPECT_NEAR(w[2] * w[3] / c, 1, 8 * epsilon<double>);
    }
}

TEST_P(Tridiag, FindsAFewPairsOfAHugeMatrix) {
    // Enough that a GPU finds the vectors in two turns.
    const int n = effort(1'200'000, 20'000, 2'000), count = GetParam() == "gpu" && !quick() ? 100 : 8;
    const stored<double> s(ctx, constant_diagonals(n, 2, -1));
    const auto pairs = tridiag_eigenpairs(ctx, s.view(), tridiag_range::by_index(0, count));
    const reals w = pairs.values.to_host();
    EXPECT_THAT(pairs.failed, IsEmpty());
    expect_good_vectors(s.host, w, pairs.vectors.to_host(), epsilon<double>);
    for (int j = 0; j < count; ++j)
        EXPECT_NEAR(w[j], 4 * std::pow(std::sin(std::numbers::pi * (j + 1) / (2 * (n + 1))), 2), 8 * epsilon<double>);
}

TEST_P(Tridiag, GivesTheSameBitsEveryTime) {
    const auto solve = [](const context& on) {
        const auto pairs =
            tridiag_eigenpairs(on, stored<double>(on, glued_wilkinson(10, effort(20, 5, 2), 1e-12)).view());
        return std::pair(pairs.values.to_host(), pairs.vectors.to_host());
    };
    EXPECT_TRUE(solve(ctx) == solve(ctx.is_gpu() ? ctx : context::cpu(ctx.threads() + 1)));
}

TEST_P(Tridiag, FollowsStridesAndWritesNothingElse) {
    constexpr int n = 21, count = 5, ld = 25;
    constexpr double junk = 77;
    const tridiagonal t = glued_wilkinson(3, 3, 0.25);
    reals interleaved(2 * n);  // backwards
    for (int i = 0; i < n; ++i) interleaved[2 * (n - i) - 1] = t.diagonal[i];
    for (int i = 0; i + 1 < n; ++i) interleaved[2 * (n - i) - 2] = t.off_diagonal[i];
    const buffer input(ctx, interleaved);
    const tridiag_view<double> view{{input.end() - 1, n, -2}, {input.end() - 2, n - 1, -2}};
    for (const layout order : {layout::column_major, layout::row_major}) {
        buffer values(ctx, reals(3 * n, junk)), vectors(ctx, reals(ld * ld, junk));
        const tridiag_report report = tridiag_eigenpairs(ctx, view, tridiag_range::by_index(9, count),
                                                         {values.data(), n, 3}, {vectors.data(), n, n, ld, order});
        EXPECT_EQ(report.count, count);
        reals all_w = values.to_host(), all_z = vectors.to_host(), w, z;
        const matrix_view<double> written{all_z.data(), n, count, ld, order};
        for (int j = 0; j < count; ++j) {
            w.push_back(std::exchange(all_w[3 * j], junk));
            for (int i = 0; i < n; ++i) z.push_back(std::exchange(written(i, j), junk));
        }
        expect_good_values(t, w, 9, epsilon<double>);
        expect_good_vectors(t, w, z, epsilon<double>);
        EXPECT_THAT(all_w, Each(junk));
        EXPECT_THAT(all_z, Each(junk));
    }
}

/// Whole numbers, with splits, as in rocSOLVER's tests.
tridiagonal with_splits(int n, std::mt19937& random) {
    const auto digit = [&] { return 1 + static_cast<int>(random() % 10); };
    return tridiagonal_of(
        n, [&](int i) { return (digit() + 10) * (i % 7 == 3 ? -1 : 1); }, [&](int) { return digit() - 5; });
}

/// LAPACK's dstebz, by block.
tridiag_spectrum<double> reference_spectrum(const tridiagonal& t) {
    const int n = static_cast<int>(t.order()), unused = 0;
    const double bound = 0, tolerance = 2 * std::numeric_limits<double>::min();
    reals w(n), work(4 * n);
    std::vector<int> blocks(n), ends(n), integers(3 * n);
    int found = 0, splits = 0, info = 0;
    LAPACK_dstebz("A", "B", &n, &bound, &bound, &unused, &unused, &tolerance, t.diagonal.data(), t.off_diagonal.data(),
                  &found, &splits, w.data(), blocks.data(), ends.data(), work.data(), integers.data(), &info);
    EXPECT_EQ(info, 0);
    ends.resize(splits);
    for (int& b : blocks) --b;
    return {w, as<std::int64_t>(blocks), as<std::int64_t>(ends)};
}

TEST_P(Tridiag, SplitsAndOrdersAsLapackDoes) {
    std::mt19937 random(2);
    const tridiagonal near_the_test{{1, 1, 4, 0, 0, 1e16}, {2.1e-16, 4.5e-16, 1e-150, 1e-160, 1}};
    for (const tridiagonal& t : {with_splits(effort(300, 100, 40), random), near_the_test}) {
        const stored<double> s(ctx, t);
        const tridiag_spectrum<double> expected = reference_spectrum(t);
        const auto by_block = tridiag_eigenvalues(ctx, s.view(), {}, {.order = tridiag_order::by_block});
        EXPECT_EQ(by_block.block_ends, expected.block_ends);
        ASSERT_EQ(by_block.blocks, expected.blocks);
        EXPECT_THAT(by_block.values, Pointwise(DoubleNear(4 * epsilon<double> * one_norm(t)), expected.values));

        const auto ascending = tridiag_eigenvalues(ctx, s.view());
        std::vector<std::pair<double, std::int64_t>> sorted, got;
        for (std::int64_t j = 0; j < t.order(); ++j) {
            sorted.emplace_back(by_block.values[j], by_block.blocks[j]);
            got.emplace_back(ascending.values[j], ascending.blocks[j]);
        }
        std::ranges::sort(sorted);
        EXPECT_EQ(got, sorted);
    }
}

TEST_P(Tridiag, ValuesMeetTheirTolerance) {
    std::mt19937 random(3);
    for_each_real([&]<class R>() {
        const stored<R> s(ctx, with_splits(60, random));
        for (const double tolerance : {0.0, 1e-4, 1.0}) {
            const auto found =
                tridiag_eigenvalues(ctx, s.view(), tridiag_range::by_index(7, 30), {.tolerance = tolerance});
            EXPECT_EQ(found.values.size(), 30);
            expect_good_values(s.host, as<double>(found.values), 7, epsilon<R>, tolerance);
        }
    });
}

/// Returns the real parts, and expects the imaginary ones to be zero.
template <class T>
reals vectors_for(const context& ctx, const stored<real_of<T>>& s, const tridiag_spectrum<real_of<T>>& spectrum,
                  const std::vector<std::int64_t>& failures = {}, double tolerance = 0) {
    const std::int64_t n = s.host.order(), count = std::ssize(spectrum.values);
    buffer vectors(ctx, std::vector<T>(n * count, NAN));
    EXPECT_EQ(tridiag_eigenvectors<T>(ctx, s.view(), spectrum, {vectors.data(), n, count, n}, tolerance).failed,
              failures);
    reals z;
    for (const T x : vectors.to_host()) z.push_back(std::imag(x) == 0 ? std::real(x) : NAN);
    return z;
}

TEST_P(Tridiag, FindsVectorsForAnyOfLapacksValuesInAnyOrder) {
    for (int seed = 0; seed < effort(10, 3, 1) * (family_count + 1); ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        const int order = 2 + random() % effort(150, 80, 20), family = seed % (family_count + 1);
        const tridiagonal t = family < family_count ? from_family(family, order, random) : with_splits(order, random);
        const std::int64_t n = t.order();
        std::vector<std::int64_t> chosen(n);
        std::iota(chosen.begin(), chosen.end(), 0);
        std::ranges::shuffle(chosen, random);
        chosen.resize(1 + random() % n);
        for_each_scalar([&]<class T>() {
            const stored<real_of<T>> s(ctx, t);
            const tridiag_spectrum<double> all = reference_spectrum(s.host);
            tridiag_spectrum<real_of<T>> some{{}, {}, all.block_ends};
            for (const std::int64_t j : chosen)
                some.values.push_back(all.values[j]), some.blocks.push_back(all.blocks[j]);
            const reals z = vectors_for<T>(ctx, s, some);
            expect_good_vectors(s.host, as<double>(some.values), z, epsilon<T>);
            std::int64_t outside = 0;
            for (std::int64_t at = 0; at < std::ssize(z); ++at)
                outside += z[at] != 0 && std::ranges::upper_bound(all.block_ends, at % n) !=
                                             all.block_ends.begin() + some.blocks[at / n];
            EXPECT_EQ(outside, 0);
        });
    }
}

TEST_P(Tridiag, ReportsTheVectorsThatItCouldNotGet) {
    const stored<double> s(ctx, {{2, 2, 7}, {1, 0}});  // blocks with 1 and 3, and with 7
    const tridiag_spectrum<double> claimed{{1.001, 3, NAN, 7, 7, 1, 1}, {0, 0, 0, 1, 1, 2, -1}, {2, 3}};
    const reals z = vectors_for<double>(ctx, s, claimed, {0, 2, 4, 5, 6});
    for (std::size_t at = 0; at < z.size(); at += 3) EXPECT_NEAR(std::hypot(z[at], z[at + 1], z[at + 2]), 1, 1e-15);
    expect_good_vectors(s.host, {1, 3}, {z.begin(), z.begin() + 6}, epsilon<double>);
    vectors_for<double>(ctx, s, claimed, {2, 4, 5, 6}, 0.002);
    vectors_for<double>(ctx, s, {{3, 3}, {0, 0}, {2, 3}}, {0});  // a single eigenvalue, claimed twice
}

TEST_P(Tridiag, ItsCheckMendsOrReportsSpoiltVectors) {
    namespace tri = core::tridiag;
    constexpr int n = 105;
    const tridiagonal t = glued_wilkinson(10, 5, 1e-14);  // the top ten agree to 1e-13, and each five to rounding
    const tri::split_matrix matrix = tri::split({t.diagonal, t.off_diagonal}, std::vector<std::int64_t>{n}, true);
    detail::tridiag_solver solver(ctx, matrix);
    solver.find(tri::select(matrix, {}));
    buffer<double> vectors(ctx, n * n);
    ASSERT_THAT(detail::write_vectors<double>(solver.work(), {}, {vectors.data(), n, n, n}), IsEmpty());
    const reals good = vectors.to_host(), w = reference_values(t);

    reals z;
    const auto failures_after_mixing = [&](int column, double own, int source, double foreign) {
        z = good;
        for (int i = 0; i < n; ++i) z[i + column * n] = own * good[i + column * n] + foreign * good[i + source * n];
        buffer spoilt(ctx, z);
        const matrix_view<double> view{spoilt.data(), n, n, n};
        auto failed = certify(solver.work(), view, {}, view);
        z = spoilt.to_host();
        return failed;
    };
    EXPECT_THAT(failures_after_mixing(64, 1.01, 63, 0.05), IsEmpty());  // across two tiles
    expect_good_vectors(t, w, z, epsilon<double>);
    EXPECT_THAT(failures_after_mixing(104, 0, 103, 1), ElementsAre(104));
    EXPECT_THAT(failures_after_mixing(3, 1, 100, 1e-9), testing::Contains(3));
}

TEST_P(Tridiag, SolvesABatch) {
    for_each_real([&]<class R>() {
        for (const auto& [n, first, k] : {std::array{1, 0, 1}, {2, 0, 2}, {3, 0, 3}, {12, 3, 5}, {70, 0, 70}}) {
            const int matrices = n < 20 ? effort(300, 60, 10) : effort(20, 5, 1);
            std::mt19937 random(n);
            std::vector<tridiagonal> batch;
            std::vector<R> d, e;
            for (int b = 0; b < matrices; ++b) {
                tridiagonal t = from_family(1 + b % (family_count - 1), n, random);
                for (reals* entries : {&t.diagonal, &t.off_diagonal})
                    for (double& x : *entries) x = static_cast<R>(std::ldexp(x, 30 + 10 * (b % 5)));
                d.insert(d.end(), t.diagonal.begin(), t.diagonal.end());
                e.insert(e.end(), t.off_diagonal.begin(), t.off_diagonal.end());
                batch.push_back(t);
            }
            const buffer diagonals(ctx, d), off_diagonals(ctx, e);
            buffer<R> values(ctx, k * matrices), vectors(ctx, n * k * matrices);
            const auto solve = [&, n = n, first = first, k = k](std::int64_t columns) {
                const tridiag_report report = tridiag_eigenpairs_batched<R>(
                    ctx, {diagonals.data(), n, matrices, n}, {off_diagonals.data(), n - 1, matrices, n - 1},
                    {values.data(), k, matrices, k}, {vectors.data(), n, columns, n}, first);
                EXPECT_EQ(report.count, columns);
                EXPECT_THAT(report.failed, IsEmpty());
                return as<double>(values.to_host());
            };
            const reals alone = solve(0), w = solve(k * matrices), z = as<double>(vectors.to_host());
            for (int b = 0; b < matrices; ++b) {
                SCOPED_TRACE(fmt::format("order {}, matrix {}", n, b));
                const auto part = [&](const reals& all, int size) {
                    return reals(&all[b * size], &all[b * size] + size);
                };
                expect_good_values(batch[b], part(alone, k), first, epsilon<R>);
                expect_good_values(batch[b], part(w, k), first, epsilon<R>);
                expect_good_vectors(batch[b], part(w, k), part(z, n * k), epsilon<R>);
            }
        }
    });
}

TEST_P(Tridiag, ABatchTakesAnyLayoutAndScale) {
    // Row-major, so the matrices are interleaved: zero, the identity, and 3 - 1 and 3 + 1 at two extreme scales.
    const buffer d(ctx, reals{0, 1, 3e-300, 3e307, 0, 1, 3e-300, 3e307}), e(ctx, reals{0, 0, 1e-300, 1e307});
    buffer<double> values(ctx, 8), vectors(ctx, 16);
    const auto solve = [&](const buffer<double>& off_diagonals) {
        return tridiag_eigenpairs_batched<double>(
            ctx, {d.data(), 2, 4, 4, layout::row_major}, {off_diagonals.data(), 1, 4, 4, layout::row_major},
            {values.data(), 2, 4, 4, layout::row_major}, {vectors.data(), 2, 8, 2});
    };
    EXPECT_THAT(solve(e).failed, IsEmpty());
    const reals w = values.to_host(), z = vectors.to_host();
    EXPECT_THAT(w, Pointwise(testing::DoubleEq(), {0.0, 1.0, 2e-300, 2e307, 0.0, 1.0, 4e-300, 4e307}));
    for (int b = 0; b < 4; ++b)
        expect_good_vectors(constant_diagonals(2, d.to_host()[b], e.to_host()[b]), {w[b], w[4 + b]},
                            {z.begin() + 4 * b, z.begin() + 4 * (b + 1)}, epsilon<double>);
    EXPECT_THAT([&] { solve(buffer(ctx, reals{0, 0, 0, 1.7e308})); }, fails_with(errc::too_large, "overflows"));
}

TEST_P(Tridiag, RefusesNanAndInfInEveryPosition) {
    for (const double bad : {std::nan(""), infinity, -infinity}) {
        for (int at = 0; at < 7; ++at) {
            tridiagonal t = clement(4);
            (at < 4 ? t.diagonal : t.off_diagonal)[at % 4] = bad;
            const auto names_it = fails_with(
                errc::invalid_input, fmt::format("{} entry {}", at < 4 ? ": diagonal" : "off-diagonal", at % 4));
            EXPECT_THAT([&] { tridiag_eigenpairs(ctx, stored<double>(ctx, t).view()); }, names_it);
            EXPECT_THAT([&] { tridiag_eigenvalues(ctx, stored<float>(ctx, t).view()); }, names_it);
        }
    }
    const buffer d(ctx, reals{1, 2, 3, NAN});
    buffer<double> w(ctx, 4);
    EXPECT_THAT(
        [&] {
            tridiag_eigenpairs_batched<double>(ctx, {d.data(), 2, 2, 2}, {d.data(), 1, 2, 1}, {w.data(), 2, 2, 2});
        },
        fails_with(errc::invalid_input, "entry 1 (from 0) of matrix 1"));
}

TEST_P(Tridiag, RefusesArgumentsThatDoNotFit) {
    const stored<double> s(ctx, clement(4));
    buffer w(ctx, reals(4, 77)), z(ctx, reals(16, 77));
    const matrix_view<double> square{z.data(), 4, 4, 4};
    const auto refused = [](const char* words) { return fails_with(errc::invalid_argument, words); };
    EXPECT_THAT([&] { tridiag_count<double>(ctx, {s.d, s.d}, {}); }, refused("off-diagonal has 4 entries"));
    EXPECT_THAT([&] { tridiag_count(ctx, s.view(), tridiag_range::by_index(2, 3)); }, refused("there are 4"));
    EXPECT_THAT([&] { tridiag_count(ctx, s.view(), tridiag_range::by_index(-1, 1)); }, refused("from number -1"));
    EXPECT_THAT([&] { tridiag_count(ctx, s.view(), tridiag_range::by_value(2, 1)); }, refused("the lower first"));
    EXPECT_THAT([&] { tridiag_count(ctx, s.view(), tridiag_range::by_value(NAN, 1)); }, refused("two numbers"));
    EXPECT_THAT([&] { tridiag_eigenvalues(ctx, s.view(), {}, {.tolerance = -1}); }, refused("tolerance"));
    EXPECT_THAT([&] { tridiag_eigenpairs(ctx, s.view(), {}, {w.data(), 3}, square); }, refused("values has 3"));
    EXPECT_THAT([&] { tridiag_eigenpairs(ctx, s.view(), {}, w, square.block(0, 0, 4, 3)); }, refused("4 columns"));
    EXPECT_THAT([&] { tridiag_eigenvectors(ctx, s.view(), {{1}, {}, {4}}, square); }, refused("0 block numbers"));
    for (const std::vector<std::int64_t>& ends : {std::vector<std::int64_t>{}, {3}, {0, 4}, {5, 4}})
        EXPECT_THAT(
            [&] {
                tridiag_eigenvectors(ctx, s.view(), {{1}, {0}, ends}, square);
            },
            fails_with(errc::invalid_input, "block_ends"));
    EXPECT_THAT(w.to_host(), Each(77));
    EXPECT_THAT(z.to_host(), Each(77));
}

}  // namespace
}  // namespace trivet::test
