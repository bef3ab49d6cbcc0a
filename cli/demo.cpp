#include <algorithm>
#include <cmath>
#include <memory>

#include "files.hpp"
#include "io/generate.hpp"
#include "steps.hpp"

namespace trivet::cli {
namespace {

constexpr std::int64_t most_eigenpairs = 16, most_iterations = 5000, largest_dense_side = 4096, largest_grid_side = 300;

/// The Hermitian part of the three central diagonals. A diagonal unitary similarity makes a complex one real.
io::host_tridiagonal central_diagonals(const settings& s, const io::host_csr& a) {
    io::host_tridiagonal t;
    for (std::int64_t i = 0; i < a.rows; ++i) {
        t.diagonal.push_back(element(a, i, i).real());
        if (i == 0) continue;
        const std::complex<double> mean = element(a, i - 1, i) / 2.0 + std::conj(element(a, i, i - 1)) / 2.0;
        const double entry = a.is_complex ? std::abs(mean) : mean.real();
        t.off_diagonal.push_back(s.single ? static_cast<float>(entry) : entry);
    }
    return t;
}

/// Many a real matrix has a triangle that no method can solve with. The routine is still worth showing on its pattern.
void show_solve(const settings& s, const io::host_csr& a, const char* method, report& out) {
    const io::host_dense b = load_vector(s, "", a.rows);
    report own;
    try {
        solve_triangle(s, a, b, {.method = method}, own);
    } catch (const failure& e) {
        const std::string_view cause = e.what();
        out.line("note", fmt::format("the triangle as it stands does not apply: {}", cause.substr(0, cause.find(';'))));
        out.line("", "so it gets a dominant diagonal");
        out.field("own_triangle_failed", e.what());
        solve_triangle(s, io::with_dominant_diagonal(a), b, {.method = method}, out);
        return;
    }
    out.append(own);
}

/// No preconditioner, each of the library's, and the automatic choice, on b = A times ones.
void compare_solvers(const settings& s, const io::host_csr& a, report& out) {
    io::host_dense b{a.rows, 1, std::vector<double>(a.rows), std::vector<double>(a.is_complex ? a.rows : 0),
                     a.is_complex};
    for (std::int64_t i = 0; i < a.rows; ++i) {
        std::complex<double> sum = 0;
        for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) sum += a.value(k);
        b.real[i] = s.single ? static_cast<float>(sum.real()) : sum.real();
        if (a.is_complex) b.imag[i] = s.single ? static_cast<float>(sum.imag()) : sum.imag();
    }
    const system_arrays arrays{std::move(b)};
    const auto run = [&](preconditioner precond) {
        report part;
        const system_solution found =
            solve_system(s, a, arrays, {.strategy = {.precond = precond}, .max_iterations = most_iterations}, part);
        const solve_result& r = found.result;
        std::string how = name_of(r.strategy.method);
        if (r.strategy.precond != preconditioner::none) how += fmt::format(", {}", name_of(r.strategy.precond));
        if (r.strategy.order != ordering::automatic)
            how += fmt::format(", {}, {}", name_of(r.strategy.order), name_of(r.strategy.form));
        out.line(name_of(precond), fmt::format("{:>6} iterations {:>10.2f} ms   {}: {}", r.iterations,
                                               found.milliseconds, name_of(r.stop), how));
        if (r.stop == solve_stop::bad_pivot && !r.notes.empty()) out.line("", r.notes.back());
        out.fields(name_of(precond), part);
        return r;
    };
    const bool hermitian = run(preconditioner::none).strategy.method == krylov::cg;
    // Factors with fill may take hours, or not fit. The automatic choice takes them where they pay.
    const std::vector others{preconditioner::jacobi, hermitian ? preconditioner::ic0 : preconditioner::ilu0,
                             preconditioner::amg, preconditioner::automatic};
    std::vector<solve_result> results;
    results.reserve(others.size());
    for (const preconditioner precond : others) results.push_back(run(precond));
    const auto multigrid = std::ranges::find_if(results, [](const auto& r) { return !r.hierarchy.levels.empty(); });
    if (multigrid != results.end()) out.lines("hierarchy", to_string(multigrid->hierarchy));
    if (std::ranges::none_of(results, &solve_result::converged))
        throw failure(fmt::format("the solver ends in {} after {} iterations", name_of(results.back().stop),
                                  results.back().iterations));
}

void demonstrate(const settings& s, const io::host_csr& a, report& out) {
    std::int64_t checked = 0, skipped = 0;
    const auto step = [&](const char* key, const std::string& heading, bool needs_square,
                          const std::function<void(report&)>& work) {
        report part;
        try {
            if (needs_square && a.rows != a.cols) throw failure("the matrix is not square");
            work(part);
            ++checked;
        } catch (const failure& e) {
            part.line("skipped", fmt::format("this step does not apply: {}", e.what()));
            part.field("skipped", e.what());
            ++skipped;
        } catch (const wrong_answer&) {
            out.section(key, heading, part);
            throw;
        }
        out.section(key, heading, part);
    };
    step("solve", "Solve A x = b: in five ways, set-up included", true,
         [&](report& part) { compare_solvers(s, a, part); });
    step("factorize", "Factor a saddle point, with the direct solver", false, [&](report& part) {
        factor_saddle_point(s, std::clamp<std::int64_t>(std::llround(std::sqrt(a.rows)), 2, largest_grid_side), part);
    });
    step("trsv", "Solve with the lower triangle, by substitution", true,
         [&](report& part) { show_solve(s, a, "direct", part); });
    step("itsv", "Solve with the lower triangle, by Jacobi sweeps", true,
         [&](report& part) { show_solve(s, a, "jacobi", part); });
    step("csr2csc", "CSR to CSC", false, [&](report& part) { convert(s, a, "csc", 1, "", part); });
    step("csr2bsr", "CSR to BSR", false,
         [&](report& part) { convert(s, a, "bsr", std::max(2, natural_block(s, a, part)), "", part); });
    step("tridiag", "The smallest eigenpairs of the three central diagonals, symmetrised", true, [&](report& part) {
        solve_tridiagonal(s, central_diagonals(s, a), tridiag_range::by_index(0, std::min(a.rows, most_eigenpairs)),
                          true, part);
    });
    step("gemv", "The leading block, made dense, times a vector", false, [&](report& part) {
        const io::host_dense block = io::dense_block(a, "the leading block", 0, 0, std::min(a.rows, largest_dense_side),
                                                     std::min(a.cols, largest_dense_side));
        multiply(s, block, op::none, load_vector(s, "", block.cols), part);
    });
    out.line("", "");
    out.line("done", fmt::format("{} steps passed their checks, and {} did not apply", checked, skipped));
}

action declare(options& o) {
    const auto name = std::make_shared<std::string>("laplace3d:100");
    o.input("A", "MATRIX", *name, "A file, or a generated problem [" + *name + "]");
    return [name](const settings& s, report& out) { demonstrate(s, load_matrix(s, *name, out), out); };
}

const command demo_command(100, "demo",
                           "Run the solvers and the kernels on one matrix, with the time and the check of each",
                           declare);

}  // namespace
}  // namespace trivet::cli
