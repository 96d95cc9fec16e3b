#pragma once

#include "formats/csv/chunk.h"

namespace morsel::csv {

/// Consecutive sound rows of a chunk. Each has `columnCount + 1` bounds: the byte before it, then its separators.
struct Batch {
  Fields column(size_t index) const { return {text, bounds + index, stride, rowCount}; }
  uint32_t rowStart(size_t row) const { return bounds[row * stride] + 1; }
  uint32_t rowEnd(size_t row, const Dialect& dialect) const { return bounds[row * stride + dialect.columnCount] + 1; }

  const char* text;
  const uint32_t* bounds;
  size_t stride;
  uint32_t rowCount = 0;
  /// Where the next batch begins. It is where this one did if the first row is broken.
  uint32_t end = 0;
  /// Whether a short row repeats its last bound for the fields that it lacks.
  bool hasMissingFields = false;
  bool hasQuotes = false;
  bool hasEscapes = false;
  bool hasSpacesAfterQuotes = false;
  bool hasCarriageReturns = false;
};

/// Cuts chunks into batches. It checks the shape, length and encoding of every row, and drops the empty ones.
class Splitter {
 public:
  Splitter(const File& file, const BudgetPtr& budget);

  void begin(const Chunk& chunk);
  /// The batch lasts until the next call.
  Batch split(uint32_t from, uint32_t mostRows);

 private:
  uint32_t findInvalidByte(uint32_t from) const;
  bool isRegular(const Index& index) const;
  void sortOut(const Index& index, uint32_t firstFault, uint32_t mostRows, Batch& batch);
  bool isEmpty(const uint32_t* bounds, uint32_t fieldCount) const;

  const Dialect& dialect_;
  const Kernels& kernels_;
  BudgetPtr budget_;
  uint32_t enoughFields_;
  Buffer bounds_;
  /// The bounds of the rows that are kept, where some are dropped or padded.
  Buffer keptBounds_;
  const Chunk* chunk_ = nullptr;
  uint32_t invalidByte_ = kNowhere;
};

}  // namespace morsel::csv
