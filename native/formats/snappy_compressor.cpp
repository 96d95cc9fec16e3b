// Snappy takes most of the time of writing Parquet. The library's compressor branches on each element's length, and
// takes every match of four bytes. This one looks for longer matches, and writes the usual elements without a branch.
#include "formats/snappy_compressor.h"

#include <algorithm>
#include <bit>

#include "runtime/types.h"

namespace morsel {
namespace {

constexpr int kMostHashBits = 14;
constexpr int kHashedBytes = 5;
/** The step grows by one for each 2 to this power of bytes without a match, so that noise passes quickly. */
constexpr int kSkipShift = 5;
/** Words are read, and short literals copied, this far ahead. */
constexpr size_t kMargin = 16;
constexpr size_t kLongestCopy = 64;
constexpr size_t kLongestShortLiteral = 60;

char* putLiteral(char* target, const char* bytes, size_t size) {
  if (size == 0) return target;
  if (size <= kLongestShortLiteral) {
    *target++ = static_cast<char>((size - 1) << 2);
  } else {
    const size_t sizeBytes = (std::bit_width(size - 1) + 7) / 8;
    *target++ = static_cast<char>((kLongestShortLiteral - 1 + sizeBytes) << 2);
    storeUnaligned(target, static_cast<uint32_t>(size - 1));
    target += sizeBytes;
  }
  return std::copy_n(bytes, size, target);
}

/** For a length from 4 to 64. */
[[gnu::always_inline]] inline char* putCopy(char* target, uint32_t offset, uint32_t length) {
  const uint32_t isFar = (length > 11) | (offset > 2047);
  const uint32_t near = 1 | (length - 4) << 2 | (offset >> 8) << 5 | (offset & 0xff) << 8;
  const uint32_t far = 2 | (length - 1) << 2 | offset << 8;
  storeUnaligned(target, near ^ ((near ^ far) & -isFar));
  return target + 2 + isFar;
}

/** For a match whose first 8 bytes are known to agree. */
size_t longMatchLength(const char* at, size_t offset, size_t available) {
  size_t length = 8;
  for (; length + 8 <= available; length += 8) {
    const uint64_t difference = loadUnaligned<uint64_t>(at + length) ^ loadUnaligned<uint64_t>(at + length - offset);
    if (difference != 0) return length + __builtin_ctzll(difference) / 8;
  }
  return length;
}

}  // namespace

size_t compressSnappy(std::span<const char> source, char* const target) {
  const char* const bytes = source.data();
  const size_t size = source.size();
  char* next = target;
  size_t rest = size;
  for (; rest >= 0x80; rest >>= 7) *next++ = static_cast<char>(rest | 0x80);
  *next++ = static_cast<char>(rest);

  // A place is kept modulo 2^16, which is as far back as a copy reaches. A stale one is only a candidate that fails.
  uint16_t places[1 << kMostHashBits];
  const size_t mask = std::min(std::bit_ceil(size + 1), std::size(places)) - 1;
  std::fill_n(places, mask + 1, 0);
  const auto placeOf = [&](uint64_t word) -> uint16_t& {
    return places[word * (0x9e3779b97f4a7c15 << (64 - 8 * kHashedBytes)) >> (64 - kMostHashBits) & mask];
  };

  size_t pending = 0;
  for (size_t at = 1; at + kMargin <= size;) {
    const auto word = loadUnaligned<uint64_t>(bytes + at);
    uint16_t& place = placeOf(word);
    const uint32_t offset = static_cast<uint16_t>(at - place);
    place = static_cast<uint16_t>(at);
    const uint64_t difference = word ^ loadUnaligned<uint64_t>(bytes + at - offset);
    const size_t literalSize = at - pending;
    if (static_cast<uint32_t>(difference) != 0 || offset == 0) {
      at += 1 + (literalSize >> kSkipShift);
      continue;
    }
    if (literalSize <= kMargin) [[likely]] {
      *next = static_cast<char>((literalSize - 1) << 2);
      std::memcpy(next + 1, bytes + pending, kMargin);
      next += literalSize + (literalSize > 0);
    } else {
      next = putLiteral(next, bytes + pending, literalSize);
    }
    size_t length = difference ? __builtin_ctzll(difference) / 8 : longMatchLength(bytes + at, offset, size - at);
    pending = at += length;
    while (length > kLongestCopy) [[unlikely]] {
      const size_t part = std::min(kLongestCopy, length - 4);
      next = putCopy(next, offset, part);
      length -= part;
    }
    next = putCopy(next, offset, length);
    if (at + kMargin <= size) placeOf(loadUnaligned<uint64_t>(bytes + at - 1)) = static_cast<uint16_t>(at - 1);
  }
  return putLiteral(next, bytes + pending, size - pending) - target;
}

}  // namespace morsel
