#include "runtime/task.h"

#include <utility>

#include "runtime/execution.h"
#include "scheduler/pool.h"

namespace morsel {

void Call::lookUp() const {
  constexpr uint64_t kUnitsBetweenLooks = 1 << 16;
  constexpr uint64_t kLongStep = 1 << 21;
  constexpr uint64_t kUnitsBetweenYields = 1 << 19;
  const uint64_t lastLook = std::exchange(task_.nextLook, task_.spent + kUnitsBetweenLooks) - kUnitsBetweenLooks;
  task_.execution.throwIfStopped();
  if (site_.isPure && task_.spent > task_.allowance) throw Overspent{};
  if (task_.spent > kLongStep && task_.spent / kUnitsBetweenYields != lastLook / kUnitsBetweenYields)
    Pool::shared().giveWay();
}

Task::Task(Execution& execution, const Pipeline& pipeline)
    : pipeline_(pipeline),
      context_{execution, execution.budget(), nullptr, std::vector<void*>(pipeline.slotCount)},
      tallies_(pipeline.calls.size() + pipeline.counterCount) {
  context_.slots[kArgumentSlot] = execution.arguments();
  context_.slots[kCounterSlot] = tallies_.data() + pipeline.calls.size();
  calls_.reserve(pipeline.calls.size());
  routines_.reserve(pipeline.calls.size());
  for (const CallSite& site : pipeline.calls) {
    Call& call = calls_.emplace_back(context_, site, site.state < 0 ? nullptr : execution.state(site.state).get());
    routines_.push_back(site.routine->create ? site.routine->create(call) : nullptr);
  }
}

void Task::useOwnFrame() {
  if (!ownFrame_.data()) {
    ownFrame_ = Buffer(context_.budget, pipeline_.frameBytes);
    // A task that is parked in the middle of a morsel has live vectors.
    if (inMorsel_) std::memcpy(ownFrame_.data(), context_.frame, pipeline_.frameBytes);
  }
  context_.frame = ownFrame_.data();
}

void Task::begin(Morsel morsel, uint64_t sequence) {
  context_.morsel = morsel;
  context_.sequence = sequence;
  context_.morselSatisfied = false;
  context_.spent = 0;
  context_.nextLook = 0;
  stage_ = 0;
  count_ = 1;  // any count but zero lets the source run
  resuming_ = false;
  inMorsel_ = true;
}

Task::Stop Task::advance(const Code* code, int vectorsInTurn) {
  for (;;) {
    if (stage_ == pipeline_.stages.size() || count_ == 0) {
      if (resumptions_.empty() || context_.morselSatisfied) break;
      if (vectorsInTurn-- == 0) return Stop::paused;
      context_.execution.throwIfStopped();
      stage_ = resumptions_.back().stage;
      count_ = resumptions_.back().count;
      resumptions_.pop_back();
      resuming_ = true;
    }
    const int32_t stage = pipeline_.stages[stage_];
    if (stage >= 0) {
      if (const std::optional<Stop> stop = runCall(stage)) return *stop;
      ++stage_;
      continue;
    }
    ++stage_;
    if (!code) return Stop::atLoop;
    const int32_t failed = code->loops[~stage](context_.frame, context_.slots.data(), static_cast<int32_t>(count_));
    if (failed != 0) throw FailedCheck{failed};
  }
  endMorsel();
  return Stop::morselEnded;
}

std::optional<Task::Stop> Task::runCall(size_t index) {
  Call& call = calls_[index];
  call.count = count_;
  call.resumed = resuming_;
  call.scratch().reset();
  Flow flow = Flow::next;
  const RoutineEntry& entry = *pipeline_.calls[index].routine;
  try {
    if (routines_[index])
      flow = routines_[index]->run(call);
    else
      entry.function(call);
  } catch (const Overspent&) {
    // Its members may be in the middle of a row.
    if (routines_[index]) routines_[index] = entry.create(call);
    return Stop::overspent;
  }
  if (flow == Flow::blocked) return Stop::blocked;
  if (flow == Flow::more) resumptions_.push_back({stage_, count_});
  resuming_ = false;
  count_ = call.count;
  tallies_[index] += count_;
  return std::nullopt;
}

void Task::endMorsel() {
  resumptions_.clear();
  inMorsel_ = false;
  for (size_t index = 0; index < calls_.size(); ++index)
    if (routines_[index]) routines_[index]->endMorsel(calls_[index]);
}

void Task::finish() {
  for (size_t index = 0; index < calls_.size(); ++index)
    if (routines_[index]) routines_[index]->finish(calls_[index]);
}

}  // namespace morsel
