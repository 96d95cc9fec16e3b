// Chooses among builds of one loop by what the CPU has.
#pragma once

#include <atomic>
#include <cstdint>

#include "runtime/cpu.h"

namespace morsel {

enum class Instructions : uint8_t { portable, avx2, avx512 };

#if defined(__x86_64__)
#define MORSEL_WITH_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define MORSEL_WITH_AVX512 \
  __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,avx2,bmi,bmi2,lzcnt,popcnt")))
#endif

inline Instructions widestInstructions() {
#if defined(__x86_64__)
  if (hasAvx512() && __builtin_cpu_supports("avx512vbmi2")) return Instructions::avx512;
  if (hasAvx2()) return Instructions::avx2;
#endif
  return Instructions::portable;
}

/// Tests lower it, to run the loops that other CPUs would.
inline std::atomic<Instructions> instructionsInUse = widestInstructions();

template <Instructions kInstructions>
using Using = std::integral_constant<Instructions, kInstructions>;

#if defined(__x86_64__)
template <class Work>
[[gnu::flatten]] MORSEL_WITH_AVX512 auto withAvx512(Work work) {
  return work(Using<Instructions::avx512>());
}
template <class Work>
[[gnu::flatten]] MORSEL_WITH_AVX2 auto withAvx2(Work work) {
  return work(Using<Instructions::avx2>());
}
#endif

/// Runs `work(Using<...>)`, compiled for the instructions in use. It should capture by value, so that it vectorises.
template <class Work>
auto withWidest(Work work) {
#if defined(__x86_64__)
  const Instructions instructions = instructionsInUse.load(std::memory_order_relaxed);
  if (instructions == Instructions::avx512) return withAvx512(work);
  if (instructions == Instructions::avx2) return withAvx2(work);
#endif
  return work(Using<Instructions::portable>());
}

}  // namespace morsel
