// Selected inverses, samples and Schur complements, against dense LAPACK.
#include "support/direct.hpp"

namespace trivet::test {
namespace {

using std::int64_t;

TRIVET_SUITE(Inverse);

/// What a backward error allows an entry of the inverse to be off by. The default is that of factors with no growth.
template <class T>
double slack(const dense_facts& truth, double backward_error = 100 * epsilon<T>) {
    const auto size = [](wide value) { return std::abs(value); };
    return backward_error / truth.rcond * size(std::ranges::max(truth.inverse, {}, size));
}

template <class T>
void expect_inverse(const context& ctx, factorization<T>& f, const sparse& given, const dense_facts& truth,
                    op operation, double bound) {
    const sparse stored = download(upload<T, std::int32_t>(context::cpu(1), given));
    buffer<T> values(ctx, std::ssize(stored.entries)), diagonal(ctx, given.rows);
    f.selected_inverse(values, operation);
    const numbers found = get(values);
    for (int64_t k = 0; const entry& e : stored.entries) {
        const wide mirror = truth.inverse[e.col + e.row * given.rows];
        const wide wanted = operation == op::none        ? truth.inverse[e.row + e.col * given.rows]
                            : operation == op::transpose ? mirror
                                                         : std::conj(mirror);
        ASSERT_LE(std::abs(found[k++] - wanted), bound) << e.row << ", " << e.col;
    }
    f.inverse_diagonal(diagonal);
    for (int64_t i = 0; const wide value : get(diagonal))
        ASSERT_LE(std::abs(value - truth.inverse[i++ * (given.rows + 1)]), bound) << i;
}

TEST_P(Inverse, HasTheEntriesOfEveryKindOfMatrix) {
    for_each_scalar([&]<class T>() {
        for_each_matrix(!real_scalar<T>, 18, [&](family which, sparse a, int turn) {
            if (which == family::badly_scaled) return;
            // Stored zeros have entries too.
            for (int64_t i = 0; i < a.rows && turn % 2 == 0; i += 2)
                a.entries.push_back({i, turn % 4 == 0 ? i : (7 * i + 1) % a.rows, 0});
            const context on = context_for(turn);
            const dense_facts truth(a);
            auto f = factors_of<T>(on, a, {.lu = {.order = static_cast<lu_ordering>(turn % 5)}});
            const double bound = which == family::definite ? slack<T>(truth) : slack<T>(truth, solved<T>);
            expect_inverse(on, f, a, truth, operations[turn / 4 % 3], bound);
            EXPECT_LE(error_of(on, f, a), solved<T>);

            for (entry& e : a.entries) e.value *= 4;
            f.update(upload<T, std::int32_t>(on, a).values.cview());
            expect_inverse(on, f, a, dense_facts(a), op::none, bound / 4);
        });
    });
}

TEST_P(Inverse, TakesFrontsOfSeveralTiles) {
    for_each_scalar([&]<class T>() {
        for (const family which : {family::indefinite, family::complex_symmetric, family::unsymmetric_values}) {
            if (real_scalar<T> ? which == family::complex_symmetric : quick() && which != family::indefinite) continue;
            SCOPED_TRACE(static_cast<int>(which));
            dice d(3);
            const int64_t tile = ctx.is_gpu() ? 64 : sizeof(T) > 8 ? 144 : 240;
            const sparse a =
                cliques(d, tile + 5, (quick() && !ctx.is_gpu() ? 1 : 2) * tile + 7, which, !real_scalar<T>);
            const context on = context_for(static_cast<unsigned>(which));
            const dense_facts truth(a);
            auto f = factors_of<T>(on, a);
            expect_inverse(on, f, a, truth, op::transpose, slack<T>(truth) / 10);
            EXPECT_FALSE(f.report().pivoted);
        }
    });
}

/// Too large for a dense inverse, so some columns come from solves, which their residuals vouch for.
TEST_P(Inverse, OfAMeshHasTheSameBitsOnAnyThreads) {
    const int side = quick() ? 8 : 26;
    for (sparse a : {grid(side, side, side), grid(6 * side, 5 * side)})
        for (const bool symmetric : {true, false}) {
            for (entry& e : a.entries) e.value *= symmetric || e.row <= e.col ? 1 : 0.75;
            const sparse stored = download(upload<double, std::int32_t>(context::cpu(1), a));
            std::vector<numbers> found;
            for (const int turn : {0, 1}) {
                const context on = context_for(turn);
                buffer<double> values(on, std::ssize(stored.entries));
                auto f = factors_of<double>(on, a, {.lu = {.order = lu_ordering::nested_dissection}});
                f.selected_inverse(values);
                found.push_back(get(values));
                EXPECT_FALSE(f.report().pivoted);
                for (int64_t j = turn; j < a.rows; j += a.rows / (quick() ? 2 : 10)) {
                    numbers unit(a.rows);
                    unit[j] = 1;
                    const numbers x = solution(on, f, unit);
                    ASSERT_LE(componentwise_error(a, x, unit), solved<double>);
                    for (int64_t k = 0; const entry& e : stored.entries)
                        if (const wide value = found.back()[k++]; e.col == j) {
                            ASSERT_LE(std::abs(value - x[e.row]), 1e-10);
                        }
                }
            }
            EXPECT_TRUE(found[0] == found[1]);
        }
}

TEST_P(Inverse, FollowsTheScalesAndATriangle) {
    const double tiny = std::ldexp(1.0, -100), nothing = 0;
    const sparse a = from_rows({{2 * tiny * tiny, 7}, {tiny, 1}});
    auto f = factors_of<double>(ctx, a, {.triangle = uplo::lower});
    buffer<double> values(ctx, 4);
    f.selected_inverse(values);
    EXPECT_THAT(values.to_host(), testing::ElementsAre(1 / tiny / tiny, nothing, -1 / tiny, 2));
}

/// In this order the multipliers are 1e7, which refinement mends in a solve.
TEST_P(Inverse, NeverComesFromUnstableFactors) {
    for (const double pivot : {0.0, 1e-14, 1e-7, 1e-5}) {
        const auto matrix = [](double first) { return from_rows({{first, 1, 0.7}, {1, 0.3, 0.1}, {0.7, 0.1, 1.1}}); };
        auto f = factors_of<double>(ctx, matrix(9), {.lu = {.order = lu_ordering::natural}});
        sparse a = matrix(9);
        a.entries.front().value = pivot;
        f.update(upload<double, std::int32_t>(ctx, a).values.cview());
        expect_inverse(ctx, f, a, dense_facts(a), op::none, 1e-10);
    }
}

TEST_P(Inverse, OfASingularMatrixIsRefused) {
    dice d(1);
    for (const family which : {family::definite, family::unsymmetric_pattern}) {
        const sparse a = with_repeats(matrix_maker(d, false).regular(which, 20, 3), 1);
        buffer<double> values(ctx, std::ssize(a.entries)), diagonal(ctx, a.rows);
        auto f = factors_of<double>(ctx, a);
        EXPECT_THAT([&] { f.selected_inverse(values); }, fails_with(errc::zero_pivot, "A is singular"));
        EXPECT_THAT([&] { f.inverse_diagonal(diagonal); }, fails_with(errc::zero_pivot, "A is singular"));
        EXPECT_THAT([&] { f.inverse_diagonal(values); }, fails_with(errc::invalid_argument, "diagonal has"));
    }
}

TEST_P(Inverse, IsTheCovarianceOfSamples) {
    for_each_scalar([&]<class T>() {
        for (const int64_t n : {1, 7, quick() ? 40 : 90}) {
            dice d(n);
            const sparse a = matrix_maker(d, !real_scalar<T>).regular(family::definite, n, 4);
            numbers identity(n * n);
            for (int64_t i = 0; i < n; ++i) identity[i * (n + 1)] = 1;
            buffer<T> block = put<T>(ctx, identity);
            const matrix_view<T> x{block.data(), n, n, n};
            factors_of<T>(ctx, a).sample(x, x);
            const numbers r = get(block);
            const dense_facts truth(a);
            for (int64_t k = 0; k < n * n; ++k) {
                wide sum = 0;
                for (int64_t j = 0; j < n; ++j) sum += r[k % n + j * n] * std::conj(r[k / n + j * n]);
                ASSERT_LE(std::abs(sum - truth.inverse[k]), slack<T>(truth));
            }
        }
    });
}

TEST_P(Inverse, SamplesNeedADefiniteMatrixAndPassOnNaN) {
    buffer<double> z(ctx, 2);
    ctx.fill_bytes(z.data(), 0xff, z.bytes());
    const matrix_view<double> x{z.data(), 2, 1, 2};
    const auto sample = [&](const sparse& a) { return [&, a] { factors_of<double>(ctx, a).sample(x, x); }; };
    EXPECT_THAT(sample(from_rows({{1, 2}, {2, 1}})), fails_with(errc::zero_pivot, "not positive definite"));
    EXPECT_THAT(sample(from_rows({{1, 1}, {1, 1}})), fails_with(errc::zero_pivot, "singular"));
    EXPECT_THAT(sample(from_rows({{2, 1}, {0, 2}})), fails_with(errc::invalid_argument, "not Hermitian"));
    sample(from_rows({{2, 1}, {1, 2}}))();
    EXPECT_TRUE(std::isnan(z.to_host()[0]));
}

/// The inverse of a Schur complement is a block of A's inverse.
TEST_P(Inverse, HasASchurComplementsInverseInIt) {
    for_each_scalar([&]<class T>() {
        for_each_matrix(!real_scalar<T>, 9, [&](family which, const sparse& a, int turn) {
            if (which != family::definite && which != family::indefinite && which != family::unsymmetric_values) return;
            dice d(turn);
            const std::vector<int64_t> order = matrix_maker(d, false).permutation(a.rows);
            const std::vector<std::int32_t> rows(order.begin(), order.begin() + d.between(0, a.rows));
            const int64_t m = std::ssize(rows);
            buffer<T> room(ctx, m * m);
            schur_complement(ctx, upload<T, int64_t>(ctx, a, 1).cview(), rows, {room.data(), m, m, m});
            const numbers s = get(room), inverse = dense_facts(a).inverse;
            for (int64_t k = 0; k < m * m; ++k) {
                wide sum = k % m == k / m ? -1 : 0;
                for (int64_t j = 0; j < m; ++j) sum += s[k % m + j * m] * inverse[rows[j] + rows[k / m] * a.rows];
                ASSERT_LE(std::abs(sum), 30 * std::sqrt(epsilon<T>));
            }
        });
    });
    const auto a = upload<double, std::int32_t>(ctx, from_rows({{1, 1, 1}, {1, 1, 2}, {1, 2, 0}}));
    buffer<double> s(ctx, 4);
    const auto complement = [&](std::vector<std::int32_t> rows) {
        const int64_t m = std::ssize(rows);
        return [&, rows, m] { schur_complement(ctx, a.cview(), rows, {s.data(), m, m, m}); };
    };
    EXPECT_THAT(complement({2}), fails_with(errc::zero_pivot, "singular"));
    EXPECT_THAT(complement({1, 1}), fails_with(errc::invalid_input, "1 twice"));
    EXPECT_THAT(complement({3}), fails_with(errc::invalid_input, "no row of A"));
}

}  // namespace
}  // namespace trivet::test
