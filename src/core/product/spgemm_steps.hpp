// The product of two sparse matrices, row by row. The rows of B, and so those of the product, may consist of runs of
// `Run` columns that start at multiples of that. A table's keys are B's indices as they are stored, over `Run`.
#pragma once

#include "core/team.hpp"

namespace trivet::core {

template <class V, int Run>
struct alignas(Run * sizeof(V) % 16 == 0 ? 16 : alignof(V)) value_run {
    V of[Run];

    TRIVET_HD void operator+=(const value_run& other) {
        for (int c = 0; c < Run; ++c) of[c] += other.of[c];
    }
};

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
    template <int Run>
    TRIVET_HD static std::int32_t key_of(I index) {
        return static_cast<std::int32_t>(static_cast<std::uint32_t>(index) / Run);
    }
};

/// The length of one row in each `stride`.
template <class I, int Run = 1>
struct count_products {
    using value = no_value;
    static constexpr int blocks = sizeof(I) > 4 ? 4 : 6;
    factor_patterns<I> of;
    std::uint32_t stride;
    I* lengths;

    template <class Team, class Table>
    TRIVET_HD void operator()(std::int64_t index, Team team, Table& table) const {
        const std::int64_t row = stride == 1 ? index : index * stride + scrambled(index) % stride;
        team.template each_pair<Run>(
            I(of.a.begin(row)), I(of.a.end(row)), [&](I k) { return of.picked_row(k, no_value{}); },
            [&](I p) { return of.template key_of<Run>(of.b.indices[p]); },
            [&](no_value /*weight*/, std::int32_t column) { table.insert(column); });
        const int length = Run * table.size(team);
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
template <class A, class B, class C, class I, int Run = 1>
struct add_products {
    using value = value_run<C, Run>;
    static constexpr int blocks = sizeof(value) > 48 ? 2 : sizeof(value) > 8 || is_complex<C> || sizeof(I) > 4 ? 3 : 5;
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
        const bool fits = !offsets || table.holds((offsets[row + 1] - offsets[row]) / Run);
        const I begin = I(of.a.begin(row)), end = fits ? I(of.a.end(row)) : begin;
        const auto fetch = [&](I k) { return of.picked_row(k, a_values[k]); };
        const auto load = [&](I p) {
            keyed<value_run<B, Run>> entries{of.template key_of<Run>(of.b.indices[p]), {}};
            for (int c = 0; c < Run; ++c) entries.value.of[c] = b_values[p + c];
            return entries;
        };
        const auto add = [&](A weight, const keyed<value_run<B, Run>>& entries) {
            value terms;
            for (int c = 0; c < Run; ++c) terms.of[c] = convert<C>(weight) * convert<C>(entries.value.of[c]);
            table.add(entries.key, terms);
        };
        if (duplicates && team.lanes() > 1) {
            for (I k = begin; k < end && team.leads(); ++k) {
                const auto range = fetch(k);
                for (I p = range.begin; p < range.end; p += Run) add(range.weight, load(p));
            }
            team.sync();
        } else {
            team.template each_pair<Run>(begin, end, fetch, load, add);
        }

        if (order == column_order::given)
            return team.each(offsets[row], offsets[fits ? row + 1 : row], [&](I k) {
                const I column = columns[k] + of.b.base;
                values[k] = table.value_of(of.template key_of<Run>(column)).of[column % Run];
            });
        int count = table.close(team);
        const int length = Run * count;
        const std::int64_t start = offsets ? offsets[row] : table.claim(team, loose.taken, length);
        if (!offsets && team.leads()) {
            loose.begins[row] = static_cast<I>(start);
            loose.ends[row] = static_cast<I>(start + length);
            loose.lengths[row] = length;
        }
        if (!offsets && start + length > loose.room) count = 0;
        const auto store = [&](int n, std::int32_t key, const value& sums) {
            for (int c = 0; c < Run; ++c) {
                columns[start + Run * n + c] = Run * key + c - of.b.base;
                values[start + Run * n + c] = sums.of[c];
            }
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
