#include <fmt/core.h>

#include "trivet/amg.hpp"

namespace trivet {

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
