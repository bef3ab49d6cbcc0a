// A product with A and one with its adjoint, in one pass.
// Method:   each row is multiplied by x and, while it is in cache, added to y with the weight that this gives.
// Traffic:  half that of two packed products, and no transposition.
// Rounding: each entry of y is one running sum for each share, and the shares are added in order.
#include "cpu/product/round_trip.hpp"

#include <array>
#include <numeric>

#include "cpu/shares.hpp"
#include "cpu/simd.hpp"

namespace trivet::cpu {
namespace {

using std::int64_t;

/// Two numbers, anywhere in an array of them.
using pair [[gnu::vector_size(16), gnu::aligned(8), gnu::may_alias]] = double;

constexpr int64_t window = paired_entries::window, slice = paired_entries::slice;

/// Takes the product of a row with x, and returns the weight with which that row is added to y.
template <class V>
V finish_row(const round_trip<V>& job, int64_t row, V product) {
    if (job.ax) job.ax[row] = product;
    return core::scaled(product, job.of_product) + (job.u ? core::scaled(job.u[row], job.of_u) : V{0});
}

/// Rows go in groups, so that the additions to y do not wait for the sum of their own row.
template <class V, class I>
TRIVET_FOR_EACH_ISA void multiply_rows(core::pattern<I> a, const V* values, round_trip<V> job, int64_t first,
                                       int64_t end) {
    constexpr int64_t group = 8;
    const core::pattern<I> p{a.rows, a.cols, a.nnz, a.offsets, a.indices, 0};
    const auto term = [&](int64_t k) { return values[k] * job.x[p.column(k)]; };
    for (int64_t top = first; top < end; top += group) {
        const int64_t bottom = std::min(top + group, end);
        V weights[group];
        for (int64_t i = top; i < bottom; ++i) {
            V even{}, odd{};
            const int64_t last = p.end(i);
            int64_t k = job.x ? p.begin(i) : last;
            for (; k + 2 <= last; k += 2) even += term(k), odd += term(k + 1);
            if (k < last) even += term(k);
            weights[i - top] = finish_row(job, i, even + odd);
        }
        for (int64_t i = top; job.y && i < bottom; ++i) {
            const V weight = weights[i - top];
            const int64_t last = p.end(i);
            for (int64_t k = p.begin(i); k < last; ++k) job.y[p.column(k)] += core::conj(values[k]) * weight;
        }
    }
}

TRIVET_FOR_EACH_ISA void multiply_slices(const paired_entries& a, int64_t rows, round_trip<double> job, int64_t first,
                                         int64_t end) {
    // Adding to y reads nothing new, so it fetches what is this many pairs ahead.
    constexpr int64_t ahead = 256;
    const pair* values = reinterpret_cast<const pair*>(a.values.data());
    const std::int32_t* columns = a.columns.data();
    const int64_t count = a.columns.size();
    for (int64_t s = first; s < end; ++s) {
        const int64_t begin = a.offsets[s], last = a.offsets[s + 1], top = s * slice / window * window;
        pair sums[slice] = {};
        for (int64_t k = job.x ? begin : last; k < last; k += slice)
            for (int64_t r = 0; r < slice; ++r)
                sums[r] += values[k + r] * *reinterpret_cast<const pair*>(job.x + columns[k + r]);
        double weights[slice];
        for (int64_t r = 0; r < slice; ++r) {
            const int64_t i = top + a.places[s * slice + r];
            weights[r] = i < rows ? finish_row(job, i, sums[r][0] + sums[r][1]) : 0;
        }
        const int64_t lead = std::min(ahead, count - last);
        for (int64_t k = job.y ? begin : last; k < last; k += slice) {
            __builtin_prefetch(values + k + lead);
            __builtin_prefetch(columns + k + lead);
            for (int64_t r = 0; r < slice; ++r)
                *reinterpret_cast<pair*>(job.y + columns[k + r]) += values[k + r] * weights[r];
        }
    }
}

/// Calls visit(position, first column of its pair, whether it starts that pair) along a row.
template <class I, class Visit>
void walk_pairs(csr_view<const double, I> a, int64_t row, Visit visit) {
    I first = -2;
    if (row >= a.rows) return;
    for (int64_t k = a.offsets[row], end = a.offsets[row + 1]; k < end; ++k) {
        const bool starts = a.indices[k] != first + 1;
        first = starts ? std::min<I>(a.indices[k], static_cast<I>(a.cols - 2)) : first;
        visit(k, first, starts);
    }
}

}  // namespace

/// A pair takes the instructions of one entry, and 20 bytes for its 12. Up to this share, they are no more than 1.25
/// times the traffic.
template <class I>
std::optional<paired_entries> in_pairs(const backend& cpu, csr_view<const double, I> a) {
    constexpr double most_share = 0.75;
    if (a.cols > INT32_MAX || a.cols < 2) return {};
    const int parts = cpu.threads_for(a.nnz, 1 << 16);
    const int64_t windows = (a.rows + window - 1) / window, slices = windows * (window / slice);
    const auto deal = [&](int64_t count, auto body) {
        for_each_part(cpu, parts, parts, [&](int64_t part) {
            for (int64_t i = share_start(count, part, parts); i < share_start(count, part + 1, parts); ++i) body(i);
        });
    };
    buffer<int64_t> offsets(cpu, slices + 1);
    buffer<std::uint8_t> places(cpu, windows * window);
    offsets[0] = 0;
    deal(windows, [&](int64_t w) {
        // Each is a length, times the window, plus a place.
        std::array<int64_t, window> keys;
        for (int64_t place = 0; place < window; ++place) {
            int64_t length = 0;
            walk_pairs(a, w * window + place, [&](int64_t, I, bool starts) { length += starts; });
            keys[place] = length * window + place;
        }
        if (!std::ranges::is_sorted(keys)) std::ranges::sort(keys);
        for (int64_t i = 0; i < window; ++i) places[w * window + i] = static_cast<std::uint8_t>(keys[i] % window);
        for (int64_t i = slice; i <= window; i += slice)
            offsets[(w * window + i) / slice] = keys[i - 1] / window * slice;
    });
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    const int64_t count = offsets[slices];
    if (static_cast<double>(count) > most_share * static_cast<double>(a.nnz)) return {};
    paired_entries made{std::move(offsets), std::move(places), buffer<std::int32_t>(cpu, count),
                        buffer<double>(cpu, 2 * count)};
    std::int32_t* columns = made.columns.data();
    double* values = made.values.data();
    deal(slices, [&](int64_t s) {
        const int64_t begin = made.offsets[s], end = made.offsets[s + 1], top = s * slice / window * window;
        std::fill(columns + begin, columns + end, 0);
        std::fill(values + 2 * begin, values + 2 * end, 0.0);
        for (int64_t r = 0; r < slice; ++r) {
            int64_t at = begin + r - slice;
            walk_pairs(a, top + made.places[s * slice + r], [&](int64_t k, I first, bool starts) {
                at += starts ? slice : 0;
                columns[at] = static_cast<std::int32_t>(first);
                values[2 * at + a.indices[k] - first] += a.values[k];
            });
        }
    });
    return made;
}

template <class V, class I>
void multiply_both_ways(const backend& cpu, csr_view<const V, I> a, const paired_entries* pairs, round_trip<V> job,
                        int parts, V* spare) {
    const core::pattern<I> p = core::pattern_of(a);
    for_each_part(cpu, parts, parts, [&](int64_t part) {
        round_trip<V> own = job;
        if (job.y && part > 0) own.y = spare + (part - 1) * a.cols;
        if (job.y) std::fill_n(own.y, a.cols, V{0});
        if constexpr (!core::is_complex<V>)
            if (pairs) {
                const core::pattern<int64_t> slices{pairs->offsets.size() - 1, a.cols,  pairs->columns.size(),
                                                    pairs->offsets.data(),     nullptr, 0};
                return multiply_slices(*pairs, a.rows, own, first_row_of(slices, part, parts),
                                       first_row_of(slices, part + 1, parts));
            }
        multiply_rows(p, a.values, own, first_row_of(p, part, parts), first_row_of(p, part + 1, parts));
    });
    if (!job.y || parts == 1) return;
    for_each_part(cpu, parts, parts, [&](int64_t part) {
        const int64_t first = share_start(a.cols, part, parts), end = share_start(a.cols, part + 1, parts);
        for (int64_t other = 0; other < parts - 1; ++other)
            for (int64_t j = first; j < end; ++j) job.y[j] += spare[other * a.cols + j];
    });
}

template decltype(in_pairs<std::int32_t>) in_pairs<std::int32_t>;
template decltype(in_pairs<int64_t>) in_pairs<int64_t>;
#define INSTANTIATE(V, I) template decltype(multiply_both_ways<V, I>) multiply_both_ways<V, I>;
INSTANTIATE(double, std::int32_t)
INSTANTIATE(double, int64_t)
INSTANTIATE(core::complex<double>, std::int32_t)
INSTANTIATE(core::complex<double>, int64_t)

}  // namespace trivet::cpu
