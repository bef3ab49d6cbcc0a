#include "trivet/csr2bsr.hpp"

#include <map>

#include "support/conversions.hpp"

namespace trivet::test {
namespace {

using testing::ElementsAre;

TRIVET_SUITE(Csr2bsr);

struct blocking {
    block_shape block;
    layout order;
    duplicates rule;

    std::int64_t place(std::int64_t r, std::int64_t c) const {
        return order == layout::row_major ? r * block.cols + c : c * block.rows + r;
    }
};

/// `a` is sorted and has no duplicates.
compressed blocked(const sparse& a, blocking how) {
    const auto [height, width] = how.block;
    std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> number;
    for (const entry& e : a.entries) number[{e.row / height, e.col / width}];
    sparse blocks{(a.rows + height - 1) / height, (a.cols + width - 1) / width};
    for (auto& [at, p] : number) {
        p = std::ssize(blocks.entries);
        blocks.entries.push_back({at.first, at.second, 0});
    }
    compressed result = compress(blocks);
    result.values.assign(number.size() * how.block.size(), 0);
    for (const entry& e : a.entries)
        result.values[number[{e.row / height, e.col / width}] * how.block.size() +
                      how.place(e.row % height, e.col % width)] = e.value;
    return result;
}

compressed expanded(const compressed& b, blocking how) {
    compressed result{b.rows * how.block.rows, b.cols * how.block.cols, {0}, {}, {}};
    for (std::int64_t row = 0; row < result.rows; ++row) {
        for (std::int64_t i = row / how.block.rows, p = b.offsets[i]; p < b.offsets[i + 1]; ++p)
            for (int c = 0; c < how.block.cols; ++c) {
                result.indices.push_back(b.indices[p] * how.block.cols + c);
                result.values.push_back(b.values[p * how.block.size() + how.place(row % how.block.rows, c)]);
            }
        result.offsets.push_back(std::ssize(result.indices));
    }
    return result;
}

/// To BSR in two steps, and back to CSR in the first base.
void expect_round_trip(const context& ctx, const sparse& a, blocking how, format f) {
    SCOPED_TRACE(testing::Message() << how.block.rows << " x " << how.block.cols << " blocks");
    const compressed input = compress(a), blocks = blocked(merged(sorted(a), f, how.rule == duplicates::sum), how);
    const compressed padded = expanded(blocks, how);
    placed in(ctx, input, f, placed::input), out(ctx, blocks, f, placed::output), back(ctx, padded, f, placed::output);
    back.base = in.base;
    std::int64_t count = -1;
    f.visit([&]<class T, class I>() {
        const auto o = out.view<T, I>();
        count = count_blocks(ctx, in.view<const T, I>(), how.block, vector_view<I>(o.offsets, o.rows + 1), o.base);
        if (count != o.nnz) return;
        const bsr_view<T, I> b{o.rows, o.cols, count, how.block, how.order, o.offsets, o.indices, o.values, o.base};
        csr2bsr(ctx, in.view<const T, I>(), b, how.rule);
        bsr2csr<T, I>(ctx, b, back.view<T, I>());
    });
    ASSERT_EQ(count, std::ssize(blocks.indices));
    out.expect_all();
    back.expect_all();
}

void expect_round_trip(const context& ctx, const sparse& a, block_shape block, dice& d) {
    const blocking how{block, d.one_in(2) ? layout::row_major : layout::column_major,
                       d.one_in(3) ? duplicates::keep_last : duplicates::sum};
    for_formats(d, 1, [&](format f) { expect_round_trip(ctx, a, how, f); });
}

TEST_P(Csr2bsr, IsCanonicalOnEveryStructure) {
    dice d(1);
    unsigned turn = 0;
    for (const auto& [name, a] : gallery(d)) {
        SCOPED_TRACE(name);
        if (!quick()) expect_round_trip(context_for(turn++), a, 1, d);
        expect_round_trip(context_for(turn++), a, block_shape(d.between(2, 4), d.between(1, 3)), d);
    }
}

TEST_P(Csr2bsr, IsCanonicalOnRandomStructures) {
    for (int seed = 0; seed < (quick() ? 24 : 200); ++seed) {
        SCOPED_TRACE(seed);
        dice d(seed);
        const sparse a = random_structure(d);
        const block_shape block(d.between(1, 17), d.between(1, 17));
        expect_round_trip(ctx, seed % 2 ? a : merged(sorted(a), {}), block, d);
    }
}

// Block rows of hundreds of blocks among short ones: a GPU then sorts the block columns, where it otherwise counts.
TEST_P(Csr2bsr, IsCanonicalWithBlockRowsOfEveryLength) {
    for (int seed = 0; seed < (quick() ? 3 : 16); ++seed) {
        SCOPED_TRACE(seed);
        dice d(seed);
        sparse a{quick() ? 60 : 3000, 50'000};
        for (std::int64_t i = 0; i < a.rows; ++i)
            for (std::int64_t k = d.between(0, d.one_in(10) ? 1500 : 20); k > 0; --k)
                a.entries.push_back({i, d.between(0, a.cols - 1), d.value()});
        expect_round_trip(ctx, seed % 2 ? a : merged(sorted(a), {}), block_shape(d.between(1, 4), d.between(1, 4)), d);
    }
}

TEST_P(Csr2bsr, TakesBlocksLargerThanTheMatrix) {
    dice d(2);
    const sparse a{1500, 40, {{0, 39, 1}, {1499, 0, 2}, {700, 5, 3}, {700, 4, 4}, {700, 5, 5}}};
    for (const block_shape block : {block_shape(100), block_shape(260), block_shape(1030, 2), block_shape(1, 9000)})
        expect_round_trip(ctx, a, block, d);
}

TEST_P(Csr2bsr, TakesBlockColumnsPast32Bits) {
    constexpr std::int64_t far = std::int64_t{1} << 40;
    const sparse a{3, far, {{0, far - 1, 1}, {0, 7, 2}, {1, far / 2, 3}, {2, far - 2, 4}}};
    expect_round_trip(ctx, a, {block_shape(2, 3), layout::row_major, duplicates::sum}, format{5});
}

TEST_P(Csr2bsr, ConvertsRealMatrices) {
    TRIVET_NEED_DATA();
    dice d(3);
    for (const auto& [name, a] : real_matrices()) {
        SCOPED_TRACE(name);
        expect_round_trip(ctx, a, static_cast<int>(d.between(2, 4)), d);
    }
}

TEST_P(Csr2bsr, OrdersBlocksByColumnAndKeepsTheProduct) {
    const auto a = upload<double, std::int32_t>(ctx, {2, 6, {{0, 4, 5}, {1, 1, 7}}});
    EXPECT_EQ(count_blocks(ctx, a.cview(), 2), 2);
    const auto b = csr2bsr(ctx, a.cview(), 2);
    EXPECT_THAT(b.offsets.to_host(), ElementsAre(0, 2));
    EXPECT_THAT(b.indices.to_host(), ElementsAre(0, 2));
    EXPECT_THAT(b.values.to_host(), ElementsAre(0, 0, 0, 7, 5, 0, 0, 0));
    std::vector<wide> y(2);
    for (const entry& e : download(bsr2csr(ctx, b.cview())).entries) y[e.row] += e.value * static_cast<double>(e.col);
    EXPECT_THAT(y, ElementsAre(20.0, 7.0));
}

csr_matrix<float> sparse_diagonal(const context& ctx) {
    sparse a{2049 * 1024, 2049 * 1024};
    for (int i = 0; i < 2049; ++i) a.entries.push_back({1024 * i, 1024 * i, i + 1});
    return upload<float, std::int32_t>(ctx, a);
}

TEST_P(Csr2bsr, RefusesResultsPastTheirTypes) {
    const auto a = sparse_diagonal(ctx);
    const bsr_view<const float, std::int32_t> b{
        2049, 2049, 2049, 1024, layout::row_major, a.offsets.data(), a.indices.data(), a.values.data()};
    EXPECT_THAT([&] { bsr2csr(ctx, b); }, fails_with(errc::too_large, "2049 x 1048576 entries, too many for 32-bit"));
    EXPECT_THAT([&] { csr2bsr(ctx, a.cview(), INT32_MAX); }, fails_with(errc::out_of_memory, "no memory holds"));
    EXPECT_THAT([&] { csr2bsr(ctx, a.cview(), 0); }, fails_with(errc::invalid_argument, "must be positive"));
}

TEST_P(Csr2bsr, WritesMoreThan2To31Values) {
    TRIVET_NEED_HUGE();
    const auto b = csr2bsr(ctx, sparse_diagonal(ctx).cview(), 1024);
    ASSERT_EQ(b.values.size(), 2'148'532'224);
    std::vector<float> last(1 << 20);
    ctx.copy(last.data(), b.values.end() - last.size(), last.size() * sizeof(float));
    ctx.synchronize();
    EXPECT_EQ(last[0], 2049);
    EXPECT_EQ(std::ranges::count(last, 0), last.size() - 1);
}

}  // namespace
}  // namespace trivet::test
