// CSR to CSC by stable counting sorts, each thread taking a run of rows.
//
// Where neighbouring rows use neighbouring columns, entries go straight to their places. Otherwise each such store
// would miss the cache, so entries go first to buckets of columns, in the output's own arrays, and each bucket is then
// sorted in cache.
//
// The loops read columns ahead of their stores: many hosts do not let a load pass a store whose place is still unknown.
#include "cpu/convert/csr2csc.hpp"

#include <algorithm>
#include <bit>
#include <bitset>
#include <cstring>
#include <numeric>
#include <vector>

#include "cpu/shares.hpp"
#include "cpu/simd.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/buffer.hpp"

namespace trivet::cpu {
namespace {

/// Calls body.template operator()<Bytes>() for the one of `Choices` that `bytes` is.
template <int... Choices, class Body>
void with_size(int bytes, Body body) {
    ((bytes == Choices ? body.template operator()<Choices>() : void()), ...);
}

template <int Bytes>
void copy_value(std::byte* to, std::int64_t i, const std::byte* from, std::int64_t k) {
    if constexpr (Bytes > 0) std::memcpy(to + i * Bytes, from + k * Bytes, Bytes);
}

/// Stores the cargo of entry k at place i.
template <int Bytes>
void ship(core::cargo values, std::int64_t i, std::int64_t k) {
    if constexpr (Bytes == 4 || Bytes == 8) {
        if (!values.from) {
            reinterpret_cast<std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>*>(values.to)[i] = k;
            return;
        }
    }
    copy_value<Bytes>(values.to, i, values.from, k);
}

/// A thread's rows, and its next place in each of the bins from `first_bin` to `end_bin`: columns, or all the
/// buckets of them.
template <class I>
struct share {
    std::int64_t first_row, end_row;
    std::int64_t first_bin = 0, end_bin = 0;
    I* places = nullptr;
};

/// Whether most runs of entries, in a sample, touch a new cache line of the output at nearly every entry.
template <class I>
bool is_scattered(core::pattern<I> a) {
    constexpr std::int64_t samples = 16, run = 1024, cached_columns = 1 << 13;
    if (a.cols <= cached_columns || a.nnz < 8 * samples * run) return false;
    std::size_t distinct = 0;
    for (std::int64_t s = 0; s < samples; ++s) {
        std::bitset<8 * run> seen;
        for (std::int64_t k = 0; k < run; ++k) seen.set(a.column(a.nnz / samples * s + k) / 8 % seen.size());
        distinct += seen.count();
    }
    return 2 * distinct > samples * run;
}

template <class I>
void find_columns(core::pattern<I> a, share<I>& s) {
    const I *begin = a.indices + a.begin(s.first_row), *end = a.indices + a.begin(s.end_row);
    if (begin == end) return;
    with_widest_vectors([&]<int>() TRIVET_INLINE {
        I low = *begin, high = *begin;
        for (const I* index = begin; index < end; ++index) low = std::min(low, *index), high = std::max(high, *index);
        s.first_bin = low - a.base, s.end_bin = std::int64_t{high} - a.base + 1;
    });
}

/// Counts each share's entries by bin, column >> shift, and turns the counts into places. Writes bins + 1 `starts`.
template <class I>
void find_places(const backend& cpu, core::pattern<I> a, std::vector<share<I>>& shares, int shift, std::int64_t bins,
                 I* starts, int base) {
    const int threads = static_cast<int>(shares.size());
    for_each_part(cpu, threads, threads, [&](std::int64_t part) {
        const share<I> s = shares[part];
        std::fill_n(s.places, s.end_bin - s.first_bin, 0);
        const auto count = [&](auto bin) {
            const I *index = a.indices + a.begin(s.first_row), *end = a.indices + a.begin(s.end_row);
            for (; end - index >= 4; index += 4)
                for (const std::int64_t b : {bin(index[0]), bin(index[1]), bin(index[2]), bin(index[3])}) ++s.places[b];
            for (; index < end; ++index) ++s.places[bin(*index)];
        };
        if (shift == 0)
            count([first = s.first_bin + a.base](std::int64_t index) { return index - first; });
        else
            count([=](std::int64_t index) { return (index - a.base) >> shift; });
    });
    starts[bins] = a.nnz + base;
    if (threads == 1) {
        I *places = shares[0].places, next = 0;
        for (std::int64_t bin = 0; bin < bins; ++bin)
            starts[bin] = next + base, next += std::exchange(places[bin], next);
        return;
    }
    // Calls body(bin, place) for the bins of one part, in each share that has them.
    const auto visit = [&](std::int64_t begin, std::int64_t end, auto body) {
        for (const share<I>& s : shares)
            for (std::int64_t bin = std::max(begin, s.first_bin); bin < std::min(end, s.end_bin); ++bin)
                body(bin, s.places[bin - s.first_bin]);
    };
    constexpr std::int64_t run = 1 << 13;
    const std::int64_t runs = core::ceil_div(bins, run);
    std::vector<I> before(runs + 1);
    for_each_part(cpu, runs > 1 ? threads : 1, runs, [&](std::int64_t r) {
        const std::int64_t begin = r * run, end = std::min(begin + run, bins);
        std::fill(starts + begin, starts + end, 0);
        visit(begin, end, [=](std::int64_t bin, I& place) { starts[bin] += std::exchange(place, starts[bin]); });
        before[r + 1] = std::reduce(starts + begin, starts + end);
    });
    std::partial_sum(before.begin(), before.end(), before.begin());
    for_each_part(cpu, runs > 1 ? threads : 1, runs, [&](std::int64_t r) {
        const std::int64_t begin = r * run, end = std::min(begin + run, bins);
        I next = before[r] + base;
        for (std::int64_t bin = begin; bin < end; ++bin) next += std::exchange(starts[bin], next);
        visit(begin, end, [=](std::int64_t bin, I& place) { place += starts[bin] - base; });
    });
}

/// Moves each entry to the next place of its bin. With `Buckets`, its column within the bin goes to `lows`.
template <int Bytes, bool Buckets, class I>
[[gnu::noinline]] void scatter(const core::transposition<I> job, const share<I> s, int shift, std::uint16_t* lows) {
    constexpr std::int64_t ahead = 64;  // bytes
    const auto column_at = [&, last = job.a.nnz - 1, first = s.first_bin + job.a.base](std::int64_t k) {
        return job.a.indices[std::min(k, last)] - first;
    };
    for (std::int64_t row = s.first_row, k = job.a.begin(row), next = column_at(k); row < s.end_row; ++row)
        for (const std::int64_t end = job.a.end(row); k < end; ++k) {
            const std::int64_t column = std::exchange(next, column_at(k + 1));
            const std::int64_t to = s.places[Buckets ? column >> shift : column]++;
            ship<Bytes>(job.values, to, k);
            job.indices[to] = row + job.base;
            if constexpr (Buckets) {
                lows[to] = column & ((1 << shift) - 1);
                // The processor follows a few dozen streams by itself, but not a few per bucket.
                __builtin_prefetch(reinterpret_cast<const std::byte*>(lows + to) + ahead, 1, 2);
                __builtin_prefetch(reinterpret_cast<const std::byte*>(job.indices + to) + ahead, 1, 2);
                if constexpr (Bytes > 0) __builtin_prefetch(job.values.to + to * Bytes + ahead, 1, 2);
            }
        }
}

/// Sorts the entries from `begin` to `end`, which are those of `width` columns from `first` on.
template <int Bytes, class I>
void sort_bucket(const core::transposition<I> job, const std::uint16_t* lows, I begin, I end, std::int64_t first,
                 std::int64_t width, buffer<std::byte>& scratch) {
    const std::int64_t count = end - begin, needed = (width + count) * std::int64_t{sizeof(I)} + count * Bytes;
    if (scratch.size() < needed) scratch = buffer<std::byte>(scratch.context(), needed + needed / 4);
    I *places = reinterpret_cast<I*>(scratch.data()), *rows = places + width;
    auto* values = reinterpret_cast<std::byte*>(rows + count);
    std::fill_n(places, width, 0);
    for (I k = begin; k < end; ++k) ++places[lows[k]];
    I next = 0;
    for (std::int64_t c = 0; c < width; ++c) {
        job.offsets[first + c] = begin + next + job.base;
        next += std::exchange(places[c], next);
    }
    for (I k = begin; k < end; ++k) {
        const I to = places[lows[k]]++;
        rows[to] = job.indices[k];
        copy_value<Bytes>(values, to, job.values.to, k);
    }
    std::copy_n(rows, count, job.indices + begin);
    std::copy_n(values, count * Bytes, job.values.to + std::int64_t{begin} * Bytes);
}

}  // namespace

template <class I>
void csr2csc(const backend& cpu, const core::transposition<I>& job) {
    const core::pattern<I> a = job.a;
    if (a.nnz == 0) return void(std::fill_n(job.offsets, a.cols + 1, job.base));
    const int threads = cpu.threads_for(a.nnz, 1 << 13);
    std::vector<share<I>> shares;
    shares.reserve(threads);
    for (int t = 0; t < threads; ++t)
        shares.push_back({first_row_of(a, t, threads), first_row_of(a, t + 1, threads), 0, a.cols});
    const auto counters = [&] {
        return std::accumulate(shares.begin(), shares.end(), std::int64_t{0},
                               [](std::int64_t sum, const share<I>& s) { return sum + s.end_bin - s.first_bin; });
    };

    bool direct = !is_scattered(a);
    if (direct && threads > 1) {
        for_each_part(cpu, threads, threads, [&](std::int64_t t) { find_columns(a, shares[t]); });
        direct = counters() <= 2 * a.cols + a.nnz;
    }
    // At most 512 buckets, whose open cache lines fit the second level, unless 16 bits could not name their columns.
    const int shift = direct ? 0 : std::clamp(static_cast<int>(std::bit_width<std::uint64_t>(a.cols - 1)) - 9, 0, 16);
    const std::int64_t bins = ((a.cols - 1) >> shift) + 1;
    if (!direct)
        for (share<I>& s : shares) s.first_bin = 0, s.end_bin = bins;
    buffer<I> places(cpu, counters()), starts(cpu, direct ? 0 : bins + 1);
    I* next = places.data();
    for (share<I>& s : shares) s.places = std::exchange(next, next + (s.end_bin - s.first_bin));
    find_places(cpu, a, shares, shift, bins, direct ? job.offsets : starts.data(), direct ? job.base : 0);

    with_size<0, 4, 8, 16>(job.values.bytes, [&]<int Bytes>() {
        if (direct)
            return for_each_part(cpu, threads, threads,
                                 [&](std::int64_t t) { scatter<Bytes, false>(job, shares[t], 0, nullptr); });
        buffer<std::uint16_t> lows(cpu, a.nnz);
        for_each_part(cpu, threads, threads,
                      [&](std::int64_t t) { scatter<Bytes, true>(job, shares[t], shift, lows.data()); });
        std::atomic<std::int64_t> ticket = 0;
        for_each_part(cpu, threads, threads, [&](std::int64_t /*thread*/) {
            buffer<std::byte> scratch(cpu);
            for (std::int64_t b = ticket++; b < bins; b = ticket++)
                sort_bucket<Bytes>(job, lows.data(), starts[b], starts[b + 1], b << shift,
                                   std::min(std::int64_t{1} << shift, a.cols - (b << shift)), scratch);
        });
        job.offsets[a.cols] = a.nnz + job.base;
    });
}

void permute(const backend& cpu, const std::byte* sources, std::int64_t count, core::cargo values) {
    const auto gather = [&](const auto* source) {
        with_size<1, 2, 4, 8, 16>(values.bytes, [&]<int Bytes>() {
#pragma omp parallel for firstprivate(values, source) num_threads(cpu.team_for(count, 1 << 14))
            for (std::int64_t k = 0; k < count; ++k) copy_value<Bytes>(values.to, k, values.from, source[k]);
        });
    };
    if (core::position_bytes(count) == 4)
        gather(reinterpret_cast<const std::uint32_t*>(sources));
    else
        gather(reinterpret_cast<const std::uint64_t*>(sources));
}

#define INSTANTIATE(I) template void csr2csc(const backend&, const core::transposition<I>&);
TRIVET_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace trivet::cpu
