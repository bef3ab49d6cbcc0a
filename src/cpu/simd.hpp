#pragma once

/// Compiles a function, with all that it calls, for each width of SIMD. The loader picks one for the machine.
#if defined(__x86_64__) && !defined(__clang__)  // clang refuses the two attributes together
#define TRIVET_FOR_EACH_ISA __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define TRIVET_FOR_EACH_ISA __attribute__((flatten))
#endif
