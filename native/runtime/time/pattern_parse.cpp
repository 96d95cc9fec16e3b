#include <span>

#include "runtime/time/pattern.h"

namespace morsel::time {
namespace {

constexpr int64_t kAbsent = -1;

/** Gathers what the specifiers of a format find in one text. */
class Fields {
 public:
  explicit Fields(std::string_view text) : text_(text) {}

  bool takeLiteral(char byte) { return take(text_, byte); }
  /** A run of spaces matches any other. Those at the end of the text have been trimmed. */
  bool takeSpaces() {
    if (!text_.empty() && !isSpace(text_[0])) return false;
    skipSpace(text_);
    return true;
  }
  bool takeField(char letter);
  std::optional<Written> finish();

 private:
  bool number(size_t width, int64_t least, int64_t most, int64_t& field) {
    size_t length = 0;
    int64_t value = 0;
    for (; length < std::min(width, text_.size()) && isDigit(text_[length]); ++length)
      value = value * 10 + (text_[length] - '0');
    text_.remove_prefix(length);
    field = value;
    return length > 0 && value >= least && value <= most;
  }

  bool name(std::span<const std::string_view> names, size_t length, int64_t first, int64_t& field) {
    for (field = first; const std::string_view each : names) {
      if (takeWord(text_, each.substr(0, length))) return true;
      ++field;
    }
    return false;
  }

  bool fraction(size_t width) {
    const std::string_view whole = text_.substr(0, width);
    std::string_view rest = whole;
    microsecond_ = takeFraction(rest);
    text_.remove_prefix(whole.size() - rest.size());
    return rest.size() < whole.size();
  }

  std::optional<int32_t> date() const;

  std::string_view text_;
  Written written_;
  int64_t year_ = 1900, month_ = kAbsent, day_ = kAbsent, dayOfYear_ = kAbsent;
  int64_t isoYear_ = kAbsent, isoWeek_ = kAbsent, week_ = kAbsent, weekday_ = kAbsent, firstWeekday_ = 0;
  int64_t hour_ = 0, minute_ = 0, second_ = 0, microsecond_ = 0, halfOfDay_ = kAbsent;
};

bool Fields::takeField(char letter) {
  static constexpr std::string_view kHalves[] = {"AM", "PM"};
  int64_t ignored = 0;
  switch (letter) {
    case 'Y':
      return number(4, 0, 9999, year_);
    case 'y':
      if (!number(2, 0, 99, year_)) return false;
      year_ += year_ < 69 ? 2000 : 1900;
      return true;
    case 'm':
      return number(2, 1, 12, month_);
    case 'd':
      return number(2, 1, 31, day_);
    case 'H':
      return number(2, 0, 23, hour_);
    case 'I':
      return number(2, 1, 12, hour_);
    case 'M':
      return number(2, 0, 59, minute_);
    case 'S':
      return number(2, 0, 59, second_);
    case 'p':
      return name(kHalves, 2, 0, halfOfDay_);
    case 'g':
      return fraction(3);
    case 'f':
      return fraction(6);
    case 'n':
      return fraction(9);
    case 'a':
    case 'A':
      return name(kDayNames, letter == 'a' ? 3 : SIZE_MAX, 0, ignored);
    case 'b':
    case 'h':
    case 'B':
      return name(kMonthNames, letter == 'B' ? SIZE_MAX : 3, 1, month_);
    case 'w':
      return number(1, 0, 6, weekday_);
    case 'u':
      return number(1, 1, 7, weekday_);
    case 'j':
      return number(3, 1, 366, dayOfYear_);
    case 'U':
    case 'W':
      firstWeekday_ = letter == 'W';
      return number(2, 0, 53, week_);
    case 'G':
      return number(4, 0, 9999, isoYear_);
    case 'V':
      return number(2, 1, 53, isoWeek_);
    case 'z':
      written_.offset = takeOffset(text_);
      return written_.offset.has_value();
    default:
      return takeZoneName(text_, written_);
  }
}

std::optional<int32_t> Fields::date() const {
  if (month_ != kAbsent || day_ != kAbsent) return dateOf(year_, std::abs(month_), std::abs(day_));
  const auto dayOfWeekFrom = [&](int64_t date, int64_t first) {
    return date - weekdayOf(date - first) + (weekday_ == kAbsent ? 0 : (weekday_ + 7 - first) % 7);
  };
  if (isoYear_ != kAbsent) return dayOfWeekFrom(daysOf(isoYear_, 1, 4), 1) + 7 * (std::abs(isoWeek_) - 1);
  if (isoWeek_ != kAbsent) return {};
  const int64_t eve = daysOf(year_, 1, 0);
  if (dayOfYear_ != kAbsent) return eve + dayOfYear_;
  return week_ == kAbsent ? eve + 1 : dayOfWeekFrom(eve, firstWeekday_) + 7 * week_;
}

std::optional<Written> Fields::finish() {
  const auto found = date();
  if (!text_.empty() || !found || (halfOfDay_ != kAbsent && hour_ > 12)) return {};
  const int64_t hour = halfOfDay_ == kAbsent ? hour_ : hour_ % 12 + 12 * halfOfDay_;
  written_.date = *found;
  written_.time = hour * kHour + minute_ * kMinute + second_ * kSecond + microsecond_;
  return written_;
}

}  // namespace

[[gnu::flatten]] std::optional<Written> Pattern::parse(std::string_view text) const {
  text = trimSpace(text);
  Fields fields(text);
  bool isAfterSpace = true;
  for (const Step step : steps_) {
    const bool isGap = isSpace(step.literal);
    const bool matches = step.letter != kLiteral ? fields.takeField(step.letter)
                         : isGap                 ? isAfterSpace || fields.takeSpaces()
                                                 : fields.takeLiteral(step.literal);
    if (!matches) return parseSpecial(text);
    isAfterSpace = isGap;
  }
  return fields.finish();
}

}  // namespace morsel::time
