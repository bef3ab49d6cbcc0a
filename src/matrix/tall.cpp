// BLAS sees a row-major block as its transpose. The rows are cut into bands, each a product of its own: that keeps all
// of a GPU busy, keeps a CPU's operands in cache, and shortens the sums.
#include "matrix/tall.hpp"

#include <algorithm>

#include "cpu/dense/gemm.hpp"
#include "gpu/dense/blas.hpp"
#include "matrix/vector.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/gemv.hpp"

namespace trivet {
namespace {

using std::int64_t;

/// Calls body(first row, rows in a band, bands) for the whole bands, and for the rest.
template <class Body>
void in_bands(int64_t rows, int64_t band, Body body) {
    if (rows >= band) body(0, band, rows / band);
    if (rows % band > 0) body(rows - rows % band, rows % band, 1);
}

template <class T>
void multiply(const context& ctx, const core::matrix_product<T>& job) {
    dispatch(ctx, [&](const auto& on) { gemm(on, job); });
}

}  // namespace

template <scalar T>
small_of<T> inner_products(const context& ctx, matrix_view<const T> a, matrix_view<const T> b) {
    small_of<T> result{a.cols, b.cols};
    const int64_t size = a.cols * b.cols;
    if (size == 0 || a.rows == 0) return result;
    // The bands' results stay a small part of the blocks.
    const int64_t band =
        std::max(16 * std::max(a.cols, b.cols), std::max<int64_t>(512, core::round_up(a.rows / 1024, 64)));
    const int64_t bands = core::ceil_div(a.rows, band);
    buffer<T> parts(ctx, size * bands), ones(ctx, bands), sum(ctx, size);
    in_bands(a.rows, band, [&](int64_t first, int64_t height, int64_t count) {
        multiply<T>(ctx, {true, b.cols, a.cols, height, b.data + first * b.ld, b.ld, a.data + first * a.ld, a.ld, 0,
                          parts.data() + first / band * size, b.cols, count, band * b.ld, band * a.ld, size});
    });
    update_vector<T>(ctx, core::update_kind::fill, 1, {}, ones);
    gemv<T>(ctx, op::none, 1, {parts.data(), size, bands, size}, ones, 0, sum);
    std::ranges::copy(sum.to_host(), result.values.begin());
    return result;
}

template <scalar T>
std::vector<double> column_norms(const context& ctx, matrix_view<const T> a) {
    std::vector<double> norms;
    for (int64_t first = 0; first < a.cols; first += 32) {
        const matrix_view<const T> part = a.block(0, first, a.rows, std::min<int64_t>(32, a.cols - first));
        const small_of<T> products = inner_products(ctx, part, part);
        for (int64_t j = 0; j < part.cols; ++j) norms.push_back(std::sqrt(std::real(products(j, j))));
    }
    return norms;
}

template <scalar T>
void combine_columns(const context& ctx, matrix_view<const T> a, const small_of<T>& c, double beta, matrix_view<T> y) {
    if (y.cols == 0 || y.rows == 0) return;
    std::vector<T> rounded(c.values.size());
    std::ranges::transform(c.values, rounded.begin(), [](auto value) { return static_cast<T>(value); });
    const buffer<T> factors(ctx, rounded);
    const int64_t band = ctx.is_gpu() ? 1 << 20 : 512;
    in_bands(a.rows, band, [&](int64_t first, int64_t height, int64_t count) {
        multiply<T>(ctx,
                    {false, y.cols, height, a.cols, factors.data(), y.cols, a.data + first * a.ld, a.ld,
                     static_cast<real_of<T>>(beta), y.data + first * y.ld, y.ld, count, 0, band * a.ld, band * y.ld});
    });
}

#define INSTANTIATE(T)                                      \
    template decltype(inner_products<T>) inner_products<T>; \
    template decltype(column_norms<T>) column_norms<T>;     \
    template decltype(combine_columns<T>) combine_columns<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet
