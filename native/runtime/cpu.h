#pragma once

#if defined(__x86_64__)
// GCC 12 warns about the undefined vectors in its own intrinsics.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop

/** Marks a function that may run only where `hasAvx512()`. */
#define MORSEL_AVX512 __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,bmi2,popcnt")))

namespace morsel {

/** With the extensions that came beside it. */
inline bool hasAvx2() {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("pclmul");
}

inline bool hasAvx512() {
  static const bool present = hasAvx2() && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                              __builtin_cpu_supports("avx512vl");
  return present;
}

}  // namespace morsel
#endif
