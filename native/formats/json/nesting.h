// Where records begin, from quotes and brackets alone. That is exact after any well-formed text, and after malformed
// text the scan fails anyway.
#pragma once

#include <cstdint>
#include <string_view>

namespace morsel::json {

/// How records follow one another.
enum class Framing : uint8_t {
  /// Values, with or without line breaks within and between them.
  sequence,
  /// One value on each line, so that a broken one can be passed over.
  lines,
  /// The elements of one array.
  array,
};

/// How the text stands between two bytes.
struct Place {
  void step(char byte) {
    line += byte == '\n';
    last = byte;
    const bool isQuote = byte == '"' && !isEscaped;
    isEscaped = byte == '\\' && !isEscaped;
    isInString ^= isQuote;
    const bool opens = !isInString && (byte | ' ') == '{';
    depth += opens - (!isInString && (byte | ' ') == '}');
    hasOpened |= opens;
  }

  /// Whether the text can be cut here, before `next`. An array is cut before a comma.
  bool isBorder(Framing framing, char next) const {
    if (framing == Framing::lines) return last == '\n';
    if (depth > 1 || isInString) return false;
    if (framing == Framing::array) return depth < 1 || next == ',';
    return depth < 1 && (static_cast<uint8_t>(last) <= ' ' || (last | ' ') == '}');
  }

  int64_t depth = 0;
  uint64_t line = 1;
  char last = '\n';
  bool isInString = false;
  bool isEscaped = false;
  bool hasOpened = false;
};

/// What a stretch of text does to any place before it.
struct Passage {
  /// 64 bytes can be read after the text.
  static Passage of(std::string_view text);
  Place after(Place place) const;

  /// The backslashes at the start and the byte after them, whose meaning depends on the escape before.
  uint32_t backslashes = 0;
  bool hasRest = false;
  char first = 0;

  // The rest.
  /// For a start outside a string and within one.
  int64_t depthChange[2] = {};
  bool opens[2] = {};
  uint64_t lineCount = 0;
  bool hasOddQuotes = false;
  bool endsEscaped = false;
  char last = 0;

  /// Of all the text.
  bool isAscii = true;
};

}  // namespace morsel::json
