#pragma once

#include "formats/parquet/page_reader.h"
#include "formats/parquet/value_decoder.h"

namespace morsel::parquet {

/// An entry of an offset index.
struct PageLocation {
  uint64_t offset = 0;
  uint64_t firstRow = 0;
  /// The end of this page, or of the last wanted page that follows it without a gap.
  uint64_t readEnd = 0;
};

/// What a reader needs to know of the chunk that it reads.
struct ChunkPlan {
  const Chunk* chunk = nullptr;
  /// Empty unless pages are skipped by the index.
  std::span<const PageLocation> pages;
};

/// Opens the data pages of one leaf in turn. A method that gives false waits for input, and can be called again.
class LeafReader {
 public:
  LeafReader(const Leaf& leaf, Input& input, uint64_t dataEnd, const BudgetPtr& budget);

  void open(const ChunkPlan& plan);
  /// Reads the chunk's dictionary, if it has one.
  bool readDictionary();
  /// Opens the next page, passing over those that are known to end at or before row `wanted`.
  bool nextPage(uint64_t wanted);
  /// Whether the last row of the open page may go on in the next.
  bool mayContinue() const { return leaf.repetition > 0 && plan_.pages.empty() && entriesSeen_ < plan_.chunk->values; }
  /// Frees what the texts that were taken so far point at.
  void releaseTexts();
  uint64_t pageOffset() const { return pages_.offset(); }

  const Leaf leaf;
  ValueDecoder values;
  HybridDecoder definitions;
  HybridDecoder repetitions;
  /// The caller keeps these two as it goes: the entries left in the page, and the rows that it has begun.
  uint32_t left = 0;
  uint64_t row = 0;

 private:
  void beginPage(const PageHeader& header);
  HybridDecoder takeLevels(ByteCursor& bytes, int64_t encoding, uint8_t greatest, uint32_t count);

  const BudgetPtr budget_;
  PageReader pages_;
  ChunkPlan plan_;
  bool isAtStart_ = true;
  int64_t entriesSeen_ = 0;
  size_t nextLocation_ = 0;
  Buffer dictionaryPage_;
  Buffer page_;
  /// Whether a text that is still in use may point into `page_`.
  bool isPageBorrowed_ = false;
  std::vector<Buffer> borrowedPages_;
};

}  // namespace morsel::parquet
