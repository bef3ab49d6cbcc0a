#include "precond/amg/report.hpp"

#include <fmt/core.h>

namespace trivet {
namespace precond::amg::notes {

std::string zero_diagonal(std::int64_t row) {
    return fmt::format(
        "amg cannot smooth A, since row {} has a zero on the diagonal; a saddle-point matrix needs multigrid on its "
        "blocks, or another preconditioner",
        row + 1);
}
std::string too_few_vectors(int block) {
    return fmt::format("amg left out the near-null space, since {} unknowns a node need {} vectors at least", block,
                       block);
}
std::string wants_coordinates(int block) {
    return fmt::format("amg takes {} unknowns a node; if they are displacements, coordinates make it faster", block);
}
std::string stopped_at(std::int64_t rows) {
    return fmt::format(
        "amg stopped coarsening at {} rows, since the next level would not be much cheaper; A is not like a mesh's "
        "matrix",
        rows);
}
const char* const many_hubs =
    "amg made no coarse level, since A has many very long rows, and is not like a mesh's matrix";
const char* const both_signs = "the diagonal of A has both signs, so A is not definite, as amg needs";

}  // namespace precond::amg::notes

std::string to_string(const amg_report& report) {
    std::string text = fmt::format("{} coarsening, {} unknown{} a node, {} near-null vector{}, {} precision\n",
                                   name_of(report.coarsening), report.block_size, report.block_size == 1 ? "" : "s",
                                   report.near_nullspace, report.near_nullspace == 1 ? "" : "s",
                                   report.single_precision ? "single" : "double");
    text += fmt::format("{:>5} {:>12} {:>13}  smoother\n", "level", "rows", "entries");
    for (std::size_t k = 0; k < report.levels.size(); ++k) {
        const amg_level& level = report.levels[k];
        text += fmt::format("{:>5} {:>12} {:>13}  {}\n", k, level.rows, level.entries,
                            level.sweeps > 0 ? fmt::format("{} x {}", name_of(level.smoother), level.sweeps) : "exact");
    }
    return text + fmt::format("grid complexity {:.2f}, operator complexity {:.2f}\n", report.grid_complexity,
                              report.operator_complexity);
}

}  // namespace trivet
