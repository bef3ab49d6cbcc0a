#pragma once

#include <bit>
#include <cstdint>

#include "core/scalar.hpp"

namespace trivet::core {

/// Divides numbers that are not negative by one positive divisor; below 2^31, with a product and a shift.
/// Source: Granlund and Montgomery (1994), doi:10.1145/178243.178249, theorem 4.2.
class divider {
public:
    explicit divider(int divisor)
        : divisor_(divisor),
          shift_(31 + static_cast<int>(std::bit_width(static_cast<unsigned>(divisor - 1)))),
          factor_(static_cast<std::uint32_t>(ceil_div(std::uint64_t{1} << shift_, static_cast<unsigned>(divisor)))) {}

    template <class I>
    TRIVET_HD I operator()(I n) const {
        if constexpr (sizeof(I) > 4)
            if (n > INT32_MAX) return n / divisor_;
        return static_cast<I>(std::uint64_t{static_cast<std::uint32_t>(n)} * factor_ >> shift_);
    }

private:
    int divisor_;
    int shift_;
    std::uint32_t factor_;
};

}  // namespace trivet::core
