// Arithmetic for both back ends. Kernels compute in `native<T>`: std::complex does not run on a GPU, and on a CPU its
// product calls a library function that stops vectorisation.
#pragma once

#include <cmath>
#include <complex>
#include <cstdint>
#include <type_traits>

#include "trivet/views.hpp"

#ifdef __CUDACC__
#define TRIVET_HD __host__ __device__ __forceinline__
#else
#define TRIVET_HD inline
#endif

namespace trivet::core {

/// The layout and the alignment of std::complex<R>. Aliases it, since kernels see callers' arrays through it.
template <class R>
struct __attribute__((may_alias)) complex {
    R re, im;

    complex() = default;
    TRIVET_HD constexpr complex(R real, R imaginary = 0) : re(real), im(imaginary) {}

    friend TRIVET_HD complex operator+(complex a, complex b) { return {a.re + b.re, a.im + b.im}; }
    friend TRIVET_HD complex operator-(complex a, complex b) { return {a.re - b.re, a.im - b.im}; }
    friend TRIVET_HD complex operator-(complex a) { return {-a.re, -a.im}; }
    friend TRIVET_HD complex operator*(complex a, complex b) {
        return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    }
    /// Smith's method (CACM 5(8), 1962), which squares nothing.
    friend TRIVET_HD complex operator/(complex a, complex b) {
        if (std::abs(b.re) < std::abs(b.im)) a = {a.im, -a.re}, b = {b.im, -b.re};
        const R ratio = b.im / b.re, scale = b.re + b.im * ratio;
        return {(a.re + a.im * ratio) / scale, (a.im - a.re * ratio) / scale};
    }
    friend TRIVET_HD complex& operator+=(complex& a, complex b) { return a = a + b; }
    friend TRIVET_HD complex& operator-=(complex& a, complex b) { return a = a - b; }
    friend TRIVET_HD complex& operator*=(complex& a, complex b) { return a = a * b; }
    friend TRIVET_HD bool operator==(complex a, complex b) { return a.re == b.re && a.im == b.im; }
};

template <class T>
struct scalar_traits {
    using native = T;
    using real = T;
};
template <class R>
struct scalar_traits<std::complex<R>> {
    using native = complex<R>;
    using real = R;
};
template <class R>
struct scalar_traits<complex<R>> : scalar_traits<std::complex<R>> {};
template <class T>
struct scalar_traits<const T> : scalar_traits<T> {
    using native = const typename scalar_traits<T>::native;
};

template <class T>
using native = typename scalar_traits<T>::native;
template <class T>
using real = typename scalar_traits<T>::real;
template <class T>
inline constexpr bool is_complex = !std::is_same_v<std::remove_const_t<T>, real<T>>;

template <scalar T>
native<T> to_native(T a) {
    if constexpr (is_complex<T>)
        return {a.real(), a.imag()};
    else
        return a;
}
template <class T>
native<T>* to_native(T* p) {
    return reinterpret_cast<native<T>*>(p);
}
template <class T>
vector_view<native<T>> to_native(vector_view<T> v) {
    return {to_native(v.data), v.size, v.stride};
}
template <class T>
matrix_view<native<T>> to_native(matrix_view<T> a) {
    return {to_native(a.data), a.rows, a.cols, a.ld, a.order};
}
template <class T, class I>
csr_view<native<T>, I> to_native(csr_view<T, I> a) {
    return {a.rows, a.cols, a.nnz, a.offsets, a.indices, to_native(a.values), a.base};
}

/// A `multiplier` as a kernel takes it.
template <class V>
struct native_multiplier {
    V value;
    const V* address;
    TRIVET_HD V get() const { return address ? *address : value; }
};
template <class T>
native_multiplier<native<T>> to_native(multiplier<T> f) {
    return {to_native(f.value()), to_native(f.address())};
}

template <class V>
TRIVET_HD V conj(V a) {
    if constexpr (is_complex<V>) a.im = -a.im;
    return a;
}

/// The modulus; NaN if either part is.
template <class V>
TRIVET_HD real<V> abs(V a) {
    if constexpr (is_complex<V>)
        return a.re != a.re || a.im != a.im ? std::abs(a.re + a.im) : std::hypot(a.re, a.im);
    else
        return std::abs(a);
}

/// |re| + |im|.
template <class V>
TRIVET_HD real<V> abs1(V a) {
    if constexpr (is_complex<V>)
        return std::abs(a.re) + std::abs(a.im);
    else
        return std::abs(a);
}

template <class V>
TRIVET_HD real<V> real_part(V a) {
    if constexpr (is_complex<V>)
        return a.re;
    else
        return a;
}

template <class V>
TRIVET_HD V scaled(V a, real<V> by) {
    if constexpr (is_complex<V>)
        return {a.re * by, a.im * by};
    else
        return a * by;
}

/// The square of the modulus, in double precision.
template <class V>
TRIVET_HD double squared(V a) {
    if constexpr (is_complex<V>)
        return squared(a.re) + squared(a.im);
    else
        return double{a} * a;
}

template <class V>
TRIVET_HD bool is_finite(V a) {
    return a - a == V{0};
}

/// Between two real types or two complex ones.
template <class To, class From>
TRIVET_HD To convert(From a) {
    if constexpr (is_complex<From>)
        return {static_cast<real<To>>(a.re), static_cast<real<To>>(a.im)};
    else
        return static_cast<To>(a);
}

/// The type of the same kind in the precision of R.
template <class V, class R>
using in_precision = std::conditional_t<is_complex<V>, complex<R>, R>;

template <class A, class B>
TRIVET_HD constexpr auto ceil_div(A a, B b) {
    return a / b + (a % b != 0);
}
template <class A, class B>
TRIVET_HD constexpr auto round_up(A a, B b) {
    return ceil_div(a, b) * b;
}

}  // namespace trivet::core
