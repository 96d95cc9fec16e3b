#pragma once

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

  SortEntry entryFor(std::byte* row) const { return {firstSortWord(keys_, row), row}; }
  size_t bucketOf(const SortEntry& entry) const;
  void gather(size_t bucket, SortEntry* entries) const;

  KeyLayout keys_;
  std::vector<SortEntry> splitters_;
  /** By the position of their first row. */
  std::map<uint64_t, Piece> pieces_;
  std::vector<uint64_t> bucketStarts_;
  Buffer order_;
  bool sorted_ = false;
};

}  // namespace morsel
