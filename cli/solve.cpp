#include "trivet/solve.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <sstream>
#include <utility>

#include "files.hpp"
#include "general.hpp"
#include "plot.hpp"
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

std::string obstacle(const settings& s, const solve_result& r) {
    if (r.stop == solve_stop::bad_pivot && r.factors.bad_pivot)
        return fmt::format("bad pivot in row {}; try another --precond", *r.factors.bad_pivot + 1);
    if (r.stop == solve_stop::bad_pivot) return fmt::format("{}; try another --precond", fmt::join(r.notes, "; "));
    const auto singular =
        std::ranges::find_if(r.notes, [](auto& note) { return note.find(" singular") != std::string::npos; });
    if (singular != r.notes.end())
        return fmt::format("{}; for the least-squares solution, give --nullspace", *singular);
    if (r.stop == solve_stop::limit)
        return "the iteration limit was reached; raise --maxiter, or try another --precond";
    const bool factored = r.strategy.precond == preconditioner::lu;
    if (r.stop == solve_stop::inaccurate)
        return fmt::format("that meets the tolerance, but x may be wrong; {}",
                           factored ? "A is too ill-conditioned" : "try --precond lu");
    if (!factored && r.relative_residual > std::cbrt(s.epsilon()))
        return fmt::format("{}; try --precond lu", name_of(r.stop));
    return s.single ? "stagnation; raise --rtol, or use --precision double" : "stagnation; raise --rtol";
}

std::string flag_of(std::string name) {
    std::ranges::replace(name, '_', '-');
    return "--" + name;
}

/// Passes on those that were given. Those of multigrid choose it.
void set_named_options(const std::map<std::string, std::string>& given, solve_options& options) {
    for (const auto& [name, value] : given) {
        if (value.empty()) continue;
        preconditioner& precond = options.strategy.precond;
        if (name.starts_with("amg") && precond == preconditioner::automatic) precond = preconditioner::amg;
        if (name.starts_with("amg") && precond != preconditioner::amg) refuse("{} needs --precond amg", flag_of(name));
        try {
            set_option(options, name, value);
        } catch (const error& e) {
            refuse("{}: {}", flag_of(name), e.what());
        }
    }
}

/// From NAME=VALUE,NAME=VALUE.
void set_schur_options(const std::string& list, schur_options& options) {
    std::istringstream items(list);
    for (std::string item; std::getline(items, item, ',');) {
        const std::size_t equals = item.find('=');
        if (equals == std::string::npos) refuse("--schur-options: '{}' is not NAME=VALUE", item);
        try {
            set_option(options, item.substr(0, equals), item.substr(equals + 1));
        } catch (const error& e) {
            refuse("--schur-options: {}", e.what());
        }
    }
}

io::host_dense load_space(const settings& s, const std::string& name, std::int64_t unknowns, const char* what) {
    io::host_dense vectors = load_array(s, name);
    if (vectors.rows == 1 && vectors.cols == unknowns) std::swap(vectors.rows, vectors.cols);
    if (vectors.rows != unknowns || vectors.cols == 0)
        refuse("{}: it is {} x {}, but the {} needs {} rows, and one column a vector", name, vectors.rows, vectors.cols,
               what, unknowns);
    return vectors;
}

action declare(options& o) {
    struct arguments {
        std::string a, b, x, guess, plot, coordinates, near_nullspace, nullspace;
        std::string schur_options, schur_fields, schur_matrix;
        std::string method = "auto", precond = "auto", order = "auto", form = "auto";
        std::map<std::string, std::string> named;
        solve_options options;
        std::optional<std::int64_t> restart, sweeps;
        bool no_shift = false;
    };
    const auto given = std::make_shared<arguments>();
    constexpr std::int64_t huge = std::int64_t{1} << 62;
    matrix_argument(o, given->a);
    o.input("-b", "B", given->b, "The right-hand side, or several as columns [all ones]");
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
    o.input("--nullspace", "FILE", given->nullspace,
            "Columns that span the null space of a singular A, for least squares");
    o.input("--schur-fields", "FILE", given->schur_fields, "For schur: 0 or 1 for each unknown, by its field");
    o.input("--schur-matrix", "FILE", given->schur_matrix, "For schur: a multiple of the Schur complement, roughly");
    o.text("--schur-options", "LIST", given->schur_options, "For schur, as in split=900,first_amg_sweeps=2");
    for (const auto& [family, list] : {std::pair("amg_", amg_option_names()), std::pair("lu_", lu_option_names())})
        for (const option_info& option : list) {
            const std::string name = std::string(family) + option.name;
            o.text(flag_of(name).c_str(), "VALUE", given->named[name], option.meaning);
        }
    return [given](const settings& s, report& out) {
        solve_options options = given->options;
        set_option(options, "method", given->method);
        set_option(options, "precond", given->precond);
        set_option(options, "ordering", given->order);
        set_option(options, "form", given->form);
        if (!(given->schur_options + given->schur_fields + given->schur_matrix).empty()) {
            preconditioner& precond = options.strategy.precond;
            if (precond == preconditioner::automatic) precond = preconditioner::schur;
            if (precond != preconditioner::schur) refuse("the options that begin with --schur need --precond schur");
        }
        set_schur_options(given->schur_options, options.schur);
        set_named_options(given->named, options);
        if (given->sweeps && options.strategy.form == factor_form::automatic)
            options.strategy.form = factor_form::sweeps;
        if (given->sweeps && options.strategy.form != factor_form::sweeps) refuse("--sweeps needs --form sweeps");
        options.sweeps = static_cast<int>(given->sweeps.value_or(options.sweeps));
        options.restart = given->restart.value_or(options.restart);
        options.shift = !given->no_shift;
        options.use_guess = !given->guess.empty();
        const io::host_csr a = load_equations(s, given->a, out);
        system_arrays arrays{load_columns(s, given->b, a.rows)};
        if (options.use_guess) arrays.guess = (arrays.b.cols > 1 ? load_columns : load_vector)(s, given->guess, a.cols);
        if (options.use_guess && arrays.guess.cols != arrays.b.cols)
            refuse("{}: it has {} columns, but b has {}", given->guess, arrays.guess.cols, arrays.b.cols);
        const io::array_shape shape = arrays.b.cols > 1 ? io::array_shape::matrix : io::array_shape::vector;
        if (a.rows != a.cols) {
            const bool chooses =
                options.strategy.method != krylov::automatic || options.strategy.precond != preconditioner::automatic;
            if (chooses || !(given->plot + given->coordinates + given->near_nullspace + given->nullspace).empty())
                refuse("{}: it is {} x {}, and least squares takes only -b, --x0, --rtol, --maxiter and -o", given->a,
                       a.rows, a.cols);
            return save({{given->x, solve_least_squares(s, a, arrays, options, out), shape}}, out);
        }
        if (!given->coordinates.empty()) arrays.coordinates = load_coordinates(s, given->coordinates, a.rows);
        if (!given->near_nullspace.empty())
            arrays.near_nullspace = load_space(s, given->near_nullspace, a.rows, "near-null space");
        if (!given->nullspace.empty()) arrays.nullspace = load_space(s, given->nullspace, a.rows, "null space");
        if (!given->schur_fields.empty()) arrays.schur_fields = load_vector(s, given->schur_fields, a.rows);
        if (report unused; !given->schur_matrix.empty())
            arrays.schur_matrix = load_system(s, given->schur_matrix, unused);
        const auto [x, result, milliseconds] = solve_system(s, a, arrays, options, out);
        if (!given->plot.empty())
            save_text(given->plot,
                      history_svg(result.history, options.rtol.value_or(s.default_tolerance()),
                                  given->a + ": " + describe(result.strategy)),
                      out);
        if (!result.converged())
            throw failure(fmt::format("{}: no convergence: the relative residual is {:.2g} after {} iterations: {}",
                                      given->a, result.relative_residual, result.iterations, obstacle(s, result)));
        save({{given->x, x, shape}}, out);
    };
}

const command solve_command(15, "solve", "Solve A x = b, with multigrid or factors, or by least squares", declare);

}  // namespace
}  // namespace trivet::cli
