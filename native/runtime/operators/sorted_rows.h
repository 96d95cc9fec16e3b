#pragma once

#include <algorithm>
#include <map>

#include "runtime/operators/radix_sort.h"
#include "runtime/operators/row_buffer.h"

namespace morsel {

/**
 * Rows in the order of their keys; those with equal keys keep their order. It is a sample sort: rows are split into
 * buckets by sampled keys, and then each bucket is sorted by itself, so both steps share out among tasks.
 */
class SortedRows : public RowBuffer {
 public:
  SortedRows(const Spec& spec, const BudgetPtr& budget);

  const KeyLayout& keys() const { return keys_; }

  // Sorting, in this order. `split` and `sortBuckets` run on many threads at once.
  /** Gives the number of rows to split, which is none for a small input. */
  uint64_t chooseSplitters();
  void split(const Call& call);
  void placeBuckets();
  /** Sorts the buckets that begin in the call's morsel. */
  void sortBuckets(const Call& call);
  size_t bucketCount() const { return splitters_.size() + 1; }

  /** The address of each row, in order. */
  std::byte* const* order() const { return order_.as<std::byte*>(); }
  void addresses(uint64_t first, size_t count, std::byte** output) const override;
  void pipelineEnded() override;

 private:
  /** The entries of one morsel, grouped by bucket. */
  struct Piece {
    Buffer entries;
    std::vector<uint32_t> starts;
  };

  SortEntry entryFor(std::byte* row) const { return {leadingSortWord(keys_, row), row}; }
  size_t bucketOf(const SortEntry& entry) const;
  void gather(size_t bucket, SortEntry* entries) const;
  void moveRows(uint64_t begin, uint64_t end);

  KeyLayout keys_;
  std::vector<SortEntry> splitters_;
  /** By the position of their first row. */
  std::map<uint64_t, Piece> pieces_;
  std::vector<uint64_t> bucketStarts_;
  Buffer order_;
  /** Set where the rows are read more than once, which repays laying them side by side in order. */
  bool isReread_;
  Buffer moved_;
  bool sorted_ = false;
};

/**
 * The first position from `low` up to `high` whose row is not `isBefore`. It gallops from `hint`, where the last search
 * ended, so that keys that come in order cost a few steps each.
 */
template <class IsBefore>
uint64_t searchOnward(std::byte* const* rows, uint64_t low, uint64_t high, uint64_t hint, IsBefore isBefore) {
  constexpr uint64_t kLongestStride = 16;
  if (hint > low && hint <= high) {
    if (isBefore(rows[hint - 1]))
      low = hint;
    else
      high = hint - 1;
  }
  for (uint64_t stride = 1; hint <= low && stride <= kLongestStride && low + stride <= high; stride *= 2) {
    if (isBefore(rows[low + stride - 1]))
      low += stride;
    else
      high = low + stride - 1;
  }
  return std::partition_point(rows + low, rows + high, isBefore) - rows;
}

}  // namespace morsel
