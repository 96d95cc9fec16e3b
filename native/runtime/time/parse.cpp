#include "runtime/time/parse.h"

#include <algorithm>

namespace morsel::time {
namespace {

bool startsWithDigit(std::string_view text) { return !text.empty() && isDigit(text[0]); }

bool isWord(std::string_view text, std::string_view word) { return takeWord(text, word) && text.empty(); }

std::optional<int32_t> takeDate(std::string_view& text) {
  const bool isNegative = take(text, '-');
  const auto year = takeNumber(text, 9);
  if (!year || text.empty() || std::string_view("-/\\ ").find(text[0]) == std::string_view::npos) return {};
  const char mark = text[0];
  text.remove_prefix(1);
  const auto month = takeNumber(text, 2);
  const auto day = month && take(text, mark) ? takeNumber(text, 2) : std::nullopt;
  if (!day) return {};
  if (!takeWord(text, " (bc)")) return dateOf(isNegative ? -*year : *year, *month, *day);
  return isNegative || *year == 0 ? std::nullopt : dateOf(1 - *year, *month, *day);
}

std::optional<int64_t> takeClock(std::string_view& text) {
  const auto hour = takeNumber(text, 2);
  const auto rest = hour ? takeMinutes(text) : std::nullopt;
  return rest && *hour * kHour + *rest <= kDay ? std::optional(*hour * kHour + *rest) : std::nullopt;
}

/** Reads all that follows the time of day. */
bool readZone(std::string_view text, Written& written) {
  if (text.empty()) return true;
  if (!take(text, ' ') || !takeZoneName(text, written)) written.offset = takeOffset(text);
  return (written.offset || !written.zone.empty()) && text.empty();
}

}  // namespace

void skipSpace(std::string_view& text) {
  while (!text.empty() && isSpace(text[0])) text.remove_prefix(1);
}

bool takeWord(std::string_view& text, std::string_view word) {
  const auto lower = [](char byte) { return byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte; };
  if (!std::ranges::equal(text.substr(0, word.size()), word, {}, lower, lower)) return false;
  text.remove_prefix(word.size());
  return true;
}

std::optional<int64_t> takeNumber(std::string_view& text, size_t most) {
  if (!startsWithDigit(text)) return {};
  int64_t value = 0;
  for (; most > 0 && startsWithDigit(text); --most, text.remove_prefix(1)) {
    if (__builtin_mul_overflow(value, 10, &value) || __builtin_add_overflow(value, text[0] - '0', &value)) return {};
  }
  return value;
}

int64_t takeFraction(std::string_view& text) {
  int64_t fraction = 0;
  for (int64_t unit = kSecond / 10; startsWithDigit(text); unit /= 10, text.remove_prefix(1))
    fraction += (text[0] - '0') * unit;
  return fraction;
}

std::optional<int64_t> takeMinutes(std::string_view& text) {
  if (!take(text, ':')) return {};
  const auto minute = text.empty() ? 0 : takeNumber(text, 2);
  if (!minute || *minute >= 60) return {};
  if (!take(text, ':') || text.empty()) return *minute * kMinute;
  const auto second = takeNumber(text, 2);
  if (!second || *second >= 60) return {};
  return *minute * kMinute + *second * kSecond + (take(text, '.') ? takeFraction(text) : 0);
}

std::optional<int64_t> takeOffset(std::string_view& text) {
  if (take(text, 'Z')) return 0;
  const bool isWest = take(text, '-');
  uint32_t count = 0;
  if (!(isWest || take(text, '+')) || !takeTwoDigits(text, 100, count)) return {};
  int64_t offset = count * kHour;
  for (const int64_t unit : {kMinute, kSecond}) {
    if (!take(text, ':') && !startsWithDigit(text)) break;
    if (!takeTwoDigits(text, 60, count)) return {};
    offset += count * unit;
  }
  return isWest ? -offset : offset;
}

bool takeZoneName(std::string_view& text, Written& written) {
  const auto belongs = [](char byte) {
    return isLetter(byte) || isDigit(byte) || byte == '_' || byte == '/' || byte == '+' || byte == '-';
  };
  const std::string_view name(text.begin(), std::ranges::find_if_not(text, belongs));
  // To pass over PM as a zone would lose twelve hours.
  if (name.empty() || !isLetter(name[0]) || isWord(name, "am") || isWord(name, "pm")) return false;
  if (name == "Z" || isWord(name, "utc") || isWord(name, "gmt"))
    written.offset = 0;
  else
    written.zone = name;
  text.remove_prefix(name.size());
  return true;
}

std::optional<Written> parseSpecial(std::string_view text) {
  const bool isEpoch = isWord(text, "epoch");
  const int32_t sign = take(text, '-') ? -1 : 1;
  if (!isEpoch && !isWord(text, "infinity") && !isWord(text, "inf")) return {};
  return Written{isEpoch ? 0 : sign * kInfinity<int32_t>, 0, 0, {}};
}

std::optional<Written> parseWritten(const std::string_view whole) {
  std::string_view text = trimSpace(whole);
  const auto date = takeDate(text);
  if (!date) return parseSpecial(trimSpace(whole));
  Written written;
  written.date = *date;
  if (text.empty()) return written;
  if (!take(text, 'T') && !isSpace(text[0])) return {};
  skipSpace(text);
  const auto clock = takeClock(text);
  if (!clock || !readZone(text, written)) return {};
  written.time = *clock;
  return written;
}

std::optional<int64_t> parseTime(std::string_view text) {
  if (const auto plain = plainTime(text)) return plain;
  std::string_view rest = trimSpace(text);
  Written ignored;
  if (const auto clock = takeClock(rest); clock && readZone(rest, ignored)) return clock;
  const auto written = parseWritten(text);
  return written && isFinite(written->date) ? std::optional(written->time % kDay) : std::nullopt;
}

}  // namespace morsel::time
