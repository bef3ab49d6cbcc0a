// The preconditioner of one rank's block, between PETSc's arrays and trivet's.
#pragma once

#include <petscsystypes.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "trivet/buffer.hpp"
#include "trivet/precondition.hpp"
#include "trivet/trsv.hpp"

namespace trivet::petsc {

/// The pattern is on the host. For a block on a GPU, the values may be there or on the host.
using block_matrix = csr_view<const PetscScalar, PetscInt>;

/// Of M, of M^H, or of one factor of M = L U or M = L L^H.
enum class inverse { whole, adjoint, left_factor, right_factor };

/// It keeps no pointer to a matrix.
class block {
public:
    /// Gets the matrix in the context's memory.
    using maker = std::function<std::unique_ptr<basic_preconditioner<PetscScalar>>(const context&, block_matrix)>;

    block(const context& ctx, block_matrix a, const maker& make);

    /// Takes the values of `a`. False if its pattern is not the one that was analysed; the block is then of no use.
    [[nodiscard]] bool update(block_matrix a);
    /// Prepares the two factors of `a`, which last until `update`.
    void split(block_matrix a, factor_kind kind, bool shift);
    bool is_split() const { return right_.has_value(); }
    /// x = inverse b, and waits. The arrays are on the host, or if `on_gpu` in the memory of this block's GPU.
    void apply(const PetscScalar* b, PetscScalar* x, bool on_gpu, inverse of);

    const context& ctx() const { return staged_.context(); }
    const preconditioner_report& report() const { return report_; }

private:
    void apply(vector_view<const PetscScalar> b, vector_view<PetscScalar> x, inverse of);

    std::int64_t rows_, nnz_;
    /// PETSc does not announce every new pattern: not after MatAXPY, nor when a zero of a dense matrix fills.
    std::size_t pattern_hash_ = 0;
    std::unique_ptr<basic_preconditioner<PetscScalar>> m_;
    preconditioner_report report_;
    std::optional<trsv_plan<PetscScalar, PetscInt>> left_, right_;
    /// The copies of two host vectors on a GPU.
    buffer<PetscScalar> staged_;
};

}  // namespace trivet::petsc
