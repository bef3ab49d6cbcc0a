#include "instruments.hpp"

#include <cuda.h>

#include "gpu/vendor.hpp"
#include "trivet/buffer.hpp"

namespace trivet::bench {
namespace {

class gpu_instruments final : public instruments {
public:
    gpu_instruments() : ballast_(context::gpu(), ballast_size()) {
        ballast_.context().fill_bytes(ballast_.data(), 0, ballast_.bytes());
        check_status(cudaEventCreate(&start_));
        check_status(cudaEventCreate(&stop_));
    }
    ~gpu_instruments() override {
        cudaEventDestroy(start_);
        cudaEventDestroy(stop_);
        cudaFreeHost(staging_);
    }

    double milliseconds(const std::function<void()>& run) override {
        evict_l2();
        check_status(cudaEventRecord(start_));
        run();
        check_status(cudaEventRecord(stop_));
        ballast_.context().synchronize();
        float ms = 0;
        check_status(cudaEventElapsedTime(&ms, start_, stop_));
        return ms;
    }

    const void* on_host(const void* memory, std::size_t bytes) override {
        if (bytes > staging_bytes_) {
            staging_bytes_ = 0;
            check_status(cudaFreeHost(std::exchange(staging_, nullptr)));
            check_status(cudaMallocHost(&staging_, bytes + bytes / 8));
            staging_bytes_ = bytes + bytes / 8;
        }
        ballast_.context().copy(staging_, memory, bytes);
        ballast_.context().synchronize();
        return staging_;
    }

    double peak_bytes(const context& ctx, const std::function<void()>& run) override {
        // Only the driver tells which pool an allocation came from.
        void* attribute_of = nullptr;
        check_status(
            cudaGetDriverEntryPointByVersion("cuPointerGetAttribute", &attribute_of, 12000, cudaEnableDefault));
        cudaMemPool_t pool = nullptr;
        check_status(reinterpret_cast<decltype(&cuPointerGetAttribute)>(attribute_of)(
            &pool, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, reinterpret_cast<CUdeviceptr>(ballast_.data())));
        std::uint64_t before = 0, high = 0;
        ctx.synchronize();
        check_status(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &high));
        check_status(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &before));
        run();
        check_status(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &high));
        return static_cast<double>(high - before);
    }

private:
    static std::int64_t ballast_size() {
        int l2_bytes = 0;
        check_status(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, 0));
        return std::int64_t{l2_bytes} * 5 / std::int64_t{sizeof(float)};
    }

    /// By reading: writes would leave dirty lines, which the timed run would then have to flush.
    void evict_l2() {
        check_status(cublasSetPointerMode(cublas(), CUBLAS_POINTER_MODE_DEVICE));
        check_status(cublasSasum_64(cublas(), ballast_.size() - 1, ballast_.data(), 1, ballast_.end() - 1));
        check_status(cublasSetPointerMode(cublas(), CUBLAS_POINTER_MODE_HOST));
    }

    buffer<float> ballast_;
    cudaEvent_t start_ = nullptr, stop_ = nullptr;
    void* staging_ = nullptr;
    std::size_t staging_bytes_ = 0;
};

const bool added = (instruments::for_gpu = []() -> std::unique_ptr<instruments> {
                       return std::make_unique<gpu_instruments>();
                   }) != nullptr;

}  // namespace
}  // namespace trivet::bench
