#pragma once

#include "runtime/cpu.h"

// The widest build of a function that Highway has built for each instruction set. Highway's own dispatch needs its
// shared library, which spends milliseconds on calibrating a timer as it loads.
#if defined(__x86_64__)
#define MORSEL_WIDEST(function) \
  (hasAvx512() ? N_AVX3::function : hasAvx2() ? N_AVX2::function : HWY_STATIC_DISPATCH(function))
#else
#define MORSEL_WIDEST(function) HWY_STATIC_DISPATCH(function)
#endif
