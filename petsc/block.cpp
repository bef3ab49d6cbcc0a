#include "block.hpp"

#include <future>
#include <string_view>

namespace trivet::petsc {
namespace {

template <class T>
buffer<T> upload(const context& ctx, const T* from, std::int64_t size) {
    buffer<T> copy(ctx, size);
    ctx.copy(copy.data(), from, copy.bytes());
    return copy;
}

/// Calls `use` with `a` in the memory of `ctx`.
template <class Use>
void on_device(const context& ctx, block_matrix a, Use use) {
    if (!ctx.is_gpu()) return use(a);
    const auto offsets = upload(ctx, a.offsets, a.rows + 1), indices = upload(ctx, a.indices, a.nnz);
    const auto values = upload(ctx, a.values, a.nnz);
    use(block_matrix{a.rows, a.cols, a.nnz, offsets.data(), indices.data(), values.data()});
}

/// The host hashes while a GPU sets up.
std::future<std::size_t> hash_pattern(const context& ctx, block_matrix a) {
    return std::async(ctx.is_gpu() ? std::launch::async : std::launch::deferred, [a] {
        const auto hash = [](const PetscInt* array, std::int64_t size) {
            return std::hash<std::string_view>()({reinterpret_cast<const char*>(array), size * sizeof(PetscInt)});
        };
        return 3 * hash(a.offsets, a.rows + 1) + hash(a.indices, a.nnz);
    });
}

}  // namespace

block::block(const context& ctx, block_matrix a, const maker& make) : rows_(a.rows), nnz_(a.nnz), staged_(ctx) {
    std::future<std::size_t> hash = hash_pattern(ctx, a);
    on_device(ctx, a, [&](block_matrix there) { m_ = make(ctx, there); });
    report_ = m_->report();
    pattern_hash_ = hash.get();
}

bool block::update(block_matrix a) {
    if (a.rows != rows_ || a.nnz != nnz_) return false;
    std::future<std::size_t> hash = hash_pattern(ctx(), a);
    left_.reset();
    right_.reset();
    if (ctx().is_gpu())
        m_->update(upload(ctx(), a.values, a.nnz).cview());
    else
        m_->update({a.values, a.nnz});
    report_ = m_->report();
    return hash.get() == pattern_hash_;
}

void block::split(block_matrix a, factor_kind kind, bool shift) {
    on_device(ctx(), a, [&](block_matrix there) {
        const incomplete_factor<PetscScalar, PetscInt> m(ctx(), there, kind, {.shift = shift});
        const bool cholesky = kind == factor_kind::ic0;
        left_.emplace(ctx(), m.factors(), uplo::lower, cholesky ? diag::stored : diag::unit);
        right_.emplace(ctx(), m.factors(), cholesky ? uplo::lower : uplo::upper, diag::stored,
                       cholesky ? op::conjugate_transpose : op::none);
    });
}

void block::apply(vector_view<const PetscScalar> b, vector_view<PetscScalar> x, inverse of) {
    switch (of) {
        case inverse::whole:
            return m_->apply(b, x);
        case inverse::adjoint:
            return m_->apply_adjoint(b, x);
        case inverse::left_factor:
            return left_.value().solve(b, x);
        case inverse::right_factor:
            return right_.value().solve(b, x);
    }
}

void block::apply(const PetscScalar* b, PetscScalar* x, bool on_gpu, inverse of) {
    if (on_gpu == ctx().is_gpu()) {
        apply({b, rows_}, {x, rows_}, of);
    } else {
        if (staged_.size() != 2 * rows_) staged_ = buffer<PetscScalar>(ctx(), 2 * rows_);
        PetscScalar *const in = staged_.data(), *const out = in + rows_;
        ctx().copy(in, b, rows_ * sizeof(PetscScalar));
        apply({in, rows_}, {out, rows_}, of);
        ctx().copy(x, out, rows_ * sizeof(PetscScalar));
    }
    ctx().synchronize();
}

}  // namespace trivet::petsc
