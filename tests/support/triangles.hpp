// Triangular systems of every shape, and the oracle that judges their solutions.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>
#include <string>
#include <vector>

#include "support/sparse.hpp"

namespace trivet::test {

enum class shape { diagonal, chain, band, scattered, ragged, dense, arrow, mesh, full_mesh, shuffled_mesh };
inline constexpr int shape_count = 10;

/// Seven or twenty-seven points on a grid of about n.
inline void add_mesh(sparse& a, dice& d, bool full) {
    const auto side = static_cast<std::int64_t>(std::cbrt(a.rows));
    const std::int64_t nx = d.between(side, 2 * side), ny = d.one_in(3) ? a.rows : side;
    for (std::int64_t i = 0; i < a.rows; ++i)
        for (int point = 0; point < 13; ++point) {
            const int dx = point % 3 - 1, dy = point / 3 % 3 - 1, dz = point / 9 - 1;
            const std::int64_t x = i % nx + dx, y = i / nx % ny + dy, z = i / nx / ny + dz;
            if (!full && dx * dx + dy * dy + dz * dz > 1) continue;
            if (x >= 0 && x < nx && y >= 0 && y < ny && z >= 0) a.entries.push_back({i, (z * ny + y) * nx + x, 0});
        }
}

/// A strictly lower pattern, in which entries may repeat.
inline sparse lower_pattern(shape kind, std::int64_t n, dice& d) {
    sparse a{n, n};
    if (kind >= shape::mesh) add_mesh(a, d, kind == shape::full_mesh);
    if (kind == shape::shuffled_mesh) {
        std::vector<std::int64_t> number(n);
        std::iota(number.begin(), number.end(), 0);
        d.shuffle(number);
        for (entry& e : a.entries)
            e = {std::max(number[e.row], number[e.col]), std::min(number[e.row], number[e.col]), 0};
    }
    const std::int64_t width = d.between(1, 40);
    for (std::int64_t i = 1; i < n; ++i) {
        const auto run = [&](std::int64_t length, std::int64_t one_in) {
            for (std::int64_t j = std::max<std::int64_t>(i - length, 0); j < i; ++j)
                if (d.one_in(one_in)) a.entries.push_back({i, j, 0});
        };
        const auto scatter = [&](std::int64_t count) {
            while (count-- > 0) a.entries.push_back({i, d.between(0, i - 1), 0});
        };
        if (kind == shape::chain) run(1, 1), scatter(d.one_in(50));
        if (kind == shape::band) run(width, 1);
        if (kind == shape::scattered) scatter(d.between(0, width / 4));
        if (kind == shape::ragged) run(2, 3), scatter(600 / d.between(1, 600) - 1);
        if (kind == shape::dense) i > n - 400 ? run(600, 2) : scatter(1);
        if (kind == shape::arrow) i >= n - 2 || i == n / 2 ? run(n, 1) : a.entries.push_back({i, 0, 0});
    }
    return a;
}

struct triangular_system {
    sparse a;
    uplo part = uplo::lower;
    diag diagonal = diag::stored;
    op operation = op::none;
    int base = 0;

    /// The entries of op(M).
    std::vector<entry> applied() const {
        std::vector<entry> entries;
        for (entry e : a.entries) {
            if (e.row == e.col ? diagonal == diag::unit : (e.col < e.row) != (part == uplo::lower)) continue;
            if (operation != op::none) std::swap(e.row, e.col);
            if (operation == op::conjugate_transpose) e.value = std::conj(e.value);
            entries.push_back(e);
        }
        for (std::int64_t i = 0; diagonal == diag::unit && i < a.rows; ++i) entries.push_back({i, i, 1});
        return entries;
    }
};

/// A float in [-1, 1) times a power of two, so that every type under test holds it exactly.
inline wide exact_value(dice& d, bool complex, int exponent = 0) {
    const auto part = [&] { return std::ldexp(static_cast<double>(d.between(-(1 << 20), 1 << 20)), exponent - 20); };
    return {part(), complex ? part() : 0};
}

/// New values that keep solutions near the size of b, with a stored diagonal or a unit one, transposed or not.
inline void fill_values(sparse& a, dice& d, bool complex) {
    std::vector<std::int64_t> degree(a.rows);
    for (const entry& e : a.entries) ++degree[e.row], ++degree[e.col];
    for (entry& e : a.entries)
        e.value = e.row == e.col ? 2.0 + exact_value(d, complex)
                                 : exact_value(d, complex, -std::ilogb(std::max(degree[e.row], degree[e.col])) - 1);
}

/// Random options; and at random, a second triangle to ignore, unsorted rows and repeated diagonal entries.
inline triangular_system random_system(shape kind, std::int64_t n, dice& d, bool complex) {
    triangular_system s{lower_pattern(kind, n, d), d.one_in(2) ? uplo::lower : uplo::upper,
                        d.one_in(3) ? diag::unit : diag::stored, static_cast<op>(d.between(0, 2)), d.one_in(2)};
    std::vector<entry>& entries = s.a.entries;
    const bool general = d.one_in(2), repeats = d.one_in(4), reflected = s.part == uplo::upper && d.one_in(2);
    for (std::size_t k = 0, count = entries.size(); k < count; ++k) {
        entry& e = entries[k];
        if (s.part == uplo::upper) e = reflected ? entry{n - 1 - e.row, n - 1 - e.col, 0} : entry{e.col, e.row, 0};
        if (general) entries.push_back({e.col, e.row, 0});
    }
    for (std::int64_t i = 0; i < n; ++i)
        for (auto copies = d.between(s.diagonal == diag::stored, repeats ? 3 : 1); copies > 0; --copies)
            entries.push_back({i, i, 0});
    if (d.one_in(3))
        d.shuffle(entries);
    else
        std::ranges::stable_sort(entries, {}, &entry::col);
    fill_values(s.a, d, complex);
    return s;
}

inline bool is_finite(wide z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }

/// What is wrong with `x` as the solution of op(M) x = alpha b; empty if nothing. A row must have the backward error
/// of substitution (Higham, Accuracy and Stability of Numerical Algorithms, theorem 8.5, with room for complex products
/// and a reciprocal), unless it reads something that is not finite: then its unknown must not be finite either.
inline std::string substitution_fault(const std::vector<entry>& applied, const std::vector<wide>& b,
                                      const std::vector<wide>& x, wide alpha, double epsilon) {
    struct row {
        long double re = 0, im = 0, size = 0;
        int terms = 0;
        bool spoiled = false;

        void add(wide p, wide q) {
            const long double pr = p.real(), pi = p.imag();
            re += pr * q.real() - pi * q.imag();
            im += pr * q.imag() + pi * q.real();
            size += std::sqrt(std::norm(p) * std::norm(q));
            ++terms;
        }
    };
    std::vector<row> rows(b.size());
    for (const entry& e : applied) {
        if (e.row != e.col && !(is_finite(e.value) && is_finite(x[e.col]))) rows[e.row].spoiled = true;
        if (is_finite(e.value) && is_finite(x[e.col])) rows[e.row].add(e.value, x[e.col]);
    }
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const auto fault = [&](const std::string& what) { return "row " + std::to_string(i) + " " + what; };
        const bool spoiled = rows[i].spoiled || !is_finite(b[i]);
        if (spoiled == is_finite(x[i])) return fault(spoiled ? "is finite, but reads NaN or Inf" : "is not finite");
        if (spoiled) continue;
        rows[i].add(-alpha, b[i]);
        const long double error = std::hypot(rows[i].re, rows[i].im), bound = (rows[i].terms + 6) * epsilon;
        if (error > bound * rows[i].size)
            return fault("has backward error " + std::to_string(error / rows[i].size / epsilon) + " eps");
    }
    return "";
}

}  // namespace trivet::test
