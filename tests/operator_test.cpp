// Operators and preconditioners: the library's by name, a user's own, and the C handles.
#include "support/systems.hpp"
#include "trivet/solve.hpp"
#include "trivet/spmv.hpp"
#include "trivet/trivet.h"

namespace trivet::test {
namespace {

TRIVET_SUITE(Operators);

wide dot(const numbers& a, const numbers& b) {
    wide sum = 0;
    for (std::size_t i = 0; i < a.size(); ++i) sum += std::conj(a[i]) * b[i];
    return sum;
}

/// A user's class: the product with a stored matrix, as an operator or as a preconditioner.
class stored final : public basic_preconditioner<double> {
public:
    stored(const context& ctx, const sparse& a) : rows_(a.rows), plan_(ctx, upload<double, int>(ctx, a).cview()) {}

    std::int64_t rows() const override { return rows_; }
    void apply(vector_view<const double> x, vector_view<double> y) override { plan_.multiply(x, y); }
    void update(vector_view<const double> values) override { updates.push_back(values.size); }
    preconditioner_properties properties() const override { return claims; }
    preconditioner_report report() const override { return says; }

    std::vector<std::int64_t> updates;
    preconditioner_properties claims;
    preconditioner_report says;

private:
    std::int64_t rows_;
    spmv_plan<double> plan_;
};

TEST_P(Operators, EveryListedPreconditionerHasAnAdjointBlocksAndNewValues) {
    for_each_scalar_and_index([&]<class T, class I>() {
        for (const preconditioner kind : preconditioners()) {
            if (kind == preconditioner::schur) continue;  // schur_test.cpp has the same for saddle points
            SCOPED_TRACE(name_of(kind));
            dice d(static_cast<int>(kind));
            const sparse a = random_system(d, 700, 3, kind == preconditioner::ic0, !real_scalar<T>);
            const auto m = make_preconditioner(ctx, upload<T, I>(ctx, a, 1).cview(), kind);
            ASSERT_TRUE(m->report().usable);
            const numbers x = random_numbers(d, a.rows, !real_scalar<T>),
                          y = random_numbers(d, a.rows, !real_scalar<T>);
            buffer<T> mx(ctx, a.rows), my(ctx, a.rows), block(ctx, 2 * a.rows);
            m->apply(put<T>(ctx, x).cview(), mx);
            m->apply_adjoint(put<T>(ctx, y).cview(), my);
            const numbers first = get(mx);
            EXPECT_LT(std::abs(dot(y, first) - dot(get(my), x)), 1e-5 * distance(y) * distance(first));
            // A is dominant, so even its diagonal is a rough inverse.
            EXPECT_LT(distance(product(a, first), x), distance(x));

            numbers both(2 * a.rows);
            for (std::int64_t i = 0; i < a.rows; ++i) both[2 * i] = y[i], both[2 * i + 1] = x[i];
            m->apply_block({put<T>(ctx, both).data(), a.rows, 2, 2, layout::row_major},
                           {block.data(), a.rows, 2, a.rows}, false);
            // Exact factors take a block by products of matrices, which add in another order.
            EXPECT_LE(distance(get(ctx, block.data() + a.rows, a.rows), first),
                      kind == preconditioner::lu ? 10 * epsilon<T> * distance(first) : 0);

            m->update(upload<T, I>(ctx, times(a, 4)).values.cview());
            m->apply(put<T>(ctx, x).cview(), mx);
            numbers quarter = first;
            for (wide& value : quarter) value /= 4;
            EXPECT_LT(distance(get(mx), quarter), 1e-5 * distance(quarter));
        }
    });
}

TEST_P(Operators, ListedPreconditionersRefuseBadArguments) {
    const auto a = upload<double, int>(ctx, from_rows({{2, 1}, {1, 0}}));
    EXPECT_THAT([&] { make_preconditioner(ctx, a.cview(), preconditioner::none); },
                fails_with(errc::invalid_argument, "none names no preconditioner"));
    const auto m = make_preconditioner(ctx, a.cview(), preconditioner::jacobi);
    buffer<double> x(ctx, 2), y(ctx, 2), three(ctx, 3);
    EXPECT_EQ(m->report().factors.bad_pivot, 1);
    EXPECT_THAT([&] { m->apply(x, y); }, fails_with(errc::zero_pivot, "row 1 has a bad pivot"));
    EXPECT_THAT([&] { m->apply(three, y); }, fails_with(errc::invalid_argument, "x has 3 entries"));
    EXPECT_THAT([&] { m->update(x); }, fails_with(errc::invalid_argument, "values has 2 entries"));
}

TEST_P(Operators, EveryListedMethodTakesAUsersClasses) {
    dice d(3);
    const sparse a = banded(200, -1, 3, -1);
    const numbers b = random_numbers(d, a.rows, false);
    stored op(ctx, a), inverse(ctx, banded(200, 1. / 9, 1. / 3, 1. / 9));
    ASSERT_GE(krylov_methods().size(), 3U);
    for (const krylov method : krylov_methods()) {
        SCOPED_TRACE(name_of(method));
        buffer<double> x(ctx, a.rows);
        const solve_result plain = solve(ctx, op, put<double>(ctx, b).cview(), x, {{method}});
        const solve_result helped = solve(ctx, op, put<double>(ctx, b).cview(), x, {{method}}, &inverse);
        EXPECT_EQ(helped.strategy, (solve_strategy{method, preconditioner::callable}));
        EXPECT_LT(helped.iterations, plain.iterations);
        EXPECT_LT(distance(product(a, get(x)), b), 1e-8 * distance(b));
    }
    buffer<double> x(ctx, a.rows);
    EXPECT_THAT([&] { op.apply_adjoint(x, x); }, fails_with(errc::invalid_argument, "no adjoint"));
    stored small(ctx, banded(3, 0, 1, 0));
    EXPECT_THAT([&] { solve(ctx, op, x.cview(), x, {}, &small); }, fails_with(errc::invalid_argument, "M is 3 x 3"));
    EXPECT_THAT([&] { solve(ctx, op, x.cview(), x, {{krylov(99)}}); }, fails_with(errc::invalid_argument, "99 is not"));
}

TEST_P(Operators, ASolverUpdatesAndHearsAUsersPreconditioner) {
    const auto a = upload<double, int>(ctx, banded(50, -1, 3, -1));
    stored m(ctx, banded(50, 0, 1, 0));
    m.claims.hermitian = false;
    m.says.notes = {"a word from M"};
    solver s(ctx, a.cview(), {{krylov::cg}}, m);
    const auto b = put<double>(ctx, numbers(50, 1));
    buffer<double> x(ctx, 50);
    EXPECT_THAT(s.solve(b, x).notes, testing::ElementsAre("a word from M", "M is not Hermitian, as cg needs"));
    m.says.usable = false;
    s.update(a.values);
    EXPECT_THAT(m.updates, testing::ElementsAre(a.nnz()));
    EXPECT_EQ(s.solve(b, x).stop, solve_stop::bad_pivot);
}

TEST(Options, ComeFromText) {
    solve_options o;
    for (const preconditioner kind : preconditioners()) {
        set_option(o, "precond", name_of(kind));
        EXPECT_EQ(o.strategy.precond, kind);
    }
    set_option(o, "rtol", "1e-3");
    set_option(o, "shift", "false");
    set_option(o, "amg_sweeps", "2");
    set_option(o, "amg_smoother", "chebyshev");
    EXPECT_EQ(std::tuple(o.rtol, o.shift, o.amg.sweeps, o.amg.smoother),
              std::tuple(1e-3, false, 2, amg_smoother::chebyshev));
    set_option(o, "rtol", "auto");
    EXPECT_FALSE(o.rtol);
    EXPECT_THAT([&] { set_option(o, "method", "qmr"); }, fails_with(errc::invalid_argument, "use auto, cg, gmres"));
    EXPECT_THAT([&] { set_option(o, "restart", "3.5"); }, fails_with(errc::invalid_argument, "not a whole number"));
    EXPECT_THAT([&] { set_option(o, "tol", "1"); }, fails_with(errc::invalid_argument, "no option 'tol'; use method"));
}

#define ASSERT_OK(call) ASSERT_EQ(call, TRIVET_SUCCESS) << trivet_last_error()

TEST_P(Operators, CHasHandlesForOptionsAndPreconditioners) {
    trivet_context* c = nullptr;
    ASSERT_OK(ctx.is_gpu() ? trivet_context_create_gpu(nullptr, -1, &c) : trivet_context_create_cpu(1, &c));
    const sparse grid = named("laplace2d:40");
    auto stored_a = upload<double, int>(ctx, grid);
    const trivet_csr a{
        TRIVET_DOUBLE,           TRIVET_INT32,           grid.rows, grid.cols, stored_a.nnz(), stored_a.offsets.data(),
        stored_a.indices.data(), stored_a.values.data(), 0};
    const numbers ones(grid.rows, 1);
    const auto b = put<double>(ctx, product(grid, ones));
    buffer<double> x(ctx, grid.rows);
    trivet_options* options = nullptr;
    ASSERT_OK(trivet_options_create(&options));
    EXPECT_EQ(trivet_options_set(options, "precond", "best"), TRIVET_INVALID_ARGUMENT);
    EXPECT_EQ(trivet_options_set_array(options, "points", nullptr), TRIVET_INVALID_ARGUMENT);
    ASSERT_OK(trivet_options_set(options, "rtol", "1e-11"));
    EXPECT_STREQ(trivet_method_name(0), "cg");

    int number = 0;
    for (const char* name = nullptr; (name = trivet_preconditioner_name(number)); ++number) {
        SCOPED_TRACE(name);
        trivet_precond* m = nullptr;
        ASSERT_OK(trivet_options_set(options, "precond", name));
        if (name == std::string("schur")) {
            EXPECT_EQ(trivet_precond_create(c, &a, options, &m), TRIVET_ZERO_PIVOT);
            EXPECT_THAT(trivet_last_error(), testing::HasSubstr("shows no second field"));
            continue;
        }
        ASSERT_OK(trivet_precond_create(c, &a, options, &m));
        ASSERT_OK(trivet_precond_update(m, a.values));
        ASSERT_OK(trivet_precond_apply(m, 0, b.data(), x.data()));
        EXPECT_LT(distance(get(x), ones), distance(ones));
        std::int32_t levels = -1;
        std::int64_t rows = 0, entries = 0;
        ASSERT_OK(trivet_precond_levels(m, &levels, 1, &rows, &entries));
        const bool multigrid = name == std::string("amg");
        EXPECT_EQ(levels > 1 && rows == a.rows && entries == a.nnz, multigrid);
        EXPECT_EQ(std::string(trivet_precond_report(m)).find("complexity") != std::string::npos, multigrid);

        trivet_solver* s = nullptr;
        trivet_solve_result result{};
        ASSERT_OK(trivet_options_set(options, "precond", "auto"));
        ASSERT_OK(trivet_options_set_precond(options, m));
        ASSERT_OK(trivet_solver_create(c, &a, options, &s));
        ASSERT_OK(trivet_options_set_precond(options, nullptr));
        trivet_precond_destroy(m);
        ASSERT_OK(trivet_solver_solve(s, b.data(), x.data(), &result));
        EXPECT_EQ(result.strategy.preconditioner, TRIVET_CALLABLE);
        EXPECT_LT(distance(get(x), ones), 1e-7);
        EXPECT_EQ(result.history[result.history_count - 1], result.relative_residual);
        EXPECT_EQ(result.note_count, 0);
        trivet_solver_destroy(s);
    }
    EXPECT_EQ(number, std::ssize(preconditioners()));
    trivet_options_destroy(options);
    trivet_context_destroy(c);
}

}  // namespace
}  // namespace trivet::test
