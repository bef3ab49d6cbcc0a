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
    if (measures_.size() < ld_) {
        work_ = buffer<T>(ctx);
        work_ = buffer<T>(ctx, parts * ld_ * pattern_.rows());
        measures_ = buffer<core::column_measures>(ctx, ld_);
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
void refiner<T>::set_noise(const factors<T>& m) {
    make_room(1, op::none);
    run(values_.context(), pattern_.rows(),
        core::scaled_noise<core::native<T>>{m.scaled().row_scales(), core::to_native(block(right_sides).data)});
}

template <scalar T>
std::vector<core::column_measures> refiner<T>::measure(const factors<T>& m) {
    using V = core::native<T>;
    constexpr double epsilon = std::numeric_limits<real_of<T>>::epsilon();
    // The authors' bound, but never so much that it would excuse half the digits.
    const double negligible = std::min(1000.0 * pattern_.rows() * epsilon, std::sqrt(epsilon));
    const csr_view<const T, int32_t> a = operation_ == op::none ? pattern_.with(values_.data()) : transposed_->cview();
    const double* scales = operation_ == op::none ? m.scaled().row_scales() : m.scaled().column_scales();
    const auto take = [&]<int Width>(int64_t j) {
        const auto of = [&](part which) { return core::to_native(block(which).data) + j; };
        run(values_.context(), a.rows,
            core::backward_error<V, Width>{core::pattern_of(a), core::to_native(a.values), of(right_sides),
                                           of(solutions), of(residuals), ld_, scales, negligible,
                                           measures_.data() + j});
    };
    for (int64_t j = 0; j < columns_; j += core::group_columns)
        ld_ == 1 ? take.template operator()<1>(j) : take.template operator()<core::group_columns>(j);
    std::vector<core::column_measures> found = measures_.to_host();
    found.resize(columns_);
    return found;
}

template <scalar T>
refinement_outcome refiner<T>::solve(factors<T>& m, double tolerance, int most_refinements) {
    const auto number = [](std::uint32_t bits) { return std::fmin(core::from_upper_bits(bits), HUGE_VAL); };
    struct errors {
        double strict = HUGE_VAL, lenient = HUGE_VAL;
    };
    std::vector<errors> last(columns_);
    for (int step = 0;; ++step) {
        values_.context().fill_bytes(measures_.data(), 0, measures_.bytes());
        m.substitute(block(step == 0 ? right_sides : residuals), block(solutions),
                     operation_ == op::none ? op::none : op::transpose, step > 0, measures_.data());
        refinement_outcome outcome{{0, step}};
        bool gains = false;
        for (int64_t j = 0; const core::column_measures& column : measure(m)) {
            const errors now{number(column.strict), number(column.lenient)}, before = std::exchange(last[j++], now);
            if (column.b_not_finite) continue;
            gains |= now.strict > tolerance && (now.strict < before.strict / 2 || now.lenient < before.lenient / 2);
            outcome.backward_error = std::max(outcome.backward_error, now.lenient);
            outcome.solution = std::max(outcome.solution, number(column.solution));
            outcome.correction = std::max(outcome.correction, number(column.correction) / number(column.solution));
        }
        if (!gains || step == most_refinements) return outcome;
    }
}

#define INSTANTIATE(T) template class refiner<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::direct
