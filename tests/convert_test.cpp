// coo2csr, canonical, csr2dense and validate.
#include "support/conversions.hpp"
#include "trivet/coo2csr.hpp"
#include "trivet/csr2dense.hpp"

namespace trivet::test {
namespace {

using testing::ElementsAre;

TRIVET_SUITE(Convert);

void expect_canonical(const context& ctx, const sparse& a, format f) {
    const compressed expected = compress(merged(sorted(a), f)), as_csr = compress(a);
    compressed as_coo{a.rows, a.cols, {}, {}, {}};
    for (const entry& e : a.entries)
        as_coo.offsets.push_back(e.row), as_coo.indices.push_back(e.col), as_coo.values.push_back(e.value);
    placed coo(ctx, as_coo, f, placed::input), from_coo(ctx, expected, f, placed::output);
    placed csr(ctx, as_csr, f, placed::input), from_csr(ctx, expected, f, placed::output);
    numbers counts;
    f.visit([&]<class T, class I>() {
        const auto v = coo.view<const T, I>();
        const coo_view<T, I> entries{v.rows, v.cols, v.nnz, v.offsets, v.indices, v.values, v.base};
        validate(ctx, entries);
        validate(ctx, csr.view<const T, I>());
        counts = {coo2csr(ctx, entries, from_coo.view<T, I>()),
                  canonical(ctx, csr.view<const T, I>(), from_csr.view<T, I>())};
    });
    EXPECT_EQ(counts, numbers(2, std::ssize(expected.indices)));
    from_coo.expect_all();
    from_csr.expect_all();
}

TEST_P(Convert, SortsAndSumsInStorageOrder) {
    dice d(1);
    std::vector<example> examples = gallery(d);
    for (int n = 0; n < (quick() ? 8 : 60); ++n)
        examples.push_back({"random " + std::to_string(n), random_structure(d)});
    unsigned turn = 0;
    for (const example& e : examples) {
        SCOPED_TRACE(e.name);
        for_formats(d, 1, [&](format f) { expect_canonical(context_for(turn++), e.a, f); });
    }
}

TEST_P(Convert, KeepsZerosAndLeavesATooSmallOutputAlone) {
    const auto a = upload<double, std::int32_t>(ctx, {2, 3, {{1, 2, 1}, {1, 0, 4}, {1, 2, -1}}}, 1);
    auto result = canonical(ctx, a.cview());
    auto small = result.view();
    small.nnz = 1, small.base = 0;
    EXPECT_THAT([&] { canonical(ctx, a.cview(), small); }, fails_with(errc::invalid_argument, "has room for 1"));
    EXPECT_THAT(result.offsets.to_host(), ElementsAre(1, 1, 3));
    EXPECT_THAT(result.indices.to_host(), ElementsAre(1, 3));
    EXPECT_THAT(result.values.to_host(), ElementsAre(4, 0));
}

void expect_dense(const context& ctx, const sparse& a, format f, dice& d) {
    const std::int64_t top = d.between(0, a.rows / 3), left = d.between(0, a.cols / 3);
    const std::int64_t rows = d.between(0, a.rows - top), cols = d.between(0, a.cols - left);
    const layout order = d.one_in(2) ? layout::row_major : layout::column_major;
    const std::int64_t ld = (order == layout::row_major ? cols : rows) + d.between(0, 3);
    std::vector<wide> memory(ld * (order == layout::row_major ? rows : cols), 9);
    guarded out(ctx, f.encode(memory), f.value_shift());
    const matrix_view<wide> expected{memory.data(), rows, cols, ld, order};
    for (std::int64_t k = 0; k < rows * cols; ++k) expected(k / cols, k % cols) = 0;
    for (const entry& e : merged(sorted(a), f).entries)
        if (e.row >= top && e.row < top + rows && e.col >= left && e.col < left + cols)
            expected(e.row - top, e.col - left) = e.value;

    const compressed as_csr = compress(a);
    placed in(ctx, as_csr, f, placed::input);
    f.visit([&]<class T, class I>() {
        csr2dense(ctx, in.view<const T, I>(), {out.as<T>(), rows, cols, ld, order}, top, left);
    });
    EXPECT_TRUE(same_bytes(out.contents(), f.encode(memory)));
}

TEST_P(Convert, WritesAnySubmatrixAsDense) {
    for (int seed = 0; seed < (quick() ? 12 : 60); ++seed) {
        SCOPED_TRACE(seed);
        dice d(seed);
        for_formats(d, 1, [&](format f) { expect_dense(ctx, random_structure(d), f, d); });
    }
    const auto a = upload<float, std::int32_t>(ctx, {2, 2});
    buffer<float> out(ctx, 4);
    EXPECT_THAT(
        [&] {
            csr2dense(ctx, a.cview(), {out.data(), 2, 2, 2}, 1, 0);
        },
        fails_with(errc::invalid_argument, "do not lie inside A"));
}

TEST_P(Convert, ValidateNamesTheFirstRowAtFault) {
    const auto expect_fault = [&](const numbers& offsets, const numbers& indices, std::int64_t row,
                                  const std::string& words) {
        const buffer p(ctx, offsets), j(ctx, indices);
        const auto call = [&] {
            validate(ctx, csr_view<const float, std::int64_t>{3, 4, j.size(), p.data(), j.data(), nullptr, 1});
        };
        EXPECT_THAT(call, fails_with(errc::invalid_input, words));
        EXPECT_THAT(call, testing::Throws<error>(testing::Property(&error::row, row)));
    };
    expect_fault({0, 1, 2, 3}, {1, 1, 1}, 0, "starts at offset 0, but the base is 1");
    expect_fault({1, 3, 2, 4}, {1, 1, 1}, 1, "runs from offset 3 to 2");
    expect_fault({1, 2, 900, 4}, {1, 1, 1}, 1, "runs from offset 2 to 900");
    expect_fault({1, 2, 3, 3}, {1, 1, 1}, 2, "must ascend from 1 to 4");
    expect_fault({1, 2, 2, 4}, {4, 5, 0}, 2, "the column index 5, outside 1 to 4");
    expect_fault({1, 2, 1, 4}, {0, 1, 1}, 0, "the column index 0");
    expect_fault({1, 2, 1, 4}, {1, 1, INT64_MIN}, 1, "runs from offset 2 to 1");
}

TEST_P(Convert, ValidateNamesTheFirstCoordinateAtFault) {
    const buffer rows(ctx, std::vector{0, 1, 2}), cols(ctx, std::vector{0, -1, 0});
    const buffer<float> values(ctx, 3);
    const coo_view<float, std::int32_t> a{2, 2, 3, rows.data(), cols.data(), values.data()};
    EXPECT_THAT([&] { validate(ctx, a); },
                fails_with(errc::invalid_input, "entry 1 (counted from 0) has the indices (1, -1)"));
}

}  // namespace
}  // namespace trivet::test
