#include "trivet/trsv.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#include "files.hpp"
#include "residual.hpp"
#include "steps.hpp"
#include "trivet/itsv.hpp"

namespace trivet::cli {
namespace {

double max_norm(const io::host_dense& v) {
    double most = 0;
    for (std::int64_t k = 0; k < v.size(); ++k) most = std::max(most, std::abs(v.value(k)));
    return most;
}

template <class Plan, class Matrix>
Plan analyse(const context& ctx, Matrix a, const trsv_request& request, report& out) {
    std::optional<Plan> plan;
    const auto make = [&] {
        plan.emplace(ctx, a, request.upper ? uplo::upper : uplo::lower, request.unit ? diag::unit : diag::stored,
                     request.operation);
    };
    out.time("analysis_ms", timed(ctx, make), "to analyse");
    if (const auto row = plan->zero_pivot()) {
        out.field("zero_pivot", *row + 1);
        throw failure(
            fmt::format("zero pivot in row {}, whose diagonal entry is {}; store a nonzero one, or use --unit",
                        *row + 1, row == plan->missing_diagonal() ? "missing" : "zero"));
    }
    return std::move(*plan);
}

struct sweep_outcome {
    bool converged = false;
    std::vector<double> history = {};
    const char* obstacle = "raise --maxiter";
};

/// The iterates of a triangular system stop changing after as many sweeps as it has levels. Sweeping in rounds notices
/// that, and an overflow, long before a limit that has to allow for the deepest matrix.
template <class T, class I>
sweep_outcome sweep(itsv_plan<T, I>& plan, const buffer<T>& b, buffer<T>& x, double tolerance, std::int64_t tests) {
    constexpr std::int64_t round = 500;
    x.context().fill_bytes(x.data(), 0, x.bytes());
    sweep_outcome outcome;
    std::vector<T> earlier;
    while (std::ssize(outcome.history) < tests) {
        const itsv_result result =
            plan.solve(b.cview(), x.view(),
                       {.tolerance = tolerance, .max_steps = std::min(round, tests - std::ssize(outcome.history))});
        outcome.history.insert(outcome.history.end(), result.history.begin(), result.history.end());
        outcome.converged = result.converged();
        if (outcome.converged) break;
        if (!std::isfinite(outcome.history.back())) {
            outcome.obstacle = "the sweeps diverge";
            break;
        }
        if (std::vector<T> now = x.to_host(); std::exchange(earlier, now) == now) {
            outcome.obstacle = "rounding allows no better, so raise --tol";
            break;
        }
    }
    return outcome;
}

void describe(sweep_outcome outcome, double b_norm, double tolerance, report& out) {
    for (double& norm : outcome.history) norm /= b_norm;
    const std::int64_t sweeps = std::max<std::int64_t>(std::ssize(outcome.history) - 1, 0);
    out.line("sweeps", std::to_string(sweeps));
    out.field("converged", outcome.converged);
    out.field("iterations", sweeps);
    out.field("history", outcome.history);
    if (!outcome.converged)
        throw failure(
            fmt::format("no convergence: the relative residual is {:.2g} after {} sweeps, and --tol is {}; "
                        "{}, or use --method direct",
                        outcome.history.back(), sweeps, tolerance, outcome.obstacle));
}

residual residual_of(const settings& s, const io::host_csr& a, const io::host_dense& x, const io::host_dense& b,
                     const trsv_request& request) {
    residual r(s, request.operation, x, b);
    for (std::int64_t i = 0; i < a.rows; ++i) {
        if (request.unit) r.add(i, i, 1);
        for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
            const std::int64_t j = a.indices[k];
            if (j == i ? !request.unit : (j > i) == request.upper) r.add(i, j, a.value(k));
        }
    }
    return r;
}

action declare(options& o) {
    struct arguments : trsv_request {
        std::string a, b, x;
    };
    const auto given = std::make_shared<arguments>();
    matrix_argument(o, given->a);
    o.input("-b", "B", given->b, "The right-hand side [all ones]");
    o.output("-o,--output", "X", content::array, given->x, "Where to write x");
    o.flag("--upper", given->upper, "M is the upper triangle of A, not the lower");
    o.flag("--unit", given->unit, "The diagonal of M is ones, whatever A stores there");
    o.operation(given->operation);
    o.choice("--method", {"direct", "jacobi"}, given->method, "Substitution, or Jacobi sweeps from zero");
    o.tolerance("--tol", given->tolerance, "Sweep until max |b - op(M) x| <= T max |b| [1e-8; single: 1e-4]");
    o.integer("--maxiter", "K", given->max_iterations, 0, std::int64_t{1} << 62, "The most sweeps [the order of A]");
    return [given](const settings& s, report& out) {
        const io::host_csr a = load_matrix(s, given->a, out);
        if (a.rows != a.cols)
            refuse("{}: it is {} x {}, but a triangular solve needs a square matrix", given->a, a.rows, a.cols);
        try {
            save({{given->x, solve_triangle(s, a, load_vector(s, given->b, a.rows), *given, out)}}, out);
        } catch (const failure& e) {
            throw failure(given->a + ": " + e.what());
        }
    };
}

const command trsv_command(20, "trsv", "Solve op(M) x = b, where M is a triangle of the sparse matrix A", declare);

}  // namespace

io::host_dense solve_triangle(const settings& s, const io::host_csr& a, const io::host_dense& b,
                              const trsv_request& request, report& out) {
    const bool direct = request.method == "direct";
    const double b_max = max_norm(b), b_norm = b_max > 0 ? b_max : 1;
    const double tolerance = request.tolerance.value_or(s.default_tolerance());
    out.field("method", request.method);
    io::host_dense x = s.with_matrix(a, a.is_complex || b.is_complex, [&]<class T, class I>(csr_view<const T, I> view) {
        const buffer<T> rhs = io::upload<T>(s.ctx, b);
        buffer<T> solution(s.ctx, a.rows);
        if (direct) {
            auto plan = analyse<trsv_plan<T, I>>(s.ctx, view, request, out);
            out.time("ms", timed(s.ctx, [&] { plan.solve(rhs.cview(), solution.view()); }), "to solve");
            out.line("levels", std::to_string(plan.levels()));
            out.field("levels", plan.levels());
        } else {
            auto plan = analyse<itsv_plan<T, I>>(s.ctx, view, request, out);
            const std::int64_t tests = request.max_iterations.value_or(a.rows) + 1;
            sweep_outcome outcome;
            out.time("ms", timed(s.ctx, [&] { outcome = sweep(plan, rhs, solution, tolerance * b_norm, tests); }),
                     "to solve");
            describe(outcome, b_norm, tolerance, out);
        }
        return io::download(solution, a.rows);
    });

    require_finite(s, x, "the solution");
    out.preview("x", x);
    const residual r = residual_of(s, a, x, b, request);
    const double relative = r.relative(residual::norm::maximum),
                 bound = r.relative_bound(residual::norm::maximum, tolerance);
    out.field("relative_residual", relative);
    // Where x is huge the residual is rounding noise, and sweeps are held to what substitution achieves.
    if (direct || relative > bound)
        out.check("backward_error", "the backward error", r.backward_error(), r.backward_error_bound());
    else
        out.check("relative_residual", "the relative residual", relative, bound);
    return x;
}

}  // namespace trivet::cli
