// The solution of A x = b.
#include "api/callable.hpp"
#include "c/any_plan.hpp"
#include "c/handles.hpp"
#include "c/verdicts.hpp"

struct trivet_solver : trivet::c::any_plan<trivet::solver> {
    using any_plan::any_plan;
    /// The preconditioner that it borrows, if any.
    std::shared_ptr<void> kept;
    trivet::c::verdicts latest;
};

namespace trivet::c {
namespace {

constexpr arguments args{"solve"};

trivet_options options_for(const trivet_options* options, trivet_scalar_type type) {
    if (options && options->precond.held) args.same_type(options->precond.type, type, "the preconditioner");
    return options ? *options : trivet_options{};
}

/// Calls solve(b, x, the settings, the caller's preconditioner or null). The context keeps the verdict.
template <class T, class Solve>
void solve_once(trivet_context& ctx, std::int64_t rows, const void* b, void* x, const trivet_options& given,
                trivet_solve_result& result, Solve solve) {
    callable<T> function(given.function.of<T>(), rows);
    solve_result found = solve(vector_view(static_cast<const T*>(b), rows), vector_view(static_cast<T*>(x), rows),
                               given.value, given.precond.held ? &given.precond.of<T>() : function.or_null());
    if (!ctx.latest) ctx.latest = std::make_shared<verdicts>();
    ctx.latest->deliver({std::move(found)}, &result);
}

}  // namespace

extern "C" {

trivet_status trivet_solve(trivet_context* ctx, const trivet_csr* a, const void* b, void* x,
                           const trivet_options* options, trivet_solve_result* result) {
    return guard([&] {
        const context& on = args.on(ctx);
        args.with_types(args.at(a, "A"), [&]<class T, class I>() {
            const auto matrix = view_of<const T, I>(*a);
            solve_once<T>(*ctx, a->rows, b, x, options_for(options, a->scalar_type), args.at(result, "result"),
                          [&](auto from, auto to, const solve_options& o, basic_preconditioner<T>* m) {
                              return m ? solve(on, matrix, from, to, o, *m) : solve(on, matrix, from, to, o);
                          });
        });
    });
}

trivet_status trivet_solve_operator(trivet_context* ctx, trivet_scalar_type type, int64_t rows, trivet_operator a,
                                    const void* b, void* x, const trivet_options* options,
                                    trivet_solve_result* result) {
    return guard([&] {
        const context& on = args.on(ctx);
        require(a.apply, args.routine, "A's function is a null pointer");
        args.with_scalar(type, [&]<class T>() {
            callable<T> product(any_operator{a}.of<T>(), rows);
            solve_once<T>(*ctx, rows, b, x, options_for(options, type), args.at(result, "result"),
                          [&](auto from, auto to, const solve_options& o, basic_preconditioner<T>* m) {
                              return solve<T>(on, product, from, to, o, m);
                          });
        });
    });
}

trivet_status trivet_solver_create(trivet_context* ctx, const trivet_csr* a, const trivet_options* options,
                                   trivet_solver** solver) {
    return guard([&] {
        trivet_solver*& result = args.at(solver, "solver");
        const trivet_options given = options_for(options, args.at(a, "A").scalar_type);
        result = given.precond.held ? new trivet_solver(args, ctx, a, given.value, given.precond)
                                    : new trivet_solver(args, ctx, a, given.value, given.function);
        result->kept = given.precond.held;
    });
}

trivet_status trivet_solver_update(trivet_solver* solver, const void* values) {
    return guard([&] { args.at(solver, "solver").update(values); });
}

trivet_status trivet_solver_set_rtol(trivet_solver* solver, double rtol) {
    return guard([&] { args.at(solver, "solver").visit([&]<class T>(auto& plan) { plan.set_rtol(rtol); }); });
}

trivet_status trivet_solver_solve(trivet_solver* solver, const void* b, void* x, trivet_solve_result* result) {
    return guard([&] {
        trivet_solver& s = args.at(solver, "solver");
        trivet_solve_result& out = args.at(result, "result");
        s.visit([&]<class T>(auto& plan) { s.latest.deliver({plan.solve(s.input<T>(b), s.output<T>(x))}, &out); });
    });
}

trivet_status trivet_solver_solve_many(trivet_solver* solver, const trivet_dense* b, const trivet_dense* x,
                                       trivet_solve_result* results) {
    return guard([&] {
        trivet_solver& s = args.at(solver, "solver");
        require(results || args.at(b, "b").cols == 0, args.routine, "results is a null pointer");
        s.visit([&]<class T>(auto& plan) {
            const trivet_scalar_type type = s.shape.scalar_type;
            s.latest.deliver(plan.solve_columns(args.dense<const T>(b, type, "b"), args.dense<T>(x, type, "x")),
                             results);
        });
    });
}

void trivet_solver_destroy(trivet_solver* solver) { delete solver; }

}  // extern "C"
}  // namespace trivet::c
