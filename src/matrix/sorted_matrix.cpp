#include "matrix/sorted_matrix.hpp"

#include "matrix/contiguous.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {

template <scalar T, sparse_index I>
sorted_matrix<T, I>::sorted_matrix(const context& ctx, csr_view<const T, I> a, core::renumbering numbers, ownership how)
    : matrix_(csr_matrix<T, I>::allocate(ctx, 0, 0, 0)),
      given_entries_(a.nnz),
      middles_(ctx),
      rows_(ctx),
      columns_(ctx) {
    row_middles<I> given(ctx, core::pattern_of(a));
    missing_diagonal_ = given.missing_diagonal;
    matrix_.rows = matrix_.cols = a.rows;
    const bool in_form = !given.unsorted && !given.missing_diagonal && !numbers.order;
    if (how == ownership::borrow && in_form && a.rows > 0 && a.base == 0) {
        borrowed_ = a;
        middles_ = std::move(given.positions);
        return;
    }
    if (a.rows == 0 || in_form) {
        matrix_ = csr_matrix<T, I>::allocate(ctx, a.rows, a.rows, a.nnz);
        run(ctx, a.rows + 1, core::copy_indices<I, I>{a.offsets, a.offsets ? -a.base : 0, matrix_.offsets.data()});
        run(ctx, a.nnz, core::copy_indices<I, I>{a.indices, -a.base, matrix_.indices.data()});
        middles_ = std::move(given.positions);
        assign({a.values, a.nnz});
    } else {
        rows_ = buffer<I>(ctx, a.nnz + a.rows);
        columns_ = buffer<I>(ctx, a.nnz + a.rows);
        const auto walk = walk_of(ctx, core::pattern_of(a));
        run(ctx, walk.indices(), core::list_coordinates<I>{walk, numbers, rows_.data(), columns_.data()});
        for (buffer<I>* list : {&rows_, &columns_})
            run(ctx, a.rows, core::copy_indices<I, I>{nullptr, 0, list->data() + a.nnz});
        assign({a.values, a.nnz});
        middles_ = row_middles<I>(ctx, core::pattern_of(view())).positions;
    }
    ctx.synchronize();
}

template <scalar T, sparse_index I>
void sorted_matrix<T, I>::assign(vector_view<const T> values) {
    if (rows_.size() == 0) return copy_values(ctx(), values, matrix_.values.view());
    buffer<T> listed(ctx(), rows_.size());
    copy_values(ctx(), values, vector_view(listed.data(), values.size));
    ctx().fill_bytes(listed.data() + values.size, 0, rows() * sizeof(T));
    const coo_view<T, I> entries{rows(), rows(), listed.size(), rows_.data(), columns_.data(), listed.data()};
    if (matrix_.nnz() == 0)
        matrix_ = coo2csr(ctx(), entries);
    else
        coo2csr(ctx(), entries, matrix_.view());
    if (missing_diagonal_) listed_ = std::move(listed);
}

template <scalar T, sparse_index I>
csr_matrix<T, I> sorted_matrix<T, I>::without_added_zeros() const {
    return coo2csr(ctx(),
                   coo_view<T, I>{rows(), rows(), given_entries_, rows_.data(), columns_.data(), listed_.data()});
}

template <scalar T, sparse_index I>
std::optional<std::int64_t> sorted_matrix<T, I>::not_finite() const {
    first_rows found(ctx());
    const auto walk = walk_of<I>(ctx(), pattern());
    run(ctx(), walk.indices(), core::find_not_finite<core::native<T>, I>{walk, values(), found.place()});
    return found.get();
}

#define INSTANTIATE(T, I) template class sorted_matrix<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
