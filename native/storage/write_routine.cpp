#include <optional>

#include "runtime/execution.h"
#include "runtime/routine.h"
#include "storage/load.h"
#include "storage/segment_writer.h"

namespace morsel::storage {
namespace {

Load& openLoad(const Call& call) {
  auto& load = call.state<Load>();
  load.open(static_cast<const Version&>(*call.execution().state(call.options()["target"].size())));
  return load;
}

/// The sink of a load. Its inputs are each column's values, then the validity of those that `options.nullable` marks.
class Write : public Routine {
 public:
  explicit Write(Call& call) : load_(openLoad(call)), writer_(load_.schema(), load_.coders()) {
    const auto& columns = load_.schema().columns;
    size_t next = columns.size();
    for (const Spec& nullable : call.options()["nullable"].items()) {
      validityInputs_.push_back(nullable.flag() ? std::optional(next++) : std::nullopt);
    }
    bool matches = validityInputs_.size() == columns.size();
    for (size_t column = 0; matches && column < columns.size(); ++column) {
      matches = call.inputType(column) == columns[column].type;
    }
    if (!matches) fail(ErrorCode::internal, "The values of a load do not match the table's columns");
  }

  Flow run(Call& call) override {
    follow(call.task());
    if (writer_.weight() + call.count > load_.schema().segmentRows) endSegment();
    for (size_t column = 0; column < validityInputs_.size(); ++column) {
      const std::optional<size_t> validity = validityInputs_[column];
      writer_.column(column).append(call.input<std::byte>(column), validity ? call.input<uint8_t>(*validity) : nullptr,
                                    call.count);
    }
    writer_.addRows(call.count);
    return Flow::next;
  }

  /// A morsel that brought no rows still joins its neighbours.
  void endMorsel(Call& call) override { follow(call.task()); }

  void finish(Call& /*call*/) override {
    endStretch();
    load_.mergeWaiting();
  }

 private:
  /// A segment runs on into the task's next morsel if no other task has the rows between.
  void follow(const TaskContext& task) {
    const uint64_t end = task.sequence + (task.morsel.end - task.morsel.begin);
    if (end == stretch_.end) return;
    if (task.sequence != stretch_.end) {
      endStretch();
      stretch_.begin = task.sequence;
    }
    stretch_.end = end;
  }

  void endSegment() {
    if (writer_.rows() == 0) return;
    stretch_.weight += stretch_.segments.emplace_back(writer_.finish())->weight;
  }

  void endStretch() {
    endSegment();
    if (stretch_.begin != stretch_.end) load_.add(std::exchange(stretch_, {}));
  }

  Load& load_;
  SegmentWriter writer_;
  std::vector<std::optional<size_t>> validityInputs_;
  Stretch stretch_;
};
const RoutineKind<Write> write("table.write");

}  // namespace
}  // namespace morsel::storage
