// How partitions are handed out in batches that fit in memory.

#include <algorithm>
#include <functional>
#include <numeric>

#include "spill/partitions.h"

namespace morsel {
namespace {

/** Operators are faster on batches that stay near the cache, so partitions are put together only up to this. */
constexpr uint64_t kPreferredBatchBytes = uint64_t{24} << 20;
/** What a task needs however few its rows are: vectors, a directory, and the unused ends of arenas. */
constexpr uint64_t kBytesForTask = uint64_t{4} << 20;
/** Other operators may need as much as one that holds all of its rows. */
constexpr uint64_t kFreeForWhole = 3;
/** A batch with margins has room for a piece on either side of its own. */
constexpr uint64_t kPiecesInBatchWithMargins = 4;
constexpr uint64_t kSmallestChunkBytes = uint64_t{24} << 10;
constexpr uint64_t kFewestSplitters = 7;
/** When spilling is forced, any input makes at least this many batches. */
constexpr uint64_t kForcedBatches = 3;

/** The states of this process that are handing out batches. They leave each other a share of what is free. */
std::atomic<uint64_t> statesAtWork = 0;

}  // namespace

Partitions::~Partitions() {
  if (!totalWeight_) return;
  --statesAtWork;
  budget_->dropClaim();
}

uint64_t Partitions::remainingWeight() const {
  return std::accumulate(pending_.begin(), pending_.end(), uint64_t{0},
                         [this](uint64_t sum, const Partition& partition) { return sum + weightOf(partition); });
}

uint64_t Partitions::capacity() const {
  const uint64_t free = budget_->available();
  const uint64_t share = (free - std::min(tasks_ * kBytesForTask, free / 4 * 3)) / (statesAtWork + 1);
  return forced_ ? std::min(share, totalWeight_.value_or(0) / kForcedBatches) : share;
}

void Partitions::takeAll() {
  for (Partition& partition : pending_) batch_.add(std::exchange(partition, Partition(budget_)));
  status_ = {.isWhole = 1, .isLastPiece = 1, .ownTo = static_cast<int64_t>(batch_.rows)};
  store_.startNewFiles();
}

void Partitions::takeAllIfSmall() {
  if (!forced_ && remainingWeight() <= budget_->available() / kFreeForWhole) takeAll();
}

bool Partitions::hasMore() const {
  return rowsTaken_ < enough_ && !(pieces_.empty() && std::ranges::all_of(pending_, &Partition::isEmpty));
}

void Partitions::advance(size_t tasks) {
  tasks_ = tasks;
  batch_ = Partition(budget_);
  filter = {};
  store_.startNewFiles();
  if (!totalWeight_) {
    totalWeight_ = remainingWeight();
    ++statesAtWork;
  }
  if (oversized_) endSplit();
  if (pieces_.empty()) takeGroups(capacity());
  if (!pieces_.empty()) takePiece(capacity());
  // Rows may have been delivered, so the query could not start again if others took this memory.
  budget_->claim(weightOf(batch_) + std::min<uint64_t>(tasks * kBytesForTask, budget_->available() / 4));
}

void Partitions::beginSplit(Queue& queue, size_t position, size_t parts, uint64_t wantedWeight) {
  // Ranges from a sample are uneven, so they aim at half of what would do.
  const uint64_t wanted = 2 * weightOf(queue[position]) / std::clamp<uint64_t>(wantedWeight, 1, kPreferredBatchBytes);
  // With little memory, another pass costs less than listing many tiny chunks would.
  const uint64_t most =
      std::clamp<uint64_t>(blockBytesAtMost(tasks_) / kSmallestChunkBytes, kFewestSplitters, Splitters::kMost);
  oversized_ = std::make_unique<Split>(queue, position, std::span(key_).first(parts),
                                       std::clamp<uint64_t>(wanted, 1, most), budget_);
}

void Partitions::endSplit() {
  const std::unique_ptr<Split> split = std::move(oversized_);
  Queue& ranges = split->ranges;
  for (size_t range = 0; range < ranges.size(); ++range)
    ranges[range].equalParts = range % 2 == 1 ? split->splitters.partCount() : split->partition->equalParts;
  std::erase_if(ranges, std::mem_fn(&Partition::isEmpty));
  split->queue.insert(split->queue.erase(split->partition), std::make_move_iterator(ranges.begin()),
                      std::make_move_iterator(ranges.end()));
}

void Partitions::takeGroups(uint64_t capacity) {
  flags_ = {};
  streamed_.clear();
  behind_.clear();
  while (!pending_.empty() && pending_.front().isEmpty()) pending_.pop_front();
  if (!pending_.empty() && weightOf(pending_.front()) > capacity) {
    if (pending_.front().equalParts < groupParts_) return beginSplit(pending_, 0, groupParts_, capacity);
    if (allowsPieces_) return beginPieces();
  }
  const uint64_t preferred = std::min(capacity, kPreferredBatchBytes);
  for (; !pending_.empty(); pending_.pop_front()) {
    if (!batch_.isEmpty() && weightOf(batch_) + weightOf(pending_.front()) > preferred) break;
    batch_.add(pending_.front());
  }
  status_ = {.isLastPiece = 1, .ownTo = static_cast<int64_t>(batch_.rows)};
  rowsTaken_ += batch_.rows;
}

void Partitions::beginPieces() {
  Partition& group = pieces_.emplace_back(std::move(pending_.front()));
  pending_.pop_front();
  streamed_ = std::exchange(group.sides[1], SpillChunks(budget_));
  uint64_t streamedRows = 0;
  for (const SpillChunk& chunk : streamed_) streamedRows += chunk.rows;
  if (streamedRows > 0) flags_ = Buffer(budget_, streamedRows, Fill::zero);
  status_ = {.isPiece = 1, .groupRows = static_cast<int64_t>(group.rows)};
}

bool Partitions::makeSmall(size_t position, uint64_t mostWeight) {
  if (weightOf(pieces_[position]) <= mostWeight || pieces_[position].tieRows > 0) return true;
  if (pieces_[position].equalParts < key_.size()) {
    beginSplit(pieces_, position, key_.size(), mostWeight);
    return false;
  }
  if (!cutsTies_) return true;
  // Rows that tie are in the order in which they came, so they can be cut anywhere.
  Queue cuts;
  for (const SpillChunk& chunk : pieces_[position].sides[0]) {
    if (cuts.empty() || weightOf(cuts.back()) + weightOf(chunk) > mostWeight) cuts.emplace_back(budget_);
    cuts.back().add(0, chunk);
  }
  for (Partition& cut : cuts) {
    cut.equalParts = key_.size();
    cut.tieRows = pieces_[position].rows;
  }
  cuts.front().startsTie = true;
  pieces_.insert(pieces_.erase(pieces_.begin() + static_cast<ptrdiff_t>(position)),
                 std::make_move_iterator(cuts.begin()), std::make_move_iterator(cuts.end()));
  return true;
}

void Partitions::takePiece(uint64_t capacity) {
  const bool hasMargins = marginBefore_ > 0 || marginAfter_ > 0;
  const uint64_t mostWeight =
      hasMargins ? std::min(capacity, kPreferredBatchBytes) / kPiecesInBatchWithMargins : capacity;
  // Each piece costs a pass over side 1, so those are as large as they can be.
  const uint64_t preferred = !streamed_.empty() ? capacity
                             : hasMargins       ? 2 * mostWeight
                                                : std::min(capacity, kPreferredBatchBytes);
  size_t own = 0;
  uint64_t ownRows = 0;
  for (uint64_t weight = 0; own < pieces_.size(); ++own) {
    if (own == 0 && !makeSmall(0, mostWeight)) return;
    weight += weightOf(pieces_[own]);
    if (own > 0 && (weight > preferred || pieces_[0].tieRows > 0)) break;
    ownRows += pieces_[own].rows;
  }
  size_t end = own;
  for (uint64_t rows = 0; rows < marginAfter_ && end < pieces_.size(); rows += pieces_[end++].rows)
    if (!makeSmall(end, mostWeight)) return;

  for (const Partition& piece : behind_) batch_.add(piece);
  const auto ownFrom = static_cast<int64_t>(batch_.rows);
  for (size_t piece = 0; piece < end; ++piece) batch_.add(pieces_[piece]);
  batch_.sides[1] = streamed_;
  status_.isFirstPiece = status_.ownTo == 0;
  status_.isLastPiece = own == pieces_.size();
  status_.rowsBefore = status_.rowsBeforeNext;
  status_.isTie = pieces_[0].tieRows > 0;
  status_.isFirstOfTie = pieces_[0].startsTie;
  status_.tieRows = static_cast<int64_t>(pieces_[0].tieRows);
  if (status_.isFirstOfTie) status_.rowsBeforeTie = status_.rowsBefore + ownFrom;
  status_.ownFrom = ownFrom;
  status_.ownTo = ownFrom + static_cast<int64_t>(ownRows);
  rowsTaken_ += ownRows;

  for (; own > 0; --own, pieces_.pop_front()) behind_.push_back(std::move(pieces_.front()));
  for (uint64_t kept = status_.ownTo; !behind_.empty() && kept - behind_.front().rows >= marginBefore_;
       behind_.pop_front()) {
    kept -= behind_.front().rows;
    status_.rowsBeforeNext += static_cast<int64_t>(behind_.front().rows);
  }
}

}  // namespace morsel
