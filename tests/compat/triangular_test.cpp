// rocSPARSE's csrsv and csritsv.
#include <set>

#include "compat/files.hpp"
#include "compat/refusals.hpp"
#include "compat/triangular_problem.hpp"

namespace trivet::test {
namespace {

class RocsparseTriangular : public on_chosen_device {};
VENDOR_SUITE(RocsparseTriangular);

constexpr std::array methods = {method::csrsv, method::csritsv};
constexpr precision in_double{'d'};
const numbers alphas = {{1, -0.2}, {-0.5, 0.1}, {2, 0}, {0, 0.5}, {3, -1}},
              nightly_alphas = {{0, -0.75}, {0.25, 0}, {-0.75, 0.25}};
const numbers worked_rhs = {1, 2, 3, 4}, worked_solution = {1, 0, -1.0 / 6, -5.0 / 27};

sparse random_band(int m) {
    dice luck(m);
    sparse a{m, m};
    for (std::int64_t i = 0; i < m; ++i) {
        std::set<std::int64_t> columns = {i};
        for (int k = 0; k < (m > 1000 ? 2 : 2 + m / 50); ++k)
            columns.insert(luck.between(std::max<std::int64_t>(i - 30, 0), std::min<std::int64_t>(i + 30, m - 1)));
        for (const std::int64_t j : columns)
            a.entries.push_back({i, j, (i == j ? 6 + 2 * luck.real() : 0) + luck.value() / 2.0});
    }
    return a;
}

/// As rocSPARSE's tests prepare a matrix: scaled to a largest entry of 1, and cut down to what type triangular allows.
sparse prepared(sparse a, precision p, triangle_options o) {
    double largest = 0;
    for (const entry& e : a.entries) largest = std::max(largest, std::norm(e.value));
    for (entry& e : a.entries) e.value = p.round(e.value / std::sqrt(largest));
    if (o.triangular)
        std::erase_if(a.entries, [&](const entry& e) { return e.row == e.col ? o.unit : (e.col > e.row) != o.upper; });
    return a;
}

struct sequence_case {
    method routine;
    precision p;
    triangle_options options;
    rocsparse_analysis_policy policy;
    wide alpha;

    /// The first eight coordinates of a point of `grid`, of which the last picks alpha.
    sequence_case(method routine, const std::vector<int>& at, const numbers& factors)
        : routine(routine),
          p(precisions[at[0]]),
          options{at[1], at[2] == 1, at[3] == 1, at[4] == 1, at[5]},
          policy(rocsparse_analysis_policy(at[6])),
          alpha(p.round(factors[at[7]])) {}

    static std::vector<std::size_t> grid(std::size_t factors, std::size_t matrices) {
        return {4, 3, 2, 2, 2, 2, 2, factors, matrices};
    }

    /// The calls of rocSPARSE's tests, in both pointer modes. Returns whether there was a solution to compare.
    bool run(const sparse& given) const {
        const sparse a = prepared(given, p, options);
        const numbers x = rounded(p, dice(a.rows).vector<wide>(a.rows));
        const bool iterative = routine == method::csritsv;
        const host_triangle oracle(a, options, iterative);
        triangular_problem t(routine, p, a, x, options);
        t.alpha = alpha;

        const double loose = p.is_single() ? 1e-3 : 1e-10, tight = p.is_single() ? 1e-5 : 1e-10;
        // What solve must give, and what solve_ex must, which may stop at a later iterate.
        constexpr int free_sweeps = 2;
        std::array<std::optional<numbers>, 2> expected;
        if (oracle.pivot == -1) {
            const numbers exact = oracle.substitute(alpha, x);
            if (!iterative) expected[0] = exact;
            for (int ex = 0; ex < 2 && iterative; ++ex) {
                expected[ex] = oracle.iterate(p, alpha, x, *t.tol, t.limit, ex * free_sweeps);
                EXPECT_TRUE(near(p, exact, expected[ex].value_or(exact), loose));
            }
        }
        const auto solve_and_compare = [&](bool ex) {
            t.free_sweeps = ex ? free_sweeps : -1;
            const numbers y = t.solution_from(0);
            EXPECT_EQ(t.pivot(), oracle.pivot);
            EXPECT_TRUE(near(p, expected[ex].value_or(numbers()), y, iterative ? tight : loose));
        };

        for (const auto mode : {rocsparse_pointer_mode_device, rocsparse_pointer_mode_host}) {
            rocsparse_set_pointer_mode(t.handle, mode);
            EXPECT_OK(t.clear());
            EXPECT_EQ(t.pivot(), -1);
            EXPECT_EQ(t.solve(), a.rows > 0 ? rocsparse_status_invalid_pointer : rocsparse_status_success);
            EXPECT_OK(t.analyse(policy));
            EXPECT_OK(t.analyse(policy));
            EXPECT_EQ(t.pivot(), oracle.structural_pivot);
            solve_and_compare(false);
            if (iterative) solve_and_compare(true);
        }
        t.replace_info_by_copy();
        EXPECT_EQ(t.pivot(), oracle.pivot);
        solve_and_compare(false);
        return expected[0].has_value();
    }
};

class RocsparseSequence : public on_chosen_device {
protected:
    /// Runs the whole grid, or with `thinned` a seeded choice of base, policy and alpha for each of the rest.
    static void run_grid(method routine, const numbers& factors, const std::vector<sparse>& matrices, bool thinned,
                         double least_share) {
        auto extents = sequence_case::grid(factors.size(), matrices.size());
        if (thinned) extents[4] = extents[5] = extents[6] = extents[7] = 1;
        dice luck(1);
        int cases = 0, compared = 0;
        for_each_point(extents, [&](std::vector<int> at) {
            for (int axis = 4; axis < 8 && thinned; ++axis)
                at[axis] = luck.between(0, axis < 7 ? 1 : factors.size() - 1);
            ++cases;
            compared += sequence_case(routine, at, factors).run(matrices[at[8]]);
        });
        if (HasFailure()) return;
        EXPECT_GE(compared, least_share * cases) << "too few solutions were compared";
    }
    static std::vector<sparse> small() {
        return {random_band(0),  random_band(1),   random_band(2),   random_band(50),
                random_band(79), random_band(141), random_band(187), {7, 7}};
    }
    static std::vector<sparse> large() { return {random_band(9381), random_band(quick() ? 1500 : 37017)}; }
    /// west0479 lacks diagonal entries, and OPF_3754 stores zeros there.
    static std::vector<sparse> files(std::vector<std::string> names) {
        names.insert(names.end(),
                     {"nos4.mtx", "jpwh_991.mtx", "young1c.mtx", "cage9.mtx.gz", "west0479.mtx", "OPF_3754.mtx.gz"});
        std::vector<sparse> matrices;
        for (const std::string& name : names) matrices.push_back(read_matrix(name));
        return matrices;
    }
};
VENDOR_SUITE(RocsparseSequence);

TEST_P(RocsparseSequence, CsrsvOnSmallBands) { run_grid(method::csrsv, alphas, small(), false, 0.8); }
TEST_P(RocsparseSequence, CsritsvOnSmallBands) { run_grid(method::csritsv, alphas, small(), false, 0.7); }
TEST_P(RocsparseSequence, CsrsvOnLargeBands) { run_grid(method::csrsv, nightly_alphas, large(), true, 1); }
TEST_P(RocsparseSequence, CsritsvOnLargeBands) { run_grid(method::csritsv, nightly_alphas, large(), true, 0.8); }

TEST_P(RocsparseSequence, CsrsvOnFiles) {
    TRIVET_NEED_DATA();
    run_grid(method::csrsv, alphas, files({"494_bus.mtx", "Trefethen_2000.mtx"}), true, 0.6);
}

// Without the two files whose diagonals span 1e4 or more: in single precision, rounding alone can take their
// small components past the tighter bound. rocSPARSE leaves out nos7 likewise.
TEST_P(RocsparseSequence, CsritsvOnFiles) {
    TRIVET_NEED_DATA();
    run_grid(method::csritsv, alphas, files({}), true, 0.4);
}

TEST_P(RocsparseTriangular, CsritsvCountsAndRecordsItsSteps) {
    struct expectation {
        int limit, free_sweeps;
        std::optional<double> tol;
        int steps;
        numbers history, y;
    };
    const numbers two_updates = {1, 0, -13.0 / 18, -7.0 / 9};
    for (const precision p : precisions)
        for (const expectation& e :
             std::initializer_list<expectation>{{10, -1, 1e-4, 4, {4, 11, 88.0 / 9, 40.0 / 9, 0}, worked_solution},
                                                {10, 1, 1e-4, 2, {11, 40.0 / 9, 0}, worked_solution},
                                                {2, -1, 1e-4, 2, {4, 11}, {1, 0, -13.0 / 18, -7.0 / 9}},
                                                {10, -1, 4, 0, {4}, numbers(4)},
                                                {6, -1, {}, 6, {4, 11, 88.0 / 9, 40.0 / 9, 0, 0}, worked_solution},
                                                {1, 1, -1, 1, {11}, two_updates},
                                                {0, -1, 1e-4, 0, {}, numbers(4)},
                                                {-3, 2, 1e-4, -3, {}, numbers(4)}}) {
            SCOPED_TRACE(testing::Message() << p.letter << ", limit " << e.limit << ", free " << e.free_sweeps);
            triangular_problem t(method::csritsv, p, worked_triangle(), worked_rhs);
            t.limit = e.limit, t.free_sweeps = e.free_sweeps, t.tol = e.tol;
            t.history = array(p.real(), numbers(10, -7), array::host);
            ASSERT_OK(t.analyse());
            EXPECT_TRUE(near(p, e.y, t.solution_from(0), 1e-6));
            EXPECT_EQ(t.steps, e.steps);
            numbers history = e.history;
            history.resize(10, -7);
            EXPECT_TRUE(near(p, history, t.history.get(p.real()), 1e-6));
        }
}

TEST_P(RocsparseTriangular, CsritsvTakesOneStepOnAnIdentityWithoutEntries) {
    triangular_problem t(method::csritsv, in_double, {2, 2}, {1, 3}, {.unit = true});
    t.alpha = 2, t.free_sweeps = 5;
    t.history = array(in_double, {-7, -7}, array::host);
    ASSERT_OK(t.analyse());
    for (const auto& [tol, steps] : {std::pair<std::optional<double>, int>{5, 0}, {4.5, 1}, {{}, 1}}) {
        t.tol = tol;
        EXPECT_EQ(t.solution_from(1), steps == 0 ? numbers({1, 1}) : numbers({2, 6}));
        EXPECT_EQ(t.steps, steps);
        EXPECT_EQ(t.history.get(in_double), numbers({5, -7}));
    }
}

TEST_P(RocsparseTriangular, CsritsvNeverCallsANanConverged) {
    triangular_problem t(method::csritsv, in_double, worked_triangle(), {1, 2, NAN, 4});
    t.limit = 9, t.tol = 1e300;
    t.history = array(in_double, numbers(9), array::host);
    ASSERT_OK(t.analyse());
    t.solution_from(0);
    EXPECT_EQ(t.steps, 9);
    EXPECT_THAT(t.history.get<double>(), testing::Each(testing::IsNan()));
}

TEST_P(RocsparseTriangular, CsritsvHoldsTypeTriangularToItsLayout) {
    const sparse full = {3, 3, {{0, 0, 2}, {1, 0, 1}, {1, 1, 2}, {1, 2, 1}, {2, 2, 2}}};
    for (const bool upper : {false, true}) {
        triangular_problem t(method::csritsv, in_double, full, {2, 2, 2},
                             {.upper = upper, .triangular = true, .base = 1});
        ASSERT_OK(t.analyse());
        EXPECT_EQ(t.pivot(), 2);
        EXPECT_EQ(t.solution_from(5), numbers(3, 5));
        EXPECT_EQ(t.steps, t.limit);
        t.choose({.upper = upper, .unit = true, .triangular = true, .base = 1});
        EXPECT_EQ(t.analyse(), rocsparse_status_internal_error);
        EXPECT_EQ(t.solve(), rocsparse_status_invalid_pointer);
    }
    // Empty rows are harmless under a unit diagonal, and entries outside the triangle are ignored.
    triangular_problem t(method::csritsv, in_double, {4, 4, {{1, 0, 2}, {2, 1, 3}, {2, 3, 8}}}, {1, 4, 9, 1},
                         {.unit = true, .triangular = true});
    ASSERT_OK(t.analyse());
    EXPECT_EQ(t.solution_from(0), numbers({1, 2, 3, 1}));
}

TEST_P(RocsparseTriangular, ValuesAndNumericPivotsAreReadAnewByEachSolve) {
    for (const method routine : methods) {
        triangular_problem t(routine, in_double, {2, 2, {{0, 0, 2}, {1, 0, 1}, {1, 1, 0}}}, {2, 9});
        ASSERT_OK(t.analyse());
        EXPECT_EQ(t.pivot(), -1);
        // csrsv divides by 1 and goes on; csritsv leaves y alone.
        EXPECT_EQ(t.solution_from(7), routine == method::csrsv ? numbers({1, 8}) : numbers({7, 7}));
        EXPECT_OK(t.analyse(rocsparse_analysis_policy_reuse));
        EXPECT_EQ(t.pivot(), 1);
        EXPECT_OK(t.analyse(rocsparse_analysis_policy_force));
        EXPECT_EQ(t.pivot(), -1);
        t.solution_from(7);
        t.a.val.set(in_double, {2, 1, 4});
        EXPECT_EQ(t.solution_from(7), numbers({1, 2}));
        EXPECT_EQ(t.pivot(), -1);
        t.a.val = array(in_double, {4, 2, 8});
        EXPECT_EQ(t.solution_from(7), numbers({0.5, 1}));
    }
}

TEST_P(RocsparseTriangular, EachRoutineHasAPivotAndAnAnalysisOfItsOwn) {
    triangular_problem t(method::csrsv, in_double, {3, 3, {{0, 0, 2}, {1, 0, 1}, {2, 1, 1}, {2, 2, 4}}}, {2, 3, 6});
    ASSERT_OK(t.analyse());
    t.routine = method::csritsv;
    EXPECT_EQ(t.pivot(), -1);
    EXPECT_EQ(t.solve(), rocsparse_status_invalid_pointer);
    EXPECT_OK(t.clear());
    t.routine = method::csrsv;
    EXPECT_EQ(t.solution_from(NAN), numbers({1, 2, 1}));
    EXPECT_EQ(t.pivot(), 1);
}

TEST_P(RocsparseTriangular, AnAnalysisServesOtherOperationsDiagonalsAndPrecisions) {
    const sparse a = prepared(random_band(60), {'c'}, {});
    const numbers x = rounded({'c'}, dice(2).vector<wide>(60));
    for (const method routine : methods) {
        triangular_problem t(routine, {'c'}, a, x);
        // One csrsv info holds four analyses, and one csritsv analysis serves all operations.
        for (const triangle_options o : {triangle_options{0, true}, {1, true}, {1, false}}) {
            t.choose(o);
            ASSERT_OK(t.analyse());
        }
        t.choose({0, false});
        EXPECT_EQ(t.solve(), routine == method::csrsv ? rocsparse_status_invalid_pointer : rocsparse_status_success);
        ASSERT_OK(t.analyse());
        t.replace_info_by_copy();
        t.p = {'z'}, t.tol = 1e-14;
        t.a = device_csr(t.p, a), t.x = array(t.p, x), t.y = array(t.p, x);
        for_each_point({3, 2, 2}, [&](const std::vector<int>& at) {
            const triangle_options o{at[0], at[1] == 1, at[2] == 1};
            t.choose(o);
            EXPECT_TRUE(near(t.p, host_triangle(a, o, false).substitute(1, x), t.solution_from(0), 1e-10));
        });
    }
}

TEST_P(RocsparseTriangular, ForceTakesANewPatternOfTheSameSize) {
    for (const method routine : methods) {
        triangular_problem t(routine, in_double, {3, 3, {{1, 0, 1}}}, {1, 2, 4}, {.unit = true});
        ASSERT_OK(t.analyse());
        EXPECT_EQ(t.solution_from(0), numbers({1, 1, 4}));
        t.a = device_csr(in_double, {3, 3, {{2, 1, 1}}});
        ASSERT_OK(t.analyse(rocsparse_analysis_policy_force));
        EXPECT_EQ(t.solution_from(0), numbers({1, 2, 2}));
    }
}

TEST_P(RocsparseTriangular, AnInfoOutlivesTheHandleAndTheStreamOfItsAnalysis) {
    for (const method routine : methods) {
        triangular_problem second(routine, in_double, worked_triangle(), worked_rhs);
        for (const bool used_again : {true, false}) {
            {
                const scoped_stream stream;
                triangular_problem first(routine, in_double, worked_triangle(), worked_rhs);
                ASSERT_OK(rocsparse_set_stream(first.handle, stream));
                ASSERT_OK(first.analyse());
                EXPECT_TRUE(near(in_double, worked_solution, first.solution_from(0), 1e-14));
                second.info = first.info;
            }
            if (!used_again) break;
            EXPECT_TRUE(near(in_double, worked_solution, second.solution_from(0), 1e-14));
        }
    }
}

TEST_P(RocsparseTriangular, RefusesBadArgumentsInOrder) {
    const sparse_handle handle;
    const sparse_descr descr;
    const sparse_info info;
    const named_arguments legal = {{"handle", word(handle)}, {"descr", word(descr)}, {"info", word(info)},
                                   {"trans", 111},           {"analysis", 0},        {"policy", 0}};
    const std::string first = "H:handle P:descr P:info E:trans=110 E:trans=114 ",
                      then = " T:descr=1 T:descr=2 U:descr S:m S:nnz ";
    const std::string analysis = first + "E:analysis E:analysis=2 E:policy=1" + then,
                      solve = first + "E:policy E:policy=1" + then;
    const auto& statuses = rocsparse_statuses;
#define SHAPE a["trans"], a["m"], a["nnz"]
#define MATRIX a["descr"], a["val"], a["ptr"], a["ind"], a["info"]
#define SYSTEM SHAPE, a["alpha"], MATRIX, a["x"], a["y"], a["policy"], a["buffer"]
    for (const precision p : precisions) {
        EXPECT_REFUSALS(first + then + "P:size P:val P:ptr P:ind", statuses, legal,
                        ROCSPARSE(p, csrsv_buffer_size, a["handle"], SHAPE, MATRIX, a["size"]));
        EXPECT_REFUSALS(first + then + "P:size P:ptr P:val P:ind", statuses, legal,
                        ROCSPARSE(p, csritsv_buffer_size, a["handle"], SHAPE, MATRIX, a["size"]));
        EXPECT_REFUSALS(
            analysis + "P:buffer P:val P:ptr P:ind", statuses, legal,
            ROCSPARSE(p, csrsv_analysis, a["handle"], SHAPE, MATRIX, a["analysis"], a["policy"], a["buffer"]));
        EXPECT_REFUSALS(
            analysis + "P:ptr P:val P:ind P:buffer", statuses, legal,
            ROCSPARSE(p, csritsv_analysis, a["handle"], SHAPE, MATRIX, a["analysis"], a["policy"], a["buffer"]));
        // With nothing spoilt, the analysis is still missing.
        EXPECT_REFUSALS(solve + "P:x P:y P:val P:ptr P:ind P:buffer P:alpha P:nothing", statuses, legal,
                        ROCSPARSE(p, csrsv_solve, a["handle"], SYSTEM));
        EXPECT_REFUSALS(solve + "P:val P:ptr P:ind P:buffer P:steps P:alpha P:x P:y P:nothing", statuses, legal,
                        ROCSPARSE(p, csritsv_solve, a["handle"], a["steps"], a["tol"], a["history"], SYSTEM));
        EXPECT_REFUSALS(
            solve + "P:val P:ptr P:ind P:buffer P:steps S:free P:alpha P:x P:y P:nothing", statuses, legal,
            ROCSPARSE(p, csritsv_solve_ex, a["handle"], a["steps"], a["free"], a["tol"], a["history"], SYSTEM));
    }
#undef SHAPE
#undef MATRIX
#undef SYSTEM
    for (const auto query : {rocsparse_csrsv_zero_pivot, rocsparse_csritsv_zero_pivot})
        EXPECT_REFUSALS("H:handle P:info P:position", statuses, legal,
                        query(a["handle"], word(), a["info"], a["position"]));
    for (const auto clear : {rocsparse_csrsv_clear, rocsparse_csritsv_clear})
        EXPECT_REFUSALS("H:handle P:descr P:info", statuses, legal, clear(a["handle"], a["descr"], a["info"]));
}

// A missing analysis has the same status as a null pointer, and so could hide a missing check above.
TEST_P(RocsparseTriangular, AnAnalysedSolveStillRefusesNullArrays) {
    for (const method routine : methods) {
        triangular_problem t(routine, in_double, worked_triangle(), worked_rhs);
        ASSERT_OK(t.analyse());
        t.y = array(4 * sizeof(double));
        for (array* argument : {&t.a.val, &t.a.ptr, &t.a.ind, &t.x, &t.y, &t.buffer}) {
            const array kept = std::exchange(*argument, array());
            EXPECT_EQ(t.solve(), rocsparse_status_invalid_pointer);
            *argument = kept;
        }
        EXPECT_TRUE(t.y.untouched());
    }
}

}  // namespace
}  // namespace trivet::test
