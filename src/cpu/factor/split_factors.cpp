#include "cpu/factor/split_factors.hpp"

#include <algorithm>
#include <functional>

#include "core/product/spmv.hpp"
#include "core/search.hpp"
#include "cpu/factor/progress.hpp"
#include "cpu/simd.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::cpu {
namespace {

using std::int32_t;
using std::int64_t;

template <class V, class I>
struct arrays {
    int64_t rows;
    const I *lower, *upper;
    const int32_t* columns;
    V* entries;

    /// The entries of A in the rows above row i.
    int64_t before(int64_t i) const { return lower[i] + (upper[0] - upper[i]); }

    /// `sum` less the products of the entries from k up to `end` with x.
    std::remove_const_t<V> subtract(std::remove_const_t<V> sum, int64_t k, int64_t end, const V* x) const {
        if (end - k > 4) {
            decltype(sum) other = 0;
            for (; end - k > 4; k += 4) {
                // One core's own prefetcher does not keep enough lines in flight for long rows.
                constexpr int ahead = 256;
                __builtin_prefetch(entries + k + ahead), __builtin_prefetch(columns + k + ahead);
                sum -= entries[k] * x[columns[k]], other -= entries[k + 1] * x[columns[k + 1]];
                sum -= entries[k + 2] * x[columns[k + 2]], other -= entries[k + 3] * x[columns[k + 3]];
            }
            sum += other;
        }
#pragma GCC unroll 4
        for (int step = 0; step < 4; ++step, ++k) {
            if (k >= end) break;  // in the loop's own test, an unoptimised build would warn of the pragma
            sum -= entries[k] * x[columns[k]];
        }
        return sum;
    }
};

/// Wider margins than `find_bad_pivot` has, since these sizes need not be moduli.
template <class R>
bool is_safe(R pivot, R diagonal) {
    using limits = std::numeric_limits<R>;
    return pivot > 2 * limits::min() + 32 * limits::epsilon() * diagonal && pivot < 1 / (2 * limits::min());
}

/// Whether a search for each of `few` columns, in up to 32 steps, costs less than a pass over `many`.
bool search_pays(int64_t few, int64_t many) { return many > 32 * few; }

/// Takes a multiple of U's row j off row i, which is far shorter, from L's entry k on.
template <class V, class I>
[[gnu::noinline]] void eliminate_by_search(arrays<V, I> m, int64_t i, int64_t k, V* row) {
    const int64_t j = m.columns[k];
    const int32_t *first = m.columns + m.upper[j + 1] + 1, *end = m.columns + m.upper[j];
    const auto update = [&](int32_t column) {
        const int32_t* found = std::lower_bound(first, end, column, std::greater());
        if (found != end && *found == column) row[column] -= m.entries[k] * m.entries[found - m.columns];
    };
    std::for_each(m.columns + k + 1, m.columns + m.lower[i + 1], update);
    std::for_each(m.columns + m.upper[i + 1], m.columns + m.upper[i], update);
}

/// `sum` less the product of L's row j with row i, which is far shorter, up to L's entry k.
template <class V, class I>
[[gnu::noinline]] V subtract_by_search(arrays<V, I> m, V sum, int64_t i, int64_t k, const V* row) {
    const int64_t j = m.columns[k];
    const int32_t *first = m.columns + m.lower[j], *end = m.columns + m.lower[j + 1];
    std::for_each(m.columns + m.lower[i], m.columns + k, [&](int32_t column) {
        const int32_t* found = std::lower_bound(first, end, column);
        if (found != end && *found == column) sum -= m.entries[found - m.columns] * row[column];
    });
    return sum;
}

/// The row in hand is spread out over `row`. Fill lands there too, and is never read, which spares the search for
/// common columns.
template <class V, class I>
TRIVET_FOR_EACH_ISA bool eliminate(arrays<V, I> m, core::row_range rows, vector_view<const V> values, V* __restrict row,
                                   V* pivots) {
    const V* value = &values[m.before(rows.first)];
    const auto next = [&] { return *std::exchange(value, value + values.stride); };
    for (int64_t i = rows.first; i < rows.end; ++i) {
        const int64_t first = m.lower[i], end = m.lower[i + 1], middle = m.upper[i + 1], last = m.upper[i] - 1;
        for (int64_t k = first; k < end; ++k) row[m.columns[k]] = next();
        const V diagonal = row[i] = next();
        for (int64_t k = last; k > middle; --k) row[m.columns[k]] = next();

        for (int64_t k = first; k < end; ++k) {
            const int64_t j = m.columns[k], above = m.upper[j + 1], stop = m.upper[j];
            const V multiplier = m.entries[k] = row[j] * m.entries[above];
            if (search_pays(end - first + last - middle, stop - above)) {
                eliminate_by_search(m, i, k, row);
                continue;
            }
            const auto update = [&](int64_t q) { row[m.columns[q]] -= multiplier * m.entries[q]; };
            int64_t q = above + 1;
            for (; stop - q >= 4; q += 4) update(q), update(q + 1), update(q + 2), update(q + 3);
            for (; q < stop; ++q) update(q);
        }
        const V pivot = pivots[i] = row[i];
        if (!is_safe(core::abs1(pivot), core::abs1(diagonal))) return false;
        m.entries[middle] = V{1} / pivot;
        for (int64_t k = middle + 1; k <= last; ++k) m.entries[k] = row[m.columns[k]];
    }
    return true;
}

/// `row` holds the conjugates of the entries found so far in the row in hand, among zeros.
template <class V, class I>
TRIVET_FOR_EACH_ISA bool cholesky(arrays<V, I> m, core::row_range rows, vector_view<const V> values, V* __restrict row,
                                  V* inverses) {
    const V* value = &values[m.before(rows.first)];
    const auto next = [&] { return *std::exchange(value, value + values.stride); };
    for (int64_t i = rows.first; i < rows.end; ++i) {
        const int64_t first = m.lower[i], end = m.lower[i + 1], middle = m.upper[i + 1];
        core::real<V> squares = 0;
        for (int64_t k = first; k < end; ++k) {
            const int64_t j = m.columns[k];
            const V entry = core::conj(next());
            const V sum = search_pays(end - first, m.lower[j + 1] - m.lower[j])
                              ? subtract_by_search(m, entry, i, k, row)
                              : m.subtract(entry, m.lower[j], m.lower[j + 1], row);
            const V found = row[j] = sum * inverses[j];
            m.entries[k] = core::conj(found);
            squares += core::real_part(found * core::conj(found));
        }
        for (int64_t k = first; k < end; ++k) row[m.columns[k]] = 0;
        const V diagonal = next();
        const core::real<V> pivot = core::real_part(diagonal) - squares;
        if (!is_safe(pivot, core::abs1(diagonal))) return false;
        m.entries[middle] = std::sqrt(pivot), inverses[i] = 1 / std::sqrt(pivot);
        for (int64_t k = m.upper[i] - 1; k > middle; --k) m.entries[k] = next();
    }
    return true;
}

template <class V, class I>
TRIVET_FOR_EACH_ISA void substitute_cholesky(arrays<const V, I> m, const V* inverses, const V* b, V* x) {
    const auto divided = [&](V sum, int64_t i) { return core::scaled(sum, core::real_part(inverses[i])); };
    for (int64_t i = 0; i < m.rows; ++i) x[i] = divided(m.subtract(b[i], m.lower[i], m.lower[i + 1], x), i);
    for (int64_t i = m.rows - 1; i >= 0; --i) {
        const V found = x[i] = divided(x[i], i);
        for (int64_t k = m.lower[i + 1] - 1, first = m.lower[i]; k >= first; --k)
            x[m.columns[k]] -= core::conj(m.entries[k]) * found;
    }
}

template <class V, class I>
TRIVET_FOR_EACH_ISA void substitute(arrays<const V, I> m, const V* b, V* x) {
    for (int64_t i = 0; i < m.rows; ++i) x[i] = m.subtract(b[i], m.lower[i], m.lower[i + 1], x);
    for (int64_t i = m.rows - 1; i >= 0; --i) {
        const int64_t middle = m.upper[i + 1];
        x[i] = m.subtract(x[i], middle + 1, m.upper[i], x) * m.entries[middle];
    }
}

/// The rows are the columns of the transposes, so each unknown is taken off those that follow it.
template <class V, class I>
void substitute_transposed(arrays<const V, I> m, V* x) {
    for (int64_t i = 0; i < m.rows; ++i) {
        const V found = x[i] = x[i] * m.entries[m.upper[i + 1]];
        for (int64_t k = m.upper[i] - 1; k > m.upper[i + 1]; --k) x[m.columns[k]] -= m.entries[k] * found;
    }
    for (int64_t i = m.rows - 1; i >= 0; --i) {
        const V found = x[i];
        for (int64_t k = m.lower[i + 1] - 1; k >= m.lower[i]; --k) x[m.columns[k]] -= m.entries[k] * found;
    }
}

}  // namespace

template <class V, class I>
split_factors<V, I>::split_factors(const context& ctx, core::pattern<I> a, factor_kind kind)
    : kind_(kind),
      lower_(ctx, a.rows + 1),
      upper_(ctx, a.rows + 1),
      columns_(ctx, a.nnz),
      entries_(ctx, a.nnz),
      pivots_(ctx, a.rows) {
    int32_t* columns = columns_.data();
    int64_t front = 0, back = a.nnz;
    lower_[0] = 0, upper_[0] = static_cast<I>(back);
    for (int64_t i = 0; i < a.rows && fits_; ++i) {
        const int64_t end = a.end(i);
        int64_t k = a.begin(i), previous = -1;
        bool ascends = true;
        const auto take = [&](int64_t position) {
            const int64_t column = a.column(position);
            ascends &= column > previous, previous = column;
            return static_cast<int32_t>(column);
        };
        while (k < end && a.column(k) < i) columns[front++] = take(k++);
        const bool stored = k < end && take(k++) == i;
        while (k < end) columns[--back] = take(k++);
        fits_ = stored && ascends;
        if (fits_) columns[--back] = static_cast<int32_t>(i);
        lower_[i + 1] = static_cast<I>(front), upper_[i + 1] = static_cast<I>(back);
    }
}

template <class V, class I>
bool split_factors<V, I>::factor(vector_view<const V> values) {
    buffer<V> row(pivots_.context(), pivots_.size());
    std::ranges::fill(row, V{0});
    const arrays<V, I> m{pivots_.size(), lower_.data(), upper_.data(), columns_.data(), entries_.data()};
    for (core::row_range rows{0, 0}; rows.end < m.rows; rows.first = rows.end) {
        if (rows.first > 0) factor_progress(pivots_.context()).report(rows.first, m.rows);
        const int64_t enough = m.before(rows.first) + factor_progress::entries;
        rows.end = core::first_not(rows.first, m.rows, [&](int64_t i) { return m.before(i) < enough; });
        const bool safe = kind_ == factor_kind::ilu0 ? eliminate(m, rows, values, row.data(), pivots_.data())
                                                     : cholesky(m, rows, values, row.data(), pivots_.data());
        if (!safe) return false;
    }
    return true;
}

template <class V, class I>
void split_factors<V, I>::apply(const V* b, V* x, op operation) const {
    const arrays<const V, I> m{pivots_.size(), lower_.data(), upper_.data(), columns_.data(), entries_.data()};
    const bool lu = kind_ == factor_kind::ilu0;
    // M^H is the conjugate of M^T, and for IC(0) is M.
    const bool conjugate = core::is_complex<V> && operation == (lu ? op::conjugate_transpose : op::transpose);
    if (lu && operation == op::none) return substitute(m, b, x);
    if (!lu && !conjugate) return substitute_cholesky(m, pivots_.data(), b, x);
    for (int64_t i = 0; i < m.rows; ++i) x[i] = conjugate ? core::conj(b[i]) : b[i];
    lu ? substitute_transposed(m, x) : substitute_cholesky(m, pivots_.data(), x, x);
    for (int64_t i = 0; conjugate && i < m.rows; ++i) x[i] = core::conj(x[i]);
}

template <class V, class I>
void split_factors<V, I>::merge(I* offsets, I* indices, V* values) const {
    I at = offsets[0] = 0;
    const auto put = [&](int64_t k, const V& value) {
        if (values) values[at] = value;
        indices[at++] = columns_[k];
    };
    for (int64_t i = 0; i < pivots_.size(); ++i) {
        for (int64_t k = lower_[i]; k < lower_[i + 1]; ++k) put(k, entries_[k]);
        put(upper_[i + 1], kind_ == factor_kind::ilu0 ? pivots_[i] : entries_[upper_[i + 1]]);
        for (int64_t k = upper_[i] - 1; k > upper_[i + 1]; --k) put(k, entries_[k]);
        offsets[i + 1] = at;
    }
}

#define INSTANTIATE(T, I) template class split_factors<core::native<T>, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::cpu
