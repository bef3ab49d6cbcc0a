// The product of two sparse matrices, row by row: first the length of each row, then its entries.
#pragma once

#include "core/team.hpp"

namespace trivet::core {

/// The row of B that entry k of A picks. A column below 0 marks an entry that is left out.
template <class V, class I>
TRIVET_HD weighted_range<V, I> picked_row(const pattern<I>& a, const pattern<I>& b, I k, V weight) {
    const I row = a.indices[k] - a.base;
    if (row < 0) return {0, 0, weight};
    return {b.offsets[row] - b.base, b.offsets[row + 1] - b.base, weight};
}

template <class I>
struct count_products {
    using value = no_value;
    pattern<I> a, b;
    I* lengths;

    template <class Team, class Table>
    TRIVET_HD void operator()(std::int64_t row, Team team, Table& table) const {
        team.each_pair(
            I(a.begin(row)), I(a.end(row)), [&](I k) { return picked_row(a, b, k, no_value{}); },
            [&](I p) { return static_cast<std::int32_t>(b.indices[p] - b.base); },
            [&](no_value /*weight*/, std::int32_t column) { table.insert(column); });
        const int length = table.size(team);
        if (team.leads()) lengths[row] = length;
    }
};

/// How the columns of a product's rows come about. `any` order may differ between runs.
enum class column_order { any, sorted, given };

/// The offsets of C are known. With `duplicates`, a row of B may name a column twice.
template <class A, class B, class C, class I>
struct add_products {
    using value = C;
    static constexpr int blocks = is_complex<C> || sizeof(I) > 4 ? 3 : 5;
    pattern<I> a, b;
    const A* a_values;
    const B* b_values;
    const I* offsets;
    I* columns;
    C* values;
    column_order order;
    bool duplicates;

    template <class Team, class Table>
    TRIVET_HD void operator()(std::int64_t row, Team team, Table& table) const {
        const I start = offsets[row];
        const bool fits = table.holds(offsets[row + 1] - start);
        const I begin = I(a.begin(row)), end = fits ? I(a.end(row)) : begin;
        const auto fetch = [&](I k) { return picked_row(a, b, k, a_values[k]); };
        const auto load = [&](I p) { return keyed<B>{static_cast<std::int32_t>(b.indices[p] - b.base), b_values[p]}; };
        const auto add = [&](A weight, keyed<B> entry) { table.add(entry.key, convert<C>(weight) * convert<C>(entry.value)); };
        if (duplicates && team.lanes() > 1) {
            for (I k = begin; k < end && team.leads(); ++k) {
                const auto range = fetch(k);
                for (I p = range.begin; p < range.end; ++p) add(range.weight, load(p));
            }
            team.sync();
        } else {
            team.each_pair(begin, end, fetch, load, add);
        }

        if (order == column_order::given)
            return team.each(start, fits ? offsets[row + 1] : start,
                             [&](I k) { values[k] = table.value_of(static_cast<std::int32_t>(columns[k])); });
        const int count = table.close(team);
        const auto store = [&](int n, std::int32_t column, C sum) {
            columns[start + n] = column;
            values[start + n] = sum;
        };
        if (order == column_order::sorted)
            table.each_sorted(team, count, store);
        else
            team.each(0, count, [&](int n) { store(n, table.key(n), table.value(n)); });
    }
};

/// Names the first row whose columns do not ascend strictly.
template <class I>
struct find_unsorted {
    pattern<I> a;
    std::uint32_t* first;

    template <class Team>
    TRIVET_HD void operator()(std::int64_t row, Team team) const {
        team.each(a.begin(row) + 1, a.end(row), [&](std::int64_t k) {
            if (a.indices[k - 1] >= a.indices[k]) name_row(first, row);
        });
    }
};

struct length_totals {
    double sum;
    std::int32_t longest;
};

/// `totals` starts as zeros.
template <class I>
struct total_lengths {
    static constexpr int sums = 1;
    const I* lengths;
    length_totals* totals;

    TRIVET_HD void operator()(std::int64_t row, double* sum) const {
        *sum += static_cast<double>(lengths[row]);
        raise_to(&totals->longest, static_cast<std::int32_t>(lengths[row]));
    }
    TRIVET_HD void finish(const double* sum) const { totals->sum = *sum; }
};

}  // namespace trivet::core
