// The factors of one rank's block, between PETSc's arrays and trivet's.
#pragma once

#include <petscsystypes.h>

#include "trivet/buffer.hpp"
#include "trivet/factor.hpp"

namespace trivet::petsc {

/// The pattern is on the host. For a block on a GPU, the values may be there or on the host.
using block_matrix = csr_view<const PetscScalar, PetscInt>;

/// It keeps no pointer to a matrix.
class block {
public:
    block(const context& ctx, block_matrix a, factor_kind kind, factor_options options);

    /// `a` has the pattern that was analysed.
    void update(block_matrix a);
    /// x = op(M)^-1 b, and waits. The arrays are on the host, or if `on_gpu` in the memory of this block's GPU.
    void apply(const PetscScalar* b, PetscScalar* x, bool on_gpu, op operation);

    const context& ctx() const { return staged_.context(); }
    const factor_report& report() const { return factors_.report(); }

private:
    std::int64_t rows_;
    incomplete_factor<PetscScalar, PetscInt> factors_;
    /// A host vector's copy on a GPU.
    buffer<PetscScalar> staged_;
};

}  // namespace trivet::petsc
