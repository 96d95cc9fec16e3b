#include <span>

#include "arrow/array_builder.h"
#include "arrow/result_queue.h"
#include "runtime/execution.h"
#include "runtime/routine.h"

namespace morsel {
namespace {

/** Its inputs are each column's values, followed by its validity where the option `nullable` says so. */
class ResultSink : public Routine {
 public:
  explicit ResultSink(Call& call) : queue_(call.state<ResultQueue>()), nullable_(call.options()["nullable"].items()) {
    columns_.reserve(nullable_.size());
    for (const ArrowField& field : queue_.field().children) columns_.emplace_back(field, call.budget());
  }

  Flow run(Call& call) override {
    if (!queue_.admits(call.morsel())) return Flow::blocked;
    const uint32_t step = rowsInSlice(call);
    for (uint32_t first = 0; first < call.count; first += step) append(call, first, std::min(step, call.count - first));
    return Flow::next;
  }

  void endMorsel(Call& call) override { flush(call, true); }

 private:
  /** Keeps tiny batches from piling up in the window. */
  static constexpr size_t kBatchOverhead = 1024;
  static constexpr size_t kSliceBytes = size_t{1} << 20;

  /** JavaScript converts a batch without a pause, so a vector of large values is cut into several. */
  static uint32_t rowsInSlice(const Call& call) {
    size_t bytes = 0;
    for (size_t input = 0; input < call.inputCount(); ++input) {
      if (call.inputType(input) != Type::str) continue;
      for (const Text& text : std::span(call.input<Text>(input), call.count)) bytes += text.size();
    }
    return std::max(static_cast<uint32_t>(call.count / (bytes / kSliceBytes + 1)), 1U);
  }

  void append(Call& call, uint32_t first, uint32_t count) {
    size_t input = 0;
    bytes_ = kBatchOverhead;
    for (size_t column = 0; column < columns_.size(); ++column) {
      const std::byte* values = call.input<std::byte>(input) + first * widthOf(call.inputType(input));
      ++input;
      columns_[column].append(values, nullable_[column].flag() ? call.input<uint8_t>(input++) + first : nullptr, count);
      bytes_ += columns_[column].bytes();
    }
    rows_ += count;
    if (rows_ >= queue_.batchRows() || bytes_ >= queue_.batchBytes()) flush(call, false);
  }

  void flush(Call& call, bool endsMorsel) {
    ResultQueue::Batch batch;
    if (rows_ > 0) {
      ArrayParts parts{.length = std::exchange(rows_, 0), .buffers = {ArrowBuffer{}}};
      parts.children.reserve(columns_.size());
      for (ArrayBuilder& column : columns_) parts.children.push_back(column.finish());
      batch = {exportArray(std::move(parts)), bytes_};
    }
    const ResultQueue::News news = queue_.push(call.morsel(), std::move(batch), endsMorsel);
    if (news.forParkedTasks) call.execution().wake();
    if (news.forConsumer) call.execution().notify();
  }

  ResultQueue& queue_;
  const std::vector<Spec>& nullable_;
  std::vector<ArrayBuilder> columns_;
  uint32_t rows_ = 0;
  size_t bytes_ = 0;
};

const RoutineKind<ResultSink> kResultSink("result.write");

}  // namespace
}  // namespace morsel
