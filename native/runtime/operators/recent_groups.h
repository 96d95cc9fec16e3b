#pragma once

#include <algorithm>

#include "memory/buffer.h"

namespace morsel {

/**
 * The rows of a few one-word keys, placed by their low bits. Keys whose range nothing proves are often small all the
 * same, and then a whole vector finds its rows here in one pass and with no hashing.
 */
class RecentGroups {
 public:
  static constexpr size_t kCapacity = 1024;

  /** Gives whether it had the row of every key. */
  bool find(const uint64_t* keys, uint32_t count, std::byte** rows) {
    if (pause_ > 0 || !entries_.data()) return false;
    const Entry* entries = entries_.as<Entry>();
    uint64_t differences = 0;
    for (uint32_t row = 0; row < count; ++row) {
      const uint64_t key = keys[row];
      const Entry entry = entries[key % kCapacity];
      differences |= entry.key ^ key;
      rows[row] = entry.row;
    }
    // Keys that keep colliding must cost next to nothing.
    misses_ = differences == 0 ? 0 : std::min(misses_ + 1, kMostMisses);
    pause_ = (1U << misses_) / 4;
    return differences == 0;
  }

  /** Takes the rows of a vector that `find` failed on. They must stay where they are. */
  void learn(const uint64_t* keys, uint32_t count, std::byte* const* rows, const BudgetPtr& budget) {
    if (pause_ > 0) --pause_;
    if (pause_ > 0) return;
    if (!entries_.data()) {
      entries_ = Buffer(budget, kCapacity * sizeof(Entry));
      // No key has these low bits at this place.
      for (size_t place = 0; place < kCapacity; ++place) entries_.as<Entry>()[place] = {~place, nullptr};
    }
    Entry* entries = entries_.as<Entry>();
    for (uint32_t row = 0; row < count; ++row) entries[keys[row] % kCapacity] = {keys[row], rows[row]};
  }

 private:
  struct Entry {
    uint64_t key;
    std::byte* row;
  };

  static constexpr uint32_t kMostMisses = 10;

  Buffer entries_;
  /** How many tries in a row have failed. */
  uint32_t misses_ = 0;
  /** How many vectors go by before the next try. It starts above zero, so that a small input allocates nothing. */
  uint32_t pause_ = 4;
};

}  // namespace morsel
