// The plain spellings of numbers and booleans, which are all that a guessed type takes: reading one changes nothing
// that a person would miss. Each function reads the whole of its text.
#pragma once

#include <algorithm>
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

/// Whole numbers only as `plainInteger` spells them and only where a double is exact, and nothing out of range.
inline std::optional<double> plainDouble(std::string_view text) {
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
