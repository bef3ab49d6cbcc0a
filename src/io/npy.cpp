#include "io/npy.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "io/memory.hpp"
#include "io/text_reader.hpp"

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
template <class T, class... Others, class Body>
bool with_width(std::size_t width, Body body) {
    if (sizeof(T) == width) {
        body(T{});
        return true;
    }
    if constexpr (sizeof...(Others) > 0) return with_width<Others...>(width, body);
    return false;
}

/// What follows 'key': in a Python dictionary, or nothing.
std::string_view value_of(std::string_view dictionary, std::string_view key) {
    const std::size_t start = dictionary.find_first_not_of(": ", dictionary.find(':', dictionary.find(key)));
    return dictionary.substr(std::min(start, dictionary.size()));
}

}  // namespace

npy_reader::npy_reader(source read, std::string name) : read_(std::move(read)), name_(std::move(name)) {
    if (take(npy_signature.size()) != npy_signature) fail("it is not a NumPy array");
    const int version = static_cast<unsigned char>(take(2)[0]);
    if (version < 1 || version > 3) fail("its version of the .npy format is {}; versions 1 to 3 are known", version);
    std::uint32_t length = 0;
    const std::string digits = take(version == 1 ? 2 : 4);
    std::memcpy(&length, digits.data(), digits.size());
    if (length > text_reader::longest_line) fail("its header has {} bytes, too many for an array of numbers", length);
    parse_header(take(length));
}

void npy_reader::parse_header(std::string_view header) {
    const std::string_view type = value_of(header, "descr"), order = value_of(header, "fortran_order");
    std::string_view sizes = value_of(header, "shape");
    const auto damaged = [&] { fail("its header is damaged: {}", excerpt(header)); };
    if (type.starts_with('[')) fail("its elements are records; save an array of plain numbers");
    fortran_order_ = order.starts_with("True");
    if (type.size() < 4 || !(fortran_order_ || order.starts_with("False")) || !sizes.starts_with('(')) damaged();
    type_ = type.substr(1, type.find(type[0], 1) - 1);
    if (type_.size() < 2) damaged();
    kind_ = type_[1];
    std::from_chars(type_.data() + 2, type_.data() + type_.size(), width_);

    double elements = 1;
    for (;;) {
        // Python 2 wrote an L after each size.
        sizes.remove_prefix(std::min(sizes.find_first_not_of("(L, "), sizes.size()));
        if (sizes.starts_with(')')) break;
        std::int64_t size = 0;
        const auto [end, status] = std::from_chars(sizes.data(), sizes.data() + sizes.size(), size);
        if (status != std::errc{} || size < 0) damaged();
        sizes.remove_prefix(end - sizes.data());
        shape_.push_back(size);
        elements *= static_cast<double>(std::max<std::int64_t>(size, 1));
    }
    // The elements as read, and once more in the order or the form of their use.
    require_memory(2 * sizeof(double) * (is_complex() ? 2 : 1) * elements,
                   fmt::format("{}: an array of {:.0f} elements", name_, elements));
    for (const std::int64_t size : shape_) size_ *= size;
}

std::string npy_reader::take(std::size_t size) {
    std::string bytes(size, '\0');
    if (read_(bytes.data(), size) < size) fail("the array is cut short; save or fetch the file again");
    return bytes;
}

/// Reaching the end also has an archive test its checksum.
void npy_reader::expect_end() {
    if (char more = 0; read_(&more, 1) > 0) fail("more data follows the array; save each array to a file of its own");
}

/// Calls store(k, number) for each number. A complex element is two.
template <class Store>
void npy_reader::each_number(Store store) {
    const std::int64_t parts = is_complex() ? 2 : 1, total = parts * size_;
    const auto read_all = [&]<class T>(T) {
        std::vector<T> chunk(std::min<std::int64_t>(total, 1 << 15));
        char* bytes = reinterpret_cast<char*>(chunk.data());
        for (std::int64_t first = 0; first < total; first += std::ssize(chunk)) {
            const std::int64_t count = std::min(std::ssize(chunk), total - first);
            if (read_(bytes, count * sizeof(T)) < count * sizeof(T))
                fail("the array is cut short; save or fetch the file again");
            if (type_[0] == '>')
                for (std::int64_t k = 0; k < count; ++k)
                    std::reverse(bytes + k * sizeof(T), bytes + (k + 1) * sizeof(T));
            for (std::int64_t k = 0; k < count; ++k) store(first + k, chunk[k]);
        }
    };
    const std::size_t width = width_ / parts;
    bool known = false;
    if (kind_ == 'i') known = with_width<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(width, read_all);
    if (kind_ == 'u' || kind_ == 'b')
        known = with_width<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(width, read_all);
    if (kind_ == 'f' || kind_ == 'c') known = with_width<half, float, double, long double>(width, read_all);
    if (!known)
        fail("its elements have the type {}, and are not numbers{}", excerpt(type_),
             kind_ == 'O' ? "; save a sparse matrix with scipy.sparse.save_npz" : "");
    expect_end();
}

std::int64_t npy_reader::stride(std::size_t axis) const {
    std::int64_t distance = 1;
    for (std::size_t other = 0; other < shape_.size(); ++other)
        if (fortran_order_ ? other < axis : other > axis) distance *= shape_[other];
    return distance;
}

host_array<std::int64_t> npy_reader::integers() {
    host_array<std::int64_t> found(size_);
    each_number([&]<class T>(std::int64_t k, T number) {
        if constexpr (std::is_integral_v<T>)
            found[k] = static_cast<std::int64_t>(number);  // NOLINT(bugprone-signed-char-misuse): int8 is a number
        else
            fail("its elements have the type {}, but must be integers", excerpt(type_));
    });
    return found;
}

void npy_reader::numbers(host_array<double>& real, host_array<double>& imag) {
    const int shift = is_complex() ? 1 : 0;
    real.resize(size_);
    imag.resize(is_complex() ? size_ : 0);
    double* const parts[] = {real.data(), imag.data()};
    each_number([&](std::int64_t k, auto number) {
        const auto value = static_cast<double>(number);
        if (!std::isfinite(value)) fail("element {} of {} is not finite in double precision", (k >> shift) + 1, size_);
        parts[k & shift][k >> shift] = value;
    });
}

std::string npy_reader::text() {
    if ((kind_ != 'S' && kind_ != 'U') || size_ != 1 || width_ > text_reader::longest_line) fail("it is not a string");
    std::string letters = take(kind_ == 'U' ? 4 * width_ : width_);
    std::erase(letters, '\0');
    expect_end();
    return letters;
}

host_dense npy_reader::dense() {
    if (shape_.size() > 2) fail("the array has {} dimensions; save a vector or a matrix", shape_.size());
    shape_.resize(2, 1);
    host_array<double> real, imag;
    numbers(real, imag);
    host_dense a{shape_[0], shape_[1], std::vector<double>(real.size()), std::vector<double>(imag.size()),
                 is_complex()};
    const std::int64_t down = stride(0), across = stride(1);
    for (std::int64_t j = 0; j < a.cols; ++j)
        for (std::int64_t i = 0; i < a.rows; ++i) {
            a.real[i + j * a.rows] = real[i * down + j * across];
            if (a.is_complex) a.imag[i + j * a.rows] = imag[i * down + j * across];
        }
    return a;
}

std::string npy_header(std::string_view type, std::string_view shape, bool fortran_order) {
    // Version 1.0. A fixed 128 bytes hold any of our headers, and keep the data aligned to 64 as the format asks.
    constexpr std::string_view version_and_length{"\x01\x00\x76\x00", 4};
    const auto dictionary = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}", type,
                                        fortran_order ? "True" : "False", shape);
    return fmt::format("{}{}{:<117}\n", npy_signature, version_and_length, dictionary);
}

}  // namespace trivet::io
