#include "trivet/eigs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <memory>

#include "files.hpp"
#include "progress.hpp"
#include "residual.hpp"
#include "steps.hpp"

namespace trivet::cli {
namespace {

template <class T>
void describe(const eigs_result<T>& r, report& out) {
    std::vector<std::int64_t> missed = r.unconverged;
    for (std::int64_t& pair : missed) ++pair;
    out.line("products", std::to_string(r.products));
    out.field("products", r.products);
    out.field("converged", r.converged());
    out.field("eigenvalues", std::vector<double>(r.values.begin(), r.values.end()));
    out.field("residuals", r.residuals);
    out.field("unconverged", missed);
    if (!missed.empty())
        throw failure(fmt::format("no convergence of pairs {} after {} products; raise --maxiter, --basis or --tol",
                                  fmt::join(missed, ", "), r.products));
    if (!r.complete) throw failure("the search for repeated eigenvalues did not end; raise --maxiter");
}

void check(const settings& s, const io::host_csr& a, const eigenpairs& found, double tolerance, double norm,
           report& out) {
    const std::int64_t n = a.rows, k = found.values.size();
    double worst = 0, skew = 0;
#pragma omp parallel for reduction(max : worst, skew) schedule(dynamic)
    for (std::int64_t j = 0; j < k; ++j) {
        const double lambda = found.values.real[j];
        long double squares = 0;
        for (std::int64_t i = 0; i < n; ++i) {
            std::complex<double> sum = -lambda * found.vectors(i, j);
            for (std::int64_t p = a.offsets[i]; p < a.offsets[i + 1]; ++p)
                sum += a.value(p) * found.vectors(a.indices[p], j);
            squares += std::norm(std::complex<long double>(sum));
        }
        const double bound = std::max(tolerance * std::abs(lambda), 100 * s.epsilon() * norm) + 10 * s.epsilon() * norm;
        if (squares != 0) worst = std::max(worst, static_cast<double>(std::sqrt(squares) / bound));
        for (std::int64_t other = 0; other <= j; ++other) {
            std::complex<long double> dot = other == j ? -1 : 0;
            for (std::int64_t i = 0; i < n; ++i) dot += std::conj(found.vectors(i, other)) * found.vectors(i, j);
            skew = std::max(skew, static_cast<double>(std::abs(dot)));
        }
    }
    out.check("residual_ratio", "the worst residual over its tolerance", worst, 1);
    out.check("orthogonality", "max |Z^H Z - I|", skew, (100 + 10 * static_cast<double>(k)) * s.epsilon());
}

action declare(options& o) {
    struct arguments {
        std::string a, w, z, which = "largest";
        std::optional<std::int64_t> k;
        eigs_options options;
    };
    const auto given = std::make_shared<arguments>();
    constexpr std::int64_t huge = std::int64_t{1} << 62;
    matrix_argument(o, given->a);
    o.integer("-k", "K", given->k, 1, huge, "How many eigenpairs; required");
    o.choice("--which", {"largest", "smallest", "magnitude"}, given->which, "Algebraically, or the largest in modulus");
    o.tolerance("--tol", given->options.tolerance, "Until |A v - w v| <= max(T |w|, 100 eps |A|) [1e-8; single: 1e-4]");
    o.integer("--basis", "M", given->options.basis, 1, huge, "The Lanczos vectors to hold [max(2 K + 20, 40)]");
    o.integer("--maxiter", "P", given->options.max_products, 0, huge, "The most products with A [1000000 + 100 n]");
    o.output("-o,--output", "W", content::array, given->w, "Where to write the eigenvalues, ascending");
    o.output("--vectors", "Z", content::array, given->z, "Where to write the eigenvectors, as columns");
    return [given](const settings& s, report& out) {
        if (!given->k) refuse("-k is required: say how many eigenpairs you want");
        const std::int64_t k = *given->k;
        const io::host_csr a = load_system(s, given->a, out);
        if (k > a.rows) refuse("{}: -k is {}, but it has {} eigenvalues", given->a, k, a.rows);
        eigs_options options = given->options;
        options.which = given->which == "largest"    ? spectrum_end::largest
                        : given->which == "smallest" ? spectrum_end::smallest
                                                     : spectrum_end::magnitude;
        eigenpairs pairs;
        const double norm = s.with_matrix(a, a.is_complex, [&]<class T, class I>(csr_view<const T, I> view) {
            progress_line line;
            options.progress = [&](std::int64_t products, std::int64_t converged) {
                line.update([&] { return fmt::format("{} products: {} of {} pairs", products, converged, k); });
                return true;
            };
            std::optional<eigs_result<T>> r;
            try {
                out.time("ms", timed(s.ctx, [&] { r = eigs(s.ctx, view, k, options); }), "to set up and solve");
            } catch (const error& e) {
                throw error(e.code(), given->a + ": " + e.what());
            }
            pairs = {{k, 1, {r->values.begin(), r->values.end()}}, io::download(r->vectors, a.rows, k)};
            out.preview("values", pairs.values);
            describe(*r, out);
            return r->norm;
        });
        require_finite(s, pairs.vectors, "an eigenvector");
        check(s, a, pairs, options.tolerance.value_or(s.default_tolerance()), norm, out);
        save({{given->w, pairs.values}, {given->z, pairs.vectors, io::array_shape::matrix}}, out);
    };
}

const command eigs_command(16, "eigs", "A few eigenpairs at one end of a symmetric or Hermitian matrix", declare);

}  // namespace
}  // namespace trivet::cli
