#pragma once

#include <atomic>
#include <cmath>

#include "storage/dictionary.h"
#include "storage/schema.h"

namespace morsel::storage {

/// Codes one column of one load, for as long as its dictionary pays. The load's tasks share it.
class TextCoder {
 public:
  TextCoder(const Schema& schema, std::shared_ptr<Dictionary> dictionary, uint64_t earlierRows)
      : schema_(schema), lease_(std::move(dictionary)), rows_(earlierRows) {}

  const Dictionary::Lease& lease() const { return lease_; }

  /// Once this has returned false, it always does. `known` belongs to the calling task.
  bool encode(const Text* texts, uint32_t count, int32_t* codes, Dictionary::Snapshot& known) {
    if (gaveUp_.load(std::memory_order_relaxed)) return false;
    const uint64_t rows = rows_.fetch_add(count, std::memory_order_relaxed) + count;
    if (lease_.encode(texts, count, codes, entriesAllowed(rows, known.bytes), known)) return true;
    gaveUp_.store(true, std::memory_order_relaxed);
    return false;
  }

 private:
  /// The first rows of any column are mostly distinct, so a fixed share of the rows would give up too soon. This is the
  /// number of distinct texts to expect in as many random draws from the largest dictionary.
  uint32_t entriesAllowed(uint64_t rows, size_t bytes) const {
    const auto largest = static_cast<double>(schema_.largestDictionary);
    const auto expected = static_cast<size_t>(-largest * std::expm1(-static_cast<double>(rows) / largest));
    return static_cast<uint32_t>(bytes > schema_.segmentBytes ? expected : std::max(expected, schema_.smallDictionary));
  }

  const Schema& schema_;
  const Dictionary::Lease lease_;
  std::atomic<uint64_t> rows_;
  std::atomic<bool> gaveUp_ = false;
};

}  // namespace morsel::storage
