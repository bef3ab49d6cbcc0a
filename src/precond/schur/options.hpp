#pragma once

#include "trivet/schur.hpp"

namespace trivet::precond::schur {

/// Whether they tell of a saddle point's fields.
inline bool describes_fields(const schur_options& options) {
    return options.split || options.fields.index() > 0 || options.matrix.index() > 0;
}

/// For options that are kept after the set-up, when the caller's arrays may be gone.
inline void forget_arrays(schur_options& options) {
    options.fields = {};
    options.matrix = {};
    for (block_options* each : {&options.first, &options.second}) each->amg.coordinates = each->amg.near_nullspace = {};
}

}  // namespace trivet::precond::schur
