// The numeric phase: one driver, over the kernels of either device. It follows an analysis and judges nothing.
#pragma once

#include "direct/analysis.hpp"
#include "direct/sheared_matrix.hpp"
#include "matrix/runner.hpp"

namespace trivet::direct {

/// Sizes of pivots, in a matrix of size 1.
template <class R>
struct pivot_sizes {
    static constexpr double epsilon = std::numeric_limits<R>::epsilon();
    /// One below this has lost half its digits, and may be nothing but rounding.
    static inline const R small = static_cast<R>(std::sqrt(epsilon));
    /// Replacements are not round numbers, so that one can be told from a true pivot.
    static constexpr double odd = 1.0123;

    /// A pivot near the level of rounding would ruin its successors. One of half the digits balances the harm to them
    /// against the change to A (Li and Demmel, ACM Trans. Math. Software 29(2), 2003).
    template <class V>
    static core::pivot_floor<V> perturbing() {
        return {static_cast<R>(std::pow(epsilon, 5.0 / 6)), static_cast<R>(odd * small)};
    }
    /// For pivots that are stable however small they are. It only keeps the rounding in a column of zeros from being
    /// divided by something smaller still.
    template <class V>
    static core::pivot_floor<V> faithful() {
        return {static_cast<R>(epsilon), static_cast<R>(odd * epsilon)};
    }
};

template <scalar T>
class factors {
public:
    using V = core::native<T>;

    /// Takes the memory.
    /// @throws error with errc::out_of_memory and the bytes needed.
    explicit factors(std::shared_ptr<const analysis> plan);

    const std::shared_ptr<const analysis>& plan() const { return plan_; }
    const scaled_matrix<T>& scaled() const { return scaled_; }
    /// Returns whether the analysis suits the values. Waits, and throws as `scaled_matrix::assign` does.
    bool take(const buffer<T>& values);
    /// Queues the same for a batch, and returns the findings of `core::scale_values`.
    first_rows take_each(const buffer<T>& values);
    /// Queues the factorisation of what was taken.
    void factor(core::pivot_floor<V> floor);
    /// Of the factors that were made with this floor. Waits.
    core::pivot_survey survey(core::pivot_floor<V> floor);

    /// Queues x = op(M)^-1 b, or adds that to x, for at most `most_columns`. x may be b.
    void substitute(matrix_view<const T> b, matrix_view<T> x, op operation, bool adds = false,
                    core::measure_table measures = {});
    /// Queues x = L^-H D^-1/2 z in A's order and scale, for positive pivots. x may be z.
    void substitute_back(matrix_view<const T> z, matrix_view<T> x);
    int64_t most_columns() const;

    /// Queues a search for a multiplier above `most`, in each system.
    first_rows find_multipliers(double most);
    /// Queues A^-T on A's pattern, which the fronts must cover.
    /// @throws error with errc::out_of_memory and the bytes needed.
    void invert(buffer<T>& inverse);

    /// For each step, the product of the 2-norms of its row of L^-1 and its column of U^-1, roughly. Rounding errors in
    /// A reach the pivot so much enlarged. Waits.
    std::vector<double> pivot_sensitivities();

    core::front_factors<V> arrays() {
        V* lower = core::to_native(panels_.data());
        return {plan_->kind(), lower, lower + (plan_->sides() - 1) * plan_->work.factor_entries,
                core::to_native(pivots_.data())};
    }
    /// Null if there are none.
    const singleton_triangles<T>* singletons() const { return singletons_ ? &*singletons_ : nullptr; }
    const buffer<T>& pivots() const { return pivots_; }

private:
    csr_view<const T, int32_t> factored() const { return sheared_ ? sheared_->view() : scaled_.view(); }
    void shear();
    core::step_variables variables(bool of_rows, int width) const;
    /// Makes room, and returns a job whose b is still to be written.
    core::substitution_job<V> prepare(int64_t columns, bool transposed);

    std::shared_ptr<const analysis> plan_;
    context ctx_;
    scaled_matrix<T> scaled_;
    std::optional<sheared_matrix<T>> sheared_;
    std::optional<singleton_triangles<T>> singletons_;
    buffer<T> panels_, pivots_, updates_, vectors_;
    reducer add_;
};

}  // namespace trivet::direct
