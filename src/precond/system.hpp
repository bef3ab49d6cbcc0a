// A x = b as a Krylov method sees it: perhaps renumbered, scaled and split, perhaps with a preconditioner beside it.
#pragma once

#include <functional>

#include "core/krylov/system_steps.hpp"
#include "matrix/runner.hpp"

namespace trivet::solvers {

/// A residual r becomes forward(left P r), and a correction y goes back as P^T right backward(y).
template <class V>
class linear_system {
public:
    linear_system(const context& ctx, std::int64_t rows) : ctx(ctx), rows(rows) {}
    linear_system(const linear_system&) = delete;
    linear_system& operator=(const linear_system&) = delete;
    virtual ~linear_system() = default;

    /// The vectors have `size()` entries.
    virtual void multiply(const V* x, V* y, core::product_request<V> request) = 0;
    /// In place, on `rows` entries.
    virtual void forward(V* /*v*/) {}
    virtual void backward(V* /*v*/) {}

    std::int64_t size() const { return rows - solved_rows; }

    context ctx;
    std::int64_t rows;
    /// The matrix is the identity in so many leading rows and columns, which the method never sees.
    std::int64_t solved_rows = 0;
    /// z = M^-1 r; may be empty.
    std::function<void(const V* r, V* z)> precondition;

    core::renumbering numbers;
    const V* left = nullptr;
    const core::real<V>* right = nullptr;
    /// The true residual's norm is about `unit` times that of the method's, with its squares weighted.
    const core::real<V>* weights = nullptr;
    double unit = 1;
};

/// The products are a callable's.
template <class V>
class callable_system : public linear_system<V> {
public:
    callable_system(const context& ctx, std::int64_t rows, std::function<void(const V*, V*)> a)
        : linear_system<V>(ctx, rows), a_(std::move(a)), add_(ctx) {}

    void multiply(const V* x, V* y, core::product_request<V> request) override {
        a_(x, y);
        if (request.dots) add_(this->rows, core::take_dots<V>{request, y});
    }

private:
    std::function<void(const V*, V*)> a_;
    reducer add_;
};

}  // namespace trivet::solvers
