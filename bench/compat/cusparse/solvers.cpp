// cusparse-solvers [MESH[:ITERATIONS]...]
//
// CG with IC(0), BiCGStab with ILU(0) and SpSV alone, written against cuSPARSE and cuBLAS. It knows nothing of trivet:
// run it with and without `trivet run`. A mesh is 2d-N, 3d7-N, 3d27-N or fem3-N. Each line has a task, a mesh and ms.
#define DISABLE_CUSPARSE_DEPRECATED
#include <cublas_v2.h>
#include <cusparse.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

namespace {

[[noreturn]] void fail(const std::string& why) {
    std::fprintf(stderr, "cusparse-solvers: %s\n", why.c_str());
    std::exit(1);
}
#define CHECK(call) ((call) == 0 ? void() : fail(#call " failed"))

constexpr double one = 1, zero = 0, tolerance = 1e-8;
constexpr auto plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
cusparseHandle_t sparse;
cublasHandle_t blas;

std::shared_ptr<void> device_memory(std::size_t bytes, const void* source = nullptr) {
    void* memory = nullptr;
    CHECK(cudaMalloc(&memory, bytes));
    if (source) CHECK(cudaMemcpy(memory, source, bytes, cudaMemcpyDefault));
    return {memory, cudaFree};
}

double now_ms() {
    CHECK(cudaDeviceSynchronize());
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

struct vector {
    explicit vector(int size, const double* source = nullptr)
        : size(size), memory(device_memory(size * sizeof(double), source)), data(static_cast<double*>(memory.get())) {
        if (!source) CHECK(cudaMemset(data, 0, size * sizeof(double)));
        CHECK(cusparseCreateDnVec(&descr, size, data, CUDA_R_64F));
    }
    vector(const vector& other) : vector(other.size, other.data) {}
    ~vector() { cusparseDestroyDnVec(descr); }

    double dot(const vector& x) const {
        double sum = 0;
        CHECK(cublasDdot(blas, size, data, 1, x.data, 1, &sum));
        return sum;
    }
    double norm() const { return std::sqrt(dot(*this)); }
    void add(double alpha, const vector& x) const { CHECK(cublasDaxpy(blas, size, &alpha, x.data, 1, data, 1)); }
    void scale(double alpha) const { CHECK(cublasDscal(blas, size, &alpha, data, 1)); }

    int size;
    std::shared_ptr<void> memory;
    double* data;
    cusparseDnVecDescr_t descr = nullptr;
};

/// A Laplacian: -1 for each neighbour, and on the diagonal the neighbours of an inner row.
struct matrix {
    explicit matrix(const std::string& mesh) {
        const std::string kind = mesh.substr(0, mesh.find('-'));
        const int n = kind == mesh ? 0 : std::atoi(mesh.c_str() + kind.size() + 1);
        const bool flat = kind == "2d", corners = kind == "3d27" || kind == "fem3";
        const int depth = flat ? 1 : n, unknowns = kind == "fem3" ? 3 : 1;
        const int stencil = corners ? 27 * unknowns : flat ? 5 : 7;
        if (n < 1 || !(flat || corners || kind == "3d7") || 1.0 * n * n * depth * unknowns * stencil > 2e9)
            fail("'" + mesh + "' is not 2d-N, 3d7-N, 3d27-N or fem3-N with under 2e9 entries");
        rows = n * n * depth * unknowns;
        std::vector<int> ptr(rows + 1), ind(1L * rows * stencil);
        std::vector<double> val(ind.size());
        for (int row = 0; row < rows; ptr[++row] = nnz) {
            const int node = row / unknowns, x = node % n, y = node / n % n, z = node / n / n;
            for (int k = z - (z > 0); k <= z + (z < depth - 1); ++k)
                for (int j = y - (y > 0); j <= y + (y < n - 1); ++j)
                    for (int i = x - (x > 0); i <= x + (x < n - 1); ++i)
                        for (int u = 0; u < unknowns && (corners || (i != x) + (j != y) + (k != z) < 2); ++u, ++nnz) {
                            ind[nnz] = ((k * n + j) * n + i) * unknowns + u;
                            val[nnz] = ind[nnz] == row ? stencil - 1 : -1;
                        }
        }
        offsets = device_memory(ptr.size() * sizeof(int), ptr.data());
        columns = device_memory(nnz * sizeof(int), ind.data());
        values = device_memory(nnz * sizeof(double), val.data());
    }
    matrix with_own_values() const {
        matrix copy = *this;
        copy.values = device_memory(nnz * sizeof(double), values.get());
        return copy;
    }
    std::shared_ptr<cusparseSpMatDescr> describe() const {
        cusparseSpMatDescr_t descr = nullptr;
        CHECK(cusparseCreateCsr(&descr, rows, rows, nnz, offsets.get(), columns.get(), values.get(), CUSPARSE_INDEX_32I,
                                CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
        return {descr, cusparseDestroySpMat};
    }

    int rows = 0, nnz = 0;
    std::shared_ptr<void> offsets, columns, values;
};

struct product {
    product(const matrix& a, const vector& x, const vector& y) : descr(a.describe()) {
        std::size_t bytes = 0;
        CHECK(cusparseSpMV_bufferSize(sparse, plain, &one, descr.get(), x.descr, &zero, y.descr, CUDA_R_64F,
                                      CUSPARSE_SPMV_ALG_DEFAULT, &bytes));
        buffer = device_memory(bytes);
    }
    void operator()(const vector& x, const vector& y) const {
        CHECK(cusparseSpMV(sparse, plain, &one, descr.get(), x.descr, &zero, y.descr, CUDA_R_64F,
                           CUSPARSE_SPMV_ALG_DEFAULT, buffer.get()));
    }

    std::shared_ptr<cusparseSpMatDescr> descr;
    std::shared_ptr<void> buffer;
};

/// The buffer is sized before the values are factored, as in NVIDIA's samples.
struct substitution {
    substitution(const matrix& a, cusparseFillMode_t part, cusparseDiagType_t diagonal, cusparseOperation_t operation,
                 const vector& b, const vector& x)
        : descr(a.describe()), operation(operation) {
        CHECK(cusparseSpMatSetAttribute(descr.get(), CUSPARSE_SPMAT_FILL_MODE, &part, sizeof(part)));
        CHECK(cusparseSpMatSetAttribute(descr.get(), CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof(diagonal)));
        CHECK(cusparseSpSV_createDescr(&plan));
        std::size_t bytes = 0;
        stage(cusparseSpSV_bufferSize, b, x, &bytes);
        buffer = device_memory(bytes);
    }
    substitution(const substitution&) = delete;
    ~substitution() { cusparseSpSV_destroyDescr(plan); }

    void analyse(const vector& b, const vector& x) const { stage(cusparseSpSV_analysis, b, x, buffer.get()); }
    void operator()(const vector& b, const vector& x) const { stage(cusparseSpSV_solve, b, x); }
    template <class Call, class... Last>
    void stage(Call call, const vector& b, const vector& x, Last... last) const {
        CHECK(call(sparse, operation, &one, descr.get(), b.descr, x.descr, CUDA_R_64F, CUSPARSE_SPSV_ALG_DEFAULT, plan,
                   last...));
    }

    std::shared_ptr<cusparseSpMatDescr> descr;
    cusparseOperation_t operation;
    cusparseSpSVDescr_t plan = nullptr;
    std::shared_ptr<void> buffer;
};

template <class Info>
void factor(const matrix& a, cusparseStatus_t (*create)(Info*), auto size, auto analyse, auto compute, auto pivot,
            auto destroy) {
    cusparseMatDescr_t descr = nullptr;
    Info info = nullptr;
    CHECK(cusparseCreateMatDescr(&descr));
    CHECK(create(&info));
    const auto stage = [&](auto call, auto... last) {
        CHECK(call(sparse, a.rows, a.nnz, descr, static_cast<double*>(a.values.get()),
                   static_cast<int*>(a.offsets.get()), static_cast<int*>(a.columns.get()), info, last...));
    };
    int bytes = 0, position = 0;
    stage(size, &bytes);
    const auto buffer = device_memory(bytes);
    stage(analyse, CUSPARSE_SOLVE_POLICY_USE_LEVEL, buffer.get());
    stage(compute, CUSPARSE_SOLVE_POLICY_USE_LEVEL, buffer.get());
    CHECK(pivot(sparse, info, &position));
    CHECK(destroy(info));
    CHECK(cusparseDestroyMatDescr(descr));
}

/// L L^T, or L U.
struct preconditioner {
    preconditioner(const matrix& a, bool cholesky, const vector& b)
        : m(a.with_own_values()),
          between(a.rows),
          first(m, CUSPARSE_FILL_MODE_LOWER, cholesky ? CUSPARSE_DIAG_TYPE_NON_UNIT : CUSPARSE_DIAG_TYPE_UNIT, plain, b,
                between),
          second(m, cholesky ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER, CUSPARSE_DIAG_TYPE_NON_UNIT,
                 cholesky ? CUSPARSE_OPERATION_TRANSPOSE : plain, b, between) {
        if (cholesky)
            factor(m, cusparseCreateCsric02Info, cusparseDcsric02_bufferSize, cusparseDcsric02_analysis,
                   cusparseDcsric02, cusparseXcsric02_zeroPivot, cusparseDestroyCsric02Info);
        else
            factor(m, cusparseCreateCsrilu02Info, cusparseDcsrilu02_bufferSize, cusparseDcsrilu02_analysis,
                   cusparseDcsrilu02, cusparseXcsrilu02_zeroPivot, cusparseDestroyCsrilu02Info);
        first.analyse(b, between);
        second.analyse(b, between);
    }
    void operator()(const vector& r, const vector& z) const {
        first(r, between);
        second(between, z);
    }

    matrix m;
    vector between;
    substitution first, second;
};

/// Both methods start from x = 0, and return their iterations.
int cg(const matrix& a, const vector& b, const vector& x, int limit) {
    const vector r = b, z(a.rows), p(a.rows), q(a.rows);
    const product multiply(a, p, q);
    const preconditioner precondition(a, true, b);
    const double target = tolerance * b.norm();
    double rho = 1;
    int k = 0;
    for (; k < limit && r.norm() > target; ++k) {
        precondition(r, z);
        const double next_rho = r.dot(z);
        p.scale(next_rho / rho);
        p.add(1, z);
        rho = next_rho;
        multiply(p, q);
        const double alpha = rho / p.dot(q);
        x.add(alpha, p);
        r.add(-alpha, q);
    }
    return k;
}

int bicgstab(const matrix& a, const vector& b, const vector& x, int limit) {
    const vector r = b, p(a.rows), v(a.rows), z(a.rows), t(a.rows);
    const product multiply(a, z, v);
    const preconditioner precondition(a, false, b);
    const double target = tolerance * b.norm();
    double rho = 1, alpha = 1, omega = 1;
    int k = 0;
    for (; k < limit && r.norm() > target; ++k) {
        const double next_rho = b.dot(r);
        p.add(-omega, v);
        p.scale(next_rho / rho * alpha / omega);
        p.add(1, r);
        rho = next_rho;
        precondition(p, z);
        multiply(z, v);
        alpha = rho / b.dot(v);
        x.add(alpha, z);
        r.add(-alpha, v);
        if (r.norm() <= target) continue;
        precondition(r, z);
        multiply(z, t);
        omega = t.dot(r) / t.dot(t);
        x.add(omega, z);
        r.add(-omega, t);
    }
    return k;
}

void measure(const std::string& word, bool print) {
    const std::string mesh = word.substr(0, word.find(':'));
    const int limit = mesh == word ? 100000 : std::atoi(word.c_str() + mesh.size() + 1);
    const matrix a(mesh);
    const vector b(a.rows, std::vector<double>(a.rows, 1).data());
    for (const auto method : {cg, bicgstab}) {
        const vector x(a.rows), r(a.rows);
        const double start = now_ms();
        const int iterations = method(a, b, x, limit);
        const double ms = now_ms() - start;
        product(a, x, r)(x, r);
        r.add(-1, b);
        const double residual = r.norm() / b.norm();
        if (iterations < limit && !(residual <= 2 * tolerance)) fail("the true residual is too large on " + mesh);
        if (print)
            std::printf("%s %s %.4g ms, %d iterations, residual %.3g\n", method == cg ? "cg" : "bicgstab", mesh.c_str(),
                        ms, iterations, residual);
    }
    const preconditioner precondition(a, true, b);
    const vector x(a.rows);
    constexpr int pairs = 10;
    precondition(b, x);
    const double start = now_ms();
    for (int k = 0; k < pairs; ++k) precondition(b, x);
    const double ms = (now_ms() - start) / (2 * pairs);
    if (print) std::printf("spsv %s %.4g ms, norm %.10g\n", mesh.c_str(), ms, x.norm());
}

}  // namespace

int main(int count, char** words) {
    std::vector<std::string> meshes(words + 1, words + count);
    if (meshes.empty()) meshes = {"2d-100", "2d-2000:50", "3d7-160", "3d27-100", "fem3-50"};
    CHECK(cusparseCreate(&sparse));
    CHECK(cublasCreate(&blas));
    const double start = now_ms();
    for (const char* small : {"2d-30", "3d27-10"}) measure(small, false);  // loads the libraries and their kernels
    std::printf("start small %.4g ms\n", now_ms() - start);
    for (const std::string& mesh : meshes) {
        measure(mesh, true);
        std::fflush(stdout);
    }
}
