#pragma once

#include <optional>

#include "formats/json/records.h"
#include "formats/ledger.h"
#include "memory/buffer.h"

namespace morsel::json {

using Pass = TextPass<Place, Passage>;

/// The text from the first border in one morsel to the first in a later one, in a buffer that a task reuses. The ledger
/// tells how the text stands where the morsel begins, so no border is ever guessed.
class Chunk {
 public:
  /// Morsels count from `firstByte` of the input.
  Chunk(const Rules& rules, uint64_t firstByte, Pass& pass, Execution& execution);

  void begin(Morsel morsel);
  /// Gives false when it must wait. Call it again once the query is woken.
  bool load();

  Stretch stretch() const;
  /// Where the input ends, if reading came that far.
  std::optional<uint64_t> inputEnd() const;

 private:
  enum class Phase : uint8_t { readingMorsel, awaitingEntry, readingLastRecord };

  char* text() const { return buffer_.as<char>() + kPadding; }
  bool readMorsel();
  bool awaitEntry();
  bool readLastRecord();
  bool readMore();
  /// Moves the place and its offset on to a border, or to `limit`.
  void seekBorder(Place& place, uint32_t& offset, uint32_t limit) const;

  const Rules& rules_;
  uint64_t firstByte_;
  Pass& pass_;
  Execution& execution_;
  Buffer buffer_;

  Morsel morsel_{};
  Phase phase_ = Phase::readingMorsel;
  /// The bytes of the morsel itself, and all that were read.
  uint32_t ownSize_ = 0;
  uint32_t size_ = 0;
  /// Why no more will be read, once that is so.
  std::optional<Stretch::Ending> stop_;
  Passage passage_;
  uint32_t from_ = 0;
  uint32_t to_ = 0;
  Place atFrom_;
  Place atTo_;
};

}  // namespace morsel::json
