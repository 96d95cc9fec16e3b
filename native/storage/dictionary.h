#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "memory/buffer.h"
#include "runtime/text.h"

namespace morsel::storage {

/// A fixed number of places for a dictionary's entries, with a hash index over them. One thread at a time adds to it,
/// while any number read it and search it without a lock.
class EntryTable {
 public:
  static constexpr int32_t kMissing = -1;
  static constexpr uint32_t kLargestCapacity = 1U << 20;

  EntryTable(const BudgetPtr& budget, uint32_t capacity);

  const Text* entries() const { return entries_.as<Text>(); }
  /// Finds the codes of a vector, in a table that is not empty. Lists the rows that have none, and gives their number.
  uint32_t findAll(const Text* texts, uint32_t count, int32_t* codes, uint16_t* missing) const;
  int32_t find(const Text& text) const;

  uint32_t size() const { return size_; }
  uint32_t capacity() const { return static_cast<uint32_t>(entries_.size() / sizeof(Text)); }
  /// The text must be new, and its bytes must last.
  int32_t add(const Text& text);
  void addAll(const Text* texts, uint32_t count);
  /// No search may be under way during these two.
  void truncate(uint32_t size) noexcept;
  void dropIndex() noexcept { slots_ = Buffer(); }

 private:
  friend class Dictionary;

  int32_t find(const Text& text, uint64_t hash) const;
  int32_t add(const Text& text, uint64_t hash);
  uint32_t slotAt(size_t index) const { return __atomic_load_n(slots_.as<uint32_t>() + index, __ATOMIC_ACQUIRE); }
  size_t after(size_t index) const { return (index + 1) & (UINT64_MAX >> shift_); }

  Buffer entries_;
  /// Zero, or a code under a few bits of its text's hash.
  Buffer slots_;
  int shift_;
  uint32_t size_ = 0;
};

/// The distinct texts of a column. A code never changes its meaning while a version of the table uses it. Thread-safe.
class Dictionary {
 public:
  /// The entries so far. They stay readable however the dictionary grows, for as long as it lives.
  struct Snapshot {
    std::shared_ptr<const EntryTable> table;
    uint32_t size = 0;
    /// Of the long texts.
    size_t bytes = 0;
  };

  /// The right to add entries. When the last lease ends, entries that no load has committed are taken out again.
  class Lease {
   public:
    explicit Lease(std::shared_ptr<Dictionary> dictionary);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    const std::shared_ptr<Dictionary>& dictionary() const { return dictionary_; }
    /// Gives each text a code, or returns false if that would take more than `limit` entries. Each caller keeps its own
    /// `known`, and takes the lock only for texts that are not in there.
    bool encode(const Text* texts, uint32_t count, int32_t* codes, uint32_t limit, Snapshot& known) const;
    /// A dictionary that is `retired` takes no more texts, and frees its index.
    void commit(bool retired) const;

   private:
    std::shared_ptr<Dictionary> dictionary_;
  };

  explicit Dictionary(BudgetPtr budget) : budget_(std::move(budget)) {}

  Snapshot snapshot() const;

 private:
  struct Mark {
    Snapshot entries;
    size_t heapChunks = 0;
    size_t heapUsed = 0;
  };

  Snapshot current() const { return {table_, table_ ? table_->size() : 0, heapBytes_}; }
  int32_t add(const Text& text, uint64_t hash);
  Text copyToHeap(const Text& text);
  void rollBack() noexcept;

  const BudgetPtr budget_;
  mutable std::mutex mutex_;
  std::shared_ptr<EntryTable> table_;
  std::vector<Buffer> heap_;
  size_t heapBytes_ = 0;
  /// Of the heap's last chunk.
  size_t heapUsed_ = 0;
  Mark committed_;
  int leases_ = 0;
  bool retired_ = false;
};

}  // namespace morsel::storage
