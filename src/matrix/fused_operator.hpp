// Operators that also take the inner products which a Krylov method needs of their result.
#pragma once

#include "core/matrix/selection_steps.hpp"
#include "matrix/runner.hpp"
#include "trivet/operator.hpp"

namespace trivet {

/// An operator derives from this too if it can answer a request in the pass that writes y.
template <class V>
class fused_operator {
public:
    virtual void multiply(const V* x, V* y, core::product_request<V> request) = 0;

protected:
    ~fused_operator() = default;
};

/// Any square operator, or none, as one that answers requests.
template <scalar T>
class operator_ref {
public:
    using V = core::native<T>;

    explicit operator_ref(basic_operator<T>* map) : map_(map), fused_(dynamic_cast<fused_operator<V>*>(map)) {}
    explicit operator bool() const { return map_ != nullptr; }

    void operator()(const V* x, V* y, core::product_request<V> request, reducer& add) const {
        if (fused_) return fused_->multiply(x, y, request);
        const std::int64_t size = map_->rows();
        map_->apply({reinterpret_cast<const T*>(x), size}, {reinterpret_cast<T*>(y), size});
        if (request.dots) add(size, core::take_dots<V>{request, y});
    }

private:
    basic_operator<T>* map_;
    fused_operator<V>* fused_;
};

}  // namespace trivet
