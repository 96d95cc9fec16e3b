#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/time/parse.h"

namespace morsel::time {
namespace {

struct Unit {
  std::array<std::string_view, 7> names;
  int64_t months;
  int64_t days;
  int64_t microseconds;
};

constexpr Unit kUnits[] = {
    {{"day", "days", "d", "dayofmonth"}, 0, 1, 0},
    {{"hour", "hours", "h", "hr", "hrs"}, 0, 0, kHour},
    {{"minute", "minutes", "m", "min", "mins"}, 0, 0, kMinute},
    {{"second", "seconds", "s", "sec", "secs"}, 0, 0, kSecond},
    {{"month", "months", "mon", "mons"}, 1, 0, 0},
    {{"year", "years", "y", "yr", "yrs"}, 12, 0, 0},
    {{"week", "weeks", "w", "weekofyear"}, 0, 7, 0},
    {{"millisecond", "milliseconds", "ms", "msec", "msecs", "msecond", "mseconds"}, 0, 0, 1000},
    {{"microsecond", "microseconds", "us", "usec", "usecs", "usecond", "useconds"}, 0, 0, 1},
    {{"quarter", "quarters"}, 3, 0, 0},
    {{"decade", "decades", "dec", "decs"}, 120, 0, 0},
    {{"century", "centuries", "cent", "c"}, 1200, 0, 0},
    {{"millennium", "millennia", "millenniums", "millenium", "mil", "mils"}, 12'000, 0, 0},
};
constexpr const Unit& kSeconds = kUnits[3];

const Unit* takeUnit(std::string_view& text) {
  size_t length = 0;
  while (length < text.size() && isLetter(text[length])) ++length;
  for (const Unit& unit : kUnits) {
    for (const std::string_view name : unit.names) {
      if (length > 0 && name.size() == length && takeWord(text, name)) return &unit;
    }
  }
  return nullptr;
}

double takeFineFraction(std::string_view& text) {
  double digits = 0;
  double scale = 1;
  for (; !text.empty() && isDigit(text[0]); text.remove_prefix(1)) {
    if (scale > 1e17) continue;
    digits = digits * 10 + (text[0] - '0');
    scale *= 10;
  }
  return digits / scale;
}

/** Wide enough that no text can overflow it. */
struct Total {
  int128 months = 0;
  int128 days = 0;
  int128 microseconds = 0;

  /** A fraction spills into the next smaller field, except that years give whole months only. */
  void add(const Unit& unit, int64_t count, double fraction) {
    const auto scaled = [](double part, int64_t factor) { return part * static_cast<double>(factor); };
    const double spareMonths = scaled(fraction, unit.months);
    const double spareDays = scaled(fraction, unit.days);
    months += int128{count} * unit.months + static_cast<int64_t>(spareMonths);
    days += int128{count} * unit.days + static_cast<int64_t>(spareDays);
    microseconds += int128{count} * unit.microseconds;
    if (unit.months == 1) {
      const double monthDays = fraction * 30;
      days += static_cast<int64_t>(monthDays);
      microseconds += std::llround(scaled(monthDays - std::trunc(monthDays), kDay));
    }
    if (unit.months == 3) days += std::llround((spareMonths - std::trunc(spareMonths)) * 30);
    if (unit.microseconds > 1) microseconds += std::llround(scaled(fraction, unit.microseconds));
    microseconds += std::llround(scaled(spareDays - std::trunc(spareDays), kDay));
  }

  std::optional<Interval> narrow(int sign) const {
    const Interval result{static_cast<int32_t>(months * sign), static_cast<int32_t>(days * sign),
                          static_cast<int64_t>(microseconds * sign)};
    const bool fits =
        result.months == months * sign && result.days == days * sign && result.microseconds == microseconds * sign;
    return fits ? std::optional(result) : std::nullopt;
  }
};

}  // namespace

std::optional<Interval> parseInterval(std::string_view text) {
  text = trimSpace(text);
  take(text, '@');
  Total total;
  for (bool isFirst = true;; isFirst = false) {
    skipSpace(text);
    if (!isFirst && text.empty()) return total.narrow(1);
    if (!isFirst && takeWord(text, "ago")) return text.empty() ? total.narrow(-1) : std::nullopt;
    const int sign = take(text, '-') ? -1 : 1;
    const auto count = takeNumber(text, SIZE_MAX);
    if (!count) return {};
    if (text.starts_with(':')) {
      const auto rest = takeMinutes(text);
      if (!rest) return {};
      total.microseconds += sign * (int128{*count} * kHour + *rest);
      continue;
    }
    const double fraction = take(text, '.') ? takeFineFraction(text) : 0;
    skipSpace(text);
    const Unit* unit = isFirst && text.empty() ? &kSeconds : takeUnit(text);
    if (!unit) return {};
    total.add(*unit, sign * *count, sign * fraction);
  }
}

}  // namespace morsel::time
