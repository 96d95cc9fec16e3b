#include "formats/write/text_fields.h"

#include <strings.h>

#include <algorithm>

#include "runtime/failure.h"

namespace morsel::write {
namespace {

/** A spreadsheet runs a cell that begins with one of these, or looks for a formula after it. */
constexpr std::string_view kFormulaStarts = "=+-@\t\r";
/** Makes a cell text. One that the value itself begins with is doubled, so that dropping the first always undoes it. */
constexpr char kTextMark = '\'';
/** The start of a remark, of padding, and of a byte-order mark. */
constexpr std::string_view kSkippedStarts = "# \xef";
constexpr std::string_view kNumberStarts = "0123456789.";
constexpr std::string_view kWords[] = {"true", "false", "nan", "inf", "infinity", "null"};

bool isAmong(char byte, std::string_view bytes) { return bytes.find(byte) != std::string_view::npos; }

/** Whether it has the shape of a number, a date, a time or a boolean. */
bool looksTyped(std::string_view text) {
  if (isAmong(text[0], kNumberStarts)) {
    return std::ranges::all_of(text, [](char byte) {
      return (byte >= '+' && byte <= ':') || byte == ' ' || (byte | 0x20) == 'e' || byte == 'T' || byte == 'Z';
    });
  }
  return std::ranges::any_of(kWords, [text](std::string_view word) {
    return word.size() == text.size() && strncasecmp(word.data(), text.data(), text.size()) == 0;
  });
}

bool mayBeMisread(std::string_view text) {
  return text.back() == ' ' || isAmong(text[0], kFormulaStarts) || isAmong(text[0], kSkippedStarts) || looksTyped(text);
}

/** Without such a character, it stands for one that is special anyway. */
Bytes16 spread(const std::string& character) {
  const uint8_t byte = character.empty() ? '\n' : character[0];
  return Bytes16{} + byte;
}

}  // namespace

CsvFields::CsvFields(const Spec& dialect)
    : delimiter_(spread(dialect["delimiter"].text())),
      quote_(spread(dialect["quote"].text())),
      escape_(spread(dialect["escape"].text())),
      nullText_(dialect["nullText"].text()),
      escapesFormulas_(dialect["escapesFormulas"].flag()) {
  for (const std::string_view starts : {kFormulaStarts, kSkippedStarts, kNumberStarts}) {
    for (const char byte : starts) doubtfulSizes_[static_cast<uint8_t>(byte)] = UINT16_MAX;
  }
  if (escapesFormulas_) doubtfulSizes_[kTextMark] = UINT16_MAX;
  for (const std::string_view word : kWords) {
    for (const int first : {int{word[0]}, word[0] - 'a' + 'A'}) doubtfulSizes_[first] |= bitOfSize(word.size());
  }
  doubtfulSizes_[0] |= bitOfSize(0);
  doubtfulSizes_[static_cast<uint8_t>(nullText_[0])] |= bitOfSize(nullText_.size());
}

char* CsvFields::printWithCare(char* target, std::string_view text, bool hasSpecial, Quoting quoting) const {
  const bool isMarked =
      escapesFormulas_ && quoting.isText && !text.empty() && (text[0] == kTextMark || isAmong(text[0], kFormulaStarts));
  const auto quote = static_cast<char>(quote_[0]);
  const auto escape = static_cast<char>(escape_[0]);
  if (quote == '\n') {
    if (!hasSpecial && !isMarked && text != nullText_) return target + text.size();
    fail(ErrorCode::conversion, "A value would not read back without quotes, and the option QUOTE turns them off.",
         {{"value", std::string(text.substr(0, 200))}});
  }
  const bool needsQuotes = hasSpecial || isMarked || quoting.isForced || text.empty() || text == nullText_;
  if (!needsQuotes && !(quoting.isText && mayBeMisread(text))) return target + text.size();

  *target++ = quote;
  if (isMarked && (kTextMark == quote || kTextMark == escape)) *target++ = escape;
  if (isMarked) *target++ = kTextMark;
  const Bytes16 quotes = quote_;
  const Bytes16 escapes = escape_;
  if (!copyAndTest(target, Text::of(text), [=](Bytes16 bytes) { return (bytes == quotes) | (bytes == escapes); })) {
    target += text.size();
  } else {
    for (const char byte : text) {
      *target = escape;
      target += byte == quote || byte == escape;
      *target++ = byte;
    }
  }
  *target = quote;
  return target + 1;
}

}  // namespace morsel::write
