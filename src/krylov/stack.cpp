#include "krylov/stack.hpp"

#include "krylov/driver.hpp"
#include "krylov/options.hpp"
#include "matrix/blocks.hpp"

namespace trivet::solvers {
namespace {

template <class T>
class stacked final : public basic_preconditioner<T> {
public:
    stacked(basic_operator<T>& each, std::int64_t count) : each_(each), count_(count) {}

    std::int64_t rows() const override { return each_.rows() * count_; }
    void apply(vector_view<const T> x, vector_view<T> y) override {
        each_.apply_block({x.data, each_.rows(), count_, count_, layout::row_major},
                          {y.data, each_.rows(), count_, count_, layout::row_major}, false);
    }

private:
    basic_operator<T>& each_;
    std::int64_t count_;
};

}  // namespace

template <scalar T>
solve_result solve_stacked(const context& ctx, basic_operator<T>& a, basic_preconditioner<T>& m, krylov method,
                           solve_options options, matrix_view<const T> b, std::span<const double> norms,
                           matrix_view<T> x) {
    // Each column is divided by the residual that it is allowed. They all pass once their norms together are 1.
    const double rtol = relative_tolerance(options, std::numeric_limits<real_of<T>>::epsilon());
    std::vector<double> factors(2 * b.cols);
    for (std::int64_t j = 0; j < b.cols; ++j) {
        const double allowed =
            std::max(std::max<double>(rtol, std::numeric_limits<real_of<T>>::epsilon()) * norms[j], options.atol);
        factors[b.cols + j] = std::isnormal(allowed) ? allowed : 1;
        factors[j] = 1 / factors[b.cols + j];
    }
    const buffer<double> scales(ctx, factors);
    buffer<T> sides(ctx, x.rows * x.cols);
    const matrix_view<T> own = x.block(0, 0, b.rows, b.cols);
    if (b.cols < x.cols) ctx.fill_bytes(sides.data(), 0, sides.bytes());
    copy_block<T>(ctx, b, {sides.data(), b.rows, b.cols, x.cols, layout::row_major}, {.factors = scales.data()});
    if (options.use_guess) copy_block<T>(ctx, own, own, {.factors = scales.data()});

    options.rtol = 0;
    options.atol = 1;
    options.check_scaled_residual = false;
    options.max_iterations = options.max_iterations.value_or(default_limit(b.rows));
    stacked<T> whole(a, x.cols), inverse(m, x.cols);
    precond::operator_system<T> system(ctx, whole);
    system.m = &inverse;
    const auto meter = meter_of(ctx, static_cast<basic_operator<T>&>(whole), false);
    error_estimator<T> estimator({*meter});
    iteration<T> work(estimator, sides, {x.data, sides.size()}, options);
    sides = buffer<T>(ctx);
    const solve_stop stop = work.run([&] { return prepared_strategy<T>{&system, method, true}; });
    solve_result result = work.finish(stop, {}, {});
    copy_block<T>(ctx, own, own, {.factors = scales.data() + b.cols});
    result.notes.clear();
    return result;
}

#define INSTANTIATE(T) template decltype(solve_stacked<T>) solve_stacked<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::solvers
