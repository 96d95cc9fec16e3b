#include "memory/block_cache.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <iterator>
#include <new>
#include <thread>

#include "memory/budget.h"
#include "memory/pages.h"

namespace morsel {
namespace {

constexpr size_t kAlwaysRetainedBytes = size_t{32} << 20;
constexpr std::chrono::seconds kIdleTime(10);
constexpr size_t kRegionBytes = size_t{1} << 30;
/// Blocks above this get a mapping of their own, so that address space is not tied up in sizes that never come again.
constexpr size_t kLargestPackedBytes = kRegionBytes / 2;

/// What is retained never takes the process past what its databases may use.
size_t retainedLimitOfNode() { return std::max(Budget::unusedInProcess(), kAlwaysRetainedBytes) / nodeCount(); }

}  // namespace

void FreeRanges::add(Range range) {
  const auto after = byAddress_.lower_bound(range.start);
  const bool joinsAfter = after != byAddress_.end() && after->first == range.start + range.bytes;
  const Range next = joinsAfter ? Range{after->first, after->second} : Range{};
  Range previous{};
  if (after != byAddress_.begin()) previous = {std::prev(after)->first, std::prev(after)->second};

  if (previous.start + previous.bytes == range.start) {
    if (joinsAfter) replace(next, {});
    replace(previous, {previous.start, previous.bytes + range.bytes + next.bytes});
  } else if (joinsAfter) {
    replace(next, {range.start, range.bytes + next.bytes});
  } else {
    const auto added = byAddress_.emplace_hint(after, range.start, range.bytes);
    try {
      bySize_.emplace(range.bytes, range.start);
    } catch (...) {
      byAddress_.erase(added);
      throw;
    }
    bytes_ += range.bytes;
  }
}

std::byte* FreeRanges::take(size_t bytes) noexcept {
  const auto fit = bySize_.lower_bound({bytes, nullptr});
  if (fit == bySize_.end()) return nullptr;
  const auto [size, start] = *fit;
  replace({start, size}, {start + bytes, size - bytes});
  return start;
}

FreeRanges::Range FreeRanges::takeFromLargest(size_t bytes) noexcept {
  const auto [size, start] = *bySize_.rbegin();
  const size_t kept = size - std::min(size, bytes);
  replace({start, size}, {start, kept});
  return {start + kept, size - kept};
}

void FreeRanges::replace(Range range, Range remainder) noexcept {
  auto addressNode = byAddress_.extract(range.start);
  auto sizeNode = bySize_.extract({range.bytes, range.start});
  bytes_ = bytes_ - range.bytes + remainder.bytes;
  if (remainder.bytes == 0) return;
  addressNode.key() = remainder.start;
  addressNode.mapped() = remainder.bytes;
  sizeNode.value() = {remainder.bytes, remainder.start};
  byAddress_.insert(std::move(addressNode));
  bySize_.insert(std::move(sizeNode));
}

BlockCache& BlockCache::ofNode(int node) {
  // Never destroyed: workers may still free buffers while the process exits.
  static auto* const caches = [] {
    auto* all = new std::deque<BlockCache>;
    for (int each = 0; each < nodeCount(); ++each)
      all->emplace_back(each, retainedLimitOfNode).releasesByItself_ = true;
    return all;
  }();
  return (*caches)[node];
}

size_t BlockCache::roundUp(size_t bytes) {
  const size_t step = std::bit_floor(bytes) / 8;
  return (bytes + step - 1) & ~(step - 1);
}

Block BlockCache::take(size_t capacity) noexcept {
  const size_t bytes = capacity + kSlack;
  std::unique_lock lock(mutex_);
  if (std::byte* data = capacity > kLargestPackedBytes ? nullptr : resident_.take(bytes)) {
    unused_ = std::min(unused_, resident_.bytes());
    return {data, false};
  }
  try {
    keepWithinLimit(lock);
    if (capacity > kLargestPackedBytes) return {mapPages(bytes, node_), true};
    if (std::byte* data = discarded_.take(bytes)) return {data, kDiscardingZeroes};
    return takeUntouched(bytes);
  } catch (const std::bad_alloc&) {
    return {};
  }
}

Block BlockCache::takeUntouched(size_t bytes) {
  if (std::byte* data = untouched_.take(bytes)) return {data, true};
  std::byte* region = mapPages(kRegionBytes, node_);
  if (!region) return {};
  untouched_.add({region + bytes, kRegionBytes - bytes});
  return {region, true};
}

void BlockCache::give(std::byte* data, size_t capacity) noexcept {
  const size_t bytes = capacity + kSlack;
  if (capacity > kLargestPackedBytes) return unmapPages(data, bytes);
  std::unique_lock lock(mutex_);
  try {
    resident_.add({data, bytes});
    keepWithinLimit(lock);
    if (releasesByItself_ && !isReleasing_ && resident_.bytes() > kAlwaysRetainedBytes) releaseLater();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a range that cannot be listed is only lost.
  }
}

void BlockCache::releaseLater() {
  std::thread([this] {
    do std::this_thread::sleep_for(kIdleTime);
    while (releaseIdle());
  }).detach();
  isReleasing_ = true;
  unused_ = resident_.bytes();
}

bool BlockCache::releaseIdle() {
  std::unique_lock lock(mutex_);
  trim(lock, std::max(resident_.bytes() - std::min(unused_, resident_.bytes()), kAlwaysRetainedBytes));
  unused_ = resident_.bytes();
  return isReleasing_ = unused_ > kAlwaysRetainedBytes;
}

/// Goes well below the bound, so that pages go back in few calls.
void BlockCache::keepWithinLimit(std::unique_lock<std::mutex>& lock) {
  const size_t limit = retainedLimit_();
  if (resident_.bytes() > limit) trim(lock, limit - limit / 4);
}

/// Takes the largest ranges first, which go back as whole huge pages.
void BlockCache::trim(std::unique_lock<std::mutex>& lock, size_t target) {
  while (resident_.bytes() > target) {
    const FreeRanges::Range range = resident_.takeFromLargest(resident_.bytes() - target);
    lock.unlock();
    discardPages(range.start, range.bytes);
    lock.lock();
    discarded_.add(range);
  }
}

size_t BlockCache::retained() const {
  const std::lock_guard lock(mutex_);
  return resident_.bytes();
}

}  // namespace morsel
