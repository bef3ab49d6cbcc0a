#include "trivet/itsv.hpp"

#include <cmath>
#include <functional>
#include <utility>

#include "io/generate.hpp"
#include "io/read.hpp"
#include "support/backends.hpp"
#include "support/sparse.hpp"

#ifdef TRIVET_HAS_GPU
#include <cuda_runtime.h>
#endif

namespace trivet::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

TRIVET_SUITE(Itsv);

struct problem {
    sparse a;
    std::vector<wide> b = {}, guess = {};
    itsv_options options = {};
    uplo part = uplo::lower;
    diag diagonal = diag::stored;
    op operation = op::none;
    wide alpha = 1;
    int base = 0;
};

struct answer {
    itsv_result result;
    std::vector<wide> x;
};

template <class T>
buffer<T> vector_on(const context& ctx, const std::vector<wide>& v) {
    std::vector<T> narrowed(v.size());
    std::ranges::transform(v, narrowed.begin(), narrow<T>);
    return buffer(ctx, narrowed);
}

template <class T, class I>
answer solve(const context& ctx, const problem& p) {
    itsv_plan plan(ctx, upload<T, I>(ctx, p.a, p.base).cview(), p.part, p.diagonal, p.operation);
    auto x = vector_on<T>(ctx, p.guess);
    const itsv_result result = plan.solve(vector_on<T>(ctx, p.b).cview(), x.view(), p.options, narrow<T>(p.alpha));
    const std::vector<T> found = x.to_host();
    return {result, {found.begin(), found.end()}};
}

/// The library for one pair of types, so that the tests need not be templates.
struct solver {
    answer (*solve)(const context&, const problem&);
    wide (*round)(wide);
    double epsilon;
};

void for_each_solver(const std::function<void(const solver&)>& body) {
    for_each_scalar_and_index([&]<class T, class I>() {
        body({solve<T, I>, [](wide z) { return wide(narrow<T>(z)); }, epsilon<T>});
    });
}

/// The iteration by its definition, in the correction form, straight from the list of entries.
class oracle {
public:
    oracle(const problem& p, const solver& s) : diagonal_(p.a.rows, p.diagonal == diag::unit ? 1 : 0) {
        for (entry e : p.a.entries) {
            if (p.part == uplo::lower ? e.col > e.row : e.col < e.row) continue;
            if (p.operation != op::none) std::swap(e.row, e.col);
            e.value = s.round(p.operation == op::conjugate_transpose ? std::conj(e.value) : e.value);
            if (e.row != e.col) others_.push_back(e);
            if (e.row == e.col && p.diagonal == diag::stored) diagonal_[e.row] += e.value;
        }
        for (const wide b : p.b) right_.push_back(s.round(p.alpha) * s.round(b));
        for (const wide guess : p.guess) x.push_back(s.round(guess));
    }

    /// Returns the largest residual from before the update.
    double update() {
        std::vector<wide> r = right_;
        for (const entry& e : others_) r[e.row] -= e.value * x[e.col];
        double largest = 0;
        for (std::size_t i = 0; i < x.size(); ++i) {
            r[i] -= diagonal_[i] * x[i];
            x[i] += r[i] / diagonal_[i];
            largest = std::max(largest, std::norm(r[i]));
        }
        return std::sqrt(largest);
    }

    std::vector<wide> x;

private:
    std::vector<wide> diagonal_, right_;
    std::vector<entry> others_;
};

double distance(const std::vector<wide>& u, const std::vector<wide>& v) {
    double largest = u.size() == v.size() ? 0 : INFINITY;
    for (std::size_t i = 0; i < std::min(u.size(), v.size()); ++i)
        if (const double d = std::abs(u[i] - v[i]); d > largest || std::isnan(d)) largest = d;
    return largest;
}

/// Gives a pattern values, and a problem options, under which a sweep at least halves any error and every term is of
/// order 1. Rounding errors then stay within a few epsilon.
problem with_random_data(sparse a, dice& d) {
    problem p{.a = std::move(a),
              .part = d.one_in(2) ? uplo::lower : uplo::upper,
              .diagonal = d.one_in(3) ? diag::unit : diag::stored,
              .operation = static_cast<op>(d.between(0, 2)),
              .alpha = d.value(),
              .base = static_cast<int>(d.between(0, 1))};
    std::erase_if(p.a.entries, [](const entry& e) { return e.row == e.col; });
    std::vector<double> length(p.a.rows);
    const auto row_of = [&](const entry& e) { return p.operation == op::none ? e.row : e.col; };
    for (const entry& e : p.a.entries) ++length[row_of(e)];
    for (entry& e : p.a.entries) e.value = d.value() / (3 * length[row_of(e)]);
    for (std::int64_t i = 0; i < p.a.rows; ++i) {
        if (p.diagonal == diag::stored || d.one_in(2)) p.a.entries.push_back({i, i, 2.0 + d.value() / 2.0});
        if (d.one_in(20)) p.a.entries.push_back({i, i, d.value() / 2.0});
    }
    if (d.one_in(2)) d.shuffle(p.a.entries);
    p.b = d.vector<wide>(p.a.rows);
    p.guess = d.vector<wide>(p.a.rows);
    p.options = {.max_steps = d.between(1, 3), .free_sweeps = d.between(0, 1)};
    return p;
}

void expect_same_iterates_as_oracle(const context& ctx, const problem& p, const solver& s) {
    const answer got = s.solve(ctx, p);
    oracle expected(p, s);
    std::vector<double> history;
    for (std::int64_t k = 0; k < p.options.max_steps; ++k) {
        for (std::int64_t f = 0; f < p.options.free_sweeps; ++f) expected.update();
        history.push_back(expected.update());
    }
    EXPECT_EQ(got.result.stop, itsv_stop::limit);
    EXPECT_EQ(got.result.steps, p.options.max_steps);
    EXPECT_THAT(got.result.history, Pointwise(DoubleNear(32 * s.epsilon), history));
    EXPECT_LE(distance(got.x, expected.x), 32 * s.epsilon);
}

/// Rows of up to `usual` entries within `reach` of the diagonal, and a few rows and columns of up to `longest`.
sparse ragged(dice& d, std::int64_t n, std::int64_t usual, std::int64_t reach, std::int64_t longest) {
    sparse a{n, n};
    for (std::int64_t i = 0; i < n; ++i)
        for (std::int64_t k = d.between(0, usual); k > 0; --k)
            a.entries.push_back({i, d.between(std::max<std::int64_t>(0, i - reach), std::min(n - 1, i + reach)), 0});
    for (int line = 0; line < 6; ++line)
        for (std::int64_t i = d.between(0, n - 1), k = d.between(0, longest); k > 0; --k)
            a.entries.push_back(line % 2 ? entry{i, d.between(0, n - 1), 0} : entry{d.between(0, n - 1), i, 0});
    return a;
}

const sparse four_rows{
    4, 4, {{0, 0, 1}, {1, 0, 2}, {1, 1, 3}, {2, 0, 4}, {2, 1, 5}, {2, 2, 6}, {3, 0, 7}, {3, 2, 8}, {3, 3, 9}}};

/// x_i = b_i + x_(i-1) / 2, whose residual halves in each sweep.
problem halving_chain(std::int64_t n) {
    problem p{.a = {n, n}, .b = std::vector<wide>(n, 1), .guess = std::vector<wide>(n), .diagonal = diag::unit};
    for (std::int64_t i = 1; i < n; ++i) p.a.entries.push_back({i, i - 1, -0.5});
    return p;
}

TEST_P(Itsv, SolvesAWorkedCase) {
    for_each_solver([&](const solver& s) {
        const answer got = s.solve(ctx, {four_rows, {1, 2, 3, 4}, {0, 0, 0, 0}, {.tolerance = 1e-4}});
        EXPECT_TRUE(got.result.converged());
        EXPECT_EQ(got.result.steps, 4);
        EXPECT_THAT(got.result.history, Pointwise(DoubleNear(16 * s.epsilon), {4.0, 11.0, 88.0 / 9, 40.0 / 9, 0.0}));
        EXPECT_LE(distance(got.x, {1, 0, -1.0 / 6, -5.0 / 27}), 2 * s.epsilon);
    });
}

TEST_P(Itsv, MatchesTheDefinitionOnRandomStructures) {
    dice d(1);
    for_each_solver([&](const solver& s) {
        for (int trial = 0; trial < (quick() ? 4 : 40); ++trial) {
            SCOPED_TRACE(trial);
            const std::int64_t n = d.between(1, d.one_in(2) ? 70 : 400), usual = d.one_in(4) ? 300 : 12;
            const sparse a = ragged(d, n, usual, d.between(1, n), d.one_in(2) ? 3000 : 100);
            expect_same_iterates_as_oracle(ctx, with_random_data(a, d), s);
        }
    });
}

TEST_P(Itsv, MatchesTheDefinitionOnStencilsWithFlaws) {
    dice d(5);
    for_each_solver([&](const solver& s) {
        for (int trial = 0; trial < (quick() ? 3 : 20); ++trial) {
            SCOPED_TRACE(trial);
            const std::int64_t n = d.between(8, 300);
            sparse a{n, n};
            for (int arm = 0; arm < trial + 2; ++arm)
                for (std::int64_t i = 0, offset = d.between(-n / 4, n / 4); i < n; ++i)
                    if (const auto j = i + offset + d.one_in(300); j >= 0 && j < n && !d.one_in(300))
                        a.entries.push_back({i, j, 0});
            expect_same_iterates_as_oracle(ctx, with_random_data(a, d), s);
        }
    });
}

TEST_P(Itsv, ReachesColumnsAtAnyDistance) {
    dice d(2);
    constexpr std::int64_t n = 66'000;
    // The farthest entries lie just inside 16 bits, just outside in a short row, and outside in a long row alone.
    for (const auto& [far, copies] : {std::pair(65'535, 1), std::pair(65'536, 1), std::pair(65'900, 700)}) {
        sparse a = ragged(d, n, 2, 1000, 0);
        for (int k = 0; k < copies; ++k) a.entries.insert(a.entries.end(), {{far + 7, 7, 0}, {7, far + 7, 0}});
        const problem p = with_random_data(a, d);
        int pair = 0;
        for_each_solver([&](const solver& s) {
            if (pair++ % (quick() ? 8 : 3) == 0) expect_same_iterates_as_oracle(ctx, p, s);
        });
    }
}

// Only in a large matrix does a GPU's lane take a row of dozens of entries.
TEST_P(Itsv, MatchesTheDefinitionOnPatchesOfALargeMatrix) {
    dice d(6);
    const std::int64_t n = quick() ? 7001 : 250'001;
    sparse a{n, n};
    for (int patch = 0; patch < 24; ++patch) {
        const std::int64_t first = d.between(0, n - 70), reach = patch % 2 ? n : 2000, one_in = 1 + patch % 3 * 3;
        for (std::int64_t i = first; i < first + 70; ++i)
            for (std::int64_t k = d.one_in(one_in) ? d.between(patch * 4, 110) : d.between(0, 3); k > 0; --k) {
                const std::int64_t j = d.between(std::max<std::int64_t>(0, i - reach), i);
                a.entries.insert(a.entries.end(),
                                 {{i, j, 0}, {j, i, 0}, {n - 1 - i, n - 1 - j, 0}, {n - 1 - j, n - 1 - i, 0}});
            }
    }
    int pair = 0;
    for_each_solver([&](const solver& s) {
        if (pair++ % 2 == 0) expect_same_iterates_as_oracle(ctx, with_random_data(a, d), s);
    });
}

// Past the caches, where a pass over the matrix makes several sweeps. They must be those that come one at a time.
TEST_P(Itsv, SweepsInOnePassAreTheSameAsInMany) {
    dice d(7);
    const std::int64_t n = ctx.is_gpu() && quick() ? 3001 : 200'003;
    const context on = ctx.is_gpu() ? ctx : context::cpu(3);
    for (int round = 0; round < (quick() ? 2 : 6); ++round) {
        sparse pattern{n, n};
        for (std::int64_t i = 1; i < n; ++i)
            for (const std::int64_t back : {std::int64_t{1}, std::int64_t{300}, d.between(2, 40'000)})
                if (back <= i && !d.one_in(50))
                    pattern.entries.insert(pattern.entries.end(), {{i, i - back, 0}, {i - back, i, 0}});
        problem p = with_random_data(pattern, d);
        p.options = {std::pow(0.1, 2 + 2 * round), 100, round % 3};
        itsv_plan plan(on, upload<double, std::int32_t>(on, p.a, p.base).cview(), p.part, p.diagonal, p.operation);
        const auto b = vector_on<double>(on, p.b);
        auto x = vector_on<double>(on, p.guess), y = vector_on<double>(on, p.guess);
        const itsv_result result = plan.solve(b.cview(), x.view(), p.options);
        ASSERT_TRUE(result.converged());
        for (const double residual : result.history) {
            plan.sweep(b.cview(), y.view(), p.options.free_sweeps);
            if (residual == result.history.back()) break;
            EXPECT_THAT(plan.solve(b.cview(), y.view(), {.max_steps = 1}).history, ElementsAre(residual));
        }
        EXPECT_TRUE(x.to_host() == y.to_host()) << "round " << round;
    }
}

TEST_P(Itsv, ReturnsTheIterateThatPassed) {
    problem p = halving_chain(300);
    for (const int free_sweeps : {0, 1, 2})
        for (const int steps : {0, 1, 2, 7, 8, 9, 16}) {
            const int updates = (steps + 1) * free_sweeps + steps;
            p.options = {std::ldexp(1, -updates), 100, free_sweeps};
            const answer got = solve<double, std::int32_t>(ctx, p);
            EXPECT_TRUE(got.result.converged());
            EXPECT_EQ(got.result.steps, steps);
            EXPECT_EQ(std::ssize(got.result.history), steps + 1);
            EXPECT_EQ(got.x.back(), 2 - std::ldexp(2, -updates)) << steps << " steps, " << free_sweeps << " free";
        }
}

TEST_P(Itsv, StopsAtTheLimit) {
    problem p = halving_chain(40);
    for (const std::int64_t limit : {0, 5, 150}) {
        p.options = {limit == 5 ? std::optional(1.0 / 32) : std::nullopt, limit};
        const answer got = solve<double, std::int32_t>(ctx, p);
        EXPECT_EQ(got.result.stop, itsv_stop::limit);
        EXPECT_EQ(got.result.steps, limit);
        EXPECT_EQ(std::ssize(got.result.history), limit);
        EXPECT_EQ(got.x.back(), 2 - std::ldexp(2, -std::min<int>(limit, 40)));
    }
}

TEST_P(Itsv, TakesEmptyRowsAndEmptyMatrices) {
    for_each_solver([&](const solver& s) {
        problem p{{3, 3, {{1, 0, 2}, {2, 1, 3}}}, {1, 4, 9}, {0, 0, 0}, {.tolerance = 0}, uplo::lower, diag::unit};
        EXPECT_THAT(s.solve(ctx, p).x, ElementsAre(1.0, 2.0, 3.0));
        p.a.entries.clear();
        EXPECT_EQ(s.solve(ctx, p).x, p.b);
        EXPECT_TRUE(s.solve(ctx, {.a = {}, .options = {.tolerance = 0}}).result.converged());
    });
}

TEST_P(Itsv, LeavesASolvedSystemAlone) {
    for_each_solver([&](const solver& s) {
        const sparse a{2, 2, {{0, 0, 2}, {1, 1, 4}}};
        const answer got = s.solve(ctx, {a, {2, 8}, {1, 2}, {.tolerance = 0}});
        EXPECT_THAT(got.result.history, ElementsAre(0));
        EXPECT_THAT(got.x, ElementsAre(1.0, 2.0));
        EXPECT_THAT(s.solve(ctx, {a, {0, 0}, {1, 2}, {.tolerance = 0}}).x, ElementsAre(0.0, 0.0));
    });
}

TEST_P(Itsv, ReportsTheFirstZeroPivot) {
    for (const bool stored : {true, false}) {
        problem p{{3, 3, {{0, 0, 2}, {1, 0, 1}, {2, 1, 1}, {2, 2, 4}, {2, 2, -4}}}, {1, 1, 1}, {5, 6, 7}};
        if (stored) p.a.entries.push_back({1, 1, 0});
        for_each_solver([&](const solver& s) {
            EXPECT_THAT([&] { s.solve(ctx, p); },
                        fails_with(errc::zero_pivot, stored ? "row 1 has a zero" : "row 1 has no diagonal"));
        });
        itsv_plan plan(ctx, upload<float, std::int32_t>(ctx, p.a).cview(), uplo::lower);
        buffer b(ctx, std::vector<float>{1, 1, 1}), x(ctx, std::vector<float>{5, 6, 7});
        EXPECT_THROW(plan.solve(b.cview(), x.view(), {}), error);
        EXPECT_THAT(x.to_host(), ElementsAre(5, 6, 7));
        plan.sweep(b.cview(), x.view(), 1);
        EXPECT_THAT(x.to_host(), ElementsAre(0.5, -INFINITY, -INFINITY));
        EXPECT_EQ(plan.missing_diagonal(), stored ? std::nullopt : std::optional<std::int64_t>(1));
    }
}

TEST_P(Itsv, NeverPassesANaN) {
    for_each_solver([&](const solver& s) {
        problem p = halving_chain(100);
        p.options = {INFINITY, 3};
        p.b[70] = -NAN;
        const answer got = s.solve(ctx, p);
        EXPECT_EQ(got.result.stop, itsv_stop::limit);
        EXPECT_THAT(got.result.history, ElementsAre(testing::IsNan(), testing::IsNan(), testing::IsNan()));
        for (int i = 0; i < 100; ++i) EXPECT_EQ(std::isnan(got.x[i].real()), i >= 70 && i < 73) << i;

        const answer forgetful =
            s.solve(ctx, {four_rows, {1, 2, 3, 4}, std::vector<wide>(4, NAN), {.tolerance = 1e-4}});
        EXPECT_TRUE(forgetful.result.converged());
    });
}

TEST_P(Itsv, ShowsDivergence) {
    problem p = halving_chain(200);
    for (entry& e : p.a.entries) e.value = -30;
    p.options = {1e-8, 50};
    const itsv_result result = solve<double, std::int32_t>(ctx, p).result;
    EXPECT_FALSE(result.converged());
    EXPECT_GT(result.history.back(), 1e70);
}

TEST_P(Itsv, TakesNewValuesAndClones) {
    const auto a = upload<wide, std::int32_t>(ctx, {2, 2, {{0, 0, 2}, {0, 1, 1}, {1, 1, 4}}});
    itsv_plan plan(ctx, a.cview(), uplo::upper, diag::stored, op::transpose);
    const auto b = vector_on<wide>(ctx, {2, 9});
    const auto solution = [&](itsv_plan<wide>& with) {
        auto x = vector_on<wide>(ctx, {0, 0});
        with.solve(b.cview(), x.view(), {.tolerance = 0});
        return x.to_host();
    };
    itsv_plan<wide> copy = plan.clone(ctx);
    plan.update(vector_on<wide>(ctx, {4, 2, 0}).cview());
    EXPECT_EQ(plan.zero_pivot(), 1);
    const auto spaced = vector_on<wide>(ctx, {{0, 8}, NAN, {0, 2}, NAN, {0, 4}});
    plan.update({spaced.data() + 4, 3, -2}, op::conjugate_transpose);
    EXPECT_THAT(solution(plan), ElementsAre(wide(0, 0.5), wide(0, 1)));
    EXPECT_THAT(solution(copy), ElementsAre(1.0, 2.0));
}

TEST_P(Itsv, SweepsStridedVectorsWithAFactorInMemory) {
    itsv_plan plan(ctx, upload<double, std::int64_t>(ctx, halving_chain(3).a).cview(), uplo::lower, diag::unit);
    const auto b = vector_on<double>(ctx, {4, NAN, 8, NAN, 16}), alpha = vector_on<double>(ctx, {2});
    for (const auto& [count, last] : {std::pair(0, 0.0), std::pair(1, 32.0), std::pair(2, 40.0), std::pair(3, 42.0)}) {
        auto x = vector_on<double>(ctx, {0, 7, 0, 7, 0});
        plan.sweep({b.data(), 3, 2}, {x.data() + 4, 3, -2}, count, multiplier<double>::at(alpha.data()));
        EXPECT_THAT(x.to_host(), ElementsAre(last, 7, testing::_, 7, count > 0 ? 8 : 0));
    }
}

#if defined(TRIVET_HAS_GPU) && !defined(TRIVET_SIMULATOR)
TEST_P(Itsv, ReplaysFromAGraph) {
    if (!ctx.is_gpu()) GTEST_SKIP() << "graphs are CUDA's";
    ctx.set_stream(cudaStreamPerThread);
    auto a = upload<double, std::int32_t>(ctx, halving_chain(3).a);
    itsv_plan plan(ctx, a.cview(), uplo::lower, diag::unit);
    auto b = vector_on<double>(ctx, {1, 1, 1}), x = vector_on<double>(ctx, {0, 0, 0});
    cudaGraph_t recorded = nullptr;
    cudaGraphExec_t graph = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(ctx.stream(), cudaStreamCaptureModeGlobal), cudaSuccess);
    plan.update(a.values.cview());
    plan.sweep(b.cview(), x.view(), 3);
    ASSERT_EQ(cudaStreamEndCapture(ctx.stream(), &recorded), cudaSuccess);
    ASSERT_EQ(cudaGraphInstantiate(&graph, recorded), cudaSuccess);
    for (const double v : {2.0, 3.0}) {
        const double values[] = {-v, -v};
        ctx.copy(a.values.data(), values, sizeof values);
        EXPECT_EQ(cudaGraphLaunch(graph, ctx.stream()), cudaSuccess);
        EXPECT_THAT(x.to_host(), ElementsAre(1, 1 + v, 1 + v + v * v));
    }
    cudaGraphExecDestroy(graph);
    cudaGraphDestroy(recorded);
}
#endif

TEST_P(Itsv, GivesTheSameBitsOnEveryRun) {
    dice d(3);
    const problem p = with_random_data(ragged(d, 5000, 20, 5000, 20'000), d);
    const answer first = solve<float, std::int32_t>(ctx, p);
    for (const int threads : {1, 3, 7}) {
        const answer again = solve<float, std::int32_t>(ctx.is_gpu() ? ctx : context::cpu(threads), p);
        EXPECT_TRUE(again.x == first.x);
        EXPECT_EQ(again.result.history, first.result.history);
    }
}

TEST_P(Itsv, NamesBadArguments) {
    const auto a = upload<double, std::int32_t>(ctx, four_rows), wide_a = upload<double, std::int32_t>(ctx, {2, 3});
    itsv_plan plan(ctx, a.cview(), uplo::lower);
    buffer<double> b(ctx, 4), x(ctx, 4), three(ctx, 3);
    const auto expect_error = [](const std::function<void()>& call, const char* words) {
        EXPECT_THAT(call, fails_with(errc::invalid_argument, words));
    };
    expect_error([&] { itsv_plan(ctx, wide_a.cview(), uplo::lower); }, "square matrix");
    expect_error([&] { plan.solve(three.cview(), x.view(), {}); }, "b has 3 entries");
    expect_error([&] { plan.solve(x.cview(), x.view(), {}); }, "x is b");
    expect_error([&] { plan.solve(b.cview(), x.view(), {.free_sweeps = -1}); }, "negative");
    expect_error([&] { plan.sweep(b.cview(), x.view(), -1); }, "negative");
    expect_error([&] { plan.update(three.cview()); }, "values has 3 entries");
    expect_error([&] { plan.update(a.values.cview(), op::transpose); }, "another plan");
}

TEST_P(Itsv, SolvesTheRealMatrices) {
    TRIVET_NEED_DATA();
    dice d(4);
    int solved = 0;
    for (const auto& file : std::filesystem::directory_iterator(data_folder() / "sparse")) {
        if (file.path().extension() == ".tsv" || (quick() && file.file_size() > 40'000)) continue;
        SCOPED_TRACE(file.path().filename());
        io::host_csr a = io::read_sparse(file);
        if (a.rows != a.cols) continue;
        a = io::with_dominant_diagonal(a);
        problem p{{a.rows, a.rows}, d.vector<wide>(a.rows), std::vector<wide>(a.rows), {1e-7, 5000}};
        p.part = a.rows % 2 ? uplo::upper : uplo::lower;
        p.operation = static_cast<op>(a.nnz() % 3);
        for (std::int64_t i = 0; i < a.rows; ++i)
            for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
                p.a.entries.push_back({i, a.indices[k], a.value(k)});
        const solver s{a.is_complex ? solve<wide, std::int32_t> : solve<double, std::int32_t>,
                       a.is_complex ? narrow<wide> : +[](wide z) { return wide(z.real()); }, epsilon<double>};
        const answer got = s.solve(ctx, p);
        ASSERT_TRUE(got.result.converged());
        p.guess = got.x;
        EXPECT_NEAR(oracle(p, s).update(), got.result.history.back(), 1e-9);
        ++solved;
    }
    EXPECT_GT(solved, 0);
}

}  // namespace
}  // namespace trivet::test
