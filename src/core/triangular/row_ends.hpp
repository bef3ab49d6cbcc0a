// A matrix that is stored as a bare triangle has its diagonal at the inner end of each sorted row, or nowhere.
#pragma once

#include "core/pattern.hpp"

namespace trivet::core {

/// Picks out the rows whose last (lower) or first (upper) entry is diagonal under diag::unit, or is not otherwise.
struct misfit_row_end {
    pattern<std::int32_t> a;
    uplo part;
    diag diagonal;

    TRIVET_HD bool operator()(std::int64_t row) const {
        const std::int64_t begin = a.begin(row), end = a.end(row);
        const bool on_diagonal = begin < end && a.column(part == uplo::lower ? end - 1 : begin) == row;
        return on_diagonal == (diagonal == diag::unit);
    }
};

}  // namespace trivet::core
