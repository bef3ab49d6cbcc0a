// With E the chosen columns of the identity and Y = E - A_oo^-1 A_or, S is the chosen rows of A Y.
#include "api/direct_checks.hpp"
#include "matrix/blocks.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {
namespace {

using std::int32_t;
using std::int64_t;

constexpr std::string_view routine = "schur_complement";

/// A with the identity's rows and columns for the chosen ones. So the others keep their numbers.
template <class T>
csr_matrix<T> without(const context& ctx, core::pattern<int32_t> a, const std::vector<T>& values,
                      const std::vector<bool>& chosen) {
    std::vector<int32_t> offsets{0}, columns;
    std::vector<T> kept;
    for (int32_t i = 0; i < a.rows; ++i) {
        if (chosen[i]) columns.push_back(i), kept.push_back(1);
        for (int64_t k = a.begin(i); k < a.end(i) && !chosen[i]; ++k)
            if (!chosen[a.indices[k]]) columns.push_back(a.indices[k]), kept.push_back(values[k]);
        offsets.push_back(static_cast<int32_t>(columns.size()));
    }
    return {a.rows, a.rows, {ctx, offsets}, {ctx, columns}, {ctx, kept}};
}

template <class T>
void eliminate_others(const direct::problem& of, vector_view<const T> given, std::span<const int32_t> rows,
                      matrix_view<T> s) {
    constexpr int64_t width = core::group_columns * core::most_groups;
    const context& ctx = of.ctx;
    const int64_t n = of.pattern.rows(), m = std::ssize(rows);
    buffer<T> values(ctx, of.pattern.entries());
    of.pattern.store(given, values);
    factorize_options options = of.options;
    options.triangle.reset();
    const std::vector<bool> chosen = direct::mark_rows(routine, "rows", rows, n);
    factorization<T> others(ctx, without(ctx, of.pattern.on_host(), values.to_host(), chosen).cview(), options);
    matrix_operator<T, int32_t> a(ctx, of.pattern.with(values.data()));

    // The first row serves as zeros for any number of them.
    std::vector<T> units((width + 1) * width);
    for (int64_t j = 0; j < width; ++j) units[(j + 1) * width + j] = 1;
    const buffer<T> constants(ctx, units);
    const buffer<double> minus(ctx, std::vector<double>(width, -1));
    const buffer<int32_t> places(ctx, rows);
    buffer<T> room(ctx, 2 * n * width);
    for (int64_t j = 0; j < m; j += width) {
        const int64_t count = std::min(width, m - j), padded = core::round_up(count, core::group_columns);
        direct::report_columns(ctx, j, m);
        const matrix_view<T> y{room.data(), n, padded, padded, layout::row_major},
            product{room.data() + n * width, n, padded, padded, layout::row_major};
        const matrix_view<const T> zeros{constants.data(), m, padded, 0, layout::row_major},
            identity{constants.data() + width, count, padded, width, layout::row_major};
        ctx.fill_bytes(y.data, 0, n * padded * sizeof(T));
        copy_block<T>(ctx, identity, y.block(0, 0, count, padded),
                      {.to_rows = places.data() + j, .factors = minus.data()});
        a.apply_block(y, product, false);
        copy_block<T>(ctx, zeros, product.block(0, 0, m, padded), {.to_rows = places.data()});
        others.solve(product.block(0, 0, n, count), y.block(0, 0, n, count));
        copy_block<T>(ctx, identity, y.block(0, 0, count, padded), {.to_rows = places.data() + j});
        a.apply_block(y, product, false);
        copy_block<T>(ctx, product, s.block(0, j, m, count), {.from_rows = places.data()});
    }
    ctx.synchronize();
}

}  // namespace

template <scalar T, sparse_index I>
void schur_complement(const context& ctx, csr_view<const T, I> a, std::span<const int32_t> rows, in<matrix_view<T>> s,
                      const factorize_options& options) {
    check_matrix(routine, "S", s);
    require(s.rows == std::ssize(rows) && s.cols == s.rows, routine, "S is {} x {}, but {} rows are chosen", s.rows,
            s.cols, rows.size());
    eliminate_others<T>(*direct::checked_problem(ctx, a, options), {a.values, a.nnz}, rows, s);
}

#define INSTANTIATE(T, I) template decltype(schur_complement<T, I>) schur_complement<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
