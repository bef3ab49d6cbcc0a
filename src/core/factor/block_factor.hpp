// One block row of ILU(0) or IC(0) of a BSR matrix. The factors are those of the matrix of numbers with every block
// filled, so nothing pivots within a block.
//
// The team is as in factor.hpp, but hands on whole block rows: `await(k)` waits for one, and `release(row)` ends one.
#pragma once

#include "core/factor/factor.hpp"
#include "core/triangular/small_blocks.hpp"

namespace trivet::core {

/// `a` is the pattern of the blocks, and `pivots` are as in `factor_job`. A zero pivot divides as a one would.
template <class V, class I>
struct block_factor_job : factor_job<V, I> {
    using run = typename sorted_pattern<I>::run;
    block_storage storage;

    TRIVET_HD small_block<V> block(std::int64_t position) const { return storage.at(this->values, position); }
    TRIVET_HD static V divisor(V pivot) { return pivot == V{0} ? V{1} : pivot; }

    /// Each row r of `target` becomes the x with L x = r, for the lower triangle L of `by`.
    TRIVET_HD void divide_row(small_block<V> target, int r, small_block<V> by, bool unit) const {
        substitute_small(
            storage.size, by, [&](int m) { return unit ? V{1} : divisor(by(m, m)); },
            [&](int m) { return target(r, m); }, [&](int m) -> V& { return target.place(r, m); });
    }
    template <class Team>
    TRIVET_HD void divide(std::int64_t position, small_block<V> by, const Team& team) const {
        for (int r = team.lane; r < storage.size; r += team.lanes) divide_row(block(position), r, by, false);
        team.sync();
    }

    /// L U of a block, or L L^H from its lower triangle.
    template <class Team>
    TRIVET_HD void factor_diagonal(std::int64_t row, const Team& team) const {
        const int size = storage.size;
        V* const own_pivots = this->pivots + row * size;
        if (!this->a.has_diagonal(row)) {
            for (int r = team.lane; r < size; r += team.lanes) own_pivots[r] = 0;
            return;
        }
        const bool lu = this->kind == factor_kind::ilu0;
        const small_block<V> d = block(this->a.middle[row]);
        for (int c = 0; c < size; ++c) {
            const V pivot = lu ? this->boost(d(c, c)) : V{real_part(d(c, c))}, kept = lu ? pivot : V{this->root(pivot)};
            for (int r = c + 1 + team.lane; r < size; r += team.lanes) d.place(r, c) = d(r, c) / divisor(kept);
            team.sync();
            if (team.lane == 0) own_pivots[c] = pivot, d.place(c, c) = kept;
            const int rest = size - c - 1;
            for (int e = team.lane; e < rest * rest; e += team.lanes)
                if (const int r = c + 1 + e / rest, m = c + 1 + e % rest; lu || m <= r)
                    d.place(r, m) -= d(r, c) * (lu ? d(c, m) : conj(d(m, c)));
            team.sync();
        }
    }

    template <class Team>
    TRIVET_HD void lu_row(std::int64_t row, const Team& team) const {
        const sorted_pattern<I>& a = this->a;
        const int size = storage.size;
        for (std::int64_t p = a.begin(row); p < a.middle[row]; ++p) {
            const std::int64_t k = a.column(p);
            if (!a.has_diagonal(k)) break;
            const run above = a.upper(k);
            team.await(k);
            divide(p, block(above.begin - 1).transposed(), team);
            a.for_common({p + 1, a.end(row)}, above, team.lane, team.lanes, [&](std::int64_t own, std::int64_t other) {
                for_each_tile<V>(size, [&](small_tile<V> sums) {
                    sums.add_product(block(p), block(other));
                    sums.subtract_from(block(own), false);
                });
            });
            team.sync();
        }
        factor_diagonal(row, team);
        const run right = a.upper(row);
        for (std::int64_t e = team.lane; e < right.size() * size && a.has_diagonal(row); e += team.lanes)
            divide_row(block(right.begin + e / size).transposed(), static_cast<int>(e % size), block(a.middle[row]),
                       true);
    }

    /// Takes off block p of a row the terms of the blocks before it, which meet those of row k.
    template <class Team>
    TRIVET_HD void subtract_earlier(std::int64_t row, std::int64_t p, std::int64_t k, const Team& team) const {
        const sorted_pattern<I>& a = this->a;
        if (p == a.begin(row)) return;
        for_each_tile<V>(storage.size, [&](small_tile<V> sums) {
            a.for_common({a.begin(row), p}, a.lower(k), team.lane, team.lanes,
                         [&](std::int64_t own, std::int64_t other) {
                             sums.add_product(block(own), block(other).transposed().conjugate());
                         });
            for (auto& line : sums.of)
                for (V& sum : line) sum = team.sum(sum);
            if (team.lane == 0) sums.subtract_from(block(p), k == row);
        });
        team.sync();
    }

    template <class Team>
    TRIVET_HD void cholesky_row(std::int64_t row, const Team& team) const {
        const sorted_pattern<I>& a = this->a;
        for (std::int64_t p = a.begin(row); p < a.middle[row] + a.has_diagonal(row); ++p) {
            const std::int64_t k = a.column(p);
            if (k < row) team.await(k);
            subtract_earlier(row, p, k, team);
            if (k < row && a.has_diagonal(k)) divide(p, block(a.middle[k]).conjugate(), team);
        }
        factor_diagonal(row, team);
    }

    template <class Team>
    TRIVET_HD void operator()(std::int64_t row, const Team& team) const {
        this->kind == factor_kind::ilu0 ? lu_row(row, team) : cholesky_row(row, team);
        team.release(row);
    }
};

}  // namespace trivet::core
