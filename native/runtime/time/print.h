// Each printer writes at `target`, which must have room for kLongestTime bytes, and gives the end of what it wrote.
#pragma once

#include <array>

#include "runtime/numbers/print.h"
#include "runtime/time/calendar.h"

namespace morsel::time {

constexpr size_t kLongestTime = 128;

/** For a value below 100. */
inline char* printTwoDigits(char* target, uint64_t value) {
  static constexpr auto kPairs = [] {
    std::array<char, 200> pairs{};
    for (size_t pair = 0; pair < 100; ++pair) {
      pairs[pair * 2] = static_cast<char>('0' + pair / 10);
      pairs[pair * 2 + 1] = static_cast<char>('0' + pair % 10);
    }
    return pairs;
  }();
  std::memcpy(target, &kPairs[value * 2], 2);
  return target + 2;
}

inline char* printSixDigits(char* target, uint32_t value) {
  return printTwoDigits(printTwoDigits(printTwoDigits(target, value / 10'000), value / 100 % 100), value % 100);
}

inline char* printYear(char* target, int32_t year) {
  if (year < 0 || year > 9999) return printInteger(target, year);
  return printTwoDigits(printTwoDigits(target, year / 100), year % 100);
}

inline char* printInfinity(char* target, bool isNegative) {
  return printWord(target, isNegative ? "-infinity" : "infinity");
}

inline char* printDate(char* target, int32_t date) {
  if (!isFinite(date)) return printInfinity(target, date < 0);
  const auto [year, month, day] = civilOf(date);
  target = printYear(target, year > 0 ? year : 1 - year);
  *target = '-';
  target = printTwoDigits(target + 1, month);
  *target = '-';
  target = printTwoDigits(target + 1, day);
  return year > 0 ? target : printWord(target, " (BC)");
}

/** HH:MM:SS, and a fraction where there is one. There may be any number of hours. */
inline char* printTime(char* target, uint64_t time) {
  const uint64_t hours = time / kHour;
  const auto rest = static_cast<uint32_t>(time % kHour);
  target = hours < 100 ? printTwoDigits(target, hours) : printInteger(target, hours);
  *target = ':';
  target = printTwoDigits(target + 1, rest / kMinute);
  *target = ':';
  target = printTwoDigits(target + 1, rest / kSecond % 60);
  if (rest % kSecond == 0) return target;
  *target = '.';
  target = printSixDigits(target + 1, rest % kSecond);
  while (target[-1] == '0') --target;
  return target;
}

/** +HH, and the minutes where there are any. Seconds are left out. */
inline char* printOffset(char* target, int32_t seconds) {
  const int32_t minutes = std::abs(seconds) / 60;
  *target = seconds < 0 ? '-' : '+';
  target = printTwoDigits(target + 1, minutes / 60);
  if (minutes % 60 == 0) return target;
  *target = ':';
  return printTwoDigits(target + 1, minutes % 60);
}

/** What a clock that is `offset` seconds ahead shows at a finite timestamp. */
inline char* printTimestamp(char* target, int64_t timestamp, int32_t offset) {
  const int64_t time = timestamp % kDay + offset * kSecond;
  target = printDate(target, static_cast<int32_t>(timestamp / kDay + floorDivide(time, kDay)));
  *target = ' ';
  return printTime(target + 1, floorRemainder(time, kDay));
}

inline char* printWithoutOffset(char* target, int64_t timestamp) {
  return isFinite(timestamp) ? printTimestamp(target, timestamp, 0) : printInfinity(target, timestamp < 0);
}

inline char* printInterval(char* const start, const Interval& interval) {
  char* target = start;
  const auto printCount = [&](int32_t count, std::string_view unit) {
    if (count == 0) return;
    target = printWord(printWord(printInteger(target, count), unit), count == 1 || count == -1 ? " " : "s ");
  };
  printCount(interval.months / 12, " year");
  printCount(interval.months % 12, " month");
  printCount(interval.days, " day");
  if (interval.microseconds == 0 && target != start) return target - 1;
  const auto time = static_cast<uint64_t>(interval.microseconds);
  return interval.microseconds < 0 ? printTime(printWord(target, "-"), -time) : printTime(target, time);
}

}  // namespace morsel::time
