#include "runtime/operators/sorted_rows.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "runtime/execution.h"
#include "runtime/hash.h"

namespace morsel {
namespace {

/** A bucket of this many entries, and its spare, fit in a core's cache. */
constexpr uint64_t kRowsInBucket = 16384;
constexpr uint64_t kMostBuckets = 1024;
constexpr size_t kSamplesForBucket = 8;

struct SplitRows : Routine {
  static Extent extent(State* state, const Spec&) {
    auto& rows = *static_cast<SortedRows*>(state);
    Extent extent = extentOfRows(rows.chooseSplitters());
    extent.minimum = std::max<uint64_t>(rows.bucketCount() * 64, kRowsInBucket);
    extent.maximum = uint64_t{1} << 22;
    return extent;
  }

  Flow run(Call& call) override {
    call.state<SortedRows>().split(call);
    call.count = 0;
    return Flow::next;
  }
};

struct SortBuckets : Routine {
  static Extent extent(State* state, const Spec&) {
    auto& rows = *static_cast<SortedRows*>(state);
    rows.placeBuckets();
    return {.units = rows.count(), .minimum = rows.count() / rows.bucketCount() + 1};
  }

  Flow run(Call& call) override {
    call.state<SortedRows>().sortBuckets(call);
    call.count = 0;
    return Flow::next;
  }
};

const StateKind<SortedRows> sortedRows("sorted_rows");
const RoutineKind<SplitRows> splitRows("sorted_rows.split");
const RoutineKind<SortBuckets> sortBuckets("sorted_rows.sort");

}  // namespace

SortedRows::SortedRows(const Spec& spec, const BudgetPtr& budget)
    : RowBuffer(spec, budget), keys_(spec["keys"]), isReread_(spec["reread"].flag()) {}

uint64_t SortedRows::chooseSplitters() {
  const size_t buckets = std::min(std::bit_floor(count() / kRowsInBucket), kMostBuckets);
  if (buckets < 2) return 0;
  std::vector<SortEntry> sample(buckets * kSamplesForBucket);
  for (size_t index = 0; index < sample.size(); ++index) {
    std::byte* row = nullptr;
    addresses(hashWord(index) % count(), 1, &row);
    sample[index] = entryFor(row);
  }
  sortEntries(sample, keys_, budget());
  // Sorting has left later words in the entries that tied.
  for (size_t bucket = 1; bucket < buckets; ++bucket)
    splitters_.push_back(entryFor(sample[bucket * kSamplesForBucket].row));
  return count();
}

size_t SortedRows::bucketOf(const SortEntry& entry) const {
  size_t bucket = 0;
  for (size_t step = bucketCount() / 2; step > 0; step /= 2)
    bucket += step & -size_t{splitters_[bucket + step - 1].word < entry.word};
  if (bucket == splitters_.size() || splitters_[bucket].word != entry.word || keys_.isOneWord()) return bucket;
  const auto isBefore = [&](const SortEntry& splitter) {
    return splitter.word == entry.word && keys_.compare(splitter.row, entry.row) < 0;
  };
  return std::partition_point(splitters_.begin() + static_cast<ptrdiff_t>(bucket), splitters_.end(), isBefore) -
         splitters_.begin();
}

void SortedRows::split(const Call& call) {
  const uint64_t begin = call.morsel().begin;
  const size_t size = call.morsel().end - begin;
  const Buffer buckets(budget(), size * sizeof(uint16_t));
  Piece piece{Buffer(budget(), size * sizeof(SortEntry)), std::vector<uint32_t>(bucketCount() + 1)};
  visitMorsel(call, *this, [&](uint64_t first, std::byte* const* rows, size_t count) {
    call.execution().throwIfStopped();
    for (size_t index = 0; index < count; ++index) {
      const size_t bucket = bucketOf(entryFor(rows[index]));
      buckets.as<uint16_t>()[first - begin + index] = bucket;
      ++piece.starts[bucket + 1];
    }
  });
  std::partial_sum(piece.starts.begin(), piece.starts.end(), piece.starts.begin());
  std::vector<uint32_t> next = piece.starts;
  visitMorsel(call, *this, [&](uint64_t first, std::byte* const* rows, size_t count) {
    for (size_t index = 0; index < count; ++index)
      piece.entries.as<SortEntry>()[next[buckets.as<uint16_t>()[first - begin + index]]++] = entryFor(rows[index]);
  });
  const std::lock_guard lock(mutex_);
  pieces_.emplace(begin, std::move(piece));
}

void SortedRows::placeBuckets() {
  order_ = Buffer(budget(), count() * sizeof(std::byte*));
  if (isReread_ && isLarge()) moved_ = Buffer(budget(), count() * width());
  bucketStarts_.assign(bucketCount() + 1, 0);
  for (const auto& [first, piece] : pieces_)
    for (size_t bucket = 0; bucket < bucketCount(); ++bucket) bucketStarts_[bucket] += piece.starts[bucket];
  bucketStarts_.back() = count();
}

void SortedRows::gather(size_t bucket, SortEntry* entries) const {
  for (const auto& [first, piece] : pieces_)
    entries = std::copy(piece.entries.as<SortEntry>() + piece.starts[bucket],
                        piece.entries.as<SortEntry>() + piece.starts[bucket + 1], entries);
  if (!splitters_.empty()) return;
  auto* rows = order_.as<std::byte*>();
  RowBuffer::addresses(0, count(), rows);
  std::transform(rows, rows + count(), entries, [this](std::byte* row) { return entryFor(row); });
}

void SortedRows::sortBuckets(const Call& call) {
  size_t bucket = std::ranges::lower_bound(bucketStarts_, call.morsel().begin) - bucketStarts_.begin();
  for (; bucketStarts_[bucket] < call.morsel().end; ++bucket) {
    call.execution().throwIfStopped();
    const size_t size = bucketStarts_[bucket + 1] - bucketStarts_[bucket];
    const Buffer buffer(budget(), size * sizeof(SortEntry));
    const std::span entries(buffer.as<SortEntry>(), size);
    gather(bucket, entries.data());
    sortEntries(entries, keys_, budget());
    std::ranges::transform(entries, order_.as<std::byte*>() + bucketStarts_[bucket], &SortEntry::row);
    if (moved_.data()) moveRows(bucketStarts_[bucket], bucketStarts_[bucket + 1]);
  }
}

void SortedRows::moveRows(uint64_t begin, uint64_t end) {
  const size_t width = this->width();
  auto* order = order_.as<std::byte*>();
  for (uint64_t first = begin; first < end; first += kVectorSize) {
    const uint64_t last = std::min<uint64_t>(first + kVectorSize, end);
    prefetchRows(order + first, last - first, width);
    for (uint64_t position = first; position < last; ++position)
      order[position] = static_cast<std::byte*>(std::memcpy(moved_.data() + position * width, order[position], width));
  }
}

void SortedRows::pipelineEnded() {
  RowBuffer::pipelineEnded();
  sorted_ = !bucketStarts_.empty();
  if (sorted_) pieces_.clear();
  if (moved_.data()) freeRows();
}

void SortedRows::addresses(uint64_t first, size_t count, std::byte** output) const {
  if (!sorted_) return RowBuffer::addresses(first, count, output);
  std::copy_n(order() + first, count, output);
  if (isLarge() && !moved_.data()) prefetchRows(output, count, width());
}

}  // namespace morsel
