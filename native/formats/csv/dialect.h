#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/spec.h"

namespace morsel::csv {

/// Where a reader stands within a field.
enum class Place : uint8_t {
  fieldStart,
  unquoted,
  quoted,
  /// After the escape character, within quotes.
  escaped,
  /// After a quote that closes the field, unless another follows.
  closed,
  /// In spaces after the closing quote.
  trailing,
};

constexpr bool isInQuotes(Place place) { return place == Place::quoted || place == Place::escaped; }
/// Whether a step met text after a closing quote, which breaks the row.
constexpr bool isStray(Place before, Place after) { return before >= Place::closed && after == Place::unquoted; }
constexpr bool isLineBreak(char byte) { return byte == '\n' || byte == '\r'; }
/// Whether `byte` is the last of a line break: LF, CRLF or a bare CR. It may read the next byte.
inline bool endsLine(const char* byte) { return *byte == '\n' || (*byte == '\r' && byte[1] != '\n'); }

/// How a file is cut into rows and fields: `Dialect` in src/sources/csv/rows.ts, and the rules for odd rows.
struct Dialect {
  /// Stands for a delimiter, quote or escape that the file does not have. Valid UTF-8 never holds it.
  static constexpr char kNone = '\xff';

  static Dialect of(const Spec& spec);

  /// The grammar of a row. Every faster reader agrees with it, and falls back on it.
  Place next(Place place, char byte) const {
    if (place == Place::escaped) return Place::quoted;
    if (place == Place::quoted) return byte == quote ? Place::closed : byte == escape ? Place::escaped : Place::quoted;
    if (byte == delimiter || isLineBreak(byte)) return Place::fieldStart;
    if (byte == quote && quote != kNone && (place == Place::fieldStart || place == Place::closed)) return Place::quoted;
    if (byte == ' ' && place >= Place::closed) return Place::trailing;
    return byte == ' ' && place == Place::fieldStart && skipsSpaces ? Place::fieldStart : Place::unquoted;
  }

  char delimiter;
  char quote;
  /// kNone where quotes are only ever doubled.
  char escape;
  /// Whether spaces at the start of a field are padding.
  bool skipsSpaces;
  uint32_t columnCount;
  uint32_t longestRow;
  bool padsShortRows;
  bool skipsBrokenRows;
  bool keepsEmptyRows;
  /// Whether quotes leave a null text NULL, where they would otherwise make it a value.
  bool allowsQuotedNulls;
  /// The texts that mean NULL. With none, the empty text does.
  std::vector<std::string> nullTexts;
};

}  // namespace morsel::csv
