// Triangular solves and incomplete factors.
#include "linear_map.hpp"
#include "matrix.hpp"
#include "trivet/factor.hpp"
#include "trivet/itsv.hpp"
#include "trivet/trsv.hpp"
#include "watch.hpp"

namespace trivet::python {
namespace {

using std::int64_t;
using row = std::optional<int64_t>;

uplo part_of(bool lower) { return lower ? uplo::lower : uplo::upper; }
diag diagonal_of(bool unit) { return unit ? diag::unit : diag::stored; }

/// Makes Typed<T, I> for the types of `m`.
template <class Base, template <class, class> class Typed, class... Arguments>
Base* make(const matrix& m, Arguments... arguments) {
    return m.visit(
        [&]<class T, class I>(csr_view<const T, I> a) -> Base* { return new Typed<T, I>(m.ctx, a, arguments...); });
}

struct substitution {
    virtual ~substitution() = default;
    virtual void update(const matrix& a) = 0;
    virtual row zero_pivot() const = 0;
    virtual void solve(const input& b, const output& x) = 0;
};

template <class T, class I>
struct typed_substitution final : substitution {
    context ctx;
    trsv_plan<T, I> plan;

    typed_substitution(const context& c, csr_view<const T, I> a, bool lower, bool unit, op operation)
        : ctx(c), plan(c, a, part_of(lower), diagonal_of(unit), operation) {}
    void update(const matrix& a) override { plan.update(a.values<T, I>()); }
    row zero_pivot() const override { return plan.zero_pivot(); }
    void solve(const input& b, const output& x) override {
        const staged<const T> from(ctx, b);
        const staged<T> to(ctx, x);
        b.ndim() == 1 ? plan.solve(from.vector(), to.vector()) : plan.solve(from.matrix(), to.matrix());
        to.deliver();
    }
};

struct sweeps {
    virtual ~sweeps() = default;
    virtual void update(const matrix& a) = 0;
    virtual row zero_pivot() const = 0;
    /// Returns the history.
    virtual std::vector<double> solve(const input& b, const output& x, double tolerance, int64_t steps,
                                      int64_t free_sweeps, nb::handle listener) = 0;
};

template <class T, class I>
struct typed_sweeps final : sweeps {
    context ctx;
    itsv_plan<T, I> plan;
    /// The cost of a sweep, in entries, with that of its launch.
    int64_t work;

    typed_sweeps(const context& c, csr_view<const T, I> a, bool lower, bool unit, op operation)
        : ctx(c),
          plan(c, a, part_of(lower), diagonal_of(unit), operation),
          work(a.nnz + a.rows + (c.is_gpu() ? 1'000'000 : 10'000)) {}
    void update(const matrix& a) override { plan.update(a.values<T, I>()); }
    row zero_pivot() const override { return plan.zero_pivot(); }
    std::vector<double> solve(const input& b, const output& x, double tolerance, int64_t steps, int64_t free_sweeps,
                              nb::handle listener) override {
        const staged<const T> from(ctx, b);
        const staged<T> to(ctx, x, true);
        // Some hundredths of a second between two checks for Ctrl-C.
        const int64_t most_sweeps = (ctx.is_gpu() ? 10'000'000'000 : 50'000'000) / work + 1;
        const int64_t batch = std::max<int64_t>(most_sweeps / (free_sweeps + 1), 1);
        // A step with more free sweeps than that takes the others beforehand.
        const int64_t within_step = free_sweeps % most_sweeps;
        watch report(listener), check_signals(Py_None);
        std::vector<double> history;
        for (int64_t taken = 0; taken < steps; taken += batch) {
            for (int64_t swept = within_step; swept < free_sweeps; swept += most_sweeps) {
                plan.sweep(from.vector(), to.vector(), most_sweeps);
                ctx.synchronize();
                check_signals();
            }
            const itsv_result r =
                plan.solve(from.vector(), to.vector(), {tolerance, std::min(batch, steps - taken), within_step});
            history.insert(history.end(), r.history.begin(), r.history.end());
            if (r.stop != itsv_stop::limit) break;
            report(history.size(), history.back());
        }
        to.deliver();
        return history;
    }
};

struct factors {
    /// It borrows from this object.
    linear_map map;

    virtual ~factors() = default;
    virtual void update(const matrix& a) = 0;
    virtual factor_report report() const = 0;
    virtual void solve(const input& b, const output& x, op operation) = 0;
    /// It borrows from this object.
    virtual matrix stored() const = 0;
};

template <class T, class I>
struct typed_factors final : factors {
    context ctx;
    incomplete_factor<T, I> factor;

    typed_factors(const context& c, csr_view<const T, I> a, bool cholesky, int count, bool single, bool shift)
        : ctx(c), factor(c, a, cholesky ? factor_kind::ic0 : factor_kind::ilu0, {count, single, shift}) {
        map = linear_map::of<T>(
            a.rows, [this](auto x, auto y) { factor.apply(x, y); },
            [this](auto x, auto y) { factor.apply(x, y, op::conjugate_transpose); });
    }
    void update(const matrix& a) override { factor.update(a.values<T, I>()); }
    factor_report report() const override { return factor.report(); }
    matrix stored() const override { return {ctx, factor.factors(), nullptr}; }
    void solve(const input& b, const output& x, op operation) override {
        const staged<const T> from(ctx, b);
        const staged<T> to(ctx, x);
        factor.apply(from.vector(), to.vector(), operation);
        to.deliver();
    }
};

void solve_once(const matrix& m, bool lower, bool unit, op operation, const input& b, const output& x) {
    m.visit([&]<class T, class I>(csr_view<const T, I> a) {
        const staged<const T> from(m.ctx, b);
        const staged<T> to(m.ctx, x);
        trsv(m.ctx, a, part_of(lower), diagonal_of(unit), operation, from.vector(), to.vector());
        to.deliver();
    });
}

}  // namespace

void bind_plans(nb::module_& m) {
    m.def("solve_once", solve_once, without_gil());
    nb::class_<substitution>(m, "Substitution")
        .def_static("analyse", make<substitution, typed_substitution, bool, bool, op>, without_gil())
        .def("update", &substitution::update, without_gil())
        .def("zero_pivot", &substitution::zero_pivot, without_gil())
        .def("solve", &substitution::solve, without_gil());
    nb::class_<sweeps>(m, "Sweeps")
        .def_static("analyse", make<sweeps, typed_sweeps, bool, bool, op>, without_gil())
        .def("update", &sweeps::update, without_gil())
        .def("zero_pivot", &sweeps::zero_pivot, without_gil())
        .def("solve", &sweeps::solve, nb::arg("b"), nb::arg("x"), nb::arg("tolerance"), nb::arg("steps"),
             nb::arg("free_sweeps"), nb::arg("listener").none(), without_gil());
    nb::class_<factor_report>(m, "FactorReport")
        .def_ro("shift", &factor_report::shift)
        .def_ro("bad_pivot", &factor_report::bad_pivot)
        .def_ro("missing_diagonal", &factor_report::missing_diagonal)
        .def_ro("usable", &factor_report::usable)
        .def_ro("sweeps_diverge", &factor_report::sweeps_diverge);
    nb::class_<factors>(m, "Factors")
        .def_static("analyse", make<factors, typed_factors, bool, int, bool, bool>, without_gil())
        .def_ro("map", &factors::map)
        .def("update", &factors::update, without_gil())
        .def("report", &factors::report)
        .def("stored", &factors::stored, nb::keep_alive<0, 1>())
        .def("solve", &factors::solve, without_gil());
}

}  // namespace trivet::python
