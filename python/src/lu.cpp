// Threshold factors.
#include "linear_map.hpp"
#include "matrix.hpp"
#include "trivet/csr2csc.hpp"
#include "trivet/gemv.hpp"

namespace trivet::python {
namespace {

/// With `transposed` it holds the factors of A^T, but applies those of A.
template <class T, class I>
class typed_factors final : public basic_preconditioner<T> {
public:
    typed_factors(const context& ctx, csr_view<const T, I> a, bool transposed, const lu_options& options)
        : factors(ctx, transposed ? csr2csc(ctx, a).cview() : a, lu_kind::threshold, options),
          ctx_(ctx),
          rows_(a.rows),
          transposed_(transposed) {}

    std::int64_t rows() const override { return rows_; }
    void apply(vector_view<const T> x, vector_view<T> y) override { solve(x, y, op::none); }
    void apply_adjoint(vector_view<const T> x, vector_view<T> y) override { solve(x, y, op::conjugate_transpose); }
    void apply_block(matrix_view<const T> x, matrix_view<T> y, bool adjoint) override {
        solve(x, y, adjoint ? op::conjugate_transpose : op::none);
    }

    void solve(vector_view<const T> b, vector_view<T> x, op operation) {
        if (!needs_conjugates(operation)) return factors.apply(b, x, of_factors(operation));
        buffer<T> work(ctx_, rows_);
        conjugate(b, work);
        factors.apply(work.cview(), work.view());
        conjugate(work, x);
    }
    void solve(matrix_view<const T> b, matrix_view<T> x, op operation) {
        if (!needs_conjugates(operation)) return factors.apply(b, x, of_factors(operation));
        for (std::int64_t j = 0; j < b.cols; ++j) solve(b.column(j), x.column(j), operation);
    }

    lu_factor<T, I> factors;

private:
    op of_factors(op operation) const {
        return !transposed_ ? operation : operation == op::none ? op::transpose : op::none;
    }
    bool needs_conjugates(op operation) const {
        return transposed_ && operation == op::conjugate_transpose && !real_scalar<T>;
    }
    /// As the conjugate transpose of one row.
    void conjugate(vector_view<const T> from, vector_view<T> to) const {
        const buffer<T> one(ctx_, std::vector<T>{1});
        gemv<T>(ctx_, op::conjugate_transpose, 1, {from.data, 1, from.size, from.stride}, one, 0, to);
    }

    context ctx_;
    std::int64_t rows_;
    bool transposed_;
};

struct threshold_factors {
    threshold_factors(const matrix& a, bool transposed, const lu_options& options) {
        a.visit([&]<class T, class I>(csr_view<const T, I> v) {
            const context ctx = a.ctx;
            const auto own = std::make_shared<typed_factors<T, I>>(ctx, v, transposed, options);
            map = {own};
            report = [own] { return own->factors.report(); };
            update = [own, transposed](const matrix& other) {
                const auto next = std::get<csr_view<const T, I>>(other.view);
                own->factors.update(transposed ? csr2csc(other.ctx, next).values.cview() : other.values<T, I>());
            };
            solve = [own, ctx](const input& b, const output& x, op operation) {
                const staged<const T> from(ctx, b);
                const staged<T> to(ctx, x);
                own->solve(from.matrix(), to.matrix(), operation);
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
    using self = const threshold_factors&;
    nb::class_<lu_options>(m, "LuOptions")
        .def(nb::init<>())
        .def("set", [](lu_options& o, const std::string& name, const std::string& text) { set_option(o, name, text); });
    nb::class_<lu_report>(m, "LuReport")
        .def_prop_ro("ordering", [](const lu_report& r) { return name_of(r.order); })
        .def_ro("entries", &lu_report::entries)
        .def_ro("predicted_entries", &lu_report::predicted_entries)
        .def_ro("singular_row", &lu_report::singular_row)
        .def_ro("least_pivot", &lu_report::least_pivot);
    nb::class_<threshold_factors>(m, "ThresholdFactors")
        .def_static(
            "analyse",
            [](const matrix& a, bool transposed, const lu_options& options) {
                return threshold_factors(a, transposed, options);
            },
            without_gil())
        .def_ro("map", &threshold_factors::map)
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
