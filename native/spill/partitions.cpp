// How rows get into partitions. batches.cpp hands them out.

#include "spill/partitions.h"

#include <algorithm>

#include "runtime/execution.h"
#include "runtime/pipeline_run.h"

namespace morsel {
namespace {

constexpr size_t kSmallestBlockBytes = size_t{16} << 10;
/** A block should stay in the cache, unless that makes its chunks too small to read well. */
constexpr size_t kCachedBlockBytes = size_t{2} << 20;
constexpr size_t kBlockBytesForPartition = size_t{24} << 10;
/** A writer holds its block twice, so together the writers take a quarter of the free memory. */
constexpr size_t kFreeForBlocks = 8;

const StateKind<Partitions> partitions("partitions");

}  // namespace

void Partition::add(size_t side, SpillChunk chunk) {
  if (side == 0) {
    rows += chunk.rows;
    bytes += chunk.bytes;
  }
  sides[side].push_back(std::move(chunk));
}

void Partition::add(const Partition& other) {
  for (size_t side = 0; side < sides.size(); ++side)
    for (const SpillChunk& chunk : other.sides[side]) add(side, chunk);
}

Partitions::Partitions(const Spec& spec, const BudgetPtr& budget)
    : budget_(budget),
      groupParts_(spec["groupParts"].size()),
      hashBits_(static_cast<int>(spec["hashBits"].integer())),
      rowOverhead_(spec["rowOverhead"].size()),
      copies_(spec["copies"].size()),
      allowsPieces_(spec["pieces"].flag()),
      cutsTies_(spec["cutsTies"].flag()),
      marginBefore_(spec["marginBefore"].size()),
      marginAfter_(spec["marginAfter"].size()),
      enough_(spec["enough"].isNull() ? UINT64_MAX : spec["enough"].size()),
      forced_(spec["forced"].flag()),
      store_(spec["directory"].text(), forced_, budget),
      collected_{SpillChunks(budget), SpillChunks(budget)},
      pending_(size_t{1} << hashBits_, Partition(budget)),
      streamed_(budget),
      batch_(budget),
      listing_{SpillChunks(budget), BudgetVector<uint64_t>(budget)} {
  for (const Spec& side : spec["sides"].items()) formats_.emplace_back(side);
  rowOverhead_ += format(0).textColumns() * sizeof(Text);
  for (const Spec& descending : spec["descending"].items())
    key_.push_back({format(0).types().at(key_.size()), descending.flag()});
}

size_t Partitions::blockBytesAtMost(size_t tasks) const { return budget_->available() / kFreeForBlocks / tasks; }

std::unique_ptr<SpillWriter> Partitions::newWriter(size_t side, Call& call) {
  const size_t share = blockBytesAtMost(call.execution().run().lanes().size());
  const std::lock_guard lock(mutex_);
  const size_t count = oversized_ ? splitters().rangeCount() : pending_.size();
  const size_t wanted = std::max(kCachedBlockBytes, count * kBlockBytesForPartition);
  const SpillWriter::Options options{.partitionCount = count,
                                     .blockBytes = std::clamp(share, kSmallestBlockBytes, wanted),
                                     .tinyChunks = forced_,
                                     .task = writers_++};
  return std::make_unique<SpillWriter>(format(side), store_, call.task(), options);
}

void Partitions::collect(size_t side, SpillWriter& writer) {
  writer.flush();
  const std::lock_guard lock(mutex_);
  SpillChunks& all = collected_[side];
  if (all.empty())
    all.swap(writer.chunks());
  else
    all.insert(all.end(), writer.chunks().begin(), writer.chunks().end());
}

void Partitions::pipelineEnded() {
  Queue& targets = oversized_ ? oversized_->ranges : pending_;
  for (size_t side = 0; side < collected_.size(); ++side) {
    SpillChunks chunks = std::exchange(collected_[side], SpillChunks(budget_));
    std::ranges::stable_sort(chunks, {}, &SpillChunk::sequence);
    for (SpillChunk& chunk : chunks) {
      while (targets.size() <= chunk.partition) targets.emplace_back(budget_);
      targets[chunk.partition].add(side, std::move(chunk));
    }
  }
  listing_.chunks.clear();
}

const Partitions::Listing& Partitions::list(Rows wanted, size_t side) {
  SpillChunks& chunks = listing_.chunks;
  chunks.clear();
  const auto add = [&](const Partition& partition) {
    chunks.insert(chunks.end(), partition.sides[side].begin(), partition.sides[side].end());
  };
  if (wanted == Rows::batch) add(batch_);
  if (wanted == Rows::remaining) std::ranges::for_each(pending_, add);
  if ((wanted == Rows::group && status_.isFirstPiece) || (wanted == Rows::tie && status_.isFirstOfTie)) {
    // The rows of the batch's margin are among the pieces to come.
    add(batch_);
    uint64_t rows = batch_.rows;
    for (; rows > static_cast<uint64_t>(status_.ownTo); chunks.pop_back()) rows -= chunks.back().rows;
    for (const Partition& piece : pieces_) {
      if (wanted == Rows::tie && (piece.tieRows == 0 || piece.startsTie)) break;
      add(piece);
    }
  }
  listing_.starts.assign(1, 0);
  for (const SpillChunk& chunk : chunks) listing_.starts.push_back(listing_.starts.back() + chunk.rows);
  return listing_;
}

}  // namespace morsel
