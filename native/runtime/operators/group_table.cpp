#include "runtime/operators/group_table.h"

#include <bit>

#include "runtime/prefetch.h"
#include "runtime/selection.h"

namespace morsel {
namespace {

constexpr size_t kFirstCapacity = 512;
/** Up to here a directory is kept sparse, since a key away from its home costs a mispredicted branch. */
constexpr size_t kSparseCapacity = size_t{1} << 15;
/** Past here a directory leaves the cache, so a task forgets its entries unless that stores many keys twice. */
constexpr size_t kCachedCapacity = size_t{1} << 18;
constexpr double kMostCopiesOfKey = 1.4;
constexpr size_t kLargestChunkBytes = 32768;

}  // namespace

void GroupDirectory::reset(const BudgetPtr& budget, size_t capacity) {
  entries_ = {};
  entries_ = Buffer(budget, capacity * sizeof(uint64_t), Fill::zero);
  mask_ = capacity - 1;
  shift_ = 64 - std::countr_zero(capacity);
}

LocalGroups::LocalGroups(const KeyLayout& keys, std::string_view initial, bool exact, bool stableText,
                         const BudgetPtr& budget)
    : keys_(keys),
      initial_(initial),
      exact_(exact),
      stableText_(stableText),
      budget_(budget),
      arena_(budget),
      text_(budget) {
  if (exact || keys.parts()[0].isText)
    directory_.reset(budget_, kFirstCapacity);
  else
    ascending_ = std::make_unique<AscendingGroups>(keys, initial, budget);
}

void LocalGroups::giveUpOrder() {
  const auto ascending = std::move(ascending_);
  directory_.reset(budget_, kFirstCapacity);
  for (const GroupRun& run : ascending->runs())
    for (size_t index = 0; index < run.count; ++index) adopt(run.rows + index * initial_.size());
}

void LocalGroups::adopt(const std::byte* row) {
  if (listed_ >= loadLimit()) makeRoom();
  const uint64_t hash = keys_.hash(row);
  uint64_t& entry = directory_.find(hash, [&](const std::byte* found) { return keys_.equals(found, row); });
  std::byte* copy = addRow(hash);
  std::memcpy(copy + sizeof(hash), row + sizeof(hash), initial_.size() - sizeof(hash));
  if (entry != 0) {
    --listed_;
    ++forgotten_;
  }
  entry = GroupDirectory::entryFor(hash, copy);
}

void LocalGroups::lookUp(const Call& call, std::byte** rows) {
  if (ascending_ && ascending_->lookUp(call, rows, stableText_ ? nullptr : &text_)) return;
  if (ascending_) giveUpOrder();
  if (!keys_.isOneWord() || listed_ + forgotten_ > RecentGroups::kCapacity) return lookUpByHash(call, rows);
  const auto* keys = call.input<uint64_t>(0);
  if (recent_.find(keys, call.count, rows)) return;
  lookUpByHash(call, rows);
  recent_.learn(keys, call.count, rows, budget_);
}

void LocalGroups::lookUpByHash(const Call& call, std::byte** rows) {
  const uint32_t count = call.count;
  alignas(64) uint64_t hashes[kVectorSize];
  alignas(64) uint8_t unresolved[kVectorSize + 64];
  alignas(64) int32_t positions[kVectorSize + 16];
  keys_.hash(call, hashes);

  findCandidates(hashes, count, rows, unresolved);
  keys_.flagDifferences(call, rows, unresolved);

  const uint32_t unresolvedCount = selectTrue(unresolved, count, positions);
  size_t limit = loadLimit();
  for (uint32_t index = 0; index < unresolvedCount; ++index) {
    if (listed_ >= limit) {
      makeRoom();
      limit = loadLimit();
    }
    const size_t row = positions[index];
    uint64_t& entry =
        directory_.find(hashes[row], [&](const std::byte* found) { return keys_.equals(found, call, row); });
    if (entry == 0) {
      std::byte* added = addRow(hashes[row]);
      keys_.write(added, call, row, stableText_ ? nullptr : &text_);
      entry = GroupDirectory::entryFor(hashes[row], added);
    }
    rows[row] = GroupDirectory::rowOf(entry);
  }
}

/** Gives the first row with each hash's tag. Where there is none, it sets `missing` and gives a row that is safe to
 * read. */
void LocalGroups::findCandidates(const uint64_t* hashes, uint32_t count, std::byte** rows, uint8_t* missing) const {
  const auto nobody = reinterpret_cast<uint64_t>(initial_.data());
  const uint64_t* entries = directory_.entries();
  const int shift = 64 - std::countr_zero(directory_.capacity());
  const bool isLarge = directory_.capacity() > kSparseCapacity;
  for (uint32_t row = 0; isLarge && row < count; ++row) prefetch(entries + (hashes[row] >> shift));
  const auto take = [&](uint32_t row, uint64_t entry) {
    const uint64_t tagged = -uint64_t{GroupDirectory::hasTag(entry, hashes[row])};
    rows[row] = GroupDirectory::rowOf((entry & tagged) | (nobody & ~tagged));
    missing[row] = tagged + 1;
    return (entry & ~tagged) != 0;
  };
  // In a sparse directory, nearly all keys are at their home entry.
  if (!isLarge) {
    for (uint32_t row = 0; row < count; ++row) take(row, entries[hashes[row] >> shift]);
    return;
  }

  uint16_t searching[kVectorSize];
  uint32_t left = 0;
  for (uint32_t row = 0; row < count; ++row) {
    searching[left] = row;
    left += take(row, entries[hashes[row] >> shift]);
  }
  const size_t mask = directory_.capacity() - 1;
  for (size_t step = 1; left > 0; ++step) {
    for (uint32_t index = 0, before = std::exchange(left, 0); index < before; ++index) {
      const uint16_t row = searching[left] = searching[index];
      left += take(row, entries[((hashes[row] >> shift) + step) & mask]);
    }
  }
  if (listed_ * initial_.size() > kCachedBytes / 2) prefetchRows(rows, count, initial_.size());
}

size_t LocalGroups::loadLimit() const {
  const size_t capacity = directory_.capacity();
  return capacity / (capacity <= kSparseCapacity ? 16 : capacity <= kCachedCapacity ? 4 : 2);
}

void LocalGroups::makeRoom() {
  if (exact_ || directory_.capacity() < kCachedCapacity) return grow();
  const bool storesKeysTwice = static_cast<double>(forgotten_ + listed_) > kMostCopiesOfKey * sketch_.estimate();
  if (storesKeysTwice) return grow();
  forgotten_ += std::exchange(listed_, 0);
  directory_.reset(budget_, directory_.capacity());
}

void LocalGroups::grow() {
  const GroupDirectory old = std::move(directory_);
  directory_ = {};
  directory_.reset(budget_, old.capacity() * (old.capacity() < kCachedCapacity        ? 8
                                              : old.capacity() < kCachedCapacity * 16 ? 4
                                                                                      : 2));
  uint64_t listed[kVectorSize];
  for (size_t first = 0; first < old.capacity(); first += kVectorSize) {
    size_t count = 0;
    for (size_t index = first; index < std::min<size_t>(first + kVectorSize, old.capacity()); ++index) {
      listed[count] = old.entries()[index];
      count += listed[count] != 0;
    }
    for (size_t index = 0; index < count; ++index) prefetch(GroupDirectory::rowOf(listed[index]));
    for (const uint64_t entry : std::span(listed, count))
      directory_.find(loadUnaligned<uint64_t>(GroupDirectory::rowOf(entry)), [](auto) { return false; }) = entry;
  }
}

std::byte* LocalGroups::addRow(uint64_t hash) {
  const size_t width = initial_.size();
  Chunk*& chunk = chunks_[(hash >> 8) % kGroupPartitions];
  if (!chunk || chunk->count == chunk->capacity) {
    const size_t capacity =
        std::clamp<size_t>(chunk ? chunk->capacity * 2 : 4, 1, std::max<size_t>(kLargestChunkBytes / width, 1));
    std::byte* memory = arena_.allocate(sizeof(Chunk) + capacity * width, alignof(Chunk));
    chunk = new (memory) Chunk{chunk, 0, static_cast<uint32_t>(capacity)};
  }
  std::byte* row = chunk->rows() + chunk->count++ * width;
  // Too many partitions are written at once for the processor to see their streams.
  __builtin_prefetch(row + 128, 1);
  for (size_t offset = 8; offset < width; offset += 8)
    storeUnaligned(row + offset, loadUnaligned<uint64_t>(initial_.data() + offset));
  storeUnaligned(row, hash | 1);
  sketch_.add(hash);
  ++listed_;
  return row;
}

GroupTable::GroupTable(const Spec& spec, const BudgetPtr& budget)
    : keys(spec["keys"]),
      initial(spec["initial"].text()),
      runs(budget),
      neighbours(budget),
      starts(budget),
      budget_(budget),
      exact_(spec["exact"].flag()),
      stableText_(spec["stableText"].flag()) {}

LocalGroups& GroupTable::acquire() {
  const std::lock_guard lock(mutex_);
  if (acquired_ == locals_.size())
    locals_.push_back(std::make_unique<LocalGroups>(keys, initial, exact_, stableText_, budget_));
  LocalGroups& groups = *locals_[acquired_++];
  if (std::erase(resting_, &groups) > 0) groups.ascending()->forbidRestarts();
  return groups;
}

void GroupTable::release(LocalGroups& groups) {
  std::unique_lock lock(mutex_);
  if (groups.ascending())
    resting_.push_back(&groups);
  else
    isPartitioned_ = true;
  runs.clear();
  if (!isPartitioned_) {
    for (const LocalGroups* each : resting_)
      runs.insert(runs.end(), each->ascending()->runs().begin(), each->ascending()->runs().end());
    if (joinRuns(runs, keys, initial.size(), neighbours)) return;
    isPartitioned_ = true;
  }
  // The lock stays, since a task that starts late may ask for these very groups.
  for (LocalGroups* each : std::exchange(resting_, {})) each->giveUpOrder();
}

bool GroupTable::needsMerge() const { return locals_.size() > 1 || (!locals_.empty() && locals_[0]->mayRepeatKeys()); }

void GroupTable::seal() {
  if (!starts.empty()) return;
  starts.push_back(0);
  if (!isPartitioned_) {
    for (const GroupRun& run : runs) starts.push_back(starts.back() + run.count);
    return;
  }
  runs.clear();
  for (size_t partition = 0; partition < kGroupPartitions; ++partition) {
    for (const auto& local : locals_) {
      for (LocalGroups::Chunk* chunk = local->lastChunk(partition); chunk; chunk = chunk->previous) {
        runs.push_back({chunk->rows(), chunk->count});
        starts.push_back(starts.back() + chunk->count);
      }
    }
    firstRuns[partition + 1] = runs.size();
  }
  for (const auto& local : locals_) local->dropDirectory();
}

}  // namespace morsel
