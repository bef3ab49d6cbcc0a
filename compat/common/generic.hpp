// The one translation of the generic interfaces of cuSPARSE, rocSPARSE and hipSPARSE, whose operands carry their
// formats and types as run-time tags. A face fills these structs from its vendor's descriptors.
#pragma once

#include <memory>
#include <optional>

#include "common/checks.hpp"
#include "trivet/csr2csc.hpp"
#include "trivet/spmm.hpp"

namespace trivet::compat {

enum class scalar_type { float32, float64, complex64, complex128, other };
enum class index_type { int32, int64, other };

template <class T>
inline constexpr scalar_type scalar_type_for = static_cast<scalar_type>(2 * !real_scalar<T> +
                                                                        std::is_same_v<real_of<T>, double>);

/// Calls body(T{}).
template <class Body>
auto with_scalar(scalar_type type, Body body) {
    if (type == scalar_type::float32) return body(float{});
    if (type == scalar_type::float64) return body(double{});
    if (type == scalar_type::complex64) return body(std::complex<float>{});
    insist(type == scalar_type::complex128, fault::unsupported, "the values must be of single or double precision");
    return body(std::complex<double>{});
}

inline std::size_t bytes_of(scalar_type type) {
    return with_scalar(type, [](auto number) { return sizeof(number); });
}

/// A sparse matrix without its arrays.
struct sparse_shape {
    /// COO, in any order; otherwise CSR.
    bool coordinates;
    std::int64_t rows, cols, nnz;
    index_type row_type, column_type;
    int base;
    scalar_type type;
    uplo part;
    diag diagonal;

    bool operator==(const sparse_shape&) const = default;
};

struct sparse_operand : sparse_shape {
    /// The offsets of CSR, or the rows of COO.
    const void* row_array;
    const void* columns;
    const void* values;
};

struct dense_shape {
    std::int64_t rows, cols, ld;
    layout order;
    scalar_type type;

    bool operator==(const dense_shape&) const = default;
};

/// A matrix, or a vector as one column.
struct dense_operand : dense_shape {
    void* values;

    static dense_operand vector(void* values, std::int64_t size, scalar_type type) {
        return {{size, 1, size > 0 ? size : 1, layout::column_major, type}, values};
    }
    /// The shape of op(*this). Nothing is conjugated.
    dense_operand under(op operation) const {
        if (operation == op::none) return *this;
        return {{cols, rows, ld, order == layout::row_major ? layout::column_major : layout::row_major, type}, values};
    }
    template <class T>
    matrix_view<T> view() const {
        return {static_cast<T*>(values), rows, cols, ld, order};
    }
};

/// alpha or beta, where the pointer mode says.
struct scalar_operand {
    const void* address;
    bool on_device;

    template <class T>
    multiplier<T> as() const {
        const auto* place = static_cast<const T*>(address);
        return on_device ? multiplier<T>::at(place) : *place;
    }
};

/// Refuses a matrix whose types trivet lacks or are not `compute`, or that lacks an array.
void check_sparse(const sparse_operand& a, scalar_type compute);
/// Refuses the types and sizes unless op(A) maps `from` to `to`. Their values may still be null.
void check_map(const sparse_shape& a, op operation, const dense_shape& from, const dense_shape& to);

/// Queues to = conj(from), which may be one matrix.
template <scalar T>
void conjugate(const context& ctx, matrix_view<const T> from, matrix_view<T> to) {
    if (to.cols > to.rows) return conjugate(ctx, from.transposed(), to.transposed());  // a launch for each column
    for (std::int64_t j = 0; j < to.cols; ++j) faces::conjugate(ctx, from.column(j), to.column(j));
}

/// Queues `spmm`, perhaps of the conjugate of x.
template <scalar T, sparse_index I>
void multiply_dense(const context& ctx, op operation, multiplier<T> alpha, bsr_view<const T, I> a, bool conjugated,
                    matrix_view<const T> x, multiplier<T> beta, matrix_view<T> y) {
    buffer<T> copy(ctx, conjugated && !real_scalar<T> ? x.rows * x.cols : 0);
    if (copy.size() > 0) {
        const matrix_view<T> flipped{copy.data(), x.rows, x.cols, x.cols, layout::row_major};
        conjugate(ctx, x, flipped);
        x = flipped;
    }
    spmm(ctx, operation, alpha, a, x, beta, y);
}

/// Any sparse operand as CSR with one type of index. It borrows the arrays that are right already.
class csr_form {
public:
    /// @param narrow asks for 32-bit indices, and refuses a matrix that is too large for them.
    csr_form(const context& ctx, const sparse_operand& a, bool narrow = false);

    /// Calls body(csr_view) for `values`, which are in the operand's order.
    template <class Body>
    auto visit(const void* values, Body body) {
        return with_scalar(shape_.type, [&]<class T>(T) {
            return wide_ ? body(view<T, std::int64_t>(values)) : body(view<T, std::int32_t>(values));
        });
    }
    /// For COO it queues the move of the values, into memory that is there already.
    template <class T, class I>
    csr_view<const T, I> view(const void* values) {
        const T* ordered = static_cast<const T*>(values);
        if (by_rows_) {
            by_rows_->apply<T>({ordered, shape_.nnz}, {reinterpret_cast<T*>(values_.data()), shape_.nnz});
            ordered = reinterpret_cast<const T*>(values_.data());
        }
        return {shape_.rows, shape_.cols, shape_.nnz, static_cast<const I*>(offsets_), static_cast<const I*>(indices_),
                ordered,     shape_.base};
    }

private:
    template <class I>
    void convert(const context& ctx);

    sparse_shape shape_;
    bool wide_;
    const void *offsets_, *indices_;
    buffer<std::byte> own_offsets_, own_indices_, values_;
    std::optional<csr2csc_plan> by_rows_;
};

/// Queues Y = alpha op(A) op(X) + beta Y, after `check_map`.
void multiply(const context& ctx, op operation, scalar_operand alpha, csr_form& a, const void* values, op on_x,
              const dense_operand& x, scalar_operand beta, const dense_operand& y);

/// A `trsv_plan` of the operand's types. A zero pivot counts as 1, as in rocSPARSE; cuSPARSE keeps such solves.
class triangular_solver {
public:
    /// Analyses a matrix that has passed `check_sparse`, takes its values, and waits.
    static std::unique_ptr<triangular_solver> analyse(const context& ctx, const sparse_operand& a, op operation);
    virtual ~triangular_solver() = default;

    virtual void update(const void* values, op operation) = 0;
    /// Queues X = alpha op(A)^-1 op(B), after `check_map`.
    virtual void solve(scalar_operand alpha, op on_b, const dense_operand& b, const dense_operand& x) = 0;
    /// Waits.
    virtual bool has_zero_pivot() const = 0;
};

}  // namespace trivet::compat
