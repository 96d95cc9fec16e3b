// The source 'json.scan'. Its units are bytes, and it has two outputs for each column: the values and their validity.

#include "formats/json/chunk.h"
#include "formats/json/decoder.h"
#include "formats/json/file.h"
#include "formats/json/survey.h"
#include "runtime/execution.h"
#include "runtime/routine.h"

namespace morsel::json {
namespace {

/// Looks at the file again after a wrong guess, and several times further than the scan came, so that the passes over
/// a file are few however many keys come late.
class Review {
 public:
  Review(File& file, uint64_t reached, Execution& execution)
      : file_(file),
        end_(reached * kReach + file.leastReview),
        pass_{file.origin.openInOrder(execution, file.format)},
        chunk_(file.rules, file.firstByte, pass_, execution),
        survey_(file.rules, file.surveySettings, execution.budget()) {
    beginStep();
  }

  /// Answers `next` once it has seen enough.
  Flow step() {
    if (!chunk_.load()) return Flow::blocked;
    const bool isBroken = survey_.add(chunk_.stretch()).isBroken();
    if (isBroken || position_ >= std::min(end_, chunk_.inputEnd().value_or(end_))) return Flow::next;
    beginStep();
    return Flow::more;
  }

  std::string shape() const { return survey_.describe(); }

 private:
  static constexpr uint64_t kReach = 8;

  void beginStep() {
    chunk_.begin({position_, position_ + file_.largestMorsel});
    position_ += file_.largestMorsel;
  }

  const File& file_;
  uint64_t position_ = 0;
  uint64_t end_;
  Pass pass_;
  Chunk chunk_;
  Survey survey_;
};

class Scan final : public Routine {
 public:
  static Extent extent(State* state, const Spec& /*options*/) { return static_cast<File*>(state)->extent(); }

  explicit Scan(Call& call)
      : file_(call.state<File>()),
        pass_(file_.joinPass<Pass>(call.execution())),
        chunk_(file_.rules, file_.firstByte, *pass_, call.execution()),
        decoder_(file_.rules, file_.decoding, file_.repairs->skipped, call.budget()),
        columns_(call.outputCount() / 2) {}

  Flow run(Call& call) override {
    if (phase_ == Phase::betweenMorsels) {
      chunk_.begin(call.morsel());
      phase_ = Phase::loading;
    }
    if (phase_ == Phase::loading) {
      if (!chunk_.load()) return Flow::blocked;
      if (const auto end = chunk_.inputEnd(); end && file_.isStream()) file_.endAt(call.execution(), *end);
      decoder_.begin(chunk_.stretch());
      phase_ = Phase::reading;
    }
    call.count = 0;
    if (failure_) return failInTurn(call);
    for (size_t index = 0; index < columns_.size(); ++index) {
      columns_[index] = {call.output<std::byte>(2 * index), call.output<uint8_t>(2 * index + 1),
                         widthOf(call.outputType(2 * index))};
    }
    // The rows before a fault come first, so the error is the file's first wherever the morsels are cut.
    call.count = decoder_.read(columns_, call.scratch());
    failure_ = decoder_.failure();
    return decoder_.isDone() && !failure_ ? Flow::next : Flow::more;
  }

  void endMorsel(Call& call) override {
    phase_ = Phase::betweenMorsels;
    failure_.reset();
    review_.reset();
    pass_->ended.pass(call.morsel());
    if (pass_->isFailing) call.execution().wake();
  }

 private:
  enum class Phase : uint8_t { betweenMorsels, loading, reading };

  Flow failInTurn(Call& call) {
    file_.endAt(call.execution(), call.morsel().end);
    pass_->isFailing = true;
    if (pass_->ended.offset() < call.morsel().begin) return Flow::blocked;
    if (decoder_.hasWrongGuess() && file_.origin.size()) {
      if (!review_) review_.emplace(file_, call.morsel().end, call.execution());
      if (const Flow flow = review_->step(); flow != Flow::next) return flow;
      failure_->detail.insert({"shape", review_->shape()});
    }
    throw Failure(*failure_);
  }

  File& file_;
  std::shared_ptr<Pass> pass_;
  Chunk chunk_;
  Decoder decoder_;
  std::vector<Column> columns_;

  Phase phase_ = Phase::betweenMorsels;
  std::optional<Failure> failure_;
  std::optional<Review> review_;
};

const RoutineKind<Scan> kind("json.scan");

}  // namespace
}  // namespace morsel::json
