// Least squares and singular triplets, of matrices and operators of any shape.
#include "operand.hpp"
#include "trivet/least_squares.hpp"
#include "trivet/svds.hpp"

namespace trivet::python {
namespace {

using std::int64_t;

/// Calls body(a view of the matrix, or the operator), and returns its result.
template <class T, class Result, class Body>
Result with_operand(const operand& a, Body body) {
    if (const auto& map = std::get<1>(a)) return body(static_cast<basic_operator<T>&>(map->template as<T>()));
    std::optional<Result> result;
    std::get<0>(a).value().template visit_as<T>([&](auto view) { result = body(view); });
    return std::move(result.value());
}

least_squares_result minimise(const context& ctx, const operand& a, const input& b, const output& x,
                              const output& variances, least_squares_options options, nb::handle listener) {
    options.progress = reporting_to(listener);
    return with_scalar(x.dtype(), [&]<class T>() {
        const staged<const T> right(ctx, b);
        const staged<T> solution(ctx, x, options.use_guess);
        const staged<real_of<T>> diagonal(ctx, variances);
        const auto r = with_operand<T, least_squares_result>(a, [&](auto&& map) {
            return least_squares<T>(ctx, map, right.vector(), solution.vector(), options, diagonal.vector());
        });
        solution.deliver();
        diagonal.deliver();
        return r;
    });
}

verdict find_triplets(const context& ctx, const operand& a, const input& start, const output& values,
                      const output& left, const output& right, eigs_options options, nb::handle listener) {
    options.progress = reporting_to(listener);
    return with_scalar(left.dtype(), [&]<class T>() {
        const staged<const T> first(ctx, start);
        const auto r = with_operand<T, svds_result<T>>(a, [&](auto&& map) {
            return svds<T>(ctx, map, static_cast<int64_t>(values.size()), options, first.vector());
        });
        copy_out(ctx, r.values.data(), r.values.size(), values);
        copy_out(ctx, r.left.data(), r.left.size(), left);
        copy_out(ctx, r.right.data(), r.right.size(), right);
        return verdict{r.unconverged, r.complete, {}};
    });
}

}  // namespace

void bind_rectangular(nb::module_& m) {
    using namespace nb::literals;
    using options = least_squares_options;
    using result = least_squares_result;
    nb::enum_<least_squares_method>(m, "LeastSquaresMethod")
        .value("lsmr", least_squares_method::lsmr)
        .value("lsqr", least_squares_method::lsqr);
    nb::class_<options>(m, "LeastSquaresOptions")
        .def(nb::init<>())
        .def_rw("method", &options::method)
        .def_rw("damping", &options::damping)
        .def_rw("a_tolerance", &options::a_tolerance)
        .def_rw("b_tolerance", &options::b_tolerance)
        .def_rw("most_condition", &options::most_condition)
        .def_rw("max_iterations", &options::max_iterations)
        .def_rw("use_guess", &options::use_guess);
    nb::class_<result>(m, "LeastSquaresResult")
        .def_prop_ro("stop", [](const result& r) { return static_cast<int>(r.stop); })
        .def_prop_ro("reason", [](const result& r) { return name_of(r.stop); })
        .def_ro("iterations", &result::iterations)
        .def_ro("undamped_residual", &result::undamped_residual)
        .def_ro("residual", &result::residual)
        .def_ro("normal_residual", &result::normal_residual)
        .def_ro("solution_norm", &result::solution_norm)
        .def_ro("norm", &result::norm)
        .def_ro("condition", &result::condition);
    m.def("least_squares", minimise, "context"_a, "a"_a, "b"_a, "x"_a, "variances"_a, "options"_a, "listener"_a.none(),
          without_gil());
    m.def("svds", find_triplets, "context"_a, "a"_a, "start"_a, "values"_a, "left"_a, "right"_a, "options"_a,
          "listener"_a.none(), without_gil());
}

}  // namespace trivet::python
