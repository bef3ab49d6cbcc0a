// Krylov and Lanczos, for a matrix or for an operator.
#include "matrix.hpp"
#include "trivet/eigs.hpp"
#include "trivet/spmv.hpp"
#include "watch.hpp"

namespace trivet::python {
namespace {

using std::int64_t;

template <class T, class I>
struct product final : linear_map {
    spmv_plan<T, I> plan;

    product(const context& ctx, csr_view<const T, I> a) : linear_map(nb::dtype<T>()), plan(ctx, a) {}
    void multiply(const void* x, void* y, int64_t size) override {
        plan.multiply({static_cast<const T*>(x), size}, {static_cast<T*>(y), size});
    }
};

linear_map* make_product(const matrix& m) {
    return m.visit(
        [&]<class T, class I>(csr_view<const T, I> a) -> linear_map* { return new product<T, I>(m.ctx, a); });
}

/// Python sees only `argument`, an array of its own, so it can neither keep nor spoil the solver's memory.
struct callback final : linear_map {
    context ctx;
    output argument;
    nb::callable function;

    callback(context c, output x, nb::callable f)
        : linear_map(x.dtype()), ctx(std::move(c)), argument(std::move(x)), function(std::move(f)) {}
    void multiply(const void* x, void* y, int64_t size) override {
        expect(static_cast<int64_t>(argument.size()) == size, "the operator has the wrong size");
        ctx.copy(argument.data(), x, argument.nbytes());
        if (on_host(argument)) ctx.synchronize();
        const nb::gil_scoped_acquire gil;
        const auto result = nb::cast<nb::ndarray<nb::ro, nb::c_contig>>(function(), false);
        expect(result.dtype() == type && result.size() == argument.size(), "the operator's result does not fit");
        expect(ctx.is_gpu() || on_host(result), "the operator's result is on a GPU, but the work is on the CPU");
        ctx.copy(y, result.data(), result.nbytes());
        if (on_host(result)) ctx.synchronize();
    }
};

template <class T>
linear_operator<T> operator_of(linear_map* map) {
    if (!map) return {};
    expect(map->type == nb::dtype<T>(), "an operator has another type than the vectors");
    return [map](vector_view<const T> x, vector_view<T> y) { map->multiply(x.data, y.data, x.size); };
}

/// Calls body<T>(the operand that the library takes), for a matrix or, if that is null, an operator.
template <class Body>
auto with_operand(const matrix* a, linear_map* map, Body body) {
    if (a) return a->visit([&]<class T, class I>(csr_view<const T, I> v) { return body.template operator()<T>(v); });
    expect(map != nullptr, "there is no operator");
    return with_scalar(map->type, [&]<class T>() { return body.template operator()<T>(operator_of<T>(map)); });
}

solve_result solve_system(const context& ctx, const matrix* a, linear_map* map, linear_map* m, const input& b,
                          const output& x, solve_options options, nb::handle listener, nb::handle on_iterate,
                          bool every_time) {
    watch report(listener, every_time);
    options.progress = [&](int64_t iterations, double residual) { return report(iterations, residual), true; };
    return with_operand(a, map, [&]<class T>(const auto& operand) {
        const staged<const T> from(ctx, b);
        const staged<T> to(ctx, x, options.use_guess);
        if (every_time || !on_iterate.is_none()) options.on_iterate = [&] { to.deliver(), watch(on_iterate, true)(); };
        solve_result result = solve<T>(ctx, operand, from.vector(), to.vector(), options, operator_of<T>(m));
        to.deliver();
        return result;
    });
}

/// The pairs that missed the tolerance, and whether the search for copies came to its end.
std::tuple<std::vector<int64_t>, bool> find_pairs(const context& ctx, const matrix* a, linear_map* map, int64_t rows,
                                                  const input& start, const output& values, const output& vectors,
                                                  eigs_options options, nb::handle listener) {
    watch report(listener);
    options.progress = [&](int64_t products, int64_t converged) { return report(products, converged), true; };
    const auto k = static_cast<int64_t>(values.size());
    return with_operand(a, map, [&]<class T, class Operand>(const Operand& operand) {
        const staged<const T> first(ctx, start);
        const eigs_result<T> r = [&] {
            if constexpr (std::is_same_v<Operand, linear_operator<T>>)
                return eigs<T>(ctx, operand, rows, k, options, first.vector());
            else
                return eigs(ctx, operand, k, options, first.vector());
        }();
        copy_out(ctx, r.values.data(), k, values);
        copy_out(ctx, r.vectors.data(), r.vectors.size(), vectors);
        return std::tuple(r.unconverged, r.complete);
    });
}

/// The values up to `last`, under the library's own names.
template <class Enum>
void bind_names(nb::module_& m, const char* name, Enum last) {
    nb::enum_<Enum> names(m, name);
    for (int k = 0; k <= static_cast<int>(last); ++k) names.value(name_of(static_cast<Enum>(k)), static_cast<Enum>(k));
}

void bind_solve_types(nb::module_& m) {
    bind_names(m, "Method", krylov::bicgstab);
    bind_names(m, "Precond", preconditioner::callable);
    bind_names(m, "Ordering", ordering::multicolour);
    bind_names(m, "Form", factor_form::eisenstat);
    nb::class_<solve_strategy>(m, "Strategy")
        .def(nb::init<krylov, preconditioner, ordering, factor_form>())
        .def_ro("method", &solve_strategy::method)
        .def_ro("precond", &solve_strategy::precond)
        .def_ro("order", &solve_strategy::order)
        .def_ro("form", &solve_strategy::form);
    nb::class_<solve_options>(m, "SolveOptions")
        .def(nb::init<>())
        .def_rw("strategy", &solve_options::strategy)
        .def_rw("rtol", &solve_options::rtol)
        .def_rw("atol", &solve_options::atol)
        .def_rw("max_iterations", &solve_options::max_iterations)
        .def_rw("restart", &solve_options::restart)
        .def_rw("use_guess", &solve_options::use_guess)
        .def_rw("sweeps", &solve_options::sweeps)
        .def_rw("single_precision_factors", &solve_options::single_precision_factors)
        .def_rw("shift", &solve_options::shift);
    nb::class_<solve_result>(m, "SolveResult")
        .def_prop_ro("stop", [](const solve_result& r) { return name_of(r.stop); })
        .def_ro("iterations", &solve_result::iterations)
        .def_ro("relative_residual", &solve_result::relative_residual)
        .def_ro("history", &solve_result::history)
        .def_ro("strategy", &solve_result::strategy)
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
    m.def("product", make_product, without_gil());
    m.def("callback", [](const context& ctx, const output& argument, const nb::callable& function) -> linear_map* {
        return new callback(ctx, argument, function);
    });
    m.def("solve", solve_system, "context"_a, "matrix"_a.none(), "operator"_a.none(), "m"_a.none(), "b"_a, "x"_a,
          "options"_a, "listener"_a.none(), "on_iterate"_a.none(), "every_time"_a, without_gil());
    m.def("eigs", find_pairs, "context"_a, "matrix"_a.none(), "operator"_a.none(), "rows"_a, "start"_a, "values"_a,
          "vectors"_a, "options"_a, "listener"_a.none(), without_gil());
}

}  // namespace trivet::python
