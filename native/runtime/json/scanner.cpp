#include "runtime/json/scanner.h"

#include <array>
#include <charconv>

#include "runtime/text/utf8.h"
#include "runtime/time/parse.h"

namespace morsel::json {
namespace {

constexpr size_t kUnitLength = 6;
constexpr uint32_t kHighSurrogates = 0xD800;
constexpr uint32_t kLowSurrogates = 0xDC00;

/// The byte that each letter stands for after a backslash, or zero.
constexpr auto kEscaped = [] {
  constexpr std::string_view kLetters = "\"\\/bfnrt";
  std::array<char, 256> bytes{};
  for (size_t index = 0; index < kLetters.size(); ++index) bytes[kLetters[index]] = "\"\\/\b\f\n\r\t"[index];
  return bytes;
}();

/// The value of `\uXXXX`.
std::optional<uint32_t> codeUnit(const char* at) {
  uint32_t unit = 0;
  const char* const end = at + kUnitLength;
  if (at[0] != '\\' || at[1] != 'u' || std::from_chars(at + 2, end, unit, 16).ptr != end) return std::nullopt;
  return unit;
}

bool isAmong(uint32_t unit, uint32_t surrogates) { return (unit & 0xFC00) == surrogates; }

uint32_t skipDigits(const char*& at) {
  const char* const begin = at;
  while (isDigit(*at)) ++at;
  return at - begin;
}

}  // namespace

std::string_view String::unescaped(ByteRun& scratch) const {
  scratch.clear();
  char* const start = scratch.extend(end - begin + 2 * size_t{simd::kWidth});
  char* target = start;
  for (const char* at = begin + 1;;) {
    std::memcpy(target, at, 2 * size_t{simd::kWidth});
    const int plain = std::countr_zero(simd::stringStops(at));
    at += plain;
    target += plain;
    if (*at == '"') return {start, target};
    if (*at != '\\') continue;
    if (at[1] != 'u') {
      *target++ = kEscaped[static_cast<uint8_t>(at[1])];
      at += 2;
      continue;
    }
    uint32_t point = codeUnit(at).value_or(0);
    at += kUnitLength;
    if (isAmong(point, kHighSurrogates)) {
      point = 0x10000 + ((point - kHighSurrogates) << 10) + (codeUnit(at).value_or(0) - kLowSurrogates);
      at += kUnitLength;
    }
    target = putCodePoint(target, static_cast<int32_t>(point));
  }
}

const char* Scanner::container(const char* at, uint32_t depth) {
  if (!mayOpen(at, depth)) return nullptr;
  const auto skip = [&](const char* item) __attribute__((always_inline)) { return value(item, depth + 1); };
  if (*at == '[') return elements(at, skip);
  return members(at, [&](const String&, const char* item) __attribute__((always_inline)) { return skip(item); });
}

const char* Scanner::escape(const char* at) {
  if (*at == '\n' || *at == '\r') return refuse(at, "a string is not closed before the end of its line");
  if (*at != '\\') return refuse(at, "a control character in a string must be escaped");
  if (kEscaped[static_cast<uint8_t>(at[1])] != 0) return at + 2;
  const std::optional<uint32_t> unit = codeUnit(at);
  if (!unit) return refuse(at, "this is not an escape that JSON has");
  if (!isAmong(*unit, kHighSurrogates) && !isAmong(*unit, kLowSurrogates)) return at + kUnitLength;
  const bool isPair = *unit < kLowSurrogates && isAmong(codeUnit(at + kUnitLength).value_or(0), kLowSurrogates);
  return isPair ? at + 2 * kUnitLength : refuse(at, "half of a surrogate pair is no character");
}

Number Scanner::anyNumber(const char* begin) {
  const auto malformed = [&](const char* at, const char* problem) { return Number{refuse(at, problem), 0, 0, false}; };
  const char* const first = begin + (*begin == '-');
  const char* at = first;
  Number number{nullptr, skipDigits(at), 0, true};
  if (number.whole == 0) {
    std::string_view rest(at, sizeof "infinity");
    const bool isWord = time::takeWord(rest, "infinity") || time::takeWord(rest, "inf") || time::takeWord(rest, "nan");
    return isWord ? Number{rest.data(), 0, 0, false} : malformed(at, kNoValue);
  }
  if (*first == '0' && number.whole > 1) return malformed(begin, "a number cannot have a zero in front");
  if (*at == '.') {
    number.fraction = skipDigits(++at);
    if (number.fraction == 0) return malformed(at, "expected a digit");
  }
  if ((*at | ' ') == 'e') {
    at += at[1] == '+' || at[1] == '-' ? 2 : 1;
    if (skipDigits(at) == 0) return malformed(at, "expected a digit");
    number.isPlain = false;
  }
  number.end = at;
  return number;
}

void appendCompact(ByteRun& output, std::string_view value) {
  Scanner scanner;
  const char* const end = value.data() + value.size();
  const char* kept = value.data();
  for (const char* at = kept; at < end;) {
    if (*at == '"') {
      at = scanner.string(at).end;
    } else if (*at > ' ') {
      ++at;
    } else {
      output.append({kept, at});
      at = kept = skipBlanks(at);
    }
  }
  output.append({kept, end});
}

}  // namespace morsel::json
