#include "trivet/eigs.hpp"

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapack.h>

#include <numbers>

#include "support/systems.hpp"
#include "trivet/spmv.hpp"

namespace trivet::test {
namespace {

using enum spectrum_end;
using spectrum = std::vector<double>;

TRIVET_SUITE(Eigs);

/// By LAPACK's solver for bands.
spectrum all_eigenvalues(const sparse& a) {
    lapack_int n = static_cast<lapack_int>(a.rows), width = 0, one = 1, info = 0;
    for (const entry& e : a.entries) width = std::max<lapack_int>(width, e.row - e.col);
    const lapack_int ld = width + 1;
    numbers band(a.rows * ld), work(n);
    for (const entry& e : a.entries)
        if (e.row >= e.col) band[e.row - e.col + e.col * ld] += e.value;
    spectrum w(n), real_work(3 * n);
    spectrum real_band;
    for (const wide z : band)
        if (z.imag() == 0) real_band.push_back(z.real());
    if (real_band.size() == band.size())
        LAPACK_dsbev("N", "L", &n, &width, real_band.data(), &ld, w.data(), nullptr, &one, real_work.data(), &info);
    else
        LAPACK_zhbev("N", "L", &n, &width, band.data(), &ld, w.data(), nullptr, &one, work.data(), real_work.data(),
                     &info);
    EXPECT_EQ(info, 0);
    return w;
}

struct pairs {
    spectrum values, residuals;
    numbers vectors;
    bool converged;
    double epsilon;
};

void expect_right(const sparse& a, spectrum all, spectrum_end which, const pairs& found) {
    const auto merit = [&](double w) { return which == largest ? w : which == smallest ? -w : std::abs(w); };
    const double norm = std::max(std::abs(all.front()), std::abs(all.back())),
                 tolerance = found.epsilon > 1e-10 ? 1e-4 : 1e-8;
    const auto bound = [&](double w) { return std::max(tolerance * std::abs(w), 100 * found.epsilon * norm); };
    EXPECT_TRUE(found.converged);
    EXPECT_TRUE(std::ranges::is_sorted(found.values));
    spectrum best = found.values;
    for (spectrum* list : {&all, &best}) std::ranges::sort(*list, std::greater(), merit);
    const auto column = [&](std::size_t j) {
        return numbers(&found.vectors[j * a.rows], &found.vectors[j * a.rows] + a.rows);
    };
    for (std::size_t j = 0; j < best.size(); ++j) {
        EXPECT_NEAR(merit(best[j]), merit(all[j]), bound(all[j])) << "number " << j << " from the end";
        numbers v = column(j), scaled = v;
        for (wide& z : scaled) z *= found.values[j];
        const double residual = distance(product(a, v), scaled);
        EXPECT_LE(residual, bound(found.values[j]));
        EXPECT_NEAR(residual, found.residuals[j], 8 * found.epsilon * norm);
        for (std::size_t other = 0; other <= j; ++other) {
            wide dot = other == j ? -1 : 0;
            for (std::int64_t i = 0; i < a.rows; ++i) dot += std::conj(v[i]) * found.vectors[other * a.rows + i];
            EXPECT_LE(std::abs(dot), 100 * found.epsilon);
        }
    }
}

template <class T>
pairs pairs_of(const eigs_result<T>& r) {
    return {{r.values.begin(), r.values.end()}, r.residuals, get(r.vectors), r.converged(), epsilon<T>};
}

template <class T = double, class I = int>
void check(const context& ctx, const sparse& a, std::int64_t k, spectrum_end which, const spectrum& all = {}) {
    SCOPED_TRACE(testing::Message() << "n " << a.rows << ", k " << k << ", end " << static_cast<int>(which));
    const auto found = eigs(ctx, upload<T, I>(ctx, a, k % 2).cview(), k, {which});
    ASSERT_EQ(std::ssize(found.values), k);
    expect_right(a, all.empty() ? all_eigenvalues(a) : all, which, pairs_of(found));
}

/// Copies along the diagonal, which repeat every eigenvalue.
sparse repeated(const sparse& a, int copies) {
    sparse all{a.rows * copies, a.rows * copies};
    for (std::int64_t c = 0; c < copies; ++c)
        for (const entry& e : a.entries) all.entries.push_back({e.row + c * a.rows, e.col + c * a.rows, e.value});
    return all;
}

spectrum cube_spectrum(int side) {
    spectrum w;
    const auto mode = [&](int i) { return 2 - 2 * std::cos(std::numbers::pi * (i % side + 1) / (side + 1)); };
    for (int i = 0; i < side * side * side; ++i) w.push_back(mode(i) + mode(i / side) + mode(i / side / side));
    std::ranges::sort(w);
    return w;
}

TEST_P(Eigs, AgreesWithLapackOnRandomMatrices) {
    unsigned seed = 0;
    for_each_scalar_and_index([&]<class T, class I>() {
        for (int turn = 0; turn < (quick() ? 1 : 9); ++turn) {
            SCOPED_TRACE(++seed);
            dice d(seed);
            sparse a = random_system(d, d.between(1, quick() ? 30 : 120), d.between(0, 4), true, !real_scalar<T>);
            if (d.one_in(2)) std::erase_if(a.entries, [](const entry& e) { return e.row == e.col; });
            a = repeated(a, d.between(1, 4));
            check<T, I>(context_for(seed), a, d.between(1, std::min<std::int64_t>(a.rows, 14)),
                        static_cast<spectrum_end>(seed % 3));
        }
    });
}

TEST_P(Eigs, FindsEveryCopy) {
    const int side = quick() ? 6 : 20;
    const sparse cube = named("laplace3d:" + std::to_string(side));
    for (const spectrum_end which : {largest, smallest, magnitude})
        check(context_for(1), cube, 10, which, cube_spectrum(side));
    sparse ring = banded(12, -1, 2, -1);
    ring.entries.insert(ring.entries.end(), {{0, 11, -1}, {11, 0, -1}});
    check(ctx, ring, 5, smallest);
    if (quick()) return;
    check<float>(ctx, cube, 10, largest, cube_spectrum(side));
    check(ctx, repeated(banded(400, 1, 0, 1), 3), 9, magnitude);
    check(ctx, repeated(banded(300, -1, 2, -1), 7), 9, smallest);
}

TEST_P(Eigs, FindsManyPairsWithAWideBasis) {
    if (quick()) GTEST_SKIP() << "too slow here";
    dice d(77);
    check(ctx, banded(700, -1, 2, -1), 130, largest);
    check<std::complex<float>>(ctx, random_system(d, 600, 3, true, true), 130, smallest);
}

TEST_P(Eigs, SurvivesBreakdown) {
    check(ctx, banded(40, 0, 7, 0), 3, largest);
    check(ctx, from_rows(std::vector(40, std::vector(40, 1.0))), 2, largest);
    check(ctx, {60, 60}, 4, smallest);
    check(ctx, from_rows({{-4}}), 1, largest);
    check(ctx, banded(9, -1, 2, -1), 9, smallest);
    for (const double scale : {1e-150, 1e170}) check(ctx, times(banded(70, -1, 2, -1), scale), 3, smallest);
}

TEST_P(Eigs, ReachesTheSmallEndOfGradedSpectra) {
    if (quick()) GTEST_SKIP() << "too slow here";
    for (const int n : {90, 300}) {
        sparse graded = banded(n, 0.2, 1, 0.2);
        for (entry& e : graded.entries) e.value *= std::pow(1e-12, static_cast<double>(e.row + e.col) / (2 * n));
        check(ctx, graded, 4, smallest);
    }
}

TEST_P(Eigs, ReachesTheSmallEndOfRealMatrices) {
    TRIVET_NEED_DATA();
    if (quick()) GTEST_SKIP() << "too slow here";
    for (const char* name : {"nos4.mtx", "494_bus.mtx", "1138_bus.mtx", "bcsstk16.mtx.gz"}) {
        const sparse a = named(name);
        const spectrum all = all_eigenvalues(a);
        check(ctx, a, 5, smallest, all);
        check(ctx, a, 10, largest, all);
    }
    check<wide>(ctx, named("mhd1280b.mtx.gz"), 6, largest);
}

TEST_P(Eigs, TakesACallableAndAStart) {
    const sparse a = named("laplace3d:7"), skewed = banded(a.rows, -1, 2, -0.9);
    const auto stored = upload<double, int>(ctx, a), other = upload<double, int>(ctx, skewed);
    const auto by = [&](const auto& m) { return [&](auto x, auto y) { spmv(ctx, op::none, 1, m.cview(), x, 0, y); }; };
    // Ones have nothing along most of these eigenvectors.
    const buffer<double> start = put<double>(ctx, numbers(a.rows, 1));
    expect_right(a, cube_spectrum(7), smallest, pairs_of(eigs<double>(ctx, by(stored), a.rows, 7, {smallest}, start)));
    EXPECT_THAT([&] { eigs<double>(ctx, by(other), a.rows, 2); }, fails_with(errc::invalid_input, "not symmetric"));
}

TEST_P(Eigs, SaysWhichPairsDidNotConverge) {
    const auto a = upload<double, int>(ctx, banded(2000, -1, 2, -1));
    const auto cut = eigs(ctx, a.cview(), 4, {.max_products = 20});
    EXPECT_THAT(cut.unconverged, testing::ElementsAre(0, 1, 2, 3));
    EXPECT_FALSE(cut.converged());
    EXPECT_LT(cut.products, 60);
    int calls = 0;
    EXPECT_FALSE(eigs(ctx, a.cview(), 4, {.progress = [&](auto, auto) { return ++calls < 2; }}).converged());
    EXPECT_EQ(calls, 2);
}

TEST_P(Eigs, RefusesBadInput) {
    const auto with = [&](sparse a, std::int64_t k, eigs_options o = {}) {
        return [=, this] { eigs(ctx, upload<wide, int>(ctx, a).cview(), k, o); };
    };
    const sparse a = banded(30, -1, 2, -1);
    EXPECT_THAT(with(banded(30, -1, 2, 1), 2), fails_with(errc::invalid_input, "not Hermitian"));
    EXPECT_THAT(with(banded(30, 0, 2, 1), 2), fails_with(errc::invalid_input, "not Hermitian"));
    EXPECT_THAT(with(times(a, {0, 1}), 2), fails_with(errc::invalid_input, "not Hermitian"));
    EXPECT_THAT(with(times(a, NAN), 2), fails_with(errc::invalid_input, "NaN"));
    EXPECT_THAT(with(a, 31), fails_with(errc::invalid_argument, "k is 31"));
    EXPECT_THAT(with(a, 5, {.basis = 6}), fails_with(errc::invalid_argument, "too small"));
}

}  // namespace
}  // namespace trivet::test
