#pragma once

#include "eigen/pencil.hpp"

namespace trivet::solvers {

/// The vectors of one step. The substitutions take so many in one pass over the factors.
constexpr std::int64_t lanczos_block = 8;

/// The most vectors that the search for k pairs holds.
constexpr std::int64_t block_basis(std::int64_t k) { return core::round_up(3 * k, lanczos_block) + 20 * lanczos_block; }

/// Approximations to the k `largest` pairs of `inverse` times M, or to those of greatest `magnitude`. They may miss the
/// tolerance, or a copy, so the caller tests and counts them. Nothing if the vectors lose their rank. M is definite,
/// and the pencil has more rows than `block_basis`.
template <scalar T>
std::optional<eigs_result<T>> block_lanczos(const pencil<T>& problem, basic_operator<T>& inverse, std::int64_t k,
                                            const eigs_options& options);

}  // namespace trivet::solvers
