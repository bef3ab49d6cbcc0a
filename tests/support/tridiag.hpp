// Tridiagonal matrices that are hard in known ways, and oracles for their eigenpairs.
#pragma once

#include <cblas.h>
#include <lapack.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "io/host_matrix.hpp"

namespace trivet::test {

using tridiagonal = io::host_tridiagonal;

/// From the entry of each row, and the one between it and the next.
template <class Diagonal, class OffDiagonal>
tridiagonal tridiagonal_of(int n, Diagonal d, OffDiagonal e) {
    tridiagonal t;
    for (int i = 0; i < n; ++i) t.diagonal.push_back(d(i));
    for (int i = 0; i + 1 < n; ++i) t.off_diagonal.push_back(e(i));
    return t;
}

inline tridiagonal constant_diagonals(int n, double d, double e) {
    return tridiagonal_of(
        n, [&](int) { return d; }, [&](int) { return e; });
}

/// Copies of Wilkinson's matrix of order 2 half + 1, joined by `glue`.
inline tridiagonal glued_wilkinson(int half, int copies, double glue) {
    const int size = 2 * half + 1;
    return tridiagonal_of(
        size * copies, [&](int i) { return std::abs(i % size - half); },
        [&](int i) { return (i + 1) % size == 0 ? glue : 1; });
}

/// Its eigenvalues are 1 - n, 3 - n, ..., n - 1.
inline tridiagonal clement(int n) {
    return tridiagonal_of(
        n, [](int) { return 0; }, [&](int i) { return std::sqrt((i + 1.0) * (n - 1 - i)); });
}

inline double uniform(std::mt19937& random, double low = -1, double high = 1) {
    return low + (high - low) * std::ldexp(random(), -32);
}

/// A matrix with these eigenvalues, to rounding: a random reflection of their diagonal matrix, reduced by LAPACK.
inline tridiagonal with_spectrum(const std::vector<double>& values, std::mt19937& random) {
    const int n = static_cast<int>(values.size()), room = 64 * n;
    std::vector<double> v(n), a(n * n), tau(n), work(room);
    double squares = 0, quotient = 0;
    for (int i = 0; i < n; ++i) v[i] = uniform(random), squares += v[i] * v[i], quotient += values[i] * v[i] * v[i];
    for (int j = 0; j < n; ++j)
        for (int i = j; i < n; ++i)
            a[i + j * n] =
                (i == j) * values[i] + (4 * quotient / squares - 2 * (values[i] + values[j])) * v[i] * v[j] / squares;
    tridiagonal t{std::vector<double>(n), std::vector<double>(n - 1)};
    int info = 0;
    LAPACK_dsytrd("L", &n, a.data(), &n, t.diagonal.data(), t.off_diagonal.data(), tau.data(), work.data(), &room,
                  &info);
    return t;
}

inline constexpr int family_count = 9;

/// A seeded matrix of order about n, with entries that a float can hold.
inline tridiagonal from_family(int family, int n, std::mt19937& random) {
    const auto any = [&](int = 0) { return uniform(random); };
    const auto tiny = [&](double least, double most) { return std::pow(10, -uniform(random, least, most)); };
    const auto pick = [&](int count) { return static_cast<int>(random() % count); };
    switch (family) {
        case 0: {
            const int half = pick(std::min(n / 2, 30) + 1);
            return glued_wilkinson(half, std::max(n / (2 * half + 1), 1), tiny(-4, 17));
        }
        case 1: {  // graded, from the top, the bottom or the middle
            const double decades = uniform(random, 1, 36) / n, peak = pick(3) * n / 2.0;
            const auto grade = [&](int i) { return any() * std::pow(10, -decades * std::abs(i - peak)); };
            return tridiagonal_of(n, grade, grade);
        }
        case 2:
            return clement(n);
        case 3: {  // a few clusters, each a chain of equal gaps from far below rounding to well above it
            std::vector<double> values;
            while (std::ssize(values) < n) {
                const double centre = pick(4) == 0 ? 0 : any(), gap = tiny(7, 18);
                for (int k = 1 + pick(n); k > 0 && std::ssize(values) < n; --k) values.push_back(centre + k * gap);
            }
            return with_spectrum(values, random);
        }
        case 4: {  // one cluster whose vectors all spread over the whole matrix
            return constant_diagonals(n, 1, tiny(5, 16));
        }
        case 5: {  // entries of every size
            const auto wild = [&](int) { return any() * tiny(0, 30); };
            return tridiagonal_of(n, wild, wild);
        }
        case 6:  // a zero diagonal, which never splits
            return tridiagonal_of(
                n, [](int) { return 0; }, [&](int) { return pick(3) == 0 ? tiny(0, 25) : 1; });
        case 7:  // small whole numbers: exact ties, zero pivots and splits
            return tridiagonal_of(
                n, [&](int) { return pick(3) - 1; }, [&](int) { return pick(5) - 2; });
        default:
            return tridiagonal_of(n, any, any);
    }
}

inline long double one_norm(const tridiagonal& t) {
    long double norm = 0;
    for (std::int64_t i = 0; i < t.order(); ++i) {
        long double sum = std::abs(t.diagonal[i]);
        if (i > 0) sum += std::abs(t.off_diagonal[i - 1]);
        if (i + 1 < t.order()) sum += std::abs(t.off_diagonal[i]);
        norm = std::max(norm, sum);
    }
    return norm;
}

/// All eigenvalues, ascending, by LAPACK's QR iteration.
inline std::vector<double> reference_values(tridiagonal t) {
    const int n = static_cast<int>(t.order());
    int info = 0;
    LAPACK_dsterf(&n, t.diagonal.data(), t.off_diagonal.data(), &info);
    return info == 0 ? t.diagonal : std::vector<double>(n, NAN);
}

/// The larger of the two, or NaN if either is.
inline double worse(double a, double b) { return a >= b || a != a ? a : b; }

/// The largest |T z - w z|_2 / (n |T|_1), for vectors packed column after column.
inline double residual_of(const tridiagonal& t, const std::vector<double>& w, const std::vector<double>& z) {
    const std::int64_t n = t.order();
    const long double scale = n * one_norm(t);
    double worst = 0;
    for (std::size_t j = 0; j < w.size(); ++j) {
        const double *x = z.data() + j * n, *d = t.diagonal.data(), *e = t.off_diagonal.data();
        long double sum = 0;
        for (std::int64_t i = 0; i < n; ++i) {
            long double r = (static_cast<long double>(d[i]) - w[j]) * x[i];
            if (i > 0) r += static_cast<long double>(e[i - 1]) * x[i - 1];
            if (i + 1 < n) r += static_cast<long double>(e[i]) * x[i + 1];
            sum += r * r;
        }
        if (sum != 0) worst = worse(worst, static_cast<double>(std::sqrt(sum) / scale));
    }
    return worst;
}

/// The largest entry of |Z^T Z - I| / n.
inline double orthogonality_of(std::int64_t n, const std::vector<double>& z) {
    if (z.empty()) return 0;
    const std::int64_t k = std::ssize(z) / n;
    std::vector<double> gram(k * k);
    cblas_dsyrk(CblasColMajor, CblasUpper, CblasTrans, k, n, 1, z.data(), n, 0, gram.data(), k);
    double worst = 0;
    for (std::int64_t j = 0; j < k; ++j)
        for (std::int64_t i = 0; i <= j; ++i) worst = worse(worst, std::abs(gram[i + j * k] - (i == j)));
    return worst / static_cast<double>(n);
}

}  // namespace trivet::test
