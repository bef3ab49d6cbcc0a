#include "io/npy.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "io/memory.hpp"

namespace trivet::io {
namespace {

static_assert(std::endian::native == std::endian::little, "elements are taken and written as little-endian");

/// IEEE 754's binary16.
struct half {
    std::uint16_t bits;

    explicit operator double() const {
        const int exponent = bits >> 10 & 31, fraction = bits & 1023;
        const double size = exponent == 31  ? std::numeric_limits<double>::infinity()
                            : exponent == 0 ? std::ldexp(fraction, -24)
                                            : std::ldexp(1024 + fraction, exponent - 25);
        return bits >> 15 ? -size : size;
    }
};

/// Calls body(T{}) with the first of the types that has `width` bytes. False if none has.
template <class... Types, class Body>
bool with_width(std::size_t width, Body body) {
    return ((sizeof(Types) == width && (body(Types{}), true)) || ...);
}

/// What follows 'key': in a Python dictionary, or nothing.
std::string_view value_of(std::string_view dictionary, std::string_view key) {
    const std::size_t start = dictionary.find_first_not_of(": ", dictionary.find(':', dictionary.find(key)));
    return dictionary.substr(std::min(start, dictionary.size()));
}

std::string take_all(byte_source& in, std::size_t size) {
    std::string bytes = in.take(size);
    if (bytes.size() < size) refuse(in.name, "the array is cut short; save or fetch the file again");
    return bytes;
}

/// Sets the shape and the order. Returns the type, which is as "<f8".
std::string read_header(byte_source& in, npy_array& a) {
    if (take_all(in, npy_signature.size()) != npy_signature) refuse(in.name, "it is not a NumPy array");
    const int version = take_all(in, 2)[0] & 255;
    if (version < 1 || version > 3) refuse(in.name, "it is .npy of version {}; versions 1 to 3 are known", version);
    std::uint32_t length = 0;
    take_all(in, version == 1 ? 2 : 4).copy(reinterpret_cast<char*>(&length), sizeof(length));
    const std::string header = take_all(in, length);
    const std::string_view type = value_of(header, "descr"), order = value_of(header, "fortran_order");
    std::string_view sizes = value_of(header, "shape");
    const auto damaged = [&] { refuse(in.name, "its header is damaged: {}", excerpt(header)); };
    if (type.starts_with('[')) refuse(in.name, "its elements are records; save an array of plain numbers");
    a.fortran_order = order.starts_with("True");
    if (type.size() < 4 || type.find(type[0], 1) < 3 || !sizes.starts_with('(')) damaged();
    if (!a.fortran_order && !order.starts_with("False")) damaged();
    a.is_complex = type[2] == 'c';

    double elements = 1;
    for (;;) {
        // Python 2 wrote an L after each size.
        sizes.remove_prefix(std::min(sizes.find_first_not_of("(L, "), sizes.size()));
        if (sizes.starts_with(')')) break;
        const auto [end, status] = std::from_chars(sizes.begin(), sizes.end(), a.shape.emplace_back());
        if (status != std::errc{} || a.shape.back() < 0) damaged();
        sizes.remove_prefix(end - sizes.data());
        elements *= static_cast<double>(std::max<std::int64_t>(a.shape.back(), 1));
    }
    // The elements as read, and once more in the order or the form of their use.
    require_memory(2 * sizeof(double) * (a.is_complex ? 2 : 1) * elements,
                   fmt::format("{}: an array of {:.0f} elements", in.name, elements));
    return std::string(type.substr(1, type.find(type[0], 1) - 1));
}

/// Reads `total` numbers of type T. A complex element is two.
template <class T>
void read_numbers(byte_source& in, npy_array& a, std::int64_t total, bool big_endian, npy_use use) {
    const int shift = a.is_complex ? 1 : 0;
    if (use == npy_use::integers && !std::is_integral_v<T>) refuse(in.name, "its elements must be integers");
    use == npy_use::integers ? a.integers.resize(total) : a.real.resize(total >> shift);
    a.imag.resize(a.is_complex ? total / 2 : 0);
    double* const parts[] = {a.real.data(), a.imag.data()};
    for (std::int64_t k = 0; k < total;) {
        std::string bytes = take_all(in, std::min<std::int64_t>(total - k, 1 << 13) * sizeof(T));
        for (char* next = bytes.data(); next < bytes.data() + bytes.size(); next += sizeof(T), ++k) {
            if (big_endian) std::reverse(next, next + sizeof(T));
            T number;
            std::memcpy(&number, next, sizeof(T));
            if (use == npy_use::integers) {
                if constexpr (std::is_integral_v<T>) a.integers[k] = +number;
            } else if (!std::isfinite(parts[k & shift][k >> shift] = static_cast<double>(number))) {
                refuse(in.name, "element {} of {} is not finite in double precision", (k >> shift) + 1, total >> shift);
            }
        }
    }
}

}  // namespace

std::int64_t npy_array::stride(std::size_t axis) const {
    std::int64_t distance = 1;
    for (std::size_t other = 0; other < shape.size(); ++other)
        if (fortran_order ? other < axis : other > axis) distance *= shape[other];
    return distance;
}

npy_array read_npy(byte_source in, npy_use use) {
    npy_array a;
    const std::string type = read_header(in, a);
    const char kind = type[1];
    std::int64_t total = a.is_complex ? 2 : 1;
    const std::size_t width = std::strtoull(type.c_str() + 2, nullptr, 10) / total;
    for (const std::int64_t size : a.shape) total *= size;
    const auto read = [&]<class T>(T) { read_numbers<T>(in, a, total, type[0] == '>', use); };
    const bool known = use == npy_use::text ? (kind == 'S' || kind == 'U') && total == 1
                       : kind == 'i' ? with_width<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(width, read)
                       : kind == 'u' || kind == 'b'
                           ? with_width<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(width, read)
                           : (kind == 'f' || kind == 'c') && with_width<half, float, double, long double>(width, read);
    if (!known)
        refuse(in.name, "its elements have the type {}, and are not {}{}", excerpt(type),
               use == npy_use::text ? "one string" : "numbers",
               kind == 'O' ? "; save a sparse matrix with scipy.sparse.save_npz" : "");
    if (use == npy_use::text) std::erase(a.text = take_all(in, kind == 'U' ? 4 * width : width), '\0');
    // Reaching the end also has an archive test its checksum.
    if (!in.take(1).empty()) refuse(in.name, "more data follows the array; save each array to a file of its own");
    return a;
}

host_dense read_dense_npy(const byte_source& in) {
    npy_array a = read_npy(in, npy_use::numbers);
    if (a.shape.size() > 2) refuse(in.name, "the array has {} dimensions; save a vector or a matrix", a.shape.size());
    a.shape.resize(2, 1);
    host_dense dense{a.shape[0], a.shape[1], std::vector<double>(a.real.size()), std::vector<double>(a.imag.size()),
                     a.is_complex};
    const std::int64_t down = a.stride(0), across = a.stride(1);
    for (std::int64_t j = 0; j < dense.cols; ++j)
        for (std::int64_t i = 0; i < dense.rows; ++i) {
            dense.real[i + j * dense.rows] = a.real[i * down + j * across];
            if (a.is_complex) dense.imag[i + j * dense.rows] = a.imag[i * down + j * across];
        }
    return dense;
}

std::string npy_header(std::string_view type, std::string_view shape, bool fortran_order) {
    // Version 1.0. A fixed 128 bytes hold any of our headers, and keep the data aligned to 64 as the format asks.
    constexpr std::string_view version_and_length{"\x01\x00\x76\x00", 4};
    const auto dictionary = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}", type,
                                        fortran_order ? "True" : "False", shape);
    return fmt::format("{}{}{:<117}\n", npy_signature, version_and_length, dictionary);
}

}  // namespace trivet::io
