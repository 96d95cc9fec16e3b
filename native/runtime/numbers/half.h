#pragma once

#include <cmath>
#include <cstdint>

namespace morsel {

/** From the bits of a 16-bit float. */
inline float fromHalf(uint16_t bits) {
  const int exponent = bits >> 10 & 0x1f;
  const int fraction = bits & 0x3ff;
  const float magnitude = exponent == 0x1f ? (fraction == 0 ? INFINITY : NAN)
                          : exponent == 0  ? std::ldexp(static_cast<float>(fraction), -24)
                                           : std::ldexp(static_cast<float>(fraction | 0x400), exponent - 25);
  return bits & 0x8000 ? -magnitude : magnitude;
}

}  // namespace morsel
