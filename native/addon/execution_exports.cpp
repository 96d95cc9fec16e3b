// What the driver in src/vm needs to run a program. src/vm/runtime.ts documents each function.

#include <algorithm>

#include "addon/addon.h"
#include "addon/environment.h"
#include "addon/typed_array.h"
#include "runtime/execution.h"
#include "runtime/pipeline_run.h"

namespace morsel {
namespace {

std::shared_ptr<Execution> executionOf(const Arguments& arguments) { return fromHandle<Execution>(arguments[0]); }
int32_t integerAt(const Arguments& arguments, size_t index) { return arguments[index].As<Napi::Number>(); }
Napi::Value number(const Arguments& arguments, double value) { return Napi::Number::New(arguments.Env(), value); }

const Export createProgram("createProgram", [](const Arguments& arguments) {
  return toHandle(arguments.Env(), std::make_shared<Program>(toSpec(arguments[0])));
});

const Export createExecution("createExecution", [](const Arguments& arguments) {
  const auto handles = arguments[2].As<Napi::Array>();
  std::vector<StatePtr> resources;
  resources.reserve(handles.Length());
  for (uint32_t index = 0; index < handles.Length(); ++index) resources.push_back(stateOf(handles.Get(index)));
  return toHandle(arguments.Env(),
                  std::make_shared<Execution>(fromHandle<Program>(arguments[0]), budgetOf(arguments[1]), resources,
                                              toSpec(arguments[3]).items()));
});

const Export executionState("executionState", [](const Arguments& arguments) {
  return toHandle(arguments.Env(), executionOf(arguments)->state(integerAt(arguments, 1)));
});

const Export resetState("resetState", [](const Arguments& arguments) {
  executionOf(arguments)->resetState(integerAt(arguments, 1));
  return arguments.Env().Undefined();
});

const Export dropKept("dropKept", [](const Arguments& arguments) {
  executionOf(arguments)->dropAdopted(integerAt(arguments, 1));
  return arguments.Env().Undefined();
});

const Export swapStates("swapStates", [](const Arguments& arguments) {
  executionOf(arguments)->swapStates(integerAt(arguments, 1), integerAt(arguments, 2));
  return arguments.Env().Undefined();
});

const Export openPipeline("openPipeline", [](const Arguments& arguments) {
  PipelineRun& run = executionOf(arguments)->open(integerAt(arguments, 1), integerAt(arguments, 2));
  return number(arguments, static_cast<double>(run.queue().remaining()));
});

const Export remainingUnits("remainingUnits", [](const Arguments& arguments) {
  return number(arguments, static_cast<double>(executionOf(arguments)->run().queue().remaining()));
});

const Export setCode("setCode", [](const Arguments& arguments) {
  const std::shared_ptr<Code> code =
      arguments[1].IsUndefined() ? std::make_shared<Code>() : fromHandle<Code>(arguments[1]);
  executionOf(arguments)->run().setCode(code, static_cast<Tier>(integerAt(arguments, 2)));
  return arguments.Env().Undefined();
});

const Export advance("advance", [](const Arguments& arguments) {
  PipelineRun& run = executionOf(arguments)->run();
  const auto frame = arguments[1].As<Napi::Uint8Array>();
  if (frame.ByteLength() < run.pipeline().frameBytes) fail(ErrorCode::internal, "The frame is too small");
  const uint64_t allowance = arguments[2].IsUndefined() ? UINT64_MAX : integerAt(arguments, 2);
  const PipelineRun::Progress progress =
      run.advanceInline(reinterpret_cast<std::byte*>(Napi::Uint8Array(frame).Data()), allowance);
  if (progress != PipelineRun::Progress::atLoop) return number(arguments, -1 - static_cast<int>(progress));
  return number(arguments, run.inlineTask().pendingLoop() * 0x1p16 + run.inlineTask().count());
});

const Export launch("launch", [](const Arguments& arguments) {
  executionOf(arguments)->run().launch(integerAt(arguments, 1));
  return arguments.Env().Undefined();
});

const Export closePipeline("closePipeline", [](const Arguments& arguments) {
  executionOf(arguments)->close();
  return arguments.Env().Undefined();
});

const Export pipelineStatistics("pipelineStatistics", [](const Arguments& arguments) -> Napi::Value {
  const PipelineRun& run = executionOf(arguments)->run();
  constexpr size_t kLaneFields = 7;
  const size_t tallyCount = run.pipeline().calls.size() + run.pipeline().counterCount;
  const size_t count = tallyCount + run.lanes().size() * kLaneFields;
  const std::span<double> figures = elementsOf<double>(arguments[1]);
  if (count > figures.size()) return number(arguments, static_cast<double>(count));
  std::fill_n(figures.begin(), tallyCount, 0.0);
  size_t next = tallyCount;
  for (const PipelineRun::Lane& lane : run.lanes()) {
    for (const uint64_t figure : {lane.morsels[0], lane.morsels[1], lane.morsels[2], lane.units, lane.nanoseconds,
                                  lane.smallestMorsel, lane.largestMorsel})
      figures[next++] = static_cast<double>(figure);
    for (size_t index = 0; lane.task && index < tallyCount; ++index)
      figures[index] += static_cast<double>(lane.task->tallies()[index]);
  }
  return number(arguments, static_cast<double>(count));
});

const Export executionUsage("executionUsage", [](const Arguments& arguments) -> Napi::Value {
  const auto execution = executionOf(arguments);
  Napi::Object usage = Napi::Object::New(arguments.Env());
  usage.Set("peakMemoryBytes", static_cast<double>(execution->budget()->peak()));
  usage.Set("bytesRead", static_cast<double>(execution->bytesRead()));
  usage.Set("spilledBytes", static_cast<double>(execution->bytesSpilled()));
  return usage;
});

const Export claimMemory("claimMemory", [](const Arguments& arguments) {
  constexpr size_t kMostBytes = size_t{12} << 20;
  constexpr size_t kFreeForClaim = 8;
  Budget& budget = *executionOf(arguments)->budget();
  budget.claim(std::min(kMostBytes, budget.available() / kFreeForClaim));
  return arguments.Env().Undefined();
});

const Export wake("wake", [](const Arguments& arguments) {
  executionOf(arguments)->wake();
  return arguments.Env().Undefined();
});

const Export cancel("cancel", [](const Arguments& arguments) {
  executionOf(arguments)->cancel();
  return arguments.Env().Undefined();
});

const Export subscribe("subscribe", [](const Arguments& arguments) {
  Environment& environment = Environment::of(arguments.Env());
  const auto execution = executionOf(arguments);
  const uint64_t id = ++environment.subscriptionCount;
  environment.subscriptions.emplace(
      id, Environment::Subscription{execution, Napi::Persistent(arguments[1].As<Napi::Function>())});
  execution->listen([id, mailbox = environment.mailbox](Execution::Event event) {
    mailbox->post([id, event](Napi::Env env) {
      auto& subscriptions = Environment::of(env).subscriptions;
      const auto found = subscriptions.find(id);
      if (found == subscriptions.end()) return;
      found->second.callback.Value().Call({Napi::Boolean::New(env, event == Execution::Event::pipelineEnded)});
    });
  });
  return number(arguments, static_cast<double>(id));
});

const Export unsubscribe("unsubscribe", [](const Arguments& arguments) {
  Environment::of(arguments.Env()).subscriptions.erase(arguments[0].As<Napi::Number>().Int64Value());
  return arguments.Env().Undefined();
});

const Export keepAlive("keepAlive", [](const Arguments& arguments) {
  const std::shared_ptr<Mailbox> mailbox = Mailbox::of(arguments.Env());
  if (arguments[0].ToBoolean())
    mailbox->hold();
  else
    mailbox->release();
  return arguments.Env().Undefined();
});

}  // namespace
}  // namespace morsel
