#include "runtime/operators/row_buffer.h"

#include <algorithm>
#include <numeric>

#include "runtime/execution.h"

namespace morsel {
namespace {

uint64_t sizeOr(const Spec& spec, uint64_t otherwise) { return spec.isNull() ? otherwise : spec.size(); }

/** A source of the addresses of rows, from `offset` on and at most `count` of them. A second output numbers them. */
class ScanRows : public Routine {
 public:
  static Extent extent(State* state, const Spec& options) {
    const uint64_t rows = static_cast<RowBuffer*>(state)->count();
    return extentOfRows(std::min(rows - std::min(rows, sizeOr(options["offset"], 0)), sizeOr(options["count"], rows)));
  }

  explicit ScanRows(Call& call) : offset_(sizeOr(call.options()["offset"], 0)) {}

  Flow run(Call& call) override {
    const uint64_t first = cursor_.take(call);
    call.state<RowBuffer>().addresses(offset_ + first, call.count, call.output<std::byte*>(0));
    if (call.outputCount() > 1) std::iota(call.output<int64_t>(1), call.output<int64_t>(1) + call.count, first);
    return cursor_.flow(call);
  }

 private:
  uint64_t offset_;
  RowCursor cursor_;
};

const StateKind<RowBuffer> rowBuffer("rows");
const RoutineKind<AppendRows> appendRows("rows.append");
const RoutineKind<ScanRows> scanRows("rows.scan");

}  // namespace

RowBuffer::RowBuffer(const Spec& spec, const BudgetPtr& budget)
    : budget_(budget), width_(spec["width"].size()), runs_(budget), starts_(1, 0, budget) {}

void RowBuffer::add(const BudgetVector<Run>& runs, Arena arena) {
  const std::lock_guard lock(mutex_);
  runs_.insert(runs_.end(), runs.begin(), runs.end());
  arenas_.push_back(std::move(arena));
}

Arena RowBuffer::takeArena() {
  const std::lock_guard lock(mutex_);
  if (arenas_.empty()) return Arena(budget_);
  Arena arena = std::move(arenas_.back());
  arenas_.pop_back();
  return arena;
}

void RowBuffer::pipelineEnded() {
  const auto known = static_cast<ptrdiff_t>(starts_.size() - 1);
  std::ranges::stable_sort(runs_.begin() + known, runs_.end(), {}, &Run::sequence);
  for (auto run = runs_.begin() + known; run != runs_.end(); ++run) starts_.push_back(starts_.back() + run->count);
}

void RowBuffer::addresses(uint64_t first, size_t count, std::byte** output) const {
  size_t run = std::ranges::upper_bound(starts_, first) - starts_.begin() - 1;
  const size_t width = width_;
  for (uint64_t skipped = first - starts_[run]; count > 0; ++run, skipped = 0) {
    const size_t taken = std::min<uint64_t>(count, runs_[run].count - skipped);
    std::byte* rows = runs_[run].rows + skipped * width;
    for (size_t row = 0; row < taken; ++row) output[row] = rows + row * width;
    output += taken;
    count -= taken;
  }
}

AppendRows::AppendRows(Call& call)
    : buffer_(call.state<RowBuffer>()),
      enough_(sizeOr(call.options()["enough"], UINT64_MAX)),
      arena_(buffer_.takeArena()),
      runs_(call.budget()) {}

std::byte* AppendRows::reserve(Call& call) {
  std::byte* rows = arena_.allocate(call.count * buffer_.width());
  RowBuffer::Run* last = runs_.empty() ? nullptr : &runs_.back();
  if (last && last->sequence == call.task().sequence && last->rows + last->count * buffer_.width() == rows)
    last->count += call.count;
  else
    runs_.push_back({call.task().sequence, rows, call.count});
  call.setSlot(0, rows);
  return rows;
}

Flow AppendRows::run(Call& call) {
  reserve(call);
  if (enough_ == UINT64_MAX) return Flow::next;
  // Morsels are claimed in order, so those not yet claimed can only bring later rows.
  const uint64_t appended = buffer_.appended += call.count;
  if (appended >= enough_) call.execution().truncateInput(0);
  rowsInMorsel_ += call.count;
  if (rowsInMorsel_ >= enough_) call.task().morselSatisfied = true;
  return Flow::next;
}

void AppendRows::finish(Call&) { buffer_.add(runs_, std::move(arena_)); }

}  // namespace morsel
