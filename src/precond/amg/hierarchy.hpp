// The levels of algebraic multigrid, in double precision whatever the caller's.
#pragma once

#include <deque>

#include "precond/amg/budget.hpp"
#include "precond/amg/guidance.hpp"
#include "precond/amg/units.hpp"
#include "trivet/operator.hpp"

namespace trivet::precond::amg {

template <class W>
class hierarchy {
public:
    /// @param epsilon of the caller's values.
    hierarchy(const context& ctx, std::int64_t rows, const amg_options& options, double epsilon);

    /// Makes every level's matrix and smoother from `a`, which it borrows. The first call that succeeds also chooses
    /// the interpolations, and the others keep them. `hermitian` is asked only if that matters. Waits.
    /// @throws error with errc::invalid_input if `a` is not finite.
    void take(view<W> a, const std::function<bool()>& hermitian);
    /// The next `take` chooses the interpolations again.
    void forget_interpolations() { coarsens_ = true; }
    /// Frees all of a level but its interpolation. The next `take` has to count the products' rows again.
    void release(std::size_t number);

    /// Whether constants were far from the null space, so that each level relaxed its vectors.
    bool adapted() const { return adapts_; }

    std::deque<level<W>> levels;
    /// Of the last level, if that is solved exactly: row-major, in the cycle's variables.
    buffer<core::native<W>> inverse;
    /// What the rows of A were divided by; empty if they were not.
    buffer<core::native<W>> row_sizes;
    /// A power of two near the finest diagonal.
    double unit = 1;
    /// On any level's diagonal, or in the last one's inverse.
    bool has_negative_pivot = false;
    preconditioner_report report;

private:
    bool admit(const level_summary& summary);
    near_nullspace<W> choose_vectors(const level_summary& summary, bool hermitian);
    void coarsen(const level_summary& summary, bool hermitian);
    buffer<core::native<W>> add_levels(near_nullspace<W> null, bool hermitian, const adaptive_setup& adaptive);
    bool add_level(near_nullspace<W>& null, bool hermitian, budget& entries);
    void measure_coarse(std::size_t number);
    void scale(std::size_t number);
    void invert(level<W>& l);

    context ctx_;
    amg_options options_;
    guidance<W> guidance_;
    /// The share of an unknown's mass below which its energy is rounding noise.
    double noise_;
    bool coarsens_ = true, adapts_ = false;
    bool divides_rows_ = false;
    /// Of the finest level, as `coarsening_rules` has it.
    bool spread_is_sharp_ = false;
    amg_report chosen_;
    std::vector<std::string> notes_;
    /// The exponent of a lower bound on A's condition, and whether a pivot is negative.
    buffer<std::int32_t> findings_;
};

}  // namespace trivet::precond::amg
