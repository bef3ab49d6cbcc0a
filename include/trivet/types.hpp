// The scalar and index types that trivet is built for, and the options that its routines share.
#pragma once

#if __cplusplus < 202002L
#error "trivet's C++ headers need C++20: compile with -std=c++20, or take the flags from pkg-config's trivet-cxx"
#endif

#include <complex>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace trivet {

template <class T>
concept real_scalar = std::same_as<T, float> || std::same_as<T, double>;

template <class T>
concept scalar = real_scalar<T> || std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

template <class I>
concept sparse_index = std::same_as<I, std::int32_t> || std::same_as<I, std::int64_t>;

/// float for float and std::complex<float>; double for the other two.
template <scalar T>
using real_of = decltype(std::real(T{}));

/// An argument whose type follows from the other arguments, so that it may convert.
template <class T>
using in = std::type_identity_t<T>;

/// What is applied: A, its transpose, or its conjugate transpose.
enum class op { none, transpose, conjugate_transpose };

enum class uplo { lower, upper };

/// `unit` takes the diagonal to be ones, and ignores any that is stored.
enum class diag { stored, unit };

enum class layout { row_major, column_major };

/// A scalar such as alpha: a value, or the place of one in the context's memory, read when the queued work runs.
template <scalar T>
class multiplier {
public:
    template <std::convertible_to<T> U>
    multiplier(U value) : value_(static_cast<T>(value)) {}

    static multiplier at(const T* address) {
        multiplier m(T{});
        m.address_ = address;
        return m;
    }

    T value() const { return value_; }
    /// Null when the scalar is `value()`.
    const T* address() const { return address_; }

private:
    T value_;
    const T* address_ = nullptr;
};

template <scalar T>
using factor = multiplier<T>;

/// "major.minor.patch" of the library that is loaded.
const char* version();

}  // namespace trivet
