#include "matrix.hpp"

#include <petsc/private/petscimpl.h>
#include <petscdevice.h>

#include <exception>
#include <sstream>

#include "trivet/error.hpp"

namespace trivet::petsc {
namespace {

/// A reference to `a`, or to a copy of it, in the format SeqAIJ.
PetscErrorCode as_csr(Mat a, Mat* csr) {
    PetscBool is_csr, is_parallel, has_rows;
    PetscFunctionBegin;
    PetscCall(PetscObjectBaseTypeCompare(object(a), MATMPIAIJ, &is_parallel));
    if (is_parallel) PetscCall(MatGetDiagonalBlock(a, &a));
    PetscCall(PetscObjectBaseTypeCompare(object(a), MATSEQAIJ, &is_csr));
    if (is_csr) {
        PetscCall(PetscObjectReference(object(*csr = a)));
        PetscFunctionReturn(success);
    }
    PetscCall(MatHasOperation(a, MATOP_GET_ROW, &has_rows));
    PetscCheck(has_rows, PETSC_COMM_SELF, PETSC_ERR_SUP,
               "trivet needs the entries of the matrix, and one of type %s has none to give", object(a)->type_name);
    PetscCall(MatConvert(a, MATSEQAIJ, MAT_INITIAL_MATRIX, csr));
    PetscFunctionReturn(success);
}

}  // namespace

PetscErrorCode guarded(const std::function<void()>& body) {
    try {
        body();
        return success;
    } catch (const error& e) {
        SETERRQ(PETSC_COMM_SELF, e.code() == errc::out_of_memory ? PETSC_ERR_MEM : PETSC_ERR_LIB, "%s", e.what());
    } catch (const std::exception& e) {
        SETERRQ(PETSC_COMM_SELF, PETSC_ERR_LIB, "trivet: %s", e.what());
    }
}

PetscErrorCode print_lines(PetscViewer viewer, const std::string& text) {
    PetscBool ascii;
    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompare(object(viewer), PETSCVIEWERASCII, &ascii));
    // PETSc indents only the start of what it is given.
    std::istringstream lines(text);
    for (std::string line; ascii && std::getline(lines, line);)
        PetscCall(PetscViewerASCIIPrintf(viewer, "  %s\n", line.c_str()));
    PetscFunctionReturn(success);
}

PetscErrorCode wait_for_petsc() {
    PetscDeviceContext queue;
    PetscFunctionBegin;
    PetscCall(PetscDeviceContextGetCurrentContext(&queue));
    PetscCall(PetscDeviceContextSynchronize(queue));
    PetscFunctionReturn(success);
}

PetscErrorCode with_entries(Mat a, bool device_values, const std::function<void(block_matrix)>& use) {
    PetscInt rows, columns;
    const PetscInt *offsets, *indices;
    const PetscScalar* values;
    PetscBool done;
    Mat csr;

    PetscFunctionBegin;
    PetscCall(as_csr(a, &csr));
    PetscCall(MatGetSize(csr, nullptr, &columns));
    PetscCall(MatGetRowIJ(csr, 0, PETSC_FALSE, PETSC_FALSE, &rows, &offsets, &indices, &done));
    const bool values_in_place = device_values && offsets[rows] > 0;
    if (values_in_place) {
        PetscScalar* latest;
        PetscCall(MatSeqAIJGetCSRAndMemType(csr, nullptr, nullptr, &latest, nullptr));
        PetscCall(wait_for_petsc());
        values = latest;
    } else {
        PetscCall(MatSeqAIJGetArrayRead(csr, &values));
    }
    const PetscErrorCode outcome = guarded([&] { use({rows, columns, offsets[rows], offsets, indices, values}); });
    if (!values_in_place) PetscCall(MatSeqAIJRestoreArrayRead(csr, &values));
    PetscCall(MatRestoreRowIJ(csr, 0, PETSC_FALSE, PETSC_FALSE, &rows, &offsets, &indices, &done));
    PetscCall(MatDestroy(&csr));
    PetscCall(outcome);
    PetscFunctionReturn(success);
}

PetscErrorCode read_vectors(MatNullSpace space, PetscInt rows, std::vector<PetscScalar>& columns) {
    PetscBool has_constant = PETSC_FALSE;
    PetscInt count = 0;
    const Vec* vectors = nullptr;

    PetscFunctionBegin;
    if (space != nullptr) PetscCall(MatNullSpaceGetVecs(space, &has_constant, &count, &vectors));
    if (has_constant) PetscCall(guarded([&] { columns.insert(columns.end(), rows, 1); }));
    for (PetscInt k = 0; k < count; ++k) {
        PetscInt size;
        const PetscScalar* elements;
        PetscCall(VecGetLocalSize(vectors[k], &size));
        PetscCheck(size == rows, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
                   "trivet: a vector of the near-null space has %" PetscInt_FMT
                   " elements, and the matrix %" PetscInt_FMT " rows",
                   size, rows);
        PetscCall(VecGetArrayRead(vectors[k], &elements));
        const PetscErrorCode outcome = guarded([&] { columns.insert(columns.end(), elements, elements + rows); });
        PetscCall(VecRestoreArrayRead(vectors[k], &elements));
        PetscCall(outcome);
    }
    PetscFunctionReturn(success);
}

}  // namespace trivet::petsc
