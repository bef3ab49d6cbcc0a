/* The complex types of rocSPARSE and rocBLAS: a plain struct in C, and in C++ a class with the same layout. */
#pragma once

#include "language.h"

#ifndef __cplusplus
#define TRIVET_COMPLEX_TYPE(R, family) \
    struct {                           \
        R x, y;                        \
    }
#else
#define TRIVET_COMPLEX_TYPE(R, family) trivet::compat::complex<R, struct family>

extern "C++" {
#include <cmath>
#include <complex>
#include <ostream>

namespace trivet::compat {

/// `Family` only keeps one vendor library's types distinct from another's.
template <class R, class Family>
class complex {
public:
    using value_type = R;
    R x, y;

    complex() = default;
    TRIVET_ANYWHERE constexpr complex(R re, R im = 0) : x(re), y(im) {}
    template <class Other>
    TRIVET_ANYWHERE constexpr explicit complex(const complex<Other, Family>& z)
        : x(static_cast<R>(z.x)), y(static_cast<R>(z.y)) {}
    constexpr complex(const std::complex<R>& z) : x(z.real()), y(z.imag()) {}
    constexpr operator std::complex<R>() const { return {x, y}; }

    TRIVET_ANYWHERE constexpr R real() const { return x; }
    TRIVET_ANYWHERE constexpr R imag() const { return y; }

    friend TRIVET_ANYWHERE constexpr complex operator-(complex a) { return {-a.x, -a.y}; }
    friend TRIVET_ANYWHERE constexpr complex operator+(complex a, complex b) { return {a.x + b.x, a.y + b.y}; }
    friend TRIVET_ANYWHERE constexpr complex operator-(complex a, complex b) { return {a.x - b.x, a.y - b.y}; }
    friend TRIVET_ANYWHERE constexpr complex operator*(complex a, complex b) {
        return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
    }
    /// Divides through by the larger part of `b` first, so that no square overflows.
    friend TRIVET_ANYWHERE complex operator/(complex a, complex b) {
        const R larger = std::fmax(std::fabs(b.x), std::fabs(b.y));
        const complex turn(b.x / larger, -b.y / larger), top = a * turn;
        const R bottom = (b * turn).x;
        return {top.x / bottom, top.y / bottom};
    }
    friend TRIVET_ANYWHERE constexpr bool operator==(complex a, complex b) { return a.x == b.x && a.y == b.y; }
    friend TRIVET_ANYWHERE constexpr bool operator!=(complex a, complex b) { return !(a == b); }
    TRIVET_ANYWHERE complex& operator+=(complex b) { return *this = *this + b; }
    TRIVET_ANYWHERE complex& operator-=(complex b) { return *this = *this - b; }
    TRIVET_ANYWHERE complex& operator*=(complex b) { return *this = *this * b; }
    TRIVET_ANYWHERE complex& operator/=(complex b) { return *this = *this / b; }
    friend std::ostream& operator<<(std::ostream& out, complex z) { return out << std::complex<R>(z.x, z.y); }
};

}  // namespace trivet::compat

// Ported programs call these with the std:: prefix, so argument-dependent lookup would not find them.
namespace std {  // NOLINT(cert-dcl58-cpp)
template <class R, class F>
TRIVET_ANYWHERE constexpr R real(const trivet::compat::complex<R, F>& z) {
    return z.x;
}
template <class R, class F>
TRIVET_ANYWHERE constexpr R imag(const trivet::compat::complex<R, F>& z) {
    return z.y;
}
template <class R, class F>
TRIVET_ANYWHERE constexpr trivet::compat::complex<R, F> conj(const trivet::compat::complex<R, F>& z) {
    return {z.x, -z.y};
}
template <class R, class F>
TRIVET_ANYWHERE R abs(const trivet::compat::complex<R, F>& z) {
    return std::hypot(z.x, z.y);
}
template <class R, class F>
TRIVET_ANYWHERE constexpr trivet::compat::complex<R, F> fma(trivet::compat::complex<R, F> a,
                                                            trivet::compat::complex<R, F> b,
                                                            trivet::compat::complex<R, F> c) {
    return a * b + c;
}
}  // namespace std
}
#endif
