#include "general.hpp"

#include <fmt/format.h>

#include "progress.hpp"
#include "search.hpp"
#include "trivet/least_squares.hpp"

namespace trivet::cli {
namespace {

using std::int64_t;
using numbers = std::vector<std::complex<long double>>;

numbers column_of(const io::host_dense& a, int64_t j) {
    numbers column;
    for (int64_t i = 0; i < a.rows; ++i) column.emplace_back(a(i, j));
    return column;
}

numbers product(const io::host_csr& a, const numbers& x, bool adjoint = false) {
    numbers y(adjoint ? a.cols : a.rows);
    for (int64_t i = 0; i < a.rows; ++i)
        for (int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
            const std::complex<long double> entry = a.value(k);
            adjoint ? y[a.indices[k]] += std::conj(entry) * x[i] : y[i] += entry * x[a.indices[k]];
        }
    return y;
}

long double length(const numbers& x) {
    long double squares = 0;
    for (const auto entry : x) squares += std::norm(entry);
    return std::sqrt(squares);
}

long double frobenius(const io::host_csr& a) {
    long double squares = 0;
    for (int64_t k = 0; k < a.nnz(); ++k) squares += std::norm(std::complex<long double>(a.value(k)));
    return std::sqrt(squares);
}

/// x solves a nearby system, or is the least-squares solution of one, if either of two residuals is small.
/// Source: Stewart, in Rice (editor), Mathematical Software III, 1977.
double backward_error(const settings& s, const io::host_csr& a, const numbers& x, numbers r) {
    const long double norm = frobenius(a), terms = length(r) + norm * length(x);
    const numbers ax = product(a, x);
    for (int64_t i = 0; i < a.rows; ++i) r[i] -= ax[i];
    const long double normal = length(product(a, r, true)) - 20 * s.epsilon() * norm * terms;
    return normal <= 0 ? 0 : static_cast<double>(std::min(length(r) / terms, normal / (norm * length(r))));
}

void check_pairs(const settings& s, const io::host_csr& a, const io::host_csr* mass, const eigenpairs& found,
                 double tolerance, report& out) {
    const long double of_a = frobenius(a), of_m = mass ? frobenius(*mass) : 1;
    double worst = 0;
    for (int64_t j = 0; j < found.values.size(); ++j) {
        const std::complex<long double> lambda = found.values.value(j);
        const numbers z = column_of(found.vectors, j), mz = mass ? product(*mass, z) : z;
        numbers r = product(a, z);
        for (int64_t i = 0; i < a.rows; ++i) r[i] -= lambda * mz[i];
        const long double rounding = s.epsilon() * (of_a + std::abs(lambda) * of_m) * length(z);
        const long double bound = std::max(tolerance * std::abs(lambda) * length(mz), 100 * rounding) + 10 * rounding;
        if (length(r) != 0) worst = std::max(worst, static_cast<double>(length(r) / bound));
    }
    out.check("residual_ratio", "the worst residual over its tolerance", worst, 1);
}

}  // namespace

io::host_dense solve_least_squares(const settings& s, const io::host_csr& a, const system_arrays& given,
                                   const solve_options& options, report& out) {
    const io::host_dense& b = given.b;
    const double rtol = options.rtol.value_or(s.default_tolerance());
    progress_line line;
    least_squares_options settings{.a_tolerance = rtol, .b_tolerance = rtol, .use_guess = options.use_guess};
    settings.max_iterations = options.max_iterations;
    settings.progress = [&](int64_t iterations, double residual) {
        line.update([&] { return fmt::format("iteration {}: residual {:.2e}", iterations, residual); });
        return true;
    };
    std::vector<least_squares_result> results(b.cols);
    io::host_dense found;
    const bool is_complex = a.is_complex || b.is_complex || given.guess.is_complex;
    const double milliseconds = s.with_matrix(a, is_complex, [&]<class T, class I>(csr_view<const T, I> view) {
        const buffer<T> rhs = io::upload<T>(s.ctx, b), start = io::upload<T>(s.ctx, given.guess);
        buffer<T> x(s.ctx, a.cols * b.cols);
        const double time = timed(s.ctx, [&] {
            if (options.use_guess && a.cols > 0) s.ctx.copy(x.data(), start.data(), x.bytes());
            for (int64_t j = 0; j < b.cols; ++j)
                results[j] = least_squares(s.ctx, view, {rhs.data() + j * a.rows, a.rows},
                                           {x.data() + j * a.cols, a.cols}, settings);
        });
        found = io::download(x, a.cols, b.cols);
        return time;
    });
    const auto r = std::ranges::max(results, {}, [](auto& one) { return std::pair(!one.converged(), one.residual); });
    out.line("method", "lsmr, for the least-squares solution of least norm");
    out.field("method", "lsmr");
    out.line("iterations", fmt::format("{}, {}", r.iterations, name_of(r.stop)));
    out.field("converged", r.converged());
    out.field("stop", name_of(r.stop));
    out.field("iterations", r.iterations);
    out.line("residual", fmt::format("|b - A x| = {:.6g}", r.residual));
    out.field("residual", r.residual);
    out.time("ms", milliseconds, "to set up and solve");
    if (!r.converged())
        throw failure(
            fmt::format("no convergence after {} iterations: {}; raise --maxiter or --rtol, or scale the columns",
                        r.iterations, name_of(r.stop)));
    out.preview("x", found);
    double worst = 0;
    for (int64_t j = 0; j < b.cols; ++j)
        worst = std::max(worst, backward_error(s, a, column_of(found, j), column_of(b, j)));
    out.check("backward_error", "the backward error", worst, rtol + 20 * s.epsilon());
    return found;
}

eigenpairs find_general_pairs(const settings& s, const io::host_csr& a, const io::host_csr* mass,
                              std::optional<double> sigma, int64_t k, general_eigs_options options, report& out) {
    progress_line line;
    options.progress = [&](int64_t products, int64_t converged) {
        line.update([&] { return fmt::format("{} products: {} of {} pairs", products, converged, k); });
        return true;
    };
    eigenpairs pairs{{k, 1, {}, {}, true}, {}};
    s.with_matrix(a, a.is_complex || (mass && mass->is_complex), [&]<class T, class I>(csr_view<const T, I> view) {
        const auto first = make_operator(s.ctx, view);
        const auto second = mass ? make_operator(s.ctx, io::upload<T, I>(s.ctx, *mass).cview()) : nullptr;
        general_eigenproblem<T> problem{*first, second.get()};
        if (sigma) problem.sigma = static_cast<real_of<T>>(*sigma);
        std::optional<general_eigs_result<T>> r;
        out.time("ms", timed(s.ctx, [&] { r = general_eigs(s.ctx, problem, k, options); }), "to set up and solve");
        for (const auto value : r->values)
            pairs.values.real.push_back(value.real()), pairs.values.imag.push_back(value.imag());
        pairs.vectors = io::download(r->vectors, a.rows, k);
        out.preview("values", pairs.values);
        out.field("imaginary_parts", pairs.values.imag);
        describe_search(*r, pairs.values.real, out);
    });
    check_pairs(s, a, mass, pairs, std::max(options.tolerance.value_or(0), s.default_tolerance()), out);
    return pairs;
}

}  // namespace trivet::cli
