// Eigen's own products judge the answers.
#include "trivet/eigen.hpp"

#include <random>

#include "support/backends.hpp"
#include "trivet/csc.hpp"

namespace trivet::test {
namespace {

TRIVET_SUITE(EigenSolver);

using by_columns = Eigen::SparseMatrix<double>;
using complex_by_rows = Eigen::SparseMatrix<std::complex<double>, Eigen::RowMajor, std::int64_t>;
template <class Matrix>
using dense = Eigen::Matrix<typename Matrix::Scalar, Eigen::Dynamic, Eigen::Dynamic>;

/// Unsymmetric, with a dominant diagonal of either sign, and not compressed.
template <class Matrix>
Matrix scattered(int n, unsigned seed) {
    std::mt19937 random(seed);
    std::uniform_real_distribution<double> uniform(-1, 1);
    Matrix a(n, n);
    for (int i = 0; i < n; ++i) {
        a.coeffRef(i, i) += i % 3 ? 20 : -20;
        for (int k = 0; k < 3; ++k) {
            auto& entry = a.coeffRef(i, static_cast<int>(random() % n));
            entry += uniform(random);
            if constexpr (!real_scalar<typename Matrix::Scalar>) entry.imag(uniform(random));
        }
    }
    return a;
}

template <class Solver, class Matrix>
void expect_solves(const Solver& solver, const Matrix& a) {
    ASSERT_EQ(solver.info(), Eigen::Success) << solver.lastErrorMessage();
    const dense<Matrix> wanted = dense<Matrix>::Random(a.rows(), 3), b = a * wanted, x = solver.solve(b);
    EXPECT_EQ(solver.info(), Eigen::Success);
    EXPECT_LT((x - wanted).norm(), 1e-12 * wanted.norm());
}

template <class Matrix>
void check_order(const context& ctx) {
    eigen_factorization<Matrix> whole(ctx);
    eigen_factorization<Matrix, Eigen::Lower> lower(ctx);
    for (unsigned seed = 0; seed < 4; ++seed) {
        Matrix a = scattered<Matrix>(30 + 30 * static_cast<int>(seed / 2), seed);
        expect_solves(whole.factorize(a), a);
        a *= 2;
        expect_solves(whole.factorize(a), a);

        const Matrix hermitian = a + Matrix(a.adjoint());
        expect_solves(lower.compute(Matrix(hermitian.template triangularView<Eigen::Lower>())), hermitian);
        EXPECT_EQ(lower.factors().inertia().negative, a.rows() / 3);
    }
}

TEST_P(EigenSolver, TakesEitherOrderAndATriangle) {
    check_order<by_columns>(ctx);
    check_order<complex_by_rows>(ctx);
}

TEST_P(EigenSolver, TellsOfFailuresAndGoesOn) {
    const by_columns a = scattered<by_columns>(20, 1), zeros = 0 * a;
    const Eigen::VectorXd b = Eigen::VectorXd::Ones(20);
    eigen_factorization<by_columns> solver(ctx);
    EXPECT_EQ(solver.analyzePattern(zeros).info(), Eigen::Success);
    expect_solves(solver.factorize(a), a);

    EXPECT_EQ(solver.factorize(zeros).info(), Eigen::NumericalIssue);
    EXPECT_THAT(solver.lastErrorMessage(), testing::HasSubstr("singular"));
    EXPECT_TRUE(Eigen::VectorXd(solver.solve(b)).hasNaN());
    EXPECT_EQ(solver.info(), Eigen::NumericalIssue);
    EXPECT_EQ(solver.factorize(by_columns(NAN * a)).info(), Eigen::InvalidInput);
    EXPECT_EQ(solver.factorize(by_columns(3, 4)).info(), Eigen::InvalidInput);
    expect_solves(solver.factorize(a), a);

    const by_columns identity = solver.solve(a);
    EXPECT_TRUE(Eigen::MatrixXd(identity).isIdentity(1e-12));
}

TEST_P(EigenSolver, ItsArraysServeInAViewOfColumns) {
    by_columns a = scattered<by_columns>(50, 2);
    a.makeCompressed();
    const Eigen::VectorXd wanted = Eigen::VectorXd::Random(50), b = a * wanted;
    const auto nnz = static_cast<std::size_t>(a.nonZeros());
    const buffer<int> offsets(ctx, {a.outerIndexPtr(), 51}), indices(ctx, {a.innerIndexPtr(), nnz});
    const buffer<double> values(ctx, {a.valuePtr(), nnz}), side(ctx, {b.data(), 50});
    buffer<double> x(ctx, 50);
    const csc_view<double, int> view{50, 50, a.nonZeros(), offsets.data(), indices.data(), values.data()};
    EXPECT_TRUE(solve(ctx, view, side, x, {.rtol = 1e-12}).converged());
    EXPECT_LT((Eigen::VectorXd::Map(x.to_host().data(), 50) - wanted).norm(), 1e-10);
    if (ctx.is_gpu()) return;
    Eigen::MatrixXd rows = Eigen::MatrixXd::Zero(2, 50);
    Eigen::VectorXd column(50);
    EXPECT_TRUE(solve(ctx, view, b, rows.row(1), {.rtol = 1e-12}).converged());
    EXPECT_TRUE(solve(ctx, view, rows.row(1), column, {.rtol = 1e-12}).converged());
    EXPECT_LT((a * column - wanted).norm(), 1e-10);
    EXPECT_TRUE(rows.row(0).isZero(0));
}

}  // namespace
}  // namespace trivet::test
