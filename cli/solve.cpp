#include "trivet/solve.hpp"

#include <memory>

#include "files.hpp"
#include "plot.hpp"
#include "progress.hpp"
#include "residual.hpp"
#include "steps.hpp"

namespace trivet::cli {
namespace {

/// An option whose choices are the names of an enumeration's values, up to `last`.
template <class Enum>
struct named_choice {
    std::string text = "auto";
    std::vector<std::string> names = {};

    void declare(options& o, const char* option, Enum last, const char* help) {
        for (int k = 0; k <= static_cast<int>(last); ++k) names.emplace_back(name_of(static_cast<Enum>(k)));
        o.choice(option, names, text, help);
    }
    Enum value() const { return static_cast<Enum>(std::ranges::find(names, text) - names.begin()); }
};

std::string describe(const solve_strategy& s) {
    std::string text = fmt::format("{}, preconditioner {}", name_of(s.method), name_of(s.precond));
    if (s.order != ordering::automatic) text += fmt::format(" ({} order, {})", name_of(s.order), name_of(s.form));
    return text;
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
    if (r.stop == solve_stop::bad_pivot)
        return fmt::format("bad pivot in row {}; try another --precond", r.factors.bad_pivot.value_or(0) + 1);
    if (r.stop == solve_stop::breakdown) return "breakdown; A may be singular, or try another --method";
    if (r.relative_residual > std::cbrt(s.epsilon())) return "stagnation; A may be singular, or try a larger --restart";
    return s.single ? "stagnation; raise --rtol, or use --precision double" : "stagnation; raise --rtol";
}

action declare(options& o) {
    struct arguments {
        std::string a, b, x, guess, plot;
        named_choice<krylov> method;
        named_choice<preconditioner> precond;
        named_choice<ordering> order;
        named_choice<factor_form> form;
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
    given->method.declare(o, "--method", krylov::bicgstab, "The Krylov method");
    given->precond.declare(o, "--precond", preconditioner::ic0, "The preconditioner");
    given->order.declare(o, "--ordering", ordering::multicolour, "The order of elimination");
    given->form.declare(o, "--form", factor_form::eisenstat, "How the factors are applied");
    o.integer("--sweeps", "S", given->sweeps, 1, 1'000'000, "Jacobi sweeps for each factor; implies --form sweeps [3]");
    o.flag("--single-factors", given->options.single_precision_factors, "Apply the factors in single precision");
    o.flag("--no-shift", given->no_shift, "Do not shift the diagonal after a bad pivot");
    o.tolerance("--rtol", given->options.rtol, "Iterate until |b - A x| <= T |b| [1e-8; single: 1e-4]");
    o.integer("--maxiter", "K", given->options.max_iterations, 0, huge, "The most iterations [1000 + 10 n]");
    o.integer("--restart", "M", given->restart, 1, 1'000'000, "The iterations between GMRES's restarts [30]");
    o.output("--plot", "FILE.svg", content::chart, given->plot, "Where to draw the residuals, converged or not");
    return [given](const settings& s, report& out) {
        solve_options options = given->options;
        options.strategy = {given->method.value(), given->precond.value(), given->order.value(), given->form.value()};
        if (given->sweeps && options.strategy.form == factor_form::automatic)
            options.strategy.form = factor_form::sweeps;
        if (given->sweeps && options.strategy.form != factor_form::sweeps) refuse("--sweeps needs --form sweeps");
        options.sweeps = static_cast<int>(given->sweeps.value_or(options.sweeps));
        options.restart = given->restart.value_or(options.restart);
        options.shift = !given->no_shift;
        options.use_guess = !given->guess.empty();
        const io::host_csr a = load_system(s, given->a, out);
        const io::host_dense b = load_vector(s, given->b, a.rows);
        const auto [x, result, milliseconds] =
            solve_system(s, a, b, load_vector(s, given->guess, a.rows), options, out);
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

const command solve_command(15, "solve", "Solve A x = b by preconditioned CG, GMRES or BiCGStab", declare);

}  // namespace

system_solution solve_system(const settings& s, const io::host_csr& a, const io::host_dense& b,
                             const io::host_dense& guess, solve_options options, report& out) {
    system_solution found;
    const bool is_complex = a.is_complex || b.is_complex || guess.is_complex;
    found.milliseconds = s.with_matrix(a, is_complex, [&]<class T, class I>(csr_view<const T, I> view) {
        progress_line line;
        options.progress = [&](std::int64_t iterations, double residual) {
            line.update([&] { return fmt::format("iteration {}: relative residual {:.2e}", iterations, residual); });
            return true;
        };
        const buffer<T> rhs = io::upload<T>(s.ctx, b), start = io::upload<T>(s.ctx, guess);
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
    if (!found.result.converged()) return found;

    require_finite(s, found.x, "the solution");
    out.preview("x", found.x);
    residual r(s, op::none, found.x, b);
    for (std::int64_t i = 0; i < a.rows; ++i)
        for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) r.add(i, a.indices[k], a.value(k));
    const double rtol = options.rtol.value_or(s.default_tolerance()), scaled = r.row_scaled();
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
    constexpr auto euclidean = residual::norm::euclidean;
    out.check("checked_residual", "the relative residual", r.relative(euclidean), r.relative_bound(euclidean, rtol));
    return found;
}

}  // namespace trivet::cli
