// Matrices and Python's functions as the solvers' operators.
#include "linear_map.hpp"
#include "matrix.hpp"
#include "trivet/spmv.hpp"

namespace trivet::python {
namespace {

using std::int64_t;

/// The adjoint is packed at its first use, so the result borrows `m`.
linear_map product(const matrix& m) {
    return m.visit([&]<class T, class I>(csr_view<const T, I> a) {
        const auto plan = std::make_shared<spmv_plan<T, I>>(m.ctx, a);
        const auto adjoint = std::make_shared<std::optional<spmv_plan<T, I>>>();
        return linear_map::of<T>(
            a.rows, [plan](auto x, auto y) { plan->multiply(x, y); },
            [adjoint, a, ctx = m.ctx](auto x, auto y) {
                if (!*adjoint) adjoint->emplace(ctx, a, op::conjugate_transpose);
                (*adjoint)->multiply(x, y);
            });
    });
}

/// Python sees only `argument`, an array of its own with a vector in each row, so it can neither keep nor spoil the
/// solver's memory. Its function is told how many rows hold one and whether the adjoint is meant, and returns as many.
template <class T>
class python_function final : public basic_preconditioner<T> {
public:
    python_function(const context& ctx, int64_t rows, int64_t cols, const output& argument, nb::callable function)
        : ctx_(ctx), rows_(rows), cols_(cols), argument_(argument), function_(std::move(function)) {}

    int64_t rows() const override { return rows_; }
    int64_t cols() const override { return cols_; }
    void apply(vector_view<const T> x, vector_view<T> y) override {
        apply_block({x.data, x.size, 1, x.size}, {y.data, y.size, 1, y.size}, false);
    }
    void apply_adjoint(vector_view<const T> x, vector_view<T> y) override {
        apply_block({x.data, x.size, 1, x.size}, {y.data, y.size, 1, y.size}, true);
    }
    void apply_block(matrix_view<const T> x, matrix_view<T> y, bool adjoint) override {
        const auto ld = static_cast<int64_t>(argument_.shape(1));
        expect(x.rows == (adjoint ? rows_ : cols_) && x.rows <= ld, "the operator has the wrong size");
        const auto room = static_cast<int64_t>(argument_.shape(0));
        const std::size_t bytes = y.rows * sizeof(T);
        for (int64_t first = 0; first < x.cols; first += room) {
            const int64_t count = std::min(room, x.cols - first);
            for (int64_t j = 0; j < count; ++j)
                ctx_.copy(static_cast<T*>(argument_.data()) + j * ld, x.column(first + j).data, x.rows * sizeof(T));
            if (on_host(argument_)) ctx_.synchronize();
            const gil_held gil;
            const auto result = nb::cast<nb::ndarray<nb::ro, nb::c_contig>>(gil.call(function_, count, adjoint), false);
            expect(result.dtype() == argument_.dtype() && result.nbytes() == count * bytes,
                   "the operator's result does not fit");
            expect(ctx_.is_gpu() || on_host(result), "the operator's result is on a GPU, but the work is on the CPU");
            for (int64_t j = 0; j < count; ++j)
                ctx_.copy(y.column(first + j).data, static_cast<const T*>(result.data()) + j * y.rows, bytes);
            if (on_host(result)) ctx_.synchronize();
        }
    }

private:
    context ctx_;
    int64_t rows_, cols_;
    output argument_;
    nb::callable function_;
};

linear_map callback(const context& ctx, int64_t rows, int64_t cols, const output& argument,
                    const nb::callable& function) {
    return with_scalar(argument.dtype(), [&]<class T>() {
        return linear_map{std::make_shared<python_function<T>>(ctx, rows, cols, argument, function)};
    });
}

}  // namespace

void bind_operators(nb::module_& m) {
    m.def("product", product, nb::keep_alive<0, 1>(), without_gil());
    m.def("callback", callback);
}

}  // namespace trivet::python
