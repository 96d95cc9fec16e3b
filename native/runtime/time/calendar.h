// The Gregorian calendar, carried back before its start, for routines that read and write text. Year 0 is 1 BC.
#pragma once

#include <limits>
#include <optional>

#include "runtime/types.h"

namespace morsel::time {

constexpr int64_t kSecond = 1'000'000;
constexpr int64_t kMinute = 60 * kSecond;
constexpr int64_t kHour = 60 * kMinute;
constexpr int64_t kDay = 24 * kHour;

/** The infinite date or timestamp. Its negation is the other one. */
template <class T>
constexpr T kInfinity = std::numeric_limits<T>::max();

template <class T>
bool isFinite(T value) {
  return value > -kInfinity<T> && value < kInfinity<T>;
}

/** An interval's machine form. */
struct Interval {
  int32_t months;
  int32_t days;
  int64_t microseconds;
};

struct Civil {
  int32_t year;
  uint32_t month;
  uint32_t day;
};

/** For a positive divisor. */
constexpr int64_t floorDivide(int64_t value, int64_t divisor) { return value / divisor - (value % divisor < 0); }
constexpr int64_t floorRemainder(int64_t value, int64_t divisor) {
  return value % divisor + (value % divisor < 0 ? divisor : 0);
}

constexpr bool isLeapYear(int64_t year) { return (year & (year % 100 == 0 ? 15 : 3)) == 0; }
constexpr int64_t daysInMonth(int64_t year, int64_t month) {
  return month == 2 ? 28 + isLeapYear(year) : 30 | (month ^ month >> 3);
}

// Neri and Schneider's method. It counts from a March so long ago that nothing is negative.
constexpr int64_t kErasBack = 15'000;
constexpr int64_t kDaysBack = 719'468 + 146'097 * kErasBack;

constexpr int64_t daysOf(int64_t year, int64_t month, int64_t day) {
  const bool isEarly = month < 3;
  const int64_t years = year + 400 * kErasBack - isEarly;
  const int64_t beforeMonth = (979 * (month + 12 * isEarly) - 2919) >> 5;
  return (1461 * years >> 2) - years / 100 + years / 400 + beforeMonth + day - 1 - kDaysBack;
}

constexpr Civil civilOf(int64_t date) {
  const auto quarterDays = static_cast<uint64_t>(date + kDaysBack) * 4 + 3;
  const auto inCentury = static_cast<uint32_t>(quarterDays % 146'097) | 3;
  const uint32_t fromMarch = inCentury % 1461 / 4;
  const uint32_t monthAndDay = 2141 * fromMarch + 197'913;
  const bool isEarly = fromMarch >= 306;
  const auto years = static_cast<int64_t>(quarterDays / 146'097 * 100 + inCentury / 1461 + isEarly);
  return {static_cast<int32_t>(years - 400 * kErasBack), (monthAndDay >> 16) - 12 * isEarly,
          (monthAndDay & 0xFFFF) / 2141 + 1};
}

/** From 0 for Sunday. */
constexpr int64_t weekdayOf(int64_t date) { return floorRemainder(date + 4, 7); }

/** The date, if there is such a day and it is in range. The year has ten digits at most. */
inline std::optional<int32_t> dateOf(int64_t year, int64_t month, int64_t day) {
  if (year <= -400 * kErasBack || month < 1 || month > 12 || day < 1 || day > daysInMonth(year, month)) return {};
  const int64_t days = daysOf(year, month, day);
  if (days <= -kInfinity<int32_t> || days >= kInfinity<int32_t>) return {};
  return static_cast<int32_t>(days);
}

inline std::optional<int64_t> timestampOf(int64_t date, int64_t time) {
  int64_t sum = 0;
  if (__builtin_mul_overflow(date, kDay, &sum) || __builtin_add_overflow(sum, time, &sum) || !isFinite(sum)) return {};
  return sum;
}

}  // namespace morsel::time
