#include "cpu/simd.hpp"

#include <cstdlib>

namespace trivet::cpu {

int vector_bytes() {
#ifdef __x86_64__
    const char* setting = std::getenv("TRIVET_VECTOR_BYTES");
    const int allowed = setting ? std::atoi(setting) : 64;
    if (allowed >= 64 && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw"))
        return 64;
    if (allowed >= 32 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 32;
#endif
    return 16;
}

}  // namespace trivet::cpu
