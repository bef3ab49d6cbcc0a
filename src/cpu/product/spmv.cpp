// Sparse products on CPU threads, which share the rows by their entries.
#include "cpu/product/spmv.hpp"

#include <cstring>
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

/// Compilers make poor vector code of loops over so few numbers, so real ones are a vector type.
template <class V>
struct lane_storage {
    using type [[gnu::vector_size(lanes * sizeof(V))]] = V;
};
template <class R>
struct lane_storage<core::complex<R>> {
    using type = std::array<core::complex<R>, lanes>;
};

/// A number for each lane.
template <class V>
struct lane_values {
    using storage = typename lane_storage<V>::type;
    storage of;

    TRIVET_INLINE static lane_values at(const V* place) {
        lane_values found;
        std::memcpy(&found.of, place, sizeof found);
        return found;
    }
    TRIVET_INLINE static lane_values gather(const V* x, const std::int32_t* c) {
        return {storage{x[c[0]], x[c[1]], x[c[2]], x[c[3]], x[c[4]], x[c[5]], x[c[6]], x[c[7]]}};
    }
    TRIVET_INLINE static lane_values all(V v) { return {storage{v, v, v, v, v, v, v, v}}; }
    TRIVET_INLINE void add(const lane_values& a, const lane_values& b) {
        if constexpr (core::is_complex<V>)
            for (int l = 0; l < lanes; ++l) of[l] += a.of[l] * b.of[l];
        else
            of += a.of * b.of;
    }
    /// Takes the lanes of `other` from `first` on.
    TRIVET_INLINE void take_from(int first, const lane_values& other) {
        if constexpr (core::is_complex<V>)
            std::copy(other.of.begin() + first, other.of.end(), of.begin() + first);
        else
            of = storage{0, 1, 2, 3, 4, 5, 6, 7} >= static_cast<V>(first) ? other.of : of;
    }
};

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

    using lane_sums = lane_values<V>;

    /// Of eight tails of these lengths. Moves `start` past them.
    TRIVET_INLINE lane_sums sum_group(int64_t& start, const std::uint16_t* lengths) const {
        const auto step = [&](lane_sums& sums, int count) TRIVET_INLINE {
            start += count;
            sums.add(lane_sums::at(values + start - lanes), lane_sums::gather(job.x, a.columns + start - lanes));
        };
        lane_sums sums{};
        int done = 0;
        for (; done < lengths[0]; ++done) step(sums, lanes);
        // The lanes that have ended read the entries before the step's own.
        for (; done < lengths[lanes - 1]; ++done) {
            int ended = 0;
            for (int l = 0; l < lanes; ++l) ended += lengths[l] <= done;
            lane_sums longer = sums;
            step(longer, lanes - ended);
            sums.take_from(ended, longer);
        }
        return sums;
    }

    /// Adds up the window's tails, or at least those of the rows from `begin` to `end`. Returns where its slices start.
    TRIVET_INLINE int64_t add_tails(const row_window& window, int64_t top, int64_t begin, int64_t end, V* sums) const {
        int64_t start = a.offsets[top];
        const auto take_alone = [&](int row, int64_t length) TRIVET_INLINE {
            if (top + row >= begin && top + row < end)
                sums[row] = sum_many_products(values + start, a.columns + start, length, job.x);
            start += length;
        };
        int t = 0;
        for (; t < window.loose; ++t) take_alone(window.order[t], window.lengths[t]);
        for (; t < window.tails - window.long_tails; t += lanes) {
            const lane_sums found = sum_group(start, &window.lengths[t]);
            for (int l = 0; l < lanes; ++l) sums[window.order[t + l]] = found.of[l];
        }
        for (; t < window.tails; ++t)
            take_alone(window.order[t], a.length(top + window.order[t]) - window.steps[window.order[t] / lanes]);
        return start;
    }

    /// As `fused_product::own` and `with` have it.
    TRIVET_INLINE void finish(int64_t i, const lane_sums& product) const {
        lane_sums y{};
        if (job.alpha.value != V{0}) y.add(lane_sums::all(job.alpha.value), product);
        if (job.c) y.add(lane_sums::all(job.gamma), lane_sums::at(job.c + i));
        if (job.b) {
            lane_sums factors = lane_sums::all(job.d ? V{0} : job.beta.value);
            if (job.d) factors.add(lane_sums::all(job.beta.value), lane_sums::at(job.d + i));
            y.add(factors, lane_sums::at(job.b + i));
        }
        std::memcpy(job.y + i, &y.of, sizeof y);
    }

    TRIVET_INLINE void deliver(int64_t top, const lane_sums& found, totals& sums) const {
        const int64_t begin = std::max(top, rows.first) - rows.first,
                      end = std::min(top + lanes, rows.end) - rows.first;
        if (end - begin == lanes)
            finish(begin, found);
        else
            for (int64_t i = begin; i < end; ++i) job.y[i] = job.with(job.own(i), found.of[i + rows.first - top]);
        if (!job.request.dots) return;
        totals own{};
        for (int64_t i = begin; i < end; ++i) core::product_dots<V>::add(own.data(), job.request.w[i], job.y[i]);
        for (std::size_t s = 0; s < own.size(); ++s) sums[s] += own[s];
    }

    TRIVET_INLINE totals run(int64_t first_slice, int64_t end_slice) const {
        const int64_t begin = first_slice * lanes, end = end_slice * lanes;
        totals sums{};
        for (int64_t top = begin - begin % row_window::rows; top < end && begin < end;) {
            const row_window& window = windows[top / row_window::rows];
            alignas(64) std::array<V, row_window::rows> tails{};
            int64_t start = add_tails(window, top, std::max(begin, rows.first), std::min(end, rows.end), tails.data());
            for (int s = 0; s < row_window::slices && top < end;
                 start += int64_t{window.steps[s++]} * lanes, top += lanes) {
                if (top < begin) continue;
                lane_sums found{};
                for (int step = 0; step < window.steps[s]; ++step)
                    found.add(lane_sums::at(values + start + step * lanes),
                              lane_sums::at(job.x + a.columns[start + step]));
                found.add(lane_sums::all(V{1}), lane_sums::at(&tails[s * lanes]));
                deliver(top, found, sums);
            }
        }
        return sums;
    }
};

/// @param old room to work in.
template <class I>
row_window arrange(core::dependencies a, int64_t top, const I* given, std::int32_t* columns, I* sources,
                   std::pair<std::vector<std::int32_t>, std::vector<I>>& old) {
    const int height = static_cast<int>(std::min<int64_t>(row_window::rows, a.rows - top));
    const int64_t start = a.offsets[top], count = a.offsets[top + height] - start;
    const std::int32_t* old_columns = a.columns + start;
    const I* old_sources = given + start;
    if (a.columns == columns) old.first.assign(old_columns, old_columns + count), old_columns = old.first.data();
    if (given == sources) old.second.assign(old_sources, old_sources + count), old_sources = old.second.data();
    const auto first_of = [&](int row) { return a.offsets[top + row] - start; };

    row_window window{};
    for (int s = 0; s < height / lanes; ++s) {
        int64_t steps = core::row_piece_length;
        for (int row = s * lanes; row < (s + 1) * lanes; ++row) steps = std::min(steps, a.length(top + row));
        const std::int32_t* first = old_columns + first_of(s * lanes);
        for (int l = 1; l < lanes; ++l)
            steps = std::mismatch(first, first + steps, old_columns + first_of(s * lanes + l),
                                  [l](std::int32_t own, std::int32_t other) { return other - l == own; })
                        .first -
                    first;
        window.steps[s] = static_cast<std::uint16_t>(steps);
    }
    // A counting sort, in which all long tails are alike.
    constexpr int64_t long_tail = core::row_piece_length + 1;
    const auto tail = [&](int row) { return a.length(top + row) - window.steps[row / lanes]; };
    std::array<std::uint16_t, long_tail + 1> places{};
    for (int row = 0; row < height; ++row) ++places[std::min(tail(row), long_tail)];
    window.tails = static_cast<std::uint16_t>(height - std::exchange(places[0], 0));
    window.long_tails = places[long_tail];
    window.loose = static_cast<std::uint16_t>((window.tails - window.long_tails) % lanes);
    std::exclusive_scan(places.begin(), places.end(), places.begin(), std::uint16_t{0});
    for (int row = 0; row < height; ++row)
        if (const int64_t length = std::min(tail(row), long_tail); length > 0) {
            window.lengths[places[length]] = static_cast<std::uint16_t>(length);
            window.order[places[length]++] = static_cast<std::uint8_t>(row);
        }

    int64_t to = start;
    const auto move = [&](int64_t from) { columns[to] = old_columns[from], sources[to++] = old_sources[from]; };
    for (int t = 0, width = 0; t < window.tails; t += width) {
        width = t >= window.loose && t < window.tails - window.long_tails ? lanes : 1;
        std::array<int64_t, lanes> from{};
        for (int l = 0; l < width; ++l)
            from[l] = first_of(window.order[t + l]) + window.steps[window.order[t + l] / lanes];
        int64_t k = 0;
        for (int ended = 0; ended < width; ++ended)
            for (const int64_t length = tail(window.order[t + ended]); k < length; ++k)
                for (int l = ended; l < width; ++l) move(from[l] + k);
    }
    for (int s = 0; s < height / lanes; to += int64_t{window.steps[s++]} * lanes) {
        std::copy_n(old_columns + first_of(s * lanes), window.steps[s], columns + to);
        for (int l = 0; l < lanes; ++l)
            for (int64_t k = 0, from = first_of(s * lanes + l); k < window.steps[s]; ++k)
                sources[to + k * lanes + l] = old_sources[from + k];
    }
    return window;
}

}  // namespace

template <class I>
buffer<row_window> interleave(const backend& cpu, core::dependencies a, const I* given, std::int32_t* columns,
                              I* sources) {
    buffer<row_window> windows(cpu, core::ceil_div(a.rows, row_window::rows));
    const int parts = cpu.threads_for(a.entries + a.rows, entries_per_thread);
    for_each_part(cpu, parts, parts, [&](int part) {
        std::pair<std::vector<std::int32_t>, std::vector<I>> old;
        const int64_t end = share_start(windows.size(), part + 1, parts);
        for (int64_t w = share_start(windows.size(), part, parts); w < end; ++w)
            windows[w] = arrange(a, w * row_window::rows, given, columns, sources, old);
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
#define INSTANTIATE_PACKED(T)            \
    INSTANTIATE_PATTERN(core::native<T>) \
    template decltype(multiply_packed<core::native<T>>) multiply_packed<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_PACKED)

}  // namespace trivet::cpu
