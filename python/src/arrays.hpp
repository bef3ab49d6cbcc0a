// Arrays from Python as views. The Python layer converts types and layouts; this one refuses whatever is left over.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "gil.hpp"
#include "trivet/buffer.hpp"

namespace trivet::python {

using input = nb::ndarray<nb::ro>;
using output = nb::ndarray<>;

inline void expect(bool holds, const char* message) {
    if (!holds) throw error(errc::invalid_argument, std::string("trivet: ") + message);
}

template <class Array>
bool on_host(const Array& a) {
    return a.device_type() == nb::device::cpu::value || a.device_type() == nb::device::cuda_host::value;
}

/// Calls body<T>() for the one of the types that `type` names.
template <class T, class... Others, class Body>
decltype(auto) with_one_of(nb::dlpack::dtype type, Body&& body) {
    if constexpr (sizeof...(Others) > 0) {
        if (type != nb::dtype<T>()) return with_one_of<Others...>(type, body);
    }
    expect(type == nb::dtype<T>(), "an array has a type that is not supported");
    return body.template operator()<T>();
}

template <class Body>
decltype(auto) with_scalar(nb::dlpack::dtype type, Body&& body) {
    return with_one_of<double, float, std::complex<double>, std::complex<float>>(type, body);
}

/// An array in the memory of a context: the array itself or, for a GPU and an array on the host, a copy.
template <class T>
class staged {
public:
    using array = std::conditional_t<std::is_const_v<T>, input, output>;
    using value = std::remove_const_t<T>;

    /// @param read whether the present contents matter.
    staged(const context& ctx, const array& a, bool read = std::is_const_v<T>)
        : array_(a), copy_(ctx), data_(static_cast<T*>(a.data())) {
        expect(a.dtype() == nb::dtype<value>(), "the types of two arrays differ");
        expect(ctx.is_gpu() || on_host(a), "an array is on a GPU, but the work is on the CPU");
        if (a.size() == 0) return;
        std::size_t extent = 1;
        for (std::size_t axis = 0; axis < a.ndim(); ++axis) {
            expect(a.shape(axis) == 1 || a.stride(axis) > 0, "an array has a stride that is not positive");
            extent += (a.shape(axis) - 1) * a.stride(axis);
        }
        dense_ = extent == a.size();
        if (!ctx.is_gpu() || !on_host(a)) return;
        copy_ = read ? buffer<value>(ctx, std::span<const value>(data_, extent)) : buffer<value>(ctx, extent);
        data_ = copy_.data();
    }

    /// Every element, in the order of memory.
    vector_view<T> vector() const {
        expect(dense_, "an array is not contiguous");
        return {data_, static_cast<std::int64_t>(array_.size())};
    }

    /// A vector counts as one column.
    matrix_view<T> matrix() const {
        if (array_.ndim() == 1) return {data_, vector().size, 1, std::max<std::int64_t>(vector().size, 1)};
        expect(array_.ndim() == 2, "an array is not a matrix");
        const std::int64_t rows = array_.shape(0), cols = array_.shape(1);
        const std::int64_t down = array_.stride(0), across = array_.stride(1);
        if (array_.size() == 0) return {data_, rows, cols, std::max<std::int64_t>(rows, 1)};
        if (rows == 1 || down == 1) return {data_, rows, cols, cols == 1 ? rows : across};
        expect(cols == 1 || across == 1, "a matrix has neither contiguous rows nor contiguous columns");
        return {data_, rows, cols, down, layout::row_major};
    }

    /// Brings an output's copy back, if there is one, and then waits.
    void deliver() const {
        if (copy_.size() == 0) return;
        copy_.context().copy(array_.data(), copy_.data(), copy_.bytes());
        copy_.context().synchronize();
    }

private:
    array array_;
    buffer<value> copy_;
    T* data_;
    bool dense_ = true;
};

/// Fills a contiguous output from the host's memory or the context's, and waits.
template <class T>
void copy_out(const context& ctx, const T* from, std::size_t count, const output& to) {
    expect(to.dtype() == nb::dtype<T>() && to.size() == count, "an output has the wrong type or size");
    ctx.copy(to.data(), from, to.nbytes());
    ctx.synchronize();
}

}  // namespace trivet::python
