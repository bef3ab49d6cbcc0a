// The blocks of a saddle-point matrix [F G; D E], and the preconditioner of a square one.
#pragma once

#include "precond/schur/fields.hpp"
#include "trivet/operator.hpp"
#include "trivet/spmv.hpp"

namespace trivet::precond::schur {

template <class T>
using view = csr_view<const T, std::int32_t>;

/// Ends a set-up that has no fault but the matrix's nature. It becomes the report's note.
struct unsuitable : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// A range of rows and of columns, in the fields' numbering. Its products are planned at their first use.
template <scalar T>
class block {
public:
    /// Waits. The values are yet to be taken.
    template <sparse_index I>
    block(const context& ctx, core::pattern<I> a, const fields& split, core::row_range rows, core::row_range columns);

    /// Queues the gather from the values of the whole matrix.
    void take(vector_view<const T> values);
    view<T> cview() const { return matrix_.cview(); }
    /// y = alpha B x + beta y, or the same with B^H.
    void multiply(vector_view<const T> x, vector_view<T> y, bool adjoint = false, T alpha = 1, T beta = 0);

private:
    csr_matrix<T> matrix_;
    buffer<std::int32_t> sources_;
    std::optional<spmv_plan<T>> forward_, adjoint_;
};

/// A preconditioner of the list, on a matrix whose owner changes its values in place.
template <scalar T>
class block_inverse {
public:
    /// The references outlive it. `name` is the block's, for notes.
    block_inverse(const char* name, const block_options& options, const bool& rounding_allowed)
        : name_(name), options_(options), rounding_allowed_(rounding_allowed) {}

    /// Sets up, or after the first time updates. `a` has sorted rows and the whole diagonal, and outlives it. Waits.
    /// @throws unsuitable if the preconditioner does not exist.
    void take(const sorted_matrix<T, std::int32_t>& a, std::optional<bool> hermitian = {});
    void apply(vector_view<const T> x, vector_view<T> y, bool adjoint = false);
    /// With the block's name before each note.
    preconditioner_report report() const;

private:
    const char* name_;
    const block_options& options_;
    const bool& rounding_allowed_;
    std::unique_ptr<basic_preconditioner<T>> m_;
};

template <scalar T>
class saddle_point {
public:
    /// Waits. The values are yet to be taken.
    template <sparse_index I>
    saddle_point(const context& ctx, core::pattern<I> a, fields found, const block_options& options,
                 const bool& rounding_allowed);

    /// Takes the values of the whole matrix, and sets up the preconditioner of F. Waits.
    /// @param whole_is_hermitian saves a survey of F.
    void take(vector_view<const T> values, bool whole_is_hermitian);
    /// Queues y = (D F^-1 G - E) p, with the preconditioner of F for its inverse.
    void multiply_by_complement(vector_view<const T> p, vector_view<T> y);
    /// The diagonal of a square block that begins at the unknown `first`. Waits.
    /// @throws unsuitable, with the row's old number and then `fault`, if a row that is not empty has a zero there.
    buffer<T> diagonal_of(view<T> a, std::int64_t first, std::string_view fault) const;

    vector_view<T> first_of(buffer<T>& whole) const { return {whole.data(), split.first}; }
    vector_view<T> second_of(buffer<T>& whole) const { return {whole.data() + split.first, split.second}; }

    context ctx;
    fields split;
    /// F, G and [D E].
    block<T> f, g, bottom;
    block_inverse<T> f_inverse;
    buffer<T> f_diagonal;
    bool f_is_hermitian = false;
    /// Scratch, each with both fields.
    buffer<T> u, v;

private:
    sorted_matrix<T, std::int32_t> sorted_f_;
};

}  // namespace trivet::precond::schur
