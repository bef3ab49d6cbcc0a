// The direct solver as the preconditioners and the eigensolvers use it.
#pragma once

#include "precond/lu/analysis.hpp"

namespace trivet::precond::lu {

/// A `factorization` in double precision, of a matrix and for vectors of any.
template <scalar T>
class exact_factors {
public:
    /// `known` is the analysis of the matrix that will be taken, or null. Its options then stand for these.
    exact_factors(const context& ctx, const factorize_options& options, const analysis* known = nullptr);

    /// All matrices have the pattern of the first. If this throws, there are no factors. Waits.
    template <sparse_index I>
    void take(const sorted_matrix<T, I>& a);
    bool exist() const { return exist_; }

    /// One linear map, which solves the systems that have a solution. X may be B itself.
    void apply(matrix_view<const T> b, matrix_view<T> x, op operation);
    /// The same with refinement, which spares the test of the pivots that `apply` begins with. Waits. X is not B.
    void solve(matrix_view<const T> b, matrix_view<T> x, op operation);

    lu_report report() const;
    /// Of a Hermitian A; nothing for any other. Waits.
    std::optional<matrix_inertia> inertia();
    /// Of a regular A. Waits.
    triangles<T> export_triangles();

private:
    using W = widened<T>;
    template <class Call>
    void in_double(matrix_view<const T> b, matrix_view<T> x, const Call& call);

    context ctx_;
    factorize_options options_;
    std::optional<analysis> analysis_;
    std::optional<factorization<W>> factors_;
    bool exist_ = false;
    buffer<W> work_{ctx_};
};

}  // namespace trivet::precond::lu
