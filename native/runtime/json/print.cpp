#include "runtime/json/print.h"

#include <charconv>
#include <cmath>

#include "runtime/json/scanner.h"
#include "runtime/numbers/parse.h"

namespace morsel::json {
namespace {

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
      if (!number.isInteger() || written == "-0") {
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
