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

/** Prints `value / 10^scale`. Without `leadingZero`, a half is `.5`. */
inline char* printDecimal(char* target, int128 value, int scale, bool leadingZero = true) {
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
