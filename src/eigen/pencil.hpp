// K and M of K x = lambda M x: their checks, their products with blocks, and the test of a pair.
#pragma once

#include "core/eigen/pencil_steps.hpp"
#include "eigen/lanczos.hpp"
#include "eigen/small.hpp"
#include "matrix/blocks.hpp"
#include "matrix/sorted_matrix.hpp"

namespace trivet::solvers {

/// An operator whose entries can be seen.
template <scalar T>
class stored_operator final : public basic_operator<T>, public takes_any_layout {
public:
    template <sparse_index I>
    stored_operator(const context& ctx, csr_view<const T, I> a, ownership how);

    const sorted_matrix<T, std::int32_t>& matrix() const { return matrix_; }
    std::int64_t rows() const override { return matrix_.rows(); }
    void apply(vector_view<const T> x, vector_view<T> y) override { product_.apply(x, y); }
    void apply_adjoint(vector_view<const T> x, vector_view<T> y) override { product_.apply_adjoint(x, y); }
    void apply_block(matrix_view<const T> x, matrix_view<T> y, bool adjoint) override {
        product_.apply_block(x, y, adjoint);
    }

private:
    sorted_matrix<T, std::int32_t> matrix_;
    matrix_operator<T, std::int32_t> product_;
};

/// of_k K + of_m M, where a null `m` is the identity.
template <scalar T>
csr_matrix<T> combination_of(const stored_operator<T>& k, const stored_operator<T>* m, T of_k, T of_m);

/// The 2-norm of a square operator from below, by some steps of the power method; 1 if that is 0 or not finite. Waits.
template <scalar T>
double norm_of(const context& ctx, basic_operator<T>& a);

/// Y = A X, for blocks of any layout and an operator of any kind.
template <scalar T>
void multiply(const context& ctx, basic_operator<T>& a, matrix_view<const T> x, matrix_view<T> y);

template <scalar T>
[[noreturn]] void refuse_unhermitian(const char* name);

[[noreturn]] void refuse_infinite(std::int64_t count);

/// @throws error with errc::invalid_input unless it is Hermitian. An operator is tried on two vectors. Waits.
template <scalar T>
void check_hermitian(const context& ctx, basic_operator<T>& a, const char* name);

/// `a` as Lanczos takes it. `work` has as many entries as it has rows.
template <scalar T>
hermitian_operator<core::native<T>> for_lanczos(buffer<T>& work, linear_operator<T> a);

template <scalar T>
constexpr double default_tolerance = sizeof(real_of<T>) == 4 ? 1e-4 : 1e-8;

/// Everything here waits. Blocks are row-major.
template <scalar T>
class pencil {
public:
    /// `m` is null for the identity. Both outlive it.
    /// @throws error unless they are Hermitian and of one order, or if a row is zero in both.
    pencil(const context& ctx, basic_operator<T>& k, basic_operator<T>* m, const char* name_of_k = "K");

    const context& ctx() const { return ctx_; }
    std::int64_t rows() const { return k_.map->rows(); }
    basic_operator<T>& k() const { return *k_.map; }
    basic_operator<T>* m() const { return m_.map; }
    bool is_stored() const { return k_.stored && (!m_.map || m_.stored); }
    /// The usual size of K's rows, and that over the usual size of M's.
    double size() const { return k_.usual; }
    double scale() const { return k_.usual / m_.usual; }

    /// Of a stored pencil, from the rows in which M has entries: the modulus of a shift that is likely below all
    /// eigenvalues, and the greatest ratio of a row of K to that of M.
    double below_all() const;
    double greatest() const;

    /// Tests M or, for buckling, K. The members that follow tell what it found of M.
    /// @throws error with errc::invalid_input if it has a negative eigenvalue.
    void check_semidefinite(bool buckling = false);
    /// The rows of a stored M that are zero, and whether it may be singular without them too.
    std::int64_t massless_rows() const { return massless_rows_; }
    bool hides_null_vectors() const { return hides_null_vectors_; }
    bool may_lack_mass() const { return massless_rows_ > 0 || hides_null_vectors_; }
    /// Queues the clearing of those rows.
    void clear_massless(vector_view<T> x) const;

    /// of_k K + of_m M, if `is_stored`.
    csr_matrix<T> combination(double of_k, double of_m) const;

    /// Writes (K X - M X diag(values)) / `size`.
    void residuals(matrix_view<const T> kx, matrix_view<const T> mx, std::span<const double> values,
                   matrix_view<T> r) const;
    std::vector<double> norms_of_residuals(matrix_view<const T> r) const;

    struct allowance {
        /// |M v|, and a hundred times what rounding v leaves in its residual.
        double mass, floor;

        double bound(double value, double tolerance) const {
            return std::max(tolerance * std::abs(value) * mass, floor);
        }
    };
    std::vector<allowance> allowances(matrix_view<const T> x, matrix_view<const T> mx, std::span<const double> values,
                                      matrix_view<T> work) const;

    struct tested_pairs {
        std::vector<double> residuals;
        std::vector<allowance> allowances;
    };
    /// From fresh products.
    tested_pairs test(matrix_view<const T> x, std::span<const double> values) const;

private:
    struct side {
        basic_operator<T>* map;
        const char* name;
        const stored_operator<T>* stored;
        /// Of each row; empty unless it is stored.
        buffer<double> sizes, diagonal;
        double usual = 1;
        std::vector<double> on_host = {};
    };
    side measure(basic_operator<T>* map, const char* name) const;

    context ctx_;
    side k_, m_;
    std::int64_t massless_rows_ = 0;
    bool hides_null_vectors_ = false;
};

/// Vectors that are orthonormal in a metric, and the projection that takes them off others. Everything here waits.
template <scalar T>
class deflation {
public:
    /// `metric` is null for the identity.
    deflation(const context& ctx, std::int64_t rows, std::int64_t room, basic_operator<T>* metric)
        : ctx_(ctx), metric_(metric), vectors_(ctx, rows, room), measured_(ctx, rows, metric ? room : 0) {}

    std::int64_t count() const { return count_; }
    matrix_view<T> vectors() { return vectors_.columns(0, count_); }
    /// They are orthonormal, and orthogonal to the others.
    void add(matrix_view<const T> more);
    /// The same for row-major vectors that are only nearly so. They are overwritten.
    void join(matrix_view<T> more);
    /// From row-major vectors, or with `dual` from their residuals.
    void take_off(matrix_view<T> x, bool dual = false);

private:
    context ctx_;
    basic_operator<T>* metric_;
    tall_block<T> vectors_, measured_;
    std::int64_t count_ = 0;
};

/// The result for pairs in any order, whose vectors are the columns of `x`.
template <scalar T>
eigs_result<T> sorted_result(const context& ctx, matrix_view<const T> x, std::span<const double> values,
                             std::span<const double> residuals, std::span<const double> bounds);

}  // namespace trivet::solvers
