// Eigenpairs of sparse matrices, pencils and operators.
#include "io/host_matrix.hpp"
#include "operand.hpp"
#include "trivet/general_eigs.hpp"

namespace trivet::python {
namespace {

using std::int64_t;

template <class T>
std::shared_ptr<basic_operator<T>> operator_of(const operand& given) {
    const std::optional<matrix>& stored = std::get<0>(given);
    std::shared_ptr<basic_operator<T>> made;
    if (stored) stored->visit_as<T>([&](auto v) { made = make_operator(stored->ctx, v); });
    if (const auto& map = std::get<1>(given)) made.reset(&map->template as<T>(), [](auto* /*borrowed*/) {});
    return made;
}

template <class Result>
verdict deliver(const context& ctx, const Result& r, const output& values, const output& vectors) {
    copy_out(ctx, r.values.data(), r.values.size(), values);
    copy_out(ctx, r.vectors.data(), r.vectors.size(), vectors);
    return {r.unconverged, r.complete, r.notes};
}

verdict find_pairs(const context& ctx, const operand& a, const operand& m, const operand& inverse,
                   std::optional<double> sigma, spectral_transform transform, const input& start, const output& values,
                   const output& vectors, eigs_options options, nb::handle listener) {
    options.progress = reporting_to(listener);
    const auto k = static_cast<int64_t>(values.size());
    return with_scalar(vectors.dtype(), [&]<class T>() {
        const staged<const T> first(ctx, start);
        const auto mass = operator_of<T>(m), given = operator_of<T>(inverse);
        std::optional<eigs_result<T>> found;
        if (const auto& stored = std::get<0>(a); stored && !mass && !sigma) {
            stored->template visit_as<T>([&](auto v) { found = eigs(ctx, v, k, options, first.vector()); });
        } else if (const auto map = operator_of<T>(a); !mass && !sigma) {
            found = eigs<T>(
                ctx, [&](auto x, auto y) { map->apply(x, y); }, map->rows(), k, options, first.vector());
        } else {
            found = eigs<T>(ctx, eigenproblem<T>{*map, mass.get(), sigma, transform, given.get()}, k, options,
                            first.vector());
        }
        return deliver(ctx, found.value(), values, vectors);
    });
}

verdict find_general_pairs(const context& ctx, const operand& a, const operand& m, const operand& inverse,
                           std::optional<std::complex<double>> sigma, inverse_part part, const input& start,
                           const output& values, const output& vectors, general_eigs_options options,
                           nb::handle listener) {
    options.progress = reporting_to(listener);
    return with_scalar(start.dtype(), [&]<class T>() {
        const staged<const T> first(ctx, start);
        const auto map = operator_of<T>(a), mass = operator_of<T>(m), given = operator_of<T>(inverse);
        general_eigenproblem<T> problem{*map, mass.get(), {}, given.get(), part};
        if (sigma) problem.sigma = io::narrow<T>(*sigma);
        const auto k = static_cast<int64_t>(values.size());
        return deliver(ctx, general_eigs<T>(ctx, problem, k, options, first.vector()), values, vectors);
    });
}

/// Their number is known only now, so the caller makes room for them, and then has them delivered.
struct found_modes {
    int64_t count;
    const char* route;
    std::optional<double> counted_below;
    std::function<verdict(const output& values, const output& vectors)> hand_over;
};

found_modes find_modes(const matrix& stiffness, const matrix* mass, int64_t count, const solve_options& settings,
                       std::optional<std::tuple<double, double>> between, const std::optional<input>& coordinates,
                       const std::optional<input>& near_nullspace, nb::handle listener) {
    const context ctx = stiffness.ctx;
    modes_options options{settings.rtol, settings.amg, settings.lu, settings.strategy.precond, reporting_to(listener)};
    if (between) options.between = std::make_from_tuple<std::pair<double, double>>(*between);
    const auto owners = attach_arrays(ctx, options.amg, coordinates, near_nullspace);
    return stiffness.visit([&]<class T, class I>(csr_view<const T, I> k) {
        const auto m = mass ? std::optional(std::get<csr_view<const T, I>>(mass->view)) : std::nullopt;
        const auto r = std::make_shared<eigs_result<T>>(modes(ctx, k, m, count, options));
        return found_modes{std::ssize(r->values), name_of(r->route), r->counted_below,
                           [=](const output& values, const output& rows) { return deliver(ctx, *r, values, rows); }};
    });
}

/// Returns the values and the residuals after each iteration.
auto run_lobpcg(const context& ctx, const operand& a, const operand& b, const operand& m, const input& start,
                const std::optional<input>& constraints, bool largest, double tolerance, std::optional<double> loosest,
                int64_t limit, const output& values, const output& vectors, nb::handle listener) {
    std::vector<std::vector<double>> ritz_values, residuals;
    watch report(listener);
    const verdict found = with_scalar(vectors.dtype(), [&]<class T>() {
        const auto mass = operator_of<T>(b), preconditioner = operator_of<T>(m);
        const staged<const T> first(ctx, start), fixed(ctx, constraints.value_or(start));
        const auto progress = [&](const lobpcg_progress& now) {
            ritz_values.emplace_back(now.values.begin(), now.values.end());
            residuals.emplace_back(now.residuals.begin(), now.residuals.end());
            report(now.iterations, now.converged);
            return true;
        };
        const lobpcg_options<T> options{largest,
                                        0,
                                        tolerance,
                                        limit,
                                        mass.get(),
                                        preconditioner.get(),
                                        constraints ? fixed.matrix() : matrix_view<const T>{},
                                        progress,
                                        loosest};
        return deliver(ctx, lobpcg<T>(ctx, *operator_of<T>(a), first.matrix(), options), values, vectors);
    });
    return std::tuple(std::get<0>(found), ritz_values, residuals);
}

}  // namespace

void bind_eigen(nb::module_& m) {
    using namespace nb::literals;
    nb::enum_<spectrum_end>(m, "End")
        .value("LA", spectrum_end::largest)
        .value("SA", spectrum_end::smallest)
        .value("LM", spectrum_end::magnitude)
        .value("SM", spectrum_end::smallest_magnitude)
        .value("BE", spectrum_end::both_ends);
    nb::enum_<spectral_transform>(m, "Transform")
        .value("normal", spectral_transform::normal)
        .value("buckling", spectral_transform::buckling)
        .value("cayley", spectral_transform::cayley);
    nb::class_<eigs_options>(m, "EigsOptions")
        .def(nb::init<>())
        .def_rw("which", &eigs_options::which)
        .def_rw("tolerance", &eigs_options::tolerance)
        .def_rw("basis", &eigs_options::basis)
        .def_rw("max_restarts", &eigs_options::max_restarts);
    m.def("eigs", find_pairs, "context"_a, "a"_a, "m"_a, "inverse"_a, "sigma"_a.none(), "transform"_a, "start"_a,
          "values"_a, "vectors"_a, "options"_a, "listener"_a.none(), without_gil());
    nb::enum_<plane_end>(m, "PlaneEnd")
        .value("LM", plane_end::largest_magnitude)
        .value("SM", plane_end::smallest_magnitude)
        .value("LR", plane_end::largest_real)
        .value("SR", plane_end::smallest_real)
        .value("LI", plane_end::largest_imaginary)
        .value("SI", plane_end::smallest_imaginary);
    nb::enum_<inverse_part>(m, "InversePart")
        .value("whole", inverse_part::whole)
        .value("r", inverse_part::real)
        .value("i", inverse_part::imaginary);
    nb::class_<general_eigs_options>(m, "GeneralEigsOptions")
        .def(nb::init<>())
        .def_rw("which", &general_eigs_options::which)
        .def_rw("tolerance", &general_eigs_options::tolerance)
        .def_rw("basis", &general_eigs_options::basis)
        .def_rw("max_restarts", &general_eigs_options::max_restarts);
    m.def("general_eigs", find_general_pairs, "context"_a, "a"_a, "m"_a, "inverse"_a, "sigma"_a.none(), "part"_a,
          "start"_a, "values"_a, "vectors"_a, "options"_a, "listener"_a.none(), without_gil());
    nb::class_<found_modes>(m, "FoundModes")
        .def_ro("count", &found_modes::count)
        .def_ro("route", &found_modes::route)
        .def_ro("counted_below", &found_modes::counted_below)
        .def(
            "deliver", [](const found_modes& f, const output& w, const output& v) { return f.hand_over(w, v); },
            without_gil());
    m.def("modes", find_modes, "stiffness"_a, "mass"_a.none(), "k"_a, "options"_a, "between"_a.none(),
          "coordinates"_a.none(), "near_nullspace"_a.none(), "listener"_a.none(), without_gil());
    m.def("lobpcg", run_lobpcg, "context"_a, "a"_a, "b"_a, "m"_a, "start"_a, "constraints"_a.none(), "largest"_a,
          "tolerance"_a, "loosest"_a.none(), "limit"_a, "values"_a, "vectors"_a, "listener"_a.none(), without_gil());
}

}  // namespace trivet::python
