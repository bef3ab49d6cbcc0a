// Types as run-time values, so that peers and checks need not be templates.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>

#include "trivet/views.hpp"

namespace trivet::bench {

struct types {
    bool is_double = true;
    bool is_complex = false;
    bool wide_indices = false;

    int scalar_bytes() const { return (is_double ? 8 : 4) * (is_complex ? 2 : 1); }
    int index_bytes() const { return wide_indices ? 8 : 4; }
    double epsilon() const { return is_double ? 0x1p-52 : 0x1p-23; }
    /// Of one product and one sum.
    int flops_per_term() const { return is_complex ? 8 : 2; }
    bool operator==(const types&) const = default;

    /// Calls body.template operator()<T>().
    template <class Body>
    decltype(auto) with_scalar(Body&& body) const {
        if (is_complex && is_double) return body.template operator()<std::complex<double>>();
        if (is_complex) return body.template operator()<std::complex<float>>();
        if (is_double) return body.template operator()<double>();
        return body.template operator()<float>();
    }
    /// Calls body.template operator()<T, I>().
    template <class Body>
    decltype(auto) with_scalar_and_index(Body&& body) const {
        return with_scalar([&]<class T>() {
            if (wide_indices) return body.template operator()<T, std::int64_t>();
            return body.template operator()<T, std::int32_t>();
        });
    }
};

/// A `csr_view` of base 0.
struct any_csr {
    types type;
    std::int64_t rows, cols, nnz;
    void *offsets, *indices, *values;

    template <class T, class I>
    csr_view<const T, I> as() const {
        return {rows, cols, nnz, static_cast<I*>(offsets), static_cast<I*>(indices), static_cast<T*>(values)};
    }
    double bytes() const {
        return static_cast<double>(nnz * type.scalar_bytes() + (nnz + rows + 1) * type.index_bytes());
    }
};

/// A `matrix_view` without gaps.
struct any_dense {
    void* data;
    std::int64_t rows, cols;
    layout order;

    std::int64_t ld() const { return order == layout::row_major ? cols : rows; }
    template <class T>
    matrix_view<T> as() const {
        return {static_cast<T*>(data), rows, cols, ld(), order};
    }
    template <class T>
    vector_view<T> as_vector() const {
        return {static_cast<T*>(data), rows * cols};
    }
};

}  // namespace trivet::bench
