#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "memory/allocator.h"
#include "runtime/spec.h"
#include "spill/medium.h"

namespace morsel {

/**
 * Up to a vector of rows, free of pointers: one array for each column, each padded to 16 bytes, and then the
 * bytes of the texts. The array of a text column holds their lengths.
 */
struct SpillChunk {
  std::shared_ptr<const Medium> medium;
  uint64_t offset;
  uint64_t bytes;
  /** That of the morsel which brought its rows, or the last of them. */
  uint64_t sequence;
  uint32_t rows;
  uint32_t partition;
};
using SpillChunks = BudgetVector<SpillChunk>;

/** The types of a chunk's columns. */
class SpillFormat {
 public:
  explicit SpillFormat(const Spec& types);

  const std::vector<Type>& types() const { return types_; }
  /** In memory, without long texts. */
  size_t rowBytes() const { return rowBytes_; }
  size_t textColumns() const { return std::ranges::count(types_, Type::str); }

  static size_t arrayBytes(Type type, size_t rows) {
    return ((type == Type::str ? sizeof(uint32_t) : widthOf(type)) * rows + 15) & ~size_t{15};
  }

 private:
  std::vector<Type> types_;
  size_t rowBytes_ = 0;
};

/** Holds one chunk at a time in memory, with its texts as ordinary views. */
class SpillReader {
 public:
  SpillReader(const SpillFormat& format, BudgetPtr budget);

  /** Gives the array of each column. */
  const std::vector<const std::byte*>& load(const SpillChunk& chunk);
  /** Reads no more than the first column, which is not text. */
  const std::byte* loadFirstColumn(const SpillChunk& chunk);

 private:
  std::byte* read(const SpillChunk& chunk, size_t bytes);

  const SpillFormat& format_;
  BudgetPtr budget_;
  Buffer bytes_;
  Buffer views_;
  std::vector<const std::byte*> columns_;
};

}  // namespace morsel
