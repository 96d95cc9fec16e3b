#pragma once

#include <cstdint>

#include "formats/ledger.h"

namespace morsel::csv {

/// What a line can begin with.
enum class LineStart : uint8_t {
  row,
  /// The rest of a quoted field.
  quoted,
  /// Nobody knows: an earlier line was too long to read, so the scan is going to fail.
  unknown,
};

/// How a morsel's first line begins, and how many lines come before it.
struct Entry {
  LineStart start = LineStart::row;
  uint64_t line = 0;
};

/// What the lines of a morsel do to a reader that passes over them.
struct Passage {
  LineStart after(LineStart before) const {
    return before == LineStart::row ? afterRow : before == LineStart::quoted ? afterQuoted : before;
  }
  Entry after(Entry before) const { return {after(before.start), before.line + lineCount}; }

  LineStart afterRow = LineStart::row;
  LineStart afterQuoted = LineStart::quoted;
  uint64_t lineCount = 0;
};

using Pass = TextPass<Entry, Passage>;

}  // namespace morsel::csv
