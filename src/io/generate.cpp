#include "io/generate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/diffusion.hpp"
#include "io/memory.hpp"
#include "io/patterns.hpp"

namespace trivet::io {
namespace {

constexpr std::uint64_t value_stream = 1, noise_stream = 2;

/// N, if `name` is `prefix` and then N. The problem has N^dimensions rows, of `row_bytes` each.
std::optional<std::int64_t> size_after(std::string_view prefix, std::string_view name, int dimensions,
                                       double row_bytes) {
    if (!name.starts_with(prefix)) return {};
    const std::string_view digits = name.substr(prefix.size());
    double n = 0;
    if (digits.find_first_not_of("0123456789") == std::string_view::npos &&
        std::from_chars(digits.begin(), digits.end(), n).ec == std::errc::result_out_of_range)
        n = INFINITY;
    if (n < 1)
        throw error(errc::invalid_argument,
                    fmt::format("{}: the size must be a whole number above 0, as in {}100", name, prefix));
    require_memory(std::pow(n, dimensions) * row_bytes, name);
    return static_cast<std::int64_t>(n);
}

/// Of a host_csr and the copy that its user will upload.
constexpr double sparse_row_bytes(int entries) { return 2 * (8 + 16 * entries); }

host_csr laplacian(host_csr a, double neighbours) {
    return with_values(std::move(a), [=](std::int64_t i, std::int64_t j) { return i == j ? neighbours : -1.0; });
}

/// The sizes of `laplace3d:LxMxN`.
std::optional<std::array<std::int64_t, 3>> box_sizes(std::string_view name) {
    constexpr std::string_view prefix = "laplace3d:";
    if (!name.starts_with(prefix) || std::ranges::count(name, 'x') != 2) return {};
    std::array<std::int64_t, 3> sizes{};
    double bytes = sparse_row_bytes(7);
    std::size_t start = prefix.size();
    for (std::int64_t& size : sizes) {
        const std::size_t end = name.find('x', start);
        size = size_after(prefix, std::string(prefix).append(name.substr(start, end - start)), 1, 1).value_or(0);
        bytes *= static_cast<double>(size);
        start = end + 1;
    }
    require_memory(bytes, name);
    return sizes;
}

/// Entries between -1.5 and -0.5, and a diagonal that exceeds their sum by a little.
host_csr with_random_values(host_csr a) {
    a.real.resize(a.nnz());
#pragma omp parallel for schedule(guided, 256)
    for (std::int64_t i = 0; i < a.rows; ++i) {
        double sum = 0;
        std::int64_t diagonal = 0;
        for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
            if (a.indices[k] == i)
                diagonal = k;
            else
                sum -= a.real[k] = -0.5 - static_cast<double>(random_bits(value_stream, k) % 1024) / 1024;
        }
        a.real[diagonal] = sum + 0.01;
    }
    return a;
}

std::optional<host_csr> workload_pattern(std::string_view name) {
    if (name == "2d-100") return grid_pattern(100, 100, 1, stencil::star);
    if (name == "2d-2000") return grid_pattern(2000, 2000, 1, stencil::star);
    if (name == "3d7-160") return grid_pattern(160, 160, 160, stencil::star);
    if (name == "3d27-100") return grid_pattern(100, 100, 100, stencil::box);
    if (name == "fem3-50") return grid_pattern(50, 50, 50, stencil::box, 3);
    if (name == "random") return uniform_graph(21, 12);
    if (name == "rmat") return rmat_graph(20, 16);
    // Twelve neighbours give rows of about 15 entries, as a tetrahedral mesh has.
    if (name == "knn-ordered") return nearest_neighbour_mesh(1'000'000, 12, numbering::reverse_cuthill_mckee);
    if (name == "knn-shuffled") return nearest_neighbour_mesh(1'000'000, 12, numbering::random);
    if (name == "band-32") return band_pattern(200'000, 32);
    if (name == "dense-8k") return half_full_pattern(8000);
    return {};
}

double toeplitz_diagonal(std::int64_t i) { return 2 + 1e-3 * (2 * random_unit(noise_stream, i) - 1); }

/// Gives the pattern `to` the values that `from` has in the same places, and zeros elsewhere.
host_csr with_values_of(const host_csr& from, host_csr to) {
    to.cols = from.cols;
    to.is_complex = from.is_complex;
    to.real.resize(to.nnz());
    to.imag.resize(from.is_complex ? to.nnz() : 0);
#pragma omp parallel for schedule(guided, 256)
    for (std::int64_t i = 0; i < to.rows; ++i) {
        std::int64_t source = from.offsets[i];
        const std::int64_t end = from.offsets[i + 1];
        for (std::int64_t k = to.offsets[i]; k < to.offsets[i + 1]; ++k) {
            while (source < end && from.indices[source] < to.indices[k]) ++source;
            const auto value = source < end && from.indices[source] == to.indices[k] ? from.value(source) : 0.0;
            to.real[k] = value.real();
            if (to.is_complex) to.imag[k] = value.imag();
        }
    }
    return to;
}

}  // namespace

std::optional<host_csr> generate_sparse(std::string_view name) {
    if (const auto n = size_after("laplace2d:", name, 2, sparse_row_bytes(5)))
        return laplacian(grid_pattern(*n, *n, 1, stencil::star), 4);
    if (const auto n = box_sizes(name)) return laplacian(grid_pattern((*n)[0], (*n)[1], (*n)[2], stencil::star), 6);
    if (const auto n = size_after("laplace3d:", name, 3, sparse_row_bytes(7)))
        return laplacian(grid_pattern(*n, *n, *n, stencil::star), 6);
    if (const auto n = size_after("jump-", name, 3, sparse_row_bytes(7))) return jumping_diffusion(*n);
    if (const auto n = size_after("aniso-", name, 2, sparse_row_bytes(5))) return anisotropic_diffusion(*n);
    if (const auto n = size_after("convect-", name, 3, sparse_row_bytes(7))) return convection_diffusion(*n);
    if (const auto n = size_after("toeplitz-", name, 1, sparse_row_bytes(3)))
        return with_values(band_pattern(*n, 1),
                           [](std::int64_t i, std::int64_t j) { return i == j ? toeplitz_diagonal(i) : -1.0; });
    if (auto pattern = workload_pattern(name)) return with_random_values(std::move(*pattern));
    return {};
}

std::optional<host_csr> generate_system(std::string_view name) {
    auto pattern = std::ranges::count(mesh_names, name) > 0 ? workload_pattern(name) : std::nullopt;
    if (!pattern) return generate_sparse(name);
    std::int64_t longest = 0;
    for (std::int64_t i = 0; i < pattern->rows; ++i)
        longest = std::max(longest, pattern->offsets[i + 1] - pattern->offsets[i]);
    return laplacian(std::move(*pattern), static_cast<double>(longest - 1));
}

std::optional<host_tridiagonal> generate_tridiagonal(std::string_view name) {
    const auto n = size_after("toeplitz-", name, 1, 4 * sizeof(double));
    if (!n) return {};
    host_tridiagonal t{std::vector<double>(*n), std::vector<double>(*n - 1, -1.0)};
    for (std::int64_t i = 0; i < *n; ++i) t.diagonal[i] = toeplitz_diagonal(i);
    return t;
}

std::string generated_names() {
    std::string names = "laplace2d:N, laplace3d:N, laplace3d:LxMxN, jump-N, aniso-N, convect-N, toeplitz-N";
    const auto list = [&](const auto& set) {
        for (const std::string_view name : set) names.append(", ").append(name);
    };
    list(mesh_names);
    list(graph_names);
    list(awkward_names);
    return names;
}

host_csr with_dominant_diagonal(const host_csr& a) {
    if (a.rows != a.cols)
        throw error(errc::invalid_argument, fmt::format("the matrix is {} x {}, but must be square", a.rows, a.cols));
    host_csr result = with_values_of(a, pattern_from_rows(a.rows, [&](std::int64_t i, auto emit) {
                                         std::int64_t k = a.offsets[i];
                                         for (; k < a.offsets[i + 1] && a.indices[k] < i; ++k) emit(a.indices[k]);
                                         emit(i);
                                         for (; k < a.offsets[i + 1]; ++k)
                                             if (a.indices[k] != i) emit(a.indices[k]);
                                     }));
    std::vector<double> row_sum(a.rows), column_sum(a.rows);
    std::vector<std::int64_t> diagonal(a.rows);
    for (std::int64_t i = 0; i < a.rows; ++i)
        for (std::int64_t k = result.offsets[i]; k < result.offsets[i + 1]; ++k) {
            if (result.indices[k] == i) {
                diagonal[i] = k;
                continue;
            }
            const double size = std::abs(result.value(k));
            row_sum[i] += size;
            column_sum[result.indices[k]] += size;
        }
    for (std::int64_t i = 0; i < a.rows; ++i) {
        const double sum = std::max(row_sum[i], column_sum[i]);
        result.real[diagonal[i]] = sum > 0 ? 1.01 * sum : 1;
        if (a.is_complex) result.imag[diagonal[i]] = 0;
    }
    return result;
}

host_csr triangle_of(const host_csr& a, uplo part) {
    return with_values_of(a, pattern_from_rows(a.rows, [&](std::int64_t i, auto emit) {
                              for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
                                  if (part == uplo::lower ? a.indices[k] <= i : a.indices[k] >= i) emit(a.indices[k]);
                          }));
}

}  // namespace trivet::io
