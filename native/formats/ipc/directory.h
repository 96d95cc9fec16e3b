#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "formats/ipc/slice.h"

namespace morsel::ipc {

/// A record batch, with the dictionaries that hold for it.
struct Batch {
  /// The first of the batch's rows that belongs to this unit or a later one. Morsels share out the rows of a batch as
  /// they do its bytes, but a compressed batch goes whole to the morsel of its first unit.
  uint64_t rowAt(uint64_t unit) const;

  Message message;
  std::shared_ptr<const Dictionaries> dictionaries;
  /// Its units, which include those of the dictionaries just before it.
  uint64_t begin, end;
  uint64_t rowsBefore;
};

/// What the tasks of one pass over a file share. It reads the messages in order, as far as tasks have asked, and keeps
/// those that they still need. Thread-safe.
class Directory {
 public:
  Directory(File& file, Execution& execution);

  Input& input() const { return *input_; }
  /// The batch that holds a unit: null past the last one, and nothing where the task must wait.
  std::optional<std::shared_ptr<const Batch>> batchAt(uint64_t unit);
  /// Says that so many units of a batch need no more input.
  void release(const Batch& batch, uint64_t units);

 private:
  /// A dictionary's entries. Deltas add to its end, so earlier batches can go on reading it meanwhile.
  struct Store {
    explicit Store(const BudgetPtr& budget) : arena(budget) {}

    Arena arena;
    std::byte* values = nullptr;
    uint8_t* valid = nullptr;
    size_t count = 0;
    size_t capacity = 0;
  };

  struct Entry {
    std::shared_ptr<const Batch> batch;
    uint64_t unitsLeft;
  };

  // Each gives false when it must wait.
  bool advance();
  bool readPrefix();
  bool readMetadata();
  bool readEnd(uint64_t offset);
  bool addDictionary(size_t place);

  void addBatch();
  void prefetch(std::span<const Column* const> columns);
  uint64_t position() const;
  uint64_t unitsAfterMessage() const;

  File& file_;
  Execution& execution_;
  const std::unique_ptr<Input> input_;

  std::mutex mutex_;
  /// By the unit at which each ends.
  std::map<uint64_t, Entry> batches_;
  std::shared_ptr<const Dictionaries> dictionaries_;
  std::vector<std::shared_ptr<Store>> stores_;
  uint64_t batchesEnd_ = 0;
  uint64_t rowCount_ = 0;
  bool hasEnded_ = false;
  std::exception_ptr failure_;

  // The message that is being read, and how far that has come.
  size_t number_ = 0;
  uint64_t unit_ = 0;
  uint64_t metadataOffset_ = 0;
  Buffer metadata_;
  std::optional<Message> message_;
  std::optional<Slice> entries_;
};

}  // namespace morsel::ipc
