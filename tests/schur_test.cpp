// The preconditioner for saddle points.
#include <fmt/core.h>

#include <numeric>

#include "support/meshes.hpp"
#include "trivet/solve.hpp"
#include "trivet/trivet.h"

namespace trivet::test {
namespace {

using std::int64_t;
using testing::Contains;
using testing::HasSubstr;

TRIVET_SUITE(Schur);

/// Flow on a staggered grid, with the velocities first: (viscosity L + drag + wind . grad) u + grad p = f, div u = g.
struct flow {
    int64_t nx, ny;
    double viscosity = 1;
    /// In the left half, and in the right.
    double drag = 0, right_drag = drag;
    double wind = 0;
    /// Otherwise the last pressure is fixed.
    bool enclosed = false;
    /// The second block's diagonal.
    double corner = 0;

    int64_t velocities() const { return (nx - 1) * ny + nx * (ny - 1); }
    int64_t rows() const { return velocities() + nx * ny - (enclosed ? 0 : 1); }

    sparse matrix() const {
        sparse a{rows(), rows()};
        for (int64_t axis = 0, row = 0; axis < 2; ++axis) {
            const int64_t width = nx - (axis == 0), height = ny - (axis == 1);
            for (int64_t k = 0; k < width * height; ++k, ++row) {
                const int64_t i = k % width, j = k / width, cell = velocities() + j * nx + i;
                const double x = 2. * double(i + 1) / double(width + 1) - 1,
                             y = 2. * double(j + 1) / double(height + 1) - 1;
                const double across = wind * y * (1 - x * x), up = -wind * x * (1 - y * y);
                a.entries.push_back({row, row, 4 * viscosity + (x < 0 ? drag : right_drag)});
                if (i > 0) a.entries.push_back({row, row - 1, -viscosity - across});
                if (i + 1 < width) a.entries.push_back({row, row + 1, -viscosity + across});
                if (j > 0) a.entries.push_back({row, row - width, -viscosity - up});
                if (j + 1 < height) a.entries.push_back({row, row + width, -viscosity + up});
                for (const auto& [p, sign] : {std::pair(cell, 1.), std::pair(cell + (axis == 0 ? 1 : nx), -1.)})
                    if (p < a.rows) a.entries.insert(a.entries.end(), {{row, p, sign}, {p, row, sign}});
            }
        }
        for (int64_t p = velocities(); p < a.rows && corner != 0; ++p) a.entries.push_back({p, p, corner});
        return a;
    }
};

/// Unknown i becomes place[i].
sparse renumbered(sparse a, const std::vector<int64_t>& place) {
    for (entry& e : a.entries) e = {place[e.row], place[e.col], e.value};
    return a;
}

std::vector<int64_t> shuffled_places(dice& d, int64_t n) {
    std::vector<int64_t> place(n);
    std::iota(place.begin(), place.end(), 0);
    d.shuffle(place);
    return place;
}

solve_options with_schur(const schur_options& schur = {}) {
    return {.strategy = {.precond = preconditioner::schur}, .max_iterations = 400, .schur = schur};
}

/// Solves for a random x, and holds the result to the tolerance.
template <class T = double, class I = int>
solve_result solved(const context& ctx, const sparse& a, const solve_options& options = with_schur()) {
    dice d(1);
    const auto b = put<T>(ctx, product(a, random_numbers(d, a.rows, !real_scalar<T>)));
    buffer<T> x(ctx, a.rows);
    const solve_result r = solve<T>(ctx, upload<T, I>(ctx, a, 1).cview(), b, x, options);
    EXPECT_TRUE(r.converged()) << testing::PrintToString(r.notes);
    EXPECT_LE(distance(product(a, get(x)), get(b)), (sizeof(real_of<T>) == 4 ? 1.01e-4 : 1.01e-8) * distance(get(b)));
    return r;
}

std::string refusal(const context& ctx, const sparse& a, const schur_options& options = {}) {
    buffer<double> x(ctx, a.rows);
    const solve_result r = solve<double>(ctx, upload<double, int>(ctx, a).cview(),
                                         put<double>(ctx, numbers(a.rows, 1)).cview(), x, with_schur(options));
    EXPECT_EQ(r.stop, solve_stop::bad_pivot);
    return r.notes.empty() ? "" : r.notes.front();
}

wide dot(const numbers& a, const numbers& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), wide{}, std::plus{},
                              [](wide x, wide y) { return std::conj(x) * y; });
}

TEST_P(Schur, IterationsHardlyGrowWithTheMesh) {
    const int64_t side = 20;
    for (flow f : {flow{side, side}, flow{.nx = side, .ny = side, .enclosed = true}, flow{8 * side, side / 2},
                   flow{side, side, 0, 1, 1e4}, flow{side, side, 1, 0.1}, flow{side, side, 1, 0, 10}}) {
        SCOPED_TRACE(testing::Message() << f.nx << " wide, drag " << f.drag << " and " << f.right_drag);
        const int64_t coarse = solved(ctx, f.matrix()).iterations;
        f.nx *= 4, f.ny *= 4;
        const int64_t fine = solved(ctx, f.matrix()).iterations;
        EXPECT_LE(fine, 45);
        EXPECT_LE(double(fine), 1.4 * double(coarse));
    }
}

TEST_P(Schur, FindsTheFieldsInAnyOrderSignAndUnits) {
    for_each_scalar_and_index([&]<class T, class I>() {
        dice d(int(sizeof(T) + sizeof(I)));
        for (const double corner : {0., -0.125, 0x1p-40}) {
            const flow f{.nx = d.between(5, 14), .ny = d.between(5, 14), .corner = corner};
            std::vector<double> units(f.rows(), 1);
            std::fill(units.begin() + f.velocities(), units.end(), d.one_in(2) ? 8 : 0.125);
            const wide factor = (d.one_in(2) ? -0x1p10 : 0x1p-10) * (real_scalar<T> ? wide{1} : wide{1, 0.5});
            const sparse a = renumbered(times(scaled_by(f.matrix(), units), factor), shuffled_places(d, f.rows()));
            const solve_result r = solved<T, I>(ctx, a);
            EXPECT_THAT(r.notes, Contains(HasSubstr(fmt::format("fields of {} and {} unknowns", f.velocities(),
                                                                f.rows() - f.velocities()))));
            EXPECT_LE(r.iterations, 45);
        }
    });
}

/// With a diagonal F the product is the Schur complement, and A M^-1 - I is nilpotent.
TEST_P(Schur, ExactBlocksLeaveAPolynomialOfDegreeTwo) {
    const sparse a = flow{.nx = 9, .ny = 7, .viscosity = 0, .drag = 1, .right_drag = 5, .corner = -0.5}.matrix();
    const auto m = make_preconditioner(ctx, upload<double, int>(ctx, a).cview(), preconditioner::schur,
                                       {.schur = {.first = {preconditioner::jacobi}, .second = {preconditioner::lu}}});
    dice d(2);
    numbers r = random_numbers(d, a.rows, false);
    buffer<double> y(ctx, a.rows);
    for (const bool last : {false, true}) {
        m->apply(put<double>(ctx, r).cview(), y);
        std::ranges::transform(r, product(a, get(y)), r.begin(), std::minus{});
        EXPECT_EQ(distance(r) < 1e-8, last) << distance(r);
    }
}

TEST_P(Schur, EveryApproximationHasAnAdjointAndTakesNewValues) {
    for_each_scalar([&]<class T>() {
        for (const auto kind : {schur_approximation::diagonal, schur_approximation::product,
                                schur_approximation::additive, schur_approximation::commutator}) {
            SCOPED_TRACE(name_of(kind));
            dice d(static_cast<int>(kind));
            const flow f{.nx = 13, .ny = 11, .wind = 0.5, .corner = -0.0625};
            sparse a = renumbered(f.matrix(), shuffled_places(d, f.rows()));
            for (entry& e : a.entries) e.value *= wide(1, real_scalar<T> ? 0 : 0.1 * d.real());
            const auto m = make_preconditioner(ctx, upload<T, int>(ctx, a).cview(), preconditioner::schur,
                                               {.schur = {.approximation = kind}});
            ASSERT_TRUE(m->report().usable);
            const numbers x = random_numbers(d, a.rows, !real_scalar<T>),
                          y = random_numbers(d, a.rows, !real_scalar<T>);
            buffer<T> mx(ctx, a.rows), my(ctx, a.rows);
            m->apply(put<T>(ctx, x).cview(), mx);
            m->apply_adjoint(put<T>(ctx, y).cview(), my);
            const numbers first = get(mx), adjoint = get(my);
            EXPECT_LT(std::abs(dot(y, first) - dot(adjoint, x)), 100 * epsilon<T> * distance(y) * distance(first));

            m->update(upload<T, int>(ctx, times(a, 4)).values.cview());
            numbers four = x;
            for (wide& value : four) value *= 4;
            m->apply(put<T>(ctx, four).cview(), mx);
            EXPECT_LT(distance(get(mx), first), 1e-4 * distance(first));
            solved<T>(ctx, a, with_schur({.approximation = kind}));
        }
    });
}

TEST_P(Schur, TurnsToTheCommutatorWhenAWindRises) {
    flow f{.nx = 24, .ny = 24, .enclosed = true};
    solver s(ctx, upload<double, int>(ctx, f.matrix()).cview(), with_schur());
    for (const double wind : {0., 3., 0.05}) {
        f.wind = wind;
        const sparse a = f.matrix();
        dice d(3);
        const numbers b = product(a, random_numbers(d, a.rows, false));
        buffer<double> x(ctx, a.rows);
        s.update(upload<double, int>(ctx, a).values.cview());
        const solve_result r = s.solve(put<double>(ctx, b).cview(), x);
        EXPECT_THAT(r.notes, Contains(HasSubstr(wind > 1 ? "the commutator" : "the additive")));
        EXPECT_LT(distance(product(a, get(x)), b), 1.01e-8 * distance(b));
    }
}

TEST_P(Schur, TakesThePressuresNullSpace) {
    const flow f{.nx = 30, .ny = 20, .enclosed = true};
    const sparse a = f.matrix();
    numbers constant(a.rows, 0);
    std::fill(constant.begin() + f.velocities(), constant.end(), 1);
    dice d(4);
    const numbers b = random_numbers(d, a.rows, false);
    numbers in_range = b;
    for (int64_t i = f.velocities(); i < a.rows; ++i) in_range[i] -= dot(constant, b) / dot(constant, constant);
    const auto null = put<double>(ctx, constant);
    for (const preconditioner second : {preconditioner::amg, preconditioner::lu}) {
        solve_options options = with_schur({.second = {second}});
        options.nullspace = matrix_view<const double>{null.data(), a.rows, 1, a.rows};
        buffer<double> x(ctx, a.rows);
        const solve_result r =
            solve<double>(ctx, upload<double, int>(ctx, a).cview(), put<double>(ctx, b).cview(), x, options);
        EXPECT_TRUE(r.converged());
        EXPECT_LE(r.iterations, 45);
        EXPECT_LT(distance(product(a, get(x)), in_range), 1.01e-8 * distance(in_range));
        EXPECT_LT(std::abs(dot(constant, get(x))), 1e-10 * distance(get(x)));
    }
}

TEST_P(Schur, ExpertsNameTheFieldsTheComplementAndTheBlocks) {
    // With the second field's equations negated, the diagonal no longer shows it.
    const flow f{.nx = 16, .ny = 12, .enclosed = true, .corner = -0.25};
    sparse a = f.matrix();
    for (entry& e : a.entries) e.value *= e.row < f.velocities() ? 1 : -1;
    EXPECT_THAT(refusal(ctx, a), HasSubstr("name the fields"));
    const int64_t plain = solved(ctx, a, with_schur({.split = f.velocities()})).iterations;

    dice d(5);
    const std::vector<int64_t> place = shuffled_places(d, a.rows);
    numbers labels(a.rows, 0);
    for (int64_t i = f.velocities(); i < a.rows; ++i) labels[place[i]] = 1;
    const auto fields = put<float>(ctx, labels);
    const auto mass = upload<double, int64_t>(ctx, banded(f.nx * f.ny, 0, 1e6, 0), 1);
    const solve_result given = solved(
        ctx, renumbered(a, place),
        with_schur({.fields = matrix_view<const float>{fields.data(), a.rows, 1, a.rows}, .matrix = mass.cview()}));
    EXPECT_THAT(given.notes, Contains(HasSubstr("the given matrix")));
    EXPECT_LE(given.iterations, 30);

    solve_options options = with_schur({.split = f.velocities()});
    set_option(options, "schur_first_amg_sweeps", "3");
    EXPECT_EQ(solved(ctx, a, options).hierarchy.levels.at(0).sweeps, 3);
    set_option(options, "schur_first_precond", "lu");
    set_option(options, "schur_second_precond", "ilu0");
    EXPECT_LT(solved(ctx, a, options).iterations, plain);
    EXPECT_THAT([&] { set_option(options, "schur_first_sweeps", "1"); },
                fails_with(errc::invalid_argument, "no option 'sweeps'; use precond, amg_..."));
}

TEST_P(Schur, SaysWhyItCannotServe) {
    EXPECT_THAT(refusal(ctx, grid(5, 5)), HasSubstr("shows no second field"));
    EXPECT_THAT(refusal(ctx, from_rows({{0, 1}, {1, 0}})), HasSubstr("shows no first field"));
    EXPECT_THAT(refusal(ctx, from_rows({{0, 1, 0}, {1, 0, 1}, {0, 1, 2}})),
                HasSubstr("row 1 is in the second field, and the first gives it no diagonal entry"));
    EXPECT_THAT(refusal(ctx, from_rows({{2, 1, 1}, {1, 0, 1}, {1, 1, 0}}), {.split = 2}),
                HasSubstr("row 2 is in the first field, but has a zero on the diagonal"));
    EXPECT_THAT(
        refusal(ctx, from_rows({{1, 1, 1}, {1, 1, 0}, {1, 0, 0}}), {.first = {preconditioner::ilu0, {.shift = false}}}),
        HasSubstr("on the first block, ilu0 met a bad pivot in the block's row 2"));
    sparse hub{3000, 3000};
    for (int64_t i = 0; i < 1500; ++i)
        hub.entries.insert(hub.entries.end(),
                           {{i, i, 1}, {i, 1500 + i, 1}, {1500 + i, i, 1}, {0, 1500 + i, 1}, {1500 + i, 0, 1}});
    EXPECT_THAT(refusal(ctx, hub), HasSubstr("would be dense"));
}

TEST_P(Schur, RecoversWhenNewValuesSuitIt) {
    flow f{.nx = 6, .ny = 6, .corner = 1};
    const auto m = make_preconditioner(ctx, upload<double, int>(ctx, f.matrix()).cview(), preconditioner::schur);
    buffer<double> x(ctx, f.rows()), y(ctx, f.rows());
    EXPECT_THAT([&] { m->apply(x, y); }, fails_with(errc::zero_pivot, "shows no second field"));
    f.corner = -1;
    m->update(upload<double, int>(ctx, f.matrix()).values.cview());
    EXPECT_TRUE(m->report().usable);
    f.corner = NAN;
    EXPECT_THAT([&] { m->update(upload<double, int>(ctx, f.matrix()).values.cview()); },
                fails_with(errc::invalid_input, "row 60 of A holds NaN"));
    EXPECT_FALSE(m->report().usable);
}

TEST_P(Schur, RefusesBadOptions) {
    const auto a = upload<double, int>(ctx, from_rows({{2, 0, 1}, {0, 2, 1}, {1, 1, 0}}));
    const auto labels = put<double>(ctx, {0, 2, 1});
    const auto single = upload<float, int>(ctx, from_rows({{1}}));
    const auto column = [&](int64_t rows) { return matrix_view<const double>{labels.data(), rows, 1, rows}; };
    const std::pair<schur_options, const char*> cases[] = {
        {{.split = 3}, "split puts all 3 unknowns in one field"},
        {{.split = 2, .fields = column(3)}, "give split or fields, not both"},
        {{.fields = column(2)}, "fields is 2 x 1"},
        {{.fields = column(3)}, "entry 1 of fields is neither 0 nor 1"},
        {{.matrix = a.cview()}, "matrix has 3 rows, but the second field has 1"},
        {{.matrix = single.cview()}, "must have the scalar type of A"},
        {{.approximation = schur_approximation::product, .matrix = a.cview()}, "approximation or matrix, not both"},
        {{.first = {preconditioner::none}}, "none cannot be a block's preconditioner"}};
    for (const auto& bad : cases)
        EXPECT_THAT([&] { make_preconditioner(ctx, a.cview(), preconditioner::schur, {.schur = bad.first}); },
                    fails_with(errc::invalid_argument, bad.second));
}

#define ASSERT_OK(call) ASSERT_EQ(call, TRIVET_SUCCESS) << trivet_last_error()

TEST_P(Schur, CNamesItsSettingsAndArrays) {
    trivet_context* c = nullptr;
    ASSERT_OK(ctx.is_gpu() ? trivet_context_create_gpu(nullptr, -1, &c) : trivet_context_create_cpu(1, &c));
    const flow f{10, 10};
    auto stored = upload<double, int>(ctx, f.matrix()), mass = upload<double, int>(ctx, banded(99, 0, 1, 0));
    const auto in_c = [](csr_matrix<double, int>& m) {
        return trivet_csr{TRIVET_DOUBLE,    TRIVET_INT32,     m.rows,          m.cols, m.nnz(),
                          m.offsets.data(), m.indices.data(), m.values.data(), 0};
    };
    const trivet_csr a = in_c(stored), complement = in_c(mass);
    const numbers ones(f.rows(), 1);
    const auto b = put<double>(ctx, product(f.matrix(), ones));
    buffer<double> x(ctx, f.rows());
    trivet_options* options = nullptr;
    trivet_solver* s = nullptr;
    trivet_solve_result result{};
    ASSERT_OK(trivet_options_create(&options));
    ASSERT_OK(trivet_options_set(options, "precond", "schur"));
    ASSERT_OK(trivet_options_set(options, "schur_second_precond", "jacobi"));
    ASSERT_OK(trivet_options_set_array(options, "schur_fields", nullptr));
    ASSERT_OK(trivet_options_set_matrix(options, "schur_matrix", &complement));
    EXPECT_EQ(trivet_options_set_matrix(options, "mass", &complement), TRIVET_INVALID_ARGUMENT);
    ASSERT_OK(trivet_solver_create(c, &a, options, &s));
    ASSERT_OK(trivet_solver_solve(s, b.data(), x.data(), &result));
    EXPECT_EQ(result.strategy.preconditioner, TRIVET_SCHUR);
    ASSERT_GT(result.note_count, 0);
    EXPECT_THAT(result.notes[0], HasSubstr("the given matrix"));
    EXPECT_LT(distance(get(x), ones), 1e-5 * distance(ones));
    trivet_solver_destroy(s);
    trivet_options_destroy(options);
    trivet_context_destroy(c);
}

}  // namespace
}  // namespace trivet::test
