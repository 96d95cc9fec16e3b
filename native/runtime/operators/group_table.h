#pragma once

#include <array>
#include <memory>
#include <mutex>

#include "memory/allocator.h"
#include "runtime/operators/ascending_groups.h"
#include "runtime/operators/keys.h"
#include "runtime/operators/recent_groups.h"
#include "runtime/routine.h"
#include "runtime/sketch.h"

namespace morsel {

constexpr size_t kGroupPartitions = 64;

/** Open addressing over rows that begin with their hash. An entry is an address, with 16 more bits of the hash on top.
 */
class GroupDirectory {
 public:
  /** Empties it. `capacity` is a power of two. */
  void reset(const BudgetPtr& budget, size_t capacity);

  size_t capacity() const { return mask_ + 1; }
  uint64_t* entries() const { return entries_.as<uint64_t>(); }
  size_t home(uint64_t hash) const { return hash >> shift_; }

  static uint64_t entryFor(uint64_t hash, std::byte* row) { return tagOf(hash) | reinterpret_cast<uint64_t>(row); }
  static uint64_t tagOf(uint64_t hash) { return (hash >> 16 | 1) << kAddressBits; }
  static bool hasTag(uint64_t entry, uint64_t hash) { return (entry ^ tagOf(hash)) >> kAddressBits == 0; }
  static std::byte* rowOf(uint64_t entry) { return reinterpret_cast<std::byte*>(entry << 16 >> 16); }

  /** The entry of the row that `matches`, or else the empty one where it belongs. */
  template <class Matches>
  uint64_t& find(uint64_t hash, Matches matches) const {
    for (size_t index = home(hash);; index = (index + 1) & mask_) {
      uint64_t& entry = entries()[index];
      if (entry == 0 || (hasTag(entry, hash) && matches(rowOf(entry)))) return entry;
    }
  }

 private:
  static constexpr int kAddressBits = 48;

  Buffer entries_;
  size_t mask_ = 0;
  int shift_ = 0;
};

/** One task's groups, partitioned by hash. It may hold a key more than once, which the merge resolves. */
class LocalGroups {
 public:
  struct Chunk {
    Chunk* previous;
    uint32_t count;
    uint32_t capacity;
    std::byte* rows() { return reinterpret_cast<std::byte*>(this + 1); }
  };

  LocalGroups(const KeyLayout& keys, std::string_view initial, bool exact, bool stableText, const BudgetPtr& budget);

  /** Gives the row of each key of the call's input, adding those that are new. */
  void lookUp(const Call& call, std::byte** rows);

  /** Its groups, if their keys have all come in order. They are then in no partition. */
  AscendingGroups* ascending() const { return ascending_.get(); }
  /** Moves such groups into the partitions, and hashes all later keys. */
  void giveUpOrder();

  Chunk* lastChunk(size_t partition) const { return chunks_[partition]; }
  bool mayRepeatKeys() const { return forgotten_ > 0; }
  void dropDirectory() { directory_ = {}; }

 private:
  void adopt(const std::byte* row);
  void lookUpByHash(const Call& call, std::byte** rows);
  void findCandidates(const uint64_t* hashes, uint32_t count, std::byte** rows, uint8_t* missing) const;
  size_t loadLimit() const;
  void makeRoom();
  void grow();
  std::byte* addRow(uint64_t hash);

  const KeyLayout& keys_;
  std::string_view initial_;
  bool exact_;
  bool stableText_;
  BudgetPtr budget_;
  Arena arena_;
  Arena text_;
  std::unique_ptr<AscendingGroups> ascending_;
  RecentGroups recent_;
  GroupDirectory directory_;
  std::array<Chunk*, kGroupPartitions> chunks_{};
  /** Rows in the directory, and rows that have been dropped from it. */
  size_t listed_ = 0;
  size_t forgotten_ = 0;
  Sketch sketch_;
};

/** A grouping by hash. A row is its hash (zero once it is merged into another), its key and its state. */
class GroupTable : public State {
 public:
  GroupTable(const Spec& spec, const BudgetPtr& budget);

  /** Groups that no other task of this pipeline has. */
  LocalGroups& acquire();
  /** Takes them back. If they show that the input was not in order, it hashes the groups of all that are back. */
  void release(LocalGroups& groups);
  void pipelineEnded() override { acquired_ = 0; }

  /** Lists the rows of all tasks by partition, once no more come. */
  void seal();
  /** Whether the groups lie in partitions. If not, they came in order, and only `neighbours` are left to merge. */
  bool isPartitioned() const { return isPartitioned_; }
  bool needsMerge() const;

  const KeyLayout keys;
  const std::string initial;
  BudgetVector<GroupRun> runs;
  BudgetVector<GroupPair> neighbours;
  /** The position of each run's first row, and last the count. */
  BudgetVector<uint64_t> starts;
  /** The first run of each partition, and last the count of runs. */
  std::array<size_t, kGroupPartitions + 1> firstRuns{};

 private:
  BudgetPtr budget_;
  /** Whether a task must find every key that it has seen. */
  bool exact_;
  /** Whether the text of keys outlives the query, and so needs no copy. */
  bool stableText_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<LocalGroups>> locals_;
  size_t acquired_ = 0;
  /** Those that no task is using, and that are still in order. */
  std::vector<LocalGroups*> resting_;
  bool isPartitioned_ = false;
};

}  // namespace morsel
