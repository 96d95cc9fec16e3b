#include "runtime/time/pattern.h"

#include "runtime/text/conversion.h"
#include "runtime/time/print.h"

namespace morsel::time {
namespace {

constexpr size_t kLongestFormat = 4096;
constexpr size_t kLongestField = 12;

std::string_view expansionOf(char letter) {
  switch (letter) {
    case 'c':
      return "%Y-%m-%d %H:%M:%S";
    case 'x':
      return "%Y-%m-%d";
    case 'X':
    case 'T':
      return "%H:%M:%S";
    default:
      return {};
  }
}

int64_t daysIntoYear(int64_t date) { return date - daysOf(civilOf(date).year, 1, 1); }
int64_t daysSinceMonday(int64_t date) { return weekdayOf(date - 1); }
int64_t thursdayOf(int64_t date) { return date + 3 - daysSinceMonday(date); }

char* printThreeDigits(char* target, int64_t value) {
  *target = static_cast<char>('0' + value / 100);
  return printTwoDigits(target + 1, value % 100);
}

char* printExactOffset(char* target, int32_t offset) {
  char* const end = printOffset(target, offset);
  if (offset % 60 == 0) return end;
  return printTwoDigits(printWord(end, offset / 60 % 60 == 0 ? ":00:" : ":"), std::abs(offset) % 60);
}

}  // namespace

Pattern::Pattern(std::string_view format) {
  if (format.empty()) fail(ErrorCode::input, "A date format cannot be empty");
  if (format.size() > kLongestFormat) fail(ErrorCode::limit, "A date format is longer than the limit of 4096 bytes");
  append(format);
}

void Pattern::append(const std::string_view format) {
  for (std::string_view rest = format; !rest.empty(); rest.remove_prefix(1)) {
    if (!take(rest, '%') || rest.starts_with('%')) {
      steps_.push_back({kLiteral, rest[0]});
      continue;
    }
    const bool isPadded = !take(rest, '-');
    const std::string_view letters = isPadded ? "aAwudbhBmyYGVHIpMSfgnzZjUWcxXT" : "dmyHIMSj";
    if (rest.empty() || letters.find(rest[0]) == std::string_view::npos) {
      const std::string specifier = (isPadded ? "%" : "%-") + std::string(rest.substr(0, 1));
      fail(ErrorCode::input, "The date format " + quoteValue(format) + " has the unknown specifier " +
                                 quoteValue(specifier) + ". Write %% for a percent sign");
    }
    if (const std::string_view expansion = expansionOf(rest[0]); !expansion.empty())
      append(expansion);
    else
      steps_.push_back({rest[0], 0, isPadded});
  }
}

size_t Pattern::longest(std::string_view zone) const {
  return steps_.size() * std::max(kLongestField, zone.size()) + kLongestNumber;
}

char* Pattern::print(char* target, int32_t date, int64_t time, int32_t offset, std::string_view zone) const {
  const auto [year, month, day] = civilOf(date);
  const auto seconds = static_cast<uint32_t>(time / kSecond);
  const auto fraction = static_cast<uint32_t>(time % kSecond);
  for (const Step step : steps_) {
    if (step.letter == kLiteral) {
      *target++ = step.literal;
      continue;
    }
    const auto small = [&](int64_t value) {
      return step.isPadded ? printTwoDigits(target, value) : printInteger(target, value);
    };
    target = [&] {
      switch (step.letter) {
        case 'Y':
          return printYear(target, year);
        case 'y':
          return small(std::abs(year) % 100);
        case 'm':
          return small(month);
        case 'd':
          return small(day);
        case 'H':
          return small(seconds / 3600);
        case 'I':
          return small((seconds / 3600 + 11) % 12 + 1);
        case 'M':
          return small(seconds / 60 % 60);
        case 'S':
          return small(seconds % 60);
        case 'p':
          return printWord(target, time < 12 * kHour ? "AM" : "PM");
        case 'g':
          return printThreeDigits(target, fraction / 1000);
        case 'f':
          return printSixDigits(target, fraction);
        case 'n':
          return printWord(printSixDigits(target, fraction), "000");
        case 'a':
          return printWord(target, kDayNames[weekdayOf(date)].substr(0, 3));
        case 'A':
          return printWord(target, kDayNames[weekdayOf(date)]);
        case 'b':
        case 'h':
          return printWord(target, kMonthNames[month - 1].substr(0, 3));
        case 'B':
          return printWord(target, kMonthNames[month - 1]);
        case 'w':
          return printInteger(target, weekdayOf(date));
        case 'u':
          return printInteger(target, daysSinceMonday(date) + 1);
        case 'j':
          return step.isPadded ? printThreeDigits(target, daysIntoYear(date) + 1) : small(daysIntoYear(date) + 1);
        case 'U':
          return small((daysIntoYear(date) + 7 - weekdayOf(date)) / 7);
        case 'W':
          return small((daysIntoYear(date) + 7 - daysSinceMonday(date)) / 7);
        case 'G':
          return printYear(target, civilOf(thursdayOf(date)).year);
        case 'V':
          return small(daysIntoYear(thursdayOf(date)) / 7 + 1);
        case 'z':
          return printExactOffset(target, offset);
        default:
          return printWord(target, zone);
      }
    }();
  }
  return target;
}

}  // namespace morsel::time
