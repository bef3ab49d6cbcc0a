// The settings of the preconditioner for saddle points. `solve` and `make_preconditioner` build it under the name
// `schur`, and docs/schur.md has the method. With the unknowns sorted by field the matrix is [F G; D E], and the Schur
// complement is S = E - D F^-1 G.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "trivet/factor.hpp"
#include "trivet/lu.hpp"

namespace trivet {

enum class preconditioner;

/// A sparse matrix of any scalar and index type in the context's memory, or none.
using any_csr_view =
    std::variant<std::monostate, csr_view<const float, std::int32_t>, csr_view<const float, std::int64_t>,
                 csr_view<const double, std::int32_t>, csr_view<const double, std::int64_t>,
                 csr_view<const std::complex<float>, std::int32_t>, csr_view<const std::complex<float>, std::int64_t>,
                 csr_view<const std::complex<double>, std::int32_t>,
                 csr_view<const std::complex<double>, std::int64_t>>;

/// What stands in for S. `product` is E - D diag(F)^-1 G, and `diagonal` its diagonal. `additive` passes from the one
/// to the other, place by place, as F passes from a mass matrix to a Laplacian. `commutator` is the least-squares
/// commutator, for strong convection.
enum class schur_approximation { automatic, diagonal, product, additive, commutator };

/// The preconditioner of one block. The automatic one is multigrid.
struct block_options {
    preconditioner precond = {};
    factor_options factors = {};
    amg_options amg = {};
    lu_options lu = {};
};

/// Whatever is left open is found from the matrix. The arrays are read during the set-up alone.
struct schur_options {
    /// The first field is the unknowns before this one.
    std::optional<std::int64_t> split = {};
    /// Or, for any order: one real column, with 0 for each unknown of the first field and 1 for each of the second.
    any_matrix_view fields = {};
    schur_approximation approximation = schur_approximation::automatic;
    /// Or a multiple of an approximation of S, such as the pressure's mass matrix, with the scalar type of A.
    any_csr_view matrix = {};
    /// For F, and for the sparse matrix inside the approximation of S.
    block_options first = {}, second = {};
};

const char* name_of(schur_approximation approximation);

/// Sets `split`, `approximation`, or a block's setting: `first_` or `second_`, and then `precond`, `amg_` and one of
/// `amg_option_names`, `lu_` and one of `lu_option_names`, or `factors_` and a member of `factor_options`.
/// @throws error with errc::invalid_argument, which lists what there is to choose from.
void set_option(schur_options& options, std::string_view name, std::string_view value);

}  // namespace trivet
