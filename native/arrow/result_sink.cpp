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
    size_t input = 0;
    bytes_ = kBatchOverhead;
    for (size_t column = 0; column < columns_.size(); ++column) {
      const void* values = call.input<void>(input++);
      columns_[column].append(values, nullable_[column].flag() ? call.input<uint8_t>(input++) : nullptr, call.count);
      bytes_ += columns_[column].bytes();
    }
    rows_ += call.count;
    if (rows_ >= kBatchRows || bytes_ >= queue_.batchBytes()) flush(call, false);
    return Flow::next;
  }

  void endMorsel(Call& call) override { flush(call, true); }

 private:
  static constexpr uint32_t kBatchRows = 8 * kVectorSize;
  /** Keeps tiny batches from piling up in the window. */
  static constexpr size_t kBatchOverhead = 1024;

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
