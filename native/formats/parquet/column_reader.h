#pragma once

#include <functional>

#include "formats/parquet/leaf_reader.h"

namespace morsel::parquet {

/// A vector of a column, decoded just far enough for any of its rows to be picked out.
struct Decoded {
  /// Writes the rows at `positions`, or the first `count` where that is null. `validOut` may be null too.
  void copy(size_t width, const uint32_t* positions, uint32_t count, void* out, uint8_t* validOut) const;

  const void* values = nullptr;
  uint32_t valueCount = 0;
  /// Where it is set, each row's place in `values`.
  const uint32_t* indexes = nullptr;
  /// Null where no row is NULL.
  const uint8_t* valid = nullptr;
};

/// Reads one column of the table, a vector at a time, and only the pages that those vectors lie in.
class ColumnReader {
 public:
  using Planner = std::function<ChunkPlan(const Leaf&)>;

  /// With `codes`, a column of text is read as those.
  static std::unique_ptr<ColumnReader> of(const Field& field, const TextCodes* codes, Input& input, uint64_t dataEnd,
                                          const BudgetPtr& budget);
  virtual ~ColumnReader() = default;

  virtual void open(const Planner& plan) = 0;
  /// Starts on a vector of rows, which lies past the one before. That one's memory is used again.
  virtual void begin(uint64_t firstRow, uint32_t count) = 0;
  /// Gives false if it waits for input, and must then be called again.
  virtual bool load(Decoded& decoded) = 0;
  /// Of the page that it came to last.
  virtual uint64_t pageOffset() const = 0;
};

std::unique_ptr<ColumnReader> readerOfNested(const Field& field, Input& input, uint64_t dataEnd,
                                             const BudgetPtr& budget);

}  // namespace morsel::parquet
