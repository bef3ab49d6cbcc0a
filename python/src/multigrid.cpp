// Algebraic multigrid as a preconditioner of its own, on a whole matrix or on the blocks of a saddle point.
#include "faces/internal.hpp"
#include "linear_map.hpp"
#include "matrix.hpp"

namespace trivet::python {
namespace {

struct multigrid {
    context ctx;
    linear_map cycle;

    linear_map for_own_solvers() const {
        return std::visit(
            [](const auto& m) { return linear_map{std::decay_t<decltype(m)>(m, &faces::for_own_solvers(*m))}; },
            cycle.map);
    }
    void update(const matrix& a) const {
        a.visit([&]<class T, class I>(csr_view<const T, I> v) { cycle.as<T>().update({v.values, v.nnz}); });
    }
    void apply(const input& b, const output& x, bool adjoint) const {
        cycle.visit([&]<class T>(basic_preconditioner<T>& m) {
            const staged<const T> from(ctx, b);
            const staged<T> to(ctx, x);
            m.apply_block(from.matrix(), to.matrix(), adjoint);
            to.deliver();
        });
    }
    /// Whether the cycle exists, the notes and the hierarchy.
    std::tuple<bool, std::vector<std::string>, amg_report> report() const {
        const preconditioner_report r = cycle.visit([](const auto& m) { return m.report(); });
        return {r.usable, r.notes, r.hierarchy};
    }
};

multigrid set_up(const matrix& a, amg_options options, const std::optional<input>& coordinates,
                 const std::optional<input>& near_nullspace) {
    const auto arrays = attach_arrays(a.ctx, options, coordinates, near_nullspace);
    return a.visit([&](auto v) {
        return multigrid{a.ctx, {make_preconditioner(a.ctx, v, preconditioner::amg, {.amg = options})}};
    });
}

multigrid set_up_by_fields(const matrix& a, const schur_options& schur, const std::optional<input>& coordinates,
                           const std::optional<input>& near_nullspace, const std::optional<input>& fields,
                           const std::optional<matrix>& complement) {
    preconditioner_options options{.schur = schur};
    auto arrays = attach_arrays(a.ctx, options.amg, coordinates, near_nullspace);
    attach_fields(a.ctx, options.schur, fields, complement, arrays);
    return a.visit([&](auto v) {
        return multigrid{a.ctx, {make_preconditioner(a.ctx, v, preconditioner::schur, options)}};
    });
}

auto levels_of(const amg_report& report) {
    std::vector<std::tuple<std::int64_t, std::int64_t, std::string, int>> levels;
    levels.reserve(report.levels.size());
    for (const amg_level& level : report.levels)
        levels.emplace_back(level.rows, level.entries, level.sweeps > 0 ? name_of(level.smoother) : "exact",
                            level.sweeps);
    return levels;
}

}  // namespace

any_matrix_view view_of(const context& ctx, const std::optional<input>& array,
                        std::vector<std::shared_ptr<void>>& owners) {
    if (!array) return {};
    return with_scalar(array->dtype(), [&]<class T>() -> any_matrix_view {
        const auto owner = std::make_shared<staged<const T>>(ctx, *array);
        owners.push_back(owner);
        return owner->matrix();
    });
}

std::vector<std::shared_ptr<void>> attach_arrays(const context& ctx, amg_options& options,
                                                 const std::optional<input>& coordinates,
                                                 const std::optional<input>& near_nullspace) {
    std::vector<std::shared_ptr<void>> owners;
    options.coordinates = view_of(ctx, coordinates, owners);
    options.near_nullspace = view_of(ctx, near_nullspace, owners);
    return owners;
}

void attach_fields(const context& ctx, schur_options& options, const std::optional<input>& fields,
                   const std::optional<matrix>& complement, std::vector<std::shared_ptr<void>>& owners) {
    options.fields = view_of(ctx, fields, owners);
    if (complement) complement->visit([&](auto v) { options.matrix = v; });
}

void bind_multigrid(nb::module_& m) {
    using namespace nb::literals;
    nb::class_<amg_options>(m, "AmgOptions")
        .def(nb::init<>())
        .def("set",
             [](amg_options& o, const std::string& name, const std::string& text) { set_option(o, name, text); });
    nb::class_<schur_options>(m, "SchurOptions")
        .def(nb::init<>())
        .def("set",
             [](schur_options& o, const std::string& name, const std::string& text) { set_option(o, name, text); });
    nb::class_<amg_report>(m, "AmgReport")
        .def_prop_ro("levels", levels_of)
        .def_prop_ro("coarsening", [](const amg_report& r) { return name_of(r.coarsening); })
        .def_ro("block_size", &amg_report::block_size)
        .def_ro("near_nullspace", &amg_report::near_nullspace)
        .def_ro("single_precision", &amg_report::single_precision)
        .def_ro("grid_complexity", &amg_report::grid_complexity)
        .def_ro("operator_complexity", &amg_report::operator_complexity)
        .def_prop_ro("table", [](const amg_report& r) { return to_string(r); });
    nb::class_<multigrid>(m, "Multigrid")
        .def_static("analyse", set_up, "a"_a, "options"_a, "coordinates"_a.none(), "near_nullspace"_a.none(),
                    without_gil())
        .def_static("analyse_by_fields", set_up_by_fields, "a"_a, "options"_a, "coordinates"_a.none(),
                    "near_nullspace"_a.none(), "fields"_a.none(), "matrix"_a.none(), without_gil())
        .def_prop_ro("map", &multigrid::for_own_solvers)
        .def("update", &multigrid::update, without_gil())
        .def("apply", &multigrid::apply, without_gil())
        .def("report", &multigrid::report);
}

}  // namespace trivet::python
