#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace morsel {

/** For each pattern of 8 bits, the positions of its ones. It stands in for an instruction that compresses a vector. */
alignas(32) inline constexpr auto kBitPositions = [] {
  std::array<std::array<uint32_t, 8>, 256> table{};
  for (size_t bits = 0; bits < table.size(); ++bits)
    for (uint32_t bit = 0, next = 0; bit < 8; ++bit)
      if (bits >> bit & 1) table[bits][next++] = bit;
  return table;
}();

}  // namespace morsel
