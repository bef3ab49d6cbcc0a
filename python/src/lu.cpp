// Exact and threshold factors.
#include "linear_map.hpp"
#include "matrix.hpp"
#include "trivet/csr2csc.hpp"

namespace trivet::python {
namespace {

template <class T, class I>
class typed_factors final : public basic_preconditioner<T> {
public:
    typed_factors(const context& ctx, csr_view<const T, I> a, lu_kind kind, const lu_options& options)
        : factors(ctx, a, kind, options), rows_(a.rows) {}

    std::int64_t rows() const override { return rows_; }
    void apply(vector_view<const T> x, vector_view<T> y) override { factors.apply(x, y, forward); }
    void apply_block(matrix_view<const T> x, matrix_view<T> y, bool /*adjoint*/) override {
        factors.apply(x, y, forward);
    }

    lu_factor<T, I> factors;
    op forward = op::none;

private:
    std::int64_t rows_;
};

/// With `transposed`, these are the factors of the transpose, and `map` undoes that.
struct pivoted_factors {
    pivoted_factors(const matrix& a, bool exact, bool transposed, const lu_options& options) {
        a.visit([&]<class T, class I>(csr_view<const T, I> v) {
            const context ctx = a.ctx;
            const lu_kind kind = exact ? lu_kind::exact : lu_kind::threshold;
            const auto own =
                std::make_shared<typed_factors<T, I>>(ctx, transposed ? csr2csc(ctx, v).cview() : v, kind, options);
            own->forward = transposed ? op::transpose : op::none;
            map = {own};
            report = [own] { return own->factors.report(); };
            update = [own, transposed](const matrix& other) {
                const auto next = std::get<csr_view<const T, I>>(other.view);
                own->factors.update(transposed ? csr2csc(other.ctx, next).values.cview() : other.values<T, I>());
            };
            solve = [own, ctx](const input& b, const output& x, op operation) {
                const staged<const T> from(ctx, b);
                const staged<T> to(ctx, x);
                own->factors.apply(from.matrix(), to.matrix(), operation);
                to.deliver();
            };
            triangle = [own, ctx](bool lower) {
                return matrix{ctx, lower ? own->factors.lower() : own->factors.upper(), own};
            };
            orders = [own, ctx](const output& rows, const output& columns) {
                copy_out(ctx, own->factors.row_order().data, own->rows(), rows);
                copy_out(ctx, own->factors.column_order().data, own->rows(), columns);
            };
        });
    }

    linear_map map;
    std::function<lu_report()> report;
    std::function<void(const matrix&)> update;
    std::function<void(const input&, const output&, op)> solve;
    std::function<matrix(bool)> triangle;
    std::function<void(const output&, const output&)> orders;
};

}  // namespace

void bind_lu(nb::module_& m) {
    using self = const pivoted_factors&;
    nb::class_<lu_options>(m, "LuOptions")
        .def(nb::init<>())
        .def("set", [](lu_options& o, const std::string& name, const std::string& text) { set_option(o, name, text); });
    nb::class_<lu_report>(m, "LuReport")
        .def_prop_ro("ordering", [](const lu_report& r) { return name_of(r.order); })
        .def_ro("entries", &lu_report::entries)
        .def_ro("predicted_entries", &lu_report::predicted_entries)
        .def_ro("singular_row", &lu_report::singular_row)
        .def_ro("least_pivot", &lu_report::least_pivot);
    nb::class_<pivoted_factors>(m, "PivotedFactors")
        .def_static(
            "analyse",
            [](const matrix& a, bool exact, bool transposed, const lu_options& options) {
                return pivoted_factors(a, exact, transposed, options);
            },
            without_gil())
        .def_ro("map", &pivoted_factors::map)
        .def("report", [](self f) { return f.report(); })
        .def(
            "update", [](self f, const matrix& a) { f.update(a); }, without_gil())
        .def(
            "solve", [](self f, const input& b, const output& x, op operation) { f.solve(b, x, operation); },
            without_gil())
        .def("triangle", [](self f, bool lower) { return f.triangle(lower); })
        .def(
            "orders", [](self f, const output& rows, const output& columns) { f.orders(rows, columns); },
            without_gil());
}

}  // namespace trivet::python
