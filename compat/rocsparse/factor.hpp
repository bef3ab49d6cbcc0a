// What a rocsparse_mat_info holds for one of csrilu0, csric0, bsrilu0 and bsric0.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "faces/internal.hpp"

namespace trivet::compat {

struct factorisation {
    /// What a copy of the info takes along.
    struct {
        /// m, nnz, the base, and the blocks' size and direction.
        std::optional<std::array<int, 5>> analysed;
        /// Plus the base; -1 for none.
        int zero_pivot = -1, singular_pivot = -1;
        double tolerance = 0;
        /// The caller's, read at each factorisation; null while boosting is off.
        const void *boost_tolerance = nullptr, *boost_value = nullptr;
        std::size_t tolerance_bytes = 0, value_bytes = 0;
    } record;
    /// Made again when first needed after a copy.
    std::shared_ptr<faces::in_place_factor> analysis;
};

}  // namespace trivet::compat
