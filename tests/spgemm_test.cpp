#include "trivet/spgemm.hpp"

#include <thread>

#include "support/systems.hpp"
#include "trivet/trivet.h"

namespace trivet::test {
namespace {

using std::int64_t;

TRIVET_SUITE(Spgemm);

/// Small whole numbers, so that every sum is exact in every type. Some rows are far longer than the others.
sparse random_matrix(dice& d, int64_t rows, int64_t cols, int per_row, bool is_complex, bool tidy) {
    std::vector<entry> entries;
    const auto add = [&](int64_t i) {
        entries.push_back({i, d.between(0, cols - 1), wide(d.between(-3, 3), is_complex ? d.between(-3, 3) : 0)});
    };
    for (int64_t k = 0; k < rows * per_row && cols > 0; ++k) add(d.between(0, rows - 1));
    for (int hubs = 0; hubs < 2 && rows > 0 && cols > 0; ++hubs)
        for (int64_t i = d.between(0, rows - 1), k = d.between(0, cols); k > 0; --k) add(i);
    if (tidy) {
        const auto place = [](const entry& e) { return std::pair(e.row, e.col); };
        std::ranges::sort(entries, {}, place);
        entries.erase(std::ranges::unique(entries, {}, place).begin(), entries.end());
    }
    return {rows, cols, entries};
}

void expect_product(const sparse& c, const sparse& a, const sparse& b) {
    std::vector<std::vector<entry>> rows_of_b(b.rows);
    for (const entry& e : b.entries) rows_of_b[e.row].push_back(e);
    std::map<std::pair<int64_t, int64_t>, wide> expected;
    for (const entry& e : a.entries)
        for (const entry& f : rows_of_b[e.col]) expected[{e.row, f.col}] += e.value * f.value;
    ASSERT_EQ(std::tuple(c.rows, c.cols, c.entries.size()), std::tuple(a.rows, b.cols, expected.size()));
    auto next = expected.begin();
    for (const entry& e : c.entries) {
        ASSERT_EQ(std::tuple(e.row, e.col, e.value), std::tuple(next->first.first, next->first.second, next->second));
        ++next;
    }
}

template <class T, class I>
sparse fetch(const context& ctx, csr_view<const T, I> c) {
    auto copy = csr_matrix<T, I>::allocate(ctx, c.rows, c.cols, c.nnz);
    ctx.copy(copy.offsets.data(), c.offsets, copy.offsets.bytes());
    ctx.copy(copy.indices.data(), c.indices, copy.indices.bytes());
    ctx.copy(copy.values.data(), c.values, copy.values.bytes());
    return download(copy);
}

TEST_P(Spgemm, IsExactOnRandomMatrices) {
    for_each_scalar_and_index([&]<class T, class I>() {
        for (unsigned seed = 0; seed < (quick() ? 4U : 16U); ++seed) {
            SCOPED_TRACE(seed);
            dice d(seed);
            const context on = context_for(seed / 2);
            const int64_t limit = seed % 4 == 3 ? 600 : 60, m = d.between(0, limit), k = d.between(0, limit);
            const sparse a = random_matrix(d, m, k, d.between(0, 9), !real_scalar<T>, false);
            const sparse b = random_matrix(d, k, d.between(0, limit), d.between(0, quick() ? 9 : 40), !real_scalar<T>,
                                           seed % 3 != 2);
            const auto on_a = upload<T, I>(on, a, seed % 2), on_b = upload<T, I>(on, b, seed / 2 % 2);
            expect_product(download(spgemm(on, on_a.cview(), on_b.cview())), a, b);

            spgemm_plan plan(on, on_a.cview(), on_b.cview());
            plan.update(upload<T, I>(on, times(a, 2)).values.cview(), upload<T, I>(on, times(b, -3)).values.cview());
            expect_product(fetch(on, plan.product()), times(a, 2), times(b, -3));
        }
    });
}

TEST_P(Spgemm, TakesRowsTooLongForAnyTableInSharedMemory) {
    const int64_t n = quick() ? 15'000 : 200'000;
    sparse a{3, n, {{0, 5, 2}, {2, 0, 1}}}, b{n, 2 * n};
    for (int64_t j = 0; j < n; ++j) {
        a.entries.push_back({1, j, 1});
        b.entries.push_back({j, j * 7 % n, wide(double(j % 5))});
        b.entries.push_back({j, n + j / 2, 1});
    }
    expect_product(download(spgemm(ctx, upload<double, int>(ctx, a).cview(), upload<double, int>(ctx, b).cview())), a,
                   b);
}

/// So large that room for C is taken from a sample of its rows, which the second time misses the long ones.
TEST_P(Spgemm, IsExactWhereItsSizeIsEstimated) {
    if (quick()) GTEST_SKIP() << "it takes millions of terms";
    constexpr int64_t n = 40'000, wide_row = 200'000, band = 11;
    for (const bool hubs : {false, true}) {
        sparse a{n, n}, b{n, wide_row};
        for (int64_t i = 0; i < n - band; ++i)
            for (int64_t k = 0; k < band; ++k) {
                a.entries.push_back({i, i + k, wide(double((i + k) % 3))});
                b.entries.push_back({i, i + k, wide(double(i % 4 - k))});
            }
        for (int64_t j = 0; j < wide_row && hubs; ++j) b.entries.push_back({n - 1, j, 1});
        for (const int64_t i : {7, 12'345, 30'001}) a.entries.push_back({i, n - 1, 2});
        const context on = context_for(hubs);
        expect_product(download(spgemm(on, upload<double, int>(on, a).cview(), upload<double, int>(on, b).cview())), a,
                       b);
    }
}

TEST_P(Spgemm, GivesTheSameBitsEachRun) {
    dice d(1);
    const auto a = upload<double, int>(ctx, random_system(d, quick() ? 100 : 3000, 12, false, false));
    const auto square = spgemm(ctx, a.cview(), a.cview());
    const auto cube = [&] { return spgemm(ctx, a.cview(), square.cview()).values.to_host(); };
    EXPECT_TRUE(cube() == cube());
}

TEST_P(Spgemm, RefusesWhatDoesNotFit) {
    const auto a = upload<double, int>(ctx, {2, 3, {{0, 1, 1}}}),
               b = upload<double, int>(ctx, {3, 1, {{1, 0, 1}, {2, 0, 1}}});
    EXPECT_THAT([&] { spgemm(ctx, a.cview(), a.cview()); },
                fails_with(errc::invalid_argument, "A is 2 x 3, but B is 2 x 3"));
    spgemm_plan plan(ctx, a.cview(), b.cview());
    EXPECT_THAT([&] { plan.update(b.values, b.values); }, fails_with(errc::invalid_argument, "a_values has 2 entries"));
    EXPECT_THAT([&] { plan.update(a.values, a.values); }, fails_with(errc::invalid_argument, "b_values has 1 entries"));
}

TEST_P(Spgemm, SaysWhenTheProductNeedsWiderIndices) {
    TRIVET_NEED_HUGE();
    constexpr int64_t n = 46'400;
    sparse column{n, 1}, row{1, n};
    for (int64_t i = 0; i < n; ++i) {
        column.entries.push_back({i, 0, 1});
        row.entries.push_back({0, i, 1});
    }
    EXPECT_THAT([&] { spgemm(ctx, upload<double, int>(ctx, column).cview(), upload<double, int>(ctx, row).cview()); },
                fails_with(errc::too_large, "2152960000 entries"));
}

TEST_P(Spgemm, WorksFromC) {
    trivet_context* c = nullptr;
    ASSERT_EQ(ctx.is_gpu() ? trivet_context_create_gpu(nullptr, -1, &c) : trivet_context_create_cpu(1, &c), 0);
    auto m = upload<double, int>(ctx, from_rows({{1, 2}, {0, 3}}));
    trivet_csr a{TRIVET_DOUBLE, TRIVET_INT32, 2, 2, 3, m.offsets.data(), m.indices.data(), m.values.data(), 0}, out{};
    trivet_spgemm_plan* plan = nullptr;
    ASSERT_EQ(trivet_spgemm_create(c, &a, &a, &plan), 0);
    ASSERT_EQ(trivet_spgemm_get(plan, &out), 0);
    EXPECT_EQ(get(ctx, static_cast<const double*>(out.values), out.nnz), (numbers{1, 8, 9}));
    ASSERT_EQ(trivet_spgemm_update(plan, a.values, put<double>(ctx, {1, 1, 1}).data()), 0);
    EXPECT_EQ(get(ctx, static_cast<const double*>(out.values), out.nnz), (numbers{1, 3, 3}));
    trivet_spgemm_destroy(plan);
    trivet_csr other = a;
    other.scalar_type = TRIVET_FLOAT;
    EXPECT_EQ(trivet_spgemm_create(c, &a, &other, &plan), TRIVET_INVALID_ARGUMENT);
    trivet_context_destroy(c);
}

TEST(SpgemmOnACpu, ALongProductReportsAndCanBeEnded) {
    if (quick()) GTEST_SKIP() << "takes a hundred million terms";
    constexpr int n = 480;
    sparse ones{n, n, {}};
    for (int k = 0; k < n * n; ++k) ones.entries.push_back({k / n, k % n, 1});
    for (const int threads : {1, 2}) {
        const context cpu = context::cpu(threads);
        const auto a = upload<float, int>(cpu, ones);
        const auto caller = std::this_thread::get_id();
        int reports = 0;
        cpu.set_monitor([&](auto...) {
            EXPECT_EQ(std::this_thread::get_id(), caller);
            throw std::range_error(std::to_string(++reports));
        });
        EXPECT_THROW(spgemm(cpu, a.cview(), a.cview()), std::range_error);
        EXPECT_EQ(reports, 1);
        cpu.set_monitor([&](auto...) { ++reports; });
        EXPECT_EQ(spgemm(cpu, a.cview(), a.cview()).values.to_host(), std::vector<float>(std::size_t{n} * n, n));
        EXPECT_GT(reports, threads == 1 ? 10 : 1);
    }
}

}  // namespace
}  // namespace trivet::test
