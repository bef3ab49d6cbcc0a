// Views borrow memory of the context that they are used with. A const element type marks an input.
#pragma once

#include <cstdint>
#include <ranges>
#include <type_traits>

#include "trivet/types.hpp"

namespace trivet {

/// Element i is data[i * stride]. The stride may be negative.
template <class T>
struct vector_view {
    T* data = nullptr;
    std::int64_t size = 0;
    std::int64_t stride = 1;

    constexpr vector_view() = default;
    constexpr vector_view(T* first, std::int64_t count, std::int64_t step = 1)
        : data(first), size(count), stride(step) {}
    /// Any contiguous range that outlives the view: a buffer, a std::vector, a std::span.
    template <std::ranges::contiguous_range R>
    requires std::ranges::borrowed_range<R> && std::is_convertible_v<decltype(std::data(std::declval<R&>())), T*>
    constexpr vector_view(R&& range)  // NOLINT(bugprone-forwarding-reference-overload): constrained above
        : data(std::data(range)), size(std::ssize(range)) {}
    /// One of Eigen's vectors, or a part of one, that outlives the view.
    template <class E>
    requires(!std::ranges::contiguous_range<E>) && requires(E& v) {
        requires bool(std::remove_cvref_t<E>::IsVectorAtCompileTime);
        { v.data() } -> std::convertible_to<T*>;
        v.innerStride();
    }
    constexpr vector_view(E&& v)  // NOLINT(bugprone-forwarding-reference-overload): constrained above
        : data(v.data()), size(v.size()), stride(v.innerStride()) {}

    template <std::same_as<const T> U>
    constexpr operator vector_view<U>() const {
        return {data, size, stride};
    }
    constexpr T& operator[](std::int64_t i) const { return data[i * stride]; }
};

/// Element (i, j) is data[i * ld + j] when row-major, and data[i + j * ld] when column-major.
template <class T>
struct matrix_view {
    T* data = nullptr;
    std::int64_t rows = 0;
    std::int64_t cols = 0;
    std::int64_t ld = 0;
    layout order = layout::column_major;

    template <std::same_as<const T> U>
    constexpr operator matrix_view<U>() const {
        return {data, rows, cols, ld, order};
    }
    constexpr std::int64_t row_stride() const { return order == layout::row_major ? ld : 1; }
    constexpr std::int64_t col_stride() const { return order == layout::row_major ? 1 : ld; }
    constexpr T& operator()(std::int64_t i, std::int64_t j) const { return data[i * row_stride() + j * col_stride()]; }

    /// The `m` x `n` submatrix whose first element is (i, j).
    constexpr matrix_view block(std::int64_t i, std::int64_t j, std::int64_t m, std::int64_t n) const {
        return {data + i * row_stride() + j * col_stride(), m, n, ld, order};
    }
    constexpr vector_view<T> column(std::int64_t j) const { return {data + j * col_stride(), rows, row_stride()}; }
    constexpr matrix_view transposed() const {
        return {data, cols, rows, ld, order == layout::row_major ? layout::column_major : layout::row_major};
    }
};

/// Compressed sparse rows. Row i holds positions offsets[i] - base to offsets[i + 1] - base - 1 of `indices`, the
/// column numbers plus `base`, and of `values`. `offsets` has rows + 1 entries and runs from base to nnz + base.
template <class T, sparse_index I>
struct csr_view {
    using index_type = std::conditional_t<std::is_const_v<T>, const I, I>;

    std::int64_t rows = 0;
    std::int64_t cols = 0;
    std::int64_t nnz = 0;
    index_type* offsets = nullptr;
    index_type* indices = nullptr;
    T* values = nullptr;
    int base = 0;

    template <std::same_as<const T> U>
    constexpr operator csr_view<U, I>() const {
        return {rows, cols, nnz, offsets, indices, values, base};
    }
};

/// Input views whose element type follows from the other arguments.
template <class T>
using in_vector = in<vector_view<const T>>;
template <class T>
using in_matrix = in<matrix_view<const T>>;

}  // namespace trivet
