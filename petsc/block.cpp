#include "block.hpp"

namespace trivet::petsc {
namespace {

template <class T>
buffer<T> upload(const context& ctx, const T* from, std::int64_t size) {
    buffer<T> copy(ctx, size);
    ctx.copy(copy.data(), from, copy.bytes());
    return copy;
}

incomplete_factor<PetscScalar, PetscInt> analyse(const context& ctx, block_matrix a, factor_kind kind,
                                                 factor_options options) {
    if (!ctx.is_gpu()) return {ctx, a, kind, options};
    const auto offsets = upload(ctx, a.offsets, a.rows + 1), indices = upload(ctx, a.indices, a.nnz);
    const auto values = upload(ctx, a.values, a.nnz);
    return {ctx, {a.rows, a.cols, a.nnz, offsets.data(), indices.data(), values.data()}, kind, options};
}

}  // namespace

block::block(const context& ctx, block_matrix a, factor_kind kind, factor_options options)
    : rows_(a.rows), factors_(analyse(ctx, a, kind, options)), staged_(ctx) {}

void block::update(block_matrix a) {
    ctx().is_gpu() ? factors_.update(upload(ctx(), a.values, a.nnz).cview()) : factors_.update({a.values, a.nnz});
}

void block::apply(const PetscScalar* b, PetscScalar* x, bool on_gpu, op operation) {
    if (on_gpu == ctx().is_gpu()) {
        factors_.apply({b, rows_}, {x, rows_}, operation);
    } else {
        if (staged_.size() != rows_) staged_ = buffer<PetscScalar>(ctx(), rows_);
        ctx().copy(staged_.data(), b, staged_.bytes());
        factors_.apply(staged_.cview(), staged_.view(), operation);
        ctx().copy(x, staged_.data(), staged_.bytes());
    }
    ctx().synchronize();
}

}  // namespace trivet::petsc
