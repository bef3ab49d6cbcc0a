// Batches, system by system against dense LAPACK.
#include "trivet/batch.hpp"

#include "support/direct.hpp"

namespace trivet::test {
namespace {

using std::int64_t;

TRIVET_SUITE(Batch);

template <class T>
buffer<T> values_of(const context& ctx, const std::vector<sparse>& systems) {
    numbers all;
    for (const sparse& a : systems)
        for (const wide value : get(upload<T, std::int32_t>(context::cpu(1), a).values)) all.push_back(value);
    return put<T>(ctx, all);
}

template <class T>
batch_factorization<T> batch_of(const context& ctx, const std::vector<sparse>& systems,
                                const factorize_options& options = {}) {
    const buffer<T> values = values_of<T>(ctx, systems);
    return {ctx, upload<T, std::int32_t>(ctx, systems[0]).cview(), std::ssize(systems), values, options};
}

/// With its symmetry, and entries that every type holds.
sparse varied(sparse a, int seed) {
    for (entry& e : a.entries) e.value *= 1 + (e.row + e.col + e.row * e.col) * seed % 7 / 64.0;
    return a;
}

/// Those that are `failing` get NaN, and the others their x.
template <class T>
void expect_solves(const context& ctx, batch_factorization<T>& f, const std::vector<sparse>& systems,
                   const std::vector<int64_t>& failing = {}, int64_t columns = 1, op operation = op::none) {
    dice d(columns);
    const int64_t n = systems[0].rows, rows = n * std::ssize(systems);
    const numbers b = random_numbers(d, rows * columns, !real_scalar<T>);
    buffer<T> block = put<T>(ctx, b);
    const matrix_view<T> view{block.data(), rows, columns, rows};
    f.solve(view, view, operation);
    const numbers x = get(block);
    for (int64_t k = 0; k < std::ssize(systems); ++k) {
        const bool fails = std::ranges::count(failing, k) > 0;
        ASSERT_EQ(f.verdicts()[k].failure.has_value(), fails) << k;
        for (int64_t first = k * n; first < rows * columns; first += rows) {
            const numbers own(x.begin() + first, x.begin() + first + n), side(b.begin() + first, b.begin() + first + n);
            if (fails)
                ASSERT_TRUE(std::ranges::all_of(own, [](wide value) { return std::isnan(value.real()); })) << k;
            else
                ASSERT_LE(componentwise_error(systems[k], own, side, operation), solved<T>) << k;
        }
    }
}

TEST_P(Batch, AnswersForEachSystemOfEveryKind) {
    for_each_scalar([&]<class T>() {
        for_each_matrix(!real_scalar<T>, 9, [&](family which, const sparse& a, int turn) {
            const context on = context_for(turn);
            std::vector<sparse> systems;
            for (int seed = 0; seed < 12 && std::ssize(systems) <= turn % 5; ++seed)
                if (const sparse next = varied(a, seed); seed == 0 || dense_facts(next).rcond > 1e-4)
                    systems.push_back(next);
            auto f = batch_of<T>(on, systems);
            expect_solves(on, f, systems, {}, 1 + turn % 11, operations[turn / 2 % 3]);
            std::ranges::reverse(systems);
            buffer<T> values = values_of<T>(on, systems);
            batch_factorization<T> other(f, values);
            expect_solves(on, other, systems);
            f.update(values);

            const std::vector<log_determinant<T>> determinants = f.slogdet();
            f.selected_inverse(values, turn % 2 == 0 ? op::none : op::transpose);
            const numbers inverses = get(values);
            const sparse stored = download(upload<T, std::int32_t>(context::cpu(1), a));
            const double slack = 30 * std::sqrt(epsilon<T>);
            for (int64_t k = 0, place = 0; k < std::ssize(systems); ++k) {
                const dense_facts truth(systems[k]);
                EXPECT_NEAR(determinants[k].log_modulus, truth.log_modulus, slack);
                EXPECT_LE(std::abs(wide(determinants[k].sign) - truth.sign), slack);
                EXPECT_TRUE(!is_hermitian(which) || f.inertia()[k] == dense_inertia(systems[k]));
                for (const entry& e : stored.entries) {
                    const wide wanted = truth.inverse[turn % 2 == 0 ? e.row + e.col * a.rows : e.col + e.row * a.rows];
                    ASSERT_LE(std::abs(inverses[place++] - wanted), slack * one_norm(truth.inverse, a.rows));
                }
            }
        });
    });
}

/// Threads share the fronts of each, which have several tiles.
TEST_P(Batch, LargeSystemsHaveTheBitsThatEachHasAlone) {
    const int side = quick() ? 9 : 22;
    for (const factorization_kind kind : {factorization_kind::cholesky, factorization_kind::lu}) {
        const context on = context_for(1);
        std::vector systems(3, grid(side, side, side));
        for (int k = 0; k < 3; ++k)
            for (entry& e : systems[k].entries) e.value *= e.row == e.col ? 1 + k / 64.0 : 1;
        auto f = batch_of<double>(on, systems, {.kind = kind});
        expect_solves(on, f, systems, {}, 9);
        buffer<double> all = values_of<double>(on, systems), last(on, all.size() / 3);
        f.selected_inverse(all);
        EXPECT_TRUE(std::ranges::none_of(f.verdicts(), [](auto& v) { return v.apart || v.refinements > 0; }));
        factors_of<double>(on, systems[2], {.kind = kind}).selected_inverse(last);
        EXPECT_TRUE(std::ranges::equal(last.to_host(), std::span<const double>(all.to_host()).last(last.size())));
    }
}

TEST_P(Batch, ASystemThatFailsSpoilsNoOther) {
    for_each_scalar([&]<class T>() {
        const sparse mesh = grid(9, 8);
        std::vector<sparse> systems;
        for (int seed = 0; seed < 9; ++seed) systems.push_back(varied(mesh, 7 * seed));
        systems[0].entries[5].value = NAN;
        for (entry& e : systems[2].entries) e.value *= e.row == 3 || e.col == 3 ? 0 : 1;
        std::vector<wide> sums(mesh.rows);
        for (const entry& e : mesh.entries) sums[e.row] += e.value;
        for (entry& e : systems[4].entries) e.value -= e.row == e.col ? sums[e.row] : 0;
        for (entry& e : systems[5].entries) e.value = e.row == e.col ? (e.row % 2 - 0.5) / 1024 / 1024 / 1024 : e.value;
        systems[8].entries.back().value = HUGE_VAL;

        auto f = batch_of<T>(ctx, systems);
        expect_solves(ctx, f, systems, {0, 2, 4, 8}, 3);
        const auto cause = [&](int k) { return f.verdicts()[k].failure.value(); };
        EXPECT_THAT(cause(0).what(), testing::HasSubstr("NaN"));
        EXPECT_EQ(cause(2).row(), 3);
        EXPECT_EQ(cause(4).code(), errc::zero_pivot);
        for (const int k : {1, 3, 6, 7}) EXPECT_FALSE(f.verdicts()[k].apart) << k;
        const std::vector<log_determinant<T>> determinants = f.slogdet();
        EXPECT_TRUE(std::isnan(determinants[0].log_modulus));
        EXPECT_EQ(determinants[4].log_modulus, -HUGE_VAL);
        EXPECT_EQ(f.inertia()[4], (matrix_inertia{mesh.rows - 1, 0, 1}));
        EXPECT_EQ(f.inertia()[5], dense_inertia(systems[5]));

        auto definite = batch_of<T>(ctx, systems, {.kind = factorization_kind::cholesky});
        expect_solves(ctx, definite, systems, {0, 2, 4, 5, 8});
        EXPECT_THAT(definite.verdicts()[5].failure.value().what(), testing::HasSubstr("not positive definite"));

        systems.assign(9, mesh);
        f.update(values_of<T>(ctx, systems).cview());
        expect_solves(ctx, f, systems);
        EXPECT_TRUE(std::ranges::none_of(f.verdicts(), &system_verdict::apart));
    });
}

TEST_P(Batch, TakesHundredsOfSmallSystems) {
    std::vector<sparse> systems;
    for (int seed = 0; seed < 203; ++seed) systems.push_back(varied(banded(12, -1, 4, -2), seed));
    for (const int turn : {0, 1}) {
        auto f = batch_of<double>(context_for(turn), systems);
        expect_solves(context_for(turn), f, systems);
        EXPECT_TRUE(std::ranges::none_of(f.verdicts(), &system_verdict::apart));
    }
}

TEST_P(Batch, KeepsARightSideThatIsNotFiniteToItself) {
    auto f = batch_of<double>(ctx, std::vector(3, from_rows({{2, 0}, {0, 4}})));
    buffer<double> x(ctx, std::vector<double>{2, 4, NAN, 1, 4, 8});
    f.solve(x.cview(), x.view());
    EXPECT_THAT(x.to_host(), testing::ElementsAre(1, 1, testing::IsNan(), testing::_, 2, 2));
}

TEST_P(Batch, PlansAgainWhenTheSymmetryIsGone) {
    std::vector systems(4, grid(5, 4));
    auto f = batch_of<double>(ctx, systems);
    EXPECT_EQ(f.prediction().kind, factorization_kind::ldl);
    for (entry& e : systems[2].entries) e.value *= e.row > e.col ? 0.5 : 1;
    f.update(values_of<double>(ctx, systems).cview());
    expect_solves(ctx, f, systems);
    EXPECT_EQ(f.prediction().kind, factorization_kind::lu);
    EXPECT_FALSE(f.verdicts()[2].apart);
    EXPECT_THAT([&] { f.inertia(); }, fails_with(errc::invalid_argument, "Hermitian"));

    auto named = batch_of<double>(ctx, systems, {.kind = factorization_kind::ldl});
    expect_solves(ctx, named, systems, {2});
}

TEST_P(Batch, ReadsATriangleAndRefusesShapesThatDisagree) {
    using T = std::complex<double>;
    dice d(5);
    const sparse a = matrix_maker(d, true).regular(family::saddle_point, 30, 3);
    const std::vector systems{a, varied(a, 7), varied(a, 1)};
    std::vector<sparse> triangles = systems;
    for (sparse& each : triangles) std::erase_if(each.entries, [](const entry& e) { return e.row > e.col; });
    auto f = batch_of<T>(ctx, triangles, {.triangle = uplo::upper});
    expect_solves(ctx, f, systems);

    buffer<T> one(ctx, 30);
    EXPECT_THAT([&] { f.update(one); }, fails_with(errc::invalid_argument, "3 systems have"));
    EXPECT_THAT([&] { f.solve(one.cview(), one.view()); }, fails_with(errc::invalid_argument, "b has 30"));
    EXPECT_THAT([&] { batch_of<T>(ctx, systems, {.lu = {.max_bytes = f.prediction().bytes / 2}}); },
                fails_with(errc::out_of_memory, "bytes"));
    EXPECT_EQ(batch_of<T>(ctx, std::vector(2, sparse{0, 0})).slogdet()[1].sign, T{1});
}

}  // namespace
}  // namespace trivet::test
