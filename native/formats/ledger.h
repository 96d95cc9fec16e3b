// What lets the morsels of a text file be read at once, though the meaning of each depends on those before it.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "formats/input.h"
#include "scheduler/morsel_queue.h"

namespace morsel {

/// The bytes of a text from `firstByte` on, in morsels that are claimed in order. A stream has no size.
inline Extent textExtent(std::optional<uint64_t> size, uint64_t firstByte, uint64_t largestMorsel) {
  // Below this, the system calls cost more than the parsing.
  constexpr uint64_t kSmallestMorsel = uint64_t{32} << 10;
  return {
      .units = size ? *size - std::min(firstByte, *size) : Extent::kUnbounded,
      .minimum = std::min(kSmallestMorsel, largestMorsel),
      .maximum = largestMorsel,
      .bytesPerUnit = 1,
      .ordered = true,
  };
}

/// The offset up to which every morsel has passed some point. Thread-safe.
class Frontier {
 public:
  /// Gives the frontier.
  uint64_t pass(Morsel morsel) {
    const std::lock_guard lock(mutex_);
    ahead_.emplace(morsel.begin, morsel.end);
    while (const auto next = ahead_.extract(offset_)) offset_ = next.mapped();
    return offset_;
  }

  uint64_t offset() const {
    const std::lock_guard lock(mutex_);
    return offset_;
  }

 private:
  mutable std::mutex mutex_;
  uint64_t offset_ = 0;
  std::map<uint64_t, uint64_t> ahead_;
};

/// Tells each morsel how it begins, from the passages of those before it: `passage.after(entry)` is the next morsel's
/// entry. Morsels are claimed in order, and each publishes its passage before it yields a row or waits for another, so
/// a wait here depends only on input arriving. Thread-safe.
template <class Entry, class Passage>
class Ledger {
 public:
  /// Gives whether a task is waiting that should now try again.
  bool publish(Morsel morsel, Passage passage) {
    const std::lock_guard lock(mutex_);
    published_.emplace(morsel.begin, Published{morsel.end, passage});
    if (morsel.begin != settled_) return false;
    while (const auto node = published_.extract(settled_)) {
      entries_.emplace(settled_, next_);
      next_ = node.mapped().passage.after(next_);
      settled_ = node.mapped().end;
    }
    return std::exchange(isAwaited_, false);
  }

  /// The entry of a morsel that has published, once, or nothing while an earlier one has not.
  std::optional<Entry> takeEntry(Morsel morsel) {
    const std::lock_guard lock(mutex_);
    if (const auto node = entries_.extract(morsel.begin)) return node.mapped();
    isAwaited_ = true;
    return std::nullopt;
  }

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

/// What the tasks of one pass over a text file share. The input closes with the last of them.
template <class Entry, class Passage>
struct TextPass {
  std::unique_ptr<Input> input;
  Ledger<Entry, Passage> ledger;
  /// Morsels that need no more input.
  Frontier loaded;
  Frontier ended;
  /// Whether a task has found a broken row, and waits for the earlier morsels to end.
  std::atomic<bool> isFailing = false;
};

}  // namespace morsel
