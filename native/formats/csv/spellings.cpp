#include "formats/csv/spellings.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>

namespace morsel::csv {
namespace {

constexpr int64_t kSecond = 1'000'000;
constexpr int64_t kDay = 86'400 * kSecond;
constexpr size_t kDateLength = 10;

bool isDigit(char byte) { return static_cast<unsigned>(byte - '0') < 10; }

bool spells(std::string_view text, std::string_view lowerCase) {
  return std::ranges::equal(text, lowerCase, [](char byte, char letter) { return (byte | 0x20) == letter; });
}

bool take(std::string_view& text, char byte) {
  const bool found = text.starts_with(byte);
  text.remove_prefix(found);
  return found;
}

/// Anything but two digits gives a number too large for any field.
unsigned twoDigits(const char* bytes) {
  return isDigit(bytes[0]) && isDigit(bytes[1]) ? (bytes[0] - '0') * 10 + (bytes[1] - '0') : 200;
}

bool takeTwoDigits(std::string_view& text, unsigned limit, unsigned& value) {
  if (text.size() < 2) return false;
  value = twoDigits(text.data());
  text.remove_prefix(2);
  return value < limit;
}

std::optional<int64_t> takeTime(std::string_view& text) {
  unsigned hour = 0;
  unsigned minute = 0;
  unsigned second = 0;
  if (!takeTwoDigits(text, 24, hour) || !take(text, ':') || !takeTwoDigits(text, 60, minute)) return std::nullopt;
  const bool hasSeconds = take(text, ':');
  if (hasSeconds && !takeTwoDigits(text, 60, second)) return std::nullopt;
  int64_t time = ((hour * 60 + minute) * 60 + second) * kSecond;
  if (!hasSeconds || !take(text, '.')) return time;
  if (text.empty() || !isDigit(text[0])) return std::nullopt;
  for (int64_t unit = kSecond / 10; !text.empty() && isDigit(text[0]); unit /= 10, text.remove_prefix(1)) {
    if (unit == 0 && text[0] != '0') return std::nullopt;
    time += (text[0] - '0') * unit;
  }
  return time;
}

std::optional<int64_t> offsetOf(std::string_view text) {
  if (text == "Z" || text == " UTC") return 0;
  const bool isWest = take(text, '-');
  unsigned hours = 0;
  unsigned minutes = 0;
  if (!(isWest || take(text, '+')) || !takeTwoDigits(text, 24, hours)) return std::nullopt;
  if ((take(text, ':') || !text.empty()) && (!takeTwoDigits(text, 60, minutes) || !text.empty())) return std::nullopt;
  return (isWest ? -60 : 60) * kSecond * (hours * 60 + minutes);
}

bool hasLeadingZero(std::string_view digits) { return digits.size() > 1 && digits[0] == '0' && isDigit(digits[1]); }

}  // namespace

std::optional<bool> plainBoolean(std::string_view text) {
  if (spells(text, "true")) return true;
  return spells(text, "false") ? std::optional(false) : std::nullopt;
}

std::optional<int64_t> plainInteger(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool isPlain =
      error == std::errc() && end == text.data() + text.size() && !hasLeadingZero(text.substr(text[0] == '-'));
  return isPlain ? std::optional(value) : std::nullopt;
}

std::optional<double> plainDouble(std::string_view text) {
  constexpr int64_t kLargestExact = int64_t{1} << 53;
  const std::string_view magnitude = text.substr(text[0] == '-' || text[0] == '+');
  double value = 0;
  const auto [end, error] = fast_float::from_chars(magnitude.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || magnitude[0] == '-') return std::nullopt;
  if (hasLeadingZero(magnitude)) return std::nullopt;
  if (!std::isfinite(value) && !spells(magnitude, "nan") && !spells(magnitude, "inf") &&
      !spells(magnitude, "infinity")) {
    return std::nullopt;
  }
  const auto mantissa = [&] { return magnitude.substr(0, magnitude.find_first_of("eE")); };
  if (value == 0 && mantissa().find_first_not_of("0.") != std::string_view::npos) return std::nullopt;
  if ((value >= kLargestExact || text[0] == '+') && std::ranges::all_of(magnitude, isDigit)) {
    if (text[0] == '+' || plainInteger(magnitude) != kLargestExact) return std::nullopt;
  }
  return text[0] == '-' ? -value : value;
}

std::optional<int32_t> plainDate(std::string_view text) {
  if (text.size() != kDateLength || text[4] != '-' || text[7] != '-') return std::nullopt;
  const unsigned century = twoDigits(text.data());
  const unsigned year = twoDigits(text.data() + 2);
  const std::chrono::year_month_day date(std::chrono::year(static_cast<int>(century * 100 + year)),
                                         std::chrono::month(twoDigits(text.data() + 5)),
                                         std::chrono::day(twoDigits(text.data() + 8)));
  if (century > 99 || year > 99 || !date.ok()) return std::nullopt;
  return static_cast<int32_t>(std::chrono::sys_days(date).time_since_epoch().count());
}

std::optional<int64_t> plainTime(std::string_view text) {
  const std::optional<int64_t> time = takeTime(text);
  return text.empty() ? time : std::nullopt;
}

std::optional<PlainTimestamp> plainTimestamp(std::string_view text) {
  const std::optional<int32_t> date = plainDate(text.substr(0, kDateLength));
  if (!date) return std::nullopt;
  text.remove_prefix(kDateLength);
  if (text.empty()) return PlainTimestamp{*date * kDay, false};
  const std::optional<int64_t> time = take(text, ' ') || take(text, 'T') ? takeTime(text) : std::nullopt;
  const std::optional<int64_t> offset = text.empty() ? 0 : offsetOf(text);
  if (!time || !offset) return std::nullopt;
  return PlainTimestamp{*date * kDay + *time - *offset, !text.empty()};
}

}  // namespace morsel::csv
