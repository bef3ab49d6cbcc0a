// csrsv and csritsv on the host, straight from their definitions.
#pragma once

#include <cmath>
#include <optional>

#include "compat/support.hpp"

namespace trivet::test {

/// What a descriptor and an operation say, in rocSPARSE's numbers counted from 0.
struct triangle_options {
    int operation = 0;
    bool upper = false, unit = false, triangular = false;
    int base = 0;
};

/// op(M) = D + N.
struct host_triangle {
    numbers diagonal;
    /// In an order in which substitution can take them.
    std::vector<entry> rest = {};
    bool forward;
    /// As zero_pivot reports them after an analysis, and after a solve.
    int structural_pivot = -1, pivot = -1;

    /// `strict` adds csritsv's rule for type triangular: the diagonal entry is at the inner end of its row.
    host_triangle(const sparse& a, triangle_options o, bool strict)
        : diagonal(a.rows, 1), forward(o.upper == (o.operation != 0)) {
        std::vector<bool> stored(a.rows), outside(a.rows);
        for (entry e : a.entries) {
            if (o.operation == 2) e.value = std::conj(e.value);
            if (e.row == e.col) {
                stored[e.row] = true;
                if (!o.unit) diagonal[e.row] = e.value;
            } else if ((e.col > e.row) != o.upper) {
                outside[e.row] = true;
            } else {
                rest.push_back(o.operation == 0 ? e : entry{e.col, e.row, e.value});
            }
        }
        std::ranges::stable_sort(rest, {}, [&](const entry& e) { return forward ? e.row : -e.row; });
        for (int i = static_cast<int>(a.rows) - 1; i >= 0 && !o.unit; --i) {
            if (!stored[i] || (strict && o.triangular && outside[i])) pivot = structural_pivot = i + o.base;
            if (diagonal[i] == 0.0) pivot = i + o.base, diagonal[i] = 1;
        }
    }

    numbers substitute(wide alpha, const numbers& x) const {
        numbers y(x.size());
        auto next = rest.begin();
        for (std::size_t step = 0; step < x.size(); ++step) {
            const std::int64_t i = forward ? step : x.size() - 1 - step;
            wide sum = alpha * x[i];
            for (; next != rest.end() && next->row == i; ++next) sum -= next->value * y[next->col];
            y[i] = sum / diagonal[i];
        }
        return y;
    }

    /// Jacobi steps from zero, rounding every product and sum to `p`. Nothing unless they converge.
    std::optional<numbers> iterate(precision p, wide alpha, const numbers& x, double tol, int limit,
                                   int free_sweeps) const {
        numbers y(x.size()), r(x.size());
        for (int k = 0; k < limit * (free_sweeps + 1); ++k) {
            for (std::size_t i = 0; i < x.size(); ++i)
                r[i] = p.round(p.round(alpha * x[i]) - p.round(diagonal[i] * y[i]));
            for (const entry& e : rest) r[e.row] = p.round(r[e.row] - p.round(e.value * y[e.col]));
            const bool tested = k % (free_sweeps + 1) == free_sweeps;
            if (tested && std::ranges::all_of(r, [&](wide z) { return std::norm(z) <= tol * tol; })) return y;
            for (std::size_t i = 0; i < x.size(); ++i) y[i] = p.round(y[i] + r[i] / diagonal[i]);
        }
        return {};
    }
};

/// rocSPARSE's own comparison, on real and imaginary parts separately.
inline testing::AssertionResult near(precision p, const numbers& expected, const numbers& found, double tol) {
    const auto close = [&](double a, double b) {
        return std::abs(a - b) <= 4 * std::max(tol * std::abs(a), 10 * p.eps());
    };
    for (std::size_t i = 0; i < expected.size(); ++i)
        if (!close(expected[i].real(), found.at(i).real()) || !close(expected[i].imag(), found[i].imag()))
            return testing::AssertionFailure() << "element " << i << " is " << found[i] << ", not " << expected[i]
                                               << ", off by " << std::abs(found[i] - expected[i]);
    return testing::AssertionSuccess();
}

}  // namespace trivet::test
