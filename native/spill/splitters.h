#pragma once

#include <mutex>
#include <span>

#include "memory/arena.h"
#include "runtime/text.h"
#include "spill/chunk.h"

namespace morsel {

/** One part of the key by which rows are partitioned. The parts are the first columns of a chunk, each text, or else
 * unsigned words of 4 or 8 bytes. */
struct SplitPart {
  Type type;
  bool descending;
};

/**
 * Keys from a sample, which cut rows into ordered ranges. Range `2n + 1` is the rows that equal splitter `n`, so a
 * frequent key ends up alone, and every other range is smaller than what was sampled.
 */
class Splitters {
 public:
  using Columns = std::span<const std::byte* const>;
  /** The number of a range fits in a byte. */
  static constexpr size_t kMost = 127;

  Splitters(std::span<const SplitPart> parts, const BudgetPtr& budget);

  /** Safe on any thread. */
  void addSample(Columns columns, size_t row);
  /** Ends the sampling. Equal keys count once, so there may be fewer splitters than were wanted. */
  void choose(size_t wanted);

  size_t partCount() const { return parts_.size(); }
  size_t rangeCount() const { return 2 * chosen_.size() + 1; }
  void classify(Columns columns, uint32_t count, uint8_t* ranges) const;

 private:
  /** A word is in `head`. */
  using Part = Text;

  Part partAt(Columns columns, size_t part, size_t row) const;
  /** Orders keys as far as the start of their first part can. */
  uint64_t leadingWord(const Part& first) const;
  template <class PartOfRight>
  int compare(const Part* left, PartOfRight right) const;

  std::span<const SplitPart> parts_;
  std::mutex mutex_;
  Arena arena_;
  BudgetVector<const Part*> sample_;
  std::vector<const Part*> chosen_;
  /** The leading word of each splitter, padded to a power of two with the greatest word. */
  std::vector<uint64_t> words_;
};

}  // namespace morsel
