#include "arrow/result_queue.h"

#include <algorithm>

namespace morsel {
namespace {

constexpr size_t kLargestWindow = size_t{4} << 20;
constexpr size_t kSmallestWindow = size_t{64} << 10;
constexpr size_t kBudgetShare = 16;
constexpr size_t kBatchesInWindow = 8;
constexpr size_t kLargeBatchesInWindow = 4;
constexpr uint32_t kBatchRows = 8 * kVectorSize;

const StateKind<ResultQueue> kResultState("result");

}  // namespace

ResultQueue::ResultQueue(const Spec& spec, const BudgetPtr& budget)
    : field_(std::make_shared<ArrowField>(spec["field"])),
      windowBytes_(std::clamp(budget->available() / kBudgetShare, kSmallestWindow, kLargestWindow)),
      batchBytes_(windowBytes_ / kBatchesInWindow),
      batchRows_(kBatchRows) {
  if (spec["unbounded"].flag()) windowBytes_ = SIZE_MAX;
}

void ResultQueue::enlargeBatches(uint32_t factor) {
  if (windowBytes_ < kLargestWindow) return;
  batchBytes_ *= factor;
  batchRows_ *= factor;
  windowBytes_ = std::max(windowBytes_, kLargeBatchesInWindow * batchBytes_);
}

bool ResultQueue::admits(const Morsel& morsel) {
  const std::lock_guard lock(mutex_);
  // Only the oldest morsel can free what later ones hold, so it waits for the consumer alone.
  const bool admitted = readyBytes_ + (morsel.begin == oldest_ ? 0 : earlyBytes_) < windowBytes_;
  hasParkedTasks_ |= !admitted;
  return admitted;
}

ResultQueue::News ResultQueue::push(const Morsel& morsel, Batch batch, bool endsMorsel) {
  const std::lock_guard lock(mutex_);
  if (morsel.begin != oldest_) {
    Early& early = early_[morsel.begin];
    earlyBytes_ += batch.bytes;
    if (batch.array) early.batches.push_back(std::move(batch));
    if (endsMorsel) early.end = morsel.end;
    return {};
  }
  const bool wasEmpty = ready_.empty();
  if (batch.array) makeReady(std::move(batch));
  if (endsMorsel) {
    oldest_ = morsel.end;
    while (!early_.empty() && early_.begin()->first == oldest_) promoteFirstEarly();
  }
  return {.forConsumer = wasEmpty && !ready_.empty(),
          .forParkedTasks = endsMorsel && std::exchange(hasParkedTasks_, false)};
}

void ResultQueue::makeReady(Batch batch) {
  readyBytes_ += batch.bytes;
  ready_.push_back(std::move(batch));
}

void ResultQueue::promoteFirstEarly() {
  Early early = std::move(early_.begin()->second);
  early_.erase(early_.begin());
  for (Batch& batch : early.batches) {
    earlyBytes_ -= batch.bytes;
    makeReady(std::move(batch));
  }
  oldest_ = early.end.value_or(oldest_);
}

void ResultQueue::pipelineEnded() {
  const std::lock_guard lock(mutex_);
  while (!early_.empty()) promoteFirstEarly();
  oldest_ = 0;
}

Owned<ArrowArray> ResultQueue::take() {
  const std::lock_guard lock(mutex_);
  if (ready_.empty()) return {};
  Batch batch = std::move(ready_.front());
  ready_.pop_front();
  readyBytes_ -= batch.bytes;
  return std::move(batch.array);
}

bool ResultQueue::hasReady() const {
  const std::lock_guard lock(mutex_);
  return !ready_.empty();
}

Owned<ArrowArrayStream> ResultQueue::readyBatches(const std::shared_ptr<ResultQueue>& queue) {
  return exportStream(queue->field_, [queue] { return queue->take(); });
}

}  // namespace morsel
