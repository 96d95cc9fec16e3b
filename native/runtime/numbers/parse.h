#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include <fast_float/fast_float.h>

#include "runtime/text/ascii.h"
#include "runtime/types.h"

// Each parser takes a whole text, and says whether it was well formed. Numbers may have white space around them, and
// single underscores between their digits.
namespace morsel {

namespace parsing {

inline bool takeMinus(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

inline bool separatesDigits(std::string_view text, size_t index) {
  return text[index] == '_' && index > 0 && index + 1 < text.size() && isDigit(text[index - 1]) &&
         isDigit(text[index + 1]);
}

/** Takes a run of digits and their separators off the front. */
inline std::string_view takeDigits(std::string_view& text) {
  size_t end = 0;
  while (end < text.size() && (isDigit(text[end]) || separatesDigits(text, end))) ++end;
  const std::string_view digits = text.substr(0, end);
  text.remove_prefix(end);
  return digits;
}

/** Takes `e` and a signed number off the front, if they are there. It saturates far beyond any text's length. */
inline bool takeExponent(std::string_view& text, int64_t& exponent) {
  if (text.empty() || (text.front() | 0x20) != 'e') return true;
  text.remove_prefix(1);
  const bool negative = takeMinus(text);
  const std::string_view digits = takeDigits(text);
  for (const char digit : digits) {
    if (digit != '_') exponent = std::min(exponent * 10 + (digit - '0'), int64_t{1} << 40);
  }
  if (negative) exponent = -exponent;
  return !digits.empty();
}

inline bool appendDigit(uint128& value, unsigned base, unsigned digit) {
  return !__builtin_mul_overflow(value, uint128{base}, &value) &&
         !__builtin_add_overflow(value, uint128{digit}, &value);
}

inline bool applySign(uint128 magnitude, bool negative, int128& result) {
  result = static_cast<int128>(negative ? -magnitude : magnitude);
  return magnitude == 0 || (result < 0) == negative;
}

/** The common case: a minus, digits and a point, with nothing to round and at most 18 digits once scaled. */
inline bool parseShortDecimal(std::string_view text, int scale, int128& result) {
  const bool negative = text.starts_with('-');
  const char* next = text.data() + negative;
  const char* const end = text.data() + text.size();
  uint64_t value = 0;
  const auto takeRun = [&] {
    const char* const start = next;
    for (; next != end && isDigit(*next); ++next) value = value * 10 + (*next - '0');
    return next - start;
  };
  const ptrdiff_t whole = takeRun();
  ptrdiff_t fraction = 0;
  if (next != end && *next == '.') {
    ++next;
    fraction = takeRun();
  }
  if (next != end || whole == 0 || whole + scale > 18 || fraction > scale) return false;
  for (; fraction < scale; ++fraction) value *= 10;
  result = negative ? -static_cast<int64_t>(value) : static_cast<int64_t>(value);
  return true;
}

[[gnu::noinline]] inline bool parseAnyDecimal(std::string_view text, int scale, int128& result) {
  text = trimSpace(text);
  const bool negative = takeMinus(text);
  const std::string_view whole = takeDigits(text);
  std::string_view fraction;
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    fraction = takeDigits(text);
  }
  int64_t exponent = 0;
  if ((whole.empty() && fraction.empty()) || !takeExponent(text, exponent) || !text.empty()) return false;

  int64_t wanted = std::ssize(whole) - std::count(whole.begin(), whole.end(), '_') + exponent + scale;
  uint128 magnitude = 0;
  for (const std::string_view digits : {whole, fraction}) {
    for (const char digit : digits) {
      if (digit == '_') continue;
      if (wanted > 0 && !appendDigit(magnitude, 10, digit - '0')) return false;
      if (wanted == 0 && digit >= '5' && !appendDigit(magnitude, 1, 1)) return false;
      --wanted;
    }
  }
  for (; wanted > 0 && magnitude != 0; --wanted) {
    if (!appendDigit(magnitude, 10, 0)) return false;
  }
  return applySign(magnitude, negative, result);
}

[[gnu::noinline]] inline bool parseWithRadixPrefix(std::string_view text, int128& result) {
  text = trimSpace(text);
  if (text.size() < 3 || text[0] != '0') return false;
  const unsigned base = (text[1] | 0x20) == 'x' ? 16 : (text[1] | 0x20) == 'b' ? 2 : 0;
  uint128 magnitude = 0;
  for (size_t index = 2; index < text.size(); ++index) {
    if (text[index] == '_' && index > 2 && index + 1 < text.size() && text[index + 1] != '_') continue;
    if (hexValue(text[index]) >= base || !appendDigit(magnitude, base, hexValue(text[index]))) return false;
  }
  return applySign(magnitude, false, result);
}

template <class Float>
bool parsePlainFloat(std::string_view text, Float& result) {
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), result);
  return error != std::errc::invalid_argument && end == text.data() + text.size();
}

template <class Float>
[[gnu::noinline]] bool parseDecoratedFloat(std::string_view text, Float& result) {
  text = trimSpace(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (text.find('_') == std::string_view::npos) return parsePlainFloat(text, result);
  std::string plain;
  for (size_t index = 0; index < text.size(); ++index) {
    if (!separatesDigits(text, index)) plain += text[index];
  }
  return parsePlainFloat(plain, result);
}

}  // namespace parsing

/** Gives the number times 10 to the power of `scale`, with halves rounded away from zero. It may have an exponent. */
inline bool parseDecimal(std::string_view text, int scale, int128& result) {
  return parsing::parseShortDecimal(text, scale, result) || parsing::parseAnyDecimal(text, scale, result);
}

/** Whether a number has no digit but zeros beyond `scale` places, so that `parseDecimal` would not round it. */
inline bool fitsScale(std::string_view text, int scale) {
  text = trimSpace(text);
  parsing::takeMinus(text);
  const std::string_view whole = parsing::takeDigits(text);
  if (text.starts_with('.')) text.remove_prefix(1);
  const std::string_view fraction = parsing::takeDigits(text);
  int64_t exponent = 0;
  parsing::takeExponent(text, exponent);
  int64_t kept = std::ssize(whole) - std::count(whole.begin(), whole.end(), '_') + exponent + scale;
  for (const std::string_view digits : {whole, fraction}) {
    for (const char digit : digits) {
      if (digit != '_' && kept-- <= 0 && digit != '0') return false;
    }
  }
  return true;
}

/** Rounds a fraction, and also reads `0x` and `0b` numbers. */
inline bool parseInteger(std::string_view text, int128& result) {
  return parseDecimal(text, 0, result) || parsing::parseWithRadixPrefix(text, result);
}

/** Gives the nearest float or double. It also reads `inf`, `infinity` and `nan`. */
template <class Float>
bool parseFloat(std::string_view text, Float& result) {
  return parsing::parsePlainFloat(text, result) || parsing::parseDecoratedFloat(text, result);
}

inline bool parseBoolean(std::string_view text, bool& result) {
  const auto spells = [&](std::string_view word) {
    return (text.size() == 1 || text.size() == word.size()) &&
           std::equal(text.begin(), text.end(), word.begin(),
                      [](char left, char right) { return (left | 0x20) == right; });
  };
  result = text == "1" || spells("true") || spells("yes");
  return result || text == "0" || spells("false") || spells("no");
}

/** 32 hexadecimal digits, with hyphens anywhere, in braces or not. The top bit is flipped, to sort as signed. */
inline bool parseUuid(std::string_view text, int128& result) {
  if (text.starts_with('{') && text.ends_with('}')) text = text.substr(1, text.size() - 2);
  uint128 bits = 0;
  size_t digits = 0;
  for (const char byte : text) {
    if (byte == '-') continue;
    if (hexValue(byte) >= 16) return false;
    bits = bits << 4 | hexValue(byte);
    ++digits;
  }
  result = static_cast<int128>(bits ^ uint128{1} << 127);
  return digits == 32;
}

}  // namespace morsel
