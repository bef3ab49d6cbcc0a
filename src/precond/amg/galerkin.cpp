#include "precond/amg/galerkin.hpp"

namespace trivet::precond::amg {
namespace {

using std::int32_t;

template <int Run, class W>
std::optional<level<W>> multiply(level<W>& fine, std::int64_t most) {
    using S = with_precision<W, float>;
    const context& ctx = fine.ctx;
    const auto ap =
        sparse_product<W, S, W, int32_t, Run>(ctx, fine.a, fine.p->cview()).finish(core::column_order::any, most);
    if (!ap.matrix) return {};
    fine.r = adjoint_of(ctx, fine.p->cview());
    view<W> loose = ap.matrix->cview();
    loose.nnz = ap.entries;
    auto rap = sparse_product<S, W, W, int32_t, Run>(ctx, fine.r->cview(), loose, ap.ends ? ap.ends->data() : nullptr)
                   .finish(core::column_order::sorted, most);
    if (!rap.matrix) return {};
    return level<W>{ctx, rap.matrix->cview(), std::move(rap.matrix), rap.longest};
}

template <int Run, class W>
void multiply_again(level<W>& fine, level<W>& coarse) {
    using S = with_precision<W, float>;
    const context& ctx = fine.ctx;
    const sparse_product<W, S, W, int32_t, Run> first(ctx, fine.a, fine.p->cview());
    if (!fine.product) fine.product = first.count();
    if (!fine.r) fine.r = adjoint_of(ctx, fine.p->cview());
    buffer<int32_t> columns(ctx, fine.product->entries);
    buffer<W> values(ctx, columns.size());
    const csr_view<W, int32_t> ap{fine.a.rows,    fine.p->cols, columns.size(), fine.product->offsets.data(),
                                  columns.data(), values.data()};
    first.fill(ap, fine.product->longest, core::column_order::any);

    const sparse_product<S, W, W, int32_t, Run> second(ctx, fine.r->cview(), ap);
    if (coarse.owned) {
        second.fill(coarse.owned->view(), coarse.longest, core::column_order::given);
    } else {
        auto rap = second.finish(core::column_order::sorted, INT32_MAX, false);
        coarse.owned = std::move(rap.matrix);
        coarse.longest = rap.longest;
    }
    coarse.a = coarse.owned->cview();
}

}  // namespace

template <class W>
std::optional<level<W>> galerkin_product(level<W>& fine, std::int64_t most) {
    return with_run_of(fine.coarse_block, [&]<int Run>() { return multiply<Run>(fine, most); });
}

template <class W>
void renew_galerkin_product(level<W>& fine, level<W>& coarse) {
    with_run_of(fine.coarse_block, [&]<int Run>() { multiply_again<Run>(fine, coarse); });
}

#define INSTANTIATE(W)                                          \
    template decltype(galerkin_product<W>) galerkin_product<W>; \
    template decltype(renew_galerkin_product<W>) renew_galerkin_product<W>;
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

}  // namespace trivet::precond::amg
