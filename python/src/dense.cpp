// gemv and tridiagonal eigenpairs.
#include "io/host_matrix.hpp"
#include "matrix.hpp"
#include "trivet/gemv.hpp"
#include "trivet/tridiag.hpp"
#include "watch.hpp"

namespace trivet::python {
namespace {

void multiply(const context& ctx, op operation, std::complex<double> alpha, const input& a, const input& x,
              std::complex<double> beta, const output& y) {
    with_scalar(a.dtype(), [&]<class T>() {
        const staged<const T> m(ctx, a), from(ctx, x);
        const staged<T> to(ctx, y, beta != 0.0);
        gemv<T>(ctx, operation, io::narrow<T>(alpha), m.matrix(), from.vector(), io::narrow<T>(beta), to.vector());
        to.deliver();
    });
}

/// Calls body(the matrix). On a CPU the context is made for one call, so its monitor ends with that.
template <class Body>
auto with_tridiagonal(const context& ctx, const input& d, const input& e, nb::handle listener, Body body) {
    if (!ctx.is_gpu()) ctx.set_monitor(watch(listener));
    return with_one_of<double, float>(d.dtype(), [&]<class R>() {
        const staged<const R> diagonal(ctx, d), off_diagonal(ctx, e);
        return body(tridiag_view<R>{diagonal.vector(), off_diagonal.vector()});
    });
}

std::int64_t count(const context& ctx, const input& d, const input& e, tridiag_range range) {
    return with_tridiagonal(ctx, d, e, Py_None, [&](auto t) { return tridiag_count(ctx, t, range); });
}

void find_values(const context& ctx, const input& d, const input& e, tridiag_range range, double tolerance,
                 const output& values, nb::handle listener) {
    with_tridiagonal(ctx, d, e, listener, [&](auto t) {
        const auto found = tridiag_eigenvalues(ctx, t, range, {.tolerance = tolerance}).values;
        copy_out(ctx, found.data(), found.size(), values);
    });
}

/// Returns the columns that failed.
std::vector<std::int64_t> find_pairs(const context& ctx, const input& d, const input& e, tridiag_range range,
                                     const output& values, const output& vectors, nb::handle listener) {
    return with_tridiagonal(ctx, d, e, listener, [&]<class R>(tridiag_view<R> t) {
        const staged<R> w(ctx, values), z(ctx, vectors);
        const tridiag_report report = tridiag_eigenpairs(ctx, t, range, w.vector(), z.matrix());
        w.deliver(), z.deliver();
        return report.failed;
    });
}

}  // namespace

void bind_dense(nb::module_& m) {
    using namespace nb::literals;
    m.def("gemv", multiply, without_gil());
    nb::class_<tridiag_range>(m, "Range")
        .def_static("all", tridiag_range::all)
        .def_static("by_index", tridiag_range::by_index)
        .def_static("by_value", tridiag_range::by_value);
    m.def("tridiag_count", count, without_gil());
    m.def("tridiag_values", find_values, "context"_a, "d"_a, "e"_a, "range"_a, "tolerance"_a, "values"_a,
          "listener"_a.none(), without_gil());
    m.def("tridiag_pairs", find_pairs, "context"_a, "d"_a, "e"_a, "range"_a, "values"_a, "vectors"_a,
          "listener"_a.none(), without_gil());
}

}  // namespace trivet::python
