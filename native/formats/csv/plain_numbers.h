// The plain spellings of numbers and booleans, which are all that a guessed type takes: reading one changes nothing
// that a person would miss. Each function reads the whole of its text.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>

#include "runtime/numbers/parse.h"

namespace morsel::csv {

inline bool hasLeadingZero(std::string_view digits) {
  return digits.size() > 1 && digits[0] == '0' && isDigit(digits[1]);
}

/// True or false in any letter case, with no branch on which.
inline std::optional<bool> plainBoolean(std::string_view text) {
  if (text.size() - 4 > 1) return std::nullopt;
  const bool value = text.size() == 4;
  const char* const word = &"falsetrue"[value * 5];
  const auto matchesAt = [&](size_t offset) {
    return (loadUnaligned<uint32_t>(text.data() + offset) | 0x20202020) == loadUnaligned<uint32_t>(word + offset);
  };
  return matchesAt(0) && matchesAt(text.size() - 4) ? std::optional(value) : std::nullopt;
}

/// No plus sign and no zeros in front, since those mark telephone numbers and codes.
inline std::optional<int64_t> plainInteger(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return hasLeadingZero(text.substr(text[0] == '-')) ? std::nullopt : std::optional(value);
}

/// The double nearest to a quotient. The remainder sets the lowest bit, so that rounding sees that it was not zero.
inline double nearestQuotient(uint64_t dividend, uint64_t divisor) {
  const int dividendShift = std::countl_zero(dividend | 1);
  const int divisorShift = std::countl_zero(divisor);
  const uint128 scaled = uint128{dividend << dividendShift} << 62;
  const auto quotient = static_cast<uint64_t>(scaled / (divisor << divisorShift));
  const bool isInexact = static_cast<uint64_t>(scaled) != quotient * (divisor << divisorShift);
  const auto unit = std::bit_cast<double>(static_cast<uint64_t>(1023 - 62 - dividendShift + divisorShift) << 52);
  return static_cast<double>(static_cast<int64_t>(quotient | isInexact)) * unit;
}

/// A number as programs print doubles in full: a minus or none, up to 7 digits, a point, and up to 19 digits that
/// count. It goes a word at a time, with no branch on the sign or the lengths.
[[gnu::always_inline]] inline std::optional<double> longDecimal(std::string_view text) {
  static constexpr auto kPowers = [] {
    std::array<uint64_t, 20> powers{1};
    for (size_t index = 1; index < powers.size(); ++index) powers[index] = powers[index - 1] * 10;
    return powers;
  }();
  if (text.size() < 9) return std::nullopt;
  const bool isNegative = text[0] == '-';
  const char* const begin = text.data() + isNegative;
  const size_t length = text.size() - isNegative;
  const uint64_t head = loadUnaligned<uint64_t>(begin) ^ eachByte('0');
  const size_t whole = std::countr_zero(nonDigits(head)) / 8;
  const size_t fraction = length - whole - 1;
  const bool startsWithZero = begin[0] == '0';
  if (whole - 1 > 6 || begin[whole] != '.' || (startsWithZero & (whole > 1))) return std::nullopt;
  if (whole - startsWithZero + fraction >= kPowers.size()) return std::nullopt;

  uint64_t value = combineDigits(head << (64 - 8 * whole));
  uint64_t others = 0;
#pragma GCC unroll 3
  for (size_t done = 0; done < 24; done += 8) {
    const size_t count = std::min<size_t>(fraction - std::min(done, fraction), 8);
    const uint64_t word = loadUnaligned<uint64_t>(begin + std::min(whole + 1 + done, length - 8)) ^ eachByte('0');
    const uint64_t digits = word & ~(~uint64_t{0} >> 4 * count >> 4 * count);
    others |= nonDigits(digits);
    value = value * kPowers[count] + combineDigits(digits);
  }
  if (others != 0) return std::nullopt;
  return std::bit_cast<double>(std::bit_cast<uint64_t>(nearestQuotient(value, kPowers[fraction])) | uint64_t{isNegative}
                                                                                                        << 63);
}

/// Whole numbers only as `plainInteger` spells them and only where a double is exact, and nothing out of range.
[[gnu::always_inline]] inline std::optional<double> plainDouble(std::string_view text) {
  if (const std::optional<double> value = longDecimal(text)) return value;
  constexpr int64_t kLargestExact = int64_t{1} << 53;
  const bool hasPlus = text.starts_with('+');
  const bool hasMinus = text.starts_with('-');
  const std::string_view digits = text.substr(hasPlus || hasMinus);
  double value = 0;
  if (digits.starts_with('-') || hasLeadingZero(digits) || !parsing::parsePlainFloat(digits, value))
    return std::nullopt;
  const bool isFigure = isDigit(digits[0]) || digits[0] == '.';
  if (!std::isfinite(value) && (isFigure || digits.back() == ')')) return std::nullopt;
  if (value == 0 && digits.find_first_not_of("0.") < digits.find_first_of("eE")) return std::nullopt;
  if ((hasPlus || value >= kLargestExact) && std::ranges::all_of(digits, isDigit)) {
    if (hasPlus || plainInteger(digits) != kLargestExact) return std::nullopt;
  }
  return hasMinus ? -value : value;
}

}  // namespace morsel::csv
