// Seeded systems on which a small residual says little of the error, and LAPACK's solutions of them.
#pragma once

#include <optional>

#include "runtime/blas.hpp"
#include "support/meshes.hpp"

namespace trivet::test {

inline void add_to_diagonal(sparse& a, const std::function<double(std::int64_t)>& value) {
    for (std::int64_t i = 0; i < a.rows; ++i) a.entries.push_back({i, i, value(i)});
}

/// Adds stiffness c c^T.
inline void add_tie(sparse& a, double stiffness, const std::vector<std::pair<std::int64_t, double>>& c) {
    for (const auto& [i, u] : c)
        for (const auto& [j, v] : c) a.entries.push_back({i, j, stiffness * u * v});
}

inline sparse beside(sparse a, const sparse& b) {
    for (const entry& e : b.entries) a.entries.push_back({a.rows + e.row, a.rows + e.col, e.value});
    a.cols = a.rows += b.rows;
    return a;
}

/// The entries that T stores, without duplicates.
template <class T>
sparse as_stored(const sparse& a) {
    std::map<std::pair<std::int64_t, std::int64_t>, wide> sums;
    for (const entry& e : a.entries) sums[{e.row, e.col}] += e.value;
    sparse stored{a.rows, a.cols};
    for (const auto& [place, value] : sums) stored.entries.push_back({place.first, place.second, narrow<T>(value)});
    return stored;
}

/// LAPACK's solution of a real system, refined with residuals in long double. Empty unless it was right to 1e-6 before
/// that, for b and for a b with no structure, which a singular matrix fails.
inline std::optional<numbers> lapack_solution(const sparse& a, const numbers& b) {
    const int n = static_cast<int>(a.rows), one = 1;
    std::vector<double> factors(a.rows * a.rows);
    std::vector<int> pivots(n);
    for (const entry& e : a.entries) factors[e.col * n + e.row] += e.value.real();
    int info = 0;
    LAPACK_dgetrf(&n, &n, factors.data(), &n, pivots.data(), &info);
    const auto solution = [&](const numbers& side, double accuracy) -> std::optional<numbers> {
        std::vector<long double> x(n);
        numbers first;
        for (int step = 0; step < 4; ++step) {
            std::vector<long double> r(n);
            for (int i = 0; i < n; ++i) r[i] = side[i].real();
            for (const entry& e : a.entries) r[e.row] -= e.value.real() * x[e.col];
            std::vector<double> d(r.begin(), r.end());
            LAPACK_dgetrs("N", &n, &one, factors.data(), &n, pivots.data(), d.data(), &n, &info);
            for (int i = 0; i < n; ++i) x[i] += d[i];
            if (step == 0) first.assign(d.begin(), d.end());
        }
        const numbers refined(x.begin(), x.end());
        const double size = distance(refined);
        if (!(size > 0 && size < 1e30 && distance(first, refined) <= accuracy * size)) return {};
        return refined;
    };
    dice d(0);
    if (info != 0 || !solution(random_numbers(d, n, false), 1e-2)) return {};
    return solution(b, 1e-6);
}

struct hard_system {
    static constexpr std::array kinds{
        "ties",        "constraints",   "inclusions",  "stiff bars", "scaled rows",  "scaled columns", "scaled both",
        "weakly held", "weakly joined", "nearly null", "indefinite", "saddle point", "penalised rows", "random rates"};
    const char* kind;
    sparse a;
    numbers b;

    explicit hard_system(unsigned seed) : kind(kinds[seed % kinds.size()]), d_(seed) {
        make(kind);
        const std::int64_t side = d_.between(0, 4);
        b = side % 2 ? numbers(a.rows, side == 1 ? 0.01 : 1) : random_numbers(d_, a.rows, false);
        for (std::int64_t i = 0; i < a.rows && side == 4; ++i) b[i] = i % 2 ? 1.3 : -0.7;
        if (side >= 2) b = product(a, b);
        for (const auto& [i, load] : loads_) b[i] += side < 2 ? load : 0;
    }

private:
    void make(std::string_view what) {
        a = mesh(what == "weakly held" || what == "penalised rows");
        const std::int64_t n = a.rows;
        const auto node = [&] { return d_.between(0, n - 1); };
        if (what == "ties" || what == "constraints") {
            for (std::int64_t k = d_.one_in(2) ? 1 : d_.between(1, n / 3 + 1); k > 0; --k) {
                std::vector<std::pair<std::int64_t, double>> c{{node(), 1}, {node(), what == "ties" ? -1 : d_.real()}};
                if (what == "constraints") c.emplace_back(node(), -0.5);
                add_tie(a, contrast_, c);
                const double gap = d_.real();
                for (const auto& [i, u] : c) loads_.emplace_back(i, contrast_ * gap * u);
            }
        } else if (what == "inclusions") {
            const std::int64_t side = d_.between(6, 14), width = d_.between(2, 4);
            const double inside = d_.one_in(4) ? 1 / contrast_ : contrast_;
            const auto k = [&](point p) { return p[0] / width % 2 == 1 && p[1] / width % 2 == 1 ? inside : 1; };
            a = fluxes({side, side, 1}, [&](point from, point to) { return std::min(k(from), k(to)); });
        } else if (what == "stiff bars") {
            a = truss({3, 3, d_.between(2, 5)}).a;
            const std::int64_t first = 3 * d_.between(0, a.rows / 3 - 5);
            for (const std::int64_t other : {first + 3, first + 9, first + 12}) {
                const double u = d_.real(), v = d_.real();
                add_tie(a, contrast_, {{first, u}, {first + 1, v}, {other, -u}, {other + 1, -v}});
            }
        } else if (what.starts_with("scaled")) {
            std::vector<double> units(n);
            for (double& unit : units) unit = std::pow(contrast_, 0.6 * d_.real());
            for (entry& e : a.entries)
                e.value *= (what == "scaled columns" ? 1 : units[e.row]) * (what == "scaled rows" ? 1 : units[e.col]);
        } else if (what == "weakly held") {
            const bool everywhere = d_.one_in(2);
            add_to_diagonal(a, [&](std::int64_t i) { return everywhere || i == 0 ? 1 / contrast_ : 0; });
        } else if (what == "weakly joined") {
            a = beside(a, mesh(true));
            add_tie(a, 1 / contrast_, {{0, 1}, {a.rows - 1, -1}});
        } else if (what == "nearly null" || what == "indefinite") {
            double eigenvalue = 0;
            for (const std::int64_t side : size_) {
                const auto wave = static_cast<double>(what == "indefinite" ? d_.between(1, side) : 1);
                if (side > 1) eigenvalue += 2 - 2 * std::cos(M_PI * wave / static_cast<double>(side + 1));
            }
            add_to_diagonal(a, [&](std::int64_t /*row*/) { return 1 / contrast_ - eigenvalue; });
        } else if (what == "saddle point") {
            const double corner = d_.one_in(2) ? -1 / contrast_ : 0;
            for (std::int64_t k = 0; k <= n / 4; ++k, a.cols = ++a.rows) {
                for (const auto& [j, value] : {std::pair{k, 1.0}, {node(), d_.real()}})
                    a.entries.insert(a.entries.end(), {{a.rows, j, value}, {j, a.rows, value}});
                a.entries.push_back({a.rows, a.rows, corner});
            }
        } else if (what == "penalised rows") {
            const double penalty = std::pow(contrast_, 2 + d_.real());
            add_to_diagonal(a, [&](std::int64_t i) {
                if (i > 0 && !d_.one_in(10)) return 0.0;
                loads_.emplace_back(i, penalty * d_.real());
                return penalty;
            });
        } else {
            for (entry& e : a.entries) e.value *= e.row == e.col ? 0 : std::pow(30, d_.real());
            const numbers sums = product(a, numbers(n, 1));
            add_to_diagonal(a, [&](std::int64_t i) { return d_.one_in(20) + (i == 0) / contrast_ - sums[i].real(); });
        }
    }
    sparse mesh(bool free) {
        const std::int64_t dimensions = d_.between(1, 3), longest = std::array{150, 14, 5}[dimensions - 1];
        for (int axis = 0; axis < 3; ++axis) size_[axis] = axis < dimensions ? d_.between(3, longest) : 1;
        return grid(size_[0], size_[1], size_[2], free);
    }

    dice d_;
    /// From 1e2 to 1e10.
    double contrast_ = std::pow(10, 6 + 4 * d_.real());
    point size_{};
    /// What the stiff parts add to b.
    std::vector<std::pair<std::int64_t, double>> loads_;
};

}  // namespace trivet::test
