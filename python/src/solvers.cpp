// Linear systems, for a matrix or for an operator.
#include "linear_map.hpp"
#include "matrix.hpp"
#include "watch.hpp"

namespace trivet::python {
namespace {

using std::int64_t;
using results = std::vector<solve_result>;
using arrays = std::tuple<std::optional<input>, std::optional<input>, std::optional<input>, std::optional<input>,
                          std::optional<matrix>>;

/// The coordinates, the near-null space, the null space, and the fields and the matrix of schur.
[[nodiscard]] auto attach(const context& ctx, solve_options& options, const arrays& given) {
    auto owners = attach_arrays(ctx, options.amg, std::get<0>(given), std::get<1>(given));
    options.nullspace = view_of(ctx, std::get<2>(given), owners);
    attach_fields(ctx, options.schur, std::get<3>(given), std::get<4>(given), owners);
    return owners;
}

results solve_system(const context& ctx, const matrix* a, const linear_map* map, const linear_map* m, const input& b,
                     const output& x, solve_options options, const arrays& given, nb::handle listener,
                     nb::handle on_iterate, bool every_time) {
    const auto owners = attach(ctx, options, given);
    watch report(listener, every_time);
    options.progress = [&](int64_t iterations, double residual) {
        report(iterations, residual);
        return true;
    };
    return with_scalar(b.dtype(), [&]<class T>() {
        const staged<const T> from(ctx, b);
        const staged<T> to(ctx, x, options.use_guess);
        if (every_time || !on_iterate.is_none())
            options.on_iterate = [&] {
                to.deliver();
                watch(on_iterate, true)();
            };
        basic_preconditioner<T>* inverse = m ? &m->as<T>() : nullptr;
        results found;
        if (a)
            a->visit_as<T>(
                [&](auto v) { found = solve_columns(ctx, v, from.matrix(), to.matrix(), options, inverse); });
        for (int64_t j = 0; map && j < from.matrix().cols; ++j)
            found.push_back(
                solve<T>(ctx, map->as<T>(), from.matrix().column(j), to.matrix().column(j), options, inverse));
        to.deliver();
        return found;
    });
}

/// The preconditioner and the listener belong to one call, so the solver is given functions that look them up.
class kept_solver {
public:
    kept_solver(const matrix& a, solve_options options, const arrays& given, bool has_m) {
        const auto owners = attach(a.ctx, options, given);
        options.progress = [call = call_](int64_t iterations, double residual) {
            call->report(iterations, residual);
            return true;
        };
        a.visit([&]<class T, class I>(csr_view<const T, I> v) {
            if (has_m)
                m_ = linear_map::of<T>(
                    v.rows, [call = call_](auto x, auto y) { call->m->template as<T>().apply(x, y); },
                    [call = call_](auto x, auto y) { call->m->template as<T>().apply_adjoint(x, y); });
            const auto plan = has_m ? std::make_shared<solver<T, I>>(a.ctx, v, options, m_.as<T>())
                                    : std::make_shared<solver<T, I>>(a.ctx, v, options);
            update_ = [plan](const matrix& other) { plan->update(other.values<T, I>()); };
            solve_ = [plan, ctx = a.ctx](const input& b, const output& x, bool guessed, bool adjoint,
                                         std::optional<double> rtol) {
                plan->set_rtol(rtol);
                plan->set_use_guess(guessed);
                const staged<const T> from(ctx, b);
                const staged<T> to(ctx, x, guessed);
                results found = plan->solve_columns(from.matrix(), to.matrix(), adjoint);
                to.deliver();
                return found;
            };
        });
    }

    void update(const matrix& a) const { update_(a); }
    results solve(const linear_map* m, const input& b, const output& x, bool guessed, bool adjoint,
                  std::optional<double> rtol, nb::handle listener) const {
        *call_ = {m, watch(listener)};
        return solve_(b, x, guessed, adjoint, rtol);
    }

private:
    struct call {
        const linear_map* m = nullptr;
        watch report{nb::handle(Py_None)};
    };
    std::shared_ptr<call> call_ = std::make_shared<call>();
    linear_map m_;
    std::function<void(const matrix&)> update_;
    std::function<results(const input&, const output&, bool, bool, std::optional<double>)> solve_;
};

auto strategy_of(const solve_result& r) {
    return std::tuple(name_of(r.strategy.method), name_of(r.strategy.precond), name_of(r.strategy.order),
                      name_of(r.strategy.form));
}

void bind_solve_types(nb::module_& m) {
    nb::class_<solve_options>(m, "SolveOptions")
        .def(nb::init<>())
        .def("set",
             [](solve_options& o, const std::string& name, const std::string& text) { set_option(o, name, text); })
        .def_rw("rtol", &solve_options::rtol)
        .def_rw("atol", &solve_options::atol)
        .def_rw("max_iterations", &solve_options::max_iterations)
        .def_rw("restart", &solve_options::restart)
        .def_rw("use_guess", &solve_options::use_guess)
        .def_rw("sweeps", &solve_options::sweeps)
        .def_rw("single_precision_factors", &solve_options::single_precision_factors)
        .def_rw("shift", &solve_options::shift)
        .def_rw("check_scaled_residual", &solve_options::check_scaled_residual)
        .def_rw("repeatable", &solve_options::repeatable)
        .def_rw("run_to_limit", &solve_options::run_to_limit)
        .def_rw("amg", &solve_options::amg)
        .def_rw("schur", &solve_options::schur)
        .def_rw("lu", &solve_options::lu);
    nb::class_<solve_result>(m, "SolveResult")
        .def_prop_ro("stop", [](const solve_result& r) { return name_of(r.stop); })
        .def_ro("iterations", &solve_result::iterations)
        .def_ro("relative_residual", &solve_result::relative_residual)
        .def_ro("scaled_residual", &solve_result::scaled_residual)
        .def_ro("error_estimate", &solve_result::error_estimate)
        .def_ro("history", &solve_result::history)
        .def_prop_ro("strategy", strategy_of)
        .def_ro("hierarchy", &solve_result::hierarchy)
        .def_ro("factors", &solve_result::factors)
        .def_ro("lu", &solve_result::lu)
        .def_ro("notes", &solve_result::notes);
}

}  // namespace

void bind_solvers(nb::module_& m) {
    using namespace nb::literals;
    bind_solve_types(m);
    m.def("solve", solve_system, "context"_a, "matrix"_a.none(), "operator"_a.none(), "m"_a.none(), "b"_a, "x"_a,
          "options"_a, "arrays"_a, "listener"_a.none(), "on_iterate"_a.none(), "every_time"_a, without_gil());
    nb::class_<kept_solver>(m, "Solver")
        .def_static(
            "analyse",
            [](const matrix& a, const solve_options& options, const arrays& given, bool has_m) {
                return kept_solver(a, options, given, has_m);
            },
            without_gil())
        .def("update", &kept_solver::update, without_gil())
        .def("solve", &kept_solver::solve, "m"_a.none(), "b"_a, "x"_a, "guessed"_a, "adjoint"_a, "rtol"_a.none(),
             "listener"_a.none(), without_gil());
}

}  // namespace trivet::python
