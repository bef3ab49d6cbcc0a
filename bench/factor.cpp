// ILU(0) and IC(0) with their analysis.
#include <fmt/core.h>

#include <algorithm>

#include "io/host_dense.hpp"
#include "solve.hpp"

namespace trivet::bench {

template <class T>
std::string fault_of_factors(const io::host_csr& a, factor_kind kind, const T* factors) {
    using wide = std::complex<double>;
    const auto at = [&](std::int64_t i, std::int64_t j) {
        const auto end = a.indices.begin() + a.offsets[i + 1],
                   found = std::lower_bound(a.indices.begin() + a.offsets[i], end, j);
        return found != end && *found == j ? wide(factors[found - a.indices.begin()]) : 0;
    };
    const bool lu = kind == factor_kind::ilu0;
    for (std::int64_t i = a.rows - 1; i >= 0; i -= a.rows / 2000 + 1)
        for (std::int64_t p = a.offsets[i]; p < a.offsets[i + 1] && (lu || a.indices[p] <= i); ++p) {
            const std::int64_t j = a.indices[p];
            wide sum = 0;
            double size = 0;
            for (std::int64_t q = a.offsets[i]; q < a.offsets[i + 1] && a.indices[q] <= std::min(i, j); ++q) {
                const std::int64_t k = a.indices[q];
                const wide term =
                    lu ? (k == i ? 1 : wide(factors[q])) * at(k, j) : wide(factors[q]) * std::conj(at(j, k));
                sum += term, size += std::abs(term);
            }
            if (!(std::abs(sum - a.value(p)) <= 100 * std::numeric_limits<real_of<T>>::epsilon() * size))
                return fmt::format("the product of the factors is wrong at ({}, {})", i, j);
        }
    return "";
}
template decltype(fault_of_factors<double>) fault_of_factors<double>;

namespace {

void measure(session& s, workload& w) {
    const uploaded_csr a(s.ctx(), w.system(), s.types_for(w));
    for (const factor_kind kind : {factor_kind::ilu0, factor_kind::ic0}) {
        const char* variant = kind == factor_kind::ilu0 ? "ilu0" : "ic0";
        if (!s.wants(variant)) continue;
        a.type.with_scalar_and_index([&]<class T, class I>() {
            const void* result = nullptr;
            std::optional<incomplete_factor<T, I>> factors;
            const auto run = [&] {
                result = factors.emplace(s.ctx(), a.as<T, I>(), kind, factor_options{.shift = false}).factors().values;
            };
            const auto fault = [&] {
                return fault_of_factors(w.system(), kind, static_cast<const T*>(s.on_host(result, a.nnz * sizeof(T))));
            };
            run();
            if (!factors->report().usable || factors->report().missing_diagonal) return;
            s.compare({"factor", variant, w.name(), w.set(), a.type}, factor_problem{a, kind, &result}, {[] {}, fault},
                      {.run = run, .reset = [&] { factors.reset(); }});
        });
    }
}

const bool added = add_routine({.name = "factor", .on_matrix = measure, .sets = {"systems"}, .by_default = false});

}  // namespace
}  // namespace trivet::bench
