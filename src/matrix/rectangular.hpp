// Operators of any shape, with their adjoints.
#pragma once

#include <memory>

#include "cpu/product/round_trip.hpp"
#include "trivet/operator.hpp"

namespace trivet {

/// On a CPU, an operator that can apply itself and then its adjoint in one pass.
template <scalar T>
class round_trip_operator : public basic_operator<T> {
public:
    virtual void apply_both(const cpu::round_trip<core::native<T>>& job) = 0;
};

/// For many products with a matrix and with its adjoint. It may borrow the matrix.
template <scalar T, sparse_index I>
std::unique_ptr<basic_operator<T>> rectangular_operator(const context& ctx, csr_view<const T, I> a);

/// About the Frobenius norm, from one product with noise; 1 for a zero operator. Work in this unit does not overflow.
/// @throws error with errc::invalid_input unless the product is finite.
template <scalar T>
double unit_of(std::string_view routine, const context& ctx, basic_operator<T>& a);

}  // namespace trivet
