// Incomplete factors, as tests read and judge them.
#pragma once

#include "support/systems.hpp"
#include "trivet/factor.hpp"

namespace trivet::test {

template <class T, class I>
row_maps factors_of(const context& ctx, const incomplete_factor<T, I>& f) {
    const auto view = f.factors();
    auto copy = csr_matrix<T, I>::allocate(ctx, view.rows, view.cols, view.nnz);
    ctx.copy(copy.offsets.data(), view.offsets, copy.offsets.bytes());
    if (view.nnz > 0) ctx.copy(copy.indices.data(), view.indices, copy.indices.bytes());
    if (view.nnz > 0) ctx.copy(copy.values.data(), view.values, copy.values.bytes());
    row_maps m(view.rows);
    for (const entry& e : download(copy).entries) m[e.row][e.col] = e.value;
    return m;
}

/// The largest difference, over the largest entry of its row.
inline double difference(const row_maps& found, const row_maps& expected) {
    double worst = 0;
    for (std::size_t i = 0; i < expected.size(); ++i) {
        if (found[i].size() != expected[i].size()) return HUGE_VAL;
        double largest = 0;
        for (const auto& [j, value] : expected[i]) largest = std::max(largest, std::abs(value));
        for (const auto& [j, value] : expected[i])
            if (const double gap = std::abs(found[i].at(j) - value) / largest; !(gap <= worst))
                worst = std::isnan(gap) ? HUGE_VAL : gap;
    }
    return worst;
}

/// op(M) x.
inline numbers multiply_out(const row_maps& m, factor_kind kind, const numbers& x, op operation) {
    const std::int64_t n = std::ssize(m);
    sparse l{n, n}, u{n, n};
    for (std::int64_t i = 0; i < n; ++i)
        for (const auto& [j, value] : m[i]) {
            if (j <= i) l.entries.push_back({i, j, j == i && kind == factor_kind::ilu0 ? 1 : value});
            if (kind == factor_kind::ilu0 && j >= i) u.entries.push_back({i, j, value});
            if (kind == factor_kind::ic0 && j <= i) u.entries.push_back({j, i, std::conj(value)});
        }
    return operation == op::none ? product(l, product(u, x)) : product(u, product(l, x, operation), operation);
}

}  // namespace trivet::test
