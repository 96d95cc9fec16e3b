#include "runtime/operators/sorted_rows.h"
#include "runtime/selection.h"

namespace morsel {
namespace {

/**
 * Feeds a sort of which only the first `enough` rows are wanted. It drops each row that cannot be among them, and gives
 * the others room, with their keys written. Rows that are beaten later give their room back.
 */
class AdmitTopRows : public Routine {
 public:
  explicit AdmitTopRows(Call& call)
      : buffer_(call.state<SortedRows>()),
        keys_(buffer_.keys()),
        enough_(call.options()["enough"].size()),
        stableText_(call.options()["stableText"].flag()),
        arena_(call.budget()),
        kept_(call.budget()),
        free_(call.budget()) {}

  Flow run(Call& call) override {
    if (kept_.size() >= enough_ * 2) prune(call);
    auto* positions = call.output<int32_t>(0);
    auto* rows = call.output<std::byte*>(1);
    const uint32_t candidates = selectCandidates(call, positions);
    call.count = 0;
    for (uint32_t index = 0; index < candidates; ++index) {
      std::byte* row = freeRow();
      keys_.write(row, call, positions[index], nullptr);
      if (last_ && keys_.compare(row, last_) >= 0) continue;
      if (!stableText_) keys_.write(row, call, positions[index], &arena_);
      storeUnaligned(row + buffer_.width(), call.task().sequence);
      free_.pop_back();
      kept_.push_back({0, row});
      positions[call.count] = positions[index];
      rows[call.count++] = row;
    }
    return Flow::next;
  }

  void finish(Call& call) override {
    if (kept_.size() > enough_) prune(call);
    BudgetVector<RowBuffer::Run> runs(call.budget());
    for (const SortEntry& entry : kept_)
      runs.push_back({loadUnaligned<uint64_t>(entry.row + buffer_.width()), entry.row, 1});
    buffer_.add(runs, std::move(arena_));
  }

 private:
  /** The rows that the first word of their key does not rule out. */
  uint32_t selectCandidates(const Call& call, int32_t* positions) const {
    const KeyLayout::Part& first = keys_.parts()[0];
    uint64_t scratch[2][kVectorSize];
    const uint64_t* words = first.isText ? scratch[0] : call.input<uint64_t>(0);
    for (uint32_t row = 0; first.isText && row < call.count; ++row)
      scratch[0][row] = sortWordOf(call.input<Text>(0)[row], 0, first.descending);
    uint32_t count = selectGuarded(call.guard(), call.count, positions);
    const auto keepUpTo = [&](uint64_t bound) {
      count = std::remove_if(positions, positions + count, [&](int32_t row) { return words[row] > bound; }) - positions;
    };
    if (last_) keepUpTo(firstSortWord(keys_, last_));
    if (count <= enough_ * 4) return count;
    // Where the input runs against the order, every row beats the bound, and only the vector's own best can set one.
    std::transform(positions, positions + count, scratch[1], [&](int32_t row) { return words[row]; });
    std::nth_element(scratch[1], scratch[1] + enough_ - 1, scratch[1] + count);
    keepUpTo(scratch[1][enough_ - 1]);
    return count;
  }

  /** Each row is followed by the sequence number of its morsel. */
  std::byte* freeRow() {
    if (free_.empty()) free_.push_back(arena_.allocate(buffer_.width() + sizeof(uint64_t), 8));
    return free_.back();
  }

  void prune(const Call& call) {
    for (SortEntry& entry : kept_) entry.word = firstSortWord(keys_, entry.row);
    sortEntries(kept_, keys_, call.budget());
    for (size_t index = enough_; index < kept_.size(); ++index) free_.push_back(kept_[index].row);
    kept_.resize(enough_);
    last_ = kept_.back().row;
  }

  SortedRows& buffer_;
  const KeyLayout& keys_;
  size_t enough_;
  bool stableText_;
  Arena arena_;
  BudgetVector<SortEntry> kept_;
  BudgetVector<std::byte*> free_;
  /** The last of the best `enough` rows, as of the latest pruning. */
  const std::byte* last_ = nullptr;
};

const RoutineKind<AdmitTopRows> admitTopRows("sorted_rows.admit");

}  // namespace
}  // namespace morsel
