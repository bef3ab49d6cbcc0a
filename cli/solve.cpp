#include "trivet/solve.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <utility>

#include "files.hpp"
#include "plot.hpp"
#include "progress.hpp"
#include "residual.hpp"
#include "steps.hpp"

namespace trivet::cli {
namespace {

/// The names of `first`, and then those of `values`.
template <class Enum>
std::vector<std::string> names(std::initializer_list<Enum> first, const std::vector<Enum>& values = {}) {
    std::vector<std::string> all;
    for (const Enum value : first) all.emplace_back(name_of(value));
    for (const Enum value : values) all.emplace_back(name_of(value));
    return all;
}

std::string describe(const solve_strategy& s) {
    std::string text = fmt::format("{}, preconditioner {}", name_of(s.method), name_of(s.precond));
    if (s.order != ordering::automatic) text += fmt::format(" ({} order, {})", name_of(s.order), name_of(s.form));
    return text;
}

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
    out.line("method", describe(r.strategy));
    out.field("method", name_of(r.strategy.method));
    out.field("precond", name_of(r.strategy.precond));
    if (r.strategy.order != ordering::automatic) {
        out.field("ordering", name_of(r.strategy.order));
        out.field("form", name_of(r.strategy.form));
        out.field("shift", r.factors.shift);
    }
    if (!r.hierarchy.levels.empty()) describe(r.hierarchy, out);
    if (r.factors.bad_pivot) out.field("bad_pivot", *r.factors.bad_pivot + 1);
    for (const std::string& note : r.notes) out.line("note", note);
    out.field("notes", r.notes);
    out.line("iterations", fmt::format("{}, {}", r.iterations, name_of(r.stop)));
    out.field("converged", r.converged());
    out.field("stop", name_of(r.stop));
    out.field("iterations", r.iterations);
    out.field("relative_residual", r.relative_residual);
    out.field("history", r.history);
}

std::string obstacle(const settings& s, const solve_result& r) {
    if (r.stop == solve_stop::limit)
        return "the iteration limit was reached; raise --maxiter, or try another --precond";
    if (r.stop == solve_stop::bad_pivot && r.factors.bad_pivot)
        return fmt::format("bad pivot in row {}; try another --precond", *r.factors.bad_pivot + 1);
    if (r.stop == solve_stop::bad_pivot) return fmt::format("{}; try another --precond", fmt::join(r.notes, "; "));
    if (r.stop == solve_stop::breakdown) return "breakdown; A may be singular, or try another --method";
    if (r.relative_residual > std::cbrt(s.epsilon())) return "stagnation; A may be singular, or try a larger --restart";
    return s.single ? "stagnation; raise --rtol, or use --precision double" : "stagnation; raise --rtol";
}

std::string amg_flag(std::string name) {
    std::ranges::replace(name, '_', '-');
    return "--amg-" + name;
}

/// Passes on those that were given.
void set_amg_options(const std::map<std::string, std::string>& given, solve_options& options) {
    for (const auto& [name, value] : given) {
        if (value.empty()) continue;
        preconditioner& precond = options.strategy.precond;
        if (precond == preconditioner::automatic) precond = preconditioner::amg;
        if (precond != preconditioner::amg) refuse("{} needs --precond amg", amg_flag(name));
        try {
            set_option(options.amg, name, value);
        } catch (const error& e) {
            refuse("{}: {}", amg_flag(name), e.what());
        }
    }
}

io::host_dense load_coordinates(const settings& s, const std::string& name, std::int64_t unknowns) {
    io::host_dense xyz = load_array(s, name);
    if (xyz.is_complex || xyz.size() == 0 || xyz.cols > 3 || unknowns % xyz.rows != 0)
        refuse(
            "{}: it is {} x {}{}, but coordinates are real, in 1 to 3 columns, with one row for each node of the {} "
            "unknowns",
            name, xyz.rows, xyz.cols, xyz.is_complex ? " and complex" : "", unknowns);
    return xyz;
}

io::host_dense load_near_nullspace(const settings& s, const std::string& name, std::int64_t unknowns) {
    io::host_dense vectors = load_array(s, name);
    if (vectors.rows == 1 && vectors.cols == unknowns) std::swap(vectors.rows, vectors.cols);
    if (vectors.rows != unknowns || vectors.cols == 0)
        refuse("{}: it is {} x {}, but the near-null space needs {} rows, and one column a vector", name, vectors.rows,
               vectors.cols, unknowns);
    return vectors;
}

action declare(options& o) {
    struct arguments {
        std::string a, b, x, guess, plot, coordinates, near_nullspace;
        std::string method = "auto", precond = "auto", order = "auto", form = "auto";
        std::map<std::string, std::string> amg;
        solve_options options;
        std::optional<std::int64_t> restart, sweeps;
        bool no_shift = false;
    };
    const auto given = std::make_shared<arguments>();
    constexpr std::int64_t huge = std::int64_t{1} << 62;
    matrix_argument(o, given->a);
    o.input("-b", "B", given->b, "The right-hand side [all ones]");
    o.output("-o,--output", "X", content::array, given->x, "Where to write x, if it converges");
    o.input("--x0", "X0", given->guess, "Where to start [zero]");
    o.choice("--method", names({krylov::automatic}, krylov_methods()), given->method, "The Krylov method");
    o.choice("--precond", names({preconditioner::automatic, preconditioner::none}, preconditioners()), given->precond,
             "The preconditioner");
    o.choice("--ordering", names({ordering::automatic, ordering::natural, ordering::multicolour}), given->order,
             "The order of elimination");
    o.choice("--form",
             names({factor_form::automatic, factor_form::substitution, factor_form::sweeps, factor_form::eisenstat}),
             given->form, "How the factors are applied");
    o.integer("--sweeps", "S", given->sweeps, 1, 1'000'000, "Jacobi sweeps for each factor; implies --form sweeps [3]");
    o.flag("--single-factors", given->options.single_precision_factors, "Apply the factors in single precision");
    o.flag("--no-shift", given->no_shift, "Do not shift the diagonal after a bad pivot");
    o.tolerance("--rtol", given->options.rtol, "Iterate until |b - A x| <= T |b| [1e-8; single: 1e-4]");
    o.integer("--maxiter", "K", given->options.max_iterations, 0, huge, "The most iterations [1000 + 10 n]");
    o.integer("--restart", "M", given->restart, 1, 1'000'000, "The iterations between GMRES's restarts [30]");
    o.output("--plot", "FILE.svg", content::chart, given->plot, "Where to draw the residuals, converged or not");
    o.input("--coordinates", "FILE", given->coordinates,
            "For amg and elasticity: one row a node, one column a dimension");
    o.input("--near-nullspace", "FILE", given->near_nullspace, "For amg: columns that A nearly annihilates");
    for (const option_info& option : amg_option_names())
        o.text(amg_flag(option.name).c_str(), "VALUE", given->amg[option.name], option.meaning);
    return [given](const settings& s, report& out) {
        solve_options options = given->options;
        set_option(options, "method", given->method);
        set_option(options, "precond", given->precond);
        set_option(options, "ordering", given->order);
        set_option(options, "form", given->form);
        set_amg_options(given->amg, options);
        if (given->sweeps && options.strategy.form == factor_form::automatic)
            options.strategy.form = factor_form::sweeps;
        if (given->sweeps && options.strategy.form != factor_form::sweeps) refuse("--sweeps needs --form sweeps");
        options.sweeps = static_cast<int>(given->sweeps.value_or(options.sweeps));
        options.restart = given->restart.value_or(options.restart);
        options.shift = !given->no_shift;
        options.use_guess = !given->guess.empty();
        const io::host_csr a = load_system(s, given->a, out);
        system_arrays arrays{load_vector(s, given->b, a.rows)};
        if (options.use_guess) arrays.guess = load_vector(s, given->guess, a.rows);
        if (!given->coordinates.empty()) arrays.coordinates = load_coordinates(s, given->coordinates, a.rows);
        if (!given->near_nullspace.empty())
            arrays.near_nullspace = load_near_nullspace(s, given->near_nullspace, a.rows);
        const auto [x, result, milliseconds] = solve_system(s, a, arrays, options, out);
        if (!given->plot.empty())
            save_text(given->plot,
                      history_svg(result.history, options.rtol.value_or(s.default_tolerance()),
                                  given->a + ": " + describe(result.strategy)),
                      out);
        if (!result.converged())
            throw failure(fmt::format("{}: no convergence: the relative residual is {:.2g} after {} iterations: {}",
                                      given->a, result.relative_residual, result.iterations, obstacle(s, result)));
        save({{given->x, x}}, out);
    };
}

const command solve_command(15, "solve", "Solve A x = b by a Krylov method, with multigrid or incomplete factors",
                            declare);

/// `stored` holds the elements of `shape`. None if there are none.
template <class T>
any_matrix_view view_of(const buffer<T>& stored, const io::host_dense& shape) {
    if (shape.size() == 0) return {};
    return matrix_view<const T>{stored.data(), shape.rows, shape.cols, shape.rows};
}

}  // namespace

system_solution solve_system(const settings& s, const io::host_csr& a, const system_arrays& given,
                             solve_options options, report& out) {
    system_solution found;
    const io::host_dense& b = given.b;
    const bool is_complex = a.is_complex || b.is_complex || given.guess.is_complex || given.near_nullspace.is_complex;
    found.milliseconds = s.with_matrix(a, is_complex, [&]<class T, class I>(csr_view<const T, I> view) {
        progress_line line;
        options.progress = [&](std::int64_t iterations, double residual) {
            line.update([&] { return fmt::format("iteration {}: relative residual {:.2e}", iterations, residual); });
            return true;
        };
        const buffer<T> rhs = io::upload<T>(s.ctx, b), start = io::upload<T>(s.ctx, given.guess);
        const buffer<double> coordinates = io::upload<double>(s.ctx, given.coordinates);
        const buffer<T> near_nullspace = io::upload<T>(s.ctx, given.near_nullspace);
        options.amg.coordinates = view_of(coordinates, given.coordinates);
        options.amg.near_nullspace = view_of(near_nullspace, given.near_nullspace);
        buffer<T> x(s.ctx, a.rows);
        const double time = timed(s.ctx, [&] {
            if (options.use_guess && a.rows > 0) s.ctx.copy(x.data(), start.data(), x.bytes());
            found.result = solve(s.ctx, view, rhs, x, options);
        });
        found.x = io::download(x, a.rows);
        return time;
    });
    describe(found.result, out);
    out.time("ms", found.milliseconds, "to set up and solve");
    const double rtol = options.rtol.value_or(s.default_tolerance());
    if (!found.result.converged() && !(found.result.relative_residual <= rtol)) return found;

    require_finite(s, found.x, "the solution");
    residual r(s, op::none, found.x, b);
    for (std::int64_t i = 0; i < a.rows; ++i)
        for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) r.add(i, a.indices[k], a.value(k));
    const double scaled = r.row_scaled();
    // Rows of ordinary sizes change the residual by a small factor. Half the digits are lost only to huge ones.
    const bool rows_hidden = scaled > std::sqrt(std::max(rtol, s.epsilon()));
    out.field("scaled_residual", scaled);
    if (rows_hidden) {
        const std::string warning = fmt::format(
            "with the rows scaled to equal size the relative residual is {:.2g}, so x may be wrong in the small rows; "
            "scale the rows of A and b",
            scaled);
        out.line("warning", warning);
        out.field("warning", warning);
    }
    if (!found.result.converged()) return found;
    out.preview("x", found.x);
    constexpr auto euclidean = residual::norm::euclidean;
    out.check("checked_residual", "the relative residual", r.relative(euclidean), r.relative_bound(euclidean, rtol));
    return found;
}

}  // namespace trivet::cli
