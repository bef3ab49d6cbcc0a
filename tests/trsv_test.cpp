#include "trivet/trsv.hpp"

#include <bit>
#include <cstring>
#include <thread>

#include "io/generate.hpp"
#include "io/read.hpp"
#include "support/backends.hpp"
#include "support/triangles.hpp"

#ifdef TRIVET_HAS_GPU
#include <cuda_runtime.h>
#endif

namespace trivet::test {
namespace {

using std::int64_t;
using testing::ElementsAre;
using vector = std::vector<wide>;

TRIVET_SUITE(Trsv);

/// How the right-hand sides and the solutions lie in memory.
struct placement {
    enum { once, single, many } call = single;
    int64_t columns = 1;
    int64_t b_row = 1, b_column = 0, x_row = 1, x_column = 0;  ///< strides
    bool in_place = false, alpha_by_address = false;
};

/// A plan of any scalar and index type, on arrays of `wide`.
class solver {
public:
    virtual ~solver() = default;
    virtual void analyse(const context& ctx, const triangular_system& s) = 0;
    virtual void update(const context& ctx, const triangular_system& s) = 0;
    /// The system starts at `b_first` in `b` and at `x_first` in `x`.
    virtual vector solve(const context& ctx, const triangular_system& s, const placement& p, const vector& b,
                         int64_t b_first, const vector& x, int64_t x_first, wide alpha) = 0;
    bool complex = false;
    double eps = 0;
    int64_t levels = 0;
};

template <class T>
buffer<T> put(const context& ctx, const vector& v) {
    std::vector<T> host(v.size());
    std::ranges::transform(v, host.begin(), narrow<T>);
    return buffer(ctx, host);
}

template <class T>
matrix_view<T> block(T* first, int64_t rows, int64_t columns, int64_t row_stride, int64_t column_stride) {
    if (row_stride == 1) return {first, rows, columns, column_stride, layout::column_major};
    return {first, rows, columns, row_stride, layout::row_major};
}

template <class T, class I>
class typed_solver final : public solver {
public:
    typed_solver() { complex = !real_scalar<T>, eps = epsilon<T>; }

    void analyse(const context& ctx, const triangular_system& s) override {
        const auto a = upload<T, I>(ctx, s.a, s.base);
        plan_ = trsv_plan<T, I>(ctx, a.cview(), s.part, s.diagonal, s.operation);
        levels = plan_->levels();
    }
    void update(const context& ctx, const triangular_system& s) override {
        plan_ = plan_->clone(ctx);
        plan_->update(upload<T, I>(ctx, s.a).values.cview(), s.operation);
    }
    vector solve(const context& ctx, const triangular_system& s, const placement& p, const vector& b, int64_t b_first,
                 const vector& x, int64_t x_first, wide alpha) override {
        buffer<T> given = put<T>(ctx, b), result = put<T>(ctx, x), scale = put<T>(ctx, {alpha});
        const T* from = (p.in_place ? result : given).data() + b_first;
        T* to = result.data() + x_first;
        const int64_t n = s.a.rows;
        const multiplier<T> f = p.alpha_by_address ? multiplier<T>::at(scale.data()) : narrow<T>(alpha);
        if (p.call == placement::once)
            trsv(ctx, upload<T, I>(ctx, s.a, s.base).cview(), s.part, s.diagonal, s.operation, {from, n, p.b_row},
                 {to, n, p.x_row}, f);
        else if (p.call == placement::single)
            plan_->solve(vector_view(from, n, p.b_row), vector_view(to, n, p.x_row), f);
        else
            plan_->solve(block(from, n, p.columns, p.b_row, p.b_column), block(to, n, p.columns, p.x_row, p.x_column),
                         f);
        const std::vector<T> host = result.to_host();
        return {host.begin(), host.end()};
    }

private:
    std::optional<trsv_plan<T, I>> plan_;
};

std::vector<std::unique_ptr<solver>> all_solvers() {
    std::vector<std::unique_ptr<solver>> all;
    for_each_scalar_and_index([&]<class T, class I>() { all.push_back(std::make_unique<typed_solver<T, I>>()); });
    return all;
}

placement random_placement(decltype(placement::call) call, int64_t n, dice& d) {
    placement p{.call = call, .in_place = d.one_in(3), .alpha_by_address = d.one_in(2)};
    if (call == placement::many) p.columns = d.between(1, quick() ? 5 : 11);
    const auto strides = [&]() -> std::pair<int64_t, int64_t> {
        if (call != placement::many) return {std::array{1, 1, -1, 3}[d.between(0, 3)], 0};
        if (d.one_in(2)) return {1, n + d.between(0, 2)};
        return {std::max<int64_t>(p.columns + d.between(0, 2), 2), 1};
    };
    std::tie(p.b_row, p.b_column) = strides();
    std::tie(p.x_row, p.x_column) = p.in_place ? std::pair(p.b_row, p.b_column) : strides();
    return p;
}

wide not_finite(dice& d) { return d.one_in(2) ? std::nan("") : d.one_in(2) ? HUGE_VAL : -HUGE_VAL; }

/// Solves twice, with junk around and between the unknowns, and says what is wrong.
std::string fault_in_solve(const context& ctx, solver& with, const triangular_system& s, const placement& p, dice& d,
                           bool poison = false) {
    const int64_t n = s.a.rows;
    const auto first = [&](int64_t row_stride) { return 2 + (row_stride < 0 ? n : 0); };
    const auto junk = [&](int64_t row_stride, int64_t column_stride) {
        vector v(4 + n * std::abs(row_stride) + p.columns * column_stride);
        for (wide& z : v) z = exact_value(d, with.complex);
        return v;
    };
    vector b = junk(p.b_row, p.b_column);
    if (poison) b[d.between(0, std::ssize(b) - 1)] = not_finite(d);
    const vector before = p.in_place ? b : junk(p.x_row, p.x_column);
    const wide alpha = d.one_in(2) ? 1.0 : 2.0 + exact_value(d, with.complex);
    const auto solve = [&] { return with.solve(ctx, s, p, b, first(p.b_row), before, first(p.x_row), alpha); };
    const auto same_bits = [](const vector& u, const vector& v) {
        return std::memcmp(u.data(), v.data(), u.size() * sizeof(wide)) == 0;
    };
    vector x = solve();
    if (!same_bits(x, solve())) return "a second solve gave other bits";

    const std::vector<entry> applied = s.applied();
    for (int64_t c = 0; c < p.columns; ++c) {
        vector given(n), found(n);
        for (int64_t i = 0; i < n; ++i) {
            const int64_t place = first(p.x_row) + i * p.x_row + c * p.x_column;
            given[i] = b[first(p.b_row) + i * p.b_row + c * p.b_column];
            found[i] = std::exchange(x[place], before[place]);
        }
        if (std::string fault = substitution_fault(applied, given, found, alpha, with.eps); !fault.empty())
            return fault + " in column " + std::to_string(c) + " of call " + std::to_string(p.call);
    }
    return same_bits(x, before) ? "" : "memory outside x was written";
}

int64_t longest_chain(const triangular_system& s) {
    std::vector<entry> entries = s.applied();
    const int sign = (s.part == uplo::lower) == (s.operation == op::none) ? 1 : -1;
    std::ranges::sort(entries, {}, [&](const entry& e) { return sign * e.row; });
    std::vector<int64_t> chain(s.a.rows, 1);
    for (const entry& e : entries)
        if (e.row != e.col) chain[e.row] = std::max(chain[e.row], chain[e.col] + 1);
    return std::ranges::max(chain);
}

/// Every way to solve `s`, before and after new values.
std::string fault_in_life(const context& ctx, solver& with, triangular_system s, dice& d, bool poison = false) {
    with.analyse(ctx, s);
    if (with.levels != longest_chain(s)) return "counts " + std::to_string(with.levels) + " levels";
    for (const auto call : {placement::once, placement::single, placement::many}) {
        std::string fault = fault_in_solve(ctx, with, s, random_placement(call, s.a.rows, d), d, poison);
        if (!fault.empty()) return fault;
    }
    fill_values(s.a, d, with.complex);
    if (poison && !s.a.entries.empty())
        if (entry& e = s.a.entries[d.between(0, std::ssize(s.a.entries) - 1)]; e.row != e.col) e.value = not_finite(d);
    if (s.operation != op::none) s.operation = d.one_in(2) ? op::transpose : op::conjugate_transpose;
    with.update(ctx, s);
    const std::string fault = fault_in_solve(ctx, with, s, random_placement(placement::single, s.a.rows, d), d);
    return fault.empty() ? fault : fault + " after new values";
}

/// A context like `ctx` that is independent of it.
class second_context {
public:
    explicit second_context(const context& like, int threads = 0) : ctx(context::cpu(threads)) {
        if (!like.is_gpu()) return;
#if defined(TRIVET_HAS_GPU) && !defined(TRIVET_SIMULATOR)
        EXPECT_EQ(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), cudaSuccess);
#endif
        ctx = context::gpu(stream_);
    }
#if defined(TRIVET_HAS_GPU) && !defined(TRIVET_SIMULATOR)
    ~second_context() {
        if (stream_) cudaStreamDestroy(stream_);
    }
#endif
    context ctx;

private:
    CUstream_st* stream_ = nullptr;
};

TEST_P(Trsv, EveryOptionInEveryType) {
    dice d(1);
    for (const auto& with : all_solvers())
        for (int options = 0; options < 12; ++options) {
            triangular_system s{lower_pattern(shape::scattered, 40, d), static_cast<uplo>(options % 2),
                                static_cast<diag>(options / 2 % 2), static_cast<op>(options / 4), d.one_in(2)};
            for (const entry& e : lower_pattern(shape::band, 40, d).entries) s.a.entries.push_back({e.col, e.row, 0});
            for (int64_t i = 0; i < 40; ++i) s.a.entries.push_back({i, i, 0});
            fill_values(s.a, d, with->complex);
            EXPECT_EQ(fault_in_life(ctx, *with, s, d), "") << "options " << options << ", eps " << with->eps;
        }
}

// Each thread has plans on a stream of its own, so they also run against one another.
TEST_P(Trsv, RandomStructuresWithNanAndInf) {
    const bool many = std::getenv("TRIVET_TEST_HUGE") && ctx.is_gpu();
    const int cases = many ? 10000 : quick() ? 40 : 240, threads = many ? 12 : 2;
    std::vector<std::jthread> workers(threads);
    for (int t = 0; t < threads; ++t)
        workers[t] = std::jthread([=, this] {
            const second_context own(ctx, 3);
            const auto solvers = all_solvers();
            for (int seed = t; seed < cases; seed += threads) {
                dice d(seed);
                solver& with = *solvers[d.between(0, 7) % solvers.size()];
                const int64_t n = d.between(1, int64_t{4} << d.between(0, quick() ? 7 : 10));
                const auto s = random_system(static_cast<shape>(seed / threads % shape_count), n, d, with.complex);
                ASSERT_EQ(fault_in_life(own.ctx, with, s, d, d.one_in(2)), "") << "seed " << seed;
            }
        });
}

// Past one ring of shared memory, one tile and one layer of pieces; on a CPU, with more threads than cores.
TEST_P(Trsv, LargeStructures) {
    const second_context own(ctx, 4 * static_cast<int>(std::thread::hardware_concurrency()));
    const auto solvers = all_solvers();
    for (int kind = 0; kind < shape_count; ++kind) {
        if (quick() && kind != static_cast<int>(shape::arrow) && kind != static_cast<int>(shape::mesh)) continue;
        dice d(kind);
        solver& with = *solvers[(kind + 2) % solvers.size()];
        const int64_t n = quick() || kind == static_cast<int>(shape::band) ? 18000 : 50000;
        EXPECT_EQ(fault_in_life(own.ctx, with, random_system(static_cast<shape>(kind), n, d, with.complex), d), "")
            << "shape " << kind;
    }
}

// Three levels that each fill a GPU, with hubs and a short chain at the end.
TEST_P(Trsv, ManyColumnsOnWideLevels) {
    const auto solvers = all_solvers();
    const int64_t width = quick() ? 40'000 : 90'000, n = 3 * width;
    for (int round = 0; round < (quick() ? 1 : 4); ++round) {
        dice d(round);
        solver& with = *solvers[(3 * round + 2) % solvers.size()];
        triangular_system s{{n, n}};
        for (int64_t i = 0; i < n; ++i) {
            const int64_t earlier = i / width * width, length = i % 20'011 == 0 ? 700 : d.between(0, 3 + 3 * round);
            for (int64_t k = 0; k < length && earlier > 0; ++k)
                s.a.entries.push_back({i, d.between(0, earlier - 1), 0});
            if (i >= n - 2) s.a.entries.push_back({i, i - 1, 0});
            s.a.entries.push_back({i, i, 0});
        }
        fill_values(s.a, d, with.complex);
        with.analyse(ctx, s);
        const int64_t columns = std::array{5, 12, 35, 8}[round];
        const placement p = std::array<placement, 4>{{{placement::many, columns, 1, n, 1, n, true},
                                                      {placement::many, columns, 13, 1, 1, n + 1},
                                                      {placement::many, columns, 1, n, 36, 1},
                                                      {placement::many, columns, 8, 1, 8, 1, true}}}[round];
        EXPECT_EQ(fault_in_solve(ctx, with, s, p, d, true), "") << "round " << round;
    }
}

// Seven-point boxes, whose tiles outlast a GPU's ring and write x in another order than they solve it.
TEST_P(Trsv, BoxesWithManyColumns) {
    const auto solvers = all_solvers();
    for (int round = 0; round < (quick() ? 2 : 8); ++round) {
        dice d(round);
        solver& with = *solvers[(round + round / 4) % solvers.size()];
        const int64_t side = ctx.is_gpu() && !quick() ? 76 : 27, line = side + round, plane = line * side,
                      n = plane * side;
        const bool upper = round % 3 == 1;
        triangular_system s{{n, n}, upper ? uplo::upper : uplo::lower};
        for (int64_t i = 0; i < n; ++i) {
            for (const auto& [back, period] : {std::pair<int64_t, int64_t>{1, line}, {line, plane}, {plane, n}})
                if (i % period >= back) s.a.entries.push_back({upper ? i - back : i, upper ? i : i - back, 0});
            s.a.entries.push_back({i, i, 0});
        }
        fill_values(s.a, d, with.complex);
        with.analyse(ctx, s);
        const placement p = std::array<placement, 4>{{{placement::many, 9, 1, n, 1, n, true},
                                                      {placement::many, 8, 8, 1, 12, 1},
                                                      {placement::many, 6, 7, 1, 1, n + 1},
                                                      {placement::many, 4, 1, n + 2, 1, n}}}[round % 4];
        EXPECT_EQ(fault_in_solve(ctx, with, s, p, d), "") << "round " << round;
        EXPECT_EQ(fault_in_solve(ctx, with, s, {.b_row = -1, .x_row = -1}, d), "") << "round " << round;
    }
}

// CPU threads take a plane each. Some rows look further ahead in the plane before than their neighbours do.
TEST_P(Trsv, PlanesOfUnevenReach) {
    for (int round = 0; round < (quick() ? 1 : 4); ++round) {
        dice d(round);
        const second_context own(ctx, 2 + round);
        const auto solvers = all_solvers();
        solver& with = *solvers[round % solvers.size()];
        const int64_t line = d.between(40, 60), plane = line * (70 + 30 * round), n = plane * 4 * (2 + round);
        triangular_system s{{n, n}};
        for (int64_t i = 0; i < n; ++i) {
            const int64_t ahead = d.one_in(50) ? d.between(0, std::min(5 * line, plane - 1 - i % plane)) : 0;
            if (i >= plane) s.a.entries.push_back({i, i - plane + ahead, 0});
            if (i % plane >= line) s.a.entries.push_back({i, i - line, 0});
            if (i % line > 0 && !d.one_in(100)) s.a.entries.push_back({i, i - 1, 0});
            s.a.entries.push_back({i, i, 0});
        }
        fill_values(s.a, d, with.complex);
        EXPECT_EQ(fault_in_life(own.ctx, with, s, d), "") << "round " << round;
    }
}

// More rows than a GPU holds threads, so that the kernel with no schedule takes whole grid lines.
TEST_P(Trsv, MeshesOfManyLines) {
    const auto solvers = all_solvers();
    for (const shape kind : {shape::mesh, shape::full_mesh}) {
        if (quick() && kind == shape::full_mesh) continue;
        dice d(static_cast<int>(kind));
        solver& with = *solvers[(kind == shape::mesh ? 6 : 1) % solvers.size()];
        triangular_system s{lower_pattern(kind, ctx.is_gpu() ? 560000 : 20000, d)};
        for (int64_t i = 0; i < s.a.rows; ++i) s.a.entries.push_back({i, i, 0});
        fill_values(s.a, d, with.complex);
        with.analyse(ctx, s);
        EXPECT_EQ(with.levels, longest_chain(s));
        EXPECT_EQ(fault_in_solve(ctx, with, s, {.call = placement::once, .in_place = true}, d, true), "");
    }
}

TEST_P(Trsv, RealMatrices) {
    TRIVET_NEED_DATA();
    dice d(2);
    int solved = 0;
    typed_solver<double, int> real;
    typed_solver<std::complex<double>, int> complex;
    for (const auto& file : std::filesystem::directory_iterator(data_folder() / "sparse")) {
        if (file.path().extension() == ".tsv" || (quick() && file.file_size() > 40000)) continue;
        const io::host_csr a = io::read_sparse(file.path());
        if (a.rows != a.cols) continue;
        triangular_system s{download(io::upload<wide>(context::cpu(), io::with_dominant_diagonal(a)))};
        solver& with = a.is_complex ? static_cast<solver&>(complex) : real;
        for (const op operation : {op::none, op::conjugate_transpose}) {
            s.operation = operation;
            with.analyse(ctx, s);
            EXPECT_EQ(fault_in_solve(ctx, with, s, {}, d), "") << file.path();
        }
        s.part = uplo::upper;
        EXPECT_EQ(fault_in_solve(ctx, with, s, {placement::once}, d), "") << file.path();
        ++solved;
    }
    EXPECT_GE(solved, quick() ? 3 : 31);
}

template <class T>
std::vector<T> solution(trsv_plan<T>& plan, const context& ctx, const std::vector<T>& b) {
    buffer x(ctx, b);
    plan.solve(x.cview(), x.view());
    return x.to_host();
}

trsv_plan<double> lower_plan(const context& ctx, const sparse& a, diag diagonal = diag::stored) {
    return {ctx, upload<double, int>(ctx, a).cview(), uplo::lower, diagonal};
}

// Threads share the first level, and the last row is longer than 16 bits can count.
TEST_P(Trsv, AVeryLongRowAfterAWideLevel) {
    const second_context own(ctx, 4);
    const int64_t n = quick() ? 70'000 : 700'000, length = 66'000;
    sparse a{n, n};
    for (int64_t j = 0; j < length; ++j) a.entries.push_back({n - 1, j, -1});
    auto plan = lower_plan(own.ctx, a, diag::unit);
    std::vector<double> expected(n, 1);
    const auto found = solution(plan, own.ctx, expected);
    expected.back() += length;
    EXPECT_TRUE(found == expected);
}

TEST_P(Trsv, EmptyRowsAndEmptyMatrices) {
    auto plan = lower_plan(ctx, {3, 3, {{1, 0, 2}, {2, 1, 3}}}, diag::unit);
    EXPECT_THAT(solution(plan, ctx, {1, 4, 9}), ElementsAre(1, 2, 3));
    EXPECT_EQ(plan.zero_pivot(), std::nullopt);
    plan = lower_plan(ctx, {3, 3}, diag::unit);
    EXPECT_THAT(solution(plan, ctx, {1, 4, 9}), ElementsAre(1, 4, 9));
    EXPECT_EQ(lower_plan(ctx, {3, 3}).zero_pivot(), 0);
    plan = trsv_plan<double>(ctx, {}, uplo::upper, diag::stored, op::transpose).clone(ctx);
    EXPECT_THAT(solution(plan, ctx, {}), ElementsAre());
    EXPECT_EQ(plan.levels(), 0);
    EXPECT_EQ(plan.zero_pivot(), std::nullopt);
}

TEST_P(Trsv, ZeroPivotsNameTheFirstRowAndCountAsOneOnRequest) {
    const std::vector<std::vector<entry>> pivots{{}, {{1, 1, 0}}, {{1, 1, 5}, {1, 1, -5}}};
    for (const auto& pivot : pivots)
        for (const op operation : {op::none, op::transpose}) {
            sparse a{4, 4, {{0, 0, 2}, {1, 0, 1}, {2, 1, 1}, {2, 2, 4}, {3, 3, 0}}};
            a.entries.insert(a.entries.end(), pivot.begin(), pivot.end());
            const auto stored = upload<double, int>(ctx, a, 1);
            trsv_plan plan(ctx, stored.cview(), uplo::lower, diag::stored, operation, on_zero_pivot::take_one);
            plan = plan.clone(ctx);
            plan.update(stored.values.cview());
            EXPECT_EQ(plan.zero_pivot(), 1);
            EXPECT_EQ(plan.missing_diagonal(), pivot.empty() ? std::optional<int64_t>(1) : std::nullopt);
            EXPECT_EQ(solution(plan, ctx, {2, 2, 5, 7}),
                      (operation == op::none ? std::vector{1., 1., 1., 7.} : std::vector{.625, .75, 1.25, 7.}));

            buffer x(ctx, std::vector{5., 6., 7., 8.});
            EXPECT_THAT([&] { trsv(ctx, stored.cview(), uplo::lower, diag::stored, operation, x.cview(), x.view()); },
                        fails_with(errc::zero_pivot, pivot.empty() ? "row 1 has no diagonal" : "row 1 has a zero"));
            EXPECT_THAT(x.to_host(), ElementsAre(5, 6, 7, 8));
        }
}

TEST_P(Trsv, AZeroPivotSpoilsJustTheRowsThatDependOnIt) {
    for_each_scalar([&]<class T>() {
        for (unsigned seed = 0; seed < (quick() ? 3 : 12); ++seed) {
            SCOPED_TRACE(seed);
            dice d(seed);
            const int64_t n = d.between(2, 400), pivot = d.between(0, n - 1), columns = std::array{1, 3, 40}[seed % 3];
            sparse a{n, n, {}};
            std::vector<bool> spoilt(n);
            spoilt[pivot] = true;
            for (int64_t i = 0; i < n; ++i) {
                // A long row is solved in pieces, which have no diagonal entry.
                for (int64_t k = i == 0 ? 0 : i % 97 == 0 ? 600 : d.between(0, 2); k > 0; --k) {
                    a.entries.push_back({i, d.between(0, i - 1), 0.001});
                    if (spoilt[a.entries.back().col]) spoilt[i] = true;
                }
                if (i != pivot || seed % 2 == 0) a.entries.push_back({i, i, i == pivot ? 0.0 : 2.0});
            }
            trsv_plan plan(ctx, upload<T, int>(ctx, a).cview(), uplo::lower);
            buffer x(ctx, std::vector<T>(n * columns, seed % 4 == 0 ? 0 : 1));
            const matrix_view<T> all{x.data(), n, columns, n};
            plan.solve(matrix_view<const T>(all), all);
            const std::vector<T> got = x.to_host();
            for (int64_t k = 0; k < n * columns; ++k) ASSERT_NE(std::isfinite(std::abs(got[k])), spoilt[k % n]) << k;
        }
    });
}

TEST_P(Trsv, NewValuesReplaceTheOldAndTheirPivots) {
    auto plan = lower_plan(ctx, {2, 2, {{0, 0, 2}, {1, 0, 1}, {1, 1, 4}}});
    EXPECT_THAT(solution(plan, ctx, {2, 9}), ElementsAre(1, 2));
    auto copy = plan.clone(ctx);
    const buffer values(ctx, std::vector{4., 1., 2., 1., 8., 0.});
    plan.update({values.data() + 1, 3, 2});
    EXPECT_EQ(plan.zero_pivot(), 1);
    plan.update({values.data(), 3, 2});
    EXPECT_EQ(plan.zero_pivot(), std::nullopt);
    EXPECT_THAT(solution(plan, ctx, {2, 9}), ElementsAre(0.5, 1));
    EXPECT_THAT(solution(copy, ctx, {2, 9}), ElementsAre(1, 2));
}

TEST_P(Trsv, DiagonalsWithNoReciprocal) {
    auto plan = lower_plan(ctx, {2, 2, {{0, 0, 0x1p-1060}, {1, 1, 0x1.8p1023}}});
    EXPECT_THAT(solution(plan, ctx, {0x1.8p-1059, 0x1.8p1023}), ElementsAre(3, 1));
}

TEST_P(Trsv, TheNotYetMarkerIsOrdinaryNan) {
    // Every second row depends on row 0 through a chain long enough to cross tiles; the others on row 1.
    const int64_t n = quick() ? 600 : 20000;
    sparse a{n, n};
    for (int64_t i = 2; i < n; ++i) a.entries.push_back({i, i < n / 2 ? i - 2 : i - n / 2, 1});
    for_each_scalar([&]<class T>() {
        std::vector<T> b(n, T{1});
        std::memset(static_cast<void*>(b.data()), 0xff, sizeof(T));
        const auto stored = upload<T, int>(ctx, a);
        trsv_plan plan(ctx, stored.cview(), uplo::lower, diag::unit);
        buffer once(ctx, b);
        trsv(ctx, stored.cview(), uplo::lower, diag::unit, op::none, once.cview(), once.view());
        for (const std::vector<T>& x : {solution(plan, ctx, b), once.to_host()})
            for (int64_t i = 0; i < n; ++i) ASSERT_EQ(x[i] != x[i], i % 2 == 0) << "row " << i;
    });
}

TEST_P(Trsv, APlanHoldsTwiceItsTriangleAndAFewVectors) {
    for (int kind = 0; kind < shape_count; ++kind) {
        dice d(kind);
        const int64_t n = quick() ? 1000 : 5000;
        sparse a = lower_pattern(static_cast<shape>(kind), n, d);
        for (int64_t i = 0; i < n; ++i) a.entries.push_back({i, i, 1});
        const std::size_t triangle = a.entries.size() * 12 + (n + 1) * 4, held = lower_plan(ctx, a).bytes();
        EXPECT_LE(held, 2 * triangle + 6 * n * sizeof(double)) << "shape " << kind;
        EXPECT_GE(held, a.entries.size() * sizeof(double)) << "shape " << kind;
    }
}

TEST_P(Trsv, BadArgumentsAreNamed) {
    const auto invalid = [](const char* words) { return fails_with(errc::invalid_argument, words); };
    EXPECT_THAT([&] { lower_plan(ctx, {2, 3}); }, invalid("2 x 3"));
    buffer<double> v(ctx, 8);
    const buffer<int64_t> offsets(ctx, 1);
    const csr_view<const double, int64_t> vast{int64_t{1} << 31, int64_t{1} << 31, 0, offsets.data()};
    EXPECT_THAT([&] { trsv_plan(ctx, vast, uplo::lower); }, fails_with(errc::too_large, "the limit is"));

    auto plan = lower_plan(ctx, {2, 2, {{0, 0, 1}, {1, 1, 1}}});
    const vector_view<double> two{v.data(), 2};
    const matrix_view<double> square{v.data(), 2, 2, 2};
    EXPECT_THAT([&] { plan.solve(v.cview(), two); }, invalid("b has 8 entries"));
    EXPECT_THAT([&] { plan.solve(two, vector_view(v.data(), 2, 2)); }, invalid("another stride"));
    EXPECT_THAT([&] { plan.solve(square, square.transposed()); }, invalid("another layout"));
    EXPECT_THAT([&] { plan.solve(square, square.block(0, 0, 2, 1)); }, invalid("x is 2 x 1"));
    EXPECT_THAT([&] { plan.update(v.cview()); }, invalid("values has 8 entries"));
    EXPECT_THAT([&] { plan.update(two, op::transpose); }, invalid("without a transpose"));
}

#if defined(TRIVET_HAS_GPU) && !defined(TRIVET_SIMULATOR)
TEST_P(Trsv, UpdatesAndSolvesReplayFromAGraph) {
    if (!ctx.is_gpu()) GTEST_SKIP() << "graphs are CUDA's";
    if (ctx.name().ends_with("imitating t4")) GTEST_SKIP() << "scratch inside a graph needs memory pools";
    const second_context own(ctx);
    dice d(3);
    const int64_t n = quick() ? 5000 : 60000;
    const triangular_system s = random_system(shape::shuffled_mesh, n, d, false);
    const auto a = upload<double, int>(own.ctx, s.a);
    trsv_plan plan(own.ctx, a.cview(), s.part, s.diagonal, s.operation);
    buffer<double> b(own.ctx, 3 * n), x(own.ctx, 3 * n);

    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(own.ctx.stream(), cudaStreamCaptureModeGlobal), cudaSuccess);
    plan.update(a.values.cview());
    plan.solve(vector_view(b.data(), n), vector_view(x.data(), n));
    plan.solve(matrix_view<const double>{b.data() + n, n, 2, n}, matrix_view<double>{x.data() + n, n, 2, n});
    ASSERT_EQ(cudaStreamEndCapture(own.ctx.stream(), &graph), cudaSuccess);
    ASSERT_EQ(cudaGraphInstantiate(&replay, graph), cudaSuccess);
    for (int run = 0; run < 3; ++run) {
        const std::vector<double> given = d.vector<double>(3 * n);
        own.ctx.copy(b.data(), given.data(), b.bytes());
        ASSERT_EQ(cudaGraphLaunch(replay, own.ctx.stream()), cudaSuccess);
        const std::vector<double> found = x.to_host();
        for (int64_t c = 0; c < 3 * n; c += n)
            EXPECT_EQ(substitution_fault(s.applied(), {&given[c], &given[c] + n}, {&found[c], &found[c] + n}, 1,
                                         epsilon<double>),
                      "");
    }
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(graph);
}
#endif

}  // namespace
}  // namespace trivet::test
