#pragma once

#include <deque>
#include <map>
#include <vector>

#include "formats/input.h"
#include "memory/buffer.h"

namespace morsel {

/// The stretches of a remote file that are planned, on their way or at hand. For one thread at a time.
class RemoteBlocks {
 public:
  RemoteBlocks(uint64_t size, BudgetPtr budget);

  void plan(std::span<const ByteRange> ranges);
  /// As `Input::read`. Whatever is missing is among the next requests.
  std::optional<size_t> read(uint64_t offset, std::span<char> target);
  void discardBefore(uint64_t offset);
  /// What is to be fetched now: all that reads wait for, and as much of the plan as fits the window.
  std::vector<ByteRange> takeRequests();
  /// Gives whether a read waits for these bytes.
  bool supply(uint64_t offset, std::span<const char> bytes);

 private:
  struct Block {
    uint64_t size = 0;
    /// Blocks are read in about this order.
    uint64_t order = 0;
    /// How many of its bytes are expected to be read yet. Those between merged ranges never are.
    uint64_t unread = 0;
    uint64_t lastUse = 0;
    /// Until its first read, it takes room in the window, but only while fewer bytes than this have been read.
    uint64_t expectedBy = 0;
    bool isAwaited = false;
    /// Empty until they have arrived.
    Buffer bytes;
  };
  using Blocks = std::map<uint64_t, Block>;

  /// Makes blocks for the parts of the range that have none.
  void cover(ByteRange range);
  void addBlock(ByteRange range);
  void request(Blocks::iterator planned);
  bool isAhead(const Block& block) const { return block.order > frontier_; }
  void evict(bool spentOnly, uint64_t allowance);

  const uint64_t size_;
  const BudgetPtr budget_;
  /// No two blocks overlap, in one of these or across both.
  Blocks planned_;
  Blocks requested_;
  /// The offsets of planned blocks, in order. Some may have been requested out of turn.
  std::deque<uint64_t> queue_;
  std::vector<ByteRange> requests_;
  uint64_t blockCount_ = 0;
  uint64_t bytesPlanned_ = 0;
  uint64_t bytesRead_ = 0;
  uint64_t clock_ = 0;
  /// The highest order that a read has come to.
  uint64_t frontier_ = 0;
};

}  // namespace morsel
