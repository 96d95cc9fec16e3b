#pragma once

#include <cstddef>
#include <cstdint>

namespace morsel {

/** Data of more than this size does not stay in a core's own cache. */
constexpr size_t kCachedBytes = size_t{1} << 20;

/**
 * Misses overlap only where few instructions lie between them, so scattered data is asked for in a loop of its own, a
 * vector at a time. It goes to the second cache, which has room for a whole vector's lines.
 */
inline void prefetch(const void* address) { __builtin_prefetch(address, 0, 2); }

inline void prefetchRows(std::byte* const* rows, size_t count, size_t width) {
  constexpr size_t kLineBytes = 64;
  const size_t last = width == 0 ? 0 : (width < 2 * kLineBytes ? width : 2 * kLineBytes) - 1;
  for (size_t index = 0; index < count; ++index) {
    prefetch(rows[index]);
    prefetch(rows[index] + last);
  }
}

}  // namespace morsel
