#include "cpu/triangular/itsv.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <vector>

#include "core/search.hpp"
#include "cpu/shares.hpp"
#include "cpu/simd.hpp"

namespace trivet::cpu {
namespace {

constexpr std::int64_t block_rows = 64;
constexpr int bundle_rows = 8;
/// A row's four vector elements cost about as much as this many entries.
constexpr std::int64_t row_cost = 3;
/// The entries that repay waking one more thread.
constexpr std::int64_t grain = 8192;
/// What a core's own cache keeps from one sweep to the next, beside the indices and the iterates.
constexpr std::int64_t chunk_bytes = 256 << 10;
/// How many entries early an unknown that may lie anywhere is asked for.
constexpr int lookahead = 32;

template <class Distance>
constexpr bool is_column = sizeof(Distance) > 2;

std::uint32_t distance(core::dependencies n, int side, std::int64_t row, std::int64_t k) {
    return static_cast<std::uint32_t>((n.columns[k] - row) * side);
}

std::int64_t cost_before(const sweep_layout& a, std::int64_t block) {
    return a.blocks[block] + block * block_rows * row_cost;
}

bool starts_bundle(core::dependencies n, std::int64_t first) {
    const std::int64_t length = n.length(first);
    for (int lane = 1; lane < bundle_rows; ++lane)
        if (n.length(first + lane) != length) return false;
    const std::int32_t* columns = n.columns + n.offsets[first];
    for (std::int64_t k = 0; k < length * (bundle_rows - 1); ++k)
        if (columns[k + length] != columns[k] + 1) return false;
    return true;
}

template <class I, class Length, class Distance>
void pack(const backend& cpu, core::dependencies n, sweep_layout& a, buffer<Length>& lengths,
          buffer<Distance>& distances, buffer<I>& sources) {
    lengths = buffer<Length>(cpu, n.rows);
    distances = buffer<Distance>(cpu, n.entries + lookahead);
    if (is_column<Distance>) cpu.fill_bytes(distances.data(), 0, distances.bytes());
    buffer<I> moved(cpu, n.entries);
#pragma omp parallel for schedule(guided) num_threads(cpu.team_for(n.rows + n.entries, grain))
    for (std::int64_t first = 0; first < n.rows; first += block_rows) {
        // Keys hold, from the top, whether the record is a bundle, its length and its row.
        std::array<std::uint64_t, block_rows> keys;
        int records = 0;
        for (std::int64_t i = 0, count = std::min(block_rows, n.rows - first); i < count;) {
            const bool bundle = i + bundle_rows <= count && starts_bundle(n, first + i);
            keys[records++] = std::uint64_t{bundle} << 63 | (n.length(first + i) * block_rows + i);
            i += bundle ? bundle_rows : 1;
        }
        std::sort(keys.begin(), keys.begin() + records);
        std::int64_t next_value = n.offsets[first], next_distance = next_value;
        for (int r = 0; r < records; ++r) {
            const bool bundle = keys[r] >> 63 != 0;
            const std::int64_t slot = keys[r] % block_rows, row = first + slot, length = n.length(row);
            a.slots[first + r] = static_cast<std::uint8_t>(slot + (bundle ? block_rows : 0));
            lengths[first + r] = static_cast<Length>(length);
            for (std::int64_t k = n.offsets[row]; k < n.offsets[row + 1]; ++k) {
                distances[next_distance++] = is_column<Distance> ? n.columns[k] : distance(n, a.side, row, k);
                for (int lane = 0; lane < (bundle ? bundle_rows : 1); ++lane)
                    moved[next_value++] = sources[k + lane * length];
            }
        }
    }
    sources = std::move(moved);
}

/// Four sums side by side hide the latency of an addition.
template <class V, class Distance>
V row_product(const V* values, const Distance* distances, std::int64_t length, const V* x, std::int64_t side) {
    const auto term = [&](std::int64_t k) {
        if constexpr (is_column<Distance>) __builtin_prefetch(x + distances[k + lookahead]);
        return values[k] * x[distances[k] * side];
    };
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

template <class V, class Distance>
void bundle_products(const V* values, const Distance* distances, std::int64_t length, const V* x, std::int64_t side,
                     V* products) {
    V sums[bundle_rows] = {};
    for (std::int64_t k = 0; k < length; ++k) {
        const V* unknowns = x + distances[k] * side;
#pragma omp simd
        for (int lane = 0; lane < bundle_rows; ++lane) sums[lane] += values[k * bundle_rows + lane] * unknowns[lane];
    }
    std::copy_n(sums, bundle_rows, products);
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
    V residuals[block_rows];
    const auto update = [&](auto unit) {
#pragma omp simd
        for (std::int64_t i = 0; i < count; ++i) {
            const V rest = alpha * b[i] - products[i];
            residuals[i] = rest - (unit ? from[i] : diagonal[i] * from[i]);
            to[i] = unit ? rest : rest / diagonal[i];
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

/// Returns the bits of the largest residual.
template <class V, class Length, class Distance>
TRIVET_FOR_EACH_ISA std::int64_t sweep_blocks(const sweep_layout& a, const Length* lengths,
                                              const Distance* all_distances, const core::sweep<V>& s,
                                              std::int64_t begin, std::int64_t end) {
    std::int64_t largest = 0;
    for (std::int64_t block = begin; block < end; ++block) {
        const std::int64_t first = block * block_rows, count = std::min(block_rows, a.rows - first);
        const V* values = s.values + a.blocks[block];
        const Distance* distances = all_distances + a.blocks[block];
        V products[block_rows];
        for (std::int64_t record = first, left = count; left > 0; ++record) {
            const std::int64_t length = lengths[record], i = a.slots[record] % block_rows;
            const V* x = is_column<Distance> ? s.from : s.from + first + i;
            const int side = is_column<Distance> ? 1 : a.side;
            const int rows = a.slots[record] < block_rows ? 1 : bundle_rows;
            if (rows == 1)
                products[i] = row_product(values, distances, length, x, side);
            else
                bundle_products(values, distances, length, x, side, products + i);
            values += rows * length;
            distances += length;
            left -= rows;
        }
        finish_rows(s, first, count, products, largest);
    }
    return largest;
}

}  // namespace

template <class I>
sweep_layout lay_out_sweeps(const backend& cpu, core::dependencies n, int side, buffer<I>& sources) {
    sweep_layout layout{n.rows,
                        side,
                        0,
                        buffer<std::int64_t>(cpu, core::ceil_div(n.rows, block_rows) + 1),
                        buffer<std::uint8_t>(cpu, n.rows),
                        buffer<std::uint16_t>(cpu),
                        buffer<std::uint16_t>(cpu),
                        buffer<std::int64_t>(cpu),
                        buffer<std::uint32_t>(cpu)};
    for (std::int64_t block = 0; block < layout.blocks.size(); ++block)
        layout.blocks[block] = n.offsets[std::min(block * block_rows, n.rows)];
    std::int64_t longest = 0, reach = 0;
    const int threads = cpu.team_for(n.rows + n.entries, grain);
#pragma omp parallel for schedule(guided, block_rows) num_threads(threads) reduction(max : longest, reach)
    for (std::int64_t row = 0; row < n.rows; ++row) {
        longest = std::max(longest, n.length(row));
        for (std::int64_t k = n.offsets[row]; k < n.offsets[row + 1]; ++k)
            reach = std::max<std::int64_t>(reach, distance(n, side, row, k));
    }
    layout.reach = reach;
    if (std::max(longest, reach) <= UINT16_MAX)
        pack(cpu, n, layout, layout.short_lengths, layout.short_distances, sources);
    else
        pack(cpu, n, layout, layout.lengths, layout.distances, sources);
    return layout;
}

template <class V, class I>
void take_values(const backend& cpu, const core::new_values<V, I>& job) {
    std::uint32_t zero_pivot = core::no_zero_pivot;
#pragma omp parallel num_threads(cpu.team_for(job.entries + job.diagonal_rows, grain))
    {
#pragma omp for schedule(static) nowait
        for (std::int64_t k = 0; k < job.entries; ++k) job.values[k] = job.entry(k);
#pragma omp for schedule(static) nowait reduction(min : zero_pivot)
        for (std::int64_t row = 0; row < job.diagonal_rows; ++row)
            if (!job.take_diagonal(row)) zero_pivot = std::min(zero_pivot, static_cast<std::uint32_t>(row));
    }
    *job.zero_pivot = zero_pivot;
}

int sweeps_in_a_pass(const backend& cpu, const sweep_layout& layout, int value_bytes) {
    // Every sweep still writes a vector, so further ones would save little. All their unknowns within reach must stay
    // in the last cache.
    constexpr std::int64_t most = 4, last_cache_bytes = 8 << 20;
    const bool cached = cost_before(layout, layout.blocks.size() - 1) * value_bytes <= 4 * chunk_bytes * cpu.threads();
    return cached ? 1
                  : static_cast<int>(
                        std::clamp<std::int64_t>(last_cache_bytes / (layout.reach * value_bytes + 1), 1, most));
}

// Threads take runs of blocks of equal cost. One thread sums a row, so their number does not change the bits.
// Progress: for several sweeps the runs are short, and are drawn from a counter, starting at the rows that need no
//           others. So a thread waits only on runs that another has started.
template <class V>
void run_pass(const backend& cpu, sweep_layout& layout, const core::sweep_pass<V>& pass) {
    if (pass.needless()) return;
    const sweep_layout& a = layout;
    const std::int64_t blocks = a.blocks.size() - 1, cost = cost_before(a, blocks);
    const int threads = cpu.threads_for(cost, grain);
    const std::int64_t runs = pass.count == 1 ? threads : threads + 1 + cost * std::int64_t{sizeof(V)} / chunk_bytes;
    const auto first_block = [&](std::int64_t run) {
        const std::int64_t start = share_start(cost, run, runs);
        return core::first_not(std::int64_t{0}, blocks, [&](std::int64_t b) { return cost_before(a, b) < start; });
    };
    std::vector<std::uint8_t> progress(runs);
    std::vector<std::array<std::int64_t, core::sweep_pass<V>::most>> largest(runs);
    std::atomic<std::int64_t> finished = 0;  // the runs before it have made every iterate that another needs
    for_each_part(cpu, threads, runs, [&](std::int64_t turn) {
        const std::int64_t run = a.side < 0 ? turn : runs - 1 - turn, begin = first_block(run),
                           end = first_block(run + 1);
        for (int k = 0; k < pass.count; ++k) {
            for (std::int64_t earlier = k > 0 ? finished.load() : turn; earlier < turn; ++earlier)
                await(progress[earlier], k);
            largest[turn][k] =
                a.lengths.size() == 0
                    ? sweep_blocks(a, a.short_lengths.data(), a.short_distances.data(), pass.sweeps[k], begin, end)
                    : sweep_blocks(a, a.lengths.data(), a.distances.data(), pass.sweeps[k], begin, end);
            std::atomic_ref(progress[turn]).store(k + 1, std::memory_order_release);
        }
        finished = turn + 1;
    });
    for (int k = 0; k < pass.count; ++k)
        if (double* residual = pass.sweeps[k].residual)
            *residual =
                std::bit_cast<double>(std::ranges::max(largest, {}, [&](const auto& of_run) { return of_run[k]; })[k]);
}

TRIVET_FOR_EACH_INDEX(TRIVET_SWEEP_LAYOUT)
TRIVET_INSTANTIATE_SWEEPS

}  // namespace trivet::cpu
