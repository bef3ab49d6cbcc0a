#include "cpu/itsv.hpp"

#include <omp.h>

#include <algorithm>
#include <bit>

#include "core/search.hpp"

namespace trivet::cpu {
namespace {

constexpr std::int64_t block_rows = 64;
/// A row's four vector elements cost about as much as this many entries.
constexpr std::int64_t row_cost = 3;
/// The entries that repay waking one more thread.
constexpr std::int64_t grain = 8192;

std::uint32_t distance(core::dependencies n, int side, std::int64_t row, std::int64_t k) {
    return static_cast<std::uint32_t>((n.columns[k] - row) * side);
}

template <class Length, class Distance>
void pack(const backend& cpu, core::dependencies n, int side, buffer<Length>& lengths, buffer<Distance>& distances) {
    lengths = buffer<Length>(cpu, n.rows);
    distances = buffer<Distance>(cpu, n.entries);
#pragma omp parallel for schedule(guided, block_rows) num_threads(cpu.threads_for(n.rows + n.entries, grain))
    for (std::int64_t row = 0; row < n.rows; ++row) {
        lengths[row] = static_cast<Length>(n.length(row));
        for (std::int64_t k = n.offsets[row]; k < n.offsets[row + 1]; ++k)
            distances[k] = static_cast<Distance>(distance(n, side, row, k));
    }
}

/// Four sums side by side hide the latency of an addition.
template <class V, class Distance>
V row_product(const V* values, const Distance* distances, std::int64_t length, const V* x, std::int64_t step) {
    const auto term = [&](std::int64_t k) { return values[k] * x[distances[k] * step]; };
    V sum = 0;
    std::int64_t k = 0;
    if (length >= 4) {
        V sums[4] = {term(0), term(1), term(2), term(3)};
        for (k = 4; k + 4 <= length; k += 4)
            for (int u = 0; u < 4; ++u) sums[u] += term(k + u);
        sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
    for (; k < length; ++k) sum += term(k);
    return sum;
}

/// Sizes have no sign, so their bits order as they do, with NaN above all.
std::int64_t ordered_bits(double size) { return std::bit_cast<std::int64_t>(std::abs(size)); }

/// Updates `count` rows from `first`, whose products are known, and raises `largest` to their residuals' bits.
template <class V>
void finish_rows(const core::sweep<V>& s, std::int64_t first, std::int64_t count, const V* products,
                 std::int64_t& largest) {
    const V alpha = s.alpha.get();
    const V *b = &s.b[first], *from = &s.from[first], *diagonal = s.diagonal ? s.diagonal + first : nullptr;
    V* to = &s.to[first];
    const std::int64_t b_stride = s.b.stride, from_stride = s.from.stride, to_stride = s.to.stride;
    V residuals[block_rows];
    const auto update = [&](auto unit) {
#pragma omp simd
        for (std::int64_t i = 0; i < count; ++i) {
            const V rest = alpha * b[i * b_stride] - products[i], x = from[i * from_stride];
            residuals[i] = rest - (unit ? x : diagonal[i] * x);
            to[i * to_stride] = unit ? rest : rest / diagonal[i];
        }
    };
    if (diagonal)
        update(std::false_type{});
    else
        update(std::true_type{});
    if (!s.residual) return;
    std::int64_t most = largest;
    for (std::int64_t i = 0; i < count; ++i) {
        // A modulus is slow, and this bound on it rules most out.
        if constexpr (core::is_complex<V>)
            if (ordered_bits(std::abs(residuals[i].re) + std::abs(residuals[i].im)) <= most) continue;
        most = std::max(most, ordered_bits(core::abs(residuals[i])));
    }
    largest = most;
}

/// Threads take runs of blocks of equal cost. A row is summed by one thread, so their number does not change the bits.
template <class V, class Length, class Distance>
void sweep_rows(const backend& cpu, const sweep_layout& a, const Length* lengths, const Distance* distances,
                const core::sweep<V>& s) {
    const std::int64_t blocks = a.blocks.size() - 1, step = a.side * s.from.stride;
    const auto cost_before = [&](std::int64_t block) { return a.blocks[block] + block * block_rows * row_cost; };
    std::int64_t largest = 0;
#pragma omp parallel num_threads(cpu.threads_for(cost_before(blocks), grain)) reduction(max : largest)
    {
        const auto first_block = [&](int thread) {
            const std::int64_t cost = cost_before(blocks) * thread / omp_get_num_threads();
            return core::first_not(std::int64_t{0}, blocks, [&](std::int64_t b) { return cost_before(b) < cost; });
        };
        const std::int64_t end = first_block(omp_get_thread_num() + 1);
        for (std::int64_t block = first_block(omp_get_thread_num()); block < end; ++block) {
            const std::int64_t first = block * block_rows, count = std::min(block_rows, a.rows - first);
            V products[block_rows];
            for (std::int64_t i = 0, k = a.blocks[block]; i < count; k += lengths[first + i++])
                products[i] = row_product(s.values + k, distances + k, lengths[first + i], &s.from[first + i], step);
            finish_rows(s, first, count, products, largest);
        }
    }
    if (s.residual) *s.residual = std::bit_cast<double>(std::max<std::int64_t>(largest, 0));
}

}  // namespace

template <class I>
sweep_layout lay_out_sweeps(const backend& cpu, core::dependencies n, int side, buffer<I>& /*sources*/) {
    sweep_layout layout{n.rows,
                        side,
                        buffer<std::int64_t>(cpu, core::ceil_div(n.rows, block_rows) + 1),
                        buffer<std::uint16_t>(cpu),
                        buffer<std::uint16_t>(cpu),
                        buffer<std::int64_t>(cpu),
                        buffer<std::uint32_t>(cpu)};
    for (std::int64_t block = 0; block < layout.blocks.size(); ++block)
        layout.blocks[block] = n.offsets[std::min(block * block_rows, n.rows)];
    std::int64_t widest = 0;
#pragma omp parallel for schedule(guided, block_rows) num_threads(cpu.threads_for(n.rows + n.entries, grain)) \
    reduction(max                                                                                             \
              : widest)
    for (std::int64_t row = 0; row < n.rows; ++row) {
        widest = std::max(widest, n.length(row));
        for (std::int64_t k = n.offsets[row]; k < n.offsets[row + 1]; ++k)
            widest = std::max<std::int64_t>(widest, distance(n, side, row, k));
    }
    if (widest <= UINT16_MAX)
        pack(cpu, n, side, layout.short_lengths, layout.short_distances);
    else
        pack(cpu, n, side, layout.lengths, layout.distances);
    return layout;
}

template <class V, class I>
void take_values(const backend& cpu, const core::new_values<V, I>& job) {
    std::uint32_t zero_pivot = core::no_zero_pivot;
#pragma omp parallel num_threads(cpu.threads_for(job.entries + job.diagonal_rows, grain))
    {
#pragma omp for schedule(static) nowait
        for (std::int64_t k = 0; k < job.entries; ++k) job.values[k] = job.entry(k);
#pragma omp for schedule(static) nowait reduction(min : zero_pivot)
        for (std::int64_t row = 0; row < job.diagonal_rows; ++row)
            if (!job.take_diagonal(row)) zero_pivot = std::min(zero_pivot, static_cast<std::uint32_t>(row));
    }
    *job.zero_pivot = zero_pivot;
}

template <class V>
void run_sweep(const backend& cpu, sweep_layout& layout, const core::sweep<V>& job) {
    if (job.needless()) return;
    if (layout.lengths.size() == 0)
        sweep_rows(cpu, layout, layout.short_lengths.data(), layout.short_distances.data(), job);
    else
        sweep_rows(cpu, layout, layout.lengths.data(), layout.distances.data(), job);
}

template <class V>
void copy_vector(const backend& cpu, vector_view<const V> from, vector_view<V> to) {
#pragma omp parallel for schedule(static) num_threads(cpu.threads_for(from.size, grain))
    for (std::int64_t i = 0; i < from.size; ++i) to[i] = from[i];
}

TRIVET_INSTANTIATE_SWEEPS

}  // namespace trivet::cpu
