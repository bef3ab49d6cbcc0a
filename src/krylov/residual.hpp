// What the true residual says of an iterate. Everything here waits.
#pragma once

#include <memory>
#include <optional>

#include "matrix/runner.hpp"
#include "trivet/operator.hpp"

namespace trivet::solvers {

/// Each is relative to b.
struct residual_norms {
    /// Infinite if x or the residual is not finite.
    double plain = 0;
    /// With the rows scaled to equal size, and less what rounding leaves in each.
    double scaled = 0;
    /// eps | |A| |x| |, which is about the error of a residual in the working precision.
    std::optional<double> rounding = 0;
};

/// A residual in which only the rows that fail the scaled test are left.
struct unsolved_rows {
    /// Its plain norm, and one at which it would pass however it lay over the rows.
    double plain, aim;
};

template <scalar T>
class residual_meter {
public:
    using V = core::native<T>;
    struct right_side {
        const V* b;
        double norm, tolerance;
    };

    residual_meter() = default;
    residual_meter(const residual_meter&) = delete;
    residual_meter& operator=(const residual_meter&) = delete;
    virtual ~residual_meter() = default;

    /// Writes r = b - A x. A plain norm is never smaller than rounding lets one know. Where that costs a product of its
    /// own, it is found only if the norm meets the tolerance or `careful` is true, and never if that is false.
    virtual residual_norms measure(right_side side, const V* x, V* r, std::optional<bool> careful) = 0;
    /// Writes that part of the residual. It is asked only where the scaled norm differs from the plain one.
    virtual unsolved_rows isolate(right_side /*side*/, const V* /*x*/, V* /*r*/) { return {}; }
};

/// `a` stores its whole diagonal, and outlives the meter.
template <scalar T, sparse_index I>
std::unique_ptr<residual_meter<T>> meter_of(const context& ctx, csr_view<const T, I> a);

/// An operator shows no rows, so its scaled norm is the plain one.
template <scalar T>
std::unique_ptr<residual_meter<T>> meter_of(const context& ctx, basic_operator<T>& a);

}  // namespace trivet::solvers
