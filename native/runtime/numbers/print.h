#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string_view>

#include "runtime/types.h"

// Each printer writes at `target`, which must have room for kLongestNumber bytes, and gives the end of what it wrote.
namespace morsel {

constexpr size_t kLongestNumber = 48;

inline char* printWord(char* target, std::string_view word) { return std::copy(word.begin(), word.end(), target); }

inline char* printInteger(char* target, int128 value) {
  constexpr size_t kMostBytes = 40;
  const auto narrow = static_cast<int64_t>(value);
  if (narrow == value) return std::to_chars(target, target + kMostBytes, narrow).ptr;
  return std::to_chars(target, target + kMostBytes, value).ptr;
}

/** The digits of a value below 10^8, one in each byte, the first lowest. Each step halves all the numbers at once. */
inline uint64_t eightDigits(uint32_t value) {
  const uint64_t fours = value / 10'000 | uint64_t{value % 10'000} << 32;
  const uint64_t hundreds = fours * 10'486 >> 20 & 0x7f'0000'007f;
  const uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
  const uint64_t tens = twos * 103 >> 10 & 0x000f'000f'000f'000f;
  return tens | (twos - tens * 10) << 8;
}

/** `printDecimal` for a scale below 8. It takes no branch on the sign, or on the length up to 8 digits. */
inline char* printShortDecimal(char* target, int64_t value, int scale, bool leadingZero) {
  constexpr uint64_t kEightDigits = 100'000'000;
  constexpr uint64_t kZeros = 0x3030'3030'3030'3030;
  *target = '-';
  target += value < 0;
  uint64_t rest = value < 0 ? -static_cast<uint64_t>(value) : value;
  uint32_t later[2];
  int laterCount = 0;
  for (; rest >= kEightDigits; rest /= kEightDigits) later[laterCount++] = rest % kEightDigits;
  uint64_t digits = eightDigits(rest);
  const int fewestDigits = laterCount > 0 ? 1 : std::max(scale + leadingZero, 1);
  const int skipped = __builtin_ctzll(digits | uint64_t{1} << 8 * (8 - fewestDigits)) / 8;
  storeUnaligned(target, (digits | kZeros) >> 8 * skipped);
  for (target += 8 - skipped; laterCount > 0; target += 8) {
    digits = eightDigits(later[--laterCount]);
    storeUnaligned(target, digits | kZeros);
  }
  if (scale == 0) return target;
  storeUnaligned(target - scale, '.' | (digits | kZeros) >> 8 * (8 - scale) << 8);
  return target + 1;
}

inline char* printLongDecimal(char* target, int128 value, int scale, bool leadingZero) {
  char* end = printInteger(target, value);
  if (scale == 0) return end;
  char* const digits = target + (value < 0);
  const ptrdiff_t missing = scale + leadingZero - (end - digits);
  if (missing > 0) {
    end += missing;
    std::copy_backward(digits, end - missing, end);
    std::fill_n(digits, missing, '0');
  }
  char carried = '.';
  for (char* place = end - scale; place != end; ++place) std::swap(carried, *place);
  *end = carried;
  return end + 1;
}

/** Prints `value / 10^scale`. Without `leadingZero`, a half is `.5`. */
template <class Integer>
char* printDecimal(char* target, Integer value, int scale, bool leadingZero = true) {
  const auto narrow = static_cast<int64_t>(value);
  if (narrow == value && scale < 8) return printShortDecimal(target, narrow, scale, leadingZero);
  return printLongDecimal(target, value, scale, leadingZero);
}

/** The fewest digits that read back as the same value: `1.0`, `0.001` or `1e+16`. */
template <class Float>
char* printFloat(char* target, Float value) {
  // The sign of a NaN differs between processors, so it is not shown.
  if (std::isnan(value)) return printWord(target, "nan");
  if (std::signbit(value)) *target++ = '-';
  if (std::isinf(value)) return printWord(target, "inf");
  char buffer[32];
  char* const end = std::to_chars(buffer, buffer + sizeof buffer, std::abs(value), std::chars_format::scientific).ptr;
  const int exponent = ((end[-2] - '0') * 10 + (end[-1] - '0')) * (end[-3] == '-' ? -1 : 1);
  if (end[-4] != 'e' || exponent < -4 || exponent >= 16) return std::copy(buffer, end, target);

  const bool hasPoint = buffer[1] == '.';
  if (hasPoint) buffer[1] = buffer[0];
  const std::string_view digits(buffer + hasPoint, end - 4);
  if (exponent < 0) return printWord(std::fill_n(printWord(target, "0."), -exponent - 1, '0'), digits);
  const auto whole = static_cast<size_t>(exponent) + 1;
  if (digits.size() <= whole)
    return printWord(std::fill_n(printWord(target, digits), whole - digits.size(), '0'), ".0");
  return printWord(printWord(printWord(target, digits.substr(0, whole)), "."), digits.substr(whole));
}

/** The inverse of parseUuid. */
inline char* printUuid(char* target, int128 value) {
  const uint128 bits = static_cast<uint128>(value) ^ uint128 { 1 } << 127;
  for (int digit = 0; digit < 32; ++digit) {
    if (digit >= 8 && digit <= 20 && digit % 4 == 0) *target++ = '-';
    *target++ = "0123456789abcdef"[static_cast<unsigned>(bits >> (124 - digit * 4)) & 15];
  }
  return target;
}

}  // namespace morsel
