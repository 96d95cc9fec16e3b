// The values of numbers that the scanner has passed. Each function gives nothing where its type would change the value.
#pragma once

#include "formats/csv/plain_numbers.h"
#include "runtime/json/scanner.h"

namespace morsel::json {

/// The value of up to eight digits that end at `end`.
[[gnu::always_inline]] inline uint64_t digitsBefore(const char* end, uint32_t count) {
  return combineDigits((loadUnaligned<uint64_t>(end - 8) ^ eachByte('0')) & ~(~uint64_t{0} >> 4 * count >> 4 * count));
}

/// The same for up to sixteen.
[[gnu::always_inline]] inline uint64_t manyDigitsBefore(const char* end, uint32_t count) {
  if (count <= 8) return digitsBefore(end, count);
  return digitsBefore(end - 8, count - 8) * 100'000'000 + digitsBefore(end, 8);
}

[[gnu::always_inline]] inline std::optional<int64_t> integerOf(const char* begin, const Number& number) {
  if (!number.isInteger()) return std::nullopt;
  if (number.whole > 16) return csv::plainInteger({begin, number.end});
  const int64_t sign = -int64_t{*begin == '-'};
  return (static_cast<int64_t>(manyDigitsBefore(number.end, number.whole)) ^ sign) - sign;
}

inline std::optional<int128> hugeIntegerOf(const char* begin, const Number& number) {
  int128 value = 0;
  return number.isInteger() && parseInteger({begin, number.end}, value) ? std::optional(value) : std::nullopt;
}

[[gnu::noinline]] inline std::optional<double> longDoubleOf(std::string_view text) { return csv::plainDouble(text); }

[[gnu::always_inline]] inline std::optional<double> doubleOf(const char* begin, const Number& number) {
  static constexpr auto kPowers = [] {
    std::array<int64_t, kExactDigits + 1> powers{1};
    for (size_t index = 1; index < powers.size(); ++index) powers[index] = powers[index - 1] * 10;
    return powers;
  }();
  if (!number.isPlain || number.whole + number.fraction > kExactDigits) return longDoubleOf({begin, number.end});
  const uint64_t isNegative = *begin == '-';
  const int64_t scale = kPowers[number.fraction];
  const auto digits = static_cast<int64_t>(manyDigitsBefore(begin + isNegative + number.whole, number.whole) * scale +
                                           manyDigitsBefore(number.end, number.fraction));
  // Both are exact, so their quotient is the nearest double.
  const double magnitude = static_cast<double>(digits) / static_cast<double>(scale);
  return std::bit_cast<double>(std::bit_cast<uint64_t>(magnitude) | isNegative << 63);
}

}  // namespace morsel::json
