// Reads dates and times. The `plain` parsers take ISO 8601's fixed widths alone, a word at a time, and no digit that a
// microsecond would drop, so they are safe to guess a type by. The `parse` ones go on to every spelling of a cast.
#pragma once

#include <optional>
#include <string_view>

#include "runtime/text/ascii.h"
#include "runtime/time/calendar.h"

namespace morsel::time {

constexpr size_t kDateLength = 10;

/** The first eight bytes of a text, such as `12:34:56`: three numbers of two digits, with a mark between them. */
struct Triple {
  Triple(std::string_view text, char mark) {
    constexpr uint64_t kMarks = 0x0000010000010000;
    const uint64_t digits = loadUnaligned<uint64_t>(text.data()) ^ (eachByte('0') + kMarks * (mark - '0'));
    isValid = (nonDigits(digits) | (digits & kMarks * 0xFF)) == 0;
    const uint64_t pairs = digits * 10 + (digits >> 8);
    first = pairs & 0xFF;
    second = pairs >> 24 & 0xFF;
    third = pairs >> 48 & 0xFF;
  }

  bool isValid;
  uint32_t first;
  uint32_t second;
  uint32_t third;
};

inline bool take(std::string_view& text, char byte) {
  const bool found = text.starts_with(byte);
  text.remove_prefix(found);
  return found;
}

inline bool takeTwoDigits(std::string_view& text, uint32_t limit, uint32_t& value) {
  if (text.size() < 2 || !isDigit(text[0]) || !isDigit(text[1])) return false;
  value = (text[0] - '0') * 10 + (text[1] - '0');
  text.remove_prefix(2);
  return value < limit;
}

/** YYYY-MM-DD, in days from 1970. */
inline std::optional<int32_t> plainDate(std::string_view text) {
  static constexpr uint16_t kDaysBefore[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
  constexpr int32_t kDaysFromYearZero = 719'528;
  uint32_t century = 0;
  if (text.size() != kDateLength || !takeTwoDigits(text, 100, century)) return std::nullopt;
  const Triple date(text, '-');
  const uint32_t month = date.second - 1;
  const uint32_t day = date.third - 1;
  if (!date.isValid || month >= 12) return std::nullopt;
  const uint32_t year = century * 100 + date.first;
  const bool isLeap = ((date.first == 0 ? century : date.first) & 3) == 0;
  if (day >= static_cast<uint32_t>(kDaysBefore[month + 1] - kDaysBefore[month] + (isLeap & (month == 1))))
    return std::nullopt;
  const uint32_t earlierLeapDays = (year + 3) / 4 - (year + 99) / 100 + (year + 399) / 400;
  const uint32_t dayOfYear = kDaysBefore[month] + (isLeap & (month > 1)) + day;
  return static_cast<int32_t>(year * 365 + earlierLeapDays + dayOfYear) - kDaysFromYearZero;
}

/** Takes HH:MM[:SS[.ffffff]] off the front, in microseconds. */
inline std::optional<int64_t> takeTime(std::string_view& text) {
  if (text.size() < 8 || text[5] != ':') {
    uint32_t hour = 0;
    uint32_t minute = 0;
    if (!takeTwoDigits(text, 24, hour) || !take(text, ':') || !takeTwoDigits(text, 60, minute)) return std::nullopt;
    return kSecond * 60 * (hour * 60 + minute);
  }
  const Triple clock(text, ':');
  if (!clock.isValid || clock.first >= 24 || clock.second >= 60 || clock.third >= 60) return std::nullopt;
  text.remove_prefix(8);
  int64_t time = kSecond * ((clock.first * 60 + clock.second) * 60 + clock.third);
  if (text.size() < 2 || !isDigit(text[1]) || !take(text, '.')) return time;
  for (int64_t unit = kSecond / 10; !text.empty() && isDigit(text[0]); unit /= 10, text.remove_prefix(1)) {
    if (unit == 0 && text[0] != '0') return std::nullopt;
    time += (text[0] - '0') * unit;
  }
  return time;
}

inline std::optional<int64_t> plainTime(std::string_view text) {
  const std::optional<int64_t> time = takeTime(text);
  return text.empty() ? time : std::nullopt;
}

/** Z, UTC after a space, or a sign and HH[[:]MM]. */
inline std::optional<int64_t> plainOffset(std::string_view text) {
  if (text == "Z" || text == " UTC") return 0;
  const bool isWest = take(text, '-');
  uint32_t hours = 0;
  uint32_t minutes = 0;
  if (!(isWest || take(text, '+')) || !takeTwoDigits(text, 24, hours)) return std::nullopt;
  if ((take(text, ':') || !text.empty()) && (!takeTwoDigits(text, 60, minutes) || !text.empty())) return std::nullopt;
  return (isWest ? -60 : 60) * kSecond * (hours * 60 + minutes);
}

/** A date, a space or T, a time and perhaps an offset, in microseconds from 1970. With no offset, the date will do. */
inline std::optional<int64_t> plainTimestamp(std::string_view text, bool hasOffset) {
  const std::optional<int32_t> date = plainDate(text.substr(0, kDateLength));
  if (!date) return std::nullopt;
  text.remove_prefix(kDateLength);
  if (text.empty() && !hasOffset) return *date * kDay;
  const std::optional<int64_t> time = take(text, ' ') || take(text, 'T') ? takeTime(text) : std::nullopt;
  if (!time || text.empty() == hasOffset) return std::nullopt;
  const std::optional<int64_t> offset = hasOffset ? plainOffset(text) : 0;
  return offset ? std::optional(*date * kDay + *time - *offset) : std::nullopt;
}

/** A timestamp as it was written. */
struct Written {
  int32_t date = 0;
  int64_t time = 0;
  std::optional<int64_t> offset;
  /** The name of a zone other than UTC, in the text that was read. */
  std::string_view zone;

  /** The date and time less `shift`, where a timestamp can hold that. */
  std::optional<int64_t> timestamp(int64_t shift = 0) const {
    if (!isFinite(date)) return date > 0 ? kInfinity<int64_t> : -kInfinity<int64_t>;
    return timestampOf(date, time - shift);
  }
};

std::optional<Written> parseWritten(std::string_view text);
/** Reads `infinity`, `-infinity` or `epoch`. */
std::optional<Written> parseSpecial(std::string_view text);
/** Takes the name of a zone off the front. UTC becomes an offset. */
bool takeZoneName(std::string_view& text, Written& written);
/** Takes Z, or a sign and HH[[:]MM[[:]SS]], off the front. */
std::optional<int64_t> takeOffset(std::string_view& text);
/** Takes a word off the front, in whatever case it is written. */
bool takeWord(std::string_view& text, std::string_view word);
/** Takes from 1 to `most` digits off the front. */
std::optional<int64_t> takeNumber(std::string_view& text, size_t most);
/** Takes any digits off the front as a fraction, in microseconds. Those past the sixth are dropped. */
int64_t takeFraction(std::string_view& text);
/** Takes :M[:S[.f]] off the front, in microseconds. */
std::optional<int64_t> takeMinutes(std::string_view& text);
void skipSpace(std::string_view& text);

inline std::optional<int32_t> parseDate(std::string_view text) {
  if (const auto date = plainDate(text)) return date;
  const auto written = parseWritten(text);
  return written ? std::optional(written->date) : std::nullopt;
}

/** The clock's reading: an offset or a zone is passed over. */
inline std::optional<int64_t> parseTimestamp(std::string_view text) {
  if (const auto timestamp = plainTimestamp(text, false)) return timestamp;
  const auto written = parseWritten(text);
  return written ? written->timestamp() : std::nullopt;
}

std::optional<int64_t> parseTime(std::string_view text);
std::optional<Interval> parseInterval(std::string_view text);

}  // namespace morsel::time
