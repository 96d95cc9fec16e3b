#include "storage/dictionary.h"

#include <array>
#include <bit>
#include <numeric>

#include "runtime/hash.h"

namespace morsel::storage {
namespace {

constexpr uint32_t kCodeMask = EntryTable::kLargestCapacity - 1;
/// So many cache misses are started together.
constexpr uint32_t kBatch = 64;
constexpr uint32_t kFirstCapacity = 8;
constexpr size_t kFirstHeapChunk = 256;
constexpr size_t kLargestHeapChunk = size_t{256} << 10;

/// An entry that is pushed out of its slot misses the fast path, so an index is as sparse as the CPU's caches allow.
size_t slotsFor(size_t capacity) {
  if (capacity <= 1024) return capacity * 32;
  return capacity * (capacity <= 65536 ? 8 : 2);
}

/// Never zero.
uint32_t tagOf(uint64_t hash) { return (static_cast<uint32_t>(hash) | 1U << 31) & ~kCodeMask; }

uint64_t hashInline(const Text& text) { return hashWord(text.tail, text.head * kHashMultiplier); }

uint64_t hashEntry(const Text& text) {
  return text.isInline() ? hashInline(text) : hashLongBytes(text.data(), text.size(), 0);
}

}  // namespace

EntryTable::EntryTable(const BudgetPtr& budget, uint32_t capacity)
    : entries_(budget, capacity * sizeof(Text)),
      slots_(budget, slotsFor(capacity) * sizeof(uint32_t), Fill::zero),
      shift_(64 - std::countr_zero(slotsFor(capacity))) {}

uint32_t EntryTable::findAll(const Text* texts, uint32_t count, int32_t* codes, uint16_t* missing) const {
  // Most texts are short and lie in their own slot. Settling those without a branch lets their cache misses overlap.
  const Text* entries = this->entries();
  const uint32_t* slots = slots_.as<uint32_t>();
  const int shift = shift_;
  uint32_t unsettled = 0;
  for (uint32_t row = 0; row < count; ++row) {
    const auto text = loadUnaligned<Text>(texts + row);
    const uint64_t slot = (hashInline(text) >> shift) & -uint64_t{text.isInline()};
    const uint32_t code = __atomic_load_n(slots + slot, __ATOMIC_ACQUIRE) & kCodeMask;
    codes[row] = static_cast<int32_t>(code);
    missing[unsettled] = static_cast<uint16_t>(row);
    unsettled += ((entries[code].head ^ text.head) | (entries[code].tail ^ text.tail)) != 0 ? 1 : 0;
  }
  // The others go through slot, entry and bytes a batch at a time, each step fetching for the next.
  uint32_t missingCount = 0;
  for (uint32_t first = 0; first < unsettled; first += kBatch) {
    const uint32_t size = std::min(kBatch, unsettled - first);
    std::array<uint64_t, kBatch> hashes;
    std::array<uint32_t, kBatch> likely;
    for (uint32_t index = 0; index < size; ++index) {
      hashes[index] = hashEntry(texts[missing[first + index]]);
      __builtin_prefetch(slots + (hashes[index] >> shift));
    }
    for (uint32_t index = 0; index < size; ++index) {
      const uint32_t code = slotAt(hashes[index] >> shift) ^ tagOf(hashes[index]);
      likely[index] = code & -uint32_t{code <= kCodeMask};
      __builtin_prefetch(entries + likely[index]);
    }
    for (uint32_t index = 0; index < size; ++index) {
      const std::string_view bytes = entries[likely[index]].view();
      __builtin_prefetch(bytes.data());
      __builtin_prefetch(bytes.data() + bytes.size());
    }
    for (uint32_t index = 0; index < size; ++index) {
      const uint16_t row = missing[first + index];
      codes[row] = find(texts[row], hashes[index]);
      if (codes[row] == kMissing) missing[missingCount++] = row;
    }
  }
  return missingCount;
}

int32_t EntryTable::find(const Text& text) const { return find(text, hashEntry(text)); }

int32_t EntryTable::find(const Text& text, uint64_t hash) const {
  for (size_t index = hash >> shift_;; index = after(index)) {
    const uint32_t slot = slotAt(index);
    if (slot == 0) return kMissing;
    const uint32_t code = slot ^ tagOf(hash);
    if (code <= kCodeMask && entries()[code] == text) return static_cast<int32_t>(code);
  }
}

int32_t EntryTable::add(const Text& text) { return add(text, hashEntry(text)); }

void EntryTable::addAll(const Text* texts, uint32_t count) {
  for (uint32_t first = 0; first < count; first += kBatch) {
    const uint32_t size = std::min(kBatch, count - first);
    std::array<uint64_t, kBatch> hashes;
    for (uint32_t index = 0; index < size; ++index) {
      hashes[index] = hashEntry(texts[first + index]);
      __builtin_prefetch(slots_.as<uint32_t>() + (hashes[index] >> shift_), 1);
    }
    for (uint32_t index = 0; index < size; ++index) add(texts[first + index], hashes[index]);
  }
}

int32_t EntryTable::add(const Text& text, uint64_t hash) {
  size_t index = hash >> shift_;
  while (slotAt(index) != 0) index = after(index);
  entries_.as<Text>()[size_] = text;
  __atomic_store_n(slots_.as<uint32_t>() + index, tagOf(hash) | size_, __ATOMIC_RELEASE);
  return static_cast<int32_t>(size_++);
}

void EntryTable::truncate(uint32_t size) noexcept {
  // No entry's search passes through the slot of a later one, so those slots can simply be cleared.
  for (; size_ > size; --size_) {
    const uint64_t hash = hashEntry(entries()[size_ - 1]);
    size_t index = hash >> shift_;
    while (slotAt(index) != (tagOf(hash) | (size_ - 1))) index = after(index);
    slots_.as<uint32_t>()[index] = 0;
  }
}

Dictionary::Lease::Lease(std::shared_ptr<Dictionary> dictionary) : dictionary_(std::move(dictionary)) {
  const std::lock_guard lock(dictionary_->mutex_);
  ++dictionary_->leases_;
}

Dictionary::Lease::~Lease() {
  const std::lock_guard lock(dictionary_->mutex_);
  if (--dictionary_->leases_ == 0) dictionary_->rollBack();
}

bool Dictionary::Lease::encode(const Text* texts, uint32_t count, int32_t* codes, uint32_t limit,
                               Snapshot& known) const {
  std::array<uint16_t, kVectorSize> missing;
  uint32_t missingCount = count;
  if (known.size > 0) {
    missingCount = known.table->findAll(texts, count, codes, missing.data());
  } else {
    std::iota(missing.begin(), missing.begin() + count, 0);
  }
  if (missingCount == 0) return true;

  Dictionary& dictionary = *dictionary_;
  const std::lock_guard lock(dictionary.mutex_);
  if (dictionary.retired_) return false;
  for (uint32_t index = 0; index < missingCount; ++index) {
    const uint16_t row = missing[index];
    const EntryTable* table = dictionary.table_.get();
    const uint64_t hash = hashEntry(texts[row]);
    codes[row] = table ? table->find(texts[row], hash) : EntryTable::kMissing;
    if (codes[row] != EntryTable::kMissing) continue;
    if (table && table->size() >= std::min(limit, EntryTable::kLargestCapacity)) return false;
    codes[row] = dictionary.add(texts[row], hash);
  }
  known = dictionary.current();
  return true;
}

void Dictionary::Lease::commit(bool retired) const {
  Dictionary& dictionary = *dictionary_;
  const std::lock_guard lock(dictionary.mutex_);
  dictionary.committed_ = {dictionary.current(), dictionary.heap_.size(), dictionary.heapUsed_};
  dictionary.retired_ |= retired;
}

Dictionary::Snapshot Dictionary::snapshot() const {
  const std::lock_guard lock(mutex_);
  return current();
}

int32_t Dictionary::add(const Text& text, uint64_t hash) {
  if (!table_ || table_->size() == table_->capacity()) {
    auto larger = std::make_shared<EntryTable>(budget_, table_ ? table_->capacity() * 2 : kFirstCapacity);
    if (table_) larger->addAll(table_->entries(), table_->size());
    table_ = std::move(larger);
  }
  return table_->add(text.isInline() ? text : copyToHeap(text), hash);
}

Text Dictionary::copyToHeap(const Text& text) {
  if (heap_.empty() || heap_.back().size() - heapUsed_ < text.size()) {
    const size_t usual = heap_.empty() ? kFirstHeapChunk : std::min(heap_.back().size() * 2, kLargestHeapChunk);
    heap_.emplace_back(budget_, std::max<size_t>(usual, text.size()));
    heapUsed_ = 0;
  }
  void* copy = std::memcpy(heap_.back().data() + heapUsed_, text.data(), text.size());
  heapUsed_ += text.size();
  heapBytes_ += text.size();
  return {text.head, reinterpret_cast<uint64_t>(copy)};
}

void Dictionary::rollBack() noexcept {
  table_ = std::const_pointer_cast<EntryTable>(committed_.entries.table);
  if (table_) table_->truncate(committed_.entries.size);
  if (table_ && retired_) table_->dropIndex();
  heap_.resize(committed_.heapChunks);
  heapUsed_ = committed_.heapUsed;
  heapBytes_ = committed_.entries.bytes;
}

}  // namespace morsel::storage
