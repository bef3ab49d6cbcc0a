// Choosing among the processor's vector instructions at run time.
#pragma once

/// Compiles a function, with all that it calls, for each width of SIMD. The loader picks one for the machine.
/// Clang refuses the two attributes together, and ThreadSanitizer is not yet ready when the loader picks.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define TRIVET_FOR_EACH_ISA __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define TRIVET_FOR_EACH_ISA __attribute__((flatten))
#endif

#define TRIVET_INLINE __attribute__((always_inline))

namespace trivet::cpu {

/// 64, 32 or 16: the widest vectors that the processor has, and that TRIVET_VECTOR_BYTES, if it is set, allows.
int vector_bytes();

#ifdef __x86_64__
template <class Body>
[[gnu::target("avx512f,avx512vl,avx512dq,avx512bw,fma")]] void with_avx512(const Body& body) {
    body.template operator()<64>();
}
template <class Body>
[[gnu::target("avx2,fma")]] void with_avx2(const Body& body) {
    body.template operator()<32>();
}
#endif

/// Calls body.template operator()<vector_bytes()>(). What is inlined into it, as TRIVET_INLINE ensures, is compiled for
/// the instructions of that width.
template <class Body>
void with_widest_vectors(const Body& body) {
#ifdef __x86_64__
    static const int bytes = vector_bytes();
    if (bytes == 64) return with_avx512(body);
    if (bytes == 32) return with_avx2(body);
#endif
    body.template operator()<16>();
}

}  // namespace trivet::cpu
