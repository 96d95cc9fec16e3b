#pragma once

#include <optional>

#include "formats/csv/file.h"
#include "memory/buffer.h"

namespace morsel::csv {

/**
 * The text of the rows that begin in one morsel, in a buffer that a task reuses.
 *
 * A line begins either with a row or within a quoted field, whatever came before. So a morsel can work out how its own
 * lines carry each of the two cases to the next morsel, and the ledger chains those answers. No border is ever guessed.
 */
class Chunk {
 public:
  Chunk(File& file, Pass& pass, Execution& execution);

  void begin(Morsel morsel);
  /// Gives false when it must wait. Call it again once the query is woken.
  bool load();

  const char* text() const { return buffer_.as<char>() + kPadding; }
  /// The rows lie between these offsets. The last byte is a line break, which is added where the file lacks it.
  uint32_t from() const { return from_; }
  uint32_t to() const { return to_; }
  const Survey& survey() const { return survey_; }
  /// The number in the file of the line that holds `offset`.
  uint64_t lineAt(uint32_t offset) const;

 private:
  enum class Phase : uint8_t { readingLines, awaitingEntry, readingLastRow, loaded };

  bool readLines();
  bool awaitEntry();
  bool readLastRow();
  bool readMore();
  /// The first offset from `offset` on at which a line begins, if enough has been read to tell.
  std::optional<uint32_t> lineStartFrom(uint32_t offset) const;
  /// The end of the row whose quoted field goes on at `offset`, if it comes by `limit`.
  std::optional<uint32_t> rowEndFrom(uint32_t offset, uint32_t limit) const;
  /// The bytes up to here can be read as lines: a CR after them might be half of a CRLF.
  uint32_t settledSize() const { return hasAllInput_ ? size_ : size_ - 1; }
  Passage passage() const;
  LineStart follow(LineStart start, uint32_t from) const;

  File& file_;
  Pass& pass_;
  Execution& execution_;
  Buffer buffer_;

  Morsel morsel_{};
  Phase phase_ = Phase::loaded;
  /// Offset 0 holds the byte before the morsel, so its own bytes lie from 1 to `border_`.
  uint32_t border_ = 0;
  uint32_t size_ = 0;
  bool hasAllInput_ = false;
  /// Whether reading stopped at the limit on a row's length, and not at the end of the input.
  bool isCut_ = false;
  uint32_t firstLineStart_ = 0;
  uint32_t from_ = 0;
  uint32_t to_ = 0;
  Survey survey_;
  Passage passage_;
  Entry entry_;
  /// Where `lineAt` last stopped, so that asking for line after line takes one pass.
  mutable struct {
    uint32_t offset = 0;
    uint32_t lines = 0;
  } counted_;
};

}  // namespace morsel::csv
