// A product with A and one with its adjoint, in one pass.
// Method:   each row is multiplied by x and, while it is in cache, added to y with the weight that this gives.
// Traffic:  half that of two packed products, and no transposition.
// Rounding: each entry of y is one running sum for each share, and the shares are added in order.
#include "cpu/product/round_trip.hpp"

#include <numeric>

#include "cpu/shares.hpp"
#include "cpu/simd.hpp"

namespace trivet::cpu {
namespace {

using std::int64_t;

/// Two numbers, anywhere in an array of them.
using pair [[gnu::vector_size(16), gnu::aligned(8), gnu::may_alias]] = double;

/// Rows go in groups, so that the additions to y do not wait for the sum of their own row.
template <bool Paired, class V, class I>
TRIVET_FOR_EACH_ISA void multiply_rows(core::pattern<I> a, const V* values, round_trip<V> job, int64_t first,
                                       int64_t end) {
    constexpr int64_t group = 8;
    const core::pattern<I> p{a.rows, a.cols, a.nnz, a.offsets, a.indices, 0};
    const auto term = [&](int64_t k) {
        if constexpr (Paired)
            return *reinterpret_cast<const pair*>(values + 2 * k) * *reinterpret_cast<const pair*>(job.x + p.column(k));
        else
            return values[k] * job.x[p.column(k)];
    };
    const auto spread = [&](int64_t k, V weight) {
        if constexpr (Paired)
            *reinterpret_cast<pair*>(job.y + p.column(k)) += *reinterpret_cast<const pair*>(values + 2 * k) * weight;
        else
            job.y[p.column(k)] += core::conj(values[k]) * weight;
    };
    for (int64_t top = first; top < end; top += group) {
        const int64_t bottom = std::min(top + group, end);
        V weights[group];
        for (int64_t i = top; i < bottom; ++i) {
            decltype(term(0)) even{}, odd{};
            const int64_t last = p.end(i);
            int64_t k = job.x ? p.begin(i) : last;
            for (; k + 2 <= last; k += 2) even += term(k), odd += term(k + 1);
            if (k < last) even += term(k);
            even += odd;
            V sum;
            if constexpr (Paired)
                sum = even[0] + even[1];
            else
                sum = even;
            if (job.ax) job.ax[i] = sum;
            weights[i - top] = core::scaled(sum, job.of_product) + (job.u ? core::scaled(job.u[i], job.of_u) : V{0});
        }
        for (int64_t i = top; job.y && i < bottom; ++i) {
            const V weight = weights[i - top];
            const int64_t last = p.end(i);
            for (int64_t k = p.begin(i); k < last; ++k) spread(k, weight);
        }
    }
}

/// Calls visit(position, first column of its pair, whether it starts that pair) along a row.
template <class I, class Visit>
void walk_pairs(csr_view<const double, I> a, int64_t row, Visit visit) {
    I first = -2;
    for (int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
        const bool starts = a.indices[k] != first + 1;
        first = starts ? std::min<I>(a.indices[k], static_cast<I>(a.cols - 2)) : first;
        visit(k, first, starts);
    }
}

}  // namespace

/// A pair takes the instructions of one entry, and 20 bytes for its 12. Up to this share, they are no more than 1.25
/// times the traffic.
template <class I>
std::optional<paired_entries<I>> in_pairs(const backend& cpu, csr_view<const double, I> a) {
    constexpr double most_share = 0.75;
    if (a.cols < 2) return {};
    const int parts = cpu.threads_for(a.nnz, 1 << 16);
    const auto each_row = [&](auto body) {
        for_each_part(cpu, parts, parts, [&](int64_t part) {
            const int64_t end = first_row_of(core::pattern_of(a), part + 1, parts);
            for (int64_t i = first_row_of(core::pattern_of(a), part, parts); i < end; ++i) body(i);
        });
    };
    buffer<I> offsets(cpu, a.rows + 1);
    offsets[0] = 0;
    each_row([&](int64_t i) {
        I count = 0;
        walk_pairs(a, i, [&](int64_t, I, bool starts) { count += starts; });
        offsets[i + 1] = count;
    });
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    const int64_t count = offsets[a.rows];
    if (static_cast<double>(count) > most_share * static_cast<double>(a.nnz)) return {};
    paired_entries<I> made{std::move(offsets), buffer<I>(cpu, count), buffer<double>(cpu, 2 * count)};
    each_row([&](int64_t i) {
        int64_t place = made.offsets[i];
        std::fill(made.values.data() + 2 * place, made.values.data() + 2 * int64_t{made.offsets[i + 1]}, 0);
        walk_pairs(a, i, [&](int64_t k, I first, bool starts) {
            place += starts;
            made.columns[place - 1] = first;
            made.values[2 * (place - 1) + a.indices[k] - first] += a.values[k];
        });
    });
    return made;
}

template <class V, class I>
void multiply_both_ways(const backend& cpu, csr_view<const V, I> a, const paired_entries<I>* pairs, round_trip<V> job,
                        int parts, V* spare) {
    const core::pattern<I> p = core::pattern_of(a);
    for_each_part(cpu, parts, parts, [&](int64_t part) {
        round_trip<V> own = job;
        if (job.y && part > 0) own.y = spare + (part - 1) * a.cols;
        if (job.y) std::fill_n(own.y, a.cols, V{0});
        const int64_t first = first_row_of(p, part, parts), end = first_row_of(p, part + 1, parts);
        if constexpr (!core::is_complex<V>)
            if (pairs)
                return multiply_rows<true, V, I>(
                    {a.rows, a.cols, pairs->columns.size(), pairs->offsets.data(), pairs->columns.data(), 0},
                    pairs->values.data(), own, first, end);
        multiply_rows<false>(p, a.values, own, first, end);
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
