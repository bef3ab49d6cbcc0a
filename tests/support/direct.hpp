// Matrices of every kind that a direct solver meets, and what dense LAPACK says of them.
#pragma once

#include <numeric>

#include "runtime/blas.hpp"
#include "support/meshes.hpp"
#include "trivet/factorize.hpp"

namespace trivet::test {

/// Column-major.
inline numbers dense(const sparse& a) {
    numbers m(a.rows * a.cols);
    for (const entry& e : a.entries) m[e.row + e.col * a.rows] += e.value;
    return m;
}

inline double one_norm(const numbers& m, std::int64_t n) {
    std::vector<double> sums(n);
    for (std::int64_t k = 0; k < n * n; ++k) sums[k / n] += std::abs(m[k]);
    return std::ranges::max(sums);
}

struct dense_facts {
    wide sign = 1;
    double log_modulus = 0, rcond = 0;
    /// Column-major.
    numbers inverse;

    explicit dense_facts(const sparse& a) {
        numbers m = dense(a), work(a.rows);
        const double norm = one_norm(m, a.rows);
        lapack_int n = a.rows, info = 0;
        std::vector<lapack_int> pivots(n);
        LAPACK_zgetrf(&n, &n, m.data(), &n, pivots.data(), &info);
        if (info != 0) return;
        for (int i = 0; i < n; ++i) {
            const wide pivot = m[i + i * n];
            sign *= pivot / std::abs(pivot) * (pivots[i] == i + 1 ? 1.0 : -1.0);
            log_modulus += std::log(std::abs(pivot));
        }
        LAPACK_zgetri(&n, m.data(), &n, pivots.data(), work.data(), &n, &info);
        rcond = 1 / norm / one_norm(m, n);
        inverse = std::move(m);
    }
};

/// Eigenvalues within `zero` of the largest's size count as zero.
inline matrix_inertia dense_inertia(const sparse& a, double zero = 0) {
    numbers m = dense(a), work(34 * a.rows);
    lapack_int n = a.rows, room = work.size(), info = 0;
    std::vector<double> values(n), real_work(3 * n);
    LAPACK_zheev("N", "L", &n, m.data(), &n, values.data(), work.data(), &room, real_work.data(), &info);
    const double least = zero * std::max(-values.front(), values.back());
    matrix_inertia signs;
    for (const double value : values) ++(value > least ? signs.positive : value < -least ? signs.negative : signs.zero);
    return signs;
}

/// Oettli and Prager's measure.
inline double componentwise_error(const sparse& a, const numbers& x, const numbers& b, op operation = op::none) {
    const numbers ax = product(a, x, operation);
    std::vector<double> terms(b.size());
    for (const entry& e : a.entries)
        terms[operation == op::none ? e.row : e.col] += std::abs(e.value * x[operation == op::none ? e.col : e.row]);
    double worst = 0;
    for (std::size_t i = 0; i < b.size(); ++i) {
        const double error = b[i] == ax[i] ? 0 : std::abs(b[i] - ax[i]) / (terms[i] + std::abs(b[i]));
        worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
    }
    return worst;
}

/// The most that `factorization::solve` may leave by default.
template <class T>
inline const double solved = (sizeof(real_of<T>) == 4 ? 1e-5 : 1e-12);

enum class family {
    definite,
    indefinite,
    saddle_point,
    zero_diagonal,
    complex_symmetric,
    unsymmetric_values,
    unsymmetric_pattern,
    badly_scaled,
    permuted_triangle,
    count
};
inline bool is_hermitian(family kind) { return kind < family::complex_symmetric; }

/// Every type holds the entries exactly, and their sums where they repeat. Rows are in any order.
class matrix_maker {
public:
    matrix_maker(dice& d, bool is_complex) : d_(d), is_complex_(is_complex) {}

    /// One whose condition leaves single precision some digits, but for its scales.
    sparse regular(family kind, std::int64_t n, int per_row) {
        sparse a;
        for (int tries = 0; tries == 0 || dense_facts(a).rcond < 1e-3 / n; ++tries)
            a = any(kind, n + tries / 20, per_row);
        if (kind != family::badly_scaled) return a;
        std::vector<int> rows(a.rows), columns(a.rows);
        for (auto* exponents : {&rows, &columns})
            for (int& exponent : *exponents) exponent = d_.between(-20, 20);
        for (entry& e : a.entries) e.value *= std::ldexp(1.0, rows[e.row] + columns[e.col]);
        return a;
    }

    sparse any(family kind, std::int64_t n, int per_row) {
        a_ = {n, n}, kind_ = kind;
        const std::int64_t primal = kind == family::saddle_point ? n - n / 3 : n;
        const std::vector<std::int64_t> place = permutation(n);
        for (std::int64_t k = 0; k < n * per_row; ++k)
            if (const std::int64_t i = d_.between(0, n - 1), j = d_.between(0, primal - 1); i > j) couple(i, j);
        std::vector<double> sums(n, 1);
        for (const entry& e : a_.entries) sums[e.row] += std::abs(e.value);
        for (std::int64_t i = 0; i < n; ++i)
            if (i >= primal)
                couple(i, i - primal);
            else if (kind == family::zero_diagonal && n > 1)
                couple(i, (i + 1) % n);
            else if (kind == family::definite || kind == family::saddle_point || kind == family::permuted_triangle)
                a_.entries.push_back({i, i, std::ceil(sums[i])});
            else
                a_.entries.push_back({i, i, is_hermitian(kind) ? value().real() : value()});
        const std::vector<std::int64_t> row_place = kind <= family::unsymmetric_values ? place : permutation(n);
        for (entry& e : a_.entries) e = {row_place[e.row], place[e.col], e.value};
        d_.shuffle(a_.entries);
        return a_;
    }

    std::vector<std::int64_t> permutation(std::int64_t n) {
        std::vector<std::int64_t> place(n);
        std::iota(place.begin(), place.end(), 0);
        d_.shuffle(place);
        return place;
    }

private:
    wide value() {
        const auto part = [&] { return static_cast<double>(2 * d_.between(-512, 511) + 1) / 1024; };
        return {part(), is_complex_ ? part() : 0};
    }
    void couple(std::int64_t i, std::int64_t j) {
        const wide below = value();
        a_.entries.push_back({i, j, below});
        if (kind_ <= family::unsymmetric_values)
            a_.entries.push_back({j, i,
                                  is_hermitian(kind_)                  ? std::conj(below)
                                  : kind_ == family::complex_symmetric ? below
                                                                       : value()});
        else if (const std::int64_t other = d_.between(0, a_.rows - 1); kind_ != family::permuted_triangle)
            a_.entries.push_back({j, other, value()});
    }

    dice& d_;
    bool is_complex_;
    sparse a_;
    family kind_ = family::definite;
};

inline constexpr std::array operations{op::none, op::transpose, op::conjugate_transpose};

/// Calls body(family, matrix, turn) for so many of each family: tiny ones, sparse ones, and nearly full ones.
inline void for_each_matrix(bool is_complex, int each, const std::function<void(family, const sparse&, int)>& body) {
    constexpr int families = static_cast<int>(family::count);
    for (int turn = 0; turn < families * (quick() ? 1 : each); ++turn) {
        SCOPED_TRACE(testing::Message() << "turn " << turn << ", family " << turn % families);
        dice d(turn);
        const auto which = static_cast<family>(turn % families);
        const std::int64_t n = turn / families % 3 == 1 ? d.between(1, 9) : d.between(10, 90);
        body(which, matrix_maker(d, is_complex).regular(which, n, d.one_in(4) ? 20 : 4), turn);
    }
}

/// Three cliques that overlap in a fourth, so that fronts of several tiles have children of several tiles.
inline sparse cliques(dice& d, std::int64_t own, std::int64_t shared, family which, bool is_complex) {
    sparse a{3 * own + shared, 3 * own + shared};
    const auto value = [&] { return random_numbers(d, 1, is_complex)[0]; };
    for (std::int64_t i = 0; i < a.rows; ++i) {
        const bool negative = which != family::definite && d.one_in(3);
        a.entries.push_back({i, i, std::ceil(3 * std::sqrt(a.rows)) * (negative ? -1 : 1)});
        for (std::int64_t j = 0; j < i; ++j) {
            if (i < 3 * own ? i / own != j / own : j < 3 * own && i % 3 == j / own) continue;
            const wide below = value();
            a.entries.push_back({i, j, below});
            a.entries.push_back({j, i,
                                 is_hermitian(which)                  ? std::conj(below)
                                 : which == family::complex_symmetric ? below
                                                                      : value()});
        }
    }
    return a;
}

/// With so many rows and columns repeated, which makes its rank fall short by as much.
inline sparse with_repeats(sparse a, std::int64_t repeats) {
    const std::int64_t n = a.rows;
    for (const bool rows : {true, false})
        for (entry e : std::vector(a.entries))
            if (std::int64_t& line = rows ? e.row : e.col; line < repeats)
                line += n, e.value *= 2, a.entries.push_back(e);
    a.rows = a.cols = n + repeats;
    return a;
}

template <class T>
factorization<T> factors_of(const context& ctx, const sparse& a, const factorize_options& options = {}) {
    return {ctx, upload<T, std::int32_t>(ctx, a).cview(), options};
}

/// In place.
template <class T>
numbers solution(const context& ctx, factorization<T>& f, const numbers& b, op operation = op::none) {
    buffer<T> x = put<T>(ctx, b);
    f.solve(x.cview(), x.view(), operation);
    return get(x);
}

/// The componentwise backward error for a random b.
template <class T>
double error_of(const context& ctx, factorization<T>& f, const sparse& a, op operation = op::none) {
    dice d(a.rows);
    const numbers b = random_numbers(d, a.rows, !real_scalar<T>);
    return componentwise_error(a, solution(ctx, f, b, operation), b, operation);
}

}  // namespace trivet::test
