// Triangular solves and incomplete factors of BSR matrices, judged on the matrices of numbers.
#include "support/factors.hpp"
#include "support/triangles.hpp"
#include "trivet/trsv.hpp"

namespace trivet::test {
namespace {

using std::int64_t;

TRIVET_SUITE(Blocks);

/// Each entry becomes a full block, by rows. Its values are left to the caller.
sparse filled_out(const sparse& blocks, int size) {
    sparse a{blocks.rows * size, blocks.cols * size};
    for (const entry& e : blocks.entries)
        for (int k = 0; k < size * size; ++k)
            a.entries.push_back({e.row * size + k / size, e.col * size + k % size, 0});
    return a;
}

/// `a` is `filled_out(blocks, size)`. The blocks keep their order within a row, and their duplicates.
template <class T, class I>
bsr_matrix<T, I> upload_blocks(const context& ctx, sparse blocks, const sparse& a, int size, layout order, int base) {
    for (std::size_t k = 0; k < blocks.entries.size(); ++k) blocks.entries[k].value = static_cast<double>(k);
    csr_matrix<double, I> pattern = upload<double, I>(ctx, blocks, base);
    numbers values;
    for (const double source : pattern.values.to_host())
        for (int k = 0; k < size * size; ++k)
            values.push_back(a.entries[std::llround(source) * size * size +
                                       (order == layout::row_major ? k : k % size * size + k / size)]
                                 .value);
    return {blocks.rows,         blocks.cols, size, order, std::move(pattern.offsets), std::move(pattern.indices),
            put<T>(ctx, values), base};
}

int any_size(dice& d) { return static_cast<int>(d.one_in(5) ? d.between(9, 13) : d.between(2, 8)); }
layout any_layout(dice& d) { return d.one_in(2) ? layout::row_major : layout::column_major; }

TEST_P(Blocks, SubstituteInEveryForm) {
    unsigned seed = 0;
    for_each_scalar_and_index([&]<class T, class I>() {
        for (int turn = 0; turn < (quick() ? 3 : shape_count); ++turn) {
            SCOPED_TRACE(++seed);
            dice d(seed);
            const context on = context_for(seed);
            const int size = any_size(d);
            const layout order = any_layout(d);
            const int64_t count = d.one_in(8) ? d.between(0, 2) : d.between(3, (quick() ? 150 : 900) / size);
            triangular_system s = random_system(static_cast<shape>(seed % shape_count), count, d, !real_scalar<T>);
            const sparse blocks = std::exchange(s.a, filled_out(s.a, size));
            const auto with_new_values = [&] {
                fill_values(s.a, d, !real_scalar<T>);
                return upload_blocks<T, I>(on, blocks, s.a, size, order, s.base);
            };
            trsv_plan original(on, with_new_values().cview(), s.part, s.diagonal, s.operation);
            original.update(with_new_values().values.cview());
            trsv_plan plan = d.one_in(2) ? original.clone(on) : std::move(original);
            EXPECT_FALSE(plan.zero_pivot());
            EXPECT_EQ(plan.levels(),
                      trsv_plan(on, upload<T, I>(on, blocks).cview(), s.part, diag::unit, s.operation).levels());

            const int64_t n = s.a.rows, columns = d.one_in(2) ? 1 : d.between(2, 9);
            const numbers b = random_numbers(d, n * columns, !real_scalar<T>);
            const buffer<T> sides = put<T>(on, b);
            buffer<T> x = put<T>(on, b);
            const layout way = any_layout(d);
            const matrix_view<T> found{x.data(), n, columns,
                                       way == layout::row_major ? columns : std::max<int64_t>(n, 1), way};
            matrix_view<const T> given = found;
            if (d.one_in(2)) given.data = sides.data();
            columns == 1 ? plan.solve(given.column(0), found.column(0), T{-2}) : plan.solve(given, found, T{-2});
            const numbers whole = get(x);
            for (int64_t j = 0; j < columns; ++j) {
                numbers own(n), wanted(n);
                for (int64_t i = 0; i < n; ++i) {
                    const int64_t place = i * found.row_stride() + j * found.col_stride();
                    own[i] = whole[place], wanted[i] = -2.0 * b[place];
                }
                EXPECT_LE(distance(product({n, n, s.applied()}, own), wanted), 20 * epsilon<T> * distance(wanted));
            }
        }
    });
}

TEST_P(Blocks, NameTheRowOfAZeroPivot) {
    const sparse blocks{3, 3, {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {2, 1, 0}}};
    sparse a = filled_out(blocks, 2);
    for (entry& e : a.entries) e.value = e.row == 3 && e.col == 3 ? 0 : 1;
    const auto stored = upload_blocks<double, int>(ctx, blocks, a, 2, layout::row_major, 0);
    for (const op operation : {op::none, op::transpose}) {
        const trsv_plan plan(ctx, stored.cview(), uplo::lower, diag::stored, operation);
        EXPECT_EQ(plan.zero_pivot(), 3);
        EXPECT_EQ(plan.missing_diagonal(), 4);
    }
    const trsv_plan unit(ctx, stored.cview(), uplo::lower, diag::unit);
    EXPECT_FALSE(unit.zero_pivot() || unit.missing_diagonal());
    trsv_plan lenient(ctx, stored.cview(), uplo::lower, diag::stored, op::none, on_zero_pivot::take_one);
    buffer<double> x = put<double>(ctx, {1, 2, 3, 4, 5, 6});
    lenient.solve(x, x);
    EXPECT_EQ(get(x), (numbers{1, 1, 1, 1, 3, 4}));
}

TEST_P(Blocks, FactorAsTheTextbookDoesTheirNumbers) {
    unsigned seed = 0;
    for_each_scalar_and_index([&]<class T, class I>() {
        for (int turn = 0; turn < (quick() ? 2 : 8); ++turn) {
            SCOPED_TRACE(++seed);
            dice d(seed);
            const context on = context_for(seed / 2);
            const bool cholesky = turn % 2 == 1;
            const bool has_hub = turn == 4 || turn == 5;
            const int size = has_hub ? 8 : any_size(d);
            const layout order = any_layout(d);
            sparse blocks = turn >= 6 ? named("laplace2d:9")
                                      : random_system(d, d.between(0, (quick() ? 100 : 400) / size), d.between(0, 5),
                                                      cholesky, false);
            // A row too long for a GPU's shared memory.
            if (has_hub) {
                blocks = banded(64, 0, 1, 0);
                for (int64_t j = 0, last = blocks.rows - 1; j < last; ++j)
                    blocks.entries.insert(blocks.entries.end(), {{last, j, 1}, {j, last, 1}});
            }
            sparse a = filled_out(blocks, size);
            const auto with_new_values = [&] {
                std::map<std::pair<int64_t, int64_t>, wide> drawn;
                std::vector<double> sums(a.rows, 1);
                for (entry& e : a.entries) {
                    const auto place =
                        cholesky ? std::pair(std::max(e.row, e.col), std::min(e.row, e.col)) : std::pair(e.row, e.col);
                    const wide value = drawn.try_emplace(place, exact_value(d, !real_scalar<T>)).first->second;
                    e.value = cholesky && e.col > e.row ? std::conj(value) : value;
                    sums[e.row] += std::abs(value);
                }
                for (entry& e : a.entries) e.value = e.row == e.col ? std::ceil(sums[e.row]) : e.value;
                return upload_blocks<T, I>(on, blocks, a, size, order, seed % 2);
            };
            const factor_kind kind = cholesky ? factor_kind::ic0 : factor_kind::ilu0;
            incomplete_factor given(on, with_new_values().cview(), kind);
            buffer<T> x = put<T>(on, numbers(a.rows, 1));
            given.apply(x, x);
            given.update(with_new_values().values.cview());
            incomplete_factor found(on, upload<T, I>(on, a).cview(), kind);
            const row_maps expected = reference_factors(a, cholesky);
            for (incomplete_factor<T, I>* f : {&given, &found}) {
                EXPECT_LE(difference(factors_of(on, *f), expected), 40 * epsilon<T>);
                for (const op operation : {op::none, op::transpose, op::conjugate_transpose}) {
                    const numbers b = random_numbers(d, a.rows, !real_scalar<T>);
                    x = put<T>(on, b);
                    f->apply(x, x, operation);
                    EXPECT_LE(distance(multiply_out(expected, kind, get(x), operation), b),
                              100 * epsilon<T> * distance(b));
                }
            }
        }
    });
}

TEST_P(Blocks, ShiftABadPivotOrNameIt) {
    const sparse a = from_rows({{1, 2, 1, 1}, {2, 5, 1, 1}, {1, 1, 3, 3}, {1, 1, 3, 3}});
    const auto stored = csr2bsr(ctx, upload<double, int>(ctx, a).cview(), 2);
    for (const factor_kind kind : {factor_kind::ilu0, factor_kind::ic0}) {
        EXPECT_FALSE(incomplete_factor(ctx, stored.cview(), kind, {.shift = false}).report().usable);
        const factor_report shifted = incomplete_factor(ctx, stored.cview(), kind).report();
        EXPECT_EQ(shifted.bad_pivot, 3);
        EXPECT_TRUE(shifted.usable);
    }
}

TEST_P(Blocks, MustBeSquareAndCountable) {
    const auto stored = csr2bsr(ctx, upload<double, int>(ctx, banded(6, 1, 4, 1)).cview(), {2, 3});
    EXPECT_THAT([&] { trsv_plan(ctx, stored.cview(), uplo::lower); }, fails_with(errc::invalid_argument, "2 x 3"));
    bsr_view<const double, int> huge = stored.cview();
    huge.block_cols = huge.block_rows, huge.block = 1 << 15;
    EXPECT_THAT([&] { incomplete_factor(ctx, huge, factor_kind::ilu0); }, fails_with(errc::too_large, "index type"));
}

}  // namespace
}  // namespace trivet::test
