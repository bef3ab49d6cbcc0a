// The steps of the tridiagonal eigensolver on a GPU. cpu/tridiag/tridiag.hpp says what each does.
#pragma once

#include "core/tridiag/tridiag.hpp"
#include "runtime/gpu.hpp"

namespace trivet::gpu {

namespace tri = core::tridiag;

template <class R>
void prepare_batch(const backend& gpu, const tri::problem& p, const tri::batch<R>& all);
template <class R>
void store_batch_values(const backend& gpu, const tri::problem& p, matrix_view<R> values);
void count_eigenvalues(const backend& gpu, const tri::problem& p, std::int64_t count, std::int64_t* counts);
void find_values(const backend& gpu, const tri::problem& p, std::span<const tri::group> groups, tri::accuracy wanted);
void find_vectors(const backend& gpu, const tri::problem& p, std::span<const tri::group> groups, matrix_view<double> z);
template <class V>
void deliver_vectors(const backend& gpu, const tri::problem& p, matrix_view<const double> z,
                     const std::int64_t* columns, matrix_view<V> out, double* residuals);
void form_gram(const backend& gpu, matrix_view<const double> z, std::span<const tri::gram_tile> tiles, int width,
               double limit, double* gram, char* stray);
void correct_vectors(const backend& gpu, matrix_view<double> z, std::span<const tri::correction> corrections);

}  // namespace trivet::gpu
