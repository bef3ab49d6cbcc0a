// The direct solver.
#include "direct.hpp"
#include "linear_map.hpp"

namespace trivet::python {
namespace {

struct held_factorization;

/// What the factors of every scalar type do. All of it runs without the GIL.
class any_factorization {
public:
    any_factorization() = default;
    any_factorization(const any_factorization&) = delete;
    any_factorization& operator=(const any_factorization&) = delete;
    virtual ~any_factorization() = default;

    virtual void take(const matrix& a) = 0;
    virtual void solve(const input& b, const output& x, op operation, bool refine) = 0;
    virtual const factorization_report& outcome() const = 0;
    virtual matrix_inertia inertia() = 0;
    virtual std::tuple<std::complex<double>, double> slogdet() = 0;
    virtual double rcond() = 0;
    virtual void selected_inverse(const output& values, op operation) = 0;
    virtual void inverse_diagonal(const output& diagonal) = 0;
    virtual void sample(const input& z, const output& x) = 0;
    /// Another with this analysis, which has yet to take values.
    virtual held_factorization sibling() = 0;
    /// L and U. Fills in the orders of the rows and the columns.
    virtual std::tuple<matrix, matrix> triangles(const output& rows, const output& columns) = 0;

    refinement_report last_solve;
};

struct held_factorization {
    context ctx;
    std::shared_ptr<any_factorization> factors;
    linear_map map;
};

template <class T>
class typed_factorization final : public any_factorization, public basic_preconditioner<T> {
public:
    template <class I>
    typed_factorization(const context& ctx, csr_view<const T, I> a, const factorize_options& options)
        : ctx_(ctx), held_(factorization<T>(ctx, a, options)) {}
    typed_factorization(const context& ctx, const symbolic_factorization<T>& symbolic) : ctx_(ctx), held_(symbolic) {}

    std::int64_t rows() const override { return std::get<1>(held_).rows(); }
    void apply(vector_view<const T> x, vector_view<T> y) override { factors().apply(x, y); }
    void apply_adjoint(vector_view<const T> x, vector_view<T> y) override {
        factors().apply(x, y, op::conjugate_transpose);
    }
    void apply_block(matrix_view<const T> x, matrix_view<T> y, bool adjoint) override {
        factors().apply(x, y, adjoint ? op::conjugate_transpose : op::none);
    }

    void take(const matrix& a) override {
        a.visit_as<T>([&](auto view) { refactor({view.values, view.nnz}); });
    }
    void solve(const input& b, const output& x, op operation, bool refine) override {
        const staged<const T> from(ctx_, b);
        const staged<T> to(ctx_, x);
        if (refine)
            last_solve = factors().solve(from.matrix(), to.matrix(), operation);
        else
            factors().apply(from.matrix(), to.matrix(), operation);
        to.deliver();
    }
    const factorization_report& outcome() const override { return std::get<1>(held_).report(); }
    matrix_inertia inertia() override { return factors().inertia(); }
    std::tuple<std::complex<double>, double> slogdet() override {
        const log_determinant<T> found = factors().slogdet();
        return {found.sign, found.log_modulus};
    }
    double rcond() override { return factors().rcond(); }
    void selected_inverse(const output& values, op operation) override {
        const staged<T> to(ctx_, values);
        factors().selected_inverse(to.vector(), operation);
        to.deliver();
    }
    void inverse_diagonal(const output& diagonal) override {
        const staged<T> to(ctx_, diagonal);
        factors().inverse_diagonal(to.vector());
        to.deliver();
    }
    void sample(const input& z, const output& x) override {
        const staged<T> to(ctx_, x);
        factors().sample(staged<const T>(ctx_, z).matrix(), to.matrix());
        to.deliver();
    }
    held_factorization sibling() override {
        const auto made = std::make_shared<typed_factorization>(ctx_, factors().symbolic());
        return {ctx_, made, {made}};
    }
    std::tuple<matrix, matrix> triangles(const output& rows, const output& columns) override {
        triangular_factors<T> f = factors().factors();
        const context host = f.lower.values.context();
        copy_out(host, f.row_order.data(), f.row_order.size(), rows);
        copy_out(host, f.column_order.data(), f.column_order.size(), columns);
        return {owning(host, std::move(f.lower)), owning(host, std::move(f.upper))};
    }

private:
    factorization<T>& factors() { return std::get<1>(held_); }
    void refactor(vector_view<const T> values) {
        last_solve = {};
        if (held_.index() == 0)
            held_ = factorization<T>(std::get<0>(held_), values);
        else
            factors().update(values);
    }

    context ctx_;
    std::variant<symbolic_factorization<T>, factorization<T>> held_;
};

held_factorization factorize(const matrix& a, const factorize_options& options, const std::optional<input>& permutation,
                             nb::handle listener) {
    const listening scope(a.ctx, listener);
    return a.visit([&]<class T, class I>(csr_view<const T, I> view) {
        const auto made = std::make_shared<typed_factorization<T>>(a.ctx, view, ordered(options, permutation));
        return held_factorization{a.ctx, made, {made}};
    });
}

void update(const held_factorization& f, const matrix& values, nb::handle listener) {
    const listening scope(f.ctx, listener);
    f.factors->take(values);
}

void complement(const matrix& a, const input& rows, const factorize_options& options,
                const std::optional<input>& permutation, const output& s, nb::handle listener) {
    const listening scope(a.ctx, listener);
    a.visit([&]<class T, class I>(csr_view<const T, I> view) {
        const staged<T> to(a.ctx, s);
        schur_complement(a.ctx, view, rows_in(rows), to.matrix(), ordered(options, permutation));
        to.deliver();
    });
}

}  // namespace

void bind_factorize(nb::module_& m) {
    using self = const held_factorization&;
    using report = factorization_report;
    nb::class_<factorize_options>(m, "FactorizeOptions")
        .def(nb::init<>())
        .def("set",
             [](factorize_options& o, const std::string& name, const std::string& text) { set_option(o, name, text); });
    nb::class_<report>(m, "FactorizationReport")
        .def_prop_ro("kind", [](const report& r) { return name_of(r.kind); })
        .def_prop_ro("ordering", [](const report& r) { return name_of(r.order); })
        .def_ro("hermitian", &report::hermitian)
        .def_ro("entries", &report::entries)
        .def_ro("predicted_entries", &report::predicted_entries)
        .def_ro("flops", &report::flops)
        .def_ro("bytes", &report::bytes)
        .def_ro("two_by_two_pivots", &report::two_by_two_pivots)
        .def_ro("perturbed_pivots", &report::perturbed_pivots)
        .def_ro("pivoted", &report::pivoted)
        .def_ro("least_pivot", &report::least_pivot)
        .def_ro("least_pivot_row", &report::least_pivot_row)
        .def_ro("singular_row", &report::singular_row)
        .def_ro("rank_deficiency", &report::rank_deficiency)
        .def_ro("exactly_singular", &report::exactly_singular);
    nb::class_<held_factorization>(m, "Factorization")
        .def_static("analyse", factorize, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), without_gil())
        .def_ro("map", &held_factorization::map)
        .def("update", update, nb::arg(), nb::arg().none(), without_gil())
        .def(
            "solve",
            [](self f, const input& b, const output& x, op operation, bool refine) {
                f.factors->solve(b, x, operation, refine);
            },
            without_gil())
        .def("report", [](self f) { return f.factors->outcome(); })
        .def("last_solve",
             [](self f) { return std::tuple(f.factors->last_solve.backward_error, f.factors->last_solve.refinements); })
        .def(
            "inertia", [](self f) { return tuple_of(f.factors->inertia()); }, without_gil())
        .def(
            "slogdet", [](self f) { return f.factors->slogdet(); }, without_gil())
        .def(
            "rcond", [](self f) { return f.factors->rcond(); }, without_gil())
        .def(
            "selected_inverse",
            [](self f, const output& to, op operation) { f.factors->selected_inverse(to, operation); }, without_gil())
        .def(
            "inverse_diagonal", [](self f, const output& to) { f.factors->inverse_diagonal(to); }, without_gil())
        .def(
            "sample", [](self f, const input& z, const output& x) { f.factors->sample(z, x); }, without_gil())
        .def("sibling", [](self f) { return f.factors->sibling(); })
        .def(
            "triangles",
            [](self f, const output& rows, const output& columns) { return f.factors->triangles(rows, columns); },
            without_gil());
    m.def("schur_complement", complement, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
          nb::arg().none(), without_gil());
}

}  // namespace trivet::python
