// Converts plain values, short numbers a word at a time and with no branch on their length or sign. Each instruction
// set inlines these loops into functions of its own.
#pragma once

#include <bit>
#include <type_traits>

#include "formats/csv/kernels.h"
#include "formats/csv/plain_numbers.h"
#include "runtime/text/ascii.h"
#include "runtime/time/parse.h"

namespace morsel::csv {

/// A minus or none, then up to eight bytes: digits with no needless zero in front, and at most one point after the
/// first.
struct ShortNumber {
  ShortNumber(const char* text, uint32_t begin, uint32_t end) : isNegative(text[begin] == '-') {
    const uint32_t length = end - begin - isNegative;
    const uint32_t shift = (64 - length * 8) & 63;
    const uint64_t field = (loadUnaligned<uint64_t>(text + end - 8) ^ eachByte('0')) >> shift;
    digits = field << shift;
    point = nonDigits(digits) >> 7;
    const bool hasLeadingZero = ((field & 0x10FF) == 0) & (length > 1);
    isShort = (length - 1 < 8) & ((field & 0xFF) < 10) & !hasLeadingZero;
  }

  bool isInteger() const { return isShort & (point == 0); }
  bool isDecimal(char mark) const {
    return isShort & ((point & (point - 1)) == 0) & ((digits & point * 0xFF) == point * (mark ^ '0'));
  }

  int64_t integer() const {
    const uint64_t sign = -uint64_t{isNegative};
    return static_cast<int64_t>((combineDigits(digits) ^ sign) - sign);
  }

  /// Both operands are exact, so their quotient is the nearest double.
  double decimal() const {
    static constexpr double kDivisors[] = {1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1, 1};
    const uint64_t whole = point - (point != 0);
    const uint64_t joined = (digits & whole) << 8 | (digits & ~(whole | point * 0xFF));
    const double divisor = kDivisors[std::countr_zero(point | uint64_t{1} << 56) / 8];
    const double magnitude = static_cast<double>(static_cast<int64_t>(combineDigits(joined))) / divisor;
    return std::bit_cast<double>(std::bit_cast<uint64_t>(magnitude) | uint64_t{isNegative} << 63);
  }

  bool isNegative;
  bool isShort;
  /// Each byte less '0', with the last in the top byte and zeros in front.
  uint64_t digits;
  /// The low bit of each byte that is not a digit.
  uint64_t point;
};

template <class T>
bool numberLoop(const Fields fields, char point, T* values, uint8_t* valid) {
  bool hasOthers = false;
  for (size_t row = 0; row < fields.count; ++row) {
    const uint32_t begin = fields.begin(row);
    const uint32_t end = fields.end(row);
    const ShortNumber number(fields.text, begin, end);
    constexpr bool kIsInteger = std::is_integral_v<T>;
    const bool fits = kIsInteger ? number.isInteger() : number.isDecimal(point);
    if constexpr (kIsInteger) {
      values[row] = number.integer();
    } else {
      values[row] = number.decimal();
    }
    valid[row] = fits;
    hasOthers |= !fits & (begin != end);
  }
  return hasOthers;
}

/// Keeps what `parse` takes, and gives whether any other field has text.
template <class T, class Parse>
bool parsingLoop(const Fields fields, T* values, uint8_t* valid, Parse parse) {
  bool hasOthers = false;
  for (size_t row = 0; row < fields.count; ++row) {
    const std::optional<T> parsed = parse(fields[row]);
    values[row] = parsed.value_or(T{});
    valid[row] = parsed.has_value();
    hasOthers |= !parsed && !fields[row].empty();
  }
  return hasOthers;
}

template <class T>
bool longNumberLoop(const Fields fields, char point, T* values, uint8_t* valid) {
  if constexpr (std::is_integral_v<T>) {
    return parsingLoop(fields, values, valid, [](auto text) { return plainInteger(text); });
  } else {
    if (point != '.') return numberLoop(fields, point, values, valid);
    return parsingLoop(fields, values, valid, [](auto text) { return longDecimal(text); });
  }
}

inline bool dateLoop(const Fields fields, int32_t* values, uint8_t* valid) {
  return parsingLoop(fields, values, valid, [](auto text) { return time::plainDate(text); });
}

inline bool timestampLoop(const Fields fields, bool hasOffset, int64_t* values, uint8_t* valid) {
  return parsingLoop(fields, values, valid, [=](auto text) { return time::plainTimestamp(text, hasOffset); });
}

inline void textLoop(const Fields fields, Text* values, uint8_t* valid) {
  for (size_t row = 0; row < fields.count; ++row) {
    const uint32_t begin = fields.begin(row);
    const uint32_t length = fields.end(row) - begin;
    values[row] = Text::ofPadded(fields.text + begin, length);
    valid[row] = length != 0;
  }
}

}  // namespace morsel::csv
