// The settings and the report of algebraic multigrid. `solve` and `make_preconditioner` build it under the name `amg`,
// and docs/amg.md has the method.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "trivet/views.hpp"

namespace trivet {

/// A dense matrix of any scalar type in the context's memory, or none.
using any_matrix_view = std::variant<std::monostate, matrix_view<const float>, matrix_view<const double>,
                                     matrix_view<const std::complex<float>>, matrix_view<const std::complex<double>>>;

/// `classical` picks coarse unknowns among the fine ones, and suits one unknown a node. `aggregation` is smoothed
/// aggregation, which suits systems and takes any near-null space.
enum class amg_coarsening { automatic, classical, aggregation };
enum class amg_smoother { automatic, jacobi, chebyshev, ilu0 };

/// Whatever is left open is chosen from the matrix. The arrays are read during the set-up alone.
struct amg_options {
    /// Vectors that A nearly annihilates, one a column, and 12 at most.
    any_matrix_view near_nullspace = {};
    /// Real, one row a node and one column a dimension. They give the rigid-body modes of a matrix with as many
    /// unknowns a node as there are dimensions, or with rotations too (3 in a plane, 6 in space).
    any_matrix_view coordinates = {};
    /// The unknowns of a node, which are numbered together; 12 at most.
    std::optional<int> block_size = {};
    amg_coarsening coarsening = amg_coarsening::automatic;
    amg_smoother smoother = amg_smoother::automatic;
    /// The smoother's steps before the coarse correction, and again after it.
    std::optional<int> sweeps = {};
    /// From 0 to 1: the share of a row's largest coupling that makes a coupling strong.
    std::optional<double> strength = {};
    /// With the finest.
    int max_levels = 25;
    /// Coarsening ends at so many rows, 1000 at most, which are then solved exactly.
    std::optional<int> coarse_rows = {};
    /// Whether the levels are stored in single precision, whatever the matrix's. The solve keeps its accuracy.
    std::optional<bool> single_precision = {};
};

struct amg_level {
    std::int64_t rows = 0, entries = 0;
    /// `automatic` on a level that is solved exactly.
    amg_smoother smoother = amg_smoother::automatic;
    int sweeps = 0;
};

struct amg_report {
    /// From the finest.
    std::vector<amg_level> levels = {};
    amg_coarsening coarsening = amg_coarsening::automatic;
    int block_size = 1;
    /// The vectors that interpolation reproduces.
    int near_nullspace = 1;
    bool single_precision = false;
    /// The rows, and the entries, of all levels over those of the finest.
    double grid_complexity = 0, operator_complexity = 0;
};

const char* name_of(amg_coarsening coarsening);
const char* name_of(amg_smoother smoother);

/// The report as a table for people, in lines that each end in a newline.
std::string to_string(const amg_report& report);

/// A setting that text can give.
struct option_info {
    const char *name, *meaning;
};
/// The members of `amg_options`, but for the arrays.
std::vector<option_info> amg_option_names();
/// Sets one of those: `set_option(o, "smoother", "chebyshev")`.
/// @throws error with errc::invalid_argument, which lists what there is to choose from.
void set_option(amg_options& options, std::string_view name, std::string_view value);

}  // namespace trivet
