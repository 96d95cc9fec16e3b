#pragma once

#include <algorithm>

#include "runtime/text.h"

/// The loops that encode and decode columns. Each takes at least one row, and its arrays never overlap.
namespace morsel::storage {

/// Inclusive.
struct Bounds {
  int128 min = 0;
  int128 max = 0;
};

inline Bounds hull(const Bounds& left, const Bounds& right) {
  return {std::min(left.min, right.min), std::max(left.max, right.max)};
}

constexpr bool isInteger(Type type) { return type >= Type::i8 && type <= Type::i128; }
Type narrowestStorage(const Bounds& bounds);

Bounds findBounds(Type type, const void* values, size_t count);
size_t countValid(const uint8_t* validity, size_t count);
/// Copies values of any type, with `*filler` in the place of each NULL. `target` may be `values`.
void replaceNulls(Type type, const void* values, const uint8_t* validity, const void* filler, void* target,
                  size_t count);
void fill(Type type, const void* filler, void* target, size_t count);
/// Sign-extends or cuts.
void convertIntegers(Type from, const void* values, Type to, void* target, size_t count);

/// Zero-extends or cuts dictionary codes, which take up to 32 bits.
void convertCodes(Type from, const void* codes, Type to, void* target, size_t count);
void decodeCodes(Type from, const void* codes, const Text* entries, Text* target, size_t count);

/// Scaled codes are those of `ScaledCoding` in src/types/value.ts, and take up to 32 bits.
constexpr int kLargestScale = 9;
/// Whether every value has a code at this scale that decodes to the same bits.
bool encodeScaled(const double* values, int scale, int32_t* codes, size_t count);
void decodeScaled(Type from, const void* codes, int scale, double* target, size_t count);
/// Raises the scale of codes by `digits`. The results must fit.
void rescale(Type from, const void* codes, int digits, Type to, void* target, size_t count);
Bounds rescale(const Bounds& codes, int digits);

}  // namespace morsel::storage
