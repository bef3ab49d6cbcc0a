// The generic interfaces of rocSPARSE and hipSPARSE.
#include "compat/generic_problem.hpp"

namespace trivet::test {
namespace {

class Generic : public on_chosen_device {
protected:
    static constexpr precision real_double{'d'};
    static constexpr wide alpha{-1.5, 0.5}, beta{0.25, -1};

    static numbers product(const sparse& a, int operation, wide scale, const numbers& x, wide keep, numbers y) {
        for (wide& z : y) z *= keep;
        for (const entry& e : a.entries)
            if (operation == 0)
                y[e.row] += scale * e.value * x[e.col];
            else
                y[e.col] += scale * (operation == 2 ? std::conj(e.value) : e.value) * x[e.row];
        return y;
    }
};
VENDOR_SUITE(Generic);

TEST_P(Generic, SpsvMatchesSubstitutionAndSeesNewValues) {
    for_each_point({2, 4, 5, 3, 2, 2, 2}, [&](const std::vector<int>& at) {
        const precision p = precisions[at[1]];
        const int m = at[0] + at[1] + at[3] == 3 ? at[6] : 33;
        const triangle_options o{at[3], at[4] == 1, at[5] == 1, false, at[6]};
        sparse a = dominant_matrix(p, m, m);
        generic_problem g(at[0], p, a, storage(at[2]), o, at[4] != at[5]);
        const numbers rhs = random_numbers(p, m);
        const array x(p, rhs), y(m * p.bytes()), scale(p, {alpha}, g.place);
        const auto from = g.vector(x, m), to = g.vector(y, m);
        for (const int stage : {1, 2}) ASSERT_OK(g.spsv(stage, scale.value, from.get(), to.get()));
        EXPECT_TRUE(y.untouched() && g.size > 0);
        ASSERT_OK(g.spsv(3, scale.value, from.get(), to.get()));
        EXPECT_TRUE(matches(p, host_triangle(a, o, false).substitute(p.round(alpha), rhs), y.get(p)));

        numbers doubled = g.val.get(p);
        for (wide& z : doubled) z *= 2;
        for (entry& e : a.entries) e.value *= 2;
        g.val.set(p, doubled);
        ASSERT_OK(g.spsv(3, scale.value, from.get(), from.get()));
        EXPECT_TRUE(matches(p, host_triangle(a, o, false).substitute(p.round(alpha), rhs), x.get(p)));
    });
}

TEST_P(Generic, OneDescriptorServesEveryTriangleAndNewArrays) {
    const precision p{'z'};
    const sparse a = dominant_matrix(p, 20, 20);
    const numbers rhs = random_numbers(p, 20);
    const array x(p, rhs), y(p, rhs), one(p, {1}, array::host);
    generic_problem g(true, p, a, storage::csr32);
    const auto from = g.vector(x, 20), to = g.vector(y, 20);
    const auto expect_solves = [&](const sparse& matrix, triangle_options o) {
        g.choose(o);
        ASSERT_OK(g.spsv(3, one.value, from.get(), to.get()));
        EXPECT_TRUE(matches(p, host_triangle(matrix, o, false).substitute(1, rhs), y.get(p)));
    };
    for (int k = 0; k < 24; ++k) expect_solves(a, {k % 3, k % 2 == 1, k / 6 % 2 == 1});

    sparse turned = a;
    for (entry& e : turned.entries) std::swap(e.row, e.col);
    std::ranges::stable_sort(turned.entries, {}, &entry::row);
    const device_csr other(p, turned);
    ASSERT_OK(hipsparseCsrSetPointers(word(g.mat), other.ptr, other.ind, other.val));
    expect_solves(turned, {});
}

TEST_P(Generic, SpsmTakesEveryLayoutAndLeavesThePadding) {
    for_each_point({2, 4, 3, 3, 2, 2, 2}, [&](const std::vector<int>& at) {
        const precision p = precisions[at[1]];
        const int m = 21, n = at[6] ? 5 : 1, ld = m + 2, on_b = at[3];
        const triangle_options o{at[2], at[4] == 1, false, false, at[5]};
        const sparse a = dominant_matrix(p, m, m);
        generic_problem g(at[0], p, a, storage((at[2] + at[3]) % 5), o, at[1] % 2 == 1);
        const auto place = [&](int i, int j, bool by_rows) { return by_rows ? i * ld + j : i + j * ld; };
        const numbers given = random_numbers(p, ld * ld);
        numbers expected = given;
        for (int j = 0; j < n; ++j) {
            numbers column(m);
            for (int i = 0; i < m; ++i) column[i] = given[on_b ? place(j, i, at[4]) : place(i, j, at[4])];
            if (on_b == 2) std::ranges::transform(column, column.begin(), [](wide z) { return std::conj(z); });
            column = host_triangle(a, o, false).substitute(p.round(alpha), column);
            for (int i = 0; i < m; ++i) expected[place(i, j, at[5])] = column[i];
        }
        const array b(p, given), c(p, given), scale(p, {alpha}, g.place);
        const auto from = g.matrix(b, on_b ? n : m, on_b ? m : n, ld, at[4]), to = g.matrix(c, m, n, ld, at[5]);
        for (const int stage : {1, 2, 3}) ASSERT_OK(g.spsm(stage, on_b, scale.value, from.get(), to.get()));
        EXPECT_TRUE(matches(p, expected, c.get(p)));
        EXPECT_EQ(b.get(p), given);
    });
}

TEST_P(Generic, SpmvMatchesTheSumWithAndWithoutPreprocessing) {
    for_each_point({2, 4, 5, 3, 2, 2}, [&](const std::vector<int>& at) {
        const precision p = precisions[at[1]];
        sparse a = dominant_matrix(p, 30, 17);
        if (at[0] + at[1] + at[3] == 3) a.entries.clear();
        const int inputs = at[3] ? 30 : 17, outputs = at[3] ? 17 : 30;
        generic_problem g(at[0], p, a, storage(at[2]), {.operation = at[3], .base = at[4]}, at[4] != at[5]);
        const numbers xs = random_numbers(p, inputs), ys = random_numbers(p, outputs);
        const array x(p, xs), y(p, ys), scale(p, {alpha}, g.place), keep(p, {beta}, g.place);
        const auto from = g.vector(x, inputs), to = g.vector(y, outputs);
        for (const int stage : {1, 1 + at[5], 3})
            ASSERT_OK(g.spmv(stage, scale.value, from.get(), keep.value, to.get()));
        EXPECT_TRUE(matches(p, product(a, at[3], p.round(alpha), xs, p.round(beta), ys), y.get(p)));
    });
}

TEST_P(Generic, SpmvMirrorsASymmetricMatrixUnderItsThreeNames) {
    const precision p = real_double;
    generic_problem g(false, p, {2, 2, {{0, 0, 1}, {1, 0, 2}, {1, 1, 3}}}, storage::csr64);
    const rocsparse_matrix_type symmetric = rocsparse_matrix_type_symmetric;
    ASSERT_OK(rocsparse_spmat_set_attribute(word(g.mat), rocsparse_spmat_matrix_type, &symmetric, sizeof(symmetric)));
    const array x(p, {1, 10}), y(p, {0, 0});
    const auto vectors = std::array{g.vector(x, 2), g.vector(y, 2)};
    const double one = 1;
    const word mat = g.mat, from = vectors[0].get(), to = vectors[1].get();
    ASSERT_OK(g.spmv(3, &one, from, &one, to));
    ASSERT_OK(
        rocsparse_spmv_ex(g.handle, g.op(0), &one, mat, from, &one, to, g.type(), word(0), word(3), &g.size, g.buffer));

    const scoped<rocsparse_spmv_descr, rocsparse_create_spmv_descr, rocsparse_destroy_spmv_descr> descr;
    rocsparse_error error = nullptr;
    const auto run = [&](int stage) {
        return rocsparse_v2_spmv(g.handle, descr, &one, mat, from, &one, to, word(stage), g.size, g.buffer, &error);
    };
    EXPECT_EQ(run(1), rocsparse_status_invalid_value);
    EXPECT_THAT(rocsparse_error_get_message(error), testing::HasSubstr("has not set"));
    EXPECT_OK(rocsparse_destroy_error(error));
    const int inputs[] = {rocsparse_spmv_alg_csr_adaptive, g.op(0), g.type(), g.type()};
    for (int k = 0; k < 4; ++k)
        ASSERT_OK(rocsparse_spmv_set_input(g.handle, descr, word(k), &inputs[k], sizeof(int), nullptr));
    ASSERT_OK(rocsparse_v2_spmv_buffer_size(g.handle, descr, mat, from, to, word(0), &g.size, nullptr));
    for (const int stage : {0, 1}) ASSERT_OK(run(stage));
    EXPECT_EQ(y.get(p), (numbers{3 * 21, 3 * 32}));

    const named_arguments legal = {{"handle", word(g.handle)},
                                   {"descr", word(descr)},
                                   {"input", 0},
                                   {"stage", 1},
                                   {"mat", mat},
                                   {"x", from},
                                   {"y", to}};
    EXPECT_REFUSALS("H:handle P:descr E:input P:data S:bytes=8", rocsparse_statuses, legal,
                    rocsparse_spmv_set_input(a["handle"], a["descr"], a["input"], a["data"], a["bytes"], nullptr));
    EXPECT_REFUSALS("H:handle P:descr E:stage P:mat P:x P:y P:size", rocsparse_statuses, legal,
                    rocsparse_v2_spmv_buffer_size(a["handle"], a["descr"], a["mat"], a["x"], a["y"], a["stage"],
                                                  a["size"], nullptr));
    EXPECT_REFUSALS("H:handle P:descr E:stage P:alpha P:mat P:x P:y P:beta", rocsparse_statuses, legal,
                    rocsparse_v2_spmv(a["handle"], a["descr"], a["alpha"], a["mat"], a["x"], a["beta"], a["y"],
                                      a["stage"], 0, nullptr, nullptr));
    EXPECT_EQ(y.get(p), (numbers{3 * 21, 3 * 32}));
}

TEST_P(Generic, SpitsvConvergesToTheSolution) {
    for_each_point({4, 3, 3, 2, 2}, [&](const std::vector<int>& at) {
        const precision p = precisions[at[0]];
        const int m = 25;
        const triangle_options o{at[2], at[3] == 1, false, false, at[4]};
        const sparse a = dominant_matrix(p, m, m);
        generic_problem g(false, p, a, storage(at[1]), o, at[3] != at[4]);
        const numbers rhs = random_numbers(p, m);
        const array x(p, rhs), y(p, numbers(m)), scale(p, {alpha}, g.place), tol(p.real(), {16 * p.eps()}, array::host),
            history(p.real(), numbers(50, -1), array::host);
        const auto from = g.vector(x, m), to = g.vector(y, m);
        int steps = 50;
        for (const int stage : {1, 2, 3})
            ASSERT_OK(rocsparse_spitsv(g.handle, &steps, tol, history, g.op(at[2]), scale, word(g.mat),
                                       word(from.get()), word(to.get()), g.type(), word(0), word(stage), &g.size,
                                       g.buffer));
        ASSERT_TRUE(0 < steps && steps <= m);
        EXPECT_THAT(history.get(p.real())[steps].real(), testing::AllOf(testing::Ge(0), testing::Le(16 * p.eps())));
        EXPECT_TRUE(matches(p, host_triangle(a, o, false).substitute(p.round(alpha), rhs), y.get(p)));
    });
}

TEST_P(Generic, DescriptorsGiveBackWhatTheyWereGiven) {
    int arrays[4] = {};
    std::int64_t rows = 0, cols = 0, count = 0;
    const void *first = nullptr, *second = nullptr, *val = nullptr;
    hipsparseIndexType_t row_type{}, column_type{};
    hipsparseIndexBase_t base{};
    hipDataType type{};
    hipsparseFormat_t format{};
    hipsparseOrder_t order{};
    hipsparseConstSpMatDescr_t csr = nullptr;
    ASSERT_OK(hipsparseCreateConstCsr(&csr, 2, 3, 4, arrays, arrays + 1, arrays + 2, HIPSPARSE_INDEX_64I,
                                      HIPSPARSE_INDEX_32I, HIPSPARSE_INDEX_BASE_ONE, HIP_C_32F));
    ASSERT_OK(
        hipsparseConstCsrGet(csr, &rows, &cols, &count, &first, &second, &val, &row_type, &column_type, &base, &type));
    ASSERT_OK(hipsparseSpMatGetFormat(csr, &format));
    EXPECT_EQ(std::tie(rows, cols, count, first, second, val), std::tuple(2, 3, 4, &arrays[0], &arrays[1], &arrays[2]));
    EXPECT_EQ(std::tie(row_type, column_type, base, type, format),
              std::tuple(HIPSPARSE_INDEX_64I, HIPSPARSE_INDEX_32I, HIPSPARSE_INDEX_BASE_ONE, HIP_C_32F,
                         HIPSPARSE_FORMAT_CSR));
    EXPECT_OK(hipsparseDestroySpMat(csr));

    hipsparseSpMatDescr_t coo = nullptr;
    hipsparseFillMode_t fill = HIPSPARSE_FILL_MODE_UPPER, found{};
    ASSERT_OK(hipsparseCreateCoo(&coo, 5, 6, 7, arrays, arrays, arrays, HIPSPARSE_INDEX_32I, HIPSPARSE_INDEX_BASE_ZERO,
                                 HIP_R_8I));
    ASSERT_OK(hipsparseCooSetPointers(coo, arrays + 1, arrays + 2, arrays));
    ASSERT_OK(hipsparseSpMatSetValues(coo, arrays + 3) +
              hipsparseSpMatSetAttribute(coo, HIPSPARSE_SPMAT_FILL_MODE, &fill, sizeof(fill)));
    ASSERT_OK(hipsparseConstCooGet(coo, &rows, &cols, &count, &first, &second, &val, &row_type, &base, &type));
    ASSERT_OK(hipsparseSpMatGetFormat(coo, &format) +
              hipsparseSpMatGetAttribute(coo, HIPSPARSE_SPMAT_FILL_MODE, &found, sizeof(found)));
    EXPECT_EQ(std::tie(rows, cols, count, first, second, val), std::tuple(5, 6, 7, &arrays[1], &arrays[2], &arrays[3]));
    EXPECT_EQ(std::tie(row_type, type, format, found),
              std::tuple(HIPSPARSE_INDEX_32I, HIP_R_8I, HIPSPARSE_FORMAT_COO, fill));
    EXPECT_OK(hipsparseDestroySpMat(coo));

    void *vector = nullptr, *matrix = nullptr;
    ASSERT_OK(hipsparseCreateDnVec(&vector, 9, arrays, HIP_R_64F) +
              hipsparseCreateDnMat(&matrix, 2, 3, 4, arrays, HIP_C_64F, HIPSPARSE_ORDER_ROW));
    ASSERT_OK(hipsparseDnVecSetValues(vector, arrays + 1) + hipsparseDnMatSetValues(matrix, arrays + 2));
    ASSERT_OK(hipsparseConstDnVecGet(vector, &count, &val, &type));
    EXPECT_EQ(std::tie(count, val, type), std::tuple(9, &arrays[1], HIP_R_64F));
    ASSERT_OK(hipsparseConstDnMatGet(matrix, &rows, &cols, &count, &val, &type, &order));
    EXPECT_EQ(std::tie(rows, cols, count, val, type, order),
              std::tuple(2, 3, 4, &arrays[2], HIP_C_64F, HIPSPARSE_ORDER_ROW));
    EXPECT_OK(hipsparseDestroyDnVec(vector) + hipsparseDestroyDnMat(matrix));
}

TEST_P(Generic, DescriptorsRefuseBadArguments) {
    for (const bool hip : {false, true}) {
        generic_problem g(hip, real_double, dominant_matrix(real_double, 4, 4), storage::csr32);
        const auto vector = g.vector(g.val, 2), matrix = g.matrix(g.val, 2, 2, 2, false);
        const named_arguments legal = {{"index", 2},       {"offset", 2},         {"base", 0},
                                       {"type", g.type()}, {"order", 1},          {"attribute", 0},
                                       {"mat", g.mat},     {"vec", vector.get()}, {"dense", matrix.get()}};
        const auto& statuses = hip ? hipsparse_statuses : rocsparse_statuses;
#define REFUSES(checks, theirs, hips, ...) EXPECT_REFUSALS(checks, statuses, legal, VENDOR(theirs, hips, __VA_ARGS__))
#define SPARSE a["rows"], a["cols"], a["nnz"], a["first"], a["second"], a["val"]
        const std::string sparse_checks = "P:descr S:rows S:cols S:nnz S:nnz=17 P:first P:second P:val ";
        REFUSES(sparse_checks + "E:offset E:index E:base E:type", rocsparse_create_csr_descr, hipsparseCreateCsr,
                a["descr"], SPARSE, a["offset"], a["index"], a["base"], a["type"]);
        REFUSES(sparse_checks + "E:index E:base E:type", rocsparse_create_const_coo_descr, hipsparseCreateConstCoo,
                a["descr"], SPARSE, a["index"], a["base"], a["type"]);
        REFUSES("P:descr S:size P:val E:type", rocsparse_create_dnvec_descr, hipsparseCreateDnVec, a["descr"],
                a["size"], a["val"], a["type"]);
        REFUSES("P:descr S:rows S:cols E:type E:order S:ld=3 P:val", rocsparse_create_dnmat_descr, hipsparseCreateDnMat,
                a["descr"], a["rows"], a["cols"], a["ld"], a["val"], a["type"], a["order"]);
        const std::string results = "P:mat P:rows P:cols P:nnz P:first P:second P:val P:i P:b P:t";
        REFUSES(results + " P:o", rocsparse_csr_get, hipsparseCsrGet, a["mat"], SPARSE, a["o"], a["i"], a["b"], a["t"]);
        REFUSES(results, rocsparse_coo_get, hipsparseCooGet, a["mat"], SPARSE, a["i"], a["b"], a["t"]);
        REFUSES("P:vec P:size P:val P:t", rocsparse_dnvec_get, hipsparseDnVecGet, a["vec"], a["size"], a["val"],
                a["t"]);
        REFUSES("P:dense P:rows P:cols P:ld P:val P:t P:o", rocsparse_dnmat_get, hipsparseDnMatGet, a["dense"],
                a["rows"], a["cols"], a["ld"], a["val"], a["t"], a["o"]);
        REFUSES("P:mat P:rows P:cols P:nnz", rocsparse_spmat_get_size, hipsparseSpMatGetSize, a["mat"], a["rows"],
                a["cols"], a["nnz"]);
        REFUSES("P:mat P:to", rocsparse_spmat_get_format, hipsparseSpMatGetFormat, a["mat"], a["to"]);
        REFUSES("P:mat P:to", rocsparse_spmat_get_index_base, hipsparseSpMatGetIndexBase, a["mat"], a["to"]);
        REFUSES("P:mat P:first P:second P:val", rocsparse_csr_set_pointers, hipsparseCsrSetPointers, a["mat"],
                a["first"], a["second"], a["val"]);
        REFUSES("P:mat P:first P:second P:val", rocsparse_coo_set_pointers, hipsparseCooSetPointers, a["mat"],
                a["first"], a["second"], a["val"]);
        REFUSES("P:mat E:attribute P:data S:bytes=8", rocsparse_spmat_get_attribute, hipsparseSpMatGetAttribute,
                a["mat"], a["attribute"], a["data"], a["bytes"]);
        REFUSES("P:mat E:attribute P:data S:bytes=8", rocsparse_spmat_set_attribute, hipsparseSpMatSetAttribute,
                a["mat"], a["attribute"], a["data"], a["bytes"]);
#define REFUSES_NULL(name, kind, Kind)                                                                         \
    REFUSES("P:" name " P:val", rocsparse_##kind##_get_values, hipsparse##Kind##GetValues, a[name], a["val"]); \
    REFUSES("P:" name " P:val", rocsparse_##kind##_set_values, hipsparse##Kind##SetValues, a[name], a["val"]); \
    REFUSES("P:" name, rocsparse_destroy_##kind##_descr, hipsparseDestroy##Kind, a[name])
        REFUSES_NULL("mat", spmat, SpMat);
        REFUSES_NULL("vec", dnvec, DnVec);
        REFUSES_NULL("dense", dnmat, DnMat);
#undef REFUSES_NULL
#undef SPARSE
#undef REFUSES
        const int no_fill_mode = 2;
        EXPECT_EQ(
            VENDOR(rocsparse_spmat_set_attribute, hipsparseSpMatSetAttribute, word(g.mat), word(0), &no_fill_mode, 4),
            statuses.at('E'));
    }
}

TEST_P(Generic, RoutinesRefuseBadArgumentsAndTouchNothing) {
    const precision p = real_double;
    for (const bool hip : {false, true}) {
        generic_problem g(hip, p, dominant_matrix(p, 4, 4), storage::csr32),
            oblong(hip, p, dominant_matrix(p, 4, 3), storage::csr32),
            single(hip, {'s'}, dominant_matrix({'s'}, 4, 4), storage::coo32);
        const array x(p, numbers(8, 1)), y(8 * sizeof(double));
        const auto held = std::array{g.vector(x, 4), g.vector(y, 4), g.matrix(x, 4, 2, 4, false),
                                     g.matrix(y, 4, 2, 4, false), g.vector(x, 3)};
        const word from = held[0].get(), to = held[1].get(), b = held[2].get(), c = held[3].get(),
                   too_short = held[4].get();
        const auto& statuses = hip ? hipsparse_statuses : rocsparse_statuses;
        const named_arguments legal = {{"handle", word(g.handle)},
                                       {"op", g.op(0)},
                                       {"op_b", g.op(0)},
                                       {"mat", g.mat},
                                       {"x", from},
                                       {"y", to},
                                       {"b", b},
                                       {"c", c},
                                       {"type", g.type()},
                                       {"alg", 0},
                                       {"stage", 1}};
#define REFUSES(checks, call) EXPECT_REFUSALS(checks, statuses, legal, call)
#define SOLVE a["op"], a["alpha"], a["mat"], a["x"], a["y"], a["type"], a["alg"]
#define COLUMNS a["op"], a["op_b"], a["alpha"], a["mat"], a["b"], a["c"], a["type"], a["alg"]
#define PRODUCT a["op"], a["alpha"], a["mat"], a["x"], a["beta"], a["y"], a["type"], a["alg"]
#define SPMM a["op"], a["op_b"], a["alpha"], a["mat"], a["b"], a["beta"], a["c"], a["type"], a["alg"]
        const std::string vectors = "E:op P:alpha P:mat P:x P:y E:type E:alg ",
                          matrices = "E:op E:op_b P:alpha P:mat P:b P:c E:type E:alg ";
        if (hip) {
            REFUSES("H:handle " + vectors + "P:size",
                    hipsparseSpSV_bufferSize(a["handle"], SOLVE, a["descr"], a["size"]));
            REFUSES("P:descr H:handle " + vectors, hipsparseSpSV_analysis(a["handle"], SOLVE, a["descr"], a["buffer"]));
            REFUSES("P:descr H:handle " + vectors, hipsparseSpSV_solve(a["handle"], SOLVE, a["descr"]));
            REFUSES("H:handle " + matrices + "P:size",
                    hipsparseSpSM_bufferSize(a["handle"], COLUMNS, a["descr"], a["size"]));
            REFUSES("P:descr H:handle " + matrices,
                    hipsparseSpSM_analysis(a["handle"], COLUMNS, a["descr"], a["buffer"]));
            REFUSES("P:descr H:handle " + matrices, hipsparseSpSM_solve(a["handle"], COLUMNS, a["descr"], a["buffer"]));
            REFUSES("H:handle " + vectors + "P:size P:beta", hipsparseSpMV_bufferSize(a["handle"], PRODUCT, a["size"]));
            REFUSES("H:handle " + vectors + "P:beta", hipsparseSpMV_preprocess(a["handle"], PRODUCT, a["buffer"]));
            REFUSES("H:handle " + vectors + "E:alg=5 P:beta", hipsparseSpMV(a["handle"], PRODUCT, a["buffer"]));
            REFUSES("H:handle " + matrices + "P:size P:beta", hipsparseSpMM_bufferSize(a["handle"], SPMM, a["size"]));
            REFUSES("H:handle " + matrices + "P:beta", hipsparseSpMM_preprocess(a["handle"], SPMM, a["buffer"]));
            REFUSES("H:handle " + matrices + "P:beta", hipsparseSpMM(a["handle"], SPMM, a["buffer"]));
            REFUSES("P:descr", hipsparseSpSV_createDescr(a["descr"]));
            REFUSES("P:descr", hipsparseSpSM_createDescr(a["descr"]));
        } else {
#define STAGE a["stage"], a["size"], a["buffer"]
            REFUSES("H:handle " + vectors + "E:stage P:size", rocsparse_spsv(a["handle"], SOLVE, STAGE));
            REFUSES("H:handle " + matrices + "E:stage P:size", rocsparse_spsm(a["handle"], COLUMNS, STAGE));
            REFUSES("H:handle " + vectors + "E:stage P:size P:beta", rocsparse_spmv(a["handle"], PRODUCT, STAGE));
            REFUSES("H:handle " + matrices + "E:stage P:size P:beta", rocsparse_spmm(a["handle"], SPMM, STAGE));
            REFUSES("H:handle P:steps " + vectors + "E:stage P:size",
                    rocsparse_spitsv(a["handle"], a["steps"], a["tol"], a["history"], SOLVE, STAGE));
#undef STAGE
        }
#undef SPMM
#undef PRODUCT
#undef COLUMNS
#undef SOLVE
#undef REFUSES
        const word alpha_unread;
        EXPECT_EQ(g.spsv(3, alpha_unread, too_short, to), statuses.at('S'));
        EXPECT_EQ(g.spsm(3, 1, alpha_unread, b, c), statuses.at('S'));
        EXPECT_EQ(g.spmv(3, alpha_unread, too_short, alpha_unread, to), statuses.at('S'));
        EXPECT_EQ(g.spmm(3, 1, alpha_unread, b, alpha_unread, c), statuses.at('S'));
        EXPECT_EQ(oblong.spsv(3, alpha_unread, from, to), statuses.at('S'));
        EXPECT_EQ(single.spsv(3, alpha_unread, from, to), statuses.at('T'));
        EXPECT_EQ(single.spmv(3, alpha_unread, from, alpha_unread, to), statuses.at('T'));
        EXPECT_TRUE(y.untouched());
    }
}

TEST_P(Generic, ASolveIsCapturedOnAGpuAndCaptureIsRefusedOnTheCpu) {
    const precision p = real_double;
    const sparse a = dominant_matrix(p, 20, 20);
    generic_problem g(false, p, a, storage::coo32);
    hipStreamCaptureStatus status = hipStreamCaptureStatusActive;
    ASSERT_OK(hipStreamIsCapturing(g.stream, &status));
    EXPECT_EQ(status, hipStreamCaptureStatusNone);
    if (!on_gpu()) {
        EXPECT_EQ(hipStreamBeginCapture(g.stream, hipStreamCaptureModeGlobal), hipErrorNotSupported);
        EXPECT_EQ(hipGetLastError(), hipErrorNotSupported);
        return;
    }
    const numbers rhs = random_numbers(p, 20);
    const array x(p, rhs), y(20 * sizeof(double));
    const auto from = g.vector(x, 20), to = g.vector(y, 20);
    const double one = 1;
    hipGraph_t graph = nullptr;
    hipGraphExec_t runnable = nullptr;
    ASSERT_OK(g.spsv(2, &one, from.get(), to.get()));
    ASSERT_OK(hipStreamBeginCapture(g.stream, hipStreamCaptureModeGlobal));
    EXPECT_OK(g.spsv(3, &one, from.get(), to.get()));
    ASSERT_OK(hipStreamEndCapture(g.stream, &graph));
    EXPECT_TRUE(y.untouched());
    ASSERT_OK(hipGraphInstantiate(&runnable, graph, nullptr, nullptr, 0));
    ASSERT_OK(hipGraphLaunch(runnable, g.stream));
    EXPECT_TRUE(matches(p, host_triangle(a, {}, false).substitute(1, rhs), y.get(p)));
    EXPECT_OK(hipGraphExecDestroy(runnable) + hipGraphDestroy(graph));
}

}  // namespace
}  // namespace trivet::test
