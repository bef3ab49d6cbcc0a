// Sparse matrices in, converted, and out. Every index is checked before any kernel follows it.
#include "matrix.hpp"

#include "trivet/coo2csr.hpp"
#include "trivet/csr2bsr.hpp"
#include "trivet/csr2csc.hpp"
#include "trivet/spmv.hpp"

namespace trivet::python {
namespace {

using std::int64_t;

/// As in SciPy, the indices and the values may go on past the last offset. Reading that stalls a GPU, so it is read
/// only if the matrix fails its check.
template <class T, class I>
csr_view<const T, I> checked(const context& ctx, int64_t rows, int64_t cols, vector_view<const I> offsets,
                             vector_view<const I> indices, const T* values, const std::string& reading = "") {
    expect(offsets.size == rows + 1, "the index pointer's length does not fit the matrix's shape");
    const csr_view<const T, I> a{rows, cols, indices.size, offsets.data, indices.data, values};
    try {
        validate(ctx, a);
    } catch (const error& e) {
        I used = 0;
        ctx.copy(&used, offsets.data + rows, sizeof used);
        ctx.synchronize();
        if (used < 0 || used >= a.nnz) throw error(e.code(), e.what() + reading, e.row());
        return checked<T, I>(ctx, rows, cols, offsets, {indices.data, used}, values, reading);
    }
    return a;
}

template <class T, class I>
matrix load_as(const context& ctx, const std::string& format, int64_t rows, int64_t cols, const input& first,
               const input& second, const input& data) {
    const auto owner = std::make_shared<std::tuple<staged<const I>, staged<const I>, staged<const T>>>(
        staged<const I>(ctx, first), staged<const I>(ctx, second), staged<const T>(ctx, data));
    const auto major = std::get<0>(*owner).vector(), minor = std::get<1>(*owner).vector();
    const T* values = std::get<2>(*owner).vector().data;
    expect(data.ndim() == (format == "bsr" ? 3 : 1), "the values have the wrong number of dimensions");
    expect(static_cast<int64_t>(data.shape(0)) == minor.size, "the indices and the values differ in length");
    if (format == "csr") return {ctx, checked(ctx, rows, cols, major, minor, values), owner};
    if (format == "csc")
        return owning(ctx, csr2csc(ctx, checked(ctx, cols, rows, major, minor, values,
                                                "; the matrix is CSC, so exchange rows and columns")));
    if (format == "coo") {
        expect(major.size == minor.size, "the row and column indices differ in length");
        const coo_view<T, I> a{rows, cols, minor.size, major.data, minor.data, values};
        validate(ctx, a);
        return owning(ctx, coo2csr(ctx, a));
    }
    const block_shape block(static_cast<int>(data.shape(1)), static_cast<int>(data.shape(2)));
    expect(block.size() > 0 && rows % block.rows == 0 && cols % block.cols == 0, "the blocks do not fit the shape");
    const auto a = checked(ctx, rows / block.rows, cols / block.cols, major, minor, values,
                           "; the matrix is BSR, so these count blocks");
    const bsr_view<const T, I> blocks{a.rows, a.cols, a.nnz, block, layout::row_major, a.offsets, a.indices, values};
    return owning(ctx, bsr2csr(ctx, blocks));
}

matrix load(const context& ctx, const std::string& format, int64_t rows, int64_t cols, const input& first,
            const input& second, const input& data) {
    return with_scalar(data.dtype(), [&]<class T>() {
        return with_one_of<std::int32_t, int64_t>(
            first.dtype(), [&]<class I>() { return load_as<T, I>(ctx, format, rows, cols, first, second, data); });
    });
}

/// New values for a plan, whose indices have the type of `offsets`. The result has no pattern.
matrix load_values(const context& ctx, int64_t rows, int64_t cols, const input& offsets, const input& data) {
    return with_scalar(data.dtype(), [&]<class T>() {
        const auto owner = std::make_shared<staged<const T>>(ctx, data);
        const vector_view<const T> values = owner->vector();
        return with_one_of<std::int32_t, int64_t>(offsets.dtype(), [&]<class I>() {
            return matrix{ctx, csr_view<const T, I>{rows, cols, values.size, nullptr, nullptr, values.data}, owner};
        });
    });
}

/// Of contiguous arrays on the host, on the CPU's threads.
void copy_array(const input& from, const output& to) {
    expect(from.nbytes() == to.nbytes() && on_host(from) && on_host(to), "two arrays do not fit");
    context::cpu().copy(to.data(), from.data(), to.nbytes());
}

void to_csr(const matrix& m, const output& offsets, const output& indices, const output& values) {
    m.visit([&](auto a) {
        copy_out(m.ctx, a.offsets, a.rows + 1, offsets);
        copy_out(m.ctx, a.indices, a.nnz, indices);
        copy_out(m.ctx, a.values, a.nnz, values);
    });
}

void copy_values(const matrix& m, const output& values) {
    m.visit([&](auto a) { copy_out(m.ctx, a.values, a.nnz, values); });
}

void to_csc(const matrix& m, const output& offsets, const output& indices, const output& values) {
    m.visit([&]<class T, class I>(csr_view<const T, I> a) {
        const staged<I> p(m.ctx, offsets), i(m.ctx, indices);
        const staged<T> v(m.ctx, values);
        csr2csc(m.ctx, a, {a.cols, a.rows, v.vector().size, p.vector().data, i.vector().data, v.vector().data});
        p.deliver(), i.deliver(), v.deliver();
    });
}

void multiply(const matrix& m, const input& x, const output& y) {
    m.visit([&]<class T, class I>(csr_view<const T, I> a) {
        const staged<const T> from(m.ctx, x);
        const staged<T> to(m.ctx, y);
        spmv(m.ctx, op::none, 1, a, from.vector(), 0, to.vector());
        to.deliver();
    });
}

int64_t count(const matrix& m, int height, int width, const output& offsets) {
    return m.visit([&]<class T, class I>(csr_view<const T, I> a) {
        const staged<I> p(m.ctx, offsets);
        const int64_t blocks = count_blocks(m.ctx, a, {height, width}, p.vector(), 0);
        p.deliver();
        return blocks;
    });
}

void to_bsr(const matrix& m, int height, int width, const output& offsets, const output& indices,
            const output& values) {
    m.visit([&]<class T, class I>(csr_view<const T, I> a) {
        const staged<I> p(m.ctx, offsets, true), i(m.ctx, indices);
        const staged<T> v(m.ctx, values);
        csr2bsr(m.ctx, a,
                {p.vector().size - 1, (a.cols + width - 1) / width, i.vector().size, block_shape(height, width),
                 layout::row_major, p.vector().data, i.vector().data, v.vector().data});
        i.deliver(), v.deliver();
    });
}

}  // namespace

void bind_matrix(nb::module_& m) {
    nb::class_<matrix>(m, "Matrix")
        .def_prop_ro("sizes",
                     [](const matrix& a) { return a.visit([](auto v) { return std::tuple(v.rows, v.cols, v.nnz); }); })
        .def("multiply", multiply, without_gil())
        .def("to_csr", to_csr, without_gil())
        .def("copy_values", copy_values, without_gil())
        .def("to_csc", to_csc, without_gil())
        .def("count_blocks", count, without_gil())
        .def("to_bsr", to_bsr, without_gil());
    m.def("load", load, without_gil());
    m.def("copy_array", copy_array, without_gil());
    m.def("load_values", load_values, without_gil());
}

}  // namespace trivet::python
