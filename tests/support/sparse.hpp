// Sparse matrices as tests build and judge them: plain vectors, in double complex whatever type is under test.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <random>
#include <vector>

#include "trivet/csr.hpp"

namespace trivet::test {

using wide = std::complex<double>;

/// `value` rounded to T; a real type takes the real part.
template <class T>
T narrow(wide value) {
    if constexpr (real_scalar<T>)
        return static_cast<T>(value.real());
    else
        return static_cast<T>(value);
}

struct entry {
    std::int64_t row, col;
    wide value;
};

/// The entries of a row keep the order that they have here, so rows may be unsorted and hold duplicates.
struct sparse {
    std::int64_t rows = 0, cols = 0;
    std::vector<entry> entries = {};
};

template <class T, class I>
csr_matrix<T, I> upload(const context& ctx, const sparse& a, int base = 0) {
    std::vector<I> offsets(a.rows + 1), indices(a.entries.size());
    std::vector<T> values(a.entries.size());
    for (const entry& e : a.entries) ++offsets[e.row + 1];
    for (std::int64_t i = 0; i < a.rows; ++i) offsets[i + 1] += offsets[i];
    std::vector<I> next = offsets;
    for (const entry& e : a.entries) {
        const I at = next[e.row]++;
        indices[at] = static_cast<I>(e.col + base);
        values[at] = narrow<T>(e.value);
    }
    for (I& offset : offsets) offset += base;
    return {a.rows, a.cols, buffer(ctx, offsets), buffer(ctx, indices), buffer(ctx, values), base};
}

template <class T, class I>
sparse download(const csr_matrix<T, I>& a) {
    const auto offsets = a.offsets.to_host(), indices = a.indices.to_host();
    const auto values = a.values.to_host();
    sparse result{a.rows, a.cols};
    for (std::int64_t i = 0; i < a.rows; ++i)
        for (std::int64_t k = offsets[i] - a.base; k < offsets[i + 1] - a.base; ++k)
            result.entries.push_back({i, indices[k] - a.base, wide(values[k])});
    return result;
}

/// Seeded randomness.
class dice {
public:
    explicit dice(std::uint64_t seed) : engine_(seed) {}

    /// From `low` to `high`, both included.
    std::int64_t between(std::int64_t low, std::int64_t high) {
        return low + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
    }
    bool one_in(std::int64_t n) { return between(1, n) == 1; }
    /// In [-1, 1).
    double real() { return static_cast<double>(engine_() >> 11) * 0x1p-52 - 1; }
    wide value() { return {real(), real()}; }

    template <class T>
    std::vector<T> vector(std::int64_t size) {
        std::vector<T> v(size);
        for (T& x : v) x = narrow<T>(value());
        return v;
    }
    template <class T>
    void shuffle(std::vector<T>& v) {
        std::shuffle(v.begin(), v.end(), engine_);
    }

private:
    std::mt19937_64 engine_;
};

}  // namespace trivet::test
