#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <set>
#include <utility>

namespace morsel {

struct Block {
  std::byte* data = nullptr;
  /// Fresh from the system, so there is no need to clear it.
  bool isZero = false;
};

/// Disjoint address ranges. Neighbours merge, so what is freed at one size can be reused at another.
class FreeRanges {
 public:
  struct Range {
    std::byte* start;
    size_t bytes;
  };

  void add(Range range);
  /// Cuts `bytes` from the front of the smallest range that has them. Returns null if none has.
  std::byte* take(size_t bytes) noexcept;
  /// Cuts up to `bytes` from the back of the largest range. There must be one.
  Range takeFromLargest(size_t bytes) noexcept;
  size_t bytes() const { return bytes_; }

 private:
  /// Reuses the range's nodes, so that taking never allocates.
  void replace(Range range, Range remainder) noexcept;

  std::map<std::byte*, size_t> byAddress_;
  std::set<std::pair<size_t, std::byte*>> bySize_;
  size_t bytes_ = 0;
};

/// Large blocks on one NUMA node, packed into huge pages. Page faults dominate short queries, so freed blocks stay
/// resident for reuse, up to a bound and for a while; the rest go back to the system. Thread-safe.
class BlockCache {
 public:
  static constexpr size_t kMinimumBytes = size_t{32} << 10;
  /// Every block has this many bytes past its capacity. It also staggers equal blocks across the CPU's cache sets.
  static constexpr size_t kSlack = 64;

  /// The process-wide cache of a node.
  static BlockCache& ofNode(int node);
  /// The capacity of the size class for `bytes`. There are eight classes to each power of two.
  static size_t roundUp(size_t bytes);

  BlockCache(int node, size_t (*retainedLimit)()) : node_(node), retainedLimit_(retainedLimit) {}

  /// Returns a null block if the system refuses the memory.
  Block take(size_t capacity) noexcept;
  void give(std::byte* data, size_t capacity) noexcept;
  /// The bytes that are free but still resident.
  size_t retained() const;
  /// Gives back as much as has lain unused since the last call, but for a little. Says whether more may follow.
  bool releaseIdle();

 private:
  Block takeUntouched(size_t bytes);
  void keepWithinLimit(std::unique_lock<std::mutex>& lock);
  void trim(std::unique_lock<std::mutex>& lock, size_t target);
  void releaseLater();

  const int node_;
  size_t (*const retainedLimit_)();
  mutable std::mutex mutex_;
  FreeRanges resident_;
  /// The least that `resident_` has held since `releaseIdle`.
  size_t unused_ = 0;
  /// Set for the process's caches, which last for ever and so may have a thread that calls `releaseIdle`.
  bool releasesByItself_ = false;
  bool isReleasing_ = false;
  /// Address space whose pages went back to the system.
  FreeRanges discarded_;
  /// Address space that was never handed out.
  FreeRanges untouched_;
};

}  // namespace morsel
