#pragma once

#include <cstdint>

namespace morsel {

/** Writes the positions of the true bytes of a mask, and gives how many. Both arrays need 64 bytes of slack. */
uint32_t selectTrue(const uint8_t* mask, uint32_t count, int32_t* positions);

/** Writes 0, 1, 2 and so on. */
inline void selectAll(uint32_t count, int32_t* positions) {
  for (uint32_t row = 0; row < count; ++row) positions[row] = static_cast<int32_t>(row);
}

/** The positions that a guard lets through. A null guard lets all through. */
inline uint32_t selectGuarded(const uint8_t* guard, uint32_t count, int32_t* positions) {
  if (guard) return selectTrue(guard, count, positions);
  selectAll(count, positions);
  return count;
}

}  // namespace morsel
