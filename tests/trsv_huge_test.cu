// A triangle of more than 2^31 entries, made and checked on the GPU. Every number in it is a small multiple of 1/128,
// so single precision solves it exactly.
#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "trivet/csr.hpp"
#include "trivet/trsv.hpp"

namespace trivet::test {
namespace {

using std::int64_t;

// The rows of the first layer are empty. Any other depends on `width` rows of the layer before its own.
constexpr int64_t layer = 1 << 18, width = 126, rows = layer + (int64_t{1} << 31) / width + 1000;
constexpr int64_t entries = (rows - layer) * width;
static_assert(entries > int64_t{1} << 31);

__device__ float unknown(int64_t row) { return static_cast<float>(row % 13); }
__device__ int64_t column(int64_t row, int64_t k) { return (row / layer - 1) * layer + (row + k) % layer; }
__device__ float value(int64_t row, int64_t k) { return static_cast<float>((row + 3 * k) % 5 - 2) / 128; }

__global__ void generate(csr_view<float, int64_t> a, float* b) {
    const int64_t row = blockIdx.x, k = threadIdx.x, first = row < layer ? 0 : (row - layer) * width;
    if (row >= layer && k < width) a.indices[first + k] = column(row, k), a.values[first + k] = value(row, k);
    if (k != 0) return;
    a.offsets[row] = first;
    a.offsets[rows] = entries;
    float sum = unknown(row);
    for (int64_t j = 0; row >= layer && j < width; ++j) sum += value(row, j) * unknown(column(row, j));
    b[row] = sum;
}

__global__ void count_wrong(const float* x, int* wrong) {
    const int64_t row = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (row < rows && x[row] != unknown(row)) atomicAdd(wrong, 1);
}

class TrsvHuge : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(, TrsvHuge, testing::Values("gpu"), [](const auto& backend) { return backend.param; });

TEST_P(TrsvHuge, MoreEntriesThan32BitsCount) {
    if (!std::getenv("TRIVET_TEST_HUGE")) GTEST_SKIP() << "set TRIVET_TEST_HUGE on an idle GPU of 80 GB";
    const context gpu = context::gpu();
    auto a = csr_matrix<float, int64_t>::allocate(gpu, rows, rows, entries);
    buffer<float> b(gpu, rows), x(gpu, rows);
    generate<<<rows, 128>>>(a.view(), b.data());
    const auto wrong_unknowns = [&] {
        buffer wrong(gpu, std::vector{0});
        count_wrong<<<rows / 256 + 1, 256>>>(x.data(), wrong.data());
        EXPECT_EQ(cudaGetLastError(), cudaSuccess);
        gpu.fill_bytes(x.data(), 0xff, x.bytes());
        return wrong.to_host()[0];
    };

    trsv(gpu, a.cview(), uplo::lower, diag::unit, op::none, b.cview(), x.view());
    EXPECT_EQ(wrong_unknowns(), 0);
    trsv_plan plan(gpu, a.cview(), uplo::lower, diag::unit);
    EXPECT_EQ(plan.levels(), rows / layer + 1);
    plan.solve(b.cview(), x.view());
    EXPECT_EQ(wrong_unknowns(), 0);
    EXPECT_EQ(wrong_unknowns(), rows) << "the check must see a spoiled x";
}

}  // namespace
}  // namespace trivet::test
