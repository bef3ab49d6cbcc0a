#pragma once

#include "core/pattern.hpp"
#include "runtime/cpu.hpp"
#include "trivet/buffer.hpp"
#include "trivet/factor.hpp"

namespace trivet::cpu {

/// ILU(0) or IC(0) for one thread, made in the very arrays that the substitutions stream through, so that it needs no
/// schedule and no second copy. L's rows fill the arrays from the front, and U's from the back. Source of that layout:
/// Smith and Zhang, Int. J. High Perform. Comput. Appl. 25, 2011.
template <class V, class I>
class split_factors {
public:
    split_factors(const context& ctx, core::pattern<I> a, factor_kind kind);

    /// Whether the rows of `a` ascend strictly and store their diagonal. If not, nothing else may be called.
    bool fits() const { return fits_; }
    /// `values` are in the order of `a`. Stops, and returns false, at a pivot that is bad or has no safe reciprocal.
    bool factor(vector_view<const V> values);
    /// x = op(M)^-1 b, for contiguous vectors that may be the same.
    void apply(const V* b, V* x, op operation) const;
    /// Writes the pattern of `a`, from 0, and unless `values` is null the factors in it.
    void merge(I* offsets, I* indices, V* values) const;

private:
    factor_kind kind_;
    bool fits_ = true;
    /// Row i of L is at [lower_[i], lower_[i + 1]). That of U is at [upper_[i + 1], upper_[i]): the reciprocal of its
    /// pivot, then its columns falling. So in both the unknown that was found last comes last.
    buffer<I> lower_, upper_;
    buffer<std::int32_t> columns_;
    /// IC(0) leaves A in U's place and never reads it, so there a pivot and its reciprocal change places.
    buffer<V> entries_, pivots_;
};

}  // namespace trivet::cpu
