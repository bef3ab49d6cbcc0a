// The steps of the tridiagonal eigensolver on a CPU. Spans are on the host. Column j of z, which is column-major,
// belongs to target j.
#pragma once

#include "core/tridiag/tridiag.hpp"
#include "runtime/cpu.hpp"

namespace trivet::cpu {

namespace tri = core::tridiag;

/// Writes the blocks, rows and targets of a batch, in which no matrix is split.
template <class R>
void prepare_batch(const backend& cpu, const tri::problem& p, const tri::batch<R>& all);

/// Writes the values of a batch.
template <class R>
void store_batch_values(const backend& cpu, const tri::problem& p, matrix_view<R> values);

/// For each of `count` targets, how many eigenvalues of its block are at or below its estimate.
void count_eigenvalues(const backend& cpu, const tri::problem& p, std::int64_t count, std::int64_t* counts);

/// Sets the value and the clearance of every estimate.
void find_values(const backend& cpu, const tri::problem& p, std::span<const tri::group> groups, tri::accuracy wanted);

/// Sets the offset of every estimate, and writes unit vectors.
void find_vectors(const backend& cpu, const tri::problem& p, std::span<const tri::group> groups, matrix_view<double> z);

/// Measures the residual norm of every column of z, and stores column j as column columns[j] of `out`, with its sign
/// settled. If `columns` is null no column moves, and `out` may be z itself.
template <class V>
void deliver_vectors(const backend& cpu, const tri::problem& p, matrix_view<const double> z,
                     const std::int64_t* columns, matrix_view<V> out, double* residuals);

/// Forms `tiles` of Z^T Z, each width x width and column-major, and sets `stray` to whether each is more
/// than `limit` from the identity anywhere.
void form_gram(const backend& cpu, matrix_view<const double> z, std::span<const tri::gram_tile> tiles, int width,
               double limit, double* gram, char* stray);

/// Applies `corrections` in order.
void correct_vectors(const backend& cpu, matrix_view<double> z, std::span<const tri::correction> corrections);

}  // namespace trivet::cpu
