#include "trivet/tridiag.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#include "faces/internal.hpp"
#include "files.hpp"
#include "io/memory.hpp"
#include "steps.hpp"

namespace trivet::cli {
namespace {

/// What the library promises of both ratios.
constexpr double ratio_bound = 2;

/// Judges eigenpairs in extended precision, whose range holds the square of any double. It shares no code with the
/// library.
class judge {
public:
    judge(const settings& s, const io::host_tridiagonal& t)
        : t_(t), n_(t.order()), epsilon_(s.epsilon()), norm_(s.tiny()) {
        for (std::int64_t i = 0; i < n_; ++i)
            norm_ = std::max(norm_, std::abs(off(i - 1)) + std::abs(t.diagonal[i]) + std::abs(off(i)));
    }

    /// Sturm counts must allow one run of consecutive eigenvalues, with the ends that `range` asks for, to lie within
    /// `roundings` eps |T| of the values.
    void check_values(const std::vector<double>& w, tridiag_range range, double roundings, report& out) const {
        constexpr std::int64_t affordable_steps = 50'000'000;
        const long double slack = roundings * epsilon_ * norm_;
        const std::int64_t k = std::ssize(w);
        std::int64_t least = range.first, most = range.first;  // the bounds on the number of the first eigenvalue
        if (range.by == tridiag_range::kind::value) {
            least = std::max(count_to(range.lower - slack), count_to(range.upper - slack) - k);
            most = std::min(count_to(range.lower + slack), count_to(range.upper + slack) - k);
        } else if (k != (range.by == tridiag_range::kind::index ? range.count : n_)) {
            most = -1;
        }
        const std::int64_t samples = std::min(k, 2 + affordable_steps / (n_ + 1));
#pragma omp parallel for reduction(max : least) reduction(min : most) if (samples * n_ > 1 << 16)
        for (std::int64_t sample = 0; sample < samples; ++sample) {
            const std::int64_t j = samples == k ? sample : sample * (k - 1) / (samples - 1);
            least = std::max(least, count_to(w[j] - slack) - j);
            most = std::min(most, count_to(w[j] + slack) - 1 - j);
        }
        out.check(fmt::format("Sturm counts confirm {} of {} eigenvalues to {:.2g}, and that none is missing", samples,
                              k, static_cast<double>(slack)),
                  least <= most && std::is_sorted(w.begin(), w.end()));
    }

    /// max |T z - w z|_2 / (n eps |T|_1).
    void check_residuals(const eigenpairs& pairs, report& out) const {
        long double worst = 0;
#pragma omp parallel for reduction(max : worst) if (pairs.vectors.size() > 1 << 16)
        for (std::int64_t j = 0; j < pairs.vectors.cols; ++j) {
            const double* z = pairs.vectors.real.data() + j * n_;
            const long double w = pairs.values.real[j];
            long double squares = 0;
            for (std::int64_t i = 0; i < n_; ++i) {
                const long double r = (t_.diagonal[i] - w) * z[i] + (i > 0 ? off(i - 1) * z[i - 1] : 0) +
                                      (i + 1 < n_ ? off(i) * z[i + 1] : 0);
                squares += r * r;
            }
            worst = std::max(worst, std::sqrt(squares) / (n_ * epsilon_ * norm_));
        }
        out.check("residual", "max |T z - w z| / (n eps |T|)", static_cast<double>(worst), ratio_bound);
    }

    /// max |Z^T Z - I| / (n eps). The whole product can cost far more than the vectors did. Then only those with near
    /// eigenvalues are compared, which is where orthogonality is lost.
    void check_orthogonality(const io::host_dense& z, report& out) const {
        constexpr std::int64_t panel = 128, affordable_products = 100'000'000'000;
        const std::int64_t k = z.cols, reach = std::max(panel, affordable_products / (z.size() + 1));
        double worst = 0;
        for (std::int64_t first = 0; first < k; first += panel) {
            const std::int64_t height = std::min(panel, k - first), width = std::min(panel + reach, k - first);
            std::vector<double> gram(height * width);
            const double* columns = z.real.data() + first * n_;
            faces::inner_products({columns, n_, height, n_}, {columns, n_, width, n_},
                                  {gram.data(), height, width, height});
            for (std::int64_t j = 0; j < height; ++j) gram[j + j * height] -= 1;
            for (const double entry : gram) worst = std::max(worst, std::abs(entry) / (n_ * epsilon_));
        }
        const std::string among = panel + reach >= k ? "" : fmt::format(" among the {} neighbours on each side", reach);
        out.check("orthogonality", "max |Z'Z - I| / (n eps)" + among, worst, ratio_bound);
    }

private:
    long double off(std::int64_t i) const { return i >= 0 && i + 1 < n_ ? t_.off_diagonal[i] : 0; }

    /// The eigenvalues that are at most x.
    std::int64_t count_to(long double x) const {
        std::int64_t count = 0;
        long double pivot = 1;
        for (std::int64_t i = 0; i < n_; ++i) {
            pivot = t_.diagonal[i] - x - off(i - 1) * off(i - 1) / pivot;
            if (pivot == 0) pivot = -0x1p-64L * norm_;
            count += pivot < 0;
        }
        return count;
    }

    const io::host_tridiagonal& t_;
    std::int64_t n_;
    double epsilon_;
    long double norm_;
};

template <class R>
eigenpairs compute(const context& ctx, const io::host_tridiagonal& t, tridiag_range range, bool with_vectors,
                   report& out) {
    const buffer<R> diagonal = io::upload<R>(ctx, t.diagonal), off_diagonal = io::upload<R>(ctx, t.off_diagonal);
    const tridiag_view<R> view{diagonal.cview(), off_diagonal.cview()};
    if (!with_vectors) {
        std::vector<R> w;
        const double ms = timed(ctx, [&] { w = tridiag_eigenvalues(ctx, view, range).values; });
        out.time("ms", ms, fmt::format("for {} eigenvalues", w.size()));
        return {{std::ssize(w), 1, {w.begin(), w.end()}}, {}};
    }
    const std::int64_t count = tridiag_count(ctx, view, range);
    // The vectors, their download, and that in double precision.
    io::require_memory((2.0 * sizeof(R) + sizeof(double)) * t.order() * count,
                       fmt::format("a set of {} vectors of order {}", count, t.order()),
                       "choose fewer with --index or --range");
    std::optional<tridiag_pairs<R>> pairs;
    out.time("ms",
             timed(ctx,
                   [&] {
                       pairs.reset();
                       pairs = tridiag_eigenpairs(ctx, view, range);
                   }),
             fmt::format("for {} eigenvalues and their vectors", count));
    if (!pairs->failed.empty())
        throw wrong_answer(
            fmt::format("no convergence for {} of the eigenvectors, first for column {}; the eigenvalues can be had "
                        "without --vectors",
                        pairs->failed.size(), pairs->failed.front() + 1));
    return {io::download(pairs->values, pairs->count), io::download(pairs->vectors, t.order(), pairs->count)};
}

action declare(options& o) {
    struct arguments {
        std::string t, values, vectors;
        std::optional<index_range> by_index;
        std::optional<value_range> by_value;
    };
    const auto given = std::make_shared<arguments>();
    o.input("T", "MATRIX", given->t, "A file, also in the .dat form, or toeplitz-N", options::need::required);
    o.range("--index", given->by_index, "Only the Ith to the Jth smallest");
    o.range("--range", given->by_value, "Only those above LO and at most HI");
    o.output("-o,--output", "W", content::array, given->values, "Where to write the eigenvalues, ascending");
    o.output("--vectors", "Z", content::array, given->vectors,
             "Find the eigenvectors too, and write them here as columns");
    return [given](const settings& s, report& out) {
        if (given->by_index && given->by_value) refuse("give --index or --range, not both");
        const io::host_tridiagonal t = load_tridiagonal(s, given->t, out);
        const index_range indices = within(given->by_index, t.order(), "--index", "eigenvalues");
        const tridiag_range range = given->by_value
                                        ? tridiag_range::by_value(given->by_value->lower, given->by_value->upper)
                                    : given->by_index ? tridiag_range::by_index(indices.first, indices.count)
                                                      : tridiag_range::all();
        const eigenpairs pairs = solve_tridiagonal(s, t, range, !given->vectors.empty(), out);
        save({{given->values, pairs.values}, {given->vectors, pairs.vectors, io::array_shape::matrix}}, out);
    };
}

const command tridiag_command(40, "tridiag", "Find eigenvalues and eigenvectors of a real symmetric tridiagonal T",
                              declare);

}  // namespace

eigenpairs solve_tridiagonal(const settings& s, const io::host_tridiagonal& t, tridiag_range range, bool with_vectors,
                             report& out) {
    eigenpairs pairs = (s.single ? compute<float> : compute<double>)(s.ctx, t, range, with_vectors, out);
    for (const std::vector<double>* numbers : {&pairs.values.real, &pairs.vectors.real})
        if (!std::ranges::all_of(*numbers, [](double x) { return std::isfinite(x); }))
            throw wrong_answer("an eigenpair is not finite");
    out.preview("eigenvalues", pairs.values);
    out.field("count", pairs.values.size());
    out.field("eigenvalues", pairs.values.real);

    // Bisection errs by a few roundings. A value that comes with a vector is promised only as much as its residual.
    constexpr double bisection_roundings = 16;
    const judge judge(s, t);
    judge.check_values(pairs.values.real, range, bisection_roundings + (with_vectors ? ratio_bound * t.order() : 0),
                       out);
    if (with_vectors) {
        judge.check_residuals(pairs, out);
        judge.check_orthogonality(pairs.vectors, out);
    }
    return pairs;
}

}  // namespace trivet::cli
