// Square matrices for the solvers' tests, and the plain arithmetic that judges them.
#pragma once

#include <map>

#include "io/generate.hpp"
#include "io/read.hpp"
#include "support/backends.hpp"
#include "support/sparse.hpp"

namespace trivet::test {

using numbers = std::vector<wide>;

inline sparse from_rows(const std::vector<std::vector<double>>& rows) {
    sparse a{std::ssize(rows), std::ssize(rows)};
    for (std::int64_t i = 0; i < a.rows; ++i)
        for (std::int64_t j = 0; j < a.cols; ++j)
            if (rows[i][j] != 0) a.entries.push_back({i, j, rows[i][j]});
    return a;
}

inline sparse banded(std::int64_t n, double below, double diagonal, double above) {
    sparse a{n, n};
    for (std::int64_t i = 0; i < n; ++i) {
        if (i > 0 && below != 0) a.entries.push_back({i, i - 1, below});
        a.entries.push_back({i, i, diagonal});
        if (i + 1 < n && above != 0) a.entries.push_back({i, i + 1, above});
    }
    return a;
}

/// A generated problem, or a file of the real set.
inline sparse named(const std::string& name) {
    const auto generated = io::generate_system(name);
    return download(
        io::upload<wide>(context::cpu(), generated ? *generated : io::read_sparse(data_folder() / "sparse" / name)));
}

inline sparse times(sparse a, wide factor) {
    for (entry& e : a.entries) e.value *= factor;
    return a;
}

/// Diagonally dominant, with rows in any order, some duplicates and, now and then, a full row and column.
inline sparse random_system(dice& d, std::int64_t n, int per_row, bool hermitian, bool is_complex) {
    sparse a{n, n};
    std::vector<double> sums(n, 0.5);
    const auto add = [&](std::int64_t i, std::int64_t j) {
        if (i == j) return;
        const wide value(static_cast<float>(d.real()), is_complex ? static_cast<float>(d.real()) : 0);
        a.entries.push_back({i, j, value});
        if (hermitian) a.entries.push_back({j, i, std::conj(value)});
        sums[i] += std::abs(value), sums[j] += std::abs(value);
    };
    for (std::int64_t k = 0; k < n * per_row; ++k) add(d.between(0, n - 1), d.between(0, n - 1));
    if (n > 0 && d.one_in(3))
        for (std::int64_t hub = d.between(0, n - 1), j = 0; j < n; ++j) add(hub, j);
    for (std::int64_t i = 0; i < n; ++i)
        a.entries.push_back({i, i, std::ceil(sums[i]) * (hermitian || !d.one_in(3) ? 1 : -1)});
    d.shuffle(a.entries);
    return a;
}

inline numbers product(const sparse& a, const numbers& x, op operation = op::none) {
    numbers y(operation == op::none ? a.rows : a.cols);
    for (const entry& e : a.entries)
        if (operation == op::none)
            y[e.row] += e.value * x[e.col];
        else
            y[e.col] += (operation == op::transpose ? e.value : std::conj(e.value)) * x[e.row];
    return y;
}

/// The 2-norm of a - b, where `b` may be empty.
inline double distance(const numbers& a, const numbers& b = {}) {
    long double sum = 0;
    for (std::size_t i = 0; i < a.size(); ++i)
        sum += std::norm(std::complex<long double>(b.empty() ? a[i] : a[i] - b[i]));
    return static_cast<double>(std::sqrt(sum));
}

template <class T>
buffer<T> put(const context& ctx, const numbers& v) {
    std::vector<T> narrowed(v.size());
    std::ranges::transform(v, narrowed.begin(), narrow<T>);
    return buffer(ctx, narrowed);
}

template <class T>
numbers get(const context& ctx, const T* data, std::int64_t size) {
    std::vector<T> host(size);
    if (size > 0) ctx.copy(host.data(), data, size * sizeof(T));
    ctx.synchronize();
    return {host.begin(), host.end()};
}

template <class T>
numbers get(const buffer<T>& v) {
    return get(v.context(), v.data(), v.size());
}

/// Random numbers that every type holds exactly.
inline numbers random_numbers(dice& d, std::int64_t n, bool is_complex) {
    numbers v(n);
    for (wide& z : v) z = {static_cast<float>(d.real()), is_complex ? static_cast<float>(d.real()) : 0};
    return v;
}

using row_maps = std::vector<std::map<std::int64_t, wide>>;

/// The textbooks' ILU(0), or their IC(0), which leaves the upper triangle alone.
inline row_maps reference_factors(const sparse& a, bool cholesky) {
    row_maps m(a.rows);
    for (const entry& e : a.entries) m[e.row][e.col] += e.value;
    for (std::int64_t i = 0; i < a.rows; ++i)
        for (auto& [k, value] : m[i]) {
            if (k > i || (k == i && !cholesky)) break;
            if (cholesky)
                for (const auto& [j, other] : m[k])
                    if (j < k && m[i].contains(j)) value -= m[i][j] * std::conj(other);
            value = k == i ? std::sqrt(std::abs(value.real())) : value / m[k].at(k);
            if (!cholesky)
                for (const auto& [j, above] : m[k])
                    if (j > k && m[i].contains(j)) m[i][j] -= value * above;
        }
    return m;
}

}  // namespace trivet::test
