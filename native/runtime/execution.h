#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "memory/arena.h"
#include "memory/buffer.h"
#include "runtime/program.h"

namespace morsel {

class PipelineRun;

/** One run of a program: its states and arguments, and the one pipeline that is open at a time. */
class Execution : public State, public std::enable_shared_from_this<Execution> {
 public:
  enum class Event : uint8_t { pipelineEnded, output };
  using Listener = std::function<void(Event)>;

  static constexpr size_t kArgumentWidth = 16;

  /** `resources` fill, in order, the states that the program declares without a factory. */
  Execution(std::shared_ptr<const Program> program, const BudgetPtr& parent, const std::vector<StatePtr>& resources,
            const std::vector<Spec>& arguments);
  ~Execution() override;

  const Program& program() const { return *program_; }
  const BudgetPtr& budget() const { return budget_; }
  std::byte* arguments() const { return arguments_.data(); }
  const StatePtr& state(size_t index) const { return states_.at(index); }
  /** Builds a state anew, which frees what it held. Only between pipelines. */
  void resetState(size_t index);
  void swapStates(size_t first, size_t second) { std::swap(states_.at(first), states_.at(second)); }
  /** Keeps memory that rows point into, in the name of the open pipeline. Safe on any thread. */
  void adopt(Arena arena);
  /** Frees what a pipeline has had adopted so far. Only between pipelines. */
  void dropAdopted(size_t pipeline) { adopted_.erase(pipeline); }

  PipelineRun& open(size_t pipeline, int lanes);
  /** The open pipeline. */
  PipelineRun& run() const;
  void close();

  /** Ends the input of the open pipeline at `end`. Morsels that are already claimed go on. */
  void truncateInput(uint64_t end);
  /** Lets parked tasks try again. Safe on any thread. */
  void wake();
  /** Tells JavaScript that a state has something for it. Safe on any thread. */
  void notify();
  void listen(Listener listener);
  /** A copy, which can be called after letting go of the execution. */
  Listener listener();
  void countBytesRead(uint64_t bytes) { bytesRead_.fetch_add(bytes, std::memory_order_relaxed); }
  uint64_t bytesRead() const { return bytesRead_.load(); }
  void countBytesSpilled(uint64_t bytes) { bytesSpilled_.fetch_add(bytes, std::memory_order_relaxed); }
  uint64_t bytesSpilled() const { return bytesSpilled_.load(); }

  /** Stops every task at its next vector. The first cause wins. */
  void stop(std::exception_ptr cause);
  void cancel();
  bool stopped() const { return stopped_.load(std::memory_order_acquire); }
  /** Long loops in routines call this. */
  void throwIfStopped() const {
    if (stopped()) std::rethrow_exception(cause_);
  }

 private:
  void setArgument(size_t index, const Spec& value);

  std::shared_ptr<const Program> program_;
  BudgetPtr budget_;
  Buffer arguments_;
  Arena argumentText_;
  std::multimap<size_t, Arena> adopted_;
  std::vector<StatePtr> states_;
  std::shared_ptr<PipelineRun> run_;
  size_t openPipeline_ = 0;
  uint64_t pipelinesOpened_ = 0;
  std::atomic<uint64_t> bytesRead_ = 0;
  std::atomic<uint64_t> bytesSpilled_ = 0;
  std::atomic<bool> stopped_ = false;
  std::exception_ptr cause_;
  Listener listener_;
  std::mutex mutex_;
};

}  // namespace morsel
