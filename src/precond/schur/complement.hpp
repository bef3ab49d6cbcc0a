// Approximate inverses of N = D F^-1 G - E. That is minus the Schur complement, and positive for Stokes flow.
#pragma once

#include "matrix/sparse_product.hpp"
#include "precond/schur/blocks.hpp"

namespace trivet::precond::schur {

/// The references that it is given outlive it. The values are yet to be taken.
template <scalar T>
class complement_inverse {
public:
    /// @param kind is not `automatic`.
    complement_inverse(saddle_point<T>& saddle, schur_approximation kind, const block_options& options,
                       const bool& rounding_allowed);
    /// Of a caller's matrix, which resembles a multiple of N.
    complement_inverse(saddle_point<T>& saddle, sorted_matrix<T, std::int32_t> given, const block_options& options,
                       const bool& rounding_allowed);

    /// Follows the saddle point's values. Waits.
    /// @throws unsuitable
    void refresh();
    /// Uses the saddle point's scratch.
    void apply(vector_view<const T> x, vector_view<T> y, bool adjoint = false);
    /// The share of a smooth residual of N that a few steps of GMRES leave, with this as their preconditioner. Waits.
    double try_out();

    /// For notes.
    std::string description() const;
    preconditioner_report report() const { return inverse_.report(); }

private:
    buffer<T> inverted(const buffer<T>& diagonal, const T* times = nullptr, const T* less = nullptr) const;
    void multiply_out();
    void make_definite();
    void apply_commutator(vector_view<const T> x, vector_view<T> y, bool adjoint);
    buffer<T> smooth_residual();
    void calibrate();

    saddle_point<T>& saddle_;
    context ctx_;
    /// `automatic` for a caller's matrix.
    schur_approximation kind_;
    /// The diagonal matrix W that stands for F^-1, and D W G - E.
    buffer<T> weights_{ctx_};
    std::optional<csr_matrix<T>> product_;
    std::int64_t longest_ = 0;
    /// The product or the caller's matrix, and its preconditioner.
    std::optional<sorted_matrix<T, std::int32_t>> sorted_;
    block_inverse<T> inverse_;
    /// Of the product with W = diag(F)^-1.
    buffer<T> diagonal_{ctx_};
    /// The diagonal term of the inverse, if it has one, and the factor of the whole.
    buffer<T> added_{ctx_};
    T factor_ = 1;
};

}  // namespace trivet::precond::schur
