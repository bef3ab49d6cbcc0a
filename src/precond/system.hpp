// A x = b as a Krylov method sees it: an operator, perhaps a preconditioner, and a change of variables around them.
#pragma once

#include "core/krylov/system_steps.hpp"
#include "matrix/fused_operator.hpp"

namespace trivet::precond {

/// A residual r becomes forward(left P r), and a correction y goes back as P^T right backward(y).
template <scalar T>
class linear_system : public basic_operator<T>, public fused_operator<core::native<T>> {
public:
    using V = core::native<T>;

    linear_system(const context& ctx, std::int64_t unknowns) : ctx(ctx), unknowns(unknowns) {}

    std::int64_t rows() const final { return unknowns - solved_rows; }
    void apply(vector_view<const T> x, vector_view<T> y) final {
        this->multiply(core::to_native(x.data), core::to_native(y.data), {});
    }
    /// In place, on `unknowns` entries.
    virtual void forward(V* /*v*/) {}
    virtual void backward(V* /*v*/) {}

    context ctx;
    std::int64_t unknowns;
    /// The matrix is the identity in so many leading rows and columns, which the method never sees.
    std::int64_t solved_rows = 0;
    /// May be null.
    basic_preconditioner<T>* m = nullptr;

    core::renumbering numbers;
    const V* left = nullptr;
    const core::real<V>* right = nullptr;
    /// The true residual's norm is about `unit` times that of the method's, with its squares weighted.
    const core::real<V>* weights = nullptr;
    double unit = 1;
};

/// An operator in its own variables.
template <scalar T>
class operator_system final : public linear_system<T> {
public:
    using V = core::native<T>;

    operator_system(const context& ctx, basic_operator<T>& a) : linear_system<T>(ctx, a.rows()), a_(&a), add_(ctx) {}
    void multiply(const V* x, V* y, core::product_request<V> request) override { a_(x, y, request, add_); }

private:
    operator_ref<T> a_;
    reducer add_;
};

/// The system of a stored matrix. Its constructor analyses, and it keeps references to the matrix and the colouring.
template <scalar T>
class matrix_system : public linear_system<T> {
public:
    using linear_system<T>::linear_system;

    /// Takes the matrix's present values. `hermitian` says what they are. Waits.
    virtual preconditioner_report refresh(bool hermitian) = 0;
};

}  // namespace trivet::precond
