// The source 'parquet.scan' yields only counts of rows. Each column is a later call of 'parquet.column', which the
// scheduler puts where the column is first needed, after the filters that can do without it.

#include "formats/parquet/column_reader.h"
#include "formats/parquet/fault.h"
#include "formats/parquet/file.h"
#include "formats/parquet/text_codes.h"
#include "formats/parquet/vectors.h"
#include "runtime/execution.h"
#include "runtime/routine.h"

namespace morsel::parquet {
namespace {

/// Its slot points at itself, for the columns.
class Scan final : public Routine {
 public:
  static Extent extent(State* state, const Spec& /*options*/) { return static_cast<File*>(state)->extent(); }

  explicit Scan(Call& call)
      : file_(call.state<File>()),
        pass_(file_.join<Pass>([&] { return std::make_shared<Pass>(file_, call.execution(), call.options()); })),
        columns_(file_.fields.size()) {
    call.setSlot(0, this);
  }

  Flow run(Call& call) override {
    if (!std::exchange(isInMorsel_, true)) nextUnit_ = call.morsel().begin;
    call.count = 0;
    while (!takeVector()) {
      if (nextUnit_ >= call.morsel().end) return Flow::next;
      if (!enter(file_.pieceAt(nextUnit_))) return Flow::blocked;
      nextUnit_ += File::kPieceUnits;
    }
    call.count = vector_.end - vector_.begin;
    return left_.begin < left_.end || nextUnit_ < call.morsel().end ? Flow::more : Flow::next;
  }

  void endMorsel(Call& /*call*/) override {
    isInMorsel_ = false;
    left_ = {};
  }

  /// Input 0 has the position of each row in the source's vector. A column that can have no NULL has one output.
  Flow read(Call& call, size_t index, const TextCodes* codes) {
    const size_t width = widthOf(call.outputType(0));
    uint8_t* valid = call.outputCount() > 1 ? call.output<uint8_t>(1) : nullptr;
    if (!file_.fields[index]) {
      std::memset(call.output<char>(0), 0, call.count * width);
      if (valid) std::memset(valid, 0, call.count);
      return Flow::next;
    }
    Column& column = columns_[index];
    try {
      if (!load(column, *file_.fields[index], codes, call.budget())) return Flow::blocked;
      if (!valid && column.decoded.valid) failPromise("it has a NULL, though the footer counts none");
    } catch (const Failure& failure) {
      throw placedIn(failure, index);
    }
    const auto* positions = call.input<uint32_t>(0);
    const bool isWhole = call.count == vector_.end - vector_.begin && isSequence(positions, call.count);
    column.decoded.copy(width, isWhole ? nullptr : positions, call.count, call.output<char>(0), valid);
    return Flow::next;
  }

 private:
  struct Column {
    std::unique_ptr<ColumnReader> reader;
    Decoded decoded;
    /// Which plan the reader has open, and which vector it has begun and loaded.
    uint64_t opened = 0;
    uint64_t begun = 0;
    uint64_t loaded = 0;
  };

  bool enter(const Piece& piece) {
    const bool goesOn = plan_ && plan_->group() == piece.group && piece.rows.begin >= vector_.end;
    if (!goesOn) {
      if (!pass_->mayPass(piece.group)) return true;
      std::shared_ptr<const GroupPlan> plan = pass_->plan(piece.group);
      if (!plan) return false;
      plan_ = std::move(plan);
      ++plansOpened_;
      nextRange_ = 0;
      vector_ = {};
    }
    left_ = piece.rows;
    return true;
  }

  bool takeVector() {
    for (; left_.begin < left_.end && nextRange_ < plan_->rows().size(); ++nextRange_) {
      const RowRange range = plan_->rows()[nextRange_];
      if (range.end <= left_.begin) continue;
      if (range.begin >= left_.end) break;
      vector_.begin = std::max(range.begin, left_.begin);
      vector_.end = left_.begin = std::min({range.end, left_.end, vector_.begin + kVectorSize});
      ++vectorsTaken_;
      return true;
    }
    left_ = {};
    return false;
  }

  bool load(Column& column, const Field& field, const TextCodes* codes, const BudgetPtr& budget) {
    if (column.loaded == vectorsTaken_) return true;
    if (!column.reader) column.reader = ColumnReader::of(field, codes, pass_->input(), file_.footer->dataEnd, budget);
    if (std::exchange(column.opened, plansOpened_) != plansOpened_)
      column.reader->open([&](const Leaf& leaf) { return plan_->chunkPlan(leaf.index); });
    if (std::exchange(column.begun, vectorsTaken_) != vectorsTaken_)
      column.reader->begin(vector_.begin, vector_.end - vector_.begin);
    if (!column.reader->load(column.decoded)) return false;
    column.loaded = vectorsTaken_;
    return true;
  }

  Failure placedIn(const Failure& failure, size_t index) const {
    const std::string& name = file_.fields[index]->name;
    const std::string group = std::to_string(plan_->group());
    const std::string offset = std::to_string(columns_[index].reader ? columns_[index].reader->pageOffset() : 0);
    return placed(failure, file_.origin.path(),
                  "column \"" + name + "\", row group " + group + ", page at byte " + offset,
                  {{"column", name}, {"rowGroup", group}, {"offset", offset}});
  }

  File& file_;
  const std::shared_ptr<Pass> pass_;
  std::shared_ptr<const GroupPlan> plan_;
  std::vector<Column> columns_;

  bool isInMorsel_ = false;
  uint64_t nextUnit_ = 0;
  /// Of the piece.
  RowRange left_{};
  size_t nextRange_ = 0;
  RowRange vector_{};
  uint64_t plansOpened_ = 0;
  uint64_t vectorsTaken_ = 0;
};
const RoutineKind<Scan> scan("parquet.scan");

/// Its state, if it has one, is the codes to read text as.
class ColumnRead final : public Routine {
 public:
  explicit ColumnRead(Call& call)
      : slot_(call.options()["slot"].size()),
        index_(call.options()["column"].size()),
        codes_(call.options()["isCoded"].flag() ? &call.state<TextCodes>() : nullptr) {}

  Flow run(Call& call) override { return static_cast<Scan*>(call.task().slots[slot_])->read(call, index_, codes_); }

 private:
  size_t slot_;
  size_t index_;
  const TextCodes* codes_;
};
const RoutineKind<ColumnRead> columnRead("parquet.column");

}  // namespace
}  // namespace morsel::parquet
