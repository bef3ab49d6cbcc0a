// rocSPARSE's csrsm, csrsort and gthr, and hipSPARSE's csrsv2, csrilu02 and csric02.
#include "compat/generic_problem.hpp"

namespace trivet::test {
namespace {

class TypedRoutines : public on_chosen_device {};
VENDOR_SUITE(TypedRoutines);

using solve_info = scoped<csrsv2Info_t, hipsparseCreateCsrsv2Info, hipsparseDestroyCsrsv2Info>;
using ilu_info = scoped<csrilu02Info_t, hipsparseCreateCsrilu02Info, hipsparseDestroyCsrilu02Info>;
using ic_info = scoped<csric02Info_t, hipsparseCreateCsric02Info, hipsparseDestroyCsric02Info>;

TEST_P(TypedRoutines, CsrsmSolvesInPlaceAndFindsAZeroPivot) {
    for_each_point({4, 3, 3, 2, 2, 2}, [&](const std::vector<int>& at) {
        const precision p = precisions[at[0]];
        const int m = 19, n = 3, ld = m + 1, on_b = at[2];
        const triangle_options o{at[1], at[3] == 1, false, false, at[4]};
        sparse matrix = dominant_matrix(p, m, m);
        for (entry& e : matrix.entries)
            if (at[5] && e.row == 7 && e.col == 7) e.value = 0;
        const host_triangle oracle(matrix, o, false);
        const wide alpha = p.round({0.5, -1});
        const numbers given = random_numbers(p, ld * ld);
        numbers expected = given;
        const auto turn = [&](wide z) { return on_b == 2 ? std::conj(z) : z; };
        for (int j = 0; j < n; ++j) {
            numbers column(m);
            for (int i = 0; i < m; ++i) column[i] = turn(given[on_b ? j + i * ld : i + j * ld]);
            column = oracle.substitute(alpha, column);
            for (int i = 0; i < m; ++i) expected[on_b ? j + i * ld : i + j * ld] = turn(column[i]);
        }

        const device_csr a(p, matrix, o.base);
        const array b(p, given), scale(p, {alpha}, array::host);
        const sparse_handle handle;
        const sparse_descr descr;
        const sparse_info info, copy;
        rocsparse_set_mat_fill_mode(descr, rocsparse_fill_mode(o.upper));
        rocsparse_set_mat_index_base(descr, rocsparse_index_base(o.base));
#define OPERANDS handle, word(111 + at[1]), word(111 + on_b), m, n, a.nnz, scale, descr, a.val, a.ptr, a.ind, b, ld
        std::size_t size = 0;
        ASSERT_OK(ROCSPARSE(p, csrsm_buffer_size, OPERANDS, info, word(0), &size));
        const array buffer(size);
        ASSERT_OK(ROCSPARSE(p, csrsm_analysis, OPERANDS, info, word(0), word(0), buffer));
        ASSERT_OK(rocsparse_copy_mat_info(copy, info));
        ASSERT_OK(rocsparse_csrsm_clear(handle, info));
        EXPECT_EQ(ROCSPARSE(p, csrsm_solve, OPERANDS, info, word(0), buffer), rocsparse_status_invalid_pointer);
        ASSERT_OK(ROCSPARSE(p, csrsm_solve, OPERANDS, copy, word(0), buffer));
#undef OPERANDS
        EXPECT_TRUE(matches(p, expected, b.get(p)));
        int position = -2;
        EXPECT_EQ(rocsparse_csrsm_zero_pivot(handle, copy, &position), at[5] * rocsparse_status_zero_pivot);
        EXPECT_EQ(position, oracle.pivot);
    });
}

TEST_P(TypedRoutines, CsrsortIsStableAndGthrBringsTheValuesAlong) {
    for_each_point({4, 2, 2}, [&](const std::vector<int>& at) {
        const precision p = precisions[at[0]];
        sparse matrix = dominant_matrix(p, 40, 23);
        matrix.entries.push_back({5, 5, 9});
        dice(2).shuffle(matrix.entries);
        std::ranges::stable_sort(matrix.entries, {}, &entry::row);
        const device_csr a(p, matrix, at[1]);
        std::ranges::stable_sort(matrix.entries, {}, [](const entry& e) { return std::pair(e.row, e.col); });
        const compressed expected(matrix, at[1]);

        const sparse_handle handle;
        const sparse_descr descr;
        rocsparse_set_mat_index_base(descr, rocsparse_index_base(at[1]));
        const array perm(at[2] * a.nnz * sizeof(int)), val(a.nnz * p.bytes());
        std::size_t size = 0;
        ASSERT_OK(rocsparse_create_identity_permutation(handle, at[2] * a.nnz, perm));
        ASSERT_OK(rocsparse_csrsort_buffer_size(handle, a.m, a.n, a.nnz, a.ptr, a.ind, &size));
        ASSERT_OK(rocsparse_csrsort(handle, a.m, a.n, a.nnz, descr, a.ptr, a.ind, perm, array(size)));
        EXPECT_EQ(a.ind.get(), expected.ind);
        EXPECT_EQ(a.ptr.get(), expected.ptr);
        if (!at[2]) return;
        std::vector<int> places = perm.get();
        for (int& place : places) place += at[1];
        ASSERT_OK(ROCSPARSE(p, gthr, handle, a.nnz, a.val, val, array(places), rocsparse_index_base(at[1])));
        EXPECT_EQ(val.get(p), expected.val);
    });
}

// A full matrix has no fill, so its incomplete factors solve it. A = L L^T, with the rows (2), (1 3), (-1 2 4) in L.
TEST_P(TypedRoutines, HipsparseFactorsAndSolves) {
    const sparse matrix{
        3, 3, {{0, 0, 4}, {0, 1, 2}, {0, 2, -2}, {1, 0, 2}, {1, 1, 10}, {1, 2, 5}, {2, 0, -2}, {2, 1, 5}, {2, 2, 21}}};
    for_each_point({4, 2, 2, 2}, [&](const std::vector<int>& at) {
        const precision p = precisions[at[0]];
        const bool cholesky = at[1];
        const word policy = at[2];
        const device_csr a(p, matrix, at[3]);
        const array x(p, {2, 37, 71}), y(3 * p.bytes()), one(p, {1}, array::host);
        const hipsparse_handle handle;
        const hipsparse_descr descr;
        const ilu_info ilu;
        const ic_info ic;
        const solve_info info;
        hipsparseSetMatIndexBase(descr, word(at[3]));
        int size = 0, position = 0;
        std::size_t same_size = 0;
#define MATRIX descr, a.val, a.ptr, a.ind
#define FACTOR(stage, ...)                                                          \
    (cholesky ? HIPSPARSE(p, csric02##stage, handle, 3, 9, MATRIX, ic, __VA_ARGS__) \
              : HIPSPARSE(p, csrilu02##stage, handle, 3, 9, MATRIX, ilu, __VA_ARGS__))
        ASSERT_OK(FACTOR(_bufferSize, &size) + FACTOR(_bufferSizeExt, &same_size));
        EXPECT_EQ(size, same_size);
        const array buffer(size);
        ASSERT_OK(FACTOR(_analysis, policy, buffer));
        ASSERT_OK(FACTOR(, policy, buffer));
        EXPECT_OK(cholesky ? hipsparseXcsric02_zeroPivot(handle, ic, &position)
                           : hipsparseXcsrilu02_zeroPivot(handle, ilu, &position));
        EXPECT_EQ(position, -1);
        for (const bool second : {false, true}) {
            const word op = cholesky && second;
            hipsparseSetMatFillMode(descr, word(!cholesky && second));
            hipsparseSetMatDiagType(descr, word(!cholesky && !second));
            ASSERT_OK(HIPSPARSE(p, csrsv2_bufferSize, handle, op, 3, 9, MATRIX, info, &size));
            ASSERT_OK(HIPSPARSE(p, csrsv2_analysis, handle, op, 3, 9, MATRIX, info, policy, buffer));
            ASSERT_OK(HIPSPARSE(p, csrsv2_solve, handle, op, 3, 9, one, MATRIX, info, second ? y : x, second ? x : y,
                                policy, buffer));
        }
#undef FACTOR
        EXPECT_TRUE(matches(p, {1, 2, 3}, x.get(p)));
    });
}

TEST_P(TypedRoutines, HipsparseReportsAndBoostsAZeroPivot) {
    for (const precision p : precisions) {
        const numbers singular = {1, 2, 2, 4};
        const device_csr a(p, {2, 2, {{0, 0, 1}, {0, 1, 2}, {1, 0, 2}, {1, 1, 4}}});
        const array buffer(256), x(p, {1, 1}), one(p, {1}, array::host), boost(p, {5}, array::host);
        const hipsparse_handle handle;
        const hipsparse_descr descr;
        const ilu_info ilu;
        const solve_info info;
        const word none = 0;
        int position = 0;
        ASSERT_OK(HIPSPARSE(p, csrilu02_analysis, handle, 2, 4, MATRIX, ilu, none, buffer));
        ASSERT_OK(HIPSPARSE(p, csrilu02, handle, 2, 4, MATRIX, ilu, none, buffer));
        EXPECT_EQ(hipsparseXcsrilu02_zeroPivot(handle, ilu, &position), HIPSPARSE_STATUS_ZERO_PIVOT);
        EXPECT_EQ(std::exchange(position, 0), 1);
        ASSERT_OK(HIPSPARSE(p, csrsv2_analysis, handle, none, 2, 4, MATRIX, info, none, buffer));
        ASSERT_OK(HIPSPARSE(p, csrsv2_solve, handle, none, 2, 4, one, MATRIX, info, x, x, none, buffer));
        EXPECT_EQ(hipsparseXcsrsv2_zeroPivot(handle, info, &position), HIPSPARSE_STATUS_ZERO_PIVOT);
        EXPECT_EQ(position, 1);

        const double tolerance = 0.1;
        a.val.set(p, singular);
        ASSERT_OK(HIPSPARSE(p, csrilu02_numericBoost, handle, ilu, 1, &tolerance, boost));
        ASSERT_OK(HIPSPARSE(p, csrilu02, handle, 2, 4, MATRIX, ilu, none, buffer));
        EXPECT_EQ(a.val.get(p), (numbers{1, 2, 2, 5}));
    }
#undef MATRIX
}

TEST_P(TypedRoutines, RefuseBadArguments) {
    const sparse_handle handle;
    const sparse_descr descr;
    const sparse_info info;
    named_arguments legal = {
        {"handle", word(handle)}, {"descr", word(descr)}, {"info", word(info)}, {"op", 111}, {"op_b", 111},
        {"analysis", 0},          {"policy", 0},          {"base", 0}};
    const status_table* statuses = &rocsparse_statuses;
#define REFUSES(checks, call) EXPECT_REFUSALS(checks, *statuses, legal, call)
#define MATRIX a["descr"], a["val"], a["ptr"], a["ind"]
#define CSRSM \
    a["handle"], a["op"], a["op_b"], a["m"], a["nrhs"], a["nnz"], a["alpha"], MATRIX, a["b"], a["ldb"], a["info"]
    const std::string first = "H:handle E:op E:op_b S:m S:nrhs S:nnz S:ldb=3 P:descr P:info ",
                      rest = "E:policy T:descr=1 U:descr P:ptr P:val P:ind P:alpha P:b ";
    for (const precision p : precisions) {
        REFUSES(first + rest + "P:size", ROCSPARSE(p, csrsm_buffer_size, CSRSM, a["policy"], a["size"]));
        REFUSES(first + "E:analysis " + rest + "P:buffer",
                ROCSPARSE(p, csrsm_analysis, CSRSM, a["analysis"], a["policy"], a["buffer"]));
        REFUSES(first + rest + "P:buffer", ROCSPARSE(p, csrsm_solve, CSRSM, a["policy"], a["buffer"]));
        REFUSES("H:handle E:base S:nnz P:y P:val P:ind",
                ROCSPARSE(p, gthr, a["handle"], a["nnz"], a["y"], a["val"], a["ind"], a["base"]));
    }
    REFUSES("H:handle P:info P:position", rocsparse_csrsm_zero_pivot(a["handle"], a["info"], a["position"]));
    REFUSES("H:handle P:info", rocsparse_csrsm_clear(a["handle"], a["info"]));
    REFUSES("H:handle S:n P:perm", rocsparse_create_identity_permutation(a["handle"], a["n"], a["perm"]));
    REFUSES("H:handle S:m S:n S:nnz P:ptr P:ind P:size",
            rocsparse_csrsort_buffer_size(a["handle"], a["m"], a["n"], a["nnz"], a["ptr"], a["ind"], a["size"]));
    REFUSES("H:handle S:m S:n S:nnz P:descr P:ptr P:ind P:buffer",
            rocsparse_csrsort(a["handle"], a["m"], a["n"], a["nnz"], a["descr"], a["ptr"], a["ind"], a["perm"],
                              a["buffer"]));

    statuses = &hipsparse_statuses;
    legal["op"] = 0;
#define SQUARE a["m"], a["nnz"], MATRIX, a["info"]
    const std::string square = "H:handle S:m S:nnz P:descr P:val P:ptr P:ind P:info ", work = "E:policy P:buffer";
    for (const precision p : precisions) {
        REFUSES(square + "E:op P:size", HIPSPARSE(p, csrsv2_bufferSize, a["handle"], a["op"], SQUARE, a["size"]));
        REFUSES(square + "E:op " + work,
                HIPSPARSE(p, csrsv2_analysis, a["handle"], a["op"], SQUARE, a["policy"], a["buffer"]));
        REFUSES(square + "E:op P:alpha P:x P:y " + work,
                HIPSPARSE(p, csrsv2_solve, a["handle"], a["op"], a["m"], a["nnz"], a["alpha"], MATRIX, a["info"],
                          a["x"], a["y"], a["policy"], a["buffer"]));
        REFUSES(square + "P:size", HIPSPARSE(p, csrilu02_bufferSize, a["handle"], SQUARE, a["size"]));
        REFUSES(square + "P:size", HIPSPARSE(p, csric02_bufferSizeExt, a["handle"], SQUARE, a["size"]));
        REFUSES(square + work, HIPSPARSE(p, csrilu02_analysis, a["handle"], SQUARE, a["policy"], a["buffer"]));
        REFUSES(square + work, HIPSPARSE(p, csric02_analysis, a["handle"], SQUARE, a["policy"], a["buffer"]));
        REFUSES(square + work, HIPSPARSE(p, csrilu02, a["handle"], SQUARE, a["policy"], a["buffer"]));
        REFUSES(square + work, HIPSPARSE(p, csric02, a["handle"], SQUARE, a["policy"], a["buffer"]));
        REFUSES("H:handle P:info P:tol P:val",
                HIPSPARSE(p, csrilu02_numericBoost, a["handle"], a["info"], 1, a["tol"], a["val"]));
    }
    REFUSES("H:handle P:info P:position", hipsparseXcsrsv2_zeroPivot(a["handle"], a["info"], a["position"]));
    REFUSES("H:handle P:info P:position", hipsparseXcsrilu02_zeroPivot(a["handle"], a["info"], a["position"]));
    REFUSES("H:handle P:info P:position", hipsparseXcsric02_zeroPivot(a["handle"], a["info"], a["position"]));
    REFUSES("P:made", hipsparseCreateCsrsv2Info(a["made"]));
#undef SQUARE
#undef CSRSM
#undef MATRIX
#undef REFUSES
}

}  // namespace
}  // namespace trivet::test
