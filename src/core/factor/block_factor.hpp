// One block row of ILU(0) or IC(0) of a BSR matrix. The factors are those of the matrix of numbers with every block
// filled, so nothing pivots within a block.
//
// The team is as in factor.hpp, but hands on whole blocks, and may work on copies of them. It offers
//   tile                             the rows and columns of a product that a lane takes,
//   receive(blocks)                  the values of a run of blocks in an earlier row, once that is done,
//   for_matches(a, own, other, f)    f(count, pair) for the positions pair(0) to pair(count - 1) in the two runs that
//                                    have the same column, some at a time and in order.
#pragma once

#include "core/factor/factor.hpp"
#include "core/triangular/small_blocks.hpp"

namespace trivet::core {

struct block_match {
    std::int64_t own, other;
};

/// The values of consecutive blocks, from position `first` on.
template <class V>
struct block_run {
    V* values;
    std::int64_t first;
    block_storage storage;

    TRIVET_HD small_block<V> operator[](std::int64_t position) const { return storage.at(values, position - first); }
};

/// `a` is the pattern of the blocks, and `pivots` are as in `factor_job`. A zero pivot divides as a one would.
template <class V, class I>
struct block_factor_job : factor_job<V, I> {
    using run = typename sorted_pattern<I>::run;
    using blocks = block_run<V>;
    block_storage storage;

    TRIVET_HD static V divisor(V pivot) { return pivot == V{0} ? V{1} : pivot; }

    /// Each row r of `target` becomes the x with L x = r, for the lower triangle L of `by`.
    TRIVET_HD void divide_row(small_block<V> target, int r, small_block<V> by, bool unit) const {
        substitute_small(
            storage.size, by, [&](int m) { return unit ? V{1} : divisor(by(m, m)); },
            [&](int m) { return target(r, m); }, [&](int m) -> V& { return target.place(r, m); });
    }
    template <class Team>
    TRIVET_HD void divide(small_block<V> target, small_block<V> by, const Team& team) const {
        for (int r = team.lane; r < storage.size; r += team.lanes) divide_row(target, r, by, false);
        team.sync();
    }

    /// L U of a block, or L L^H from its lower triangle.
    template <class Team>
    TRIVET_HD void factor_diagonal(std::int64_t row, blocks own, const Team& team) const {
        const int size = storage.size;
        V* const own_pivots = this->pivots + row * size;
        if (!this->a.has_diagonal(row)) {
            for (int r = team.lane; r < size; r += team.lanes) own_pivots[r] = 0;
            return;
        }
        const bool lu = this->kind == factor_kind::ilu0;
        const small_block<V> d = own[this->a.middle[row]];
        constexpr int across = Team::lanes == 1 ? 1 : few_numbers;
        for (int c = 0; c < size; ++c) {
            const V pivot = lu ? this->boost(d(c, c)) : V{real_part(d(c, c))}, kept = lu ? pivot : V{this->root(pivot)};
            for (int r = c + 1 + team.lane; r < size; r += team.lanes) d.place(r, c) = d(r, c) / divisor(kept);
            team.sync();
            if (team.lane == 0) own_pivots[c] = pivot, d.place(c, c) = kept;
            for (int r = c + 1 + team.lane / across; r < size; r += team.lanes / across)
                for (int m = c + 1 + team.lane % across; m < (lu ? size : r + 1); m += across)
                    d.place(r, m) -= d(r, c) * (lu ? d(c, m) : conj(d(m, c)));
            team.sync();
        }
    }

    /// Calls body(n, sums) for this lane's share of the tiles of `count` products.
    template <class Team, class Body>
    TRIVET_HD void for_tiles(int count, const Team& team, const Body& body) const {
        const int size = storage.size;
        const unsigned across = ceil_div(size, Team::tile);
        for (unsigned task = team.lane; task < count * across * across; task += team.lanes) {
            const unsigned line = task / across, n = line / across;
            body(n, small_tile<V, Team::tile>{size, int(line - n * across) * Team::tile,
                                              int(task - line * across) * Team::tile});
        }
    }

    template <class Team>
    TRIVET_HD void lu_row(std::int64_t row, blocks own, const Team& team) const {
        const sorted_pattern<I>& a = this->a;
        const int size = storage.size;
        const std::int64_t middle = a.middle[row], end = a.end(row);
        for (std::int64_t p = a.begin(row); p < middle; ++p) {
            const std::int64_t k = a.column(p);
            if (!a.has_diagonal(k)) break;
            const run above = a.upper(k);
            const blocks other{team.receive(run{above.begin - 1, above.end}), above.begin - 1, storage};
            divide(own[p], other[other.first].transposed(), team);
            team.for_matches(a, {p + 1, end}, above, [&](int count, const auto& pair) {
                for_tiles(count, team, [&](int n, auto sums) {
                    sums.add_product(own[p], other[pair(n).other]);
                    sums.subtract_from(own[pair(n).own], false);
                });
            });
        }
        factor_diagonal(row, own, team);
        if (!a.has_diagonal(row)) return;
        for (std::int64_t e = team.lane; e < (end - middle - 1) * size; e += team.lanes)
            divide_row(own[middle + 1 + e / size].transposed(), static_cast<int>(e % size), own[middle], true);
    }

    template <class Team>
    TRIVET_HD void cholesky_row(std::int64_t row, blocks own, const Team& team) const {
        const sorted_pattern<I>& a = this->a;
        const std::int64_t begin = a.begin(row), end = a.middle[row] + a.has_diagonal(row);
        for (std::int64_t p = begin; p < end; ++p) {
            const std::int64_t k = a.column(p);
            const run left = a.lower(k);
            const blocks other =
                k < row ? blocks{team.receive(run{left.begin, left.end + a.has_diagonal(k)}), left.begin, storage}
                        : own;
            team.for_matches(a, {begin, p}, left, [&](int count, const auto& pair) {
                for_tiles(1, team, [&](int /*n*/, auto sums) {
                    for (int n = 0; n < count; ++n)
                        sums.add_product(own[pair(n).own], other[pair(n).other].transposed().conjugate());
                    sums.subtract_from(own[p], k == row);
                });
            });
            if (k < row && a.has_diagonal(k)) divide(own[p], other[left.end].conjugate(), team);
        }
        factor_diagonal(row, own, team);
    }

    /// `values` are the row's own, or a copy of them.
    template <class Team>
    TRIVET_HD void operator()(std::int64_t row, V* values, const Team& team) const {
        const blocks own{values, this->a.begin(row), storage};
        this->kind == factor_kind::ilu0 ? lu_row(row, own, team) : cholesky_row(row, own, team);
    }

    TRIVET_HD std::int64_t values_before(std::int64_t position) const { return position * storage.size * storage.size; }
};

}  // namespace trivet::core
