#include "trivet/lu.hpp"

#include <numeric>

#include "matrix/download.hpp"
#include "support/meshes.hpp"
#include "trivet/solve.hpp"
#include "trivet/spmv.hpp"

namespace trivet::test {
namespace {

using std::int64_t;
using testing::Contains;
using testing::HasSubstr;

TRIVET_SUITE(Lu);

/// A dominant matrix with its rows shuffled and in other units, so that its diagonal says nothing.
sparse scrambled(dice& d, int64_t n, bool is_complex) {
    sparse a = random_system(d, n, 2, d.one_in(2), is_complex);
    std::vector<int64_t> place(n);
    std::iota(place.begin(), place.end(), 0);
    if (!d.one_in(3)) d.shuffle(place);
    for (entry& e : a.entries) e = {place[e.row], e.col, e.value * std::ldexp(1.0, e.row % 5)};
    return a;
}

TEST_P(Lu, SolvesWithEveryOrderingOperationAndLayout) {
    for_each_scalar_and_index([&]<class T, class I>() {
        dice d(1);
        for (int turn = 0; turn < (quick() ? 5 : 15); ++turn) {
            const int64_t n = turn == 0 ? 0 : d.between(1, 60), columns = d.between(1, 3);
            const sparse a = scrambled(d, n, !real_scalar<T>);
            lu_factor<T, I> f(ctx, upload<T, I>(ctx, a, turn % 2).cview(), lu_kind::exact,
                              {.order = static_cast<lu_ordering>(turn % 5), .pivot_threshold = 1});
            ASSERT_FALSE(f.report().singular_row);
            const op operation = std::array{op::none, op::transpose, op::conjugate_transpose}[turn % 3];
            const numbers b = random_numbers(d, n * columns, !real_scalar<T>);
            const buffer<T> sides = put<T>(ctx, b);
            buffer<T> x(ctx, n * columns);
            f.apply(matrix_view<const T>{sides.data(), n, columns, n},
                    matrix_view<T>{x.data(), n, columns, columns, layout::row_major}, operation);
            const numbers found = get(x);
            for (int64_t j = 0; j < columns; ++j) {
                numbers column(n);
                for (int64_t i = 0; i < n; ++i) column[i] = found[i * columns + j];
                const numbers side(b.begin() + j * n, b.begin() + (j + 1) * n);
                EXPECT_LE(distance(product(a, column, operation), side), 1000 * epsilon<T> * distance(side)) << turn;
            }
        }
    });
}

TEST_P(Lu, PredictsTheFillOfPivotsFromTheDiagonalExactly) {
    const auto a = upload<double, int>(ctx, grid(17, 13));
    for (const lu_ordering order :
         {lu_ordering::natural, lu_ordering::minimum_degree, lu_ordering::nested_dissection}) {
        const lu_factor<double> exact(ctx, a.cview(), lu_kind::exact, {.order = order}),
            whole(ctx, a.cview(), lu_kind::threshold, {.order = order, .drop_tolerance = 0, .fill_factor = 100});
        EXPECT_EQ(exact.report().entries, exact.report().predicted_entries);
        EXPECT_EQ(exact.report().negative_pivots, 0);
        EXPECT_EQ(whole.report().entries, whole.report().predicted_entries);
        EXPECT_EQ(whole.report().entries, whole.lower().nnz + whole.upper().nnz);
    }
}

TEST_P(Lu, ASolveCountsTheNegativePivotsOfASymmetricMatrix) {
    // The eigenvalues are 0.9 - 2 cos(j pi / 21), and those with j up to 7 are negative.
    const auto a = upload<double, int>(ctx, banded(20, -1, 0.9, -1));
    buffer<double> b = put<double>(ctx, numbers(20, 1)), x(ctx, 20);
    EXPECT_EQ(solve(ctx, a.cview(), b, x, {.strategy = {.precond = preconditioner::lu}}).lu.negative_pivots, 7);
}

TEST_P(Lu, HandsOutFactorsWhoseProductIsA) {
    for_each_scalar([&]<class T>() {
        dice d(6);
        for (int turn = 0; turn < 8; ++turn) {
            const int64_t n = d.between(1, 40);
            const sparse a =
                turn < 4 ? scrambled(d, n, !real_scalar<T>) : random_system(d, n, 2, true, !real_scalar<T>);
            const lu_factor<T> f(ctx, upload<T, int>(ctx, a).cview(), turn % 2 ? lu_kind::exact : lu_kind::threshold,
                                 {.drop_tolerance = 0, .fill_factor = 100});
            const auto rows = trivet::download(ctx, f.row_order().data, n),
                       columns = trivet::download(ctx, f.column_order().data, n);
            const numbers x = random_numbers(d, n, !real_scalar<T>), wanted = product(a, x);
            numbers ordered(n), found(n);
            for (int64_t j = 0; j < n; ++j) ordered[j] = x[columns[j]];
            buffer<T> v = put<T>(ctx, ordered), w = put<T>(ctx, ordered);
            spmv<T>(ctx, op::none, 1, f.upper(), v, 1, w);
            spmv<T>(ctx, op::none, 1, f.lower(), w, 0, v);
            ordered = get(v);
            for (int64_t i = 0; i < n; ++i) found[rows[i]] = ordered[i];
            EXPECT_LE(distance(found, wanted), 100 * epsilon<T> * distance(wanted)) << turn;
        }
    });
}

TEST_P(Lu, ThresholdFactorsReportToTheMonitorWhichMayStopThem) {
    const auto a = upload<double, int>(ctx, grid(90, 90));
    int heard = 0;
    ctx.set_monitor([&](std::string_view stage, int64_t /*done*/, int64_t /*total*/) {
        if (stage == "factors" && ++heard == 2) throw std::domain_error("enough");
    });
    const lu_options whole{.drop_tolerance = 0, .fill_factor = 100};
    EXPECT_THROW(lu_factor<double>(ctx, a.cview(), lu_kind::threshold, whole), std::domain_error);
    ctx.set_monitor({});
}

TEST_P(Lu, NestedDissectionLeavesTheCallersRandomNumbersAlone) {
    std::srand(7);
    const std::array wanted{std::rand(), std::rand()};
    std::srand(7);
    EXPECT_EQ(std::rand(), wanted[0]);
    lu_factor<double>(ctx, upload<double, int>(ctx, grid(20, 20)).cview(), lu_kind::exact,
                      {.order = lu_ordering::nested_dissection});
    EXPECT_EQ(std::rand(), wanted[1]);
}

TEST_P(Lu, NamesARowOfASingularMatrix) {
    const std::vector<std::pair<sparse, std::vector<int64_t>>> cases = {
        {from_rows({{1, 2, 0}, {0, 0, 0}, {0, 1, 3}}), {1}},
        {from_rows({{1, 2, 0, 0}, {0, 0, 1, 1}, {2, 4, 0, 0}, {0, 0, 1, 3}}), {0, 2}},
        {from_rows({{0, 1, 0, 0}, {1, 1, 1, 1}, {0, 3, 0, 0}, {1, 0, 2, 5}}), {0, 2}}};
    for (const auto& [a, rows] : cases) {
        lu_factor<double> f(ctx, upload<double, int>(ctx, a).cview());
        EXPECT_THAT(rows, Contains(f.report().singular_row));
        buffer<double> x = put<double>(ctx, numbers(a.rows, 1));
        EXPECT_THAT([&] { f.apply(x.cview(), x.view()); }, fails_with(errc::zero_pivot, "A is singular: row"));
        const solve_result r = solve(ctx, upload<double, int>(ctx, a).cview(), x, x);
        EXPECT_FALSE(r.converged());
        EXPECT_THAT(r.notes, Contains(HasSubstr("A is singular")));
    }
}

TEST_P(Lu, RefusesFactorsThatWouldNotFitAndAutoGoesOn) {
    sparse a = grid(12, 12);
    for (entry& e : a.entries) e.value -= e.row == e.col ? 0.5 : 0;
    const auto stored = upload<double, int>(ctx, a);
    const buffer<double> b = put<double>(ctx, numbers(a.rows, 1));
    buffer<double> x(ctx, a.rows);
    solve_options options{.strategy = {.precond = preconditioner::lu}, .lu = {.max_bytes = 1000}};
    EXPECT_THAT([&] { solve(ctx, stored.cview(), b, x, options); }, fails_with(errc::out_of_memory, "need"));
    options.strategy = {};
    const solve_result r = solve(ctx, stored.cview(), b, x, options);
    EXPECT_TRUE(r.converged());
    EXPECT_NE(r.strategy.precond, preconditioner::lu);
}

TEST_P(Lu, RefusesBadOptionsAndValues) {
    const auto a = upload<double, int>(ctx, banded(4, -1, 3, -1));
    const auto with = [&](lu_options o) {
        return [&, o] { lu_factor<double>(ctx, a.cview(), lu_kind::threshold, o); };
    };
    EXPECT_THAT(with({.pivot_threshold = 2}), fails_with(errc::invalid_argument, "pivot_threshold"));
    EXPECT_THAT(with({.drop_tolerance = NAN}), fails_with(errc::invalid_argument, "drop_tolerance"));
    EXPECT_THAT(with({.fill_factor = 0.5}), fails_with(errc::invalid_argument, "fill_factor"));
    EXPECT_THAT([&] { lu_factor<double>(ctx, upload<double, int>(ctx, banded(4, NAN, 3, -1)).cview()); },
                fails_with(errc::invalid_input, "row 1 of A holds NaN"));
}

TRIVET_SUITE(Columns);

TEST_P(Columns, EachHasItsOwnVerdictWhateverItsSize) {
    for_each_scalar([&]<class T>() {
        const sparse a = grid(24, 20);
        const auto stored = upload<T, int64_t>(ctx, a);
        const int64_t n = a.rows, count = 7;
        dice d(2);
        numbers b = random_numbers(d, n * count, !real_scalar<T>);
        for (int64_t k = 0; k < n * count; ++k) b[k] *= std::array{1.0, 0x1p40, 0.0, 0x1p-40, 1.0, 1.0, 1.0}[k / n];
        for (const preconditioner precond : {preconditioner::amg, preconditioner::lu, preconditioner::jacobi}) {
            buffer<T> x = put<T>(ctx, b);
            const matrix_view<T> all{x.data(), n, count, n};
            const auto results = solve_columns<T>(ctx, stored.cview(), all, all, {.strategy = {.precond = precond}});
            ASSERT_EQ(std::ssize(results), count);
            const numbers found = get(x);
            for (int64_t j = 0; j < count; ++j) {
                const numbers side(&b[j * n], &b[j * n] + n), column(&found[j * n], &found[j * n] + n);
                EXPECT_TRUE(results[j].converged());
                EXPECT_EQ(std::ssize(results[j].history), results[j].iterations + 1);
                EXPECT_LE(results[j].iterations,
                          3 + results[0].iterations * (precond == preconditioner::jacobi ? 2 : 1));
                EXPECT_LE(distance(product(a, column), side), (epsilon<T> > 1e-10 ? 1.1e-4 : 1.01e-8) * distance(side));
            }
        }
    });
}

TEST_P(Columns, ABadOneIsRefusedBeforeAnyIsWritten) {
    numbers b(12, 1);
    b[9] = NAN;
    buffer<double> x = put<double>(ctx, b);
    const matrix_view<double> all{x.data(), 4, 3, 4};
    EXPECT_THAT([&] { solve_columns<double>(ctx, upload<double, int>(ctx, banded(4, -1, 3, -1)).cview(), all, all); },
                fails_with(errc::invalid_input, "column 2 of b"));
    EXPECT_EQ(get(x)[0], 1.0);
}

TEST_P(Columns, CancellingLeavesEveryOneFinite) {
    const sparse a = grid(24, 20);
    dice d(3);
    const buffer<double> b = put<double>(ctx, random_numbers(d, 6 * a.rows, false));
    buffer<double> x = put<double>(ctx, numbers(6 * a.rows, NAN));
    const auto results = solve_columns<double>(
        ctx, upload<double, int>(ctx, a).cview(), {b.data(), a.rows, 6, a.rows}, {x.data(), a.rows, 6, a.rows},
        {.strategy = {.precond = preconditioner::jacobi}, .progress = [](int64_t, double) { return false; }});
    EXPECT_THAT(results, testing::Each(testing::Field(&solve_result::stop, solve_stop::cancelled)));
    EXPECT_TRUE(std::isfinite(distance(get(x))));
}

TRIVET_SUITE(Methods);

TEST_P(Methods, MinresSolvesAnIndefiniteSystemWithAPreconditionerOfEitherSign) {
    for_each_scalar([&]<class T>() {
        dice d(4);
        sparse a = random_system(d, 80, 3, true, !real_scalar<T>);
        const auto definite = upload<T, int>(ctx, a), negative = upload<T, int>(ctx, times(a, -1));
        for (entry& e : a.entries) e.value *= e.row == e.col && e.row % 3 == 0 ? -1 : 1;
        const numbers b = random_numbers(d, a.rows, !real_scalar<T>);
        const auto stored = upload<T, int>(ctx, a);
        const auto first = make_preconditioner(ctx, definite.cview(), preconditioner::jacobi),
                   second = make_preconditioner(ctx, negative.cview(), preconditioner::jacobi);
        const buffer<T> side = put<T>(ctx, b);
        buffer<T> x(ctx, a.rows);
        const solve_options options{.strategy = {krylov::minres}};
        for (const solve_result& r :
             {solve(ctx, stored.cview(), side, x, {.strategy = {krylov::minres, preconditioner::none}}),
              solve(ctx, stored.cview(), side, x, options, *first),
              solve(ctx, stored.cview(), side, x, options, *second)}) {
            EXPECT_TRUE(r.converged());
            EXPECT_LE(r.iterations, a.rows);
        }
        EXPECT_LE(distance(product(a, get(x)), b), (epsilon<T> > 1e-10 ? 1.1e-4 : 1.01e-8) * distance(b));
    });
}

/// Some iterations of CG are no linear map.
class inner_solve final : public basic_preconditioner<double> {
public:
    inner_solve(const context& ctx, csr_view<const double, int> a)
        : rows_(a.rows), inner_(ctx, a, {.strategy = {krylov::cg, preconditioner::none}, .max_iterations = 6}) {}

    int64_t rows() const override { return rows_; }
    void apply(vector_view<const double> x, vector_view<double> y) override { inner_.solve(x, y); }
    preconditioner_properties properties() const override { return {.fixed = false}; }

private:
    int64_t rows_;
    solver<double> inner_;
};

TEST_P(Methods, APreconditionerThatChangesGetsFlexibleGmres) {
    const sparse a = grid(16, 16);
    const auto stored = upload<double, int>(ctx, a);
    dice d(5);
    const numbers b = random_numbers(d, a.rows, false);
    buffer<double> x(ctx, a.rows);
    inner_solve m(ctx, stored.cview());
    const solve_result r = solve(ctx, stored.cview(), put<double>(ctx, b).cview(), x, {}, m);
    EXPECT_EQ(r.strategy.method, krylov::fgmres);
    EXPECT_LE(r.iterations, 20);
    EXPECT_LE(distance(product(a, get(x)), b), 1.01e-8 * distance(b));
}

}  // namespace
}  // namespace trivet::test
