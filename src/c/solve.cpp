// Incomplete factors and the Krylov solvers.
#include <algorithm>

#include "c/any_plan.hpp"
#include "c/handles.hpp"

struct trivet_factor : trivet::c::any_plan<trivet::incomplete_factor> {
    using any_plan::any_plan;
};
struct trivet_solver : trivet::c::any_plan<trivet::solver> {
    using any_plan::any_plan;
    trivet_solve_options options{};
    /// The preconditioner that it borrows, if any.
    std::shared_ptr<void> kept;
    trivet::solve_result latest;
};

namespace trivet::c {
namespace {

constexpr arguments factoring{"incomplete_factor"}, solving{"solve"};

trivet_factor_report translate(const factor_report& r) {
    return {r.shift, r.bad_pivot.value_or(-1), r.missing_diagonal.value_or(-1), r.usable, r.sweeps_diverge};
}

solve_options translate(const trivet_solve_options& given) {
    const trivet_strategy& s = given.strategy;
    solve_options o{
        .strategy = {solving.option(s.method, krylov_methods().back(), "trivet_method"),
                     solving.option(s.preconditioner, std::max(preconditioner::callable, preconditioners().back()),
                                    "trivet_preconditioner"),
                     solving.option(s.ordering, ordering::multicolour, "trivet_ordering"),
                     solving.option(s.form, factor_form::eisenstat, "trivet_factor_form")},
        .atol = given.atol,
        .restart = given.restart,
        .use_guess = given.use_guess != 0,
        .sweeps = given.sweeps,
        .single_precision_factors = given.single_precision_factors != 0,
        .shift = given.shift != 0};
    if (!(given.rtol < 0)) o.rtol = given.rtol;
    if (given.max_iterations >= 0) o.max_iterations = given.max_iterations;
    if (given.progress)
        o.progress = [given](std::int64_t iterations, double residual) {
            return given.progress(given.progress_data, iterations, residual) == 0;
        };
    return o;
}

trivet_solve_result translate(const solve_result& r, const trivet_solve_options& given) {
    if (given.history)
        std::copy_n(r.history.begin(), std::min(given.history_room, std::ssize(r.history)), given.history);
    const auto number = [](auto value) { return static_cast<std::int32_t>(value); };
    const solve_strategy& s = r.strategy;
    return {number(r.stop),
            r.iterations,
            r.relative_residual,
            {number(s.method), number(s.precond), number(s.order), number(s.form)},
            translate(r.factors)};
}

std::unique_ptr<trivet_solver> make_solver(trivet_context* ctx, const trivet_csr* a,
                                           const trivet_solve_options* options) {
    const trivet_solve_options given = options ? *options : trivet_solve_defaults();
    auto made = std::make_unique<trivet_solver>(solving, ctx, a, translate(given), any_operator{given.m});
    made->options = given;
    return made;
}

void solve_with(trivet_solver& s, const void* b, void* x, trivet_solve_result* result) {
    trivet_solve_result& out = solving.at(result, "result");
    s.visit([&]<class T>(auto& plan) { s.latest = plan.solve(s.input<T>(b), s.output<T>(x)); });
    out = translate(s.latest, s.options);
}

}  // namespace

extern "C" {

trivet_status trivet_factor_create(trivet_context* ctx, const trivet_csr* a, trivet_preconditioner kind,
                                   const trivet_factor_options* options, trivet_factor** factor) {
    return guard([&] {
        trivet_factor*& result = factoring.at(factor, "factor");
        require(kind == TRIVET_ILU0 || kind == TRIVET_IC0, factoring.routine, "{} is not TRIVET_ILU0 or TRIVET_IC0",
                kind);
        const trivet_factor_options o = options ? *options : trivet_factor_options{};
        result = new trivet_factor(factoring, ctx, a, kind == TRIVET_IC0 ? factor_kind::ic0 : factor_kind::ilu0,
                                   factor_options{o.sweeps, o.single_precision != 0, o.never_shift == 0});
    });
}

trivet_status trivet_factor_update(trivet_factor* factor, const void* values) {
    return guard([&] { factoring.at(factor, "factor").update(values); });
}

trivet_status trivet_factor_apply(trivet_factor* factor, trivet_op op, const void* b, void* x) {
    return guard([&] {
        trivet_factor& f = factoring.at(factor, "factor");
        f.visit([&]<class T>(auto& plan) { plan.apply(f.input<T>(b), f.output<T>(x), factoring.operation(op)); });
    });
}

trivet_status trivet_factor_get(trivet_factor* factor, trivet_factor_report* report, trivet_csr* factors) {
    return guard([&] {
        trivet_factor& f = factoring.at(factor, "factor");
        f.visit([&]<class T>(auto& plan) {
            if (report) *report = translate(plan.report());
            if (factors) *factors = lend(f.shape, plan.factors());
        });
    });
}

void trivet_factor_destroy(trivet_factor* factor) { delete factor; }

trivet_solve_options trivet_solve_defaults(void) {
    const solve_options o;
    return {{}, -1,      o.atol,  -1,      o.restart, o.use_guess, o.sweeps, o.single_precision_factors, o.shift,
            {}, nullptr, nullptr, nullptr, 0};
}

trivet_status trivet_solve(trivet_context* ctx, const trivet_csr* a, const void* b, void* x,
                           const trivet_solve_options* options, trivet_solve_result* result) {
    return guard([&] { solve_with(*make_solver(ctx, a, options), b, x, result); });
}

trivet_status trivet_solve_operator(trivet_context* ctx, trivet_scalar_type type, int64_t rows, trivet_operator a,
                                    const void* b, void* x, const trivet_solve_options* options,
                                    trivet_solve_result* result) {
    return guard([&] {
        trivet_solve_result& out = solving.at(result, "result");
        const trivet_solve_options given = options ? *options : trivet_solve_defaults();
        solving.with_scalar(type, [&]<class T>() {
            out = translate(solve<T>(solving.on(ctx), any_operator{a}.of<T>(), {static_cast<const T*>(b), rows},
                                     {static_cast<T*>(x), rows}, translate(given), any_operator{given.m}.of<T>()),
                            given);
        });
    });
}

trivet_status trivet_solver_create(trivet_context* ctx, const trivet_csr* a, const trivet_solve_options* options,
                                   trivet_solver** solver) {
    return guard([&] {
        trivet_solver*& result = solving.at(solver, "solver");
        result = make_solver(ctx, a, options).release();
    });
}

trivet_status trivet_solver_create_with(trivet_context* ctx, const trivet_csr* a, const trivet_options* options,
                                        trivet_solver** solver) {
    return guard([&] {
        trivet_solver*& result = solving.at(solver, "solver");
        const trivet_options given = options ? *options : trivet_options{};
        if (given.precond.held)
            solving.same_type(given.precond.type, solving.at(a, "A").scalar_type, "the preconditioner");
        result = given.precond.held ? new trivet_solver(solving, ctx, a, given.value, given.precond)
                                    : new trivet_solver(solving, ctx, a, given.value, given.function);
        result->kept = given.precond.held;
    });
}

const char* trivet_solver_note(const trivet_solver* solver, int32_t number) {
    const bool exists = solver && number >= 0 && number < std::ssize(solver->latest.notes);
    return exists ? solver->latest.notes[number].c_str() : nullptr;
}

const double* trivet_solver_history(const trivet_solver* solver, int64_t* count) {
    if (count) *count = solver ? std::ssize(solver->latest.history) : 0;
    return solver ? solver->latest.history.data() : nullptr;
}

trivet_status trivet_solver_update(trivet_solver* solver, const void* values) {
    return guard([&] { solving.at(solver, "solver").update(values); });
}

trivet_status trivet_solver_solve(trivet_solver* solver, const void* b, void* x, trivet_solve_result* result) {
    return guard([&] { solve_with(solving.at(solver, "solver"), b, x, result); });
}

trivet_status trivet_solver_solve_many(trivet_solver* solver, const trivet_dense* b, const trivet_dense* x,
                                       trivet_solve_result* results) {
    return guard([&] {
        trivet_solver& s = solving.at(solver, "solver");
        require(results || solving.at(b, "b").cols == 0, solving.routine, "results is a null pointer");
        s.visit([&]<class T>(auto& plan) {
            const std::vector<solve_result> found = plan.solve_columns(
                solving.dense<const T>(b, s.shape.scalar_type, "b"), solving.dense<T>(x, s.shape.scalar_type, "x"));
            if (found.empty()) return;
            for (std::size_t j = 0; j < found.size(); ++j) results[j] = translate(found[j], {});
            s.latest = *std::find_if_not(found.begin(), found.end() - 1, std::mem_fn(&solve_result::converged));
            translate(s.latest, s.options);
        });
    });
}

void trivet_solver_destroy(trivet_solver* solver) { delete solver; }

}  // extern "C"
}  // namespace trivet::c
