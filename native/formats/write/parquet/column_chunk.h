#pragma once

#include "formats/write/parquet/leaf.h"
#include "formats/write/parquet/statistics.h"

namespace morsel::write {

/** The pages of one leaf in one row group, and what the footer says of them. */
struct ColumnChunk : Part {
  struct Page {
    /** From the start of the chunk. */
    size_t offset;
    size_t size;
    size_t firstRow;
    bool hasValues;
    Statistics statistics;
  };

  /** The data pages. A dictionary lies before the first. */
  std::vector<Page> pages;
  Statistics statistics;
  size_t levelCount = 0;
  size_t plainSize = 0;

  bool hasDictionary() const { return pages[0].offset > 0; }
};

struct ChunkOptions {
  Compressor compressor;
  /** The most entries in a dictionary, where the user has said. */
  std::optional<size_t> dictionaryLimit;
  BudgetPtr budget;
};

std::unique_ptr<ColumnChunk> encodeChunk(const Leaf& leaf, const Group& group, const ChunkOptions& options);

}  // namespace morsel::write
