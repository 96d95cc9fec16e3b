#include "formats/parquet/group_plan.h"

#include <algorithm>

#include "formats/parquet/bloom_filter.h"
#include "formats/parquet/fault.h"

namespace morsel::parquet {
namespace {

/// A larger index is not used.
constexpr int64_t kLargestIndex = int64_t{64} << 20;
constexpr int64_t kBloomHeaderRoom = 64;
/// A filter up to this size is read whole, and a larger one a block at a time, for so many values at most.
constexpr int64_t kSmallBloomFilter = 16 << 10;
constexpr size_t kMostBloomReads = 32;

bool isUsable(Region index) { return index.exists() && index.size > 0 && index.size <= kLargestIndex; }

}  // namespace

bool Request::mayPass(size_t group) const {
  const uint64_t rows = footer.groupRows[group];
  return rows > 0 && std::ranges::all_of(tests, [&](const Test& test) {
           const Statistics& statistics = footer.chunk(group, test.leaf->index).statistics;
           return test.mayPass(footer, statistics, test.leaf->definition > 0 && std::cmp_equal(statistics.nulls, rows));
         });
}

GroupPlan::GroupPlan(const Request& request, size_t group, const BudgetPtr& budget)
    : request_(request), group_(group), budget_(budget), rows_({{0, request.footer.groupRows[group]}}, budget) {}

bool GroupPlan::make(Input& input) {
  if (isMade_) return true;
  isWaiting_ = false;
  for (const Test& test : request_.tests) {
    if (!rows_.empty() && !passesBloomFilter(input, test)) rows_.clear();
  }
  for (const Test& test : request_.tests) {
    if (!rows_.empty()) applyPageIndex(input, test);
  }
  if (isWaiting_) return false;
  const bool isPartial = !rows_.empty() && rows_[0].end - rows_[0].begin < request_.footer.groupRows[group_];
  if (!isPartial) pages_.clear();
  for (size_t leaf = 0; isPartial && leaf < request_.leaves.size(); ++leaf) locatePages(input, request_.leaves[leaf]);
  if (isWaiting_) return false;
  fetched_.clear();
  if (!rows_.empty()) announce(input);
  return isMade_ = true;
}

ChunkPlan GroupPlan::chunkPlan(size_t leaf) const {
  const auto pages = pages_.find(leaf);
  return {&request_.footer.chunk(group_, leaf),
          pages == pages_.end() ? std::span<const PageLocation>() : pages->second};
}

std::optional<std::string_view> GroupPlan::fetch(Input& input, Region region) {
  const uint64_t end = request_.footer.dataEnd;
  if (std::cmp_greater(region.offset, end) || std::cmp_greater(region.size, end - region.offset))
    corrupt("an index at byte " + std::to_string(region.offset) + " reaches past the end of the data");
  const std::pair key(region.offset, region.size);
  if (!fetched_.contains(key)) {
    Buffer bytes(budget_, region.size);
    const std::optional<size_t> got = input.read(region.offset, {bytes.as<char>(), bytes.size()});
    isWaiting_ |= !got;
    if (!got) return std::nullopt;
    if (*got < bytes.size()) corrupt("the file ends within an index");
    fetched_.emplace(key, std::move(bytes));
  }
  return std::string_view(fetched_[key].as<char>(), region.size);
}

bool GroupPlan::passesBloomFilter(Input& input, const Test& test) {
  const Chunk& chunk = request_.footer.chunk(group_, test.leaf->index);
  Region head = chunk.bloomFilter;
  if (test.operation != Test::Operator::in || !head.exists() || chunk.isEncrypted) return true;
  std::vector<uint64_t> hashes;
  for (const Scalar& value : test.values) {
    const std::optional<uint64_t> hash = BloomFilter::hashOf(*test.leaf, value);
    if (!hash) return true;
    hashes.push_back(*hash);
  }
  if (head.size <= 0 || head.size > kSmallBloomFilter) {
    if (hashes.size() > kMostBloomReads) return true;
    head.size = std::clamp<int64_t>(static_cast<int64_t>(request_.footer.dataEnd) - head.offset, 1, kBloomHeaderRoom);
  }
  const std::optional<std::string_view> bytes = fetch(input, head);
  const std::optional<BloomFilter> filter = bytes ? BloomFilter::ofHeader(*bytes) : std::nullopt;
  if (!filter) return true;
  bool mayHold = false;
  for (const uint64_t hash : hashes) {
    const auto at = static_cast<int64_t>(filter->offsetOfBlock(hash));
    constexpr int64_t kSize = BloomFilter::kBlockBytes;
    const auto block = at + kSize <= head.size ? bytes->substr(at) : fetch(input, {head.offset + at, kSize});
    mayHold |= !block || BloomFilter::mayHold(*block, hash);
  }
  return mayHold;
}

void GroupPlan::applyPageIndex(Input& input, const Test& test) {
  const Chunk& chunk = request_.footer.chunk(group_, test.leaf->index);
  if (!isUsable(chunk.columnIndex) || chunk.isEncrypted) return;
  const std::optional<std::string_view> index = fetch(input, chunk.columnIndex);
  if (!index) return;
  const BudgetVector<uint8_t> mayPass = testPages(*index, test, request_.footer, budget_);
  if (std::ranges::count(mayPass, 0) == 0) return;
  if (const auto* pages = locatePages(input, test.leaf->index)) rows_ = keepPages(rows_, *pages, mayPass);
}

const BudgetVector<PageLocation>* GroupPlan::locatePages(Input& input, size_t leaf) {
  const Footer& footer = request_.footer;
  const Chunk& chunk = footer.chunk(group_, leaf);
  if (!pages_.contains(leaf)) {
    const auto index =
        isUsable(chunk.offsetIndex) && !chunk.isEncrypted ? fetch(input, chunk.offsetIndex) : std::nullopt;
    if (!index) return nullptr;
    pages_.emplace(leaf, parseOffsetIndex(*index, footer.groupRows[group_], footer.dataEnd, budget_));
  }
  return &pages_.at(leaf);
}

void GroupPlan::announce(Input& input) {
  const uint64_t end = request_.footer.dataEnd;
  std::vector<ByteRange> reads;
  for (const size_t leaf : request_.leaves) {
    const Region whole = request_.footer.chunk(group_, leaf).pages;
    if (!whole.exists() || whole.size <= 0 || std::cmp_greater(whole.offset, end)) continue;
    const uint64_t start = whole.offset;
    const auto pages = pages_.find(leaf);
    if (pages == pages_.end() || pages->second.empty()) {
      reads.push_back({start, std::min<uint64_t>(whole.size, end - start)});
      continue;
    }
    if (pages->second.front().offset > start) reads.push_back({start, pages->second.front().offset - start});
    planReads(pages->second, rows_, reads);
  }
  input.prefetch(reads);
}

}  // namespace morsel::parquet
