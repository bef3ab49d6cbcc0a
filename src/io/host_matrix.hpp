// Matrices on the host, as readers and generators return them, and their upload to a context.
#pragma once

#include <complex>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "trivet/csr.hpp"
#include "trivet/error.hpp"

namespace trivet::io {

template <class T>
struct uninitialised_allocator : std::allocator<T> {
    template <class U>
    struct rebind {
        using other = uninitialised_allocator<U>;
    };
    template <class U>
    void construct(U* /*place*/) noexcept {}
    template <class U, class... Arguments>
    void construct(U* place, Arguments&&... arguments) {
        std::construct_at(place, std::forward<Arguments>(arguments)...);
    }
};

/// A vector whose resize(n) leaves new elements unwritten, so that the threads which fill them also fault them in.
template <class T>
using host_array = std::vector<T, uninitialised_allocator<T>>;

/// CSR with base 0. Each row's columns ascend and are distinct.
struct host_csr {
    std::int64_t rows = 0;
    std::int64_t cols = 0;
    host_array<std::int64_t> offsets = {0};
    host_array<std::int64_t> indices = {};
    host_array<double> real = {};
    /// As long as `real` if the matrix is complex, else empty.
    host_array<double> imag = {};
    bool is_complex = false;
    /// It comes from a Matrix Market file in array form.
    bool from_array = false;

    std::int64_t nnz() const { return std::ssize(indices); }
    std::complex<double> value(std::int64_t position) const {
        return {real[position], is_complex ? imag[position] : 0.0};
    }
};

/// A real symmetric tridiagonal matrix. off_diagonal[i] joins rows i and i + 1, so it is one shorter than `diagonal`.
struct host_tridiagonal {
    std::vector<double> diagonal = {};
    std::vector<double> off_diagonal = {};

    std::int64_t order() const { return std::ssize(diagonal); }
};

/// `z` as a T. A real T takes the real part.
template <scalar T>
T narrow(std::complex<double> z) {
    if constexpr (real_scalar<T>)
        return static_cast<T>(z.real());
    else
        return static_cast<T>(z);
}

/// element(0), ..., element(count - 1) as an array of T in the memory of `ctx`. Threads call `element`. Waits.
template <class T, class Element>
buffer<T> tabulate(const context& ctx, std::int64_t count, Element element) {
    buffer<T> host(ctx.is_gpu() ? context::cpu() : ctx, count);
#pragma omp parallel for schedule(static) if (count > 1 << 16)
    for (std::int64_t i = 0; i < count; ++i) host[i] = static_cast<T>(element(i));
    return ctx.is_gpu() ? host.to(ctx) : std::move(host);
}

/// A copy of `values` as T in the memory of `ctx`. Waits.
template <scalar T>
buffer<T> upload(const context& ctx, const std::vector<double>& values) {
    return tabulate<T>(ctx, std::ssize(values), [&](std::int64_t i) { return narrow<T>(values[i]); });
}

/// Whether indices of type I can hold `a`.
template <sparse_index I>
bool fits(const host_csr& a, int base = 0) {
    constexpr std::int64_t most = std::numeric_limits<I>::max();
    return a.rows <= most && a.cols <= most && a.nnz() <= most - base;
}

/// A copy of `a` in the memory of `ctx`. A real T takes the real parts. Waits.
/// @throws error with errc::too_large if I is too narrow.
template <scalar T, sparse_index I = std::int32_t>
csr_matrix<T, I> upload(const context& ctx, const host_csr& a, int base = 0) {
    if (!fits<I>(a, base))
        throw error(errc::too_large, "trivet: the matrix is " + std::to_string(a.rows) + " x " +
                                         std::to_string(a.cols) + " with " + std::to_string(a.nnz()) +
                                         " entries, too many for 32-bit indices");
    return {a.rows,
            a.cols,
            tabulate<I>(ctx, a.rows + 1, [&](std::int64_t i) { return a.offsets[i] + base; }),
            tabulate<I>(ctx, a.nnz(), [&](std::int64_t k) { return a.indices[k] + base; }),
            tabulate<T>(ctx, a.nnz(), [&](std::int64_t k) { return narrow<T>(a.value(k)); }),
            base};
}

}  // namespace trivet::io
