// Generated problems. Each is the same on every run, at any number of threads.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/host_matrix.hpp"
#include "trivet/types.hpp"

namespace trivet::io {

/// Stencils and finite elements on grids.
inline constexpr std::array<std::string_view, 5> mesh_names = {"2d-100", "2d-2000", "3d7-160", "3d27-100", "fem3-50"};
/// A uniform and a power-law graph. With the meshes they form the generated set.
inline constexpr std::array<std::string_view, 2> graph_names = {"random", "rmat"};
/// An unstructured mesh in two orders, a full band and a half-full matrix.
inline constexpr std::array<std::string_view, 4> awkward_names = {"knn-ordered", "knn-shuffled", "band-32", "dense-8k"};

/// The sparse problem of that name, or nothing if the name is not of a generated problem's form.
/// `laplace2d:N` and `laplace3d:N` are the 5- and 7-point Laplacians on N points a side, and
/// `laplace3d:LxMxN` has three sizes. `jump-N`, `aniso-N` and `convect-N` are as in diffusion.hpp. The other named
/// workloads above have random negative entries and a dominant diagonal. `toeplitz-N` is as in `generate_tridiagonal`.
/// @throws error if N is not a positive whole number, or the matrix would not fit in memory.
std::optional<host_csr> generate_sparse(std::string_view name);

/// The same, but the meshes are Laplacians: -1 off the diagonal, and on it the neighbours of an inner row.
std::optional<host_csr> generate_system(std::string_view name);

/// `toeplitz-N`: the (-1, 2, -1) matrix of order N with noise of 1e-3 on its diagonal. Nothing for other names.
/// @throws error as `generate_sparse` does.
std::optional<host_tridiagonal> generate_tridiagonal(std::string_view name);

/// Every name and form, separated by commas, for help texts and messages.
std::string generated_names();

/// A square matrix with every diagonal entry stored, and replaced by one that dominates its row and its column.
host_csr with_dominant_diagonal(const host_csr& a);

/// The entries of one triangle, diagonal included.
host_csr triangle_of(const host_csr& a, uplo part);

/// Word `counter` of random stream `seed`: the output function of SplitMix64 (Steele, Lea and Flood, OOPSLA 2014).
constexpr std::uint64_t random_bits(std::uint64_t seed, std::uint64_t counter) {
    std::uint64_t z = seed * 0xd1342543de82ef95U + (counter + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

/// Uniform in [0, 1).
constexpr double random_unit(std::uint64_t seed, std::uint64_t counter) {
    return static_cast<double>(random_bits(seed, counter) >> 11) * 0x1p-53;
}

}  // namespace trivet::io
