#include "programs.h"

#include <future>

#include "check.h"
#include "formats/input_remote.h"
#include "runtime/pipeline_run.h"

/// The real one needs Node.js.
std::unique_ptr<morsel::Input> morsel::openRemote(RemoteAddress, uint64_t, Execution&) { std::abort(); }

namespace morsel::test {
namespace {

struct Computation : State {
  explicit Computation(std::function<void(Call&)> body) : body(std::move(body)) {}

  std::function<void(Call&)> body;
};

const VectorFunction computation("test.compute", [](Call& call) { call.state<Computation>().body(call); });

void runInline(Execution& execution, PipelineRun& run) {
  const Buffer frame(execution.budget(), run.pipeline().frameBytes);
  for (auto progress = PipelineRun::Progress::paused; progress != PipelineRun::Progress::exhausted;) {
    progress = run.advanceInline(frame.data(), UINT64_MAX);
    CHECK(progress != PipelineRun::Progress::blocked);
  }
}

void runOnWorkers(Execution& execution, PipelineRun& run, int workers) {
  const auto ended = std::make_shared<std::promise<void>>();
  const std::future<void> end = ended->get_future();
  execution.listen([ended](Execution::Event event) {
    if (event == Execution::Event::pipelineEnded) ended->set_value();
  });
  run.setCode(std::make_shared<Code>(), Tier::baseline);
  run.launch(workers);
  end.wait();
}

}  // namespace

Spec list(std::initializer_list<Literal> items) { return Spec::ofList({items.begin(), items.end()}); }

Spec record(std::initializer_list<std::pair<const char*, Literal>> members) {
  std::vector<std::string> keys;
  std::vector<Spec> values;
  for (const auto& [key, value] : members) {
    keys.emplace_back(key);
    values.push_back(value);
  }
  return Spec::ofRecord(std::move(keys), std::move(values));
}

Operands Stages::call(std::string_view routine, int32_t state, const Operands& inputs, const std::vector<Type>& outputs,
                      Spec options) {
  CallSite site{&findRoutine(routine), state, pipeline_.slotCount, -1, inputs, {}, std::move(options)};
  for (const Type type : outputs) {
    site.outputs.push_back({type, static_cast<int32_t>(pipeline_.frameBytes)});
    pipeline_.frameBytes += widthOf(type) * kVectorSize + Buffer::kSlack;
  }
  pipeline_.stages.push_back(static_cast<int32_t>(pipeline_.calls.size()));
  return pipeline_.calls.emplace_back(std::move(site)).outputs;
}

Operands Stages::slots(const std::vector<Type>& types) {
  Operands operands;
  for (const Type type : types) operands.push_back({type, ~static_cast<int32_t>(pipeline_.slotCount++)});
  return operands;
}

Query::Query()
    : program_(std::make_shared<Program>(
          record({{"states", list({})}, {"argumentTypes", list({})}, {"pipelines", list({})}}))) {}

int32_t Query::state(std::string_view kind, Spec spec) {
  program_->states.push_back({findState(kind), std::move(spec)});
  return static_cast<int32_t>(program_->states.size() - 1);
}

int32_t Query::resource(StatePtr state) {
  resources_.push_back(std::move(state));
  program_->states.emplace_back();
  return static_cast<int32_t>(program_->states.size() - 1);
}

Operands Query::compute(Stages& stages, const Operands& inputs, const std::vector<Type>& outputs,
                        std::function<void(Call&)> body) {
  return stages.call("test.compute", resource(std::make_shared<Computation>(std::move(body))), inputs, outputs);
}

void Query::forEachRow(Stages& stages, const Operands& inputs, std::function<void(Call&, uint32_t)> body) {
  compute(stages, inputs, {}, [body = std::move(body)](Call& call) {
    for (uint32_t row = 0; row < call.count; ++row) body(call, row);
  });
}

Operands Query::numbers(Stages& stages, uint64_t count, std::function<uint64_t(uint64_t)> map) {
  return compute(stages, stages.call("range", -1, {}, {Type::i64}, record({{"count", count}})), {Type::i64},
                 [map = std::move(map)](Call& call) { mapRows<uint64_t, uint64_t>(call, map); });
}

size_t Query::add(const Stages& stages) {
  program_->pipelines.push_back(stages.pipeline_);
  return program_->pipelines.size() - 1;
}

void Query::start(const BudgetPtr& budget) {
  execution_ = std::make_shared<Execution>(program_, budget, resources_, std::vector<Spec>());
}

bool Query::run(size_t pipeline, int workers) {
  PipelineRun& run = execution_->open(pipeline, workers);
  const bool hasInput = run.queue().remaining() > 0;
  if (workers == 0)
    runInline(*execution_, run);
  else
    runOnWorkers(*execution_, run, workers);
  execution_->close();
  return hasInput;
}

void Query::runAll(std::initializer_list<Stages> pipelines) {
  for (const Stages& stages : pipelines) add(stages);
  start(std::make_shared<Budget>(SIZE_MAX));
  for (size_t pipeline = 0; pipeline < pipelines.size(); ++pipeline) run(pipeline, kWorkers);
}

}  // namespace morsel::test
