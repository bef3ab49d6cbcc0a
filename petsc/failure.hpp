#pragma once

#include <petscpc.h>

#include <string>

#include "matrix.hpp"
#include "trivet/error.hpp"

namespace trivet::petsc {

/// Why the latest set-up left nothing to apply.
struct failure {
    PCFailedReason reason = PC_NOERROR;
    std::string message;
    /// For a program that asks for an error instead.
    PetscErrorCode code = success;
};

/// What one rank's values or memory cause must not be an error on that rank alone, for the others would wait for it.
/// Inside a catch block; rethrows the rest.
inline failure failure_of(const error& thrown) {
    switch (thrown.code()) {
        case errc::invalid_input:
            return {PC_FACTOR_OTHER, thrown.what(), PETSC_ERR_FP};
        case errc::zero_pivot:
            return {PC_FACTOR_NUMERIC_ZEROPIVOT, thrown.what(), PETSC_ERR_MAT_LU_ZRPVT};
        case errc::too_large:
        case errc::out_of_memory:
            return {PC_FACTOR_OUTMEMORY, thrown.what(), PETSC_ERR_MEM};
        default:
            throw;
    }
}

}  // namespace trivet::petsc
