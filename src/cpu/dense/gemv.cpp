// gemv on a CPU. The matrix is cut into tiles whose pieces of x and y stay in cache, and several lines of a tile stream
// at once. Threads share out the outputs or, where those are few or lie along the lines, the terms of each sum, whose
// parts are then added in a fixed order. Complex numbers are handled as pairs of reals, and combined after the loops.
#include "cpu/dense/gemv.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>
#include <vector>

#include "cpu/shares.hpp"
#include "cpu/simd.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/buffer.hpp"

namespace trivet::cpu {
namespace {

constexpr std::int64_t tile_bytes = 32 << 10;
/// The bytes of A that repay a parallel region, and each thread in it.
constexpr std::int64_t region_bytes = 256 << 10, thread_bytes = 64 << 10;
/// Parts of sums lie in other cores' caches. One thread fetches so many bytes of them in the time that waking takes.
constexpr std::int64_t part_bytes = 16 << 10;
constexpr int few_parts = 4;

/// The lines of one tile, with contiguous pieces of x and of the sums.
template <class V>
struct tile {
    const V* a;
    std::int64_t length, lines, ld;
    const V* x;
    V* sums;
};

/// `Bytes` of consecutive elements, at any address.
template <class V, int Bytes>
struct lanes {
    using real = core::real<V>;
    using vector [[gnu::vector_size(Bytes), gnu::aligned(alignof(real)), gnu::may_alias]] = real;
    static constexpr int elements = Bytes / sizeof(V);
    using reals = std::make_index_sequence<Bytes / sizeof(real)>;

    vector v;

    TRIVET_INLINE static const vector& at(const V* p) { return *reinterpret_cast<const vector*>(p); }
    TRIVET_INLINE static vector& at(V* p) { return *reinterpret_cast<vector*>(p); }

    /// Adds i times `other`.
    template <std::size_t... Lane>
    TRIVET_INLINE void add_rotated(const lanes& other, std::index_sequence<Lane...> /*lanes*/) {
        v += __builtin_shufflevector(other.v, other.v, (Lane ^ 1)...) * vector{(Lane % 2 ? real{1} : real{-1})...};
    }
    /// The real and the imaginary parts of `from`, each in both places of its element.
    template <std::size_t... Lane>
    TRIVET_INLINE static void split(const vector& from, lanes& re, lanes& im, std::index_sequence<Lane...> /*lanes*/) {
        re.v = __builtin_shufflevector(from, from, (Lane & ~std::size_t{1})...);
        im.v = __builtin_shufflevector(from, from, (Lane | 1)...);
    }
    TRIVET_INLINE V total() const {
        if constexpr (elements == 1) {
            return *reinterpret_cast<const V*>(&v);
        } else {
            using half = lanes<V, Bytes / 2>;
            const auto* parts = reinterpret_cast<const V*>(&v);
            return half{half::at(parts) + half::at(parts + elements / 2)}.total();
        }
    }
};

/// sums[i] += a[i, j] x[j] for `Lines` lines from `line` on, and elements from i on. Narrower vectors take the rest.
template <int Bytes, int Lines, class V>
TRIVET_INLINE inline void add_lines(const tile<V>& t, std::int64_t line, std::int64_t i = 0) {
    using pack = lanes<V, Bytes>;
    const V* a = t.a + line * t.ld;
    std::array<V, Lines> x;
    std::copy_n(t.x + line, Lines, x.begin());
    for (; i + pack::elements <= t.length; i += pack::elements) {
        pack sum{pack::at(t.sums + i)}, second{};
#pragma GCC unroll 8
        for (int j = 0; j < Lines; ++j) {
            const auto& value = pack::at(a + j * t.ld + i);
            if constexpr (core::is_complex<V>)
                sum.v += value * x[j].re, second.v += value * x[j].im;
            else
                (j % 2 ? second : sum).v += value * x[j];
        }
        if constexpr (core::is_complex<V>)
            sum.add_rotated(second, typename pack::reals{});
        else
            sum.v += second.v;
        pack::at(t.sums + i) = sum.v;
    }
    if constexpr (pack::elements > 1)
        if (i < t.length) add_lines<Bytes / 2, Lines>(t, line, i);
}

/// sums[j] += a[i, j] x[i], likewise.
template <int Bytes, int Lines, class V>
TRIVET_INLINE inline void dot_lines(const tile<V>& t, std::int64_t line, std::int64_t i = 0) {
    using pack = lanes<V, Bytes>;
    const V* a = t.a + line * t.ld;
    if (i + pack::elements <= t.length) {
        std::array<pack, Lines> sums{}, seconds{};
        for (; i + pack::elements <= t.length; i += pack::elements) {
            pack x{pack::at(t.x + i)}, imaginary{};
            if constexpr (core::is_complex<V>) pack::split(pack::at(t.x + i), x, imaginary, typename pack::reals{});
#pragma GCC unroll 8
            for (int j = 0; j < Lines; ++j) {
                const auto& value = pack::at(a + j * t.ld + i);
                sums[j].v += value * x.v;
                if constexpr (core::is_complex<V>) seconds[j].v += value * imaginary.v;
            }
        }
#pragma GCC unroll 8
        for (int j = 0; j < Lines; ++j) {
            if constexpr (core::is_complex<V>) sums[j].add_rotated(seconds[j], typename pack::reals{});
            t.sums[line + j] += sums[j].total();
        }
    }
    if constexpr (pack::elements > 1)
        if (i < t.length) dot_lines<Bytes / 2, Lines>(t, line, i);
}

template <int Bytes, int Lines, class V>
TRIVET_INLINE inline void multiply_lines(const tile<V>& t, bool dots, std::int64_t line = 0) {
    for (; line + Lines <= t.lines; line += Lines)
        dots ? dot_lines<Bytes, Lines>(t, line) : add_lines<Bytes, Lines>(t, line);
    if constexpr (Lines > 1) multiply_lines<Bytes, Lines / 2>(t, dots, line);
}

template <class V>
void multiply_tile(tile<V> t, bool dots) {
    // Eight real lines or four complex ones keep their sums in the sixteen registers of AVX2.
    with_widest_vectors([=]<int Bytes>() TRIVET_INLINE {
        const tile<V> own = t;
        multiply_lines<Bytes, core::is_complex<V> ? 4 : 8>(own, dots);
    });
}

struct range {
    std::int64_t begin, end;
};

/// Sums these terms of these outputs, and hands each run of sums to take(first, count, sums).
template <class V, class Take>
void multiply(const core::gemv_problem<V>& p, range outputs, range terms, Take take) {
    constexpr std::int64_t side = tile_bytes / sizeof(V);
    alignas(64) std::array<V, side> sums, gathered;
    // The tiles of a long sum are added up in double precision, so that it does not outgrow its terms.
    using wide = core::in_precision<V, double>;
    const bool is_long = terms.end - terms.begin > side;
    std::vector<wide> totals;
    for (std::int64_t i = outputs.begin; i < outputs.end; i += side) {
        const std::int64_t count = std::min(side, outputs.end - i);
        std::fill_n(sums.begin(), count, V{0});
        if (is_long) totals.assign(count, wide{0});
        for (std::int64_t k = terms.begin; k < terms.end; k += side) {
            const std::int64_t depth = std::min(side, terms.end - k);
            const V* x = &p.x[k];
            if (p.x.stride != 1 || p.conjugate) {
                for (std::int64_t j = 0; j < depth; ++j) gathered[j] = p.oriented(p.x[k + j]);
                x = gathered.data();
            }
            const tile<V> t = p.dots ? tile<V>{p.a + k + i * p.ld, depth, count, p.ld, x, sums.data()}
                                     : tile<V>{p.a + i + k * p.ld, count, depth, p.ld, x, sums.data()};
            multiply_tile(t, p.dots);
            for (std::int64_t j = 0; is_long && j < count; ++j)
                totals[j] += core::convert<wide>(std::exchange(sums[j], V{0}));
        }
        for (std::int64_t j = 0; is_long && j < count; ++j) sums[j] = core::convert<V>(totals[j]);
        take(i, count, sums.data());
    }
}

template <class V>
void finish(const core::gemv_problem<V>& p, std::int64_t first, std::int64_t count, const V* sums) {
    // A copy with its factors read, so that the compiler sees that no store changes them.
    core::gemv_problem<V> own = p;
    own.alpha = {p.alpha.get(), nullptr}, own.beta = {p.beta.get(), nullptr};
    for (std::int64_t i = 0; i < count; ++i) own.finish(first + i, sums[i]);
}

/// Among how many of the threads the terms of each sum are shared out. It divides `threads`.
template <class V>
int term_shares(const core::gemv_problem<V>& p, int threads) {
    // In cache, short streams cost less than adding up many parts. But pieces that lie a multiple of a power of two
    // apart reach only their share of the cache's sets.
    constexpr std::int64_t shortest_piece = 256, cache_bytes = 1 << 20;
    const std::int64_t ld_bytes = p.ld * std::int64_t{sizeof(V)};
    for (int shares = 1; !p.dots && shares <= few_parts && threads % shares == 0; shares *= 2) {
        const std::int64_t piece = p.length * std::int64_t{sizeof(V)} * shares / threads;
        if (piece >= shortest_piece && std::max(piece, ld_bytes & -ld_bytes) * p.lines / shares <= cache_bytes)
            return shares;
    }
    // Whole lines make the longest streams, if they are enough for all threads to get equal work.
    const bool share_lines = p.lines >= std::min<std::int64_t>(32 * threads, p.length);
    return share_lines == p.dots ? 1 : threads;
}

template <class V>
void one_product(const backend& cpu, const core::gemv_problem<V>& p, int threads) {
    const std::int64_t outputs = p.y.size, terms = p.terms();
    const auto share = [](std::int64_t count, std::int64_t part, std::int64_t parts) {
        return range{share_start(count, part, parts), share_start(count, part + 1, parts)};
    };
    const int shares = term_shares(p, threads), groups = threads / shares;
    if (shares == 1)
        return for_each_part(cpu, threads, threads, [&](std::int64_t part) {
            multiply(p, share(outputs, part, threads), {0, terms},
                     [&](std::int64_t first, std::int64_t count, const V* sums) { finish(p, first, count, sums); });
        });

    buffer<V> parts(cpu, outputs * shares);
    const auto add_up = [&](range own) {
        for (int part = 1; part < shares; ++part)
            for (std::int64_t i = own.begin; i < own.end; ++i) parts[i] += parts[part * outputs + i];
        finish(p, own.begin, own.end - own.begin, parts.data() + own.begin);
    };
    // The last thread of a group adds up its parts, unless they repay waking all threads again.
    const bool by_last = parts.bytes() / groups <= part_bytes;
    std::vector<std::atomic<int>> done(groups);
    for_each_part(cpu, threads, threads, [&](std::int64_t thread) {
        const std::int64_t group = thread / shares, part = thread % shares;
        const range own = share(outputs, group, groups);
        multiply(p, own, share(terms, part, shares), [&](std::int64_t first, std::int64_t count, const V* sums) {
            std::copy_n(sums, count, &parts[part * outputs + first]);
        });
        if (by_last && ++done[group] == shares) add_up(own);
    });
    if (!by_last)
        for_each_part(cpu, threads, threads, [&](std::int64_t part) { add_up(share(outputs, part, threads)); });
}

}  // namespace

template <class V>
void gemv(const backend& cpu, const core::gemv_problem<V>& problem) {
    const std::int64_t bytes = problem.length * problem.lines * std::int64_t{sizeof(V)}, count = problem.batch.count;
    const auto threads_for = [&](std::int64_t all) {
        return all < region_bytes ? 1 : cpu.threads_for(all, thread_bytes);
    };
    const int inner = threads_for(bytes);
    const int outer = count >= inner ? std::min<std::int64_t>(count, threads_for(bytes * count)) : 1;
    for_each_part(cpu, outer, outer, [&](std::int64_t part) {
        for (std::int64_t b = share_start(count, part, outer); b < share_start(count, part + 1, outer); ++b) {
            core::gemv_problem<V> p = problem;
            p.advance(b);
            one_product(cpu, p, outer > 1 ? 1 : inner);
        }
    });
}

#define INSTANTIATE(T) template decltype(gemv<core::native<T>>) gemv<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::cpu
