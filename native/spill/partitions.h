#pragma once

#include <deque>
#include <optional>

#include "runtime/state.h"
#include "spill/chunk_writer.h"
#include "spill/splitters.h"

namespace morsel {

/** Rows whose keys lie in one range. Side 0 is what an operator holds in memory, and side 1 streams past that. */
struct Partition {
  explicit Partition(const BudgetPtr& budget) : sides{SpillChunks(budget), SpillChunks(budget)} {}

  void add(size_t side, SpillChunk chunk);
  /** Adds the chunks of both sides of another. */
  void add(const Partition& other);
  bool isEmpty() const { return sides[0].empty() && sides[1].empty(); }

  std::array<SpillChunks, 2> sides;
  /** Of side 0. */
  uint64_t rows = 0;
  uint64_t bytes = 0;
  /** How many leading parts of the key are known to be the same in all rows. */
  size_t equalParts = 0;
  /** For a cut from rows with one key: how many those are in all, and whether this is the first cut. */
  uint64_t tieRows = 0;
  bool startsTie = false;
};

/** What bytecode may know of the batch. Matches STATUS_FIELDS in src/generator/spill/partitions.ts. */
struct BatchStatus {
  /** Whether the batch has all rows. */
  int64_t isWhole;
  /** Whether it has only some rows of a group, and whether those are the first or the last of them. */
  int64_t isPiece, isFirstPiece, isLastPiece;
  /** The rows of that group: in all, before this batch, and before the next. */
  int64_t groupRows, rowsBefore, rowsBeforeNext;
  /** The batch's own rows, by their place in its order. The others are the margins, which belong to its neighbours. */
  int64_t ownFrom, ownTo;
  /** Whether its own rows are a cut from rows with one key, or the first cut; and the rows of that tie and before it.
   */
  int64_t isTie, isFirstOfTie, tieRows, rowsBeforeTie;
};

/**
 * Rows that may not fit in memory, handed out in batches that do, in the order of their keys. Rows that agree in the
 * first `groupParts` parts of the key are a group, and come in one batch unless `pieces` allows otherwise.
 * `PartitionSpec` in src/generator/spill/partitions.ts describes the spec.
 */
class Partitions : public State {
 public:
  /** SpillChunks to read, and the number of each one's first row. */
  struct Listing {
    SpillChunks chunks;
    BudgetVector<uint64_t> starts;
  };

  Partitions(const Spec& spec, const BudgetPtr& budget);
  ~Partitions() override;

  const BudgetPtr& budget() const { return budget_; }
  const SpillFormat& format(size_t side) const { return formats_.at(side); }
  /** Rows are first divided by the top bits of their first column, which is then a hash. */
  int hashBits() const { return hashBits_; }
  bool hasKey() const { return !key_.empty(); }
  /** For rows that go to the first partitions or, during a split, to the ranges of `splitters`. */
  std::unique_ptr<SpillWriter> newWriter(size_t side, Call& call);
  /** Takes over what a writer has stored. Safe on any thread. */
  void collect(size_t side, SpillWriter& writer);
  void pipelineEnded() override;

  /** Makes all rows the batch. */
  void takeAll();
  /** The same, if the operator can hold them while the rest of the query goes on. */
  void takeAllIfSmall();
  bool hasMore() const;
  /** Moves on to the next batch, or else names a partition that must be split first. */
  void advance(size_t tasks);

  /** The partition that is being split, if any. */
  const Partition* oversized() const { return oversized_ ? &*oversized_->partition : nullptr; }
  Splitters& splitters() { return oversized_->splitters; }
  size_t wantedSplitters() const { return oversized_->wanted; }

  const BatchStatus& status() const { return status_; }
  /** The chunks of the batch, of all rows that are still to come, or of the group or tie that the batch begins. */
  enum class Rows : uint8_t { batch, remaining, group, tie };
  const Listing& list(Rows rows, size_t side);
  const Listing& listing() const { return listing_; }
  /** In pieces, a byte for each row of side 1, which lasts from the first piece to the last. Otherwise null. */
  std::byte* flags() const { return flags_.data(); }

  /** How many of the first rows anyone will read, and how many have been appended where that matters. */
  uint64_t enough() const { return enough_; }
  std::atomic<uint64_t> appended = 0;
  /** A Bloom filter of side 0's hashes, which lasts until the first `advance`. */
  Buffer filter;

 private:
  using Queue = std::deque<Partition>;
  struct Split {
    Split(Queue& queue, size_t position, std::span<const SplitPart> parts, size_t wanted, const BudgetPtr& budget)
        : queue(queue),
          partition(queue.begin() + static_cast<ptrdiff_t>(position)),
          splitters(parts, budget),
          wanted(wanted) {}

    Queue& queue;
    Queue::iterator partition;
    Splitters splitters;
    size_t wanted;
    Queue ranges;
  };

  /** The memory that the operator needs for a partition or a chunk. */
  uint64_t weightOf(const auto& rows) const { return rows.bytes * copies_ + rows.rows * rowOverhead_; }
  uint64_t remainingWeight() const;
  /** The memory that an operator may take for one batch. */
  uint64_t capacity() const;
  size_t blockBytesAtMost(size_t tasks) const;
  void beginSplit(Queue& queue, size_t position, size_t parts, uint64_t wantedWeight);
  void endSplit();
  void takeGroups(uint64_t capacity);
  void beginPieces();
  /** Whether the piece at this position is small enough, or as small as it can be. If not, a split has begun. */
  bool makeSmall(size_t position, uint64_t mostWeight);
  void takePiece(uint64_t capacity);

  BudgetPtr budget_;
  std::vector<SpillFormat> formats_;
  std::vector<SplitPart> key_;
  size_t groupParts_;
  int hashBits_;
  size_t rowOverhead_;
  size_t copies_;
  bool allowsPieces_;
  bool cutsTies_;
  uint64_t marginBefore_;
  uint64_t marginAfter_;
  uint64_t enough_;
  bool forced_;

  SpillStore store_;
  std::mutex mutex_;
  size_t writers_ = 0;
  std::array<SpillChunks, 2> collected_;
  Queue pending_;
  /** Of a group that comes in pieces: those to come, those that the next needs as its margin, and side 1. */
  Queue pieces_;
  Queue behind_;
  SpillChunks streamed_;
  Buffer flags_;
  std::unique_ptr<Split> oversized_;
  Partition batch_;
  BatchStatus status_{};
  Listing listing_;
  uint64_t rowsTaken_ = 0;
  size_t tasks_ = 1;
  /** Set from the first `advance` on. */
  std::optional<uint64_t> totalWeight_;
};

}  // namespace morsel
