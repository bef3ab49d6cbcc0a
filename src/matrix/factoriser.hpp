// Incomplete factorisation in place, for `incomplete_factor` and for the vendors' routines. Trusts its arguments.
#pragma once

#include <variant>

#include "core/factor/factor_steps.hpp"
#include "cpu/factor/factor.hpp"
#include "gpu/factor/factor.hpp"
#include "matrix/packed.hpp"

namespace trivet {

/// Where the diagonal lies in the rows of a square matrix.
template <class I>
struct row_middles {
    buffer<I> positions;
    std::optional<std::int64_t> unsorted, missing_diagonal;

    /// Waits.
    row_middles(const context& ctx, core::pattern<I> a) : positions(ctx, a.rows) {
        first_rows found(ctx, 2);
        run(ctx, a.rows, core::find_middles<I>{a, positions.data(), found.place(0), found.place(1)});
        unsorted = found.get(0);
        missing_diagonal = found.get(1);
    }
    core::sorted_pattern<I> of(core::pattern<I> a) const { return {a, positions.data()}; }
};

/// The pivots of a `diagonal_recurrence`, where `pivots` starts as the diagonal. `lower` is a selection from `a`.
template <class V, class I>
void diagonal_pivots(const context& ctx, const selection<I>& lower, core::sorted_pattern<I> a, const V* values,
                     core::renumbering numbers, bool hermitian, core::diagonal_recurrence<V> job);

/// The analysis of one pattern. It keeps no pointer to it.
template <class I>
class factoriser {
public:
    /// `complete` says that every row stores its diagonal. The entries of `a` may be blocks. Waits.
    factoriser(const context& ctx, core::sorted_pattern<I> a, factor_kind kind, bool complete,
               core::block_storage blocks = {});

    /// There is a pivot for each row of numbers. May wait.
    template <class V>
    void factor(core::sorted_pattern<I> a, V* values, V* pivots, core::pivot_boost<V> boost = {});

private:
    void schedule(core::sorted_pattern<I> a);
    template <class V>
    bool factor_without_triangles(const core::factor_job<V, I>& job);

    context ctx_;
    factor_kind kind_;
    core::block_storage blocks_;
    /// Kept where a GPU finds that the graph has no triangles, which leaves a recurrence as cheap as one solve.
    std::optional<selection<I>> lower_;
    std::variant<std::monostate, cpu::factor_schedule, gpu::factor_schedule> schedule_;
};

/// Calls attempt(shift), which returns its first bad pivot, with 0 and then with growing shifts until there is none.
template <class Attempt>
void factor_with_shifts(bool may_shift, factor_report& report, Attempt attempt) {
    constexpr double first_shift = 1.0 / 1024, last_shift = 1024;
    report.shift = 0;
    report.bad_pivot = attempt(0.0);
    report.usable = !report.bad_pivot;
    for (double shift = first_shift; may_shift && !report.usable && shift <= last_shift; shift *= 4)
        if (!attempt(shift)) report.usable = true, report.shift = shift;
}

/// Queues the search for a pivot that a preconditioner cannot use. `diagonal` is what the pivots started from.
template <class V>
void find_bad_pivot(const context& ctx, const buffer<V>& pivots, const buffer<V>& diagonal, bool definite,
                    std::uint32_t* first) {
    using limits = std::numeric_limits<core::real<V>>;
    run(ctx, pivots.size(),
        core::judge_pivots<V>{pivots.data(), diagonal.data(), definite, limits::min(), 16 * limits::epsilon(), true,
                              first});
}

}  // namespace trivet
