#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "arrow/c_data.h"
#include "runtime/state.h"
#include "scheduler/morsel_queue.h"

namespace morsel {

/**
 * The batches of a result, put back into morsel order. Each pipeline that feeds it hands out its morsels in order and
 * without gaps, so a morsel's batches are ready once every unit before it has ended. Thread-safe.
 */
class ResultQueue : public State {
 public:
  struct Batch {
    /** Empty where there are no rows. */
    Owned<ArrowArray> array;
    size_t bytes = 0;
  };
  /** Who must hear of a change. */
  struct News {
    bool forConsumer = false;
    bool forParkedTasks = false;
  };

  ResultQueue(const Spec& spec, const BudgetPtr& budget);

  /** A struct of the columns. */
  const ArrowField& field() const { return *field_; }
  /** The size at which a task should hand its batch over. */
  size_t batchBytes() const { return batchBytes_; }
  uint32_t batchRows() const { return batchRows_; }
  /** Makes batches so many times as large, unless memory is short. Only before any task has started. */
  void enlargeBatches(uint32_t factor);

  /** Whether a task may add rows. If not, it must park, and `News` or the consumer will wake it. */
  bool admits(const Morsel& morsel);
  News push(const Morsel& morsel, Batch batch, bool endsMorsel);
  void pipelineEnded() override;

  /** A stream of the batches that are ready. It ends where the consumer has caught up, and the result may go on. */
  static Owned<ArrowArrayStream> readyBatches(const std::shared_ptr<ResultQueue>& queue);
  bool hasReady() const;

 private:
  /** What a morsel made while an earlier one was still running. */
  struct Early {
    std::vector<Batch> batches;
    /** The morsel's end, once it has ended. */
    std::optional<uint64_t> end;
  };

  void makeReady(Batch batch);
  void promoteFirstEarly();
  Owned<ArrowArray> take();

  std::shared_ptr<const ArrowField> field_;
  size_t windowBytes_;
  size_t batchBytes_;
  uint32_t batchRows_;
  mutable std::mutex mutex_;
  /** Where the oldest unfinished morsel begins. */
  uint64_t oldest_ = 0;
  std::map<uint64_t, Early> early_;
  size_t earlyBytes_ = 0;
  std::deque<Batch> ready_;
  size_t readyBytes_ = 0;
  bool hasParkedTasks_ = false;
};

}  // namespace morsel
