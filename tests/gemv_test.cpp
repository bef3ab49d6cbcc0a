#include "trivet/gemv.hpp"

#include "support/conversions.hpp"

namespace trivet::test {
namespace {

using testing::Each;
using testing::ElementsAre;

TRIVET_SUITE(Gemv);

const wide unreadable{std::nan(""), std::nan("")};

/// A batch of strided vectors in one array, with NaN between the elements.
struct vectors {
    vectors(dice& d, std::int64_t size, std::int64_t count, bool shared)
        : size(size),
          stride(d.one_in(2) ? 1 : d.between(1, 3) * (d.one_in(2) ? 1 : -1)),
          first(stride < 0 ? size * -stride : 0),
          batch_stride(shared ? 0 : size * std::abs(stride) + 1),
          memory(batch_stride * (count - 1) + size * std::abs(stride) + 1, unreadable) {}

    std::int64_t at(std::int64_t b, std::int64_t i) const { return first + b * batch_stride + i * stride; }

    std::int64_t size, stride, first, batch_stride;
    std::vector<wide> memory;
};

/// Every number is a small Gaussian integer, so every sum is exact in any order and results must be equal.
void expect_product(const context& ctx, std::int64_t rows, std::int64_t cols, op operation, layout order,
                    std::int64_t count, format f, dice& d) {
    SCOPED_TRACE(testing::Message() << count << " of " << rows << " x " << cols << ", op "
                                    << static_cast<int>(operation) << ", layout " << static_cast<int>(order));
    const auto number = [&] { return wide(d.between(-3, 3), f.is_complex() ? d.between(-3, 3) : 0); };
    const wide alpha = d.one_in(8) ? 0 : number(), beta = d.one_in(3) ? 0 : number();
    const bool plain = operation == op::none;
    const std::int64_t ld = (order == layout::row_major ? cols : rows) + d.between(0, 2);
    const std::int64_t a_stride = ld * (order == layout::row_major ? rows : cols) + 1;
    std::vector<wide> elements(a_stride * count, unreadable);
    vectors x(d, plain ? cols : rows, count, d.one_in(4)), y(d, plain ? rows : cols, count, false);
    for (std::int64_t b = 0; b < count; ++b) {
        for (std::int64_t k = 0; k < x.size && alpha != 0.0; ++k) x.memory[x.at(b, k)] = number();
        for (std::int64_t i = 0; i < y.size && beta != 0.0; ++i) y.memory[y.at(b, i)] = number();
    }
    std::vector<wide> expected = y.memory;
    for (std::int64_t b = 0; b < count; ++b) {
        const matrix_view<wide> stored{&elements[b * a_stride], rows, cols, ld, order},
            a = plain ? stored : stored.transposed();
        for (std::int64_t i = 0; i < y.size; ++i) {
            wide sum = 0;
            for (std::int64_t k = 0; k < x.size && alpha != 0.0; ++k) {
                a(i, k) = number();
                sum += (operation == op::conjugate_transpose ? std::conj(a(i, k)) : a(i, k)) * x.memory[x.at(b, k)];
            }
            expected[y.at(b, i)] = alpha * sum + (beta == 0.0 ? 0 : beta * y.memory[y.at(b, i)]);
        }
    }

    const int shift = f.value_shift();
    guarded a_there(ctx, f.encode(elements), shift), x_there(ctx, f.encode(x.memory), shift);
    guarded y_there(ctx, f.encode(y.memory), shift), factors(ctx, f.encode({alpha, beta}), shift);
    const bool by_address = d.one_in(3);
    std::vector<wide> found(expected.size());
    f.visit([&]<class T, class>() {
        gemv<T>(ctx, operation, by_address ? multiplier<T>::at(factors.as<T>()) : narrow<T>(alpha),
                {a_there.as<T>(), rows, cols, ld, order}, {x_there.as<T>() + x.first, x.size, x.stride},
                by_address ? multiplier<T>::at(factors.as<T>() + 1) : narrow<T>(beta),
                {y_there.as<T>() + y.first, y.size, y.stride}, {count, a_stride, x.batch_stride, y.batch_stride});
        std::copy_n(reinterpret_cast<const T*>(y_there.contents().data()), found.size(), found.begin());
    });
    for (std::size_t k = 0; k < found.size(); ++k)
        ASSERT_TRUE(std::isnan(expected[k].real()) ? std::isnan(found[k].real()) : found[k] == expected[k])
            << "element " << k << " is " << found[k] << ", not " << expected[k];
}

TEST_P(Gemv, IsExactOnRandomViews) {
    for (int seed = 0; seed < (quick() ? 60 : 600); ++seed) {
        dice d(seed);
        const std::int64_t rows = d.between(0, 1 << d.between(0, 8)), cols = d.between(0, 1 << d.between(0, 8));
        for_formats(d, 1, [&](format f) {
            expect_product(context_for(seed / 6), rows, cols, static_cast<op>(seed % 3), static_cast<layout>(seed % 2),
                           seed % 5 ? 1 : 7, f, d);
        });
    }
}

TEST_P(Gemv, IsExactOnEveryShape) {
    const std::int64_t side = quick() ? 300 : 1031, many = quick() ? 9001 : 70'001;
    const std::vector<std::array<std::int64_t, 3>> shapes = {{side, side, 1},  {many, 3, 1},  {many, 13, 2},
                                                             {5, many, 2},     {17, many, 1}, {100, many / 16, 1},
                                                             {5, 6, many / 16}};
    dice d(1);
    for (const auto& shape : shapes)
        for (const op operation : {op::none, op::conjugate_transpose})
            for_formats(d, quick() ? 1 : 4, [&](format f) {
                expect_product(context_for(1), shape[0], shape[1], operation, layout::column_major, shape[2], f, d);
            });
}

TEST_P(Gemv, IsAccurateAndRepeatsItsBits) {
    constexpr std::int64_t rows = 9, cols = 20'000;
    dice d(2);
    const auto elements = d.vector<float>(rows * cols), factors = d.vector<float>(cols);
    const buffer a(ctx, elements), x(ctx, factors);
    for (const layout order : {layout::row_major, layout::column_major}) {
        const std::int64_t ld = order == layout::row_major ? cols : rows;
        const auto product = [&] {
            buffer<float> y(ctx, rows);
            gemv(context_for(1), op::none, 1, {a.data(), rows, cols, ld, order}, x, 0, y.view());
            return y.to_host();
        };
        const std::vector<float> y = product();
        EXPECT_EQ(product(), y);
        for (std::int64_t i = 0; i < rows; ++i) {
            double sum = 0, size = 0;
            for (std::int64_t j = 0; j < cols; ++j) {
                const double term =
                    double{matrix_view<const float>{elements.data(), rows, cols, ld, order}(i, j)} * factors[j];
                sum += term, size += std::abs(term);
            }
            EXPECT_NEAR(y[i], sum, epsilon<float> * size);
        }
    }
}

TEST_P(Gemv, SumsAVeryTallMatrix) {
    if (quick()) GTEST_SKIP() << "too large for a quick run";
    constexpr std::int64_t rows = (1 << 23) + 3;
    const buffer ones(ctx, std::vector<float>(3 * rows, 1));
    buffer<float> tall(ctx, rows), three(ctx, 3);
    gemv(ctx, op::none, 1, {ones.data(), rows, 3, rows}, {ones.data(), 3}, 0, tall.view());
    gemv(ctx, op::transpose, 1, {ones.data(), rows, 3, rows}, {ones.data(), rows}, 0, three.view());
    EXPECT_EQ(std::ranges::count(tall.to_host(), 3), rows);
    EXPECT_THAT(three.to_host(), Each(8'388'611));
}

TEST_P(Gemv, ReachesOffsetsPast2To31) {
    if (quick()) GTEST_SKIP() << "too large for a quick run";
    constexpr std::int64_t ld = (1 << 30) + 8;
    buffer<float> a(ctx), y(ctx, 3);
    try {
        a = buffer<float>(ctx, 2 * ld + 2);  // of which only six elements are touched
    } catch (const error& failure) {
        GTEST_SKIP() << failure.what();
    }
    const buffer values(ctx, std::vector<float>{1, 2, 3, 4, 5, 6});
    for (int j = 0; j < 3; ++j) ctx.copy(a.data() + j * ld, values.data() + 2 * j, 2 * sizeof(float));
    gemv(ctx, op::transpose, 1, {a.data(), 2, 3, ld}, {values.data(), 2}, 0, y.view());
    EXPECT_THAT(y.to_host(), ElementsAre(5, 11, 17));
    gemv<float>(ctx, op::none, 1, {a.data(), 2, 3, ld}, {values.data(), 3}, 0, {y.data(), 2});
    EXPECT_THAT(y.to_host(), ElementsAre(22, 28, 17));
}

TEST_P(Gemv, RefusesSizesThatDoNotFit) {
    buffer<float> a(ctx, 6), x(ctx, 2), y(ctx, 2);
    const auto call = [&](op operation, std::int64_t cols, std::int64_t ld, gemv_batch batch) {
        return [=, &a, &x, &y, &there = ctx] {
            gemv(there, operation, 1, {a.data(), 2, cols, ld}, x, 0, y.view(), batch);
        };
    };
    EXPECT_THAT(call(op::none, 3, 2, {}), fails_with(errc::invalid_argument, "x has 2 entries, but A has 3 columns"));
    EXPECT_THAT(call(op::transpose, 3, 2, {}),
                fails_with(errc::invalid_argument, "y has 2 entries, but A has 3 columns"));
    EXPECT_THAT(call(op::none, 2, 1, {}), fails_with(errc::invalid_argument, "leading dimension 1"));
    EXPECT_THAT(call(op::none, 2, 2, {.count = 2}), fails_with(errc::invalid_argument, "stride 0 in the batch"));
}

}  // namespace
}  // namespace trivet::test
