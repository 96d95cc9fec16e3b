// Parquet's mix of repeated and bit-packed runs, for levels and dictionary indexes.
#pragma once

#include <bit>

#include "formats/write/parquet/thrift.h"
#include "runtime/types.h"

namespace morsel::write {

inline int bitsFor(size_t largest) { return std::max(static_cast<int>(std::bit_width(largest)), 1); }

/** Writes `width` bytes, and may touch 32. */
template <class T>
void packEight(char* target, const T* values, int width) {
  const auto four = [width]<class Word>(const T* first, Word) {
    return first[0] | Word{first[1]} << width | Word{first[2]} << 2 * width | Word{first[3]} << 3 * width;
  };
  if (width <= 8) return storeUnaligned(target, four(values, uint64_t{}) | four(values + 4, uint64_t{}) << 4 * width);
  if (width <= 16) {
    return storeUnaligned(target, four(values, uint64_t{}) | uint128{four(values + 4, uint64_t{})} << 4 * width);
  }
  // The second half begins on a byte, or in the middle of one.
  const uint128 low = four(values, uint128{});
  storeUnaligned(target, low);
  const uint128 shared = width % 2 ? low >> (4 * width - 4) : 0;
  storeUnaligned(target + width / 2, shared | four(values + 4, uint128{}) << width % 2 * 4);
}

inline void appendRepeated(ByteBuffer& bytes, uint32_t value, size_t count, int width) {
  char* const next = putVarint(bytes.reserve(16), count << 1);
  storeUnaligned(next, value);
  bytes.endAt(next + (width + 7) / 8);
}

/** Only the last run of a page may end within a group of eight. */
template <class T>
void appendPacked(ByteBuffer& bytes, std::span<const T> values, int width) {
  if (values.empty()) return;
  const size_t groups = (values.size() + 7) / 8;
  char* next = putVarint(bytes.reserve(10 + groups * width), groups << 1 | 1);
  size_t at = 0;
  for (; at + 8 <= values.size(); at += 8, next += width) packEight(next, &values[at], width);
  if (at < values.size()) {
    T last[8] = {};
    std::copy(values.begin() + at, values.end(), last);
    packEight(next, last, width);
    next += width;
  }
  bytes.endAt(next);
}

template <class T>
void appendHybrid(ByteBuffer& bytes, std::span<const T> values, int width) {
  // A repeated run costs its own header and value, and a new header for the packed run after it.
  const size_t shortestRun = std::max(8, 32 / width);
  size_t packedFrom = 0;
  for (size_t at = 0; at + 8 <= values.size();) {
    size_t end = at;
    if (std::memcmp(&values[at], &values[at + 1], 7 * sizeof(T)) == 0) {
      for (end += 8; end < values.size() && values[end] == values[at];) ++end;
    }
    if (end - at < shortestRun) {
      at += 8;
      continue;
    }
    appendPacked(bytes, values.subspan(packedFrom, at - packedFrom), width);
    appendRepeated(bytes, values[at], end - at, width);
    packedFrom = at = end;
  }
  appendPacked(bytes, values.subspan(packedFrom), width);
}

}  // namespace morsel::write
