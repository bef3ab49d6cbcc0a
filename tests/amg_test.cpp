#include <numeric>

#include "support/meshes.hpp"
#include "trivet/solve.hpp"

namespace trivet::test {
namespace {

using std::int64_t;
using testing::Contains;
using testing::HasSubstr;

TRIVET_SUITE(Amg);

/// The side of a square grid.
int64_t side() { return quick() ? 24 : 120; }

struct outcome : solve_result {
    numbers x;
};

/// Solves, and checks the residual with the tests' own product.
template <class T = double, class I = int>
outcome run(const context& ctx, const sparse& a, numbers b = {}, solve_options options = {}) {
    dice d(7);
    if (b.empty()) b = random_numbers(d, a.rows, !real_scalar<T>);
    options.strategy.precond = preconditioner::amg;
    options.max_iterations = 200;
    buffer<T> x(ctx, a.rows);
    outcome o{solve(ctx, upload<T, I>(ctx, a, a.rows % 2).cview(), put<T>(ctx, b).cview(), x, options), get(x)};
    EXPECT_TRUE(o.converged()) << name_of(o.stop) << "\n" << to_string(o.hierarchy);
    EXPECT_LE(distance(product(a, o.x), b),
              1.1 * options.rtol.value_or(epsilon<T> > 1e-10 ? 1e-4 : 1e-8) * distance(b));
    return o;
}

/// The iterations until the plain residual met the tolerance. Light rows beside heavy ones need more digits after that.
int64_t plain_iterations(const outcome& o) {
    return std::ranges::find_if(o.history, [](double residual) { return residual <= 1e-8; }) - o.history.begin();
}

std::vector<int64_t> sizes(const amg_report& report) {
    std::vector<int64_t> all;
    for (const amg_level& level : report.levels) all.insert(all.end(), {level.rows, level.entries});
    return all;
}

sparse beside(sparse a, const sparse& b) {
    for (const entry& e : b.entries) a.entries.push_back({a.rows + e.row, a.cols + e.col, e.value});
    return {a.rows + b.rows, a.cols + b.cols, a.entries};
}

std::vector<double> powers(int64_t n, double base) {
    dice d(5);
    std::vector<double> scales(n);
    for (double& scale : scales) scale = std::pow(base, d.real());
    return scales;
}

sparse windy(int64_t n, double speed) {
    return fluxes({n, n, 1}, [&](point from, point to) {
        const double x = 2.0 * from[0] / n - 1, y = 2.0 * from[1] / n - 1;
        const double wind =
            to[0] != from[0] ? (to[0] - from[0]) * y * (1 - x * x) : (from[1] - to[1]) * x * (1 - y * y);
        return 1 + std::max(0.0, -speed * wind);
    });
}

TEST_P(Amg, ConvergesInEveryType) {
    for_each_scalar_and_index([&]<class T, class I>() {
        // A weak magnetic field makes it Hermitian, and not real.
        sparse a = grid(side() / 3, side() / 3 + 11);
        for (entry& e : a.entries)
            if (!real_scalar<T> && std::abs(e.row - e.col) == 1)
                e.value *= std::polar(1.0, 0.02 * double(e.row - e.col));
        for (const auto coarsening : {amg_coarsening::classical, amg_coarsening::aggregation})
            for (const bool single : {true, false}) {
                const outcome o =
                    run<T, I>(ctx, a, {}, {.amg = {.coarsening = coarsening, .single_precision = single}});
                EXPECT_LE(o.iterations, 20);
                EXPECT_EQ(std::tuple(o.strategy.method, o.hierarchy.coarsening, o.hierarchy.single_precision),
                          std::tuple(krylov::cg, coarsening, single));
                EXPECT_GT(o.hierarchy.levels.size(), 1U);
            }
    });
}

TEST_P(Amg, IterationsDoNotGrowWithTheMesh) {
    const int64_t n = quick() ? 12 : 60;
    EXPECT_LE(2 * run(ctx, grid(4 * n, 4 * n)).iterations, 3 * run(ctx, grid(n, n)).iterations);
    const outcome o = run(ctx, grid(n / 2, n / 2, n / 2));
    EXPECT_LE(o.iterations, 18);
    EXPECT_EQ(o.hierarchy.levels[0].rows, n * n * n / 8);
    EXPECT_LT(o.hierarchy.operator_complexity, 3.5);
}

TEST_P(Amg, TakesAnyAnisotropyContrastAndWind) {
    const int64_t n = side();
    for (const double weak : {1e-1, 1e-3, 1e-9}) {
        SCOPED_TRACE(weak);
        const sparse layered = fluxes({n, n, 1}, [&](point from, point to) { return from[0] == to[0] ? 1 : weak; });
        EXPECT_LE(run(ctx, layered).iterations, 20);
        EXPECT_LE(run(ctx, layered, {}, {.amg = {.coarsening = amg_coarsening::aggregation}}).iterations, 30);
        const auto k = [&](point p) { return p[0] * 6 / n % 2 == 1 && p[1] * 6 / n % 2 == 1 ? 1 / weak : 1; };
        const sparse islands = fluxes({n, n, 1}, [&](point from, point to) { return std::min(k(from), k(to)); });
        dice d(1);
        EXPECT_LE(plain_iterations(run(ctx, islands, product(islands, random_numbers(d, n * n, false)))), 20);
    }
    for (const double speed : {1.0, 30.0}) EXPECT_LE(run(ctx, windy(n, speed)).iterations, 30) << speed;
    // A wind that circles with almost no diffusion is the hardest case, and there substitution smooths much better.
    const int64_t by_jacobi = run(ctx, windy(n, 1000)).iterations;
    EXPECT_LE(run(ctx, windy(n, 1000), {}, {.amg = {.smoother = amg_smoother::ilu0}}).iterations,
              std::min<int64_t>(by_jacobi, 30));
}

TEST_P(Amg, IgnoresSignScaleOrderAndUnits) {
    const sparse a = grid(side(), side());
    const outcome plain = run(ctx, a);
    for (const double factor : {-1.0, 0x1p-500, -0x1p500}) {
        const outcome o = run(ctx, times(a, factor));
        EXPECT_EQ(std::pair(o.iterations, sizes(o.hierarchy)), std::pair(plain.iterations, sizes(plain.hierarchy)))
            << factor;
    }
    std::vector<int64_t> order(a.rows);
    std::iota(order.begin(), order.end(), 0);
    dice(2).shuffle(order);
    sparse shuffled = a;
    for (entry& e : shuffled.entries) e = {order[e.row], order[e.col], e.value};
    EXPECT_LE(2 * run(ctx, shuffled).iterations, 3 * plain.iterations);
    EXPECT_LE(2 * run(ctx, scaled_by(a, powers(a.rows, 2))).iterations, 3 * plain.iterations);
    const sparse mixed = scaled_by(a, powers(a.rows, 1e4));
    dice d(3);
    numbers x = random_numbers(d, a.rows, false);
    std::ranges::transform(x, powers(a.rows, 1e4), x.begin(), std::divides());
    EXPECT_LE(2 * plain_iterations(run(ctx, mixed, product(mixed, x))), 3 * plain.iterations);
}

TEST_P(Amg, TakesEquationsOfAnySizeAndSign) {
    const sparse a = grid(side(), side());
    const std::vector<double> factors = powers(a.rows, 100);
    sparse scaled = a;
    for (entry& e : scaled.entries) e.value *= e.row % 3 == 0 ? -factors[e.row] : factors[e.row];
    dice d(2);
    const numbers x = random_numbers(d, a.rows, false), y = random_numbers(d, a.rows, false);
    EXPECT_LE(run(ctx, scaled, product(scaled, x)).iterations, run(ctx, a).iterations);
    const auto m = make_preconditioner(ctx, upload<double, int>(ctx, scaled).cview(), preconditioner::amg);
    buffer<double> back(ctx, a.rows);
    m->apply_adjoint(put<double>(ctx, product(scaled, y, op::transpose)).cview(), back);
    numbers error = get(back), weighted = y;
    for (int64_t i = 0; i < a.rows; ++i) {
        error[i] = (error[i] - y[i]) * factors[i];
        weighted[i] *= factors[i];
    }
    EXPECT_LT(distance(error), 0.5 * distance(weighted));
}

TEST_P(Amg, TakesStretchedElements) {
    // Bilinear elements, ten times as long as high: the corners' couplings look strong, and are not.
    const int64_t n = side() / 2;
    const auto stiff = [](int d) { return d == 0 ? 2.0 : -1.0; };
    const auto mass = [](int d) { return d == 0 ? 4.0 : 1.0; };
    sparse a{n * n, n * n};
    for (int64_t i = 0; i < n * n; ++i)
        for (int k = 0; k < 9; ++k) {
            const int dx = k % 3 - 1, dy = k / 3 - 1;
            if (i % n + dx < 0 || i % n + dx == n || i / n + dy < 0 || i / n + dy == n) continue;
            a.entries.push_back({i, i + dx + dy * n, stiff(dx) * mass(dy) + 100 * mass(dx) * stiff(dy)});
        }
    EXPECT_LE(run(ctx, a).iterations, 20);
}

TEST_P(Amg, AggregatesOnlyEvenDiffusionInSpace) {
    const int64_t n = quick() ? 12 : 30;
    const auto with_fluxes = [&](const auto& flux) { return run(ctx, fluxes({n, n, n}, flux)); };
    const outcome even = run(ctx, grid(n, n, n));
    EXPECT_EQ(even.hierarchy.coarsening, amg_coarsening::aggregation);
    EXPECT_LE(even.hierarchy.levels.at(1).entries, even.hierarchy.levels[0].entries / 2);
    EXPECT_EQ(run(ctx, grid(3 * n, 3 * n)).hierarchy.coarsening, amg_coarsening::classical);
    EXPECT_EQ(with_fluxes([&](point p, point q) { return p[0] + q[0] < n ? 1e4 : 1; }).hierarchy.coarsening,
              amg_coarsening::classical);
    for (const double speed : {1.0, 100.0})
        EXPECT_EQ(with_fluxes([&](point p, point q) { return q[0] < p[0] ? 1 + speed : 1; }).hierarchy.coarsening,
                  speed > 1 ? amg_coarsening::classical : amg_coarsening::aggregation);
}

TEST_P(Amg, BoundaryRowsCostNoIterations) {
    const int64_t n = side() / 2, without = run(ctx, grid(n, n)).iterations;
    const auto on_rim = [&](int64_t i) { return i % n == 0 || i % n == n - 1 || i < n || i >= n * (n - 1); };
    sparse identity = grid(n, n), penalty = grid(n, n, 1, true);
    std::erase_if(identity.entries, [&](const entry& e) { return on_rim(e.row); });
    for (int64_t i = 0; i < n * n; ++i) {
        if (!on_rim(i)) continue;
        identity.entries.push_back({i, i, 1});
        penalty.entries.push_back({i, i, 1e30});
    }
    EXPECT_LE(run(ctx, identity).iterations, without + 1);
    EXPECT_LE(run(ctx, penalty).iterations, without + 1);
    const numbers ones(n * n, 1);
    EXPECT_LT(distance(run(ctx, penalty, product(penalty, ones)).x, ones), 1e-5 * n);
}

TEST_P(Amg, StopsWhereThereIsNothingToCoarsen) {
    const int64_t n = quick() ? 3000 : 100'000;
    const sparse twice = banded(n, 0, 2, 0);
    const outcome alone = run(ctx, twice, numbers(n, 1));
    EXPECT_EQ(sizes(alone.hierarchy), (std::vector{n, n}));
    EXPECT_LT(distance(alone.x, numbers(n, 0.5)), 1e-8 * distance(alone.x));
    EXPECT_LT(run(ctx, beside(twice, grid(30, 30))).hierarchy.levels.at(1).rows, 900);
    const sparse dominant = banded(n / 3, -1, 32, -1);
    const outcome o = run(ctx, dominant, product(dominant, numbers(n / 3, 1)));
    EXPECT_EQ(o.hierarchy.levels.size(), 1U);
    EXPECT_LE(o.iterations, 4);
    EXPECT_EQ(run(ctx, from_rows({{-4}})).iterations, 1);
    EXPECT_EQ(solve(ctx, upload<double, int>(ctx, {}).cview(), {}, {}, {{.precond = preconditioner::amg}}).iterations,
              0);
}

TEST_P(Amg, SolvesSingularProblems) {
    const int64_t n = quick() ? 500 : 5000;
    numbers b(n);
    b.front() = 1;
    b.back() = -1;
    const outcome line = run(ctx, grid(n, 1, 1, true), b);
    for (int64_t i = 1; i < n; ++i) ASSERT_NEAR((line.x[i - 1] - line.x[i]).real(), 1, 1e-5) << i;

    // A graph in many pieces, one of them a single node.
    sparse pieces = beside(grid(side(), side(), 1, true), {1, 1});
    for (int k = 0; k < 150; ++k) pieces = beside(pieces, grid(2 + k % 3, 1 + k % 2, 1, true));
    dice d(3);
    for (const auto coarsening : {amg_coarsening::classical, amg_coarsening::aggregation})
        EXPECT_LE(run(ctx, pieces, product(pieces, random_numbers(d, pieces.rows, false)),
                      {.amg = {.coarsening = coarsening}})
                      .iterations,
                  25);
}

TEST_P(Amg, FindsBlocksAndUsesRigidMotions) {
    const truss beam(quick() ? point{4, 4, 10} : point{8, 8, 32});
    const outcome blind = run(ctx, beam.a);
    EXPECT_EQ(std::tuple(blind.hierarchy.coarsening, blind.hierarchy.block_size, blind.hierarchy.near_nullspace),
              std::tuple(amg_coarsening::aggregation, 3, 3));
    EXPECT_THAT(blind.notes, Contains(HasSubstr("coordinates")));

    const int64_t nodes = beam.a.rows / 3;
    const buffer points(ctx, beam.coordinates);
    const outcome guided =
        run(ctx, beam.a, {},
            {.amg = {.coordinates = matrix_view<const double>{points.data(), nodes, 3, 3, layout::row_major}}});
    EXPECT_EQ(guided.hierarchy.near_nullspace, 6);
    EXPECT_LE(guided.iterations, 30);
    EXPECT_LT(guided.iterations, blind.iterations);

    // The same six by hand, in another precision, and a seventh that adds nothing.
    std::vector<float> modes(7 * beam.a.rows);
    for (int64_t i = 0; i < beam.a.rows; ++i) {
        const auto at = [&](int64_t k) { return static_cast<float>(beam.coordinates[i - i % 3 + k % 3]); };
        modes[i + i % 3 * beam.a.rows] = 1;
        modes[i + (3 + (i + 1) % 3) * beam.a.rows] = at(i + 2);
        modes[i + (3 + (i + 2) % 3) * beam.a.rows] = -at(i + 1);
        modes[i + 6 * beam.a.rows] = 1;
    }
    const buffer vectors(ctx, modes);
    const outcome by_hand =
        run(ctx, beam.a, {},
            {.amg = {.near_nullspace = matrix_view<const float>{vectors.data(), beam.a.rows, 7, beam.a.rows}}});
    EXPECT_NEAR(by_hand.iterations, guided.iterations, 3);
    EXPECT_EQ(run(ctx, grid(12, 12, quick() ? 2 : 12)).hierarchy.block_size, 1);
}

TEST_P(Amg, TheCycleIsHermitianOrHasAnAdjointWithEverySmoother) {
    dice d(4);
    for (const sparse& a : {grid(side() / 2, side() / 2), windy(side() / 2, 5)})
        for (const auto smoother : {amg_smoother::jacobi, amg_smoother::chebyshev, amg_smoother::ilu0})
            for (const int sweeps : {1, 3}) {
                SCOPED_TRACE(testing::Message() << name_of(smoother) << " x " << sweeps);
                const amg_options options{.smoother = smoother, .sweeps = sweeps, .single_precision = false};
                const auto m = make_preconditioner(ctx, upload<double, int>(ctx, a).cview(), preconditioner::amg,
                                                   {.amg = options});
                const numbers x = random_numbers(d, a.rows, false), y = random_numbers(d, a.rows, false);
                buffer<double> mx(ctx, a.rows), my(ctx, a.rows);
                m->apply_adjoint(put<double>(ctx, y).cview(), my);
                m->apply(put<double>(ctx, x).cview(), mx);
                const numbers left = get(mx), right = get(my);
                const wide gap = std::inner_product(y.begin(), y.end(), left.begin(), wide()) -
                                 std::inner_product(x.begin(), x.end(), right.begin(), wide());
                EXPECT_LT(std::abs(gap), 1e-11 * distance(y) * distance(left));
                const outcome o = run(ctx, a, {}, {.amg = options});
                EXPECT_LE(o.iterations, 20);
                EXPECT_EQ(std::pair(o.hierarchy.levels[0].smoother, o.hierarchy.levels[0].sweeps),
                          std::pair(smoother, sweeps));
            }
}

TEST_P(Amg, GivesTheSameBitsEachTimeAndForAnyRangeOfResidual) {
    for (const sparse& a : {grid(side(), side()), truss({4, 4, side() / 3}).a}) {
        dice d(6);
        const numbers r = random_numbers(d, a.rows, false);
        const auto cycle = [&](const context& on, double scale) {
            numbers scaled = r;
            for (wide& value : scaled) value *= scale;
            buffer<double> z(on, a.rows);
            make_preconditioner(on, upload<double, int>(on, a).cview(), preconditioner::amg)
                ->apply(put<double>(on, scaled).cview(), z);
            numbers found = get(z);
            for (wide& value : found) value /= scale;
            return found;
        };
        const numbers first = cycle(context_for(1), 1);
        for (const double scale : {1.0, 0x1p-400, 0x1p400}) EXPECT_TRUE(cycle(context_for(1), scale) == first) << scale;
    }
}

TEST_P(Amg, UpdateKeepsTheHierarchy) {
    const int64_t n = side();
    const auto varying = [&](double depth) {
        return fluxes({n, n, 1}, [=](point from, point to) {
            return 1e5 * (1 + depth * std::sin(3.0 * double(from[0] + to[0]) / double(n)));
        });
    };
    for (const auto coarsening : {amg_coarsening::classical, amg_coarsening::aggregation}) {
        solver s(ctx, upload<double, int>(ctx, grid(n, n)).cview(),
                 {.strategy = {.precond = preconditioner::amg}, .amg = {.coarsening = coarsening}});
        dice d(8);
        const numbers b = random_numbers(d, n * n, false);
        buffer<double> x(ctx, n * n);
        const solve_result first = s.solve(put<double>(ctx, b).cview(), x);
        for (const double depth : {0.3, 0.6, 0.9}) {
            s.update(upload<double, int>(ctx, varying(depth)).values.cview());
            const solve_result r = s.solve(put<double>(ctx, b).cview(), x);
            EXPECT_EQ(sizes(r.hierarchy), sizes(first.hierarchy));
            EXPECT_LE(r.iterations, first.iterations + 3);
            EXPECT_LT(distance(product(varying(depth), get(x)), b), 1.1e-8 * distance(b));
        }
    }
}

TEST_P(Amg, UpdateKeepsAHierarchyOfBlocks) {
    const truss beam(quick() ? point{4, 4, 10} : point{8, 8, 32});
    const buffer points(ctx, beam.coordinates);
    const matrix_view<const double> nodes{points.data(), beam.a.rows / 3, 3, 3, layout::row_major};
    solver s(ctx, upload<double, int>(ctx, beam.a).cview(),
             {.strategy = {.precond = preconditioner::amg}, .amg = {.coordinates = nodes}});
    dice d(9);
    const numbers b = random_numbers(d, beam.a.rows, false);
    buffer<double> x(ctx, beam.a.rows);
    const solve_result first = s.solve(put<double>(ctx, b).cview(), x);
    sparse stiffer = beam.a;
    for (entry& e : stiffer.entries) e.value *= e.row == e.col ? 3.01 : 3;
    s.update(upload<double, int>(ctx, stiffer).values.cview());
    const solve_result second = s.solve(put<double>(ctx, b).cview(), x);
    EXPECT_EQ(sizes(second.hierarchy), sizes(first.hierarchy));
    EXPECT_LE(second.iterations, first.iterations);
    EXPECT_LT(distance(product(stiffer, get(x)), b), 1.1e-8 * distance(b));
}

TEST_P(Amg, SaysWhyItCannotServe) {
    // A saddle point, and then values that it can serve.
    sparse a = grid(20, 20);
    for (entry& e : a.entries)
        if (e.row == e.col && e.row >= 300) e.value = 0;
    const auto stored = upload<double, int>(ctx, a);
    const auto b = put<double>(ctx, numbers(400, 1));
    buffer<double> x(ctx, 400);
    solver s(ctx, stored.cview(), {{.precond = preconditioner::amg}});
    const solve_result refused = s.solve(b, x);
    EXPECT_EQ(refused.stop, solve_stop::bad_pivot);
    EXPECT_THAT(refused.notes, Contains(HasSubstr("row 301 has a zero on the diagonal")));
    EXPECT_EQ(distance(get(x)), 0);
    s.update(upload<double, int>(ctx, grid(20, 20)).values.cview());
    EXPECT_TRUE(s.solve(b, x).converged());

    const auto m = make_preconditioner(ctx, stored.cview(), preconditioner::amg);
    EXPECT_THAT([&] { m->apply(b, x); }, fails_with(errc::zero_pivot, "zero on the diagonal"));
    a.entries[7].value = NAN;
    EXPECT_THAT([&] { m->update(upload<double, int>(ctx, a).values.cview()); },
                fails_with(errc::invalid_input, "NaN or Inf"));
}

TEST_P(Amg, ACycleThatIsHandedOutIsLinearInThePrecisionOfA) {
    dice d(5);
    for (const sparse& a : {grid(side() / 2, side() / 2), windy(side() / 2, 5)}) {
        const auto stored = upload<double, int>(ctx, a);
        const auto m = make_preconditioner(ctx, stored.cview(), preconditioner::amg);
        const auto rounded =
            make_preconditioner(ctx, stored.cview(), preconditioner::amg, {.amg = {.single_precision = true}});
        numbers columns = random_numbers(d, 3 * a.rows, false);
        for (int64_t i = 0; i < a.rows; ++i) columns[2 * a.rows + i] = columns[i] + columns[a.rows + i];
        const buffer<double> x = put<double>(ctx, columns);
        buffer<double> y(ctx, x.size());
        const auto departure = [&](basic_operator<double>& cycle, bool adjoint, bool together) {
            const matrix_view<const double> from{x.data(), a.rows, 3, a.rows};
            const matrix_view<double> to{y.data(), a.rows, 3, a.rows};
            together ? cycle.apply_block(from, to, adjoint) : cycle.basic_operator::apply_block(from, to, adjoint);
            const numbers all = get(y), last(all.begin() + 2 * a.rows, all.end());
            numbers sum(a.rows);
            for (int64_t i = 0; i < a.rows; ++i) sum[i] = all[i] + all[a.rows + i];
            return distance(sum, last) / distance(last);
        };
        const auto solved_with = [&](basic_preconditioner<double>& cycle) {
            buffer<double> found(ctx, a.rows);
            return solve(ctx, stored.cview(), {x.data(), a.rows}, found, {}, cycle).history;
        };
        EXPECT_GT(departure(*rounded, false, false), 1e-9);
        for (int round = 0; round < 3; ++round) {
            EXPECT_EQ(solved_with(*m), solved_with(*rounded));
            for (const bool adjoint : {false, true})
                for (const bool together : {false, true}) EXPECT_LT(departure(*m, adjoint, together), 1e-13);
            for (auto* cycle : {m.get(), rounded.get()})
                cycle->update(upload<double, int>(ctx, times(a, 3 + round)).values.cview());
        }
    }
}

TEST_P(Amg, BoundsTheFillOfGraphsWithHubs) {
    const int64_t n = quick() ? 2000 : 20'000;
    dice d(9);
    sparse a{n, n};
    for (int64_t k = 0; k < 8 * n; ++k) {
        const auto end = [&] { return static_cast<int64_t>(double(n) * std::pow((d.real() + 1) / 2, 3)); };
        const int64_t i = end(), j = end();
        a.entries.insert(a.entries.end(), {{i, j, -1}, {j, i, -1}, {i, i, 1}, {j, j, 1}});
    }
    for (int64_t i = 0; i < n; ++i) a.entries.push_back({i, i, 0.01});
    const outcome o = run(ctx, a);
    EXPECT_LT(o.hierarchy.operator_complexity, 6);
    EXPECT_LE(o.iterations, 30);
}

TEST_P(Amg, RefusesSettingsThatDoNotFit) {
    const auto a = upload<double, int>(ctx, grid(5, 4));
    buffer<double> array(ctx, std::vector<double>(300, 1)), bad(ctx, std::vector<double>(20, NAN));
    const auto shaped = [&](int64_t rows, int64_t cols) {
        return matrix_view<const double>{array.data(), rows, cols, rows};
    };
    const auto refuses = [&](const amg_options& options, const char* words, errc code = errc::invalid_argument) {
        EXPECT_THAT([&] { make_preconditioner(ctx, a.cview(), preconditioner::amg, {.amg = options}); },
                    fails_with(code, words));
    };
    refuses({.near_nullspace = shaped(6, 2)}, "one vector a column");
    refuses({.near_nullspace = shaped(20, 13)}, "13 columns");
    refuses({.near_nullspace = matrix_view<const double>{bad.data(), 20, 1, 20}}, "NaN", errc::invalid_input);
    refuses({.near_nullspace = shaped(20, 1), .coordinates = shaped(10, 2)}, "not both");
    refuses({.coordinates = shaped(7, 2)}, "one row a node");
    refuses({.coordinates = shaped(10, 2), .block_size = 4}, "the coordinates make it 2");
    refuses({.block_size = 3}, "does not divide");
    refuses({.block_size = 2, .coarsening = amg_coarsening::classical}, "use aggregation");
    refuses({.strength = NAN}, "strength is nan");
    refuses({.coarse_rows = 5000}, "coarse_rows is 5000");
}

}  // namespace
}  // namespace trivet::test
