#pragma once

#include <deque>

#include "precond/amg/level.hpp"

namespace trivet::precond::amg {

/// Adds the levels and their complexities.
template <class W>
amg_report with_levels(amg_report report, const std::deque<level<W>>& levels) {
    for (const level<W>& l : levels) {
        report.levels.push_back({l.a.rows, l.a.nnz, l.smoother, static_cast<int>(l.steps.size())});
        report.grid_complexity += static_cast<double>(l.a.rows) / static_cast<double>(levels[0].a.rows);
        report.operator_complexity += static_cast<double>(l.a.nnz) / static_cast<double>(levels[0].a.nnz);
    }
    return report;
}

/// The notes of a set-up. Rows count from 0 here.
namespace notes {
std::string zero_diagonal(std::int64_t row);
std::string too_few_vectors(int block);
std::string wants_coordinates(int block);
std::string stopped_at(std::int64_t rows);
extern const char *const many_hubs, *const both_signs;
}  // namespace notes

}  // namespace trivet::precond::amg
