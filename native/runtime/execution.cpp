#include "runtime/execution.h"

#include "runtime/pipeline_run.h"

namespace morsel {

Execution::Execution(std::shared_ptr<const Program> program, const BudgetPtr& parent,
                     const std::vector<StatePtr>& resources, const std::vector<Spec>& arguments)
    : program_(std::move(program)),
      budget_(std::make_shared<Budget>(SIZE_MAX, parent)),
      arguments_(budget_, program_->argumentTypes.size() * kArgumentWidth, Fill::zero),
      argumentText_(budget_) {
  size_t nextResource = 0;
  states_.reserve(program_->states.size());
  for (const Program::Declaration& state : program_->states)
    states_.push_back(state.factory ? state.factory(state.spec, budget_) : resources.at(nextResource++));
  for (size_t index = 0; index < arguments.size(); ++index)
    if (!arguments[index].isNull()) setArgument(index, arguments[index]);
}

Execution::~Execution() {
  // Tasks refer to the states, and the pool may not have let go of their pipeline yet.
  if (run_) run_->dropTasks();
  // Batches that the caller owns keep the budget alive.
  budget_->dropClaim();
}

void Execution::setArgument(size_t index, const Spec& value) {
  const Type type = program_->argumentTypes.at(index);
  std::byte* target = arguments() + index * kArgumentWidth;
  if (type == Type::f32) return storeUnaligned(target, static_cast<float>(value.number()));
  if (type == Type::f64) return storeUnaligned(target, value.number());
  if (type != Type::str) return storeUnaligned(target, value.wide());
  const std::string& text = value.text();
  const char* bytes = text.data();
  if (text.size() > Text::kInlineCapacity)
    bytes = static_cast<char*>(std::memcpy(argumentText_.allocate(text.size()), bytes, text.size()));
  storeUnaligned(target, Text::of(bytes, text.size()));
}

void Execution::resetState(size_t index) {
  const Program::Declaration& state = program_->states.at(index);
  if (state.factory) states_[index] = state.factory(state.spec, budget_);
}

void Execution::adopt(Arena arena) {
  const std::lock_guard lock(mutex_);
  adopted_.emplace(openPipeline_, std::move(arena));
}

PipelineRun& Execution::open(size_t pipeline, int lanes) {
  auto run = std::make_shared<PipelineRun>(*this, program_->pipelines.at(pipeline), lanes, pipelinesOpened_++);
  const std::lock_guard lock(mutex_);
  run_ = std::move(run);
  openPipeline_ = pipeline;
  return *run_;
}

PipelineRun& Execution::run() const {
  if (!run_) fail(ErrorCode::internal, "No pipeline is open");
  return *run_;
}

void Execution::close() {
  throwIfStopped();
  run().close();
  const std::lock_guard lock(mutex_);
  run_.reset();
}

void Execution::truncateInput(uint64_t end) { run().queue().truncate(end); }

void Execution::wake() {
  std::shared_ptr<PipelineRun> run;
  {
    const std::lock_guard lock(mutex_);
    run = run_;
  }
  if (run) run->wake();
}

void Execution::notify() {
  const std::lock_guard lock(mutex_);
  if (listener_) listener_(Event::output);
}

Execution::Listener Execution::listener() {
  const std::lock_guard lock(mutex_);
  return listener_;
}

void Execution::listen(Listener listener) {
  const std::lock_guard lock(mutex_);
  listener_ = std::move(listener);
}

void Execution::stop(std::exception_ptr cause) {
  {
    const std::lock_guard lock(mutex_);
    if (stopped()) return;
    cause_ = std::move(cause);
    stopped_.store(true, std::memory_order_release);
  }
  wake();
}

void Execution::cancel() { stop(std::make_exception_ptr(Failure(ErrorCode::cancelled, "The query was cancelled"))); }

}  // namespace morsel
