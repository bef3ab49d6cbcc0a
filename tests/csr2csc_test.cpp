#include "trivet/csr2csc.hpp"

#include <numeric>
#include <set>

#include "gpu/convert/csr2csc_sizes.hpp"
#include "support/conversions.hpp"
#include "trivet/csr2bsr.hpp"

namespace trivet::test {
namespace {

using testing::ElementsAre;

TRIVET_SUITE(Csr2csc);

void expect_values_move(const context& ctx, const compressed& a, const compressed& expected, format f) {
    placed in(ctx, a, f, placed::input), out(ctx, expected, f, placed::output);
    f.visit([&]<class T, class I>() { csr2csc(ctx, in.view<const T, I>(), out.view<T, I>()); });
    out.expect_all();
}

void expect_pattern_and_plan(const context& ctx, const compressed& a, const compressed& expected, format f) {
    placed in(ctx, a, f, placed::input), alone(ctx, expected, f, placed::output),
        planned(ctx, expected, f, placed::output);
    f.visit([&]<class T, class I>() {
        csr2csc_pattern(ctx, in.view<const T, I>(), alone.view<T, I>());
        const csr2csc_plan plan(ctx, in.view<const T, I>(), planned.view<T, I>());
        plan.apply<T>({in.values.as<T>(), std::ssize(a.values)}, {planned.values.as<T>(), std::ssize(a.values)});
    });
    alone.expect_pattern();
    EXPECT_TRUE(guarded::is_junk(alone.values.contents()));
    planned.expect_all();
}

TEST_P(Csr2csc, IsTheStableSortOnEveryStructure) {
    dice d(1);
    unsigned turn = 0;
    for (const auto& [name, a] : gallery(d)) {
        SCOPED_TRACE(name);
        const compressed in = compress(a), expected = compress(transposed(a));
        for_formats(d, quick() ? 2 : 8, [&](format f) { expect_values_move(context_for(turn++), in, expected, f); });
        for_formats(d, quick() ? 1 : 2,
                    [&](format f) { expect_pattern_and_plan(context_for(turn++), in, expected, f); });
    }
}

// A GPU only looks the mirrors up where the pattern is symmetric and ascends, and must notice a single flaw.
TEST_P(Csr2csc, TellsSymmetricPatternsFromNearlySymmetricOnes) {
    enum flaw { none, lone_entry, twins, out_of_order, flaws };
    for (int seed = 0; seed < (quick() ? 12 : 80); ++seed) {
        SCOPED_TRACE(seed);
        dice d(seed);
        const std::int64_t n = d.between(3, 3 << d.between(0, quick() ? 10 : 13)), reach = d.one_in(2) ? 9 : n;
        std::set<std::pair<std::int64_t, std::int64_t>> places{{0, 1}, {1, 0}, {1, 2}, {2, 1}};
        for (std::int64_t k = d.between(0, 6 * n); k > 0; --k) {
            const std::int64_t i = d.one_in(20) ? n / 2 : d.between(0, n - 1), j = (i + d.between(0, reach)) % n;
            places.insert({{i, j}, {j, i}});
        }
        sparse a{n, n};
        for (const auto& [i, j] : places) a.entries.push_back({i, j, d.value()});
        const auto chosen = a.entries.begin() + d.between(1, std::ssize(a.entries) - 1);
        if (seed % flaws == lone_entry) a.entries.erase(chosen);
        if (seed % flaws == twins) {
            a.entries.insert(a.entries.end(),
                             {{chosen->row, chosen->col, d.value()}, {chosen->col, chosen->row, d.value()}});
            a = sorted(a);
        }
        if (seed % flaws == out_of_order) std::iter_swap(chosen, chosen - 1);
        const compressed in = compress(a), expected = compress(transposed(a));
        for_formats(d, 2, [&](format f) { expect_values_move(ctx, in, expected, f); });
        for_formats(d, 1, [&](format f) { expect_pattern_and_plan(ctx, in, expected, f); });
    }
}

TEST_P(Csr2csc, TransposesRealMatrices) {
    TRIVET_NEED_DATA();
    dice d(2);
    for (const auto& [name, matrix] : real_matrices()) {
        SCOPED_TRACE(name);
        const sparse& a = matrix;
        for_formats(d, 1, [&](format f) { expect_values_move(ctx, compress(a), compress(transposed(a)), f); });
    }
}

TEST_P(Csr2csc, TransposingTwiceSortsTheRows) {
    for (int seed = 0; seed < (quick() ? 8 : 100); ++seed) {
        SCOPED_TRACE(seed);
        dice d(seed);
        const sparse a = random_structure(d);
        const auto in = upload<wide, std::int32_t>(ctx, a, seed % 2);
        const compressed twice = compress(download(csr2csc(ctx, csr2csc(ctx, in.cview()).cview())));
        const compressed expected = compress(sorted(a));
        EXPECT_EQ(twice.offsets, expected.offsets);
        EXPECT_EQ(twice.indices, expected.indices);
        EXPECT_EQ(twice.values, expected.values);
    }
}

TEST_P(Csr2csc, APlanMovesNewValuesOfAnySize) {
    const auto a = upload<float, std::int32_t>(ctx, {2, 2, {{0, 1, 0}, {0, 0, 0}, {1, 0, 0}}});
    auto out = csr_matrix<float>::allocate(ctx, 2, 2, 3);
    const csr2csc_plan plan(ctx, a.cview(), out.view());
    EXPECT_EQ(plan.bytes(), 12);
    const auto moved = [&]<class T>(const std::vector<T>& values) {
        const buffer<T> from(ctx, values);
        buffer<T> to(ctx, 3);
        plan.apply(from, to.view());
        return to.to_host();
    };
    EXPECT_THAT(moved(std::vector<std::int8_t>{1, 2, -3}), ElementsAre(2, -3, 1));
    EXPECT_THAT(moved(std::vector<std::int16_t>{1000, 2000, -3000}), ElementsAre(2000, -3000, 1000));
    constexpr std::uint32_t signalling_nan = 0x7f800001;
    EXPECT_THAT(moved(std::vector<std::uint32_t>{signalling_nan, 2, 3}), ElementsAre(2, 3, signalling_nan));
    EXPECT_THAT([&] { moved(std::vector<float>(4)); },
                fails_with(errc::invalid_argument, "has 4 entries, but A has 3"));
}

TEST_P(Csr2csc, RefusesAnOutputOfTheWrongShape) {
    const auto a = upload<float, std::int32_t>(ctx, {2, 3, {{0, 1, 1}}});
    auto out = csr_matrix<float>::allocate(ctx, 2, 3, 1);
    EXPECT_THAT([&] { csr2csc(ctx, a.cview(), out.view()); },
                fails_with(errc::invalid_argument, "the output is 2 x 3 with 1 entries, but the result is 3 x 2"));
}

TEST(Csr2cscScratch, IsUnder16BytesAnEntryInDoublePrecision) {
    for (const std::int64_t nnz : {50'000, 1'000'000, 30'000'000})
        for (const std::int64_t cols : {1, 1000, 10'000, 1'000'000, 1 << 22})
            EXPECT_LE(gpu::transposing::sizes(nnz, cols, nnz, 4, 8, 99 << 10).bytes, 16 * nnz)
                << cols << " columns, " << nnz;
}

/// More than 2^31 entries, in dense blocks: block row i has one, in block column i % block_cols. Value k of the blocks
/// is k % period. Everything is made in the context's memory, and the columns that are checked span the result.
void transpose_huge(const context& ctx, block_shape block, std::int64_t block_cols, bool with_values) {
    using I = std::int64_t;
    constexpr I period = 1'000'003;
    const I blocks = (I{1} << 31) / block.size() + 1, nnz = blocks * block.size();
    if (block_cols == 0) block_cols = blocks;
    auto a = [&] {
        std::vector<I> offsets(blocks + 1), indices(blocks);
        std::iota(offsets.begin(), offsets.end(), 0);
        for (I i = 0; i < blocks; ++i) indices[i] = i % block_cols;
        std::vector<float> first(period);
        std::iota(first.begin(), first.end(), 0.0F);
        bsr_matrix<float, I> b{blocks,
                               block_cols,
                               block,
                               layout::row_major,
                               buffer(ctx, offsets),
                               buffer(ctx, indices),
                               buffer<float>(ctx, nnz)};
        ctx.copy(b.values.data(), first.data(), period * sizeof(float));
        for (I done = period; done < nnz; done *= 2)
            ctx.copy(b.values.data() + done, b.values.data(), std::min(done, nnz - done) * sizeof(float));
        ctx.synchronize();
        return bsr2csr(ctx, b.cview());
    }();
    if (!with_values) a.values = buffer<float>(ctx);
    csr_matrix<float, I> out{a.cols, a.rows, buffer<I>(ctx, a.cols + 1), buffer<I>(ctx, nnz),
                             buffer<float>(ctx, with_values ? nnz : 0)};
    with_values ? csr2csc(ctx, a.cview(), out.view()) : csr2csc_pattern(ctx, a.cview(), out.view());

    const I length = nnz / a.cols;
    const std::vector<I> offsets = out.offsets.to_host();
    for (I j = 0; j <= a.cols; ++j) ASSERT_EQ(offsets[j], j * length) << "column " << j;
    for (const I j : {I{0}, a.cols / 3, a.cols / 2 + 1, (I{1} << 31) / length - 1, a.cols - 2, a.cols - 1}) {
        std::vector<I> rows(length);
        std::vector<float> values(with_values ? length : 0);
        ctx.copy(rows.data(), out.indices.data() + offsets[j], rows.size() * sizeof(I));
        if (with_values) ctx.copy(values.data(), out.values.data() + offsets[j], values.size() * sizeof(float));
        ctx.synchronize();
        for (I k = 0; k < length; ++k) {
            const I row = (j / block.cols + k / block.rows * block_cols) * block.rows + k % block.rows;
            ASSERT_TRUE(rows[k] == row && (!with_values || values[k] == (row * block.cols + j % block.cols) % period))
                << "entry " << k << " of column " << j;
        }
    }
}

TEST_P(Csr2csc, TransposesMoreThan2To31Entries) {
    TRIVET_NEED_HUGE();
    transpose_huge(ctx, {1024, 1024}, 1, true);   // few columns
    transpose_huge(ctx, {1024, 1024}, 0, false);  // many, in long rows
    transpose_huge(ctx, {1024, 8}, 0, false);     // many, in a narrow band
}

}  // namespace
}  // namespace trivet::test
