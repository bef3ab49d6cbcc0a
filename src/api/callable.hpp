#pragma once

#include "trivet/solve.hpp"

namespace trivet {

/// A function as an operator or a preconditioner. An empty one is neither.
template <class T>
class callable final : public basic_preconditioner<T> {
public:
    callable(linear_operator<T> function, std::int64_t rows) : function_(std::move(function)), rows_(rows) {}

    callable* or_null() { return function_ ? this : nullptr; }
    std::int64_t rows() const override { return rows_; }
    void apply(vector_view<const T> x, vector_view<T> y) override { function_(x, y); }

private:
    linear_operator<T> function_;
    std::int64_t rows_;
};

}  // namespace trivet
