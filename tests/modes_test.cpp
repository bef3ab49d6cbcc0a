#include "trivet/modes.hpp"

#include <numbers>

#include "support/meshes.hpp"

namespace trivet::test {
namespace {

using std::int64_t;

TRIVET_SUITE(Modes);

/// Bilinear elements on a free square of side x side nodes, whose eigenvalues are sums of those of a line. A diagonal
/// unitary matrix turns a complex pencil.
struct membrane {
    membrane(int64_t side, bool is_complex) : k{side * side, side * side}, m(k) {
        const auto stiff = [&](int64_t i, int64_t j) { return i != j ? -1.0 : i % (side - 1) == 0 ? 1.0 : 2.0; };
        const auto heavy = [&](int64_t i, int64_t j) { return (i != j ? 1.0 : i % (side - 1) == 0 ? 2.0 : 4.0) / 6; };
        const auto line = [&](int64_t j) {
            const double c = std::cos(std::numbers::pi * static_cast<double>(j) / static_cast<double>(side - 1));
            return 6 * (1 - c) / (2 + c);
        };
        for (int64_t i = 0; i < k.rows; ++i) {
            const int64_t x = i % side, y = i / side;
            values.push_back(line(x) + line(y));
            for (int64_t v = std::max<int64_t>(y - 1, 0); v < std::min(y + 2, side); ++v)
                for (int64_t u = std::max<int64_t>(x - 1, 0); u < std::min(x + 2, side); ++u) {
                    const int64_t j = u + side * v;
                    const wide turn = std::polar(1.0, is_complex ? static_cast<double>(i - j) : 0);
                    k.entries.push_back({i, j, turn * (stiff(x, u) * heavy(y, v) + heavy(x, u) * stiff(y, v))});
                    m.entries.push_back({i, j, turn * heavy(x, u) * heavy(y, v)});
                }
        }
        std::ranges::sort(values);
    }

    template <class T>
    void expect_pairs(const eigs_result<T>& r, int64_t first) const {
        EXPECT_TRUE(r.converged());
        const numbers all = get(r.vectors);
        const auto column = [&](std::size_t j) { return numbers(&all[j * k.rows], &all[j * k.rows] + k.rows); };
        const double tolerance = epsilon<T> > 1e-10 ? 1e-4 : 1e-8, floor = 2000 * epsilon<T>;
        for (std::size_t j = 0; j < r.values.size(); ++j) {
            const double lambda = r.values[j];
            EXPECT_NEAR(lambda, values[first + j], tolerance * values[first + j] + floor) << j;
            numbers mv = product(m, column(j));
            for (std::size_t other = 0; other <= j; ++other) {
                wide dot = 0;
                for (int64_t i = 0; i < k.rows; ++i) dot += std::conj(all[other * k.rows + i]) * mv[i];
                EXPECT_LE(std::abs(dot - (other == j ? 1.0 : 0.0)), 300 * epsilon<T>);
            }
            for (wide& z : mv) z *= lambda;
            EXPECT_LE(distance(product(k, column(j)), mv), tolerance * distance(mv) + floor) << j;
        }
    }

    sparse k, m;
    std::vector<double> values;
};

TEST_P(Modes, BothRoutesFindEveryCopyOfAFreeMembrane) {
    for_each_scalar([&]<class T>() {
        using I = std::conditional_t<real_scalar<T>, int, int64_t>;
        const membrane p(quick() ? 12 : 30, !real_scalar<T>);
        const auto k = upload<T, I>(ctx, p.k, 1), m = upload<T, I>(ctx, p.m);
        for (const preconditioner route : {preconditioner::lu, preconditioner::amg})
            p.expect_pairs(modes(ctx, k.cview(), m.cview(), 6, {.route = route}), 0);
    });
}

TEST_P(Modes, ShiftsAndEndsOfAPencil) {
    for_each_scalar([&]<class T>() {
        const membrane p(10, !real_scalar<T>);
        const auto k = make_operator(ctx, upload<T, int>(ctx, p.k).cview()),
                   m = make_operator(ctx, upload<T, int>(ctx, p.m).cview());
        p.expect_pairs(eigs<T>(ctx, {*k, m.get(), p.values[4] - 0.01}, 2, {.which = spectrum_end::magnitude}), 4);
        p.expect_pairs(eigs<T>(ctx, {*k, m.get(), p.values[4] - 0.01, spectral_transform::cayley}, 2,
                               {.which = spectrum_end::magnitude}),
                       4);
        p.expect_pairs(eigs<T>(ctx, {*k, m.get()}, 4, {.which = spectrum_end::smallest_magnitude}), 0);
        if (!quick()) p.expect_pairs(eigs<T>(ctx, {*k, m.get()}, 3, {.which = spectrum_end::largest}), 97);
    });
}

TEST_P(Modes, LobpcgStartsFromABlockWithoutRank) {
    for_each_scalar([&]<class T>() {
        const membrane p(10, !real_scalar<T>);
        const auto k = make_operator(ctx, upload<T, int>(ctx, p.k).cview()),
                   m = make_operator(ctx, upload<T, int>(ctx, p.m).cview());
        const buffer<T> ones = put<T>(ctx, numbers(400, 1));
        p.expect_pairs(lobpcg<T>(ctx, *k, {ones.data(), 100, 4, 100}, {.mass = m.get()}), 0);
    });
}

TEST_P(Modes, CanBeCancelled) {
    const auto k = upload<double, int>(ctx, grid(15, 15));
    for (const preconditioner route : {preconditioner::lu, preconditioner::amg})
        EXPECT_FALSE(
            modes(ctx, k.cview(), {}, 12, {.tolerance = 0, .route = route, .progress = [](auto...) { return false; }})
                .converged());
}

TEST_P(Modes, SaysWhatIsWrongWithAPencil) {
    const auto with = [&](const sparse& k, const sparse& m) {
        return [=, this] { modes(ctx, upload<double, int>(ctx, k).cview(), upload<double, int>(ctx, m).cview(), 3); };
    };
    const sparse line = banded(40, -1, 2, -1), free = grid(40, 1, 1, true);
    EXPECT_THAT(with(line, banded(39, 0, 1, 0)), fails_with(errc::invalid_argument, "K is 40 x 40, but M is 39 x 39"));
    EXPECT_THAT(with(line, banded(40, 0.6, 1, 0.6)), fails_with(errc::invalid_input, "M is not positive semidefinite"));
    EXPECT_THAT(with(line, banded(40, 0.1, 1, 0.2)), fails_with(errc::invalid_input, "M is not symmetric"));
    EXPECT_THAT(with(free, free), fails_with(errc::invalid_input, "the pencil is singular"));
    EXPECT_THAT(with(line, {40, 40, {{3, 3, 1}, {9, 9, 1}}}), fails_with(errc::invalid_input, "are not finite"));
}

}  // namespace
}  // namespace trivet::test
