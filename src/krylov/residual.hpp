// What the true residual says of an iterate. Everything here waits.
#pragma once

#include <memory>
#include <optional>

#include "core/krylov/estimate_steps.hpp"
#include "krylov/policy.hpp"
#include "matrix/sorted_matrix.hpp"
#include "runtime/device.hpp"
#include "trivet/operator.hpp"

namespace trivet::solvers {

template <scalar T>
struct iterate : quality {
    iterate(const context& ctx, std::int64_t rows) : x(ctx, rows), r(ctx, rows) {}

    buffer<T> x, r;
    /// Whether r was taken in doubled precision.
    bool precise = false;
    /// The weighted residual at which `error` would meet its tolerance.
    double enough = 0;
};

template <scalar T>
struct right_side {
    const T* b;
    /// Residuals are divided by this.
    double norm = 1;
    double tolerance = 0;
};

/// The rounding of an operator costs a product of its own.
enum class find_rounding { never, if_met, always };

/// A weighted vector has each entry divided by its row's size: the largest entry or, for an operator, what products
/// with random vectors show of it.
struct weighted_norms {
    double x, residual;
    /// Of the residual over the margins by which the diagonal dominates. Infinite unless every row has one.
    double over_margins;
};

/// A residual in which only the rows that matter are left.
struct unsolved_rows {
    /// Its norm, and one at which it would be small enough however it lay over the rows.
    double norm, aim;
};

template <scalar T>
class residual_meter {
public:
    using V = core::native<T>;

    residual_meter(const context& ctx, std::int64_t rows) : ctx_(ctx), rows_(rows) {}
    residual_meter(const residual_meter&) = delete;
    residual_meter& operator=(const residual_meter&) = delete;
    virtual ~residual_meter() = default;

    const context& ctx() const { return ctx_; }
    std::int64_t rows() const { return rows_; }

    /// Writes r = b - A x. The norm is never smaller than rounding lets one know.
    virtual quality measure(right_side<T> side, const T* x, T* r, find_rounding when) = 0;
    /// Writes it in doubled precision, or returns false if A is only an operator.
    virtual bool measure_precisely(const T* /*b*/, const T* /*x*/, T* /*r*/) { return false; }

    /// Empty for an operator.
    const std::optional<core::row_survey>& survey();
    /// `noise` is the share of each row's terms that rounding may have left in r.
    weighted_norms weigh(const T* x, const T* r, double noise = 0);
    /// to = v, times the rows' sizes.
    void unweigh(const T* v, T* to);
    /// Clears the rows of r that, weighted, come to less than `enough` together. What rounding leaves in large rows
    /// would otherwise hide the small ones from a method.
    unsolved_rows isolate(T* r, double enough);

protected:
    /// Queues the work that fills `sizes_`, and for a matrix `margins_` and `found_`.
    virtual void find_sizes() = 0;
    /// Runs a step that leaves `residual_sums`.
    template <class Step>
    core::residual_sums sums_of(Step step) {
        step.result = sums_.data();
        add_(rows_, step);
        return detail::read_value(ctx_, sums_.data());
    }

    context ctx_;
    std::int64_t rows_;
    reducer add_{ctx_};
    buffer<real_of<T>> sizes_{ctx_}, margins_{ctx_};
    buffer<core::row_survey> found_{ctx_};

private:
    const real_of<T>* sizes();

    buffer<core::residual_sums> sums_{ctx_, 1};
    bool has_sizes_ = false;
    std::optional<core::row_survey> survey_;
};

/// `a` outlives the meter, and keeps its values meanwhile. `typical` is about the size of its couplings.
template <scalar T, sparse_index I>
std::unique_ptr<residual_meter<T>> meter_of(const sorted_matrix<T, I>& a, double typical = 1, bool hermitian = false);

/// Unless it `scales`, which costs a few products, the scaled residual is the plain one.
template <scalar T>
std::unique_ptr<residual_meter<T>> meter_of(const context& ctx, basic_operator<T>& a, bool scales);

}  // namespace trivet::solvers
