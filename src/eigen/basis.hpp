// Orthonormal vectors in a context's memory, and what gemv does with them.
#pragma once

#include <span>

#include "core/eigen/lanczos_steps.hpp"
#include "matrix/gram_schmidt.hpp"
#include "trivet/operator.hpp"

namespace trivet::solvers {

/// Where the vectors lie, and what makes them orthonormal. By default that is all of space, with its usual angles.
template <scalar T>
struct subspace {
    /// The matrix of the inner product, which may be semidefinite.
    basic_operator<T>* metric = nullptr;
    /// Takes the part outside the subspace off a vector. That part has so many dimensions.
    std::function<void(vector_view<T>)> confine = {};
    std::int64_t excluded = 0;
};

template <scalar T>
class basis {
public:
    using V = core::native<T>;

    basis(const context& ctx, std::int64_t rows, std::int64_t columns, subspace<T> space = {});

    V* column(std::int64_t j) { return core::to_native(view(j).data); }
    vector_view<T> view(std::int64_t j) { return {vectors_.data() + j * ld_, rows_}; }
    matrix_view<const T> columns(std::int64_t first, std::int64_t count) {
        return {view(first).data, rows_, count, ld_};
    }
    void copy(std::int64_t from, std::int64_t to);

    /// Queues one pass of Gram-Schmidt on column j against the `near` columns before it, and one against all before it,
    /// and then its normalisation. If that removed as much as it left, the column needs `reorthogonalise`.
    void complete(std::int64_t j, std::int64_t near);
    /// What `complete` found for `count` columns from `first`. Waits.
    std::vector<core::lanczos_entry> entries(std::int64_t first, std::int64_t count);
    /// Orthogonalises column j until that changes it little, and normalises it. Returns the share of its norm that was
    /// left, or 0 if it lay in the span of those before it. Waits.
    double reorthogonalise(std::int64_t j);
    /// The same for Arnoldi's method. Returns what column j was, as a combination of the first j + 1. The last factor
    /// is 0 if it lay in the span of the others. Waits.
    std::vector<T> expand(std::int64_t j);
    /// Makes column j a random unit vector, orthogonal to those before it, of which there are fewer than rows. Returns
    /// false if they span the range of a semidefinite metric. Waits.
    bool draw(std::int64_t j);
    /// The inner products of the first `count` columns with `w`. Waits.
    std::vector<T> project(std::int64_t count, vector_view<const T> w);
    /// Replaces the first of `count` columns from `first` by their product with `y`, column-major with `count` rows.
    void rotate(std::int64_t first, std::int64_t count, std::span<const T> y);

private:
    bool plain() const { return !space_.metric && !space_.confine; }
    vector_view<const T> measured(vector_view<const T> w);
    std::vector<T> take_off(std::int64_t first, std::int64_t j);
    double normalise(std::int64_t j);

    context ctx_;
    std::int64_t rows_, ld_;
    std::uint64_t draws_ = 0;
    buffer<T> vectors_;
    buffer<core::lanczos_entry> entries_;
    gram_schmidt<T> gram_schmidt_;
    subspace<T> space_;
    buffer<T> measured_;
    /// Unless the space is plain, these stand for `entries_`.
    std::vector<core::lanczos_entry> known_entries_;
};

}  // namespace trivet::solvers
