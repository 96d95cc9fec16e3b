#include "runtime/pipeline_run.h"

#include <algorithm>

#include "runtime/execution.h"

namespace morsel {
namespace {

constexpr int kOrdinalShift = 44;
constexpr int kVectorsInInlineTurn = 16;
constexpr int kVectorsInWorkerTurn = 512;

Extent extentOf(Execution& execution, const Pipeline& pipeline) {
  const CallSite& source = pipeline.calls.at(0);
  if (!source.routine->extent) fail(ErrorCode::internal, "A pipeline must begin with a source");
  Extent extent =
      source.routine->extent(source.state < 0 ? nullptr : execution.state(source.state).get(), source.options);
  extent.ordered |= pipeline.ordered;
  const Spec& unitsPerRow = source.options["unitsPerRow"];
  const double wanted =
      static_cast<double>(pipeline.minimumMorselRows) * (unitsPerRow.isNull() ? 1 : unitsPerRow.number());
  extent.minimum = std::min(std::max(extent.minimum, static_cast<uint64_t>(wanted)), extent.maximum);
  return extent;
}

}  // namespace

PipelineRun::PipelineRun(Execution& execution, const Pipeline& pipeline, int lanes, uint64_t ordinal)
    : execution_(execution),
      pipeline_(pipeline),
      queue_(extentOf(execution, pipeline)),
      lanes_(std::max(lanes, 1)),
      sequenceBase_(ordinal << kOrdinalShift) {}

void PipelineRun::setCode(std::shared_ptr<const Code> code, Tier tier) {
  if (tier <= tier_.load()) return;
  code_.at(static_cast<size_t>(tier)) = std::move(code);
  tier_.store(tier);
  queue_.resetCost();
}

void PipelineRun::traceTo(std::shared_ptr<Trace> trace, int number) {
  trace_ = std::move(trace);
  numberInTrace_ = number;
}

PipelineRun::Progress PipelineRun::advanceInline(std::byte* frame, uint64_t allowance) {
  if (launchedLanes_ > 0) fail(ErrorCode::internal, "The pipeline has moved to the workers");
  return advance(lanes_[0], {.worker = -1, .node = 0, .competingJobs = 0}, frame, allowance);
}

const Task& PipelineRun::inlineTask() const {
  if (launchedLanes_ > 0 || !lanes_[0].task) fail(ErrorCode::internal, "No task is running inline");
  return *lanes_[0].task;
}

void PipelineRun::launch(int lanes) {
  if (tier_ == Tier::interpreted) fail(ErrorCode::internal, "Workers need compiled code");
  Lane& first = lanes_[0];
  if (first.task) first.task->useOwnFrame();
  if (first.resumedAt != 0) endStretch(first, -1, false);
  first.code = code_[static_cast<size_t>(tier_.load())].get();
  keepAlive_ = execution_.shared_from_this();
  launchedLanes_ = std::clamp(lanes, 1, static_cast<int>(lanes_.size()));
  Pool::shared().submit(shared_from_this(), launchedLanes_);
}

void PipelineRun::wake() {
  if (launchedLanes_ == 0) return execution_.notify();  // The inline task waits in JavaScript.
  Pool::shared().wake(shared_from_this());
}

bool PipelineRun::claim(Lane& lane, const WorkerContext& worker, std::byte* borrowedFrame) {
  const int lanes = launchedLanes_ > 0 ? launchedLanes_.load() : 1;
  const auto morsel = queue_.claim(worker.node, {lanes, worker.competingJobs, execution_.budget()->available()});
  if (!morsel) return false;
  if (!lane.task) {
    lane.task = std::make_unique<Task>(execution_, pipeline_);
    if (borrowedFrame)
      lane.task->borrowFrame(borrowedFrame);
    else
      lane.task->useOwnFrame();
  }
  lane.tier = tier_;
  lane.code = code_[static_cast<size_t>(lane.tier)].get();
  lane.morselNanoseconds = 0;
  lane.task->begin(*morsel, sequenceBase_ + morsel->begin);
  return true;
}

PipelineRun::Progress PipelineRun::advance(Lane& lane, const WorkerContext& worker, std::byte* borrowedFrame,
                                           uint64_t allowance) {
  execution_.throwIfStopped();
  if (!(lane.task && lane.task->inMorsel()) && !claim(lane, worker, borrowedFrame)) return Progress::exhausted;
  if (lane.resumedAt == 0) lane.resumedAt = Trace::now();
  lane.task->allow(allowance);
  const Task::Stop stop = lane.task->advance(lane.code, borrowedFrame ? kVectorsInInlineTurn : kVectorsInWorkerTurn);
  if (stop == Task::Stop::atLoop) return Progress::atLoop;
  endStretch(lane, worker.worker, stop == Task::Stop::morselEnded);
  if (stop == Task::Stop::blocked) return Progress::blocked;
  if (stop == Task::Stop::paused) return Progress::paused;
  if (stop == Task::Stop::overspent) return Progress::overspent;
  recordMorsel(lane);
  return Progress::morselEnded;
}

void PipelineRun::endStretch(Lane& lane, int worker, bool endsMorsel) {
  const uint64_t start = std::exchange(lane.resumedAt, 0);
  const uint64_t end = Trace::now();
  lane.morselNanoseconds += end - start;
  if (!trace_) return;
  // A morsel that began in the interpreter goes on in compiled code once it has moved to a worker.
  const Tier tier = worker >= 0 && lane.tier == Tier::interpreted ? tier_.load() : lane.tier;
  trace_->record({.start = start,
                  .end = end,
                  .worker = worker,
                  .pipeline = numberInTrace_,
                  .tier = static_cast<int>(tier),
                  .morsels = endsMorsel,
                  .spilledBytes = execution_.bytesSpilled()});
}

void PipelineRun::recordMorsel(Lane& lane) {
  const Morsel& morsel = lane.task->context().morsel;
  const uint64_t units = morsel.end - morsel.begin;
  if (lane.tier == tier_) queue_.report(morsel, lane.morselNanoseconds);
  ++lane.morsels[static_cast<size_t>(lane.tier)];
  lane.units += units;
  lane.nanoseconds += lane.morselNanoseconds;
  lane.smallestMorsel = std::min(lane.smallestMorsel, units);
  lane.largestMorsel = std::max(lane.largestMorsel, units);
}

Step PipelineRun::step(int index, const WorkerContext& worker) noexcept {
  Lane& lane = lanes_[index];
  try {
    const Progress progress = advance(lane, worker, nullptr, UINT64_MAX);
    if (progress == Progress::blocked) return Step::blocked;
    if (progress != Progress::exhausted) return Step::progressed;
    lane.finished = true;
    if (lane.task) lane.task->finish();
  } catch (...) {
    execution_.stop(std::current_exception());
  }
  return Step::done;
}

void PipelineRun::finished() noexcept {
  if (execution_.stopped()) dropTasks();
  const Execution::Listener listener = execution_.listener();
  // Whoever hears of the end and releases the query must find its memory free, however late this worker runs again.
  keepAlive_.reset();
  if (listener) listener(Execution::Event::pipelineEnded);
}

void PipelineRun::dropTasks() {
  for (Lane& lane : lanes_) lane.task.reset();
}

void PipelineRun::close() {
  for (Lane& lane : lanes_) {
    if (lane.task && !lane.finished) lane.task->finish();
    lane.task.reset();
  }
  std::vector<int32_t> states;
  for (const CallSite& site : pipeline_.calls)
    if (site.state >= 0 && std::ranges::find(states, site.state) == states.end()) states.push_back(site.state);
  for (const int32_t state : states) execution_.state(state)->pipelineEnded();
}

}  // namespace morsel
