// What the tests of conversions share. Types are run-time values here, and results are compared byte for byte.
#pragma once

#include <string>
#include <vector>

#include "io/read.hpp"
#include "support/backends.hpp"
#include "support/guarded.hpp"
#include "support/sparse.hpp"

namespace trivet::test {

using numbers = std::vector<std::int64_t>;

/// One of the eight pairs of types, two index bases, and whether arrays start off a multiple of 16 bytes.
struct format {
    unsigned bits;

    int real_bytes() const { return bits & 1 ? 8 : 4; }
    bool is_complex() const { return bits & 2; }
    int index_bytes() const { return bits & 4 ? 8 : 4; }
    int in_base() const { return bits & 8 ? 1 : 0; }
    int out_base() const { return bits & 16 ? 1 : 0; }
    int value_bytes() const { return real_bytes() * (is_complex() ? 2 : 1); }
    int index_shift() const { return bits & 32 ? index_bytes() : 0; }
    int value_shift() const { return bits & 32 ? real_bytes() : 0; }

    /// Calls body.template operator()<T, I>().
    template <class Body>
    void visit(Body body) const {
        const auto with = [&]<class T>() {
            bits & 4 ? body.template operator()<T, std::int64_t>() : body.template operator()<T, std::int32_t>();
        };
        if (is_complex())
            bits & 1 ? with.template operator()<wide>() : with.template operator()<std::complex<float>>();
        else
            bits & 1 ? with.template operator()<double>() : with.template operator()<float>();
    }

    /// a + b, as arithmetic in this precision gives it.
    wide sum(wide a, wide b) const { return bits & 1 ? a + b : wide(std::complex<float>(a) + std::complex<float>(b)); }

    bytes encode(const numbers& indices, int base) const {
        bytes result(indices.size() * index_bytes());
        for (std::size_t k = 0; k < indices.size(); ++k) put<std::int32_t>(result, k, indices[k] + base, index_bytes());
        return result;
    }
    bytes encode(const std::vector<wide>& values) const {
        bytes result(values.size() * value_bytes());
        for (std::size_t k = 0, part = 0; k < values.size(); ++k) {
            put<float>(result, part++, values[k].real(), real_bytes());
            if (is_complex()) put<float>(result, part++, values[k].imag(), real_bytes());
        }
        return result;
    }

private:
    template <class Narrow, class Wide>
    static void put(bytes& to, std::size_t k, Wide value, int size) {
        const auto narrow = static_cast<Narrow>(value);
        size == 8 ? std::memcpy(&to[8 * k], &value, 8) : std::memcpy(&to[4 * k], &narrow, 4);
    }
};

/// Calls body(format) for `count` of the pairs of types, with the other choices drawn at random.
inline void for_formats(dice& d, int count, const std::function<void(format)>& body) {
    const auto first = d.between(0, 7);
    for (int n = 0; n < count; ++n) {
        const format f{static_cast<unsigned>((first + 5 * n) % 8 + 8 * d.between(0, 7))};
        SCOPED_TRACE("format " + std::to_string(f.bits));
        body(f);
    }
}

/// The arrays of CSR or BSR, with base 0.
struct compressed {
    std::int64_t rows, cols;
    numbers offsets, indices;
    std::vector<wide> values;
};

inline compressed compress(sparse a) {
    std::ranges::stable_sort(a.entries, {}, &entry::row);
    compressed result{a.rows, a.cols, numbers(a.rows + 1), {}, {}};
    for (const entry& e : a.entries) {
        ++result.offsets[e.row + 1];
        result.indices.push_back(e.col);
        result.values.push_back(e.value);
    }
    for (std::int64_t i = 0; i < a.rows; ++i) result.offsets[i + 1] += result.offsets[i];
    return result;
}

inline sparse transposed(sparse a) {
    std::ranges::stable_sort(a.entries, {}, &entry::row);
    for (entry& e : a.entries) std::swap(e.row, e.col);
    return {a.cols, a.rows, std::move(a.entries)};
}

/// Sorted by row and column, with duplicates in their order.
inline sparse sorted(sparse a) {
    std::ranges::stable_sort(a.entries, {}, [](const entry& e) { return std::pair(e.row, e.col); });
    return a;
}

/// Folds the duplicates of a sorted matrix into their sum, or into the last of them.
inline sparse merged(const sparse& a, format f, bool sum = true) {
    sparse result{a.rows, a.cols};
    for (const entry& e : a.entries) {
        if (result.entries.empty() || result.entries.back().row != e.row || result.entries.back().col != e.col)
            result.entries.push_back(e);
        else
            result.entries.back().value = sum ? f.sum(result.entries.back().value, e.value) : e.value;
    }
    return result;
}

inline testing::AssertionResult same_bytes(const bytes& found, const bytes& expected) {
    if (found.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
    if (found.empty() || std::memcmp(found.data(), expected.data(), found.size()) == 0)
        return testing::AssertionSuccess();
    return testing::AssertionFailure() << "byte " << std::ranges::mismatch(found, expected).in1 - found.begin()
                                       << " of " << found.size() << " differs";
}

/// Guarded arrays in a context's memory: a copy of `a` as an input, or junk of its sizes as an output.
struct placed {
    enum role { input, output };

    placed(const context& ctx, const compressed& a, format f, role r)
        : host(a),
          f(f),
          base(r == input ? f.in_base() : f.out_base()),
          offsets(ctx, std::ssize(a.offsets) * f.index_bytes(), f.index_shift()),
          indices(ctx, std::ssize(a.indices) * f.index_bytes(), f.index_shift()),
          values(ctx, std::ssize(a.values) * f.value_bytes(), f.value_shift()) {
        if (r == output) return;
        offsets.assign(f.encode(a.offsets, base));
        indices.assign(f.encode(a.indices, base));
        values.assign(f.encode(a.values));
    }

    template <class T, class I>
    csr_view<T, I> view() {
        return {host.rows, host.cols, std::ssize(host.indices), offsets.as<I>(), indices.as<I>(), values.as<T>(), base};
    }
    void expect_pattern() const {
        EXPECT_TRUE(same_bytes(offsets.contents(), f.encode(host.offsets, base))) << "in the offsets";
        EXPECT_TRUE(same_bytes(indices.contents(), f.encode(host.indices, base))) << "in the indices";
    }
    void expect_all() const {
        expect_pattern();
        EXPECT_TRUE(same_bytes(values.contents(), f.encode(host.values))) << "in the values";
    }

    const compressed& host;
    format f;
    int base;
    guarded offsets, indices, values;
};

struct example {
    std::string name;
    sparse a;
};

/// Structures that between them take every path of the conversions. Rows are sorted, unless the name says otherwise.
inline std::vector<example> gallery(dice& d) {
    const std::int64_t n = quick() ? 3001 : 30001;
    std::vector<example> all = {{"0 x 0", {0, 0}},
                                {"0 x 3", {0, 3}},
                                {"3 x 0", {3, 0}},
                                {"empty", {3, 3}},
                                {"1 x 1", {1, 1, {{0, 0, {-0.0, -0.0}}}}}};
    const auto add = [&](const std::string& name, std::int64_t rows, std::int64_t cols, std::int64_t count,
                         const std::function<std::pair<std::int64_t, std::int64_t>(std::int64_t)>& place) {
        sparse a{rows, cols};
        for (std::int64_t k = 0; k < count; ++k)
            if (const auto [i, j] = place(k); j >= 0 && j < cols) a.entries.push_back({i, j, d.value()});
        if (name.starts_with("unsorted"))
            d.shuffle(a.entries);
        else
            a = merged(sorted(a), {}, false);
        all.push_back({name, a});
    };
    const auto any = [&](std::int64_t size) { return d.between(0, size - 1); };
    const auto skewed = [&](std::int64_t size) {
        return static_cast<std::int64_t>(std::pow(std::abs(d.real()), 6) * (size - 1));
    };
    const numbers stencil = {-1100, -1, 0, 1, 1100};
    add("stencil", n, n, 5 * n, [&](auto k) { return std::pair(k / 5, k / 5 + stencil[k % 5]); });
    add("unsorted band", n, n, 6 * n, [&](auto k) { return std::pair(k / 6, k / 6 + d.between(-9, 9)); });
    add("random", n, 20 * n, 6 * n, [&](auto) { return std::pair(any(n), any(20 * n)); });
    add("power law", n, n, 8 * n, [&](auto) { return std::pair(skewed(n), skewed(n)); });
    add("unsorted power law", n, n, 4 * n, [&](auto) { return std::pair(skewed(n), skewed(n)); });
    add("full column", 4 * n, 4 * n, 8 * n, [&](auto k) { return std::pair(k / 2, k % 2 ? k / 2 : 77); });
    add("tall", 4 * n, 3, 8 * n, [&](auto k) { return std::pair(k / 2, any(3)); });
    add("wide", 5, 4'200'000, 3 * n, [&](auto) { return std::pair(any(5), any(4'200'000)); });
    add("mostly empty", 30 * n, 30 * n, 300, [&](auto) { return std::pair(any(30 * n), any(30 * n)); });
    add("band with gaps", 3 * n, n, 2 * n,
        [&](auto k) { return std::pair(k / 2 + (k > n ? 2 * n : 0), k / 2 + k % 2); });
    add("dense, two whole tiles", 128, 128, 128 * 128, [&](auto k) { return std::pair(k / 128, k % 128); });
    return all;
}

/// Small and unsorted, with duplicates.
inline sparse random_structure(dice& d) {
    sparse a{d.between(1, 1 << d.between(1, 9)), d.between(1, 1 << d.between(1, 12))};
    for (std::int64_t left = d.between(0, 1 << d.between(1, 12)); left > 0; --left)
        a.entries.push_back({d.between(0, a.rows - 1), d.between(0, a.cols - 1), d.value()});
    return a;
}

/// The matrices of the data folder, but for the largest.
inline std::vector<example> real_matrices() {
    std::vector<example> all;
    for (const auto& file : std::filesystem::directory_iterator(data_folder() / "sparse")) {
        if (file.path().extension() == ".tsv" || file.file_size() > (quick() ? 40'000U : 1'000'000U)) continue;
        const io::host_csr a = io::read_sparse(file.path());
        all.push_back({file.path().filename(), {a.rows, a.cols}});
        for (std::int64_t i = 0; i < a.rows; ++i)
            for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
                all.back().a.entries.push_back({i, a.indices[k], a.value(k)});
    }
    std::ranges::sort(all, {}, &example::name);
    return all;
}

}  // namespace trivet::test
