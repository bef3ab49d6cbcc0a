// The product of two sparse matrices, row by row. A table's keys are B's indices as they are stored.
#pragma once

#include "core/team.hpp"

namespace trivet::core {

template <class I>
struct factor_patterns {
    pattern<I> a, b;
    /// Of the rows of B, which need not follow one another.
    const I* b_ends;

    /// The row of B that entry k of A picks. A column below 0 marks an entry that is left out.
    template <class V>
    TRIVET_HD weighted_range<V, I> picked_row(I k, V weight) const {
        const I row = a.indices[k] - a.base;
        if (row < 0) return {0, 0, weight};
        return {b.offsets[row] - b.base, b_ends[row] - b.base, weight};
    }
};

/// The length of one row in each `stride`.
template <class I>
struct count_products {
    using value = no_value;
    static constexpr int blocks = sizeof(I) > 4 ? 4 : 6;
    factor_patterns<I> of;
    std::uint32_t stride;
    I* lengths;

    template <class Team, class Table>
    TRIVET_HD void operator()(std::int64_t index, Team team, Table& table) const {
        const std::int64_t row = stride == 1 ? index : index * stride + scrambled(index) % stride;
        team.each_pair(
            I(of.a.begin(row)), I(of.a.end(row)), [&](I k) { return of.picked_row(k, no_value{}); },
            [&](I p) { return static_cast<std::int32_t>(of.b.indices[p]); },
            [&](no_value /*weight*/, std::int32_t column) { table.insert(column); });
        const int length = table.size(team);
        if (team.leads()) lengths[index] = length;
    }
};

/// How the columns of a product's rows come about. `any` order may differ between runs.
enum class column_order { any, sorted, given };

/// Rows that take their places as they are finished. Those past `room` are only counted.
template <class I>
struct loose_rows {
    std::int64_t* taken = nullptr;
    std::int64_t room = 0;
    I *begins = nullptr, *ends = nullptr, *lengths = nullptr;
};

/// C has either `offsets` or `loose` rows. With `duplicates`, a row of B may name a column twice.
template <class A, class B, class C, class I>
struct add_products {
    using value = C;
    static constexpr int blocks = is_complex<C> || sizeof(I) > 4 ? 3 : 5;
    factor_patterns<I> of;
    const A* a_values;
    const B* b_values;
    const I* offsets;
    loose_rows<I> loose;
    I* columns;
    C* values;
    column_order order;
    bool duplicates;

    template <class Team, class Table>
    TRIVET_HD void operator()(std::int64_t row, Team team, Table& table) const {
        const bool fits = !offsets || table.holds(offsets[row + 1] - offsets[row]);
        const I begin = I(of.a.begin(row)), end = fits ? I(of.a.end(row)) : begin;
        const auto fetch = [&](I k) { return of.picked_row(k, a_values[k]); };
        const auto load = [&](I p) { return keyed<B>{static_cast<std::int32_t>(of.b.indices[p]), b_values[p]}; };
        const auto add = [&](A weight, keyed<B> entry) {
            table.add(entry.key, convert<C>(weight) * convert<C>(entry.value));
        };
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
            return team.each(offsets[row], offsets[fits ? row + 1 : row], [&](I k) {
                values[k] = table.value_of(static_cast<std::int32_t>(columns[k] + of.b.base));
            });
        int count = table.close(team);
        const std::int64_t start = offsets ? offsets[row] : table.claim(team, loose.taken, count);
        if (!offsets && team.leads()) {
            loose.begins[row] = static_cast<I>(start);
            loose.ends[row] = static_cast<I>(start + count);
            loose.lengths[row] = count;
        }
        if (!offsets && start + count > loose.room) count = 0;
        const auto store = [&](int n, std::int32_t column, C sum) {
            columns[start + n] = column - of.b.base;
            values[start + n] = sum;
        };
        if (order == column_order::sorted)
            table.each_sorted(team, count, store);
        else
            team.each(0, count, [&](int n) { store(n, table.key(n), table.value(n)); });
    }
};

/// Moves loose rows to their offsets.
template <class C, class I>
struct close_up_rows {
    static constexpr int blocks = 6;
    const I *begins, *offsets, *loose_columns;
    const C* loose_values;
    I* columns;
    C* values;

    template <class Team>
    TRIVET_HD void operator()(std::int64_t row, Team team) const {
        const I shift = begins[row] - offsets[row];
        team.each(offsets[row], offsets[row + 1], [&](I k) {
            const C value = loose_values[k + shift];
            columns[k] = loose_columns[k + shift];
            values[k] = value;
        });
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
