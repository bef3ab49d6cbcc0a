#pragma once

#include <functional>

#include "trivet/coo2csr.hpp"

namespace trivet::core {

/// Gives the arrays of a result, once the number of its entries is known.
template <class T, class I>
using csr_provider = std::function<csr_view<T, I>(std::int64_t nnz)>;

}  // namespace trivet::core
