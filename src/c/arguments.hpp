// From the C structs and type tags to views and template arguments.
#pragma once

#include <complex>
#include <cstdint>

#include "c/boundary.hpp"
#include "runtime/checks.hpp"
#include "trivet/context.hpp"

namespace trivet::c {
class verdicts;
}

struct trivet_context {
    trivet::context value;
    /// Of the latest solve that had no solver.
    std::shared_ptr<trivet::c::verdicts> latest = {};
};

namespace trivet::c {

/// Checks the arguments of one function, and names it in errors.
struct arguments {
    std::string_view routine;

    template <class T>
    T& at(T* pointer, std::string_view name) const {
        require(pointer, routine, "{} is a null pointer", name);
        return *pointer;
    }
    const context& on(trivet_context* ctx) const { return at(ctx, "the context").value; }

    /// The C constants have the values of the C++ enumerators, of which `last` is the greatest.
    template <class Enum>
    Enum option(std::int32_t value, Enum last, std::string_view name) const {
        require(value >= 0 && value <= static_cast<int>(last), routine, "{} is not a {}", value, name);
        return static_cast<Enum>(value);
    }
    op operation(trivet_op value) const { return option(value, op::conjugate_transpose, "trivet_op"); }
    layout order(trivet_layout value) const { return option(value, layout::column_major, "trivet_layout"); }

    /// Calls body.operator()<T>() for the type that the tag names.
    template <class Body>
    void with_scalar(trivet_scalar_type tag, Body&& body) const {
        switch (tag) {
            case TRIVET_FLOAT:
                return body.template operator()<float>();
            case TRIVET_DOUBLE:
                return body.template operator()<double>();
            case TRIVET_COMPLEX_FLOAT:
                return body.template operator()<std::complex<float>>();
            case TRIVET_COMPLEX_DOUBLE:
                return body.template operator()<std::complex<double>>();
            default:
                fail(errc::invalid_argument, routine, "{} is not a trivet_scalar_type", tag);
        }
    }
    /// Calls body.operator()<T, I>() for the types of `a`.
    template <class Body>
    void with_types(const trivet_csr& a, Body&& body) const {
        require(a.index_type == TRIVET_INT32 || a.index_type == TRIVET_INT64, routine, "{} is not a trivet_index_type",
                a.index_type);
        with_scalar(a.scalar_type, [&]<class T>() {
            if (a.index_type == TRIVET_INT32)
                body.template operator()<T, std::int32_t>();
            else
                body.template operator()<T, std::int64_t>();
        });
    }
    void same_type(std::int32_t tag, std::int32_t expected, std::string_view name) const {
        require(tag == expected, routine, "the type tag of {} is {}, but must be the matrix's, {}", name, tag,
                expected);
    }

    template <class T>
    matrix_view<T> dense(const trivet_dense* matrix, trivet_scalar_type expected, std::string_view name) const {
        const trivet_dense& a = at(matrix, name);
        same_type(a.scalar_type, expected, name);
        return {static_cast<T*>(a.data), a.rows, a.cols, a.ld, order(a.layout)};
    }
};

template <class T, class I>
csr_view<T, I> view_of(const trivet_csr& a) {
    return {a.rows, a.cols, a.nnz, static_cast<I*>(a.offsets), static_cast<I*>(a.indices), static_cast<T*>(a.values),
            a.base};
}

/// A matrix of the library's, with the type tags of `like`.
template <class T, class I>
trivet_csr lend(const trivet_csr& like, csr_view<const T, I> m) {
    return {like.scalar_type,          like.index_type,          m.rows, m.cols, m.nnz, const_cast<I*>(m.offsets),
            const_cast<I*>(m.indices), const_cast<T*>(m.values), m.base};
}

template <class T>
T value_or(const void* scalar, T absent) {
    return scalar ? *static_cast<const T*>(scalar) : absent;
}

}  // namespace trivet::c
