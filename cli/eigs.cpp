#include <fmt/format.h>

#include <charconv>
#include <memory>

#include "faces/internal.hpp"
#include "files.hpp"
#include "general.hpp"
#include "progress.hpp"
#include "residual.hpp"
#include "search.hpp"
#include "steps.hpp"
#include "trivet/modes.hpp"

namespace trivet::cli {
namespace {

template <class T>
void describe(const eigs_result<T>& r, report& out) {
    if (r.route != preconditioner::none) out.field("route", std::string(name_of(r.route)));
    if (r.counted_below) out.field("counted_below", *r.counted_below);
    describe_search(r, {r.values.begin(), r.values.end()}, out);
}

/// Column j of a matrix times the vectors, and the norm of the terms that were added up in it.
struct product {
    product(const io::host_csr* a, const io::host_dense& z, std::int64_t j) : values(z.rows) {
        long double squares = 0;
        for (std::int64_t i = 0; i < z.rows; ++i) {
            double row = a ? 0 : 1;
            values[i] = a ? 0 : z(i, j);
            for (std::int64_t p = a ? a->offsets[i] : 0; a && p < a->offsets[i + 1]; ++p) {
                values[i] += a->value(p) * z(a->indices[p], j);
                row += std::abs(a->value(p).real()) + std::abs(a->value(p).imag());
            }
            squares += std::norm(std::complex<long double>(row * z(i, j)));
            length = std::hypot(length, std::abs(values[i]));
        }
        terms = static_cast<double>(std::sqrt(squares));
    }

    std::vector<std::complex<double>> values;
    double length = 0, terms = 0;
};

/// `norm` is the library's size of A. The test of a pencil also excuses the rounding of the rows that hold the vector.
void check(const settings& s, const io::host_csr& a, const io::host_csr* mass, bool as_pencil, const eigenpairs& found,
           double tolerance, double norm, report& out) {
    const std::int64_t n = a.rows, k = found.values.size();
    double worst = 0, skew = 0;
#pragma omp parallel for reduction(max : worst, skew) schedule(dynamic)
    for (std::int64_t j = 0; j < k; ++j) {
        const double lambda = found.values.real[j];
        const product az(&a, found.vectors, j), mz(mass, found.vectors, j);
        long double squares = 0;
        for (std::int64_t i = 0; i < n; ++i)
            squares += std::norm(std::complex<long double>(az.values[i] - lambda * mz.values[i]));
        const double size =
            !as_pencil ? norm
                       : norm * product(nullptr, found.vectors, j).length + az.terms + std::abs(lambda) * mz.terms;
        const double bound =
            std::max(tolerance * std::abs(lambda) * mz.length, 100 * s.epsilon() * size) + 10 * s.epsilon() * size;
        if (squares != 0) worst = std::max(worst, static_cast<double>(std::sqrt(squares) / bound));
        for (std::int64_t other = 0; other <= j; ++other) {
            std::complex<long double> dot = other == j ? -1 : 0;
            for (std::int64_t i = 0; i < n; ++i) dot += std::conj(found.vectors(i, other)) * mz.values[i];
            skew = std::max(skew, static_cast<double>(std::abs(dot)));
        }
    }
    out.check("residual_ratio", "the worst residual over its tolerance", worst, 1);
    out.check("orthogonality", mass ? "max |Z^H M Z - I|" : "max |Z^H Z - I|", skew,
              (100 + 10 * static_cast<double>(k)) * s.epsilon());
}

struct arguments {
    std::string a, mass, sigma, coordinates, w, z, which = "auto";
    std::optional<std::int64_t> k;
    std::optional<value_range> between;
    eigs_options options;
};

std::optional<double> shift_of(const std::string& text) {
    if (text.empty()) return {};
    double sigma = 0;
    const char* last = text.data() + text.size();
    const auto [end, status] = std::from_chars(text.data() + (text[0] == '+'), last, sigma);
    if (status != std::errc{} || end != last || !std::isfinite(sigma))
        refuse("--sigma is '{}', which is not a finite number", text);
    return sigma;
}

bool is_hermitian(const settings& s, const io::host_csr& a) {
    return s.with_matrix(a, a.is_complex, [&](auto view) { return faces::is_hermitian(s.ctx, view); });
}

general_eigs_options general_options(const arguments& given) {
    if (given.which == "lowest" || given.between || !given.coordinates.empty())
        refuse("{}: the problem is not symmetric, as the lowest modes need; use --sigma 0", given.a);
    const bool near_zero = given.which == "auto" && !given.mass.empty() && given.sigma.empty();
    return {given.which == "largest"    ? plane_end::largest_real
            : given.which == "smallest" ? plane_end::smallest_real
            : near_zero                 ? plane_end::smallest_magnitude
                                        : plane_end::largest_magnitude,
            given.options.tolerance, given.options.basis, given.options.max_products};
}

void run(const arguments& given, const settings& s, report& out) {
    if (!given.k && !given.between) refuse("-k is required: say how many eigenpairs you want");
    const std::optional<double> sigma = shift_of(given.sigma);
    const io::host_csr a = load_system(s, given.a, out);
    const std::int64_t k = given.k.value_or(a.rows);
    if (k > a.rows) refuse("{}: -k is {}, but it has {} eigenvalues", given.a, k, a.rows);
    report unused;
    const auto mass = given.mass.empty() ? std::nullopt : std::optional(load_system(s, given.mass, unused));
    if (mass && mass->rows != a.rows)
        refuse("{0}: it is {1} x {1}, but {2} is {3} x {3}", given.mass, mass->rows, given.a, a.rows);
    if (mass) out.line("mass", fmt::format("{}: {} entries", given.mass, mass->nnz()));
    if (mass) out.field("mass", given.mass);
    if (!is_hermitian(s, a) || (mass && !is_hermitian(s, *mass))) {
        const eigenpairs pairs =
            find_general_pairs(s, a, mass ? &*mass : nullptr, sigma, k, general_options(given), out);
        return save({{given.w, pairs.values}, {given.z, pairs.vectors, io::array_shape::matrix}}, out);
    }

    const std::string which = given.which != "auto" ? given.which
                              : given.between       ? "lowest"
                              : sigma               ? "magnitude"
                              : given.mass.empty()  ? "largest"
                                                    : "lowest";
    const bool lowest = which == "lowest";
    if (lowest && (sigma || given.options.basis || given.options.max_products))
        refuse("the lowest modes take no --sigma, --basis or --maxiter");
    if (!lowest && !given.coordinates.empty()) refuse("--coordinates needs --which lowest");
    if (!lowest && given.between) refuse("--between needs --which lowest");
    const io::host_dense xyz =
        given.coordinates.empty() ? io::host_dense{} : load_coordinates(s, given.coordinates, a.rows);

    eigs_options options = given.options;
    options.which = which == "largest"    ? spectrum_end::largest
                    : which == "smallest" ? spectrum_end::smallest
                                          : spectrum_end::magnitude;
    eigenpairs pairs;
    const double norm =
        s.with_matrix(a, a.is_complex || (mass && mass->is_complex), [&]<class T, class I>(csr_view<const T, I> view) {
            progress_line line;
            options.progress = [&](std::int64_t products, std::int64_t converged) {
                line.update([&] { return fmt::format("{} products: {} of {} pairs", products, converged, k); });
                return true;
            };
            const auto stored = mass ? std::optional(io::upload<T, I>(s.ctx, *mass)) : std::nullopt;
            const auto m = stored ? std::optional(stored->cview()) : std::nullopt;
            const buffer<double> coordinates = io::upload<double>(s.ctx, xyz);
            modes_options of_modes{.tolerance = options.tolerance,
                                   .amg = {.coordinates = view_of(coordinates, xyz)},
                                   .progress = options.progress};
            if (given.between) of_modes.between = {given.between->lower, given.between->upper};
            const auto find = [&] {
                if (lowest) return modes(s.ctx, view, m, k, of_modes);
                if (!m && !sigma) return eigs(s.ctx, view, k, options);
                const auto first = make_operator(s.ctx, view), second = m ? make_operator(s.ctx, *m) : nullptr;
                return eigs<T>(s.ctx, eigenproblem<T>{*first, second.get(), sigma}, k, options);
            };
            std::optional<eigs_result<T>> r;
            try {
                out.time("ms", timed(s.ctx, [&] { r = find(); }), "to set up and solve");
            } catch (const error& e) {
                throw error(e.code(), given.a + ": " + e.what());
            }
            const std::int64_t count = std::ssize(r->values);
            pairs = {{count, 1, {r->values.begin(), r->values.end()}}, io::download(r->vectors, a.rows, count)};
            out.preview("values", pairs.values);
            describe(*r, out);
            return r->norm;
        });
    require_finite(s, pairs.vectors, "an eigenvector");
    const bool as_pencil = lowest || mass || sigma;
    const double tolerance =
        std::max(options.tolerance.value_or(s.default_tolerance()), as_pencil ? s.default_tolerance() : 0);
    check(s, a, mass ? &*mass : nullptr, as_pencil, pairs, tolerance, norm, out);
    save({{given.w, pairs.values}, {given.z, pairs.vectors, io::array_shape::matrix}}, out);
}

action declare(options& o) {
    const auto given = std::make_shared<arguments>();
    constexpr std::int64_t huge = std::int64_t{1} << 62;
    matrix_argument(o, given->a);
    o.integer("-k", "K", given->k, 1, huge, "How many eigenpairs; required without --between");
    o.range("--between", given->between, "Every pair from LO to HI, or the K lowest of those");
    o.input("--mass", "M", given->mass, "The M of A v = w M v");
    o.text("--sigma", "S", given->sigma, "Find the pairs nearest to this; --which then selects among 1 / (w - S)");
    o.choice("--which", {"auto", "lowest", "largest", "smallest", "magnitude"}, given->which,
             "lowest is smallest, by multigrid or exact factors; auto is lowest with --mass, and else largest");
    o.input("--coordinates", "FILE", given->coordinates, "For the lowest modes of elasticity: one row a node");
    o.tolerance("--tol", given->options.tolerance, "Until |A v - w v| <= max(T |w|, 100 eps |A|) [1e-8; single: 1e-4]");
    o.integer("--basis", "M", given->options.basis, 1, huge, "The Lanczos vectors to hold [max(2 K + 20, 40)]");
    o.integer("--maxiter", "P", given->options.max_products, 0, huge, "The most products with A [1000000 + 100 n]");
    o.output("-o,--output", "W", content::array, given->w, "Where to write the eigenvalues");
    o.output("--vectors", "Z", content::array, given->z, "Where to write the eigenvectors, as columns");
    return [given](const settings& s, report& out) { run(*given, s, out); };
}

const command eigs_command(16, "eigs", "A few eigenpairs of a matrix or a pencil", declare);

}  // namespace
}  // namespace trivet::cli
