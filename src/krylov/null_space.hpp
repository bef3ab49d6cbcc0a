// The null spaces of a singular matrix, with which it is solved in the least-squares sense.
#pragma once

#include "krylov/residual.hpp"
#include "matrix/gram_schmidt.hpp"

namespace trivet::solvers {

/// The greatest |A v| / | |A| |v| | of some contiguous columns, for the meter's matrix, and the column that has it.
template <scalar T>
std::pair<double, std::int64_t> defect_of(residual_meter<T>& meter, matrix_view<const T> columns);

/// An orthonormal basis. Everything here waits.
template <scalar T>
class null_space {
public:
    /// @throws error unless `columns` are independent, finite, of the type T and of so many rows.
    null_space(const context& ctx, std::int64_t rows, const any_matrix_view& columns);

    matrix_view<const T> basis() const { return {basis_.data(), rows_, count_, std::max<std::int64_t>(rows_, 1)}; }
    /// Returns its defect.
    /// @throws error if it is more than printed values explain.
    double check(residual_meter<T>& meter) const;
    /// Takes the part in this space off a contiguous vector.
    void take_off(vector_view<T> v);

private:
    std::int64_t rows_, count_ = 0;
    buffer<T> basis_;
    std::optional<gram_schmidt<T>> passes_;
};

/// A, as far as the true residual goes. With null spaces it is P A Q, where Q takes `right` off x and P takes `left`
/// off the residual. That is singular exactly, even where rounding has left A a little off.
template <scalar T>
struct projected_matrix {
    residual_meter<T>& meter;
    /// Both are null or neither, and they may be the same.
    null_space<T>*right = nullptr, *left = nullptr;
    /// Of `right`.
    double defect = 0;

    const context& ctx() const { return meter.ctx(); }
    std::int64_t rows() const { return meter.rows(); }
    /// Projects x, and writes its residual and its quality.
    void measure(right_side<T> side, iterate<T>& it, find_rounding when) const;
    /// Takes the residual again in doubled precision, if it can and has not.
    void sharpen(const T* b, iterate<T>& it) const;
    /// Projects b, and returns the share of its norm that went. What is left may be only rounding, and is then zero.
    double keep_range(vector_view<T> b) const;
};

}  // namespace trivet::solvers
