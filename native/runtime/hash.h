#pragma once

#include <bit>

#include "runtime/text.h"

namespace morsel {

/** Folds a 128-bit product, which spreads every input bit over the whole result. */
inline uint64_t foldedProduct(uint64_t left, uint64_t right) {
  const uint128 product = uint128{left} * right;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

constexpr uint64_t kHashMultiplier = 0x9e3779b97f4a7c15;

inline uint64_t hashWord(uint64_t word, uint64_t seed = 0) {
  return foldedProduct(word ^ seed ^ 0x2d358dccaa6c78a5, kHashMultiplier) * kHashMultiplier;
}

/** `length` is at least 8. It takes 32 bytes a step, so that few texts differ in their number of steps. */
inline uint64_t hashLongBytes(const char* bytes, size_t length, uint64_t seed) {
  const auto word = [bytes](size_t offset) { return loadUnaligned<uint64_t>(bytes + offset); };
  const auto mix = [](uint64_t first, uint64_t second, uint64_t hash) {
    // The sum keeps either word where the other makes a factor zero.
    return foldedProduct(first ^ 0x8bb84b93962eacc9, second ^ hash) + first + std::rotl(second, 32);
  };
  uint64_t left = (seed + length) * kHashMultiplier;
  uint64_t right = left ^ 0x4b33a62ed433d4a3;
  for (size_t offset = 0; offset + 32 < length; offset += 32) {
    left += mix(word(offset), word(offset + 8), left);
    right += mix(word(offset + 16), word(offset + 24), right);
  }
  const auto fromEnd = [&](size_t distance) { return word(length - std::min(distance, length)); };
  return hashWord(left + mix(fromEnd(32), fromEnd(24), left),
                  std::rotl(right + mix(fromEnd(16), fromEnd(8), right), 29));
}

inline uint64_t hashShortText(const Text& text, uint64_t seed) {
  return hashWord(text.tail, foldedProduct(text.head ^ seed, kHashMultiplier));
}

inline uint64_t hashText(const Text& text, uint64_t seed = 0) {
  if (text.isInline()) return hashShortText(text, seed);
  return hashLongBytes(text.data(), text.size(), seed);
}

}  // namespace morsel
