// A symmetric matrix after the shears of its 2 x 2 pivots: G^H A G, or G^T A G. The determinant of G is 1.
#pragma once

#include "direct/pivots.hpp"
#include "trivet/spgemm.hpp"

namespace trivet::direct {

template <scalar T>
class sheared_matrix {
public:
    /// Waits.
    sheared_matrix(const context& ctx, csr_view<const T, int32_t> a, std::span<const pivot_pair> pairs,
                   core::symmetry kind)
        : right_(matrix_of(ctx, a.rows, pairs, false, false)),
          left_(matrix_of(ctx, a.rows, pairs, true, kind == core::symmetry::hermitian)),
          half_(ctx, a, right_.cview()),
          whole_(ctx, left_.cview(), half_.product()) {}

    void update(vector_view<const T> values) {
        half_.update(values, right_.values.cview());
        whole_.update(left_.values.cview(), {half_.product().values, half_.product().nnz});
    }
    csr_view<const T, int32_t> view() const { return whole_.product(); }
    csr_view<const T, int32_t> shears() const { return right_.cview(); }

private:
    static csr_matrix<T> matrix_of(const context& ctx, int64_t n, std::span<const pivot_pair> pairs, bool transposed,
                                   bool conjugate) {
        std::vector<const pivot_pair*> in_row(n);
        for (const pivot_pair& pair : pairs) in_row[transposed ? pair.first : pair.second] = &pair;
        auto g = csr_matrix<T>::allocate(context::cpu(1), n, n, n + std::ssize(pairs));
        core::native<T>* values = core::to_native(g.values.data());
        int32_t k = g.offsets[0] = 0;
        for (int32_t i = 0; i < n; g.offsets[++i] = k) {
            g.indices[k] = i, values[k++] = 1;
            if (!in_row[i]) continue;
            const auto weight = core::shear_weight<core::native<T>>(in_row[i]->turns);
            g.indices[k] = transposed ? in_row[i]->second : in_row[i]->first;
            values[k++] = conjugate ? core::conj(weight) : weight;
        }
        return g.to(ctx);
    }

    csr_matrix<T> right_, left_;
    spgemm_plan<T> half_, whole_;
};

}  // namespace trivet::direct
