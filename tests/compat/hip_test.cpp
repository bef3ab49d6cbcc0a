// The HIP runtime.
#include <hip/hip_complex.h>

#include "compat/support.hpp"

namespace trivet::test {
namespace {

class Hip : public on_chosen_device {};
VENDOR_SUITE(Hip);

__host__ __device__ float twice(float x) { return 2 * x; }

void expect_error(hipError_t status, hipError_t expected) {
    EXPECT_EQ(status, expected);
    EXPECT_EQ(hipPeekAtLastError(), expected);
    EXPECT_EQ(hipGetLastError(), expected);
    EXPECT_EQ(hipGetLastError(), hipSuccess);
}

TEST_P(Hip, DescribesTheDeviceThatWasChosen) {
    int count = 0, device = -1;
    hipDeviceProp_t properties{};
    std::size_t free_bytes = 0, total_bytes = 0;
    ASSERT_OK(hipGetDeviceCount(&count) + hipSetDevice(0) + hipGetDevice(&device));
    ASSERT_OK(hipGetDeviceProperties(&properties, device) + hipMemGetInfo(&free_bytes, &total_bytes));
    EXPECT_EQ(properties.name, ctx.name().substr(0, ctx.name().find(" imitating")));
    EXPECT_TRUE(0 < free_bytes && free_bytes <= total_bytes);
    expect_error(hipSetDevice(count), hipErrorInvalidDevice);
    expect_error(hipGetDeviceProperties(&properties, count), hipErrorInvalidDevice);
    expect_error(hipGetDevice(nullptr), hipErrorInvalidValue);
    EXPECT_STREQ(hipGetErrorName(hipErrorMemoryAllocation), "hipErrorOutOfMemory");
    EXPECT_STREQ(hipGetErrorName(hipError_t(12345)), "hipErrorUnknown");
}

TEST_P(Hip, AttributesAreTheProperties) {
    hipDeviceProp_t whole{};
    ASSERT_OK(hipGetDeviceProperties(&whole, 0));
    EXPECT_EQ(whole.clockRate > 0 && whole.memoryClockRate > 0 && whole.maxGridSize[2] > 1, on_gpu());
    int value = -1;
    for (const auto& [attribute, field] : {std::pair(hipDeviceAttributeMultiprocessorCount, whole.multiProcessorCount),
                                           {hipDeviceAttributeMaxGridDimX, whole.maxGridSize[0]},
                                           {hipDeviceAttributeMemoryClockRate, whole.memoryClockRate},
                                           {hipDeviceAttributeWarpSize, whole.warpSize}}) {
        EXPECT_OK(hipDeviceGetAttribute(&value, attribute, 0));
        EXPECT_EQ(value, field);
    }
    expect_error(hipDeviceGetAttribute(&value, hipDeviceAttribute_t(-1), 0), hipErrorInvalidValue);
    expect_error(hipDeviceGetAttribute(&value, hipDeviceAttributeClockRate, 999), hipErrorInvalidDevice);
    expect_error(hipDeviceGetAttribute(nullptr, hipDeviceAttributeClockRate, 0), hipErrorInvalidValue);
    EXPECT_EQ(value, whole.warpSize);
}

TEST_P(Hip, GraphsRefuseBadArguments) {
    hipGraphExec_t runnable = nullptr;
    expect_error(hipStreamBeginCapture(nullptr, hipStreamCaptureMode(3)), hipErrorInvalidValue);
    expect_error(hipStreamEndCapture(nullptr, nullptr), hipErrorInvalidValue);
    expect_error(hipStreamIsCapturing(nullptr, nullptr), hipErrorInvalidValue);
    expect_error(hipGraphInstantiate(&runnable, nullptr, nullptr, nullptr, 0), hipErrorInvalidValue);
    expect_error(hipGraphLaunch(runnable, nullptr), hipErrorInvalidValue);
    expect_error(hipGraphExecDestroy(runnable), hipErrorInvalidValue);
    expect_error(hipGraphDestroy(nullptr), hipErrorInvalidValue);
}

TEST(HipComplex, ArithmeticIsExactOnSmallIntegersAndDoesNotOverflow) {
    const auto parts = [](auto z) { return wide(z.x, z.y); };
    const hipDoubleComplex a{3, 4}, b{1, -2};
    EXPECT_EQ(wide(hipCreal(a), hipCimag(a)), wide(3, 4));
    EXPECT_EQ(wide(hipCabs(a), hipCsqabs(a)), wide(5, 25));
    EXPECT_EQ(parts(hipCsub(hipCadd(a, a), hipConj(b))), wide(5, 6));
    EXPECT_EQ(parts(hipCfma(a, b, a)), wide(14, 2));
    EXPECT_EQ(parts(hipCdiv(hipCmul(a, b), b)), wide(3, 4));
    const hipFloatComplex large = hipCmulf(hipComplexDoubleToFloat(a), {0x1p100F, 0});
    EXPECT_EQ(hipCabsf(large), 5 * 0x1p100F);
    EXPECT_EQ(parts(hipComplexFloatToDouble(hipCdivf(large, large))), wide(1, 0));

    static_assert(std::is_same_v<rocblas_complex_num<rocblas_double>, rocblas_double_complex>);
    static_assert(rocblas_is_complex<rocblas_float_complex> && !rocblas_is_complex<float> && sizeof(rocblas_half) == 2);
    EXPECT_EQ(parts(rocblas_double_complex(rocblas_float_complex(1, 2))), wide(1, 2));
}

TEST_P(Hip, ADeviceThatIsNotThereIsAnErrorThatSaysWhy) {
    if (quick()) GTEST_SKIP() << "compute-sanitizer does not follow the new process";
    GTEST_FLAG_SET(death_test_style, "threadsafe");  // a new process, which has not chosen yet
    const auto start_with = [](const char* device) {
        setenv("TRIVET_DEVICE", device, 1);
        void* memory = nullptr;
        rocsparse_handle handle = nullptr;
        std::_Exit(hipMalloc(&memory, 8) == hipErrorNoDevice && rocsparse_create_handle(&handle) != 0 &&
                           magma_init() != 0
                       ? 7
                       : 0);
    };
    EXPECT_EXIT(start_with("tpu"), testing::ExitedWithCode(7), "TRIVET_DEVICE is 'tpu'; use cpu or gpu");
    if (gpu_available()) return;
    EXPECT_EXIT(start_with("gpu"), testing::ExitedWithCode(7), "no GPU.*TRIVET_DEVICE=gpu");
}

TEST_P(Hip, AllocatesAndKnowsItsAllocations) {
    float *device = nullptr, *managed = nullptr, *pinned = nullptr, *none = reinterpret_cast<float*>(4);
    ASSERT_OK(hipMalloc(&device, 40) + hipMallocManaged(&managed, 40) + hipHostMalloc(&pinned, 40) +
              hipMalloc(&none, 0));
    EXPECT_EQ(none, nullptr);
    pinned[9] = twice(make_hipFloatComplex(1, 3).y);
    EXPECT_OK(hipMemcpy(device + 9, pinned + 9, 4, hipMemcpyHostToDevice));
    EXPECT_OK(hipMemcpy(managed + 9, device + 9, 4, hipMemcpyDeviceToDevice));
    EXPECT_OK(hipMemset(managed, 0, 36));
    EXPECT_EQ(managed[8] + managed[9], 6);

    void* base = nullptr;
    std::size_t bytes = 0;
    EXPECT_OK(hipMemGetAddressRange(&base, &bytes, device + 9));
    EXPECT_TRUE(base == device && bytes == 40);
    expect_error(hipMemGetAddressRange(&base, &bytes, &bytes), hipErrorInvalidDevicePointer);
    expect_error(hipMalloc(&none, std::size_t{1} << 46), hipErrorOutOfMemory);
    expect_error(hipFree(&bytes), hipErrorInvalidValue);
    expect_error(hipMemcpy(device, pinned, 4, hipMemcpyKind(7)), hipErrorInvalidMemcpyDirection);
    expect_error(hipMemcpy(device, nullptr, 4, hipMemcpyDefault), hipErrorInvalidValue);
    EXPECT_OK(hipFree(managed) + hipHostFree(pinned) + hipFree(nullptr) + hipDeviceReset());
    expect_error(hipMemGetAddressRange(&base, &bytes, device), hipErrorInvalidDevicePointer);
}

TEST_P(Hip, CopiesRectanglesOnStreamsBetweenEvents) {
    hipStream_t stream = nullptr;
    const scoped<hipEvent_t, hipEventCreate, hipEventDestroy> start, stop;
    ASSERT_OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    const array from(std::vector{1, 2, 3, 4, 5, 6}, array::host), middle(8 * sizeof(int)),
        to(8 * sizeof(int), array::host);
    float milliseconds = -1;
    ASSERT_OK(hipDeviceSynchronize());
    expect_error(hipEventElapsedTime(&milliseconds, start, stop), hipErrorInvalidHandle);
    EXPECT_OK(hipEventRecord(start, stream));
    EXPECT_OK(hipMemsetAsync(middle, 0, 32, stream));
    EXPECT_OK(hipMemcpy2DAsync(middle, 16, from, 12, 8, 2, hipMemcpyHostToDevice, stream));
    EXPECT_OK(hipMemcpyAsync(to, middle, 32, hipMemcpyDeviceToHost, stream));
    EXPECT_OK(hipEventRecord(stop, stream));
    EXPECT_OK(hipEventSynchronize(stop));
    EXPECT_OK(hipEventElapsedTime(&milliseconds, start, stop));
    EXPECT_GE(milliseconds, 0);
    EXPECT_THAT(to.get(), testing::ElementsAre(1, 2, 0, 0, 4, 5, 0, 0));
    EXPECT_OK(hipMemcpy2D(to, 4, middle, 16, 4, 2, hipMemcpyDeviceToHost));
    EXPECT_EQ(to.get()[1], 4);
    expect_error(hipMemcpy2D(to, 4, middle, 16, 8, 2, hipMemcpyDeviceToHost), hipErrorInvalidValue);
    EXPECT_OK(hipStreamSynchronize(stream));
    EXPECT_OK(hipStreamDestroy(stream));
}

}  // namespace
}  // namespace trivet::test
