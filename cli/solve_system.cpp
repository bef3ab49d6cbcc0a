// The work of `trivet solve`: the solve, its report and its check.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "files.hpp"
#include "progress.hpp"
#include "residual.hpp"
#include "steps.hpp"

namespace trivet::cli {

std::string describe(const solve_strategy& s) {
    std::string text = fmt::format("{}, preconditioner {}", name_of(s.method), name_of(s.precond));
    if (s.order != ordering::automatic) text += fmt::format(" ({} order, {})", name_of(s.order), name_of(s.form));
    return text;
}

namespace {

void describe(const amg_report& hierarchy, report& out) {
    out.lines("hierarchy", to_string(hierarchy));
    report fields;
    fields.field("coarsening", name_of(hierarchy.coarsening));
    fields.field("block_size", std::int64_t{hierarchy.block_size});
    fields.field("near_nullspace", std::int64_t{hierarchy.near_nullspace});
    fields.field("single_precision", hierarchy.single_precision);
    fields.field("grid_complexity", hierarchy.grid_complexity);
    fields.field("operator_complexity", hierarchy.operator_complexity);
    for (const amg_level& level : hierarchy.levels) {
        report item;
        item.field("rows", level.rows);
        item.field("entries", level.entries);
        item.field("smoother", level.sweeps == 0 ? "exact" : name_of(level.smoother));
        item.field("sweeps", std::int64_t{level.sweeps});
        fields.item("levels", item);
    }
    out.fields("hierarchy", fields);
}

void describe(const solve_result& r, report& out) {
    out.line("method", cli::describe(r.strategy));
    out.field("method", name_of(r.strategy.method));
    out.field("precond", name_of(r.strategy.precond));
    if (r.strategy.order != ordering::automatic) {
        out.field("ordering", name_of(r.strategy.order));
        out.field("form", name_of(r.strategy.form));
        out.field("shift", r.factors.shift);
    }
    if (!r.hierarchy.levels.empty()) describe(r.hierarchy, out);
    if (r.lu.order != lu_ordering::automatic) {
        out.line("factors", fmt::format("{} entries, in the order {}", r.lu.entries, name_of(r.lu.order)));
        out.field("lu_ordering", name_of(r.lu.order));
        out.field("lu_entries", r.lu.entries);
    }
    if (r.lu.singular_row) out.field("singular_row", *r.lu.singular_row + 1);
    if (r.factors.bad_pivot) out.field("bad_pivot", *r.factors.bad_pivot + 1);
    for (const std::string& note : r.notes) out.line("note", note);
    out.field("notes", r.notes);
    out.line("iterations", fmt::format("{}, {}", r.iterations, name_of(r.stop)));
    out.field("converged", r.converged());
    out.field("stop", name_of(r.stop));
    out.field("iterations", r.iterations);
    out.field("relative_residual", r.relative_residual);
    if (std::isfinite(r.error_estimate))
        out.line("error", fmt::format("estimated at {:.2g} of x or less", r.error_estimate));
    out.field("error_estimate", r.error_estimate);
    out.field("history", r.history);
}

void describe_columns(const std::vector<solve_result>& results, report& out) {
    for (std::size_t j = 0; j < results.size(); ++j) {
        const solve_result& r = results[j];
        out.line(fmt::format("column {}", j + 1), fmt::format("{} after {} iterations, at relative residual {:.2g}",
                                                              name_of(r.stop), r.iterations, r.relative_residual));
        report item;
        item.field("converged", r.converged());
        item.field("stop", name_of(r.stop));
        item.field("iterations", r.iterations);
        item.field("relative_residual", r.relative_residual);
        item.field("error_estimate", r.error_estimate);
        out.item("columns", item);
    }
}

io::host_dense column_of(const io::host_dense& a, std::int64_t j) {
    const auto part = [&](const std::vector<double>& all) {
        return all.empty() ? all : std::vector(all.begin() + j * a.rows, all.begin() + (j + 1) * a.rows);
    };
    return {a.rows, 1, part(a.real), part(a.imag), a.is_complex};
}

/// The residual of a least-squares solution is at right angles to the columns of A.
void check_least_squares(const io::host_csr& a, const io::host_dense& x, const io::host_dense& b, double rtol,
                         report& out) {
    double worst = 0;
    for (std::int64_t j = 0; j < b.cols; ++j) {
        std::vector<std::complex<long double>> back(a.rows);
        std::vector<double> in_column(a.rows);
        long double b_squares = 0, squares = 0, in_any_row = 0;
        for (std::int64_t i = 0; i < a.rows; ++i) {
            std::complex<long double> r = b(i, j);
            long double in_row = 0;
            b_squares += std::norm(r);
            for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) r -= a.value(k) * x(a.indices[k], j);
            for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
                back[a.indices[k]] += std::complex<long double>(std::conj(a.value(k))) * r;
                in_column[a.indices[k]] += std::abs(a.value(k));
                in_row += std::abs(a.value(k));
            }
            in_any_row = std::max(in_any_row, in_row);
        }
        for (const auto entry : back) squares += std::norm(entry);
        if (squares > 0)
            worst = std::max(worst, static_cast<double>(
                                        std::sqrt(squares / (b_squares * in_any_row * std::ranges::max(in_column)))));
    }
    out.check("normal_residual", "|A^H (b - A x)| / (|A| |b|)", worst, 2 * rtol);
}

void check_residuals(const settings& s, const io::host_csr& a, const system_solution& found, const io::host_dense& b,
                     double rtol, report& out) {
    constexpr auto euclidean = residual::norm::euclidean;
    double scaled = 0, relative = 0, bound = HUGE_VAL;
    for (std::int64_t j = 0; j < b.cols; ++j) {
        const io::host_dense x = column_of(found.x, j);
        residual r(s, op::none, x, column_of(b, j));
        for (std::int64_t i = 0; i < a.rows; ++i)
            for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) r.add(i, a.indices[k], a.value(k));
        scaled = std::max(scaled, r.row_scaled());
        const double own = r.relative(euclidean), allowed = r.relative_bound(euclidean, rtol);
        if (own - allowed > relative - bound) {
            relative = own;
            bound = allowed;
        }
    }
    out.field("scaled_residual", scaled);
    // Rows of ordinary sizes change the residual by a small factor. Half the digits are lost only to huge ones.
    if (scaled > std::sqrt(std::max(rtol, s.epsilon()))) {
        const std::string warning = fmt::format(
            "with the rows scaled to equal size the relative residual is {:.2g}, so x may be wrong in the small rows; "
            "scale the rows of A and b",
            scaled);
        out.line("warning", warning);
        out.field("warning", warning);
    }
    if (!found.result.converged()) return;
    out.preview("x", found.x);
    out.check("checked_residual", "the relative residual", relative, bound);
}

}  // namespace

system_solution solve_system(const settings& s, const io::host_csr& a, const system_arrays& given,
                             solve_options options, report& out) {
    system_solution found;
    std::vector<solve_result> results;
    const io::host_dense& b = given.b;
    const bool is_complex = a.is_complex || b.is_complex || given.guess.is_complex || given.near_nullspace.is_complex ||
                            given.nullspace.is_complex || (given.schur_matrix && given.schur_matrix->is_complex);
    found.milliseconds = s.with_matrix(a, is_complex, [&]<class T, class I>(csr_view<const T, I> view) {
        progress_line line;
        options.progress = [&](std::int64_t iterations, double residual) {
            line.update([&] { return fmt::format("iteration {}: relative residual {:.2e}", iterations, residual); });
            return true;
        };
        const buffer<T> rhs = io::upload<T>(s.ctx, b), start = io::upload<T>(s.ctx, given.guess);
        const buffer<double> coordinates = io::upload<double>(s.ctx, given.coordinates);
        const buffer<T> near = io::upload<T>(s.ctx, given.near_nullspace), null = io::upload<T>(s.ctx, given.nullspace);
        options.amg.coordinates = view_of(coordinates, given.coordinates);
        options.amg.near_nullspace = view_of(near, given.near_nullspace);
        options.nullspace = view_of(null, given.nullspace);
        const buffer<double> fields = io::upload<double>(s.ctx, given.schur_fields);
        options.schur.fields = view_of(fields, given.schur_fields);
        std::optional<csr_matrix<T, I>> complement;
        if (given.schur_matrix)
            options.schur.matrix = complement.emplace(io::upload<T, I>(s.ctx, *given.schur_matrix)).cview();
        buffer<T> x(s.ctx, b.size());
        const double time = timed(s.ctx, [&] {
            if (options.use_guess && a.rows > 0) s.ctx.copy(x.data(), start.data(), x.bytes());
            results = solve_columns<T>(s.ctx, view, {rhs.data(), a.rows, b.cols, a.rows},
                                       {x.data(), a.rows, b.cols, a.rows}, options);
        });
        found.x = io::download(x, a.rows, b.cols);
        return time;
    });
    found.result = std::ranges::max(
        results, {}, [](const solve_result& r) { return std::pair(!r.converged(), r.relative_residual); });
    found.result.error_estimate = std::ranges::max(results, {}, &solve_result::error_estimate).error_estimate;
    describe(found.result, out);
    if (b.cols > 1) describe_columns(results, out);
    out.time("ms", found.milliseconds, "to set up and solve");
    const double rtol = options.rtol.value_or(s.default_tolerance());
    if (!found.result.converged() && !(found.result.relative_residual <= rtol)) return found;

    require_finite(s, found.x, "the solution");
    if (given.nullspace.size() == 0) {
        check_residuals(s, a, found, b, rtol, out);
    } else {
        out.preview("x", found.x);
        check_least_squares(a, found.x, b, std::max(rtol, 100 * s.epsilon()), out);
    }
    return found;
}

}  // namespace trivet::cli
