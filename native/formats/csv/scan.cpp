// The source 'csv.scan'. Its units are bytes, and it has two outputs for each column: the values and their validity.

#include <algorithm>
#include <optional>

#include "formats/csv/column_reader.h"
#include "formats/csv/faults.h"
#include "formats/excerpt.h"
#include "runtime/execution.h"
#include "runtime/routine.h"

namespace morsel::csv {
namespace {

class Scan final : public Routine {
 public:
  static Extent extent(State* state, const Spec& /*options*/) { return static_cast<File*>(state)->extent(); }

  explicit Scan(Call& call)
      : file_(call.state<File>()),
        pass_(file_.joinPass<Pass>(call.execution())),
        chunk_(file_, *pass_, call.execution()),
        splitter_(file_, call.budget()),
        scratch_(call.budget(), sizeof(uint32_t) * 2 * kVectorSize) {
    size_t output = 0;
    for (const Spec& reading : file_.readings.items()) {
      if (reading.isNull()) {
        absentOutputs_.insert(absentOutputs_.end(), {output, output + 1});
      } else {
        readers_.emplace_back(file_, reading, output);
      }
      output += 2;
    }
  }

  Flow run(Call& call) override {
    if (phase_ == Phase::betweenMorsels) {
      chunk_.begin(call.morsel());
      phase_ = Phase::loading;
    }
    if (phase_ == Phase::loading) {
      if (!chunk_.load()) return Flow::blocked;
      splitter_.begin(chunk_);
      position_ = chunk_.from();
      phase_ = Phase::reading;
    }
    call.count = 0;
    while (call.count == 0 && position_ < chunk_.to() && !failure_) readBatch(call);
    if (call.count == 0 && failure_) return failInTurn(call);
    for (const size_t output : absentOutputs_) {
      std::memset(call.output<std::byte>(output), 0, call.count * widthOf(call.outputType(output)));
    }
    return position_ < chunk_.to() ? Flow::more : Flow::next;
  }

  void endMorsel(Call& call) override {
    phase_ = Phase::betweenMorsels;
    failure_.reset();
    pass_->ended.pass(call.morsel());
    if (pass_->isFailing) call.execution().wake();
  }

 private:
  enum class Phase : uint8_t { betweenMorsels, loading, reading };

  /// Yields the rows up to the first that is at fault, so the error is the file's first wherever the morsels are cut.
  void readBatch(Call& call) {
    Batch batch = splitter_.split(position_, batchRows_);
    batchRows_ = std::min(2 * batchRows_, kVectorSize);
    if (batch.end == position_) return handleBrokenRow();
    position_ = batch.end;

    const ColumnReader* misfit = nullptr;
    for (const ColumnReader& reader : readers_) {
      const uint32_t fitting = reader.read(call, batch, scratch_.as<uint32_t>());
      if (fitting < batch.rowCount) misfit = &reader;
      batch.rowCount = fitting;
    }
    call.count = batch.rowCount;
    if (batch.hasMissingFields) notePadding(batch);
    if (misfit) handleMisfit(*misfit, batch);
  }

  /// An empty row that is kept has no fields at all, and is not a broken one.
  void notePadding(const Batch& batch) {
    for (uint32_t row = 0; row < batch.rowCount; ++row) {
      const uint32_t* const bounds = batch.bounds + row * batch.stride;
      const size_t fieldCount = std::adjacent_find(bounds, bounds + batch.stride) - bounds;
      if (fieldCount == 0 || fieldCount == batch.stride) continue;
      file_.repairs->padded.add(chunk_.lineAt(batch.rowStart(row)), widthProblem(fieldCount, file_.dialect));
    }
  }

  void handleBrokenRow() {
    BrokenRow row = diagnoseRow(file_, chunk_, position_);
    if (file_.dialect.skipsBrokenRows && !row.reasonToSkip.empty()) return skip(row.end, row.reasonToSkip);
    failure_ = std::move(row.failure);
  }

  /// The misfit is the row just past the batch.
  void handleMisfit(const ColumnReader& reader, const Batch& batch) {
    const uint32_t row = batch.rowCount;
    const ValueParser& parser = reader.parser();
    const std::string& name = file_.columnNames[reader.index()];
    position_ = batch.rowStart(row);
    // A wrong guess is the engine's fault and not the row's, so it is never a reason to skip one.
    if (file_.dialect.skipsBrokenRows && !parser.isGuessed()) {
      const std::string value = excerpt(reader.valueAt(batch, row));
      return skip(batch.rowEnd(row, file_.dialect),
                  "'" + value + "' in column \"" + name + "\" cannot be read as " + parser.typeName());
    }
    const std::string problem = parser.isGuessed()
                                    ? "{} does not fit " + parser.typeName() + ", the type that a sample suggested. " +
                                          "Name the type, as in types => {'" + name + "': 'VARCHAR'}"
                                    : "{} cannot be read as " + parser.typeName() + " unchanged. " +
                                          "Give the column another type, or list the value in nullstr if it means NULL";
    const uint64_t line = chunk_.lineAt(batch.column(reader.index()).begin(row));
    failure_ = fieldFailure(ErrorCode::conversion, file_, line, reader.index(), reader.valueAt(batch, row), problem);
    failure_->detail.insert({"type", parser.typeName()});
  }

  /// The rest of a batch is indexed again after a skip, so batches stay short while skips are frequent.
  void skip(uint32_t end, const std::string& reason) {
    file_.repairs->skipped.add(chunk_.lineAt(position_), reason);
    position_ = end;
    batchRows_ = 1;
  }

  /// An earlier morsel may hold an earlier fault. None of them waits for this one, so they all end or fail.
  Flow failInTurn(Call& call) {
    file_.endAt(call.execution(), call.morsel().end);
    pass_->isFailing = true;
    if (pass_->ended.offset() < call.morsel().begin) return Flow::blocked;
    throw Failure(*failure_);
  }

  File& file_;
  std::shared_ptr<Pass> pass_;
  Chunk chunk_;
  Splitter splitter_;
  Buffer scratch_;
  std::vector<ColumnReader> readers_;
  std::vector<size_t> absentOutputs_;

  Phase phase_ = Phase::betweenMorsels;
  uint32_t position_ = 0;
  uint32_t batchRows_ = kVectorSize;
  std::optional<Failure> failure_;
};

const RoutineKind<Scan> kind("csv.scan");

}  // namespace
}  // namespace morsel::csv
