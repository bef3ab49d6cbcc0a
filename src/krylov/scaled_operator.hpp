#pragma once

#include "matrix/vector.hpp"
#include "trivet/operator.hpp"

namespace trivet::solvers {

/// A number times an operator.
template <scalar T>
class scaled_operator final : public basic_operator<T> {
public:
    scaled_operator(const context& ctx, basic_operator<T>& a, real_of<T> by) : ctx_(ctx), a_(a), by_(by) {}

    std::int64_t rows() const override { return a_.rows(); }
    void apply(vector_view<const T> x, vector_view<T> y) override {
        a_.apply(x, y);
        scale(y);
    }
    /// This also turns a solution with this operator into one with the other.
    void scale(vector_view<T> y) const { update_vector<T>(ctx_, core::update_kind::scale, by_, {}, y); }

private:
    context ctx_;
    basic_operator<T>& a_;
    real_of<T> by_;
};

}  // namespace trivet::solvers
