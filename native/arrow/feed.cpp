#include "arrow/feed.h"

#include "runtime/execution.h"
#include "runtime/pipeline_run.h"
#include "runtime/routine.h"

namespace morsel {
namespace {

constexpr uint64_t kPieceRows = uint64_t{16} * kVectorSize;
/** JavaScript is asked for more while fewer than this wait, so that it works alongside the tasks. */
constexpr size_t kPiecesAhead = 2;

}  // namespace

Supply::Supply(Execution& execution, std::function<void(Event)> tell)
    : execution_(execution.weak_from_this()), tell_(std::move(tell)) {}

void Supply::add(const std::shared_ptr<const ArrowTable>& table) {
  {
    const std::lock_guard lock(mutex_);
    if (phase_ != Phase::asked) return;
    for (uint64_t row = 0; row < table->rowCount();) {
      const ArrowTable::Batch& batch = table->batchAt(row);
      const uint64_t end = std::min(row + kPieceRows, batch.firstRow + batch.array->length);
      waiting_[supplied_++] = {table, std::exchange(row, end), end};
    }
    phase_ = Phase::idle;
    askIfShort();
  }
  wake();
}

void Supply::end(bool hasFailed) {
  {
    const std::lock_guard lock(mutex_);
    phase_ = hasFailed ? Phase::failed : Phase::ended;
  }
  wake();
}

std::optional<Supply::Piece> Supply::take(uint64_t number, Execution& execution) {
  const std::lock_guard lock(mutex_);
  if (auto found = waiting_.extract(number)) {
    ++inUse_;
    askIfShort();
    return std::move(found.mapped());
  }
  if (phase_ == Phase::ended) execution.truncateInput(supplied_);
  // A LIMIT that has its rows bounds the input too, and has them from pieces before this one.
  if (execution.run().queue().remaining() != Extent::kUnbounded) return Piece{};
  if (phase_ == Phase::failed && inUse_ == 0 && waiting_.empty()) tell_(Event::drained);
  return std::nullopt;
}

void Supply::putDown() {
  const std::lock_guard lock(mutex_);
  --inUse_;
}

void Supply::close() {
  const std::lock_guard lock(mutex_);
  phase_ = Phase::ended;
  waiting_.clear();
  tell_(Event::closed);
}

void Supply::askIfShort() {
  if (phase_ != Phase::idle || waiting_.size() >= kPiecesAhead) return;
  phase_ = Phase::asked;
  tell_(Event::wanted);
}

void Supply::wake() const {
  if (const auto execution = execution_.lock()) execution->wake();
}

std::shared_ptr<Supply> Feed::join(Execution& execution) {
  const std::lock_guard lock(mutex_);
  if (auto current = current_.lock()) return current;
  const uint64_t pass = passCount_++;
  const auto supply = std::make_shared<Supply>(
      execution, [listener = listener_, pass](Supply::Event event) { listener(event, pass, nullptr); });
  listener_(Supply::Event::opened, pass, supply);
  // JavaScript holds the supply too, so the tasks' share has a count of its own.
  std::shared_ptr<Supply> share(supply.get(), [supply](Supply*) { supply->close(); });
  current_ = share;
  return share;
}

namespace {

/** Its units are pieces, and it has two outputs for each column: the values and their validity. */
class FeedScan final : public Routine {
 public:
  static Extent extent(State*, const Spec&) { return {.units = Extent::kUnbounded, .maximum = 1, .ordered = true}; }

  explicit FeedScan(Call& call) : supply_(call.state<Feed>().join(call.execution())) {}

  Flow run(Call& call) override {
    if (!call.resumed) {
      // Only now is it certain that the last piece did not satisfy a LIMIT.
      if (std::exchange(piece_, {}).table) supply_->putDown();
      const std::optional<Supply::Piece> piece = supply_->take(call.morsel().begin, call.execution());
      if (!piece) return Flow::blocked;
      piece_ = *piece;
    }
    call.count = static_cast<uint32_t>(std::min<uint64_t>(piece_.end - piece_.begin, kVectorSize));
    if (call.count == 0) return Flow::next;
    const ArrowTable::Batch& batch = piece_.table->batchAt(piece_.begin);
    for (size_t column = 0; column < call.outputCount() / 2; ++column) read(call, batch, column);
    piece_.begin += call.count;
    return piece_.begin < piece_.end ? Flow::more : Flow::next;
  }

  /** Other tasks may wait for pieces that are no longer needed. */
  void finish(Call& call) override { call.execution().wake(); }

 private:
  void read(Call& call, const ArrowTable::Batch& batch, size_t column) const {
    auto* const values = call.output<std::byte>(2 * column);
    auto* const valid = call.output<uint8_t>(2 * column + 1);
    const Type type = call.outputType(2 * column);
    if (batch.columns.at(column)->type() == type) {
      return piece_.table->read(batch, column, piece_.begin - batch.firstRow, call, values, valid);
    }
    // An array of the type Null stands in for any other.
    std::memset(values, 0, call.count * widthOf(type));
    std::memset(valid, 0, call.count);
  }

  std::shared_ptr<Supply> supply_;
  Supply::Piece piece_;
};

const RoutineKind<FeedScan> kFeedScan("feed.scan");

}  // namespace
}  // namespace morsel
