// trivet.h. The routines have suites of their own; this one checks that each argument arrives, and each failure.
#include "support/backends.hpp"
#include "support/systems.hpp"
#include "trivet/solve.hpp"
#include "trivet/trivet.h"

namespace trivet::test {
namespace {

using testing::ElementsAre;

class CApi : public on_each_backend {
protected:
    void SetUp() override {
        on_each_backend::SetUp();
        if (IsSkipped()) return;
        ASSERT_EQ(ctx.is_gpu() ? trivet_context_create_gpu(nullptr, -1, &c) : trivet_context_create_cpu(1, &c), 0);
    }
    void TearDown() override { trivet_context_destroy(c); }

    buffer<double> doubles(const std::vector<double>& values) const { return buffer(ctx, values); }

    trivet_context* c = nullptr;
};
INSTANTIATE_TEST_SUITE_P(, CApi, testing::Values("cpu", "gpu"), [](const auto& backend) { return backend.param; });

#define ASSERT_OK(call) ASSERT_EQ(call, TRIVET_SUCCESS) << trivet_last_error()

void expect_failure(trivet_status status, trivet_status expected, const char* words) {
    EXPECT_EQ(status, expected);
    EXPECT_THAT(trivet_last_error(), testing::HasSubstr(words));
}

template <class T, class I>
trivet_csr describe(csr_matrix<T, I>& a) {
    return {1 + std::is_same_v<real_of<T>, double> + 2 * !real_scalar<T>,
            8 * sizeof(I),
            a.rows,
            a.cols,
            a.nnz(),
            a.offsets.data(),
            a.indices.data(),
            a.values.data(),
            a.base};
}

const sparse two_by_two{2, 2, {{0, 0, 2}, {0, 1, 3}, {1, 0, 1}, {1, 1, 4}}};

TEST_P(CApi, TagsPickEveryType) {
    for_each_scalar_and_index([&]<class T, class I>() {
        auto matrix = upload<T, I>(ctx, two_by_two, 1);
        const trivet_csr a = describe(matrix);
        buffer x(ctx, std::vector<T>{2, 9});
        const T alpha = 3;
        trivet_trsv_plan* plan = nullptr;
        trivet_trsv_create(c, &a, TRIVET_LOWER, TRIVET_DIAG_STORED, TRIVET_OP_NONE, &plan);
        trivet_trsv_solve(plan, &alpha, x.data(), x.data());
        EXPECT_TRUE(x.to_host() == std::vector<T>({3, 6})) << trivet_last_error();
        trivet_trsv_destroy(plan);
    });
}

TEST_P(CApi, Factors) {
    // The lower triangle of rows (2, 3), (3, 4), whose determinant is -1.
    auto matrix = upload<double, int>(ctx, sparse{2, 2, {{0, 0, 2}, {1, 0, 3}, {1, 1, 4}}}, 1);
    const trivet_csr a = describe(matrix);
    trivet_options* options = nullptr;
    trivet_factorization* f = nullptr;
    ASSERT_OK(trivet_options_create(&options));
    ASSERT_OK(trivet_options_set(options, "factorize_triangle", "lower"));
    ASSERT_OK(trivet_options_set(options, "factorize_kind", "cholesky"));
    expect_failure(trivet_factorization_create(c, &a, options, &f), TRIVET_ZERO_PIVOT, "definite");
    expect_failure(trivet_options_set(options, "factorize_kind", "qr"), TRIVET_INVALID_ARGUMENT, "cholesky, ldl, lu");
    ASSERT_OK(trivet_options_set(options, "factorize_kind", "ldl"));
    ASSERT_OK(trivet_options_set_permutation(options, std::array{1, 1}.data(), 2));
    EXPECT_NE(trivet_factorization_create(c, &a, options, &f), TRIVET_SUCCESS);
    ASSERT_OK(trivet_options_set_permutation(options, std::array{1, 0}.data(), 2));
    const auto refuse = [](void* calls, const char* /*stage*/, int64_t /*done*/, int64_t /*total*/) {
        return ++*static_cast<int*>(calls);
    };
    int calls = 0;
    ASSERT_OK(trivet_context_set_monitor(c, refuse, &calls));
    expect_failure(trivet_factorization_create(c, &a, options, &f), TRIVET_CANCELLED, "monitor");
    ASSERT_OK(trivet_context_set_monitor(c, nullptr, nullptr));
    ASSERT_OK(trivet_factorization_create(c, &a, options, &f));
    EXPECT_EQ(calls, 1);
    trivet_options_destroy(options);

    const auto near = [](const std::vector<double>& x) { return testing::Pointwise(testing::DoubleNear(1e-12), x); };
    auto x = doubles({8, 11}), block = doubles({2, 3, 3, 4});
    trivet_refinement_report refinement{1, -1};
    ASSERT_OK(trivet_factorization_solve(f, TRIVET_OP_NONE, x.data(), x.data(), &refinement));
    EXPECT_THAT(x.to_host(), near({1, 2}));
    EXPECT_LT(refinement.backward_error, 1e-12);
    const trivet_dense both{TRIVET_DOUBLE, TRIVET_ROW_MAJOR, 2, 2, 2, block.data()};
    ASSERT_OK(trivet_factorization_solve_many(f, TRIVET_OP_TRANSPOSE, &both, &both, nullptr));
    EXPECT_THAT(block.to_host(), near({1, 0, 0, 1}));
    trivet_inertia signs;
    double sign = 0, logarithm = 1, rcond = 0;
    ASSERT_OK(trivet_factorization_inertia(f, &signs));
    ASSERT_OK(trivet_factorization_slogdet(f, &sign, &logarithm));
    ASSERT_OK(trivet_factorization_rcond(f, &rcond));
    EXPECT_THAT(signs, testing::FieldsAre(1, 1, 0));
    EXPECT_THAT(std::vector({sign, logarithm, rcond}), near({-1, 0, 1.0 / 49}));

    auto entries = doubles({0, 0, 0});
    ASSERT_OK(trivet_factorization_selected_inverse(f, TRIVET_OP_NONE, entries.data()));
    ASSERT_OK(trivet_factorization_inverse_diagonal(f, x.data()));
    EXPECT_THAT(entries.to_host(), near({-4, 3, -2}));
    EXPECT_THAT(x.to_host(), near({-4, -2}));
    expect_failure(trivet_factorization_sample(f, &both, &both), TRIVET_ZERO_PIVOT, "not positive definite");
    ASSERT_OK(trivet_factorization_update(f, doubles({4, 0, 16}).data()));
    ASSERT_OK(trivet_factorization_sample(f, &both, &both));
    EXPECT_THAT(block.to_host(), near({0.5, 0, 0, 0.25}));

    trivet_factorization_report report;
    ASSERT_OK(trivet_factorization_update(f, doubles({1, 1, 1}).data()));
    ASSERT_OK(trivet_factorization_get(f, &report));
    EXPECT_STREQ(report.kind, "ldl");
    EXPECT_EQ(report.rank_deficiency, 1);
    expect_failure(trivet_factorization_solve(f, TRIVET_OP_NONE, x.data(), x.data(), nullptr), TRIVET_ZERO_PIVOT,
                   "singular");
    expect_failure(trivet_factorization_rcond(nullptr, &rcond), TRIVET_INVALID_ARGUMENT, "null pointer");
    trivet_factorization_destroy(f);
}

TEST_P(CApi, FactorsABatchAndFindsASchurComplement) {
    const auto near = [](const std::vector<double>& x) { return testing::Pointwise(testing::DoubleNear(1e-12), x); };
    auto matrix = upload<double, int>(ctx, sparse{2, 2, {{0, 0, 2}, {0, 1, 3}, {1, 0, 3}, {1, 1, 4}}}, 1);
    trivet_csr a = describe(matrix);
    auto s = doubles({0});
    const trivet_dense corner{TRIVET_DOUBLE, TRIVET_ROW_MAJOR, 1, 1, 1, s.data()};
    ASSERT_OK(trivet_schur_complement(c, &a, std::array{1}.data(), nullptr, &corner));
    EXPECT_THAT(s.to_host(), near({-0.5}));
    expect_failure(trivet_schur_complement(c, &a, nullptr, nullptr, &corner), TRIVET_INVALID_ARGUMENT, "null pointer");

    auto values = doubles({2, 3, 3, 4, 1, 1, 1, 1}), x = doubles({8, 11, 1, 2});
    a.values = values.data();
    trivet_batch* batch = nullptr;
    expect_failure(trivet_batch_create(c, &a, 0, nullptr, &batch), TRIVET_INVALID_ARGUMENT, "not 0");
    ASSERT_OK(trivet_batch_create(c, &a, 2, nullptr, &batch));
    const trivet_dense column{TRIVET_DOUBLE, TRIVET_ROW_MAJOR, 4, 1, 1, x.data()};
    trivet_system_verdict verdicts[2];
    ASSERT_OK(trivet_batch_solve(batch, TRIVET_OP_NONE, &column, &column));
    ASSERT_OK(trivet_batch_verdicts(batch, verdicts));
    EXPECT_THAT(x.to_host(), testing::ElementsAre(testing::DoubleNear(1, 1e-12), testing::DoubleNear(2, 1e-12),
                                                  testing::IsNan(), testing::IsNan()));
    EXPECT_EQ(verdicts[0].status, TRIVET_SUCCESS);
    EXPECT_EQ(verdicts[1].status, TRIVET_ZERO_PIVOT);
    EXPECT_THAT(verdicts[1].message, testing::HasSubstr("singular"));

    trivet_inertia inertias[2];
    std::vector<double> signs(2), logarithms(2);
    ASSERT_OK(trivet_batch_update(batch, doubles({2, 3, 3, 4, 2, 0, 0, 4}).data()));
    ASSERT_OK(trivet_batch_inertia(batch, inertias));
    ASSERT_OK(trivet_batch_slogdet(batch, signs.data(), logarithms.data()));
    ASSERT_OK(trivet_batch_selected_inverse(batch, TRIVET_OP_NONE, values.data()));
    EXPECT_THAT(inertias, testing::ElementsAre(testing::FieldsAre(1, 1, 0), testing::FieldsAre(2, 0, 0)));
    EXPECT_THAT(signs, near({-1, 1}));
    EXPECT_THAT(logarithms, near({0, std::log(8)}));
    EXPECT_THAT(values.to_host(), near({-4, 3, 3, -2, 0.5, 0, 0, 0.25}));
    trivet_batch_destroy(batch);
}

TEST_P(CApi, Substitutes) {
    auto matrix = upload<double, int>(ctx, two_by_two);
    const trivet_csr a = describe(matrix);
    trivet_trsv_plan* plan = nullptr;
    ASSERT_OK(trivet_trsv_create(c, &a, TRIVET_UPPER, TRIVET_DIAG_STORED, TRIVET_OP_TRANSPOSE, &plan));
    trivet_context_destroy(std::exchange(c, nullptr));
    auto b = doubles({2, 4, 11, 10}), x = doubles({0, 0, 0, 0});
    const trivet_dense by_rows{TRIVET_DOUBLE, TRIVET_ROW_MAJOR, 2, 2, 2, b.data()};
    trivet_dense by_columns{TRIVET_DOUBLE, TRIVET_COLUMN_MAJOR, 2, 2, 2, x.data()};
    ASSERT_OK(trivet_trsv_solve_many(plan, nullptr, &by_rows, &by_columns));
    EXPECT_THAT(x.to_host(), ElementsAre(1, 2, 2, 1));
    by_columns.scalar_type = TRIVET_FLOAT;
    expect_failure(trivet_trsv_solve_many(plan, nullptr, &by_rows, &by_columns), TRIVET_INVALID_ARGUMENT,
                   "type tag of x");

    std::int64_t row = 9;
    ASSERT_OK(trivet_trsv_zero_pivot(plan, &row));
    EXPECT_EQ(row, -1);
    ASSERT_OK(trivet_trsv_update(plan, doubles({1, 1, 1, 0}).data()));
    ASSERT_OK(trivet_trsv_zero_pivot(plan, &row));
    EXPECT_EQ(row, 1);
    ASSERT_OK(trivet_trsv_solve(plan, nullptr, b.data(), x.data()));
    EXPECT_THAT(x.to_host(), ElementsAre(2, INFINITY, 2, 1));
    trivet_trsv_destroy(plan);
}

TEST_P(CApi, Sweeps) {
    auto matrix = upload<double, int>(ctx, two_by_two);
    const trivet_csr a = describe(matrix);
    trivet_itsv_plan* plan = nullptr;
    ASSERT_OK(trivet_itsv_create(c, &a, TRIVET_LOWER, TRIVET_DIAG_STORED, TRIVET_OP_NONE, &plan));
    auto b = doubles({2, 9}), x = doubles({0, 0});
    double history[4] = {-1, -1, -1, -1};
    trivet_itsv_options options{1e-12, 4, 0, history};
    trivet_itsv_result result{};
    const auto outcome = [&] { return std::vector<std::int64_t>{result.stop, result.steps, result.tests}; };
    ASSERT_OK(trivet_itsv_solve(plan, nullptr, b.data(), x.data(), &options, &result));
    EXPECT_THAT(outcome(), ElementsAre(TRIVET_ITSV_CONVERGED, 2, 3));
    EXPECT_THAT(history, ElementsAre(9, 1, 0, -1));
    options = {-1, 3, 0, nullptr};
    ASSERT_OK(trivet_itsv_solve(plan, nullptr, b.data(), x.data(), &options, &result));
    EXPECT_THAT(outcome(), ElementsAre(TRIVET_ITSV_LIMIT, 3, 3));
    const double alpha = 2;
    ASSERT_OK(trivet_itsv_sweep(plan, &alpha, b.data(), x.data(), 1));
    EXPECT_THAT(x.to_host(), ElementsAre(2, 4.25));
    ASSERT_OK(trivet_itsv_update(plan, doubles({0, 1, 1, 1}).data()));
    expect_failure(trivet_itsv_solve(plan, nullptr, b.data(), x.data(), &options, &result), TRIVET_ZERO_PIVOT, "row 0");
    ASSERT_OK(trivet_itsv_sweep(plan, nullptr, b.data(), x.data(), 1));
    EXPECT_EQ(x.to_host()[0], INFINITY);
    trivet_itsv_destroy(plan);
}

TEST_P(CApi, Converts) {
    auto matrix = upload<double, int>(ctx, {2, 6, {{0, 4, 5}, {1, 1, 7}}});
    auto transposed = csr_matrix<double>::allocate(ctx, 6, 2, 2), expanded = csr_matrix<double>::allocate(ctx, 2, 6, 8);
    const trivet_csr a = describe(matrix), back = describe(expanded);
    trivet_csr csc = describe(transposed);
    ASSERT_OK(trivet_validate(c, &a));
    ASSERT_OK(trivet_csr2csc(c, &a, &csc));
    csc.values = nullptr, csc.base = 1;
    ASSERT_OK(trivet_csr2csc(c, &a, &csc));
    EXPECT_THAT(transposed.values.to_host(), ElementsAre(7, 5));
    EXPECT_THAT(transposed.indices.to_host(), ElementsAre(2, 1));

    buffer<int> offsets(ctx, 2), indices(ctx, 2);
    buffer<double> values(ctx, 8);
    trivet_bsr bsr{{0, 0, 0, 0, 0, offsets.data(), indices.data(), values.data(), 0}, 2, 2, TRIVET_COLUMN_MAJOR};
    ASSERT_OK(trivet_count_blocks(c, &a, &bsr));
    ASSERT_THAT(std::vector({bsr.blocks.rows, bsr.blocks.cols, bsr.blocks.nnz}), ElementsAre(1, 3, 2));
    ASSERT_OK(trivet_csr2bsr(c, &a, &bsr));
    EXPECT_THAT(values.to_host(), ElementsAre(0, 0, 0, 7, 5, 0, 0, 0));
    ASSERT_OK(trivet_bsr2csr(c, &bsr, &back));
    EXPECT_THAT(expanded.values.to_host(), ElementsAre(0, 0, 5, 0, 0, 7, 0, 0));
    bsr.block_width = 0;
    expect_failure(trivet_count_blocks(c, &a, &bsr), TRIVET_INVALID_ARGUMENT, "blocks of 2 x 0");
}

TEST_P(CApi, FindsEigenpairsAndMultiplies) {
    auto d = doubles({2, 2}), e = doubles({1}), w = doubles({0, 0}), z = doubles({0, 0}), y = doubles({1, -7, 2});
    trivet_tridiag t{TRIVET_DOUBLE, 2, d.data(), e.data()};
    const trivet_tridiag_range top{TRIVET_RANGE_INDEX, 1, 1, 0, 0}, low{TRIVET_RANGE_VALUE, 0, 0, 0, 2};
    const trivet_dense vector{TRIVET_DOUBLE, TRIVET_COLUMN_MAJOR, 2, 1, 2, z.data()};
    std::int64_t count = 0, failed = 9;
    ASSERT_OK(trivet_tridiag_count(c, &t, &low, &count));
    EXPECT_EQ(count, 1);
    expect_failure(trivet_tridiag_eigenvalues(c, &t, nullptr, w.data(), 1, &count), TRIVET_INVALID_ARGUMENT,
                   "room for 1");
    ASSERT_OK(trivet_tridiag_eigenvalues(c, &t, nullptr, w.data(), 2, &count));
    EXPECT_THAT(w.to_host(), testing::Pointwise(testing::DoubleNear(1e-14), {1, 3}));
    ASSERT_OK(trivet_tridiag_eigenpairs(c, &t, &top, w.data(), &vector, &count, &failed, nullptr));
    EXPECT_TRUE(count == 1 && failed == 0);
    const double alpha = std::sqrt(2), beta = 10;
    ASSERT_OK(trivet_gemv(c, TRIVET_OP_NONE, &alpha, &vector, w.data(), 1, &beta, y.data() + 2, -2));
    EXPECT_THAT(y.to_host(), testing::Pointwise(testing::DoubleNear(1e-13), {13, -7, 23}));
    t.scalar_type = TRIVET_COMPLEX_FLOAT;
    expect_failure(trivet_tridiag_count(c, &t, nullptr, &count), TRIVET_INVALID_ARGUMENT, "complex");
}

TEST_P(CApi, FailuresAreStatusesWithMessages) {
    auto matrix = upload<double, int>(ctx, {2, 2, {{1, 5, 1}}});
    trivet_csr a = describe(matrix);
    trivet_trsv_plan* plan = nullptr;
    trivet_context* other = nullptr;
    void* memory = nullptr;
    expect_failure(trivet_validate(c, &a), TRIVET_INVALID_INPUT, "row 1");
    expect_failure(trivet_validate(nullptr, &a), TRIVET_INVALID_ARGUMENT, "the context is a null pointer");
    expect_failure(trivet_trsv_create(c, &a, 2, 0, 0, &plan), TRIVET_INVALID_ARGUMENT, "2 is not a trivet_uplo");
    expect_failure(trivet_trsv_solve(plan, nullptr, nullptr, nullptr), TRIVET_INVALID_ARGUMENT,
                   "plan is a null pointer");
    a.index_type = 16;
    expect_failure(trivet_validate(c, &a), TRIVET_INVALID_ARGUMENT, "16 is not a trivet_index_type");
    expect_failure(trivet_context_create_gpu(nullptr, 1000, &other), TRIVET_NO_DEVICE, "no GPU");
    expect_failure(trivet_allocate(c, std::size_t{1} << 46, &memory), TRIVET_OUT_OF_MEMORY, "memory");
    EXPECT_TRUE(!plan && !other && !memory);
    EXPECT_EQ(trivet_gpu_available(), gpu_available());
    EXPECT_EQ(trivet_release_gpu_memory(), TRIVET_SUCCESS);
    EXPECT_STREQ(trivet_version(), version());
}

auto near(std::vector<double> values) { return testing::Pointwise(testing::DoubleNear(1e-7), values); }

using options_handle = std::unique_ptr<trivet_options, decltype(&trivet_options_destroy)>;

options_handle options_of(const std::vector<std::pair<const char*, const char*>>& settings) {
    trivet_options* options = nullptr;
    EXPECT_EQ(trivet_options_create(&options), TRIVET_SUCCESS);
    for (const auto& [name, value] : settings) EXPECT_EQ(trivet_options_set(options, name, value), TRIVET_SUCCESS);
    return {options, trivet_options_destroy};
}

TEST_P(CApi, MultipliesAndFactors) {
    auto matrix = upload<double, int>(ctx, two_by_two);
    const trivet_csr a = describe(matrix);
    auto x = doubles({1, 2}), y = doubles({1, 1});
    const double two = 2;
    ASSERT_OK(trivet_csrmv(c, TRIVET_OP_TRANSPOSE, &two, &a, x.data(), &two, y.data()));
    EXPECT_THAT(y.to_host(), ElementsAre(10, 24));
    auto one_block = upload<double, int>(ctx, {1, 1, {{0, 0, 0}}});
    trivet_bsr blocked{describe(one_block), 2, 2, TRIVET_COLUMN_MAJOR};
    blocked.blocks.values = a.values;
    ASSERT_OK(trivet_bsrmv(c, TRIVET_OP_NONE, nullptr, &blocked, x.data(), nullptr, y.data()));
    EXPECT_THAT(y.to_host(), ElementsAre(4, 11));

    trivet_precond* m = nullptr;
    ASSERT_OK(trivet_precond_create(c, &a, options_of({{"precond", "ilu0"}}).get(), &m));
    ASSERT_OK(trivet_precond_apply(m, 1, y.data(), y.data()));
    EXPECT_THAT(y.to_host(), near({1, 2}));
    trivet_factor_report report;
    trivet_csr factors;
    ASSERT_OK(trivet_precond_get(m, nullptr, &factors));
    ASSERT_EQ(factors.nnz, 4);
    buffer<double> values(ctx, 4);
    ctx.copy(values.data(), factors.values, values.bytes());
    EXPECT_THAT(values.to_host(), ElementsAre(2, 3, 0.5, 2.5));
    ASSERT_OK(trivet_precond_update(m, doubles({1, 1, 1, 1}).data()));
    ASSERT_OK(trivet_precond_get(m, &report, nullptr));
    EXPECT_EQ(report.bad_pivot, 1);
    EXPECT_GT(report.shift, 0);
    trivet_precond_destroy(m);
}

TEST_P(CApi, ASingularMatrixHasNoExactFactors) {
    auto regular = upload<double, int>(ctx, two_by_two);
    auto ones = doubles({1, 1, 1, 1}), x = doubles({8, 9});
    trivet_csr a = describe(regular), singular = a;
    singular.values = ones.data();
    const options_handle options = options_of({{"precond", "lu"}});
    trivet_precond* m = nullptr;
    expect_failure(trivet_precond_create(c, &singular, options.get(), &m), TRIVET_ZERO_PIVOT, "singular");
    ASSERT_EQ(m, nullptr);
    ASSERT_OK(trivet_precond_create(c, &a, options.get(), &m));
    expect_failure(trivet_precond_get(m, nullptr, &singular), TRIVET_INVALID_ARGUMENT, "only ilu0 and ic0");
    expect_failure(trivet_precond_update(m, ones.data()), TRIVET_ZERO_PIVOT, "singular");
    expect_failure(trivet_precond_apply(m, 0, ones.data(), x.data()), TRIVET_ZERO_PIVOT, "singular");
    ASSERT_OK(trivet_precond_update(m, a.values));
    ASSERT_OK(trivet_precond_apply(m, 0, x.data(), x.data()));
    EXPECT_THAT(x.to_host(), near({1, 2}));
    trivet_precond_destroy(m);
}

/// Multiplies by a matrix through the C interface.
struct product_with {
    trivet_context* c;
    trivet_csr a;

    trivet_operator as_operator() {
        return {[](void* data, const void* x, void* y) -> int {
                    const auto& self = *static_cast<product_with*>(data);
                    return trivet_csrmv(self.c, TRIVET_OP_NONE, nullptr, &self.a, x, nullptr, y);
                },
                this};
    }
};

TEST_P(CApi, SolvesSystems) {
    auto matrix = upload<double, int>(ctx, two_by_two);
    product_with p{c, describe(matrix)};
    auto b = doubles({8, 9}), x = doubles({0, 0});
    options_handle options = options_of({{"method", "gmres"}, {"precond", "none"}});
    trivet_solve_result result;
    ASSERT_OK(trivet_solve(c, &p.a, b.data(), x.data(), options.get(), &result));
    EXPECT_THAT(x.to_host(), near({1, 2}));
    ASSERT_GE(result.iterations, 2);
    ASSERT_EQ(result.history_count, result.iterations + 1);
    EXPECT_EQ(result.history[0], 1);
    EXPECT_EQ(result.strategy.method, TRIVET_GMRES);

    const double after_one = result.history[1];
    ASSERT_OK(trivet_options_set(options.get(), "max_iterations", "1"));
    ASSERT_OK(trivet_solve_operator(c, TRIVET_DOUBLE, 2, p.as_operator(), b.data(), x.data(), options.get(), &result));
    EXPECT_EQ(result.stop, TRIVET_SOLVE_LIMIT);
    EXPECT_NEAR(result.relative_residual, after_one, 1e-12);

    trivet_precond* m = nullptr;
    ASSERT_OK(trivet_precond_create(c, &p.a, options_of({{"precond", "lu"}}).get(), &m));
    options = options_of({});
    ASSERT_OK(trivet_options_set_precond(options.get(), m));
    trivet_precond_destroy(m);
    ASSERT_OK(trivet_solve_operator(c, TRIVET_DOUBLE, 2, p.as_operator(), b.data(), x.data(), options.get(), &result));
    EXPECT_EQ(result.strategy.preconditioner, TRIVET_CALLABLE);
    ASSERT_OK(trivet_solve(c, &p.a, b.data(), x.data(), options.get(), &result));
    EXPECT_EQ(result.strategy.preconditioner, TRIVET_CALLABLE);
    EXPECT_THAT(x.to_host(), near({1, 2}));
    expect_failure(
        trivet_solve_operator(c, TRIVET_FLOAT, 2, p.as_operator(), b.data(), x.data(), options.get(), &result),
        TRIVET_INVALID_ARGUMENT, "type tag of the preconditioner");
    const trivet_operator failing{[](void*, const void*, void*) { return 7; }, nullptr};
    ASSERT_OK(trivet_options_set_operator(options.get(), &failing));
    expect_failure(trivet_solve(c, &p.a, b.data(), x.data(), options.get(), &result), TRIVET_INVALID_INPUT,
                   "returned 7");

    trivet_solver* solver = nullptr;
    ASSERT_OK(trivet_solver_create(c, &p.a, nullptr, &solver));
    ASSERT_OK(trivet_solver_update(solver, doubles({4, 6, 2, 8}).data()));
    ASSERT_OK(trivet_solver_solve(solver, b.data(), x.data(), &result));
    EXPECT_EQ(result.stop, TRIVET_SOLVE_CONVERGED);
    EXPECT_THAT(x.to_host(), near({0.5, 1}));
    trivet_solver_destroy(solver);
}

/// The same choice too, which for a kept solver would be dearer.
TEST_P(CApi, OneSolveHasTheWholeVerdictOfCpp) {
    auto matrix = upload<double, int>(ctx, named("laplace3d:18"));
    const trivet_csr a = describe(matrix);
    auto b = doubles(std::vector<double>(a.rows, 1)), x = doubles(b.to_host()), y = doubles(b.to_host());
    for (const char* name : {"auto", "amg", "ilut"}) {
        SCOPED_TRACE(name);
        solve_options options;
        set_option(options, "precond", name);
        const solve_result expected = solve(context_for(0), matrix.cview(), b.cview(), y.view(), options);
        trivet_solve_result r;
        ASSERT_OK(trivet_solve(c, &a, b.data(), x.data(), options_of({{"precond", name}}).get(), &r));
        EXPECT_EQ(x.to_host(), y.to_host());
        EXPECT_EQ(r.stop, TRIVET_SOLVE_CONVERGED);
        EXPECT_EQ(std::tuple(r.iterations, r.relative_residual, r.scaled_residual, r.error_estimate, r.lu.entries),
                  std::tuple(expected.iterations, expected.relative_residual, expected.scaled_residual,
                             expected.error_estimate, expected.lu.entries));
        EXPECT_EQ(std::vector(r.history, r.history + r.history_count), expected.history);
        EXPECT_EQ(std::vector<std::string>(r.notes, r.notes + r.note_count), expected.notes);
        ASSERT_EQ(r.level_count, std::ssize(expected.hierarchy.levels));
        for (std::int64_t k = 0; k < r.level_count; ++k) EXPECT_EQ(r.levels[k].rows, expected.hierarchy.levels[k].rows);
    }
}

TEST_P(CApi, SolvesForManyColumnsInTheLeastSquaresSense) {
    auto matrix = upload<double, int>(ctx, {2, 2, {{0, 0, 1}, {0, 1, -1}, {1, 0, -1}, {1, 1, 1}}});
    const trivet_csr a = describe(matrix);
    buffer<double> ones = doubles({1, 1}), x = doubles({4, 0, -1, 1});
    const auto dense = [](buffer<double>& v) {
        return trivet_dense{.scalar_type = TRIVET_DOUBLE,
                            .layout = TRIVET_COLUMN_MAJOR,
                            .rows = 2,
                            .cols = v.size() / 2,
                            .ld = 2,
                            .data = v.data()};
    };
    const trivet_dense null = dense(ones), both = dense(x);
    trivet_options* options = nullptr;
    trivet_solver* solver = nullptr;
    ASSERT_OK(trivet_options_create(&options));
    ASSERT_OK(trivet_options_set(options, "precond", "lu"));
    ASSERT_OK(trivet_options_set_array(options, "nullspace", &null));
    ASSERT_OK(trivet_solver_create(c, &a, options, &solver));
    std::array<trivet_solve_result, 2> results{};
    expect_failure(trivet_solver_solve_many(solver, &both, &null, results.data()), TRIVET_INVALID_ARGUMENT,
                   "x is 2 x 1");
    ASSERT_OK(trivet_solver_solve_many(solver, &both, &both, results.data()));
    EXPECT_THAT(x.to_host(), testing::Pointwise(testing::DoubleNear(1e-14), {1.0, -1.0, -0.5, 0.5}));
    EXPECT_NE(results[0].history, results[1].history);
    EXPECT_EQ(results[1].stop, TRIVET_SOLVE_CONVERGED);
    EXPECT_EQ(results[1].strategy.preconditioner, TRIVET_LU);
    trivet_solver_destroy(solver);
    trivet_options_destroy(options);
}

TEST_P(CApi, FindsModes) {
    auto stiff = upload<double, int>(ctx, {3, 3, {{0, 0, 2}, {1, 1, 8}, {2, 2, 18}}});
    auto heavy = upload<double, int>(ctx, {3, 3, {{0, 0, 2}, {1, 1, 4}, {2, 2, 3}}});
    const trivet_csr k = describe(stiff), m = describe(heavy);
    std::array<trivet_eigs_pair, 2> pairs{};
    trivet_eigs_result result{};
    ASSERT_OK(trivet_modes(c, &k, &m, 2, nullptr, pairs.data(), nullptr, &result));
    EXPECT_TRUE(result.converged);
    EXPECT_NEAR(pairs[1].value, 2, 1e-14);
    EXPECT_EQ(result.route, TRIVET_LU);
    EXPECT_GT(result.counted_below, 1.99);
    ASSERT_OK(trivet_modes_between(c, &k, &m, 3, 7, 2, nullptr, pairs.data(), nullptr, &result));
    EXPECT_EQ(result.count, 1);
    EXPECT_NEAR(pairs[0].value, 6, 1e-14);
    EXPECT_EQ(result.counted_below, 7);
    const double sigma = 5;
    trivet_eigs_options nearest{};
    nearest.which = TRIVET_MAGNITUDE;
    ASSERT_OK(trivet_eigs_pencil(c, &k, &m, &sigma, 1, &nearest, pairs.data(), nullptr, &result));
    EXPECT_NEAR(pairs[0].value, 6, 1e-14);
    EXPECT_EQ(result.counted_below, -HUGE_VAL);
    trivet_csr other = m;
    other.scalar_type = TRIVET_FLOAT;
    expect_failure(trivet_modes(c, &k, &other, 2, nullptr, pairs.data(), nullptr, &result), TRIVET_INVALID_ARGUMENT,
                   "of M");
}

TEST_P(CApi, FindsSparseEigenpairs) {
    auto matrix = upload<double, int>(ctx, {3, 3, {{0, 0, 5}, {1, 1, -7}, {2, 2, 1}}});
    product_with p{c, describe(matrix)};
    buffer<double> z(ctx, 6);
    const trivet_dense vectors{TRIVET_DOUBLE, TRIVET_ROW_MAJOR, 3, 2, 2, z.data()};
    std::array<trivet_eigs_pair, 2> pairs;
    trivet_eigs_result result;
    ASSERT_OK(trivet_eigs(c, &p.a, 2, nullptr, pairs.data(), &vectors, &result));
    EXPECT_TRUE(result.converged && pairs[0].converged);
    EXPECT_THAT((std::vector{pairs[0].value, pairs[1].value, std::abs(z.to_host()[1]), std::abs(z.to_host()[4])}),
                near({1, 5, 1, 1}));
    const trivet_eigs_options options{TRIVET_MAGNITUDE, 0, 0, 0, nullptr, nullptr};
    ASSERT_OK(trivet_eigs_operator(c, TRIVET_DOUBLE, 3, p.as_operator(), 2, &options, pairs.data(), nullptr, &result));
    EXPECT_NEAR(pairs[0].value, -7, 1e-12);
    expect_failure(trivet_eigs(c, &p.a, 1, nullptr, pairs.data(), &vectors, &result), TRIVET_INVALID_ARGUMENT, "3 x 1");
}

}  // namespace
}  // namespace trivet::test
