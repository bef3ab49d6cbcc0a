// The solves and incomplete factors of BSR matrices, and the products with dense matrices, under both sets of names.
#include "compat/generic_problem.hpp"
#include "support/systems.hpp"

namespace trivet::test {
namespace {

class BlockRoutines : public on_chosen_device {};
VENDOR_SUITE(BlockRoutines);

/// A matrix of full blocks whose diagonal dominates, as numbers and as BSR. A square one is Hermitian.
struct block_problem {
    block_problem(precision p, int rows, int cols, int size, bool by_columns, int base, int zero_row = -1)
        : a{rows * size, cols * size} {
        dice luck(rows * size);
        std::map<std::pair<int, int>, wide> drawn;
        const auto value_at = [&](int i, int j) {
            if (i == j) return wide(i == zero_row ? 0 : 3);
            const wide z = drawn.try_emplace(std::minmax(i, j), luck.value() / (1.0 * a.rows)).first->second;
            return p.round(i < j ? z : std::conj(z));
        };
        sparse blocks{rows, cols};
        numbers values;
        for (int i = 0; i < rows; ++i)
            for (int j = 0; j < cols; ++j) {
                if (i != j && (i * j + i + j) % 3 != 1) continue;
                blocks.entries.push_back({i, j, 0});
                for (int k = 0; k < size * size; ++k) {
                    const int row = i * size + (by_columns ? k % size : k / size),
                              col = j * size + (by_columns ? k / size : k % size);
                    values.push_back(a.entries.emplace_back(row, col, value_at(row, col)).value);
                }
            }
        const compressed pattern(blocks, base);
        nnzb = static_cast<int>(blocks.entries.size());
        val = array(p, values), ptr = array(pattern.ptr), ind = array(pattern.ind);
        rocsparse_set_mat_index_base(descr, rocsparse_index_base(base));
    }

    /// Its entries are in the order of `val`.
    sparse a;
    int nnzb;
    array val, ptr, ind, buffer = array(256);
    sparse_handle handle;
    sparse_descr descr;
    sparse_info info;
};

/// The leading dimension of every dense matrix here.
constexpr int pitch = 70;

int place_of(int i, int j, bool by_rows) { return by_rows ? i * pitch + j : i + j * pitch; }

numbers column_of(const numbers& dense, int rows, int j, bool by_rows) {
    numbers column(rows);
    for (int i = 0; i < rows; ++i) column[i] = dense[place_of(i, j, by_rows)];
    return column;
}

/// Calls a typed routine of either library. Their objects are the same.
#define EITHER(theirs, hips, ...) (hip ? int{HIPSPARSE(p, hips, __VA_ARGS__)} : int{ROCSPARSE(p, theirs, __VA_ARGS__)})
#define BSR(m) m.descr, m.val, m.ptr, m.ind, size
#define ANALYSE(theirs, hips, m, ...)                                                                                \
    do {                                                                                                             \
        std::size_t bytes = 0;                                                                                       \
        ASSERT_OK(EITHER(theirs##_buffer_size, hips##_bufferSize, __VA_ARGS__, BSR(m), word(m.info), word(&bytes))); \
        EXPECT_GT(bytes, 0);                                                                                         \
        ASSERT_OK(hip ? int{HIPSPARSE(p, hips##_analysis, __VA_ARGS__, BSR(m), word(m.info), word(0), m.buffer)}     \
                      : ROCSPARSE(p, theirs##_analysis, __VA_ARGS__, BSR(m), m.info, word(0), word(0), m.buffer));   \
    } while (false)

word operation_for(bool hip, int number) { return hip ? number : rocsparse_operation_none + number; }

TEST_P(BlockRoutines, SolveAndFindTheBlockRowOfAZeroPivot) {
    for_each_point({2, 4, 3, 2, 2, 2, 2, 3, 2}, [&](const std::vector<int>& at) {
        const bool hip = at[0], many = at[7] > 0, by_rows = at[7] == 2, singular = at[8];
        const precision p = precisions[at[1]];
        const int size = std::array{1, 3, 9}[at[2]], mb = 7, m = mb * size, n = many ? 3 : 1;
        const triangle_options o{at[3], at[4] == 1, at[5] == 1, false, at[4]};
        const block_problem g(p, mb, mb, size, at[6], o.base, singular ? 5 * size - 1 : -1);
        rocsparse_set_mat_fill_mode(g.descr, rocsparse_fill_mode(o.upper));
        rocsparse_set_mat_diag_type(g.descr, rocsparse_diag_type(o.unit));
        const wide alpha = p.round({0.5, -1});
        const numbers given = random_numbers(p, pitch * pitch);
        numbers expected = given;
        for (int j = 0; j < n; ++j) {
            const numbers x = host_triangle(g.a, o, false).substitute(alpha, column_of(given, m, j, by_rows));
            for (int i = 0; i < m; ++i) expected[place_of(i, j, by_rows)] = x[i];
        }

        const array b(p, given), x(p, given), scale(p, {alpha}, array::host);
        const word dir = at[6], on_a = operation_for(hip, o.operation), on_x = operation_for(hip, by_rows);
        int position = -2, status = 0;
        if (many) {
            ANALYSE(bsrsm, bsrsm2, g, g.handle, dir, on_a, on_x, mb, n, g.nnzb);
            ASSERT_OK(EITHER(bsrsm_solve, bsrsm2_solve, g.handle, dir, on_a, on_x, mb, n, g.nnzb, scale, BSR(g),
                             word(g.info), b, pitch, x, pitch, word(0), g.buffer));
            status = VENDOR(rocsparse_bsrsm_zero_pivot, hipsparseXbsrsm2_zeroPivot, g.handle, word(g.info), &position);
        } else {
            ANALYSE(bsrsv, bsrsv2, g, g.handle, dir, on_a, mb, g.nnzb);
            ASSERT_OK(EITHER(bsrsv_solve, bsrsv2_solve, g.handle, dir, on_a, mb, g.nnzb, scale, BSR(g), word(g.info), b,
                             x, word(0), g.buffer));
            status = VENDOR(rocsparse_bsrsv_zero_pivot, hipsparseXbsrsv2_zeroPivot, g.handle, word(g.info), &position);
        }
        EXPECT_TRUE(matches(p, expected, x.get(p)));
        EXPECT_EQ(b.get(p), given);
        EXPECT_EQ(status != 0, singular && !o.unit);
        EXPECT_EQ(position, status != 0 ? 4 + o.base : -1);
    });
}

TEST_P(BlockRoutines, FactorInPlaceAsTheTextbookDoes) {
    for_each_point({2, 4, 3, 2, 2, 2}, [&](const std::vector<int>& at) {
        const bool hip = at[0], cholesky = at[3];
        const precision p = precisions[at[1]];
        const int size = std::array{1, 4, 9}[at[2]], mb = 8;
        const block_problem g(p, mb, mb, size, at[4], at[5]);
        const word dir = at[4];
        int position = -2;
        if (cholesky) {
            ANALYSE(bsric0, bsric02, g, g.handle, dir, mb, g.nnzb);
            ASSERT_OK(EITHER(bsric0, bsric02, g.handle, dir, mb, g.nnzb, BSR(g), word(g.info), word(0), g.buffer));
            EXPECT_OK(
                VENDOR(rocsparse_bsric0_zero_pivot, hipsparseXbsric02_zeroPivot, g.handle, word(g.info), &position));
        } else {
            ANALYSE(bsrilu0, bsrilu02, g, g.handle, dir, mb, g.nnzb);
            ASSERT_OK(EITHER(bsrilu0, bsrilu02, g.handle, dir, mb, g.nnzb, BSR(g), word(g.info), word(0), g.buffer));
            EXPECT_OK(
                VENDOR(rocsparse_bsrilu0_zero_pivot, hipsparseXbsrilu02_zeroPivot, g.handle, word(g.info), &position));
        }
        EXPECT_EQ(position, -1);
        const row_maps factors = reference_factors(g.a, cholesky);
        numbers expected;
        for (const entry& e : g.a.entries)
            expected.push_back(cholesky && e.col > e.row ? e.value : factors[e.row].at(e.col));
        EXPECT_TRUE(matches(p, expected, g.val.get(p)));
    });
}

TEST_P(BlockRoutines, ReportAndBoostAZeroPivot) {
    const int size = 2;
    for (const precision p : precisions)
        for (const bool hip : {false, true}) {
            const block_problem g(p, 1, 1, size, false, 1);
            const numbers singular = {1, 2, 2, 4};
            const word dir = 0;
            const auto factor = [&] {
                g.val.set(p, singular);
                return EITHER(bsrilu0, bsrilu02, g.handle, dir, 1, 1, BSR(g), word(g.info), word(0), g.buffer);
            };
            ANALYSE(bsrilu0, bsrilu02, g, g.handle, dir, 1, 1);
            ASSERT_OK(factor());
            int position = -2;
            EXPECT_EQ(rocsparse_bsrilu0_zero_pivot(g.handle, g.info, &position), rocsparse_status_zero_pivot);
            EXPECT_EQ(position, 1);
            const array limit(hip ? precision{'d'} : p.real(), {0.5}, array::host), boost(p, {5}, array::host);
            ASSERT_OK(EITHER(bsrilu0_numeric_boost, bsrilu02_numericBoost, g.handle, word(g.info), 1, limit, boost));
            ASSERT_OK(factor());
            EXPECT_EQ(g.val.get(p), (numbers{1, 2, 2, 5}));
            ASSERT_OK(rocsparse_bsrilu0_clear(g.handle, g.info));
            EXPECT_NE(factor(), 0);
        }
}

enum class product_routine { csrmm, bsrmm, spmm, coomv };

TEST_P(BlockRoutines, MultiplyDenseMatricesAndLeaveThePadding) {
    for_each_point({2, 4, 4, 3, 3, 2, 2}, [&](const std::vector<int>& at) {
        using enum product_routine;
        const auto routine = product_routine(at[2]);
        const bool hip = at[0] && routine != coomv, c_by_rows = routine == spmm && at[5];
        const precision p = precisions[at[1]];
        const int size = 3, mb = 7, kb = 5, n = routine == coomv ? 1 : 6, on_a = routine == bsrmm ? 0 : at[3],
                  on_b = routine == coomv   ? 0
                         : routine == bsrmm ? at[4] % 2
                                            : at[4];
        const int m = mb * size, k = kb * size, inputs = on_a ? m : k, outputs = on_a ? k : m;
        const block_problem g(p, mb, kb, size, at[5], at[6]);
        const wide alpha = p.round({0.5, -1}), beta = p.round({-0.25, 0.5});
        const numbers given = random_numbers(p, pitch * pitch);
        numbers expected = given;
        for (int j = 0; j < n; ++j) {
            numbers column = column_of(given, inputs, j, on_b != 0);
            if (on_b == 2) std::ranges::transform(column, column.begin(), [](wide z) { return std::conj(z); });
            column = product(g.a, column, static_cast<op>(on_a));
            for (int i = 0; i < outputs; ++i) {
                wide& sum = expected[place_of(i, j, c_by_rows)];
                sum = alpha * column[i] + beta * sum;
            }
        }

        sparse sorted = g.a;
        std::ranges::sort(sorted.entries, {}, [](const entry& e) { return std::pair(e.row, e.col); });
        const device_csr a(p, sorted, at[6]);
        const array b(p, given), c(p, given), first(p, {alpha}, array::host), second(p, {beta}, array::host);
        const word trans = operation_for(hip, on_a), trans_b = operation_for(hip, on_b);
#define CSRMM m, n, k, a.nnz, first, g.descr, a.val, a.ptr, a.ind, b, pitch, second, c, pitch
        if (routine == csrmm) {
            ASSERT_OK(hip && on_b == 0 ? HIPSPARSE(p, csrmm, g.handle, trans, CSRMM)
                                       : EITHER(csrmm, csrmm2, g.handle, trans, trans_b, CSRMM));
#undef CSRMM
        } else if (routine == bsrmm) {
            ASSERT_OK(EITHER(bsrmm, bsrmm, g.handle, word(at[5]), trans, trans_b, mb, n, kb, g.nnzb, first, BSR(g), b,
                             pitch, second, c, pitch));
        } else if (routine == coomv) {
            std::vector<int> rows;
            for (const entry& e : sorted.entries) rows.push_back(static_cast<int>(e.row) + at[6]);
            ASSERT_OK(ROCSPARSE(p, coomv, g.handle, trans, m, k, a.nnz, first, g.descr, a.val, array(rows), a.ind, b,
                                second, c));
        } else {
            generic_problem generic(hip, p, sorted, storage((at[3] + 2 * at[4]) % 5), {.operation = on_a});
            const auto from = generic.matrix(b, on_b ? n : inputs, on_b ? inputs : n, pitch, false),
                       to = generic.matrix(c, outputs, n, pitch, c_by_rows);
            for (int stage = at[6] ? 1 : 3; stage <= 3; ++stage)
                ASSERT_OK(generic.spmm(stage, on_b, first.value, from.get(), second.value, to.get()));
        }
        EXPECT_TRUE(matches(p, expected, c.get(p)));
    });
}

TEST_P(BlockRoutines, RefuseBadArguments) {
    const sparse_handle handle;
    const sparse_descr descr;
    const sparse_info info;
    for (const bool hip : {false, true}) {
        const named_arguments legal = {{"handle", word(handle)},
                                       {"descr", word(descr)},
                                       {"info", word(info)},
                                       {"dir", 0},
                                       {"op", operation_for(hip, 0)},
                                       {"op_b", operation_for(hip, 0)},
                                       {"policy", 0},
                                       {"analysis", 0},
                                       {"ldb", 16},
                                       {"ldx", 16}};
#define REFUSES(checks, call) EXPECT_REFUSALS(checks, hip ? hipsparse_statuses : rocsparse_statuses, legal, call)
#define MATRIX a["descr"], a["val"], a["ptr"], a["ind"], a["block_dim"]
#define REFUSES_ANALYSIS(before, after, theirs, hips, ...)                                                     \
    REFUSES((before) + (after) + "P:size",                                                                     \
            EITHER(theirs##_buffer_size, hips##_bufferSize, __VA_ARGS__, MATRIX, a["info"], a["size"]));       \
    REFUSES((before) + (hip ? "" : "E:analysis ") + "E:policy " + (after) + "P:buffer",                        \
            hip ? int{HIPSPARSE(p, hips##_analysis, __VA_ARGS__, MATRIX, a["info"], a["policy"], a["buffer"])} \
                : ROCSPARSE(p, theirs##_analysis, __VA_ARGS__, MATRIX, a["info"], a["analysis"], a["policy"],  \
                            a["buffer"]))
#define BSRSV a["handle"], a["dir"], a["op"], a["mb"], a["nnzb"]
#define BSRSM a["handle"], a["dir"], a["op"], a["op_b"], a["mb"], a["nrhs"], a["nnzb"]
#define FACTOR a["handle"], a["dir"], a["mb"], a["nnzb"]
#define DENSE a["b"], a["ldb"], a["beta"], a["c"], a["ldx"]
        const std::string objects = "H:handle P:descr P:info E:dir ", kind = "T:descr=1 U:descr ",
                          arrays = "S:mb S:nnzb S:block_dim=0 P:ptr P:val P:ind ",
                          factor =
                              "H:handle E:dir S:mb S:nnzb S:block_dim=0 P:descr " + kind + "P:val P:ptr P:ind P:info ";
        for (const precision p : precisions) {
            REFUSES_ANALYSIS(objects + "E:op ", kind + arrays, bsrsv, bsrsv2, BSRSV);
            REFUSES_ANALYSIS(objects + "E:op E:op_b ", kind + "S:nrhs " + arrays, bsrsm, bsrsm2, BSRSM);
            REFUSES_ANALYSIS(factor, "", bsrilu0, bsrilu02, FACTOR);
            REFUSES_ANALYSIS(factor, "", bsric0, bsric02, FACTOR);
            const std::string work = "E:policy " + kind + arrays;
            REFUSES(objects + "E:op " + work + "P:alpha P:b P:x P:buffer",
                    EITHER(bsrsv_solve, bsrsv2_solve, BSRSV, a["alpha"], MATRIX, a["info"], a["b"], a["x"], a["policy"],
                           a["buffer"]));
            REFUSES(objects + "E:op E:op_b " + work + "P:alpha P:b P:x P:buffer",
                    EITHER(bsrsm_solve, bsrsm2_solve, BSRSM, a["alpha"], MATRIX, a["info"], a["b"], a["ldb"], a["x"],
                           a["ldx"], a["policy"], a["buffer"]));
            REFUSES("S:nrhs S:ldb=15 S:ldx=15 P:alpha",
                    EITHER(bsrsm_solve, bsrsm2_solve, BSRSM, a["alpha"], MATRIX, a["info"], a["b"], a["ldb"], a["x"],
                           a["ldx"], a["policy"], a["buffer"]));
            REFUSES(factor + "E:policy P:buffer",
                    EITHER(bsrilu0, bsrilu02, FACTOR, MATRIX, a["info"], a["policy"], a["buffer"]));
            REFUSES(factor + "E:policy P:buffer",
                    EITHER(bsric0, bsric02, FACTOR, MATRIX, a["info"], a["policy"], a["buffer"]));
            const std::string options = "E:op E:op_b " + kind + "S:m S:n S:k S:nnz ",
                              operands = "S:ldb=3 S:ldx=3 P:alpha P:beta P:val P:ptr P:ind P:b P:c";
            REFUSES("H:handle P:descr " + options + operands,
                    EITHER(csrmm, csrmm2, a["handle"], a["op"], a["op_b"], a["m"], a["n"], a["k"], a["nnz"], a["alpha"],
                           a["descr"], a["val"], a["ptr"], a["ind"], DENSE));
            REFUSES("H:handle P:descr E:dir " + options + "S:block_dim=0 " + operands,
                    EITHER(bsrmm, bsrmm, a["handle"], a["dir"], a["op"], a["op_b"], a["m"], a["n"], a["k"], a["nnz"],
                           a["alpha"], MATRIX, DENSE));
            if (hip) continue;
            REFUSES("H:handle P:descr E:op " + kind + "S:m S:n S:nnz P:alpha P:beta P:val P:rows P:ind P:x P:y",
                    ROCSPARSE(p, coomv, a["handle"], a["op"], a["m"], a["n"], a["nnz"], a["alpha"], a["descr"],
                              a["val"], a["rows"], a["ind"], a["x"], a["beta"], a["y"]));
        }
#define REFUSES_QUERIES(theirs, hips)                                                                           \
    REFUSES("H:handle P:info P:position", VENDOR(rocsparse_##theirs##_zero_pivot, hipsparseX##hips##_zeroPivot, \
                                                 a["handle"], a["info"], a["position"]));                       \
    EXPECT_REFUSALS("H:handle P:info", rocsparse_statuses, legal, rocsparse_##theirs##_clear(a["handle"], a["info"]))
        REFUSES_QUERIES(bsrsv, bsrsv2);
        REFUSES_QUERIES(bsrsm, bsrsm2);
        REFUSES_QUERIES(bsrilu0, bsrilu02);
        REFUSES_QUERIES(bsric0, bsric02);
    }
}

#undef REFUSES_QUERIES
#undef DENSE
#undef FACTOR
#undef BSRSM
#undef BSRSV
#undef REFUSES_ANALYSIS
#undef MATRIX
#undef REFUSES
#undef ANALYSE
#undef BSR
#undef EITHER

}  // namespace
}  // namespace trivet::test
