#include "runtime/json/print.h"

#include <charconv>
#include <cmath>

#include "runtime/json/scanner.h"
#include "runtime/numbers/parse.h"

namespace morsel::json {
namespace {

/// Whether printing the nearest double would give the same digits again.
bool isShortest(std::string_view written, const Number& number) {
  if (number.isInteger()) return written != "-0";
  const bool isTiny = number.fraction > 6 && written.substr(written.size() - number.fraction).starts_with("000000");
  return number.isPlain && number.whole + number.fraction <= kExactDigits && !isTiny &&
         (number.fraction == 1 || written.back() != '0');
}

/// Whether a value is sure to be in printed form already. It looks at 32 bytes at a time, and takes no notice of where
/// strings are: that can only make it doubt.
bool isPrinted(std::string_view value) {
  namespace hn = simd::hn;
  for (size_t offset = 0; offset < value.size(); offset += 2 * size_t{simd::kWidth}) {
    const char* const block = value.data() + offset;
    const auto match = [](const char* at, char byte, char fold = 0) {
      return simd::bitsWhere(at, [=](auto bytes) { return hn::Eq(hn::Or(bytes, simd::all(fold)), simd::all(byte)); });
    };
    const uint32_t afterDigit = simd::digits(block - 1);
    const uint32_t others = simd::bitsWhere(block, [](auto bytes) {
      return hn::Or(hn::Eq(hn::Min(bytes, simd::all(' ')), bytes), hn::Eq(bytes, simd::all('\\')));
    });
    const uint32_t inRange = value.size() - offset >= 32 ? UINT32_MAX : (1U << (value.size() - offset)) - 1;
    const uint32_t trailingCommas = match(block, ',') & match(block + 1, '}', ' ');
    if (((others | trailingCommas | (afterDigit & match(block, 'e', ' '))) & inRange) != 0) return false;
    const uint32_t minuses = match(block, '-');
    if ((minuses & ~(simd::digits(block + 1) & ~match(block + 1, '0')) & inRange) != 0) return false;
    for (uint32_t points = afterDigit & match(block, '.') & inRange; points != 0; points &= points - 1) {
      const char* begin = block + std::countr_zero(points);
      while (begin > value.data() && isDigit(begin[-1])) --begin;
      const Number number = Scanner().number(begin);
      if (!number.end || !isShortest({begin, number.end}, number)) return false;
    }
  }
  return true;
}

void printNumber(ByteRun& output, std::string_view written, const Number& number) {
  double value = 0;
  if (!number.isInteger() && parseFloat(written, value) && std::isfinite(value)) return printFloat(output, value);
  output.append(written == "-0" ? "0" : written);
}

}  // namespace

void printString(ByteRun& output, std::string_view text) {
  const auto needsEscape = [](char byte) { return static_cast<uint8_t>(byte) < ' ' || byte == '"' || byte == '\\'; };
  output.append('"');
  for (;;) {
    const size_t plain = std::ranges::find_if(text, needsEscape) - text.begin();
    output.append(text.substr(0, plain));
    if (plain == text.size()) break;
    const char byte = text[plain];
    const size_t named = std::string_view("\"\\\b\f\n\r\t").find(byte);
    output.append('\\');
    if (named != std::string_view::npos) {
      output.append("\"\\bfnrt"[named]);
    } else {
      output.append(byte < 16 ? "u000" : "u001");
      output.append("0123456789ABCDEF"[byte & 15]);
    }
    text.remove_prefix(plain + 1);
  }
  output.append('"');
}

void printFloat(ByteRun& output, double value) {
  if (std::isnan(value)) return output.append("NaN");
  if (std::isinf(value)) return output.append(value < 0 ? "-Infinity" : "Infinity");
  char buffer[32];
  char* const end = std::to_chars(buffer, buffer + sizeof buffer, std::abs(value), std::chars_format::scientific).ptr;
  char* const mark = std::find(buffer, end, 'e');
  int exponent = 0;
  std::from_chars(mark + 1 + (mark[1] == '+'), end, exponent);
  if (std::signbit(value)) output.append('-');
  if (exponent < -6 || exponent > 20) return output.append({buffer, std::to_chars(mark + 1, end, exponent).ptr});

  const std::string_view digits(buffer, std::remove(buffer, mark, '.'));
  const size_t whole = std::max(exponent + 1, 0);
  const auto zeros = [&](size_t count) { std::fill_n(output.extend(count), count, '0'); };
  output.append(whole == 0 ? "0" : digits.substr(0, whole));
  if (whole > digits.size()) zeros(whole - digits.size());
  output.append('.');
  if (exponent < 0) zeros(-exponent - 1);
  output.append(whole < digits.size() ? digits.substr(whole) : "0");
}

void printValue(ByteRun& output, std::string_view value, ByteRun& scratch) {
  Scanner scanner;
  // Text is copied in runs, up to each token that is to be spelled another way.
  const char* kept = value.data();
  const char* const end = kept + value.size();
  if (isPrinted(value)) return output.append(value);
  for (const char* at = kept; at < end;) {
    const auto replaceUpTo = [&](const char* next) {
      output.append({kept, at});
      at = kept = next;
    };
    if (*at == '"') {
      const String string = scanner.string(at);
      if (string.hasEscapes) {
        replaceUpTo(string.end);
        printString(output, string.unescaped(scratch));
      }
      at = string.end;
    } else if (*at == '-' || isDigit(*at)) {
      const Number number = scanner.number(at);
      const std::string_view written(at, number.end);
      if (!isShortest(written, number)) {
        replaceUpTo(number.end);
        printNumber(output, written, number);
      }
      at = number.end;
    } else if (isBlank(*at) || (*at == ',' && (*skipBlanks(at + 1) | ' ') == '}')) {
      replaceUpTo(skipBlanks(at + 1));
    } else {
      ++at;
    }
  }
  output.append({kept, end});
}

}  // namespace morsel::json
