#include "formats/csv/value_parser.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "formats/csv/value_loops.h"
#include "runtime/failure.h"
#include "runtime/numbers/parse.h"
#include "runtime/time/parse.h"

namespace morsel::csv {
namespace {

template <class T>
bool store(std::optional<T> parsed, std::span<std::byte> value) {
  if (parsed) storeUnaligned(value.data(), *parsed);
  return parsed.has_value();
}

template <class T, class Parse>
bool parseInto(Parse parse, std::string_view text, std::span<std::byte> value) {
  T parsed{};
  return parse(text, parsed) && store(std::optional(parsed), value);
}

/// Whether the values are written in full, as the first few show.
bool areLong(const Fields& fields) {
  constexpr uint32_t kLookedAt = 8;
  uint32_t longCount = 0;
  uint32_t count = 0;
  for (uint32_t row = 0; row < fields.count && count < kLookedAt; ++row) {
    count += !fields[row].empty();
    longCount += fields[row].size() > 9;
  }
  return 2 * longCount > count;
}

/// Whether seconds are written with a digit other than zero past the sixth.
bool hasNanoseconds(std::string_view text) {
  constexpr size_t kDigitsKept = 6;
  for (size_t point = text.find('.'); point != std::string_view::npos; point = text.find('.', point + 1)) {
    const std::string_view rest = text.substr(point + 1);
    const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
    const std::string_view unit = trimSpace(rest.substr(digits.size()));
    const bool isOfClock = text.substr(0, point).contains(':') || unit.starts_with('s') || unit.starts_with('S');
    if (isOfClock && digits.find_first_not_of('0', kDigitsKept) != std::string_view::npos) return true;
  }
  return false;
}

/// A number that is too large for the type would become infinite.
template <class Float>
bool parseFinite(std::string_view text, Float& number) {
  return parseFloat(text, number) && !(std::isinf(number) && std::ranges::any_of(text, isDigit));
}

std::optional<time::Pattern> patternOf(std::string_view format) {
  return format.empty() ? std::nullopt : std::optional(time::Pattern(format));
}

constexpr std::string_view kMinusSign = "\u2212";

/// Whether the marks part the digits into threes, after a first group that does not begin with zero.
bool isGrouped(std::string_view whole, std::string_view mark) {
  if (whole.starts_with('0')) return false;
  for (size_t fewest = 1;; fewest = 3) {
    const size_t digits = std::min(whole.find_first_not_of("0123456789"), whole.size());
    if (digits < fewest || digits > 3) return false;
    whole.remove_prefix(digits);
    if (!whole.starts_with(mark)) return whole.empty();
    whole.remove_prefix(mark.size());
  }
}

}  // namespace

ValueParser::ValueParser(const Spec& spec)
    : syntax_(syntaxNamed(spec["syntax"].text())),
      typeName_(spec["typeName"].text()),
      isGuessed_(spec["isGuessed"].flag()),
      point_(spec["point"].text()[0]),
      grouping_(spec["grouping"].text()),
      format_(patternOf(spec["format"].text())),
      dayFormat_(patternOf(spec["dayFormat"].text())),
      scale_(static_cast<int>(spec["scale"].integer())),
      min_(spec["min"].wide()),
      max_(spec["max"].wide()) {}

ValueParser::Syntax ValueParser::syntaxNamed(std::string_view name) {
  static constexpr std::pair<std::string_view, Syntax> kNames[] = {
      {"varchar", Syntax::text},        {"blob", Syntax::text},           {"boolean", Syntax::boolean},
      {"integer", Syntax::integer},     {"decimal", Syntax::decimal},     {"float", Syntax::float32},
      {"double", Syntax::float64},      {"date", Syntax::date},           {"time", Syntax::time},
      {"timestamp", Syntax::timestamp}, {"timestamptz", Syntax::instant}, {"interval", Syntax::interval},
      {"uuid", Syntax::uuid},
  };
  for (const auto& [spelling, syntax] : kNames) {
    if (spelling == name) return syntax;
  }
  fail(ErrorCode::internal, "No CSV syntax is called " + std::string(name));
}

bool ValueParser::parse(std::string_view text, std::span<std::byte> value) const {
  if (format_) return parseFormatted(text, value);
  const bool isNumber = syntax_ >= Syntax::integer && syntax_ <= Syntax::float64;
  if (isNumber && (point_ != '.' || !grouping_.empty() || text.starts_with(kMinusSign))) {
    return parseLocalNumber(text, value);
  }
  return parsePlain(text, value) || (!isGuessed_ && parseAsCast(text, value));
}

bool ValueParser::parseLocalNumber(std::string_view text, std::span<std::byte> value) const {
  std::array<char, 128> respelled;
  if (text.size() > respelled.size()) return false;
  size_t length = 0;
  if (text.starts_with(kMinusSign) || text[0] == '-' || text[0] == '+') {
    respelled[length++] = text[0] == '+' ? '+' : '-';
    text.remove_prefix(text.starts_with(kMinusSign) ? kMinusSign.size() : 1);
  }
  const std::string_view whole = text.substr(0, text.find(point_));
  const bool hasGroups = !grouping_.empty() && whole.find(grouping_) != std::string_view::npos;
  if (hasGroups && !isGrouped(whole, grouping_)) return false;
  for (size_t offset = 0; offset < text.size(); ++offset) {
    if (hasGroups && offset < whole.size() && !isDigit(text[offset])) continue;
    if (text[offset] == '.' && point_ != '.') return false;
    respelled[length++] = text[offset] == point_ ? '.' : text[offset];
  }
  const std::string_view plain(respelled.data(), length);
  return parsePlain(plain, value) || (!isGuessed_ && parseAsCast(plain, value));
}

bool ValueParser::parsePlain(std::string_view text, std::span<std::byte> value) const {
  switch (syntax_) {
    case Syntax::boolean:
      return store(plainBoolean(text), value);
    case Syntax::integer: {
      const std::optional<int64_t> integer = plainInteger(text);
      return integer && storeInRange(*integer, value);
    }
    case Syntax::float64:
      return store(plainDouble(text), value);
    case Syntax::date:
      return store(time::plainDate(text), value);
    case Syntax::time:
      return store(time::plainTime(text), value);
    case Syntax::timestamp:
    case Syntax::instant:
      return store(time::plainTimestamp(text, syntax_ == Syntax::instant), value);
    default:
      return false;
  }
}

bool ValueParser::parsePlainColumn(const Kernels& kernels, const Fields& fields, std::span<std::byte> values,
                                   uint8_t* valid) const {
  auto* const words = reinterpret_cast<int64_t*>(values.data());
  if (syntax_ == Syntax::integer && min_ == INT64_MIN) {
    return (areLong(fields) ? kernels.longIntegers : kernels.integers)(fields, point_, words, valid);
  }
  if (syntax_ == Syntax::float64) {
    return (areLong(fields) ? kernels.longDoubles : kernels.doubles)(fields, point_, reinterpret_cast<double*>(words),
                                                                     valid);
  }
  if (syntax_ == Syntax::boolean) {
    return parsingLoop(fields, reinterpret_cast<bool*>(words), valid, [](auto text) { return plainBoolean(text); });
  }
  if (syntax_ == Syntax::time)
    return parsingLoop(fields, words, valid, [](auto text) { return time::plainTime(text); });
  if (syntax_ == Syntax::date && !format_) return kernels.dates(fields, reinterpret_cast<int32_t*>(words), valid);
  if ((syntax_ == Syntax::timestamp || syntax_ == Syntax::instant) && !format_) {
    return kernels.timestamps(fields, syntax_ == Syntax::instant, words, valid);
  }
  std::ranges::fill(values, std::byte{0});
  std::fill_n(valid, fields.count, 0);
  return true;
}

bool ValueParser::parseAsCast(std::string_view text, std::span<std::byte> value) const {
  int128 wide = 0;
  switch (syntax_) {
    case Syntax::boolean:
      return parseInto<bool>(parseBoolean, text, value);
    case Syntax::integer:
      return parseInteger(text, wide) && fitsScale(text, 0) && storeInRange(wide, value);
    case Syntax::decimal:
      return (parsing::parseShortDecimal(text, scale_, wide) ||
              (parseDecimal(text, scale_, wide) && fitsScale(text, scale_))) &&
             storeInRange(wide, value);
    case Syntax::float32:
      return parseInto<float>(parseFinite<float>, text, value);
    case Syntax::float64:
      return parseInto<double>(parseFinite<double>, text, value);
    case Syntax::uuid:
      return parseInto<int128>(parseUuid, text, value);
    case Syntax::time:
      // With a date before it, a time of day shows its offset. One that has a date of its own is then refused.
      return storeMoment(time::parseWritten("1970-01-01 " + std::string(text)), text, value);
    case Syntax::date:
    case Syntax::timestamp:
    case Syntax::instant:
      return storeMoment(time::parseWritten(text), text, value);
    case Syntax::interval:
      return !hasNanoseconds(text) && store(time::parseInterval(text), value);
    default:
      return false;
  }
}

bool ValueParser::storeInRange(int128 number, std::span<std::byte> value) const {
  if (value.size() == sizeof(int32_t)) storeUnaligned(value.data(), static_cast<int32_t>(number));
  if (value.size() == sizeof(int64_t)) storeUnaligned(value.data(), static_cast<int64_t>(number));
  if (value.size() == sizeof(int128)) storeUnaligned(value.data(), number);
  return number >= min_ && number <= max_;
}

bool ValueParser::parseFormatted(std::string_view text, std::span<std::byte> value) const {
  std::optional<time::Written> written = format_->parse(text);
  if (!written && dayFormat_) written = dayFormat_->parse(text);
  // %Y also takes fewer than four digits, which would make dates of 1/21/77 and of the version 1.2.3.
  constexpr int32_t kYear1000 = -354'285;
  return !(written && isGuessed_ && written->date < kYear1000) && storeMoment(written, text, value);
}

bool ValueParser::storeMoment(const std::optional<time::Written>& written, std::string_view text,
                              std::span<std::byte> value) const {
  if (!written || hasNanoseconds(text)) return false;
  // A scan knows no zone, so the text of an instant must give its offset.
  if (syntax_ == Syntax::instant) return written->offset && store(written->timestamp(*written->offset), value);
  if (written->offset.value_or(0) != 0 || !written->zone.empty()) return false;
  if (syntax_ == Syntax::date) return written->time == 0 && store(std::optional(written->date), value);
  return store(syntax_ == Syntax::time ? std::optional(written->time) : written->timestamp(), value);
}

}  // namespace morsel::csv
