// What the kernels of this build were compiled for.
#include <cuda_runtime.h>

#include <algorithm>

#include "runtime/gpu_card.hpp"

namespace trivet::gpu {
namespace {

__global__ void probe() {}

}  // namespace

std::vector<int> built_architectures() {
    std::vector<int> found{__CUDA_ARCH_LIST__};
    for (int& architecture : found) architecture /= 10;
    std::sort(found.begin(), found.end());
    return found;
}

const void* probe_kernel() { return reinterpret_cast<const void*>(probe); }

}  // namespace trivet::gpu
