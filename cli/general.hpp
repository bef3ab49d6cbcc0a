// The work of `trivet solve` on a matrix that is not square, and of `trivet eigs` on one that is not symmetric.
#pragma once

#include "steps.hpp"
#include "trivet/general_eigs.hpp"

namespace trivet::cli {

/// As `load_system`, but a file's matrix may have any shape.
io::host_csr load_equations(const settings& s, const std::string& name, report& out);

/// Of the options it reads `rtol`, `max_iterations` and `use_guess`.
io::host_dense solve_least_squares(const settings& s, const io::host_csr& a, const system_arrays& given,
                                   const solve_options& options, report& out);

/// `mass` may be null.
eigenpairs find_general_pairs(const settings& s, const io::host_csr& a, const io::host_csr* mass,
                              std::optional<double> sigma, std::int64_t k, general_eigs_options options, report& out);

}  // namespace trivet::cli
