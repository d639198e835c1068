// Chooses vector instructions at run time. On x86-64, code is compiled a second time for AVX2. Every AArch64
// processor has NEON, so the one build uses that.
#pragma once

#if defined(__GNUC__) && defined(__x86_64__)
#define WHITTLE_AVX2 __attribute__((target("avx2,bmi,bmi2")))
#endif

namespace whittle::kernels {

#ifdef WHITTLE_AVX2
inline bool has_avx2() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"); }

template <auto loop, typename... Arguments>
WHITTLE_AVX2 __attribute__((flatten)) void run_with_avx2(Arguments... arguments) {
    loop(arguments...);
}
#endif

/// Runs a loop that is written for the compiler to vectorize.
template <auto loop, typename... Arguments>
void run_wide(Arguments... arguments) {
#ifdef WHITTLE_AVX2
    if (has_avx2()) return run_with_avx2<loop>(arguments...);
#endif
    loop(arguments...);
}

}  // namespace whittle::kernels
