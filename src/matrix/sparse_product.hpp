// The two passes of C = A B, for `spgemm` and for multigrid. They trust their arguments.
#pragma once

#include "core/product/spgemm_steps.hpp"
#include "matrix/team_runner.hpp"

namespace trivet {

/// The offsets of a product's rows. They are not valid if there are too many entries for I.
template <class I>
struct product_rows : row_totals {
    buffer<I> offsets;
};

template <class I>
core::team_work product_work(core::pattern<I> a, core::pattern<I> b) {
    const double width = rows_of(b.rows, b.nnz).width;
    return {a.rows, static_cast<std::int64_t>(static_cast<double>(a.nnz) * width), width, b.cols};
}

/// Waits.
template <class I>
product_rows<I> count_product(const context& ctx, core::pattern<I> a, core::pattern<I> b) {
    buffer<I> offsets(ctx, a.rows + 1);
    core::team_work work = product_work(a, b);
    // On a mesh, a row has about as many columns as its two factors' rows together, and on no graph more than terms.
    const double own = rows_of(a.rows, a.nnz).width;
    work.usual = std::min(own * work.width, 1.5 * (own + work.width));
    run_rows(ctx, work, core::count_products<I>{a, b, offsets.data()});
    const row_totals totals = lengths_to_offsets(offsets);
    return {totals, std::move(offsets)};
}

/// Writes the values of C, and its columns unless they are given. `c` counts from 0. May wait.
template <class A, class B, class C, class I>
void multiply_rows(const context& ctx, csr_view<const A, I> a, csr_view<const B, I> b, csr_view<C, I> c,
                   std::int64_t longest, core::column_order order, bool duplicates = false) {
    if (c.nnz == 0) return;
    core::team_work work = product_work(core::pattern_of(a), core::pattern_of(b));
    work.usual = rows_of(c.rows, c.nnz).width;
    work.most = longest;
    run_rows(ctx, work,
             core::add_products<core::native<A>, core::native<B>, core::native<C>, I>{
                 core::pattern_of(a), core::pattern_of(b), core::to_native(a.values), core::to_native(b.values),
                 c.offsets, c.indices, core::to_native(c.values), order, duplicates});
}

}  // namespace trivet
