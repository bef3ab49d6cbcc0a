#include "common/generic.hpp"

#include <algorithm>

#include "trivet/spmv.hpp"
#include "trivet/trsv.hpp"

namespace trivet::compat {
namespace {

template <class I>
I* allocate(buffer<std::byte>& owner, std::int64_t count) {
    owner = buffer<std::byte>(owner.context(), count * std::int64_t{sizeof(I)});
    return reinterpret_cast<I*>(owner.data());
}

/// `array` itself if it holds indices of type I, and otherwise a copy in `owner`.
template <class I>
const I* as_indices(const void* array, index_type type, std::int64_t count, buffer<std::byte>& owner) {
    using other = std::conditional_t<sizeof(I) == 4, std::int64_t, std::int32_t>;
    if (!array || (type == index_type::int64) == (sizeof(I) == 8)) return static_cast<const I*>(array);
    I* const copy = allocate<I>(owner, count);
    faces::copy_indices(owner.context(), count, static_cast<const other*>(array), 0, copy);
    return copy;
}

void need_values(const dense_operand& a) {
    insist(a.values || a.rows == 0 || a.cols == 0, fault::pointer, "a dense operand's values are a null pointer");
}

template <class T, class I>
class typed_solver final : public triangular_solver {
public:
    /// `matrix` is a view of `form`.
    typed_solver(const context& ctx, const sparse_shape& a, csr_form& form, csr_view<const T, I> matrix, op operation)
        : ctx_(ctx), nnz_(a.nnz), plan_(ctx, matrix, a.part, a.diagonal, operation, on_zero_pivot::take_one) {
        if (a.coordinates) coordinates_.emplace(std::move(form));
    }

    void update(const void* values, op operation) override {
        if (coordinates_) values = coordinates_->view<T, I>(values).values;
        plan_.update({static_cast<const T*>(values), nnz_}, operation);
    }

    void solve(scalar_operand alpha, op on_b, const dense_operand& b, const dense_operand& x) override {
        need_values(b);
        need_values(x);
        if (x.rows == 0 || x.cols == 0) return;
        dense_operand from = b.under(on_b);
        if (on_b == op::conjugate_transpose && !real_scalar<T>) {
            insist(from.values != x.values || from == x, fault::value, "op(B) and the result overlap in two layouts");
            conjugate(ctx_, from.view<const T>(), x.view<T>());
            from = x;
        }
        if (x.cols == 1) return plan_.solve(from.view<const T>().column(0), x.view<T>().column(0), alpha.as<T>());
        plan_.solve(from.view<const T>(), x.view<T>(), alpha.as<T>());
    }

    bool has_zero_pivot() const override { return plan_.zero_pivot().has_value(); }

private:
    context ctx_;
    std::int64_t nnz_;
    trsv_plan<T, I> plan_;
    std::optional<csr_form> coordinates_;
};

}  // namespace

void check_sparse(const sparse_operand& a, scalar_type compute) {
    insist(a.type != scalar_type::other, fault::unsupported, "the values must be of single or double precision");
    insist(a.type == compute, fault::unsupported, "the compute type must be that of the matrix");
    insist(a.row_type != index_type::other && a.column_type != index_type::other, fault::unsupported,
           "the indices must have 32 or 64 bits");
    insist((a.row_array || (a.coordinates ? a.nnz : a.rows) == 0) && ((a.columns && a.values) || a.nnz == 0),
           fault::pointer, "an array of the matrix is a null pointer");
}

void check_map(const sparse_shape& a, op operation, const dense_shape& from, const dense_shape& to) {
    insist(from.type == a.type && to.type == a.type, fault::unsupported, "the operands must be of one type");
    const bool plain = operation == op::none;
    insist(from.rows == (plain ? a.cols : a.rows) && to.rows == (plain ? a.rows : a.cols) && from.cols == to.cols,
           fault::size, "the sizes of the operands do not fit the matrix");
}

csr_form::csr_form(const context& ctx, const sparse_operand& a, bool narrow)
    : shape_(a), offsets_(a.row_array), indices_(a.columns), own_offsets_(ctx), own_indices_(ctx), values_(ctx) {
    const bool large = std::max({a.rows, a.cols, a.nnz}) >= INT32_MAX;
    insist(!large || !narrow, fault::unsupported, "the matrix is too large for this routine's 32-bit indices");
    wide_ = large || (a.column_type == index_type::int64 && !narrow);
    if (wide_) {
        convert<std::int64_t>(ctx);
    } else {
        convert<std::int32_t>(ctx);
    }
}

template <class I>
void csr_form::convert(const context& ctx) {
    const sparse_shape& a = shape_;
    if (!a.coordinates) {
        offsets_ = as_indices<I>(offsets_, a.row_type, a.rows + 1, own_offsets_);
        indices_ = as_indices<I>(indices_, a.column_type, a.nnz, own_indices_);
        return;
    }
    // The list of rows is a matrix with one entry in each of nnz rows, and transposing it is the stable sort by row.
    buffer<std::byte> row_copy(ctx), column_copy(ctx);
    const I* const rows = as_indices<I>(offsets_, a.row_type, a.nnz, row_copy);
    const I* const columns = as_indices<I>(indices_, a.column_type, a.nnz, column_copy);
    buffer<I> steps(ctx, a.nnz + 1);
    faces::copy_indices<I>(ctx, steps.size(), nullptr, a.base, steps.data());
    I* const offsets = allocate<I>(own_offsets_, a.rows + 1);
    I* const indices = allocate<I>(own_indices_, a.nnz);
    by_rows_.emplace(ctx, csr_view<const float, I>{a.nnz, a.rows, a.nnz, steps.data(), rows, nullptr, a.base},
                     csr_view<float, I>{a.rows, a.nnz, a.nnz, offsets, indices, nullptr, a.base});
    by_rows_->apply<I>({columns, a.nnz}, {indices, a.nnz});
    allocate<std::byte>(values_, a.nnz * bytes_of(a.type));
    offsets_ = offsets;
    indices_ = indices;
}

void multiply(const context& ctx, op operation, scalar_operand alpha, csr_form& a, const void* values, op on_x,
              const dense_operand& x, scalar_operand beta, const dense_operand& y) {
    need_values(x);
    need_values(y);
    a.visit(values, [&]<class T, class I>(csr_view<const T, I> matrix) {
        const matrix_view<const T> from = x.under(on_x).view<const T>();
        const bool conjugated = on_x == op::conjugate_transpose;
        if (y.cols == 1 && !conjugated)
            spmv(ctx, operation, alpha.as<T>(), matrix, from.column(0), beta.as<T>(), y.view<T>().column(0));
        else
            multiply_dense<T>(ctx, operation, alpha.as<T>(), as_blocks(matrix), conjugated, from, beta.as<T>(),
                              y.view<T>());
    });
}

std::unique_ptr<triangular_solver> triangular_solver::analyse(const context& ctx, const sparse_operand& a,
                                                              op operation) {
    insist(a.rows == a.cols, fault::size, "the matrix is not square");
    csr_form form(ctx, a);
    return form.visit(a.values, [&]<class T, class I>(csr_view<const T, I> matrix) {
        return std::unique_ptr<triangular_solver>(new typed_solver<T, I>(ctx, a, form, matrix, operation));
    });
}

}  // namespace trivet::compat
