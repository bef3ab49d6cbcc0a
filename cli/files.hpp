// The subcommands' inputs and outputs. Inputs come back rounded to the precision of the work, so that a check judges
// the problem that was solved.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "command.hpp"
#include "io/host_dense.hpp"
#include "io/write.hpp"
#include "trivet/amg.hpp"

namespace trivet::cli {

/// Throws the error for bad usage or bad input.
template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
    throw error(errc::invalid_input, fmt::format(message, std::forward<Arguments>(arguments)...));
}

/// Declares the positional argument A.
void matrix_argument(options& o, std::string& name);

/// A file or a generated problem, which it also describes in `out`.
io::host_csr load_matrix(const settings& s, const std::string& name, report& out);
/// The same for a square matrix. The meshes are Laplacians.
io::host_csr load_system(const settings& s, const std::string& name, report& out);
io::host_tridiagonal load_tridiagonal(const settings& s, const std::string& name, report& out);
/// `length`, unless 0, says that it should hold vectors of so many elements.
io::host_dense load_array(const settings& s, const std::string& name, std::int64_t length = 0);
/// One row or one column of `size` elements, as a column. All ones if `name` is empty.
io::host_dense load_vector(const settings& s, const std::string& name, std::int64_t size);
/// The same, or several columns of `size` rows.
io::host_dense load_columns(const settings& s, const std::string& name, std::int64_t size);
io::host_dense load_coordinates(const settings& s, const std::string& name, std::int64_t unknowns);

/// `stored` holds the elements of `shape`. None if there are none.
template <class T>
any_matrix_view view_of(const buffer<T>& stored, const io::host_dense& shape) {
    if (shape.size() == 0) return {};
    return matrix_view<const T>{stored.data(), shape.rows, shape.cols, shape.rows};
}

/// `range`, or everything if there is none. `option` and `things` name it and what it counts in an error.
index_range within(const std::optional<index_range>& range, std::int64_t size, std::string_view option,
                   std::string_view things);

struct output {
    const std::string& name;
    const io::host_dense& array;
    io::array_shape shape = io::array_shape::vector;
};

/// Writes the arrays that have names. None takes its name before all are whole.
void save(std::initializer_list<output> outputs, report& out);
void save_text(const std::string& name, std::string_view text, report& out);

}  // namespace trivet::cli
