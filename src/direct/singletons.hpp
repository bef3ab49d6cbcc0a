// A singleton is a pivot that is alone in its row, or in its column, once the singletons before it are gone. It causes
// no fill, but a front has a symmetric pattern and would store some. So the singletons come first, the fronts hold only
// their pivots, and their other entries are two sparse triangles with ones on the diagonal: A = G M H.
#pragma once

#include <array>

#include "direct/pivot_graph.hpp"
#include "trivet/trsv.hpp"

namespace trivet::direct {

/// In the order of their elimination; none unless they take over `least_entries` out of the graph.
std::vector<int32_t> find_singletons(const host& on, const pivot_graph& graph, double least_entries);

/// The pattern of G and H together, without the diagonal and in the order of the steps. It is in the caller's memory.
struct singleton_couplings {
    core::pattern<int32_t> pattern{};
    /// Of each entry: its position in A, and the step of the pivot that divides it.
    const int32_t *sources = nullptr, *pivots = nullptr;
    /// The entries of G.
    int64_t below = 0;
};

template <scalar T>
class singleton_triangles {
public:
    singleton_triangles(const context& ctx, const singleton_couplings& couplings)
        : couplings_(couplings), values_(ctx, couplings.pattern.nnz) {}

    /// Queues the division of A's scaled entries by the pivots.
    void take(const T* scaled, const T* pivots);
    /// Queues a solve in place with what comes before the fronts, G or H^T, or with what comes after them. The first of
    /// each kind waits.
    void solve(matrix_view<T> x, bool after, bool transposed);
    csr_view<const T, int32_t> view() const {
        const core::pattern<int32_t>& p = couplings_.pattern;
        return {p.rows, p.cols, p.nnz, p.offsets, p.indices, values_.data()};
    }

private:
    singleton_couplings couplings_;
    buffer<T> values_;
    std::array<std::optional<trsv_plan<T>>, 4> plans_;
};

}  // namespace trivet::direct
