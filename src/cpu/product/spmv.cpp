// Sparse products on CPU threads, which share the rows by their entries.
#include "cpu/product/spmv.hpp"

#include <numeric>
#include <utility>

#include "core/search.hpp"
#include "cpu/simd.hpp"
#include "cpu/step.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::cpu {
namespace {

using std::int64_t;

constexpr int64_t entries_per_thread = 1 << 14;

constexpr int lanes = row_window::lanes;

template <class V>
using lane_array = std::array<V, lanes>;

template <class V>
TRIVET_INLINE inline V sum_products(const V* value, const std::int32_t* column, int64_t left, const V* x) {
    V even = 0, odd = 0;
    for (; left > 1; left -= 2, value += 2, column += 2) {
        even += value[0] * x[column[0]];
        odd += value[1] * x[column[1]];
    }
    if (left > 0) even += *value * x[*column];
    return even + odd;
}

/// By halves, so that rounding errors grow with the logarithm of the length.
template <class V>
[[gnu::noinline]] V sum_many_products(const V* values, const std::int32_t* columns, int64_t count, const V* x) {
    if (count <= core::row_piece_length) return sum_products(values, columns, count, x);
    const int64_t half = count / 2;
    return sum_many_products(values, columns, half, x) +
           sum_many_products(values + half, columns + half, count - half, x);
}

template <class V>
struct sliced_product {
    using totals = std::array<double, core::product_dots<V>::sums>;
    core::dependencies a;
    const row_window* windows;
    const V* values;
    core::row_range rows;
    core::fused_product<V> job;

    /// Adds up the tails of the window's rows from `begin` to `end`. Returns where its slices start.
    TRIVET_INLINE int64_t add_tails(const row_window& window, int64_t top, int64_t begin, int64_t end, V* sums) const {
        int64_t start = a.offsets[top];
        const auto wanted = [&](int row) { return top + row >= begin && top + row < end; };
        const auto order = std::span(window.order).first(window.tails);
        for (const int row : order.first(window.singles)) {
            if (wanted(row)) sums[row] = values[start] * job.x[a.columns[start]];
            ++start;
        }
        for (const int row : order.subspan(window.singles)) {
            const int64_t left = a.length(top + row) - window.steps[row / lanes];
            const std::int32_t* column = a.columns + start;
            const V* value = values + start;
            start += left;
            if (!wanted(row)) continue;
            sums[row] = left > core::row_piece_length ? sum_many_products(value, column, left, job.x)
                                                      : sum_products(value, column, left, job.x);
        }
        return start;
    }

    TRIVET_INLINE lane_array<V> products(int64_t start, int steps, bool consecutive) const {
        const std::int32_t* column = a.columns + start;
        const V* value = values + start;
        lane_array<V> sums{};
        if (consecutive) {
            for (int step = 0; step < steps; ++step, value += lanes) {
                const V* x = job.x + column[step];
#pragma omp simd
                for (int l = 0; l < lanes; ++l) sums[l] += value[l] * x[l];
            }
        } else {
            for (int step = 0; step < steps; ++step, value += lanes, column += lanes)
                for (int l = 0; l < lanes; ++l) sums[l] += value[l] * job.x[column[l]];
        }
        return sums;
    }

    /// As `fused_product::own` and `with` have it, but with each test outside the lanes' loop.
    TRIVET_INLINE void finish(int64_t i, lane_array<V> y) const {
        const auto each = [](auto body) TRIVET_INLINE {
#pragma omp simd
            for (int l = 0; l < lanes; ++l) body(l);
        };
        if (job.alpha.value == V{0}) y = {};
        each([&](int l) { y[l] *= job.alpha.value; });
        if (job.c) each([&](int l) { y[l] += core::scaled(job.c[i + l], job.gamma); });
        if (job.b && job.d) each([&](int l) { y[l] += job.beta.value * job.d[i + l] * job.b[i + l]; });
        if (job.b && !job.d) each([&](int l) { y[l] += job.beta.value * job.b[i + l]; });
        each([&](int l) { job.y[i + l] = y[l]; });
    }

    TRIVET_INLINE void deliver(int64_t top, const lane_array<V>& found, totals& sums) const {
        const int64_t begin = std::max(top, rows.first) - rows.first,
                      end = std::min(top + lanes, rows.end) - rows.first;
        if (end - begin == lanes)
            finish(begin, found);
        else
            for (int64_t i = begin; i < end; ++i) job.y[i] = job.with(job.own(i), found[i + rows.first - top]);
        if (!job.request.dots) return;
        totals own{};
        for (int64_t i = begin; i < end; ++i) core::product_dots<V>::add(own.data(), job.request.w[i], job.y[i]);
        for (std::size_t s = 0; s < own.size(); ++s) sums[s] += own[s];
    }

    TRIVET_INLINE totals run(int64_t first_slice, int64_t end_slice) const {
        const int64_t begin = first_slice * lanes, end = end_slice * lanes;
        totals sums{};
        alignas(64) std::array<V, row_window::rows> tails{};
        for (int64_t top = begin - begin % row_window::rows; top < end && begin < end;) {
            const row_window& window = windows[top / row_window::rows];
            int64_t start = add_tails(window, top, std::max(begin, rows.first), std::min(end, rows.end), tails.data());
            for (int s = 0; s < row_window::slices && top < end;
                 start += int64_t{window.steps[s++]} * lanes, top += lanes) {
                if (top < begin) continue;
                lane_array<V> found = products(start, window.steps[s], window.consecutive >> s & 1);
                if (window.has_rest >> s & 1) {
                    V* tail = &tails[s * lanes];
#pragma omp simd
                    for (int l = 0; l < lanes; ++l) found[l] += tail[l], tail[l] = 0;
                }
                deliver(top, found, sums);
            }
        }
        return sums;
    }
};

/// @param old room to work in.
template <class I>
row_window arrange(core::dependencies a, int64_t top, std::int32_t* columns, I* sources,
                   std::vector<std::pair<std::int32_t, I>>& old) {
    const int height = static_cast<int>(std::min<int64_t>(row_window::rows, a.rows - top));
    const int64_t start = a.offsets[top];
    old.resize(a.offsets[top + height] - start);
    for (std::size_t k = 0; k < old.size(); ++k) old[k] = {columns[start + k], sources[start + k]};
    const auto entries_of = [&](int row) { return old.data() + (a.offsets[top + row] - start); };

    row_window window{};
    for (int s = 0; s < height / lanes; ++s) {
        int64_t steps = core::row_piece_length;
        for (int row = s * lanes; row < (s + 1) * lanes; ++row) steps = std::min(steps, a.length(top + row));
        window.steps[s] = static_cast<std::int32_t>(steps);
    }
    // A counting sort, in which all long tails are alike.
    constexpr int64_t longest = 63;
    const auto tail = [&](int row) { return std::min(a.length(top + row) - window.steps[row / lanes], longest); };
    std::array<int, longest + 1> places{};
    for (int row = 0; row < height; ++row) ++places[tail(row)];
    window.tails = height - std::exchange(places[0], 0);
    window.singles = places[1];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0);
    for (int row = 0; row < height; ++row)
        if (tail(row) > 0) window.order[places[tail(row)]++] = static_cast<std::uint8_t>(row);

    int64_t to = start;
    for (const int row : std::span(window.order).first(window.tails)) {
        window.has_rest |= 1U << row / lanes;
        for (int64_t k = window.steps[row / lanes]; k < a.length(top + row); ++k, ++to)
            std::tie(columns[to], sources[to]) = entries_of(row)[k];
    }
    for (int s = 0; s < height / lanes; to += int64_t{window.steps[s++]} * lanes) {
        const auto* first = entries_of(s * lanes);
        bool consecutive = true;
        for (int l = 0; l < lanes; ++l) {
            const auto* own = entries_of(s * lanes + l);
            for (int64_t k = 0; k < window.steps[s]; ++k) {
                std::tie(columns[to + k * lanes + l], sources[to + k * lanes + l]) = own[k];
                consecutive &= own[k].first - l == first[k].first;
            }
        }
        window.consecutive |= std::uint32_t{consecutive} << s;
        for (int64_t k = 0; k < window.steps[s] && consecutive; ++k) columns[to + k] = first[k].first;
    }
    return window;
}

}  // namespace

template <class I>
buffer<row_window> interleave(const backend& cpu, core::dependencies a, std::int32_t* columns, I* sources) {
    buffer<row_window> windows(cpu, core::ceil_div(a.rows, row_window::rows));
    const int parts = cpu.threads_for(a.entries + a.rows, entries_per_thread);
    for_each_part(cpu, parts, parts, [&](int part) {
        std::vector<std::pair<std::int32_t, I>> old;
        const int64_t end = share_start(windows.size(), part + 1, parts);
        for (int64_t w = share_start(windows.size(), part, parts); w < end; ++w)
            windows[w] = arrange(a, w * row_window::rows, columns, sources, old);
    });
    return windows;
}

template <class V>
void multiply_packed(const backend& cpu, core::dependencies a, const row_window* windows, const V* values,
                     core::row_range rows, core::fused_product<V> job) {
    if (!job.prepare()) return;
    const int64_t first = rows.first / lanes, end = core::ceil_div(rows.end, lanes);
    const auto work_before = [&](int64_t slice) {
        return a.offsets[std::min(slice * lanes, a.rows)] - a.offsets[first * lanes] + 2 * lanes * (slice - first);
    };
    const int64_t work = work_before(end);
    const int parts = cpu.threads_for(work, entries_per_thread);
    const auto start = [&](int part) {
        const int64_t share = share_start(work, part, parts);
        return core::first_not(first, end, [&](int64_t slice) { return work_before(slice) < share; });
    };
    const auto totals = sum_on_threads<core::product_dots<V>::sums>(cpu, parts, [&](int part) {
        typename sliced_product<V>::totals sums{};
        with_widest_vectors([&]<int Bytes>() TRIVET_INLINE {
            sums = sliced_product<V>{a, windows, values, rows, job}.run(start(part), start(part + 1));
        });
        return sums;
    });
    if (job.request.dots) job.request.dots->take(totals.data());
}

#define INSTANTIATE_PATTERN(I) template decltype(interleave<I>) interleave<I>;
TRIVET_FOR_EACH_INDEX(INSTANTIATE_PATTERN)
#define INSTANTIATE_PACKED(T) template decltype(multiply_packed<core::native<T>>) multiply_packed<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_PACKED)

}  // namespace trivet::cpu
