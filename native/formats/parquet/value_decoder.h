#pragma once

#include "formats/parquet/delta.h"
#include "formats/parquet/hybrid.h"
#include "formats/parquet/leaf.h"
#include "memory/arena.h"
#include "runtime/text.h"

namespace morsel::parquet {

/// The values of one page after another, in any encoding. Every page needs 64 bytes of slack.
class ValueDecoder {
 public:
  ValueDecoder(const Leaf& leaf, const BudgetPtr& budget);

  /// Long texts go on pointing at `bytes`.
  void setDictionary(std::string_view bytes, uint32_t count);
  void dropDictionary() { hasDictionary_ = false; }
  bool hasDictionary() const { return hasDictionary_; }
  /// In the engine's form. An empty dictionary still has an entry 0, for NULLs to point at.
  const void* entries() const { return entries_; }
  uint32_t entryCount() const { return entryCount_; }

  void begin(int64_t encoding, std::string_view bytes);
  bool isIndexed() const { return encoding_ == Encoding::rleDictionary; }

  /// Up to a vector of values in the engine's form, which last until the next call. Long texts last while their page
  /// does, and until `releaseTexts`.
  const void* take(uint32_t count);
  /// For a page that `isIndexed`. They are checked against the dictionary.
  void takeIndexes(uint32_t* indexes, uint32_t count);
  void skip(uint32_t count);
  void releaseTexts() { texts_.reset(); }

 private:
  const void* takeStored(uint32_t count);
  const void* takePlainTexts(uint32_t count);
  const void* takeDeltaTexts(uint32_t count);
  const void* takePrefixedTexts(uint32_t count);
  const void* takeStreams(uint32_t count);

  const Leaf& leaf_;
  const BudgetPtr budget_;
  /// A vector each, of the widest values.
  Buffer stored_;
  Buffer converted_;
  Arena texts_;

  Buffer dictionary_;
  const void* entries_ = nullptr;
  uint32_t entryCount_ = 0;
  bool hasDictionary_ = false;

  Encoding encoding_ = Encoding::plain;
  ByteCursor bytes_;
  HybridDecoder hybrid_;
  /// Integers, or the lengths of texts.
  DeltaDecoder deltas_;
  DeltaDecoder prefixLengths_;
  Buffer previousText_;
  size_t previousLength_ = 0;
  size_t streamLength_ = 0;
};

}  // namespace morsel::parquet
