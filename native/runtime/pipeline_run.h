#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/task.h"
#include "runtime/trace.h"
#include "scheduler/morsel_queue.h"
#include "scheduler/pool.h"

namespace morsel {

/** The open pipeline of a query. Lane 0 may start on the JS thread; after `launch`, workers step every lane. */
class PipelineRun : public Job, public std::enable_shared_from_this<PipelineRun> {
 public:
  enum class Progress : uint8_t { morselEnded, blocked, paused, exhausted, overspent, atLoop };

  struct Lane {
    std::unique_ptr<Task> task;
    std::array<uint64_t, 3> morsels{};
    uint64_t units = 0;
    uint64_t nanoseconds = 0;
    uint64_t smallestMorsel = UINT64_MAX;
    uint64_t largestMorsel = 0;
    uint64_t morselNanoseconds = 0;
    /** When the current stretch of work began, or 0 while parked. */
    uint64_t resumedAt = 0;
    Tier tier = Tier::interpreted;
    const Code* code = nullptr;
    bool finished = false;
  };

  PipelineRun(Execution& execution, const Pipeline& pipeline, int lanes, uint64_t ordinal);

  const Pipeline& pipeline() const { return pipeline_; }
  MorselQueue& queue() { return queue_; }
  const std::vector<Lane>& lanes() const { return lanes_; }

  /** Morsels claimed from now on run this code. */
  void setCode(std::shared_ptr<const Code> code, Tier tier);
  /** Call it before any work. `number` names the pipeline in the trace. */
  void traceTo(std::shared_ptr<Trace> trace, int number);
  /** `allowance` is what a morsel may spend before a pure call gives up. */
  Progress advanceInline(std::byte* frame, uint64_t allowance);
  const Task& inlineTask() const;
  void launch(int lanes);
  void wake();
  /** Finishes what ran inline, and tells the states. */
  void close();
  /** Frees the tasks unfinished. No lane may be running. */
  void dropTasks();

  Step step(int lane, const WorkerContext& worker) noexcept override;
  void finished() noexcept override;

 private:
  Progress advance(Lane& lane, const WorkerContext& worker, std::byte* borrowedFrame, uint64_t allowance);
  bool claim(Lane& lane, const WorkerContext& worker, std::byte* borrowedFrame);
  void recordMorsel(Lane& lane);
  void endStretch(Lane& lane, int worker, bool endsMorsel);

  Execution& execution_;
  const Pipeline& pipeline_;
  MorselQueue queue_;
  std::vector<Lane> lanes_;
  uint64_t sequenceBase_;
  /** By tier. Earlier code stays, since morsels in flight still run it. */
  std::array<std::shared_ptr<const Code>, 3> code_;
  std::atomic<Tier> tier_ = Tier::interpreted;
  std::atomic<int> launchedLanes_ = 0;
  std::shared_ptr<Trace> trace_;
  int numberInTrace_ = 0;
  /** Workers keep the query alive, whatever JavaScript does meanwhile. */
  std::shared_ptr<Execution> keepAlive_;
};

}  // namespace morsel
