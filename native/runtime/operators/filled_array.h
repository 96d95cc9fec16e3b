#pragma once

#include <algorithm>
#include <cstring>
#include <string_view>

#include "memory/buffer.h"

namespace morsel {

/** `count` copies of `entry`, side by side. */
inline Buffer filledArray(const BudgetPtr& budget, std::string_view entry, size_t count) {
  const size_t bytes = count * entry.size();
  if (entry.find_first_not_of('\0') == std::string_view::npos) return {budget, bytes, Fill::zero};
  Buffer array(budget, bytes);
  std::memcpy(array.data(), entry.data(), entry.size());
  // Doubles what is filled, up to a piece that stays in the cache.
  for (size_t filled = entry.size(), piece = filled; filled < bytes; filled += piece) {
    if (filled <= 16384) piece = filled;
    std::memcpy(array.data() + filled, array.data(), std::min(piece, bytes - filled));
  }
  return array;
}

}  // namespace morsel
