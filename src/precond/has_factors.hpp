#pragma once

#include <optional>

#include "trivet/views.hpp"

namespace trivet::precond {

/// A preconditioner that may have factors on the pattern of A.
template <class T, class I>
class has_factors {
public:
    /// As `incomplete_factor::factors`.
    virtual std::optional<csr_view<const T, I>> factors() const = 0;

protected:
    ~has_factors() = default;
};

template <class T, class I, class Preconditioner>
std::optional<csr_view<const T, I>> factors_of(const Preconditioner& m) {
    const auto* holder = dynamic_cast<const has_factors<T, I>*>(&m);
    return holder ? holder->factors() : std::nullopt;
}

}  // namespace trivet::precond
