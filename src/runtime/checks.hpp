// Checks of arguments that the routines share. None reads an array.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <limits>
#include <string_view>

#include "trivet/coo2csr.hpp"
#include "trivet/error.hpp"
#include "trivet/views.hpp"

namespace trivet {

/// Throws "trivet::routine: message".
template <class... Arguments>
[[noreturn]] void fail(errc code, std::string_view routine, fmt::format_string<Arguments...> message,
                       Arguments&&... arguments) {
    throw error(code,
                fmt::format("trivet::{}: {}", routine, fmt::format(message, std::forward<Arguments>(arguments)...)));
}

template <class... Arguments>
void require(bool holds, std::string_view routine, fmt::format_string<Arguments...> message, Arguments&&... arguments) {
    if (!holds) fail(errc::invalid_argument, routine, message, std::forward<Arguments>(arguments)...);
}

/// `v` has as many entries as A has `of` ("rows", say). An output's entries are distinct.
template <class T>
void check_vector(std::string_view routine, std::string_view name, vector_view<T> v, std::int64_t size,
                  std::string_view of) {
    require(v.size == size, routine, "{} has {} entries, but A has {} {}", name, v.size, size, of);
    require(v.data || size == 0, routine, "{} is a null pointer", name);
    require(std::is_const_v<T> || v.stride != 0 || size <= 1, routine, "{} is an output, but has stride 0", name);
}

template <class T>
void check_matrix(std::string_view routine, std::string_view name, matrix_view<T> a) {
    require(a.rows >= 0 && a.cols >= 0, routine, "{} is {} x {}; sizes cannot be negative", name, a.rows, a.cols);
    if (a.rows == 0 || a.cols == 0) return;
    const std::int64_t line = a.order == layout::row_major ? a.cols : a.rows;
    require(a.ld >= line, routine, "{} has leading dimension {}, but needs {} at least", name, a.ld, line);
    require(a.data, routine, "{} is a null pointer", name);
}

/// The shape and the index arrays of `a`, and its values too unless only the pattern is used.
template <class T, class I>
void check_csr(std::string_view routine, std::string_view name, csr_view<T, I> a, bool with_values = true) {
    require(a.rows >= 0 && a.cols >= 0 && a.nnz >= 0, routine,
            "{} is {} x {} with {} entries; sizes cannot be negative", name, a.rows, a.cols, a.nnz);
    require(a.base == 0 || a.base == 1, routine, "{} has index base {}; use 0 or 1", name, a.base);
    constexpr std::int64_t most = std::numeric_limits<I>::max();
    if (a.rows > most || a.cols > most || a.nnz > most - a.base)
        fail(errc::too_large, routine, "{} is {} x {} with {} entries, too many for {}-bit indices", name, a.rows,
             a.cols, a.nnz, 8 * sizeof(I));
    require(a.offsets || a.rows == 0, routine, "the offsets of {} are a null pointer", name);
    require(a.indices || a.nnz == 0, routine, "the indices of {} are a null pointer", name);
    require(a.values || a.nnz == 0 || !with_values, routine, "the values of {} are a null pointer", name);
}

template <class T, class I>
void check_coo(std::string_view routine, coo_view<T, I> a) {
    const I any_offset = 0;
    check_csr(routine, "A", csr_view<const T, I>{a.rows, a.cols, a.nnz, &any_offset, a.col_indices, a.values, a.base});
    require(a.row_indices || a.nnz == 0, routine, "the row indices of A are a null pointer");
}

/// `out` can take a result of this shape with this many entries.
template <class T, class I>
void check_result(std::string_view routine, csr_view<T, I> out, std::int64_t rows, std::int64_t cols, std::int64_t nnz,
                  bool with_values = true) {
    require(out.rows == rows && out.cols == cols && out.nnz == nnz, routine,
            "the output is {} x {} with {} entries, but the result is {} x {} with {}", out.rows, out.cols, out.nnz,
            rows, cols, nnz);
    check_csr(routine, "the output", out, with_values);
}

}  // namespace trivet
