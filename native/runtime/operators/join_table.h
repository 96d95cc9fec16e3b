#pragma once

#include "runtime/operators/keys.h"
#include "runtime/operators/row_buffer.h"

namespace morsel {

/**
 * The built side of a hash join. A row begins with the address of the next row in its chain, and then has its key.
 *
 * One-word keys that lie close together get a bitmap, in which a key's rank among the set bits finds its chain with no
 * hashing and no comparing. Other keys get a hash directory with Bloom tags, and a Bloom filter for scans to use.
 */
class JoinTable : public RowBuffer {
 public:
  /** In place of the next address: the row can match nothing, and is there only to be given out as unmatched. */
  static constexpr uint64_t kUnmatchable = 1;
  static constexpr uint64_t kAddressMask = (uint64_t{1} << 48) - 1;

  JoinTable(const Spec& spec, const BudgetPtr& budget);

  const KeyLayout& keys() const { return keys_; }

  /** A link is an address, below the tags of all rows from there on. A bitmap's have none. */
  static uint64_t tagOf(uint64_t hash) {
    return uint64_t{1} << (48 + (hash & 15)) | uint64_t{1} << (48 + (hash >> 4 & 15));
  }
  /** Where a link leads, or null if no row there has the tag. */
  static std::byte* follow(uint64_t link, uint64_t tag) {
    return reinterpret_cast<std::byte*>(link & kAddressMask & -uint64_t{(tag & ~link) == 0});
  }
  static std::byte* next(const std::byte* row, uint64_t tag) { return follow(loadUnaligned<uint64_t>(row), tag); }

  /** Widens the bounds of the first key word, and runs `publish` on them under the lock. */
  template <class Publish>
  void widenBounds(uint64_t min, uint64_t max, Publish publish) {
    const std::lock_guard lock(mutex_);
    min_ = std::min(min_, min);
    max_ = std::max(max_, max);
    if (min_ <= max_) publish(min_, max_);
  }

  // Building, in this order. `mark` and `link` run on many threads at once.
  void chooseForm();
  void mark(std::byte* const* rows, size_t count, bool alone);
  void rankKeys();
  void link(std::byte* const* rows, size_t count, bool alone);

  bool isBitmap() const { return isBitmap_; }
  bool hasUniqueKeys() const { return hasUniqueKeys_; }

  /** Gives the first row with each key of the call's input, or null. Unless it is a bitmap, also the keys' tags. */
  void findFirst(const Call& call, std::byte** rows, uint64_t* tags) const;
  /**
   * Moves the row of each listed input position along its chain, to the first with that input's key or to null. All
   * take one step at a time, so that their cache misses overlap. The list is used up.
   */
  void skipOtherKeys(const Call& call, std::byte** rows, const uint64_t* tags, int32_t* positions,
                     uint32_t count) const;
  /** Sets `present` to false where a key is not in the table. For a bitmap it is exact, and otherwise may miss some. */
  void test(const Call& call, uint8_t* present) const;

 private:
  uint64_t bitOf(const std::byte* row) const { return loadUnaligned<uint64_t>(row + 8) - min_; }
  void linkHashed(std::byte* const* rows, size_t count, bool alone);
  void findFirstHashed(const Call& call, std::byte** rows, uint64_t* tags) const;

  KeyLayout keys_;
  uint64_t bitmapSpan_;
  uint64_t bitmapSpanPerRow_;
  bool wantsFilter_;
  uint64_t min_ = UINT64_MAX;
  uint64_t max_ = 0;
  bool isBitmap_ = false;
  bool hasUniqueKeys_ = false;
  /** The bitmap has this many bits, and one more that is never set. */
  uint64_t span_ = 0;
  /** The bitmap or the Bloom filter, in 32-bit words. */
  Buffer bits_;
  /** The set bits before each word of the bitmap. */
  Buffer ranks_;
  /** The first row of each chain. */
  Buffer heads_;
  int directoryShift_ = 0;
  int filterShift_ = 0;
  Buffer nobody_;
};

}  // namespace morsel
