// The V-cycle, on its own copy of a hierarchy's matrices in the type F.
#pragma once

#include "matrix/packed.hpp"
#include "precond/amg/hierarchy.hpp"

namespace trivet::precond::amg {

/// A matrix of the cycle: packed if that repays the packing, else in plain rows.
template <class F>
class cycle_matrix {
public:
    using V = core::native<F>;

    /// With `once`, it takes values only one time, and then needs less memory. Only plain rows serve blocks.
    cycle_matrix(const context& ctx, core::pattern<std::int32_t> pattern, bool once, bool for_blocks);
    /// Takes the values that a `scale_matrix` of that pattern gives.
    template <class Step>
    void take(Step scaling);
    void multiply(const core::fused_product<V>& job, std::int64_t width);

private:
    core::pattern<std::int32_t> sizes_;
    bool once_, packs_;
    std::optional<packed_matrix<V, std::int32_t>> packed_;
    buffer<std::int32_t> offsets_, columns_;
    buffer<V> values_;
};

/// A cycle is of A for one vector, of its adjoint for one vector, or of A for a block.
enum class cycle_use { forward, adjoint, blocks };

template <class F>
class cycle {
public:
    using V = core::native<F>;
    using W = with_precision<F, double>;

    /// With `once` it cannot be refreshed, and releases each level that it has copied.
    cycle(hierarchy<W>& source, cycle_use use, bool once);
    /// Takes the values of the same hierarchy.
    void refresh(hierarchy<W>& source);

    /// Queues z = M^-1 r, in the caller's precision.
    template <class T>
    void apply(const T* r, T* z, core::product_request<T> request);
    /// The same for a block, where no level smooths with factors.
    template <class T>
    void apply_block(matrix_view<const T> r, matrix_view<T> z);

private:
    struct stage {
        std::int64_t rows;
        std::vector<double> steps = {};
        std::optional<cycle_matrix<F>> e = {}, p = {}, r = {};
        std::optional<incomplete_factor<F>> factors = {};
        buffer<V> c, u, v;
    };

    void make_room(std::int64_t width);
    const V* run_from(std::size_t number);
    const V* smooth(stage& s, const V* x, std::size_t step);
    void subtract_product(stage& s, const V* x, V* y);

    context ctx_;
    bool adjoint_, for_blocks_, once_;
    /// The columns of the present application, which lie side by side.
    std::int64_t width_ = 1;
    std::vector<stage> stages_;
    buffer<core::native<W>> inverse_{ctx_};
    buffer<V> left_{ctx_}, right_{ctx_};
    double unit_ = 1;
    buffer<double> size_{ctx_, 1};
    reducer add_{ctx_};
    const int* stop_ = nullptr;
};

}  // namespace trivet::precond::amg
