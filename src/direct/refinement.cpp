#include "direct/refinement.hpp"

#include "matrix/blocks.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/csr2csc.hpp"

namespace trivet::direct {

template <scalar T>
void refiner<T>::make_room(int64_t columns, op operation) {
    const context& ctx = values_.context();
    columns_ = columns, operation_ = operation;
    ld_ = columns == 1 ? 1 : core::round_up(columns, core::group_columns);
    if (measures_.size() < ld_ * pattern_.systems()) {
        work_ = buffer<T>(ctx);
        work_ = buffer<T>(ctx, parts * ld_ * pattern_.rows());
        measures_ = buffer<core::column_measures>(ctx, ld_ * pattern_.systems());
    }
    if (columns < ld_) ctx.fill_bytes(work_.data(), 0, residuals * ld_ * pattern_.rows() * sizeof(T));
    if (operation != op::none && !transposed_) transposed_ = csr2csc(ctx, pattern_.with(values_.data()));
}

/// A^H x = b is A^T conj(x) = conj(b).
template <scalar T>
void refiner<T>::set(matrix_view<const T> b, op operation) {
    make_room(b.cols, operation);
    copy_block<T>(values_.context(), b, block(right_sides), {.conjugate = operation == op::conjugate_transpose});
}

template <scalar T>
void refiner<T>::get(matrix_view<T> x) {
    copy_block<T>(values_.context(), block(solutions), x, {.conjugate = operation_ == op::conjugate_transpose});
}

template <scalar T>
void refiner<T>::shrink() {
    const context& ctx = values_.context();
    if (ctx.is_gpu() && measures_.size() > pattern_.systems())
        work_ = buffer<T>(ctx), measures_ = buffer<core::column_measures>(ctx);
}

template <scalar T>
void refiner<T>::set_noise(const factors<T>& m, bool consistent) {
    using step = core::scaled_noise<core::native<T>>;
    const context& ctx = values_.context();
    make_room(1, op::none);
    if (!consistent)
        return run(ctx, pattern_.rows(), step{m.scaled().row_scales(), core::to_native(block(right_sides).data)});
    run(ctx, pattern_.rows(), step{m.scaled().column_scales(), core::to_native(block(solutions).data), true});
    ctx.fill_bytes(block(right_sides).data, 0, pattern_.rows() * sizeof(T));
    ctx.fill_bytes(measures_.data(), 0, measures_.bytes());
    measure(m);
    copy_block<T>(ctx, block(residuals), block(right_sides));
}

template <scalar T>
void refiner<T>::correct(factors<T>& m, bool first) {
    values_.context().fill_bytes(measures_.data(), 0, measures_.bytes());
    m.substitute(block(first ? right_sides : residuals), block(solutions),
                 operation_ == op::none ? op::none : op::transpose, !first, table());
}

template <scalar T>
void refiner<T>::measure(const factors<T>& m) {
    using V = core::native<T>;
    constexpr double epsilon = std::numeric_limits<real_of<T>>::epsilon();
    // The authors' bound, but never so much that it would excuse half the digits.
    const double negligible = std::min(1000.0 * pattern_.system_rows() * epsilon, std::sqrt(epsilon));
    const csr_view<const T, int32_t> a = operation_ == op::none ? pattern_.with(values_.data()) : transposed_->cview();
    const double* scales = operation_ == op::none ? m.scaled().row_scales() : m.scaled().column_scales();
    const auto take = [&]<int Width>(int64_t j) {
        const auto of = [&](part which) { return core::to_native(block(which).data) + j; };
        run(values_.context(), a.rows,
            core::backward_error<V, Width>{core::pattern_of(a), core::to_native(a.values), of(right_sides),
                                           of(solutions), of(residuals), ld_, scales, negligible, table(j)});
    };
    for (int64_t j = 0; j < columns_; j += core::group_columns)
        ld_ == 1 ? take.template operator()<1>(j) : take.template operator()<core::group_columns>(j);
}

template <scalar T>
void refiner<T>::iterate(factors<T>& m, int refinements) {
    correct(m, true);
    for (int step = 0; step < refinements; ++step) measure(m), correct(m, false);
}

template <scalar T>
std::vector<refinement_outcome> refiner<T>::solve_each(factors<T>& m, double tolerance, int most_refinements,
                                                       const std::function<bool(int64_t)>& ignored) {
    const auto number = [](std::uint32_t bits) { return std::fmin(core::from_upper_bits(bits), HUGE_VAL); };
    struct errors {
        double strict = HUGE_VAL, lenient = HUGE_VAL;
    };
    std::vector<errors> last(ld_ * pattern_.systems());
    std::vector<refinement_outcome> outcomes(pattern_.systems());
    const auto judge = [&](refinement_outcome& outcome, int step, const core::column_measures* measured, errors* old) {
        outcome.backward_error = 0, outcome.refinements = step, outcome.unfinished = false;
        for (int64_t j = 0; j < columns_; ++j) {
            const core::column_measures& column = measured[j];
            const errors now{number(column.strict), number(column.lenient)}, before = std::exchange(old[j], now);
            if (std::isinf(number(column.right_side))) continue;
            outcome.unfinished |=
                now.strict > tolerance && (now.strict < before.strict / 2 || now.lenient < before.lenient / 2);
            outcome.backward_error = std::max(outcome.backward_error, now.lenient);
            if (step == 0)
                outcome.growth = std::max(outcome.growth, number(column.solution) / number(column.right_side));
            if (step == 1)
                outcome.correction = std::max(outcome.correction, number(column.correction) / number(column.solution));
        }
        if (step == 0) outcome.first_error = outcome.backward_error;
        return outcome.unfinished;
    };
    for (int step = 0;; ++step) {
        correct(m, step == 0);
        measure(m);
        const std::vector<core::column_measures> measured = measures_.to_host();
        bool gains = false;
        for (int64_t k = 0; k < pattern_.systems(); ++k)
            if (!ignored || !ignored(k)) gains |= judge(outcomes[k], step, &measured[k * ld_], &last[k * ld_]);
        if (!gains || step == most_refinements) return outcomes;
    }
}

#define INSTANTIATE(T) template class refiner<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::direct
