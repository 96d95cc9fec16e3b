#pragma once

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

/** `length` is at least 8. */
inline uint64_t hashLongBytes(const char* bytes, size_t length, uint64_t seed) {
  uint64_t hash = seed + length;
  for (size_t offset = 0; offset + 8 < length; offset += 8)
    hash = foldedProduct(hash ^ loadUnaligned<uint64_t>(bytes + offset), kHashMultiplier);
  return hashWord(loadUnaligned<uint64_t>(bytes + length - 8), hash);
}

inline uint64_t hashShortText(const Text& text, uint64_t seed) {
  return hashWord(text.tail, foldedProduct(text.head ^ seed, kHashMultiplier));
}

inline uint64_t hashText(const Text& text, uint64_t seed = 0) {
  if (text.isInline()) return hashShortText(text, seed);
  return hashLongBytes(text.data(), text.size(), seed);
}

}  // namespace morsel
