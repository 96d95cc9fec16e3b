#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "memory/buffer.h"
#include "runtime/routine.h"

namespace morsel {

enum class Tier : uint8_t { interpreted, baseline, optimized };

/** Thrown when a compiled loop reports a failed check. TypeScript knows what the number means. */
struct FailedCheck {
  int32_t number;
};

/** One lane of a pipeline: takes morsels through the stages, and can stop between any two. */
class Task {
 public:
  enum class Stop : uint8_t {
    morselEnded,
    blocked,
    /** The next stage is a loop without machine code. The caller interprets it, and then advances again. */
    atLoop,
    /** The morsel goes on, but has had its turn. A call that multiplies rows can make one morsel very long. */
    paused,
    /** The next call is too much work for this thread. It starts again at the next `advance`. */
    overspent,
  };

  static constexpr size_t kArgumentSlot = 0;
  static constexpr size_t kCounterSlot = 1;

  Task(Execution& execution, const Pipeline& pipeline);

  void borrowFrame(std::byte* frame) { context_.frame = frame; }
  void useOwnFrame();

  void allow(uint64_t units) { context_.allowance = units; }

  bool inMorsel() const { return inMorsel_; }
  void begin(Morsel morsel, uint64_t sequence);
  Stop advance(const Code* code, int vectorsInTurn);
  void finish();

  const TaskContext& context() const { return context_; }
  int32_t pendingLoop() const { return ~pipeline_.stages[stage_ - 1]; }
  uint32_t count() const { return count_; }
  /** Rows that each call passed on, then the pipeline's counters. */
  const std::vector<uint64_t>& tallies() const { return tallies_; }

 private:
  struct Resumption {
    size_t stage;
    uint32_t count;
  };

  std::optional<Stop> runCall(size_t index);
  void endMorsel();

  const Pipeline& pipeline_;
  TaskContext context_;
  Buffer ownFrame_;
  std::vector<Call> calls_;
  std::vector<std::unique_ptr<Routine>> routines_;
  std::vector<uint64_t> tallies_;
  std::vector<Resumption> resumptions_;
  size_t stage_ = 0;
  uint32_t count_ = 0;
  bool resuming_ = false;
  bool inMorsel_ = false;
};

}  // namespace morsel
