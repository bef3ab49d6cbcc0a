// Tridiagonal eigenpairs: tridiag for all of them, and tridiag-100 for the 100 smallest.
#include "tridiag.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "io/generate.hpp"
#include "io/read.hpp"
#include "trivet/tridiag.hpp"

namespace trivet::bench {
namespace {

/// In units of n eps. Peers promise no constant, and LAPACK's stein reaches 39 on the collection.
constexpr double allowance = 50;

/// The eigenvalues below `shift`.
std::int64_t count_below(const io::host_tridiagonal& t, long double shift) {
    std::int64_t count = 0;
    long double pivot = 1;
    for (std::int64_t i = 0; i < t.order(); ++i) {
        const long double e = i > 0 ? t.off_diagonal[i - 1] : 0;
        pivot = t.diagonal[i] - shift - (e == 0 ? 0 : e * e / pivot);
        count += pivot < 0;
    }
    return count;
}

/// In O(n k) time: Z^T Z is tried on a vector of random signs, in which any one large entry shows.
template <class R>
std::string fault_of(const io::host_tridiagonal& t, const std::vector<R>& w, const R* z) {
    const std::int64_t n = t.order(), k = std::ssize(w);
    const auto e = [&](std::int64_t i) { return i >= 0 && i + 1 < n ? t.off_diagonal[i] : 0; };
    const auto sign = [](std::int64_t j) { return io::random_bits(1, j) % 2 == 0 ? 1.0 : -1.0; };
    const double limit = allowance * static_cast<double>(n) * std::numeric_limits<R>::epsilon();
    double norm = std::numeric_limits<double>::min();
    for (std::int64_t i = 0; i < n; ++i)
        norm = std::max(norm, std::abs(t.diagonal[i]) + std::abs(e(i - 1)) + std::abs(e(i)));

    std::vector<double> mixture(n);
    constexpr std::int64_t band = 256;
#pragma omp parallel for
    for (std::int64_t top = 0; top < n; top += band)
        for (std::int64_t j = 0; j < k; ++j)
            for (std::int64_t i = top; i < std::min(top + band, n); ++i) mixture[i] += sign(j) * z[i + j * n];
    std::int64_t inexact = 0, skew = 0;
#pragma omp parallel for reduction(+ : inexact, skew)
    for (std::int64_t j = 0; j < k; ++j) {
        const R* x = z + j * n;
        double squares = 0, product = 0;
        for (std::int64_t i = 0; i < n; ++i) {
            const double beside = (i > 0 ? e(i - 1) * x[i - 1] : 0) + (i + 1 < n ? e(i) * x[i + 1] : 0);
            const double r = ((t.diagonal[i] - w[j]) * x[i] + beside) / norm;
            squares += r * r;
            product += x[i] * mixture[i];
        }
        inexact += !(std::sqrt(squares) <= limit);
        skew += !(std::abs(product - sign(j)) <= limit);
    }
    if (inexact + skew > 0) return fmt::format("{} large residuals, {} vectors not orthonormal", inexact, skew);
    return count_below(t, std::ranges::max(w) - limit * norm) < k ? "" : "not the smallest eigenvalues";
}

template <class R>
void compare(session& s, row heading, const io::host_tridiagonal& t, std::int64_t count) {
    const context& ctx = s.ctx();
    const std::int64_t n = t.order();
    const buffer d(ctx, std::vector<R>(t.diagonal.begin(), t.diagonal.end()));
    const buffer e(ctx, std::vector<R>(t.off_diagonal.begin(), t.off_diagonal.end()));
    buffer<R> values(ctx, n), vectors(ctx, n * n);
    const std::size_t vector_bytes = n * count * sizeof(R);
    const auto poison = [&] {
        ctx.fill_bytes(values.data(), 0xff, values.bytes());
        ctx.fill_bytes(vectors.data(), 0xff, vector_bytes);
    };
    bool reported = false;
    const auto fault = [&] {
        std::vector<R> w = values.to_host();
        w.resize(count);
        if (reported) return std::string("reports failed vectors");
        return fault_of(t, w, static_cast<const R*>(s.on_host(vectors.data(), vector_bytes)));
    };
    const auto run = [&] {
        reported =
            !tridiag_eigenpairs<R>(ctx, {d, e}, tridiag_range::by_index(0, count), values, {vectors.data(), n, n, n})
                 .failed.empty();
    };
    heading.bytes = static_cast<double>(vector_bytes);
    const tridiag_problem problem{heading.type,  static_cast<int>(n), static_cast<int>(count),  d.data(), e.data(),
                                  values.data(), vectors.data(),      heading.set == "toeplitz"};
    s.compare(heading, problem, {[&] { poison(), reported = false; }, fault}, {run});
}

/// The collection's matrices above 1000 rows.
std::vector<std::string> collection(const std::string& data) {
    std::vector<std::string> files;
    const std::filesystem::path folder = std::filesystem::path(data) / "tridiagonal";
    if (data.empty() || !std::filesystem::exists(folder)) return files;
    for (const auto& file : std::filesystem::directory_iterator(folder))
        if (file.path().extension() == ".dat" && io::read_tridiagonal(file).order() > 1000)
            files.push_back(file.path());
    std::ranges::sort(files);
    return files;
}

void measure(session& s, const std::string& routine, std::int64_t most, std::vector<std::string> sources) {
    if (!s.ctx().is_gpu()) sources = {"toeplitz-2000"};
    if (!s.options().matrices.empty()) sources = s.options().matrices;
    for (const std::string& source : sources) {
        const auto generated = io::generate_tridiagonal(source);
        const io::host_tridiagonal t = generated ? *generated : io::read_tridiagonal(source);
        const row heading{routine,
                          "pairs",
                          std::filesystem::path(source).stem(),
                          generated ? "toeplitz" : "collection",
                          {.is_double = s.options().type.is_double}};
        if (t.order() == 0) continue;
        (heading.type.is_double ? compare<double> : compare<float>)(s, heading, t, std::min(most, t.order()));
    }
}

void all_pairs(session& s) {
    std::vector<std::string> sources = collection(s.options().data);
    sources.insert(sources.begin(), {"toeplitz-1000", "toeplitz-4000", "toeplitz-16000"});
    measure(s, "tridiag", INT64_MAX, sources);
}

void hundred_pairs(session& s) { measure(s, "tridiag-100", 100, {"toeplitz-4000", "toeplitz-16000"}); }

const bool added = add_routine({.name = "tridiag", .on_its_own = all_pairs}) &&
                   add_routine({.name = "tridiag-100", .on_its_own = hundred_pairs});

}  // namespace
}  // namespace trivet::bench
