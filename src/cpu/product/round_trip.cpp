// A product with A and one with its adjoint, in one pass over the caller's arrays.
// Method:   each row is multiplied by x and, while it is in cache, added to y with the weight that this gives.
// Traffic:  half that of two packed products, and no transposition.
// Rounding: each entry of y is one running sum for each share, and the shares are added in order.
#include "cpu/product/round_trip.hpp"

#include "cpu/shares.hpp"
#include "cpu/simd.hpp"

namespace trivet::cpu {
namespace {

using std::int64_t;

/// Rows go in groups, so that the additions to y do not wait for the sum of their own row.
template <class V, class I>
TRIVET_FOR_EACH_ISA void multiply_rows(csr_view<const V, I> a, round_trip<V> job, int64_t first, int64_t end) {
    constexpr int64_t group = 8;
    const core::pattern<I> p{a.rows, a.cols, a.nnz, a.offsets, a.indices, 0};
    const auto term = [&](int64_t k) { return a.values[k] * job.x[p.column(k)]; };
    for (int64_t top = first; top < end; top += group) {
        const int64_t bottom = std::min(top + group, end);
        V weights[group];
        for (int64_t i = top; i < bottom; ++i) {
            V s0 = 0, s1 = 0, s2 = 0, s3 = 0;
            const int64_t last = p.end(i);
            int64_t k = job.x ? p.begin(i) : last;
            for (; k + 4 <= last; k += 4) s0 += term(k), s1 += term(k + 1), s2 += term(k + 2), s3 += term(k + 3);
            for (; k < last; ++k) s0 += term(k);
            const V sum = (s0 + s1) + (s2 + s3);
            if (job.ax) job.ax[i] = sum;
            weights[i - top] = core::scaled(sum, job.of_product) + (job.u ? core::scaled(job.u[i], job.of_u) : V{0});
        }
        for (int64_t i = top; job.y && i < bottom; ++i) {
            const V weight = weights[i - top];
            const int64_t last = p.end(i);
#pragma GCC unroll 4
            for (int64_t k = p.begin(i); k < last; ++k) job.y[p.column(k)] += core::conj(a.values[k]) * weight;
        }
    }
}

}  // namespace

template <class V, class I>
void multiply_both_ways(const backend& cpu, csr_view<const V, I> a, round_trip<V> job, int parts, V* spare) {
    const core::pattern<I> p = core::pattern_of(a);
    for_each_part(cpu, parts, parts, [&](int64_t part) {
        round_trip<V> own = job;
        if (job.y && part > 0) own.y = spare + (part - 1) * a.cols;
        if (job.y) std::fill_n(own.y, a.cols, V{0});
        multiply_rows(a, own, first_row_of(p, part, parts), first_row_of(p, part + 1, parts));
    });
    if (!job.y || parts == 1) return;
    for_each_part(cpu, parts, parts, [&](int64_t part) {
        const int64_t first = share_start(a.cols, part, parts), end = share_start(a.cols, part + 1, parts);
        for (int64_t other = 0; other < parts - 1; ++other)
            for (int64_t j = first; j < end; ++j) job.y[j] += spare[other * a.cols + j];
    });
}

#define INSTANTIATE(V, I) template decltype(multiply_both_ways<V, I>) multiply_both_ways<V, I>;
INSTANTIATE(double, std::int32_t)
INSTANTIATE(double, int64_t)
INSTANTIATE(core::complex<double>, std::int32_t)
INSTANTIATE(core::complex<double>, int64_t)

}  // namespace trivet::cpu
