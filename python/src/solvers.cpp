// Krylov and Lanczos, for a matrix or for an operator.
#include "linear_map.hpp"
#include "matrix.hpp"
#include "trivet/eigs.hpp"
#include "trivet/spmv.hpp"
#include "watch.hpp"

namespace trivet::python {
namespace {

using std::int64_t;

linear_map product(const matrix& m) {
    return m.visit([&]<class T, class I>(csr_view<const T, I> a) {
        const auto plan = std::make_shared<spmv_plan<T, I>>(m.ctx, a);
        return linear_map::of<T>(a.rows, [plan](vector_view<const T> x, vector_view<T> y) { plan->multiply(x, y); });
    });
}

/// Python sees only `argument`, an array of its own, so it can neither keep nor spoil the solver's memory.
linear_map callback(const context& ctx, const output& argument, const nb::callable& function) {
    const auto call = [=](const void* x, void* y, int64_t size) {
        expect(static_cast<int64_t>(argument.size()) == size, "the operator has the wrong size");
        ctx.copy(argument.data(), x, argument.nbytes());
        if (on_host(argument)) ctx.synchronize();
        const gil_held gil;
        const auto result = nb::cast<nb::ndarray<nb::ro, nb::c_contig>>(gil.call(function), false);
        expect(result.dtype() == argument.dtype() && result.size() == argument.size(),
               "the operator's result does not fit");
        expect(ctx.is_gpu() || on_host(result), "the operator's result is on a GPU, but the work is on the CPU");
        ctx.copy(y, result.data(), result.nbytes());
        if (on_host(result)) ctx.synchronize();
    };
    return with_scalar(argument.dtype(), [&]<class T>() {
        return linear_map::of<T>(argument.size(),
                                 [call](vector_view<const T> x, vector_view<T> y) { call(x.data, y.data, x.size); });
    });
}

/// Calls body<T>(the operand that the library takes), for a matrix or, if that is null, an operator.
template <class Body>
auto with_operand(const matrix* a, const linear_map* map, Body body) {
    if (a) return a->visit([&]<class T, class I>(csr_view<const T, I> v) { return body.template operator()<T>(v); });
    expect(map != nullptr, "there is no operator");
    return map->visit([&]<class T>(basic_preconditioner<T>& v) { return body.template operator()<T>(v); });
}

solve_result solve_system(const context& ctx, const matrix* a, const linear_map* map, const linear_map* m,
                          const input& b, const output& x, solve_options options,
                          const std::optional<input>& coordinates, const std::optional<input>& near_nullspace,
                          nb::handle listener, nb::handle on_iterate, bool every_time) {
    const auto arrays = attach_arrays(ctx, options.amg, coordinates, near_nullspace);
    watch report(listener, every_time);
    options.progress = [&](int64_t iterations, double residual) {
        report(iterations, residual);
        return true;
    };
    return with_operand(a, map, [&]<class T, class Operand>(Operand& operand) {
        const staged<const T> from(ctx, b);
        const staged<T> to(ctx, x, options.use_guess);
        if (every_time || !on_iterate.is_none())
            options.on_iterate = [&] {
                to.deliver();
                watch(on_iterate, true)();
            };
        solve_result result;
        if (!m)
            result = solve<T>(ctx, operand, from.vector(), to.vector(), options);
        else if constexpr (std::is_abstract_v<Operand>)
            result = solve<T>(ctx, operand, from.vector(), to.vector(), options, &m->as<T>());
        else
            result = solve<T>(ctx, operand, from.vector(), to.vector(), options, m->as<T>());
        to.deliver();
        return result;
    });
}

/// The pairs that missed the tolerance, and whether the search for copies came to its end.
std::tuple<std::vector<int64_t>, bool> find_pairs(const context& ctx, const matrix* a, const linear_map* map,
                                                  int64_t rows, const input& start, const output& values,
                                                  const output& vectors, eigs_options options, nb::handle listener) {
    watch report(listener);
    options.progress = [&](int64_t products, int64_t converged) {
        report(products, converged);
        return true;
    };
    const auto k = static_cast<int64_t>(values.size());
    return with_operand(a, map, [&]<class T, class Operand>(Operand& operand) {
        const staged<const T> first(ctx, start);
        const eigs_result<T> r = [&] {
            if constexpr (std::is_abstract_v<Operand>)
                return eigs<T>(
                    ctx, [&](auto x, auto y) { operand.apply(x, y); }, rows, k, options, first.vector());
            else
                return eigs(ctx, operand, k, options, first.vector());
        }();
        copy_out(ctx, r.values.data(), k, values);
        copy_out(ctx, r.vectors.data(), r.vectors.size(), vectors);
        return std::tuple(r.unconverged, r.complete);
    });
}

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
        .def_rw("run_to_limit", &solve_options::run_to_limit)
        .def_rw("amg", &solve_options::amg);
    nb::class_<solve_result>(m, "SolveResult")
        .def_prop_ro("stop", [](const solve_result& r) { return name_of(r.stop); })
        .def_ro("iterations", &solve_result::iterations)
        .def_ro("relative_residual", &solve_result::relative_residual)
        .def_ro("scaled_residual", &solve_result::scaled_residual)
        .def_ro("history", &solve_result::history)
        .def_prop_ro("strategy", strategy_of)
        .def_ro("hierarchy", &solve_result::hierarchy)
        .def_ro("factors", &solve_result::factors)
        .def_ro("notes", &solve_result::notes);
}

}  // namespace

void bind_solvers(nb::module_& m) {
    using namespace nb::literals;
    bind_solve_types(m);
    nb::enum_<spectrum_end>(m, "End")
        .value("LA", spectrum_end::largest)
        .value("SA", spectrum_end::smallest)
        .value("LM", spectrum_end::magnitude);
    nb::class_<eigs_options>(m, "EigsOptions")
        .def(nb::init<>())
        .def_rw("which", &eigs_options::which)
        .def_rw("tolerance", &eigs_options::tolerance)
        .def_rw("basis", &eigs_options::basis)
        .def_rw("max_restarts", &eigs_options::max_restarts);
    m.def("product", product, without_gil());
    m.def("callback", callback);
    m.def("solve", solve_system, "context"_a, "matrix"_a.none(), "operator"_a.none(), "m"_a.none(), "b"_a, "x"_a,
          "options"_a, "coordinates"_a.none(), "near_nullspace"_a.none(), "listener"_a.none(), "on_iterate"_a.none(),
          "every_time"_a, without_gil());
    m.def("eigs", find_pairs, "context"_a, "matrix"_a.none(), "operator"_a.none(), "rows"_a, "start"_a, "values"_a,
          "vectors"_a, "options"_a, "listener"_a.none(), without_gil());
}

}  // namespace trivet::python
