// NumPy's file of one array, as numpy.lib.format describes it, in versions 1 to 3.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/host_dense.hpp"
#include "trivet/error.hpp"

namespace trivet::io {

inline constexpr std::string_view npy_signature = "\x93NUMPY";

/// Reads the header at once, and then the elements by one call of `integers`, `numbers`, `text` or `dense`.
class npy_reader {
public:
    /// Fills the bytes, and returns fewer than were asked for only at the end.
    using source = std::function<std::size_t(char*, std::size_t)>;

    /// `name` stands for the array in an error.
    npy_reader(source read, std::string name);

    const std::vector<std::int64_t>& shape() const { return shape_; }
    bool is_complex() const { return kind_ == 'c'; }
    /// The distance between neighbours along `axis`, in elements.
    std::int64_t stride(std::size_t axis) const;

    /// In the order of the file.
    host_array<std::int64_t> integers();
    /// In the order of the file, of any numeric type, and finite. `imag` stays empty unless they are complex.
    void numbers(host_array<double>& real, host_array<double>& imag);
    /// One ASCII string.
    std::string text();
    /// An array of at most two dimensions. A vector is one column.
    host_dense dense();

    /// Throws errc::invalid_input with "NAME: message".
    template <class... Arguments>
    [[noreturn]] void fail(fmt::format_string<Arguments...> message, Arguments&&... arguments) const {
        throw error(errc::invalid_input, name_ + ": " + fmt::format(message, std::forward<Arguments>(arguments)...));
    }

private:
    std::string take(std::size_t size);
    void parse_header(std::string_view header);
    void expect_end();
    template <class Store>
    void each_number(Store store);

    source read_;
    std::string name_, type_;
    std::vector<std::int64_t> shape_;
    std::int64_t size_ = 1;
    bool fortran_order_ = false;
    /// Of `type_`, which is as "<f8".
    char kind_ = 0;
    std::size_t width_ = 0;
};

/// What precedes the elements of a little-endian array. `shape` is the inside of a Python tuple.
std::string npy_header(std::string_view type, std::string_view shape, bool fortran_order = false);

}  // namespace trivet::io
