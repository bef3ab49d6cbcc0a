// spgemm: the two products of a Galerkin matrix P^T (A P), where P is a smoothed aggregation's.
#include "trivet/spgemm.hpp"

#include <fmt/core.h>

#include <numeric>

#include "spgemm.hpp"
#include "trivet/csr2csc.hpp"

namespace trivet::bench {
namespace {

using std::int64_t;

/// Greedy: a row whose neighbours are all free takes them, and the rows left over join a neighbour that was so taken.
io::host_csr aggregates_of(const io::host_csr& a) {
    io::host_csr t;
    t.rows = a.rows;
    t.offsets.resize(a.rows + 1);
    std::iota(t.offsets.begin(), t.offsets.end(), 0);
    t.indices.assign(a.rows, -1);
    t.real.assign(a.rows, 1);
    std::vector<bool> joined(a.rows);
    for (const bool joins : {false, true})
        for (int64_t i = 0; i < a.rows; ++i) {
            if (t.indices[i] >= 0) continue;
            const auto row = std::span(a.indices).subspan(a.offsets[i], a.offsets[i + 1] - a.offsets[i]);
            const auto taken = std::ranges::find_if(row, [&](int64_t j) { return t.indices[j] >= 0 && !joined[j]; });
            if (taken == row.end()) {
                for (const int64_t j : row) t.indices[j] = t.cols;
                t.indices[i] = t.cols++;
            } else if (joins) {
                t.indices[i] = t.indices[*taken];
                joined[i] = true;
            }
        }
    return t;
}

template <class T, class I>
any_csr describe(types type, csr_matrix<T, I>& m) {
    return {type, m.rows, m.cols, m.nnz(), m.offsets.data(), m.indices.data(), m.values.data()};
}

/// M x or, as a bound on its rounding errors, |M| x, on the host.
template <class T, class I>
std::vector<std::complex<double>> times(session& s, const any_csr& m, const std::vector<std::complex<double>>& x,
                                        bool moduli) {
    const auto fetch = [&]<class E>(const E* from, int64_t count) {
        const auto* host = static_cast<const E*>(s.on_host(from, count * sizeof(E)));
        return std::vector<E>(host, host + count);
    };
    const auto a = m.as<T, I>();
    const auto offsets = fetch(a.offsets, a.rows + 1), indices = fetch(a.indices, a.nnz);
    const auto* values = static_cast<const T*>(s.on_host(a.values, a.nnz * sizeof(T)));
    std::vector<std::complex<double>> y(a.rows);
#pragma omp parallel for
    for (int64_t i = 0; i < a.rows; ++i)
        for (int64_t k = offsets[i]; k < offsets[i + 1]; ++k)
            y[i] += (moduli ? std::abs(values[k]) : std::complex<double>(values[k])) * x[indices[k]];
    return y;
}

template <class T, class I>
void compare(session& s, const workload& w, const std::string& variant, const any_csr& a, const any_csr& b) {
    if (!s.wants(variant)) return;
    std::vector<std::complex<double>> x(b.cols);
    for (int64_t j = 0; j < b.cols; ++j) x[j] = 1 + static_cast<double>(j * 7919 % 1009) / 1009;
    const auto expected = times<T, I>(s, a, times<T, I>(s, b, x, false), false);
    const auto bound = times<T, I>(s, a, times<T, I>(s, b, x, true), true);
    any_csr result{};
    std::optional<csr_matrix<T, I>> c;
    const auto fault = [&]() -> std::string {
        if (result.rows != a.rows) return "there is no result";
        const auto found = times<T, I>(s, result, x, false);
        for (int64_t i = 0; i < a.rows; ++i)
            if (!(std::abs(found[i] - expected[i]) <= 1000 * a.type.epsilon() * bound[i].real()))
                return fmt::format("row {} is wrong", i);
        return "";
    };
    s.compare({"spgemm", variant, w.name(), w.set(), a.type}, spgemm_problem{a, b, &result},
              {[&] { result = {}; }, fault},
              {.run = [&] { result = describe(a.type, c.emplace(spgemm(s.ctx(), a.as<T, I>(), b.as<T, I>()))); },
               .reset = [&] { c.reset(); }});
}

void measure(session& s, workload& w) {
    const types type = s.types_for(w);
    const uploaded_csr a(s.ctx(), w.system(), type), t(s.ctx(), aggregates_of(w.system()), type);
    type.with_scalar_and_index([&]<class T, class I>() {
        auto p = spgemm(s.ctx(), a.as<T, I>(), t.as<T, I>());
        auto r = csr2csc(s.ctx(), p.cview());
        auto ap = spgemm(s.ctx(), a.as<T, I>(), p.cview());
        compare<T, I>(s, w, "AP", a, describe(type, p));
        compare<T, I>(s, w, "RAP", describe(type, r), describe(type, ap));
    });
}

const bool added = add_routine({.name = "spgemm", .on_matrix = measure, .sets = {"systems"}, .by_default = false});

}  // namespace
}  // namespace trivet::bench
