#include "formats/input_blocks.h"

#include <algorithm>

namespace morsel {
namespace {

/// Fetching this much in vain costs less than another request.
constexpr uint64_t kLargestGap = uint64_t{32} << 10;
/// Blocks and the window start small, so that a query that stops early has fetched little.
constexpr uint64_t kFirstBlock = uint64_t{256} << 10;
constexpr uint64_t kLargestBlock = uint64_t{4} << 20;
constexpr uint64_t kFirstWindow = uint64_t{2} << 20;
constexpr uint64_t kLargestWindow = uint64_t{48} << 20;
/// Neighbouring morsels of text overlap a little, so a block stays a while after it seems to have been read.
constexpr uint64_t kSpentBlocksKept = 2;
constexpr uint64_t kMostKept = uint64_t{256} << 20;
/// The part of the free memory that one file's window may take.
constexpr uint64_t kMemoryShare = 8;

/// The first block that ends past the offset.
template <class Blocks>
auto firstReaching(Blocks& blocks, uint64_t offset) {
  auto block = blocks.upper_bound(offset);
  if (block != blocks.begin() && std::prev(block)->first + std::prev(block)->second.size > offset) --block;
  return block;
}

uint64_t blockLimit(const Budget& budget) {
  return std::clamp<uint64_t>(budget.available() / (4 * kMemoryShare), kFirstBlock, kLargestBlock);
}

}  // namespace

RemoteBlocks::RemoteBlocks(uint64_t size, BudgetPtr budget) : size_(size), budget_(std::move(budget)) {}

void RemoteBlocks::plan(std::span<const ByteRange> ranges) {
  std::vector<ByteRange> sorted(ranges.begin(), ranges.end());
  std::ranges::sort(sorted, {}, &ByteRange::offset);
  for (const ByteRange& range : sorted) {
    if (range.offset < size_) cover({range.offset, std::min(range.size, size_ - range.offset)});
  }
}

void RemoteBlocks::cover(ByteRange range) {
  const uint64_t end = range.offset + range.size;
  for (uint64_t at = range.offset; at < end;) {
    uint64_t gapEnd = end;
    uint64_t covered = at;
    for (const Blocks* blocks : {&planned_, &requested_}) {
      const auto block = firstReaching(*blocks, at);
      if (block == blocks->end()) continue;
      if (block->first <= at) covered = block->first + block->second.size;
      gapEnd = std::min(gapEnd, block->first);
    }
    if (covered == at) {
      const uint64_t size = std::min(gapEnd - at, std::clamp(bytesPlanned_ / 4, kFirstBlock, blockLimit(*budget_)));
      addBlock({at, size});
      covered += size;
    }
    at = covered;
  }
}

void RemoteBlocks::addBlock(ByteRange range) {
  bytesPlanned_ += range.size;
  const auto last = queue_.empty() ? planned_.end() : planned_.find(queue_.back());
  if (last != planned_.end() && last->first < range.offset) {
    const uint64_t lastEnd = last->first + last->second.size;
    const auto isClear = [&](const Blocks& blocks) {
      const auto next = blocks.lower_bound(lastEnd);
      return next == blocks.end() || next->first > range.offset;
    };
    const uint64_t merged = range.offset + range.size - last->first;
    const bool isSmall = merged <= blockLimit(*budget_) && std::min(range.size, last->second.size) < kFirstBlock;
    if (range.offset - lastEnd <= kLargestGap && isSmall && isClear(planned_) && isClear(requested_)) {
      last->second.size = merged;
      last->second.unread += range.size;
      return;
    }
  }
  planned_.emplace(range.offset, Block{.size = range.size, .order = ++blockCount_, .unread = range.size});
  queue_.push_back(range.offset);
}

void RemoteBlocks::request(Blocks::iterator planned) {
  requests_.push_back({planned->first, planned->second.size});
  planned->second.expectedBy = bytesRead_ + 2 * kLargestWindow;
  requested_.insert(planned_.extract(planned));
}

std::optional<size_t> RemoteBlocks::read(uint64_t offset, std::span<char> target) {
  if (offset >= size_ || target.empty()) return 0;
  const uint64_t end = offset + std::min<uint64_t>(target.size(), size_ - offset);
  cover({offset, end - offset});
  for (auto block = firstReaching(planned_, offset); block != planned_.end() && block->first < end;) request(block++);

  const std::ranges::subrange blocks(firstReaching(requested_, offset), requested_.lower_bound(end));
  const bool isAtHand = std::ranges::all_of(blocks, [](const auto& entry) { return entry.second.bytes.size() > 0; });
  for (auto& [begin, block] : blocks) {
    frontier_ = std::max(frontier_, block.order);
    block.isAwaited = !isAtHand;
    if (!isAtHand) continue;
    const uint64_t from = std::max(begin, offset);
    const uint64_t count = std::min(begin + block.size, end) - from;
    std::copy_n(block.bytes.as<char>() + (from - begin), count, target.data() + (from - offset));
    block.unread -= std::min(block.unread, count);
    block.lastUse = ++clock_;
    block.expectedBy = 0;
  }
  if (!isAtHand) return std::nullopt;
  bytesRead_ += end - offset;
  evict(true, kSpentBlocksKept * blockLimit(*budget_));
  evict(false, std::min<uint64_t>(kMostKept, budget_->available() / 2));
  return end - offset;
}

void RemoteBlocks::evict(bool spentOnly, uint64_t allowance) {
  std::vector<Blocks::iterator> idle;
  for (auto entry = requested_.begin(); entry != requested_.end(); ++entry) {
    const Block& block = entry->second;
    const bool isIdle = block.bytes.size() > 0 && !block.isAwaited && !isAhead(block);
    if (isIdle && (!spentOnly || block.unread == 0)) idle.push_back(entry);
  }
  std::ranges::sort(idle, std::greater{}, [](Blocks::iterator entry) { return entry->second.lastUse; });
  uint64_t kept = 0;
  for (const Blocks::iterator entry : idle) {
    // Counting small blocks as larger ones keeps their number down.
    kept += std::max(entry->second.size, kLargestGap);
    if (kept > allowance && entry != idle.front()) requested_.erase(entry);
  }
}

void RemoteBlocks::discardBefore(uint64_t offset) {
  for (Blocks* blocks : {&planned_, &requested_}) blocks->erase(blocks->begin(), firstReaching(*blocks, offset));
}

std::vector<ByteRange> RemoteBlocks::takeRequests() {
  const uint64_t window =
      std::min({kFirstWindow + 4 * bytesRead_, kLargestWindow, budget_->available() / kMemoryShare});
  uint64_t ahead = 0;
  for (const auto& [offset, block] : requested_)
    ahead += isAhead(block) || bytesRead_ < block.expectedBy ? block.size : 0;
  for (; !queue_.empty(); queue_.pop_front()) {
    const auto next = planned_.find(queue_.front());
    if (next == planned_.end()) continue;
    ahead += next->second.size;
    if (ahead > window) break;
    request(next);
  }
  return std::exchange(requests_, {});
}

bool RemoteBlocks::supply(uint64_t offset, std::span<const char> bytes) {
  const auto entry = requested_.find(offset);
  if (entry == requested_.end() || entry->second.size != bytes.size()) return false;
  Block& block = entry->second;
  block.bytes = Buffer(budget_, bytes.size());
  block.lastUse = ++clock_;
  std::ranges::copy(bytes, block.bytes.as<char>());
  // One of two reads that waited for a block may have had its turn, so any block that is due may be awaited.
  return !isAhead(block);
}

}  // namespace morsel
