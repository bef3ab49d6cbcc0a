// What trivet's own faces need beyond the public headers. It is the only internal header that they may include, and
// libtrivet exports no other internal symbol. It is not installed, and its functions trust their arguments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "trivet/context.hpp"
#include "trivet/factor.hpp"
#include "trivet/trivet.h"
#include "trivet/views.hpp"

namespace trivet {
template <scalar T>
class basic_preconditioner;
}

namespace trivet::faces {

/// Inside a catch block: keeps the message for trivet_last_error, and says what kind of failure it was.
trivet_status record_exception() noexcept;

/// From now on the context allocates from `memory` while that lasts. An empty span ends the loan.
void lend_workspace(const context& ctx, std::span<std::byte> memory);

/// Waits for every stream of the context's GPU. A failure is left for the next call to report.
void wait_for_device(const context& ctx) noexcept;

/// The scratch that csr2csc takes on the context's GPU.
std::int64_t csr2csc_scratch_bytes(const context& ctx, std::int64_t rows, std::int64_t cols, std::int64_t nnz,
                                   int index_bytes, int value_bytes);

/// What becomes of y: alpha, x, x + alpha, alpha y, or y + alpha x.
enum class update_kind { fill, copy, shift, scale, axpy };

/// Queues the update of every element of `y`. T is a scalar type or std::int32_t. `fill` and `scale` ignore `x`.
template <class T>
void update_vector(const context& ctx, update_kind kind, in<T> alpha, in_vector<T> x, vector_view<T> y);

/// Queues to[i] = from[i] + shift, or i + shift if `from` is null.
template <sparse_index From, sparse_index To>
void copy_indices(const context& ctx, std::int64_t count, const From* from, int shift, To* to);

/// Queues to[i] = from[places[i]].
template <scalar T>
void gather(const context& ctx, std::int64_t count, const T* from, const std::int32_t* places, T* to);

/// Queues y = conj(x). `y` may be `x` itself.
template <scalar T>
void conjugate(const context& ctx, vector_view<const T> x, vector_view<T> y);

/// The 2-norm, with no overflow or underflow on the way. Waits.
template <scalar T>
real_of<T> norm2(const context& ctx, vector_view<const T> x);

/// C = A^T B, for column-major matrices on the host.
void inner_products(matrix_view<const double> a, matrix_view<const double> b, matrix_view<double> c);

/// y = alpha S x + beta y, where S is the symmetric matrix of which `a` stores one triangle.
template <scalar T>
void symmetric_spmv(const context& ctx, bool conjugate, multiplier<T> alpha, csr_view<const T, std::int32_t> a,
                    vector_view<const T> x, multiplier<T> beta, vector_view<T> y);

/// `m` as the library's own solvers may apply it. One from `make_preconditioner` may then work in single precision.
template <scalar T>
basic_preconditioner<T>& for_own_solvers(basic_preconditioner<T>& m);

/// Whether the solvers take the square matrix `a` for Hermitian, which allows for rounding. Waits.
template <scalar T, sparse_index I>
bool is_hermitian(const context& ctx, csr_view<const T, I> a);

/// Of a CSR matrix or, for `in_place_factor`, of a BSR matrix's blocks.
struct square_pattern {
    std::int64_t rows, nnz;
    const std::int32_t *offsets, *indices;
    int base;
    int block = 1;
    layout order = layout::row_major;
};

/// The first row, counted from 0, whose last (lower) or first (upper) entry is diagonal under diag::unit, or is not
/// otherwise. Waits.
std::optional<std::int64_t> first_misfit(const context& ctx, square_pattern a, uplo part, diag diagonal);

/// ILU(0) and IC(0) in the caller's own array. It keeps no pointer to the pattern. Every function waits.
class in_place_factor {
public:
    /// Pivots up to `tolerance` in magnitude become `value`.
    template <scalar T>
    struct boost {
        double tolerance = -1;
        T value = 0;
    };
    /// The first row, or block row, of each kind, counted from 0.
    struct bad_pivots {
        std::optional<std::int64_t> zero, singular;
    };

    in_place_factor(const context& ctx, square_pattern a, factor_kind kind);
    in_place_factor(const in_place_factor&) = delete;
    in_place_factor& operator=(const in_place_factor&) = delete;
    ~in_place_factor();

    /// Whether every row's columns ascend, as `factor` needs.
    bool sorted() const;
    std::optional<std::int64_t> missing_diagonal() const;

    /// A pivot is singular up to `tolerance`, which for IC(0) applies to the diagonal of L.
    template <scalar T>
    bad_pivots factor(square_pattern a, T* values, boost<T> small_pivots, double tolerance);

private:
    struct state;
    std::unique_ptr<state> state_;
};

}  // namespace trivet::faces
