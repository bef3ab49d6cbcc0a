// What trivet takes from PETSc's matrices, and how it answers.
#pragma once

#include <petscmat.h>

#include <functional>
#include <string>
#include <vector>

#include "block.hpp"

namespace trivet::petsc {

inline constexpr PetscErrorCode success{};

PetscObject object(auto* handle) { return reinterpret_cast<PetscObject>(handle); }

/// Turns what `body` throws into an error of PETSc's, since no exception may pass through its C frames.
PetscErrorCode guarded(const std::function<void()>& body);

/// Prints to an ASCII viewer, and ignores any other.
PetscErrorCode print_lines(PetscViewer viewer, const std::string& text);

/// PETSc may queue its work on another stream than trivet does.
PetscErrorCode wait_for_petsc();

/// Calls `use`, guarded, with the entries of `a`, which is on one rank. With `device_values` they stay on PETSc's GPU.
PetscErrorCode with_entries(Mat a, bool device_values, const std::function<void(block_matrix)>& use);

/// Appends the vectors of `space`, which may be null, to `columns`. Each has `rows` elements.
PetscErrorCode read_vectors(MatNullSpace space, PetscInt rows, std::vector<PetscScalar>& columns);

}  // namespace trivet::petsc
