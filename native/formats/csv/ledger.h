#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>

#include "scheduler/morsel_queue.h"

namespace morsel::csv {

/// What a line can begin with.
enum class LineStart : uint8_t {
  row,
  /// The rest of a quoted field.
  quoted,
  /// Nobody knows: an earlier line was too long to read, so the scan is going to fail.
  unknown,
};

/// What the lines of a morsel do to a reader that passes over them.
struct Passage {
  LineStart after(LineStart before) const {
    return before == LineStart::row ? afterRow : before == LineStart::quoted ? afterQuoted : before;
  }

  LineStart afterRow = LineStart::row;
  LineStart afterQuoted = LineStart::quoted;
  uint64_t lineCount = 0;
};

/// How a morsel's first line begins, and how many lines come before it.
struct Entry {
  LineStart start = LineStart::row;
  uint64_t line = 0;
};

/// The offset up to which every morsel has passed some point. Thread-safe.
class Frontier {
 public:
  /// Gives the frontier.
  uint64_t pass(Morsel morsel);
  uint64_t offset() const;

 private:
  mutable std::mutex mutex_;
  uint64_t offset_ = 0;
  std::map<uint64_t, uint64_t> ahead_;
};

/// Tells each morsel how it begins, from the passages of those before it. Morsels are claimed in order, and each
/// publishes its passage before it yields a row or waits for another, so a wait here depends only on input arriving.
/// Thread-safe.
class Ledger {
 public:
  /// Gives whether a task is waiting that should now try again.
  bool publish(Morsel morsel, Passage passage);
  /// The entry of a morsel that has published, once, or nothing while an earlier one has not.
  std::optional<Entry> takeEntry(Morsel morsel);

 private:
  struct Published {
    uint64_t end;
    Passage passage;
  };

  std::mutex mutex_;
  uint64_t settled_ = 0;
  Entry next_;
  std::map<uint64_t, Published> published_;
  std::map<uint64_t, Entry> entries_;
  bool isAwaited_ = false;
};

}  // namespace morsel::csv
