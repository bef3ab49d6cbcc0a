#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report.hpp"

namespace trivet::cli {

/// Reports the result of either eigensolver.
/// @throws failure unless it has converged.
template <class Result>
void describe_search(const Result& r, const std::vector<double>& values, report& out) {
    std::vector<std::int64_t> missed = r.unconverged;
    for (std::int64_t& pair : missed) ++pair;
    out.line("products", std::to_string(r.products));
    out.field("products", r.products);
    for (const std::string& note : r.notes) out.line("note", note);
    out.field("notes", r.notes);
    out.field("converged", r.converged());
    out.field("eigenvalues", values);
    out.field("residuals", r.residuals);
    out.field("unconverged", missed);
    if (!missed.empty())
        throw failure(fmt::format("no convergence of pairs {} after {} products; raise --maxiter, --basis or --tol",
                                  fmt::join(missed, ", "), r.products));
    if (!r.complete) throw failure("the search for further eigenvalues did not end; raise --maxiter");
}

}  // namespace trivet::cli
