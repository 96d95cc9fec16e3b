#include "runtime/program.h"

#include "runtime/routine.h"

namespace morsel {
namespace {

std::vector<Operand> readOperands(const Spec& spec) {
  std::vector<Operand> operands;
  for (const Spec& operand : spec.items())
    operands.push_back({operand["type"].type(), static_cast<int32_t>(operand["location"].integer())});
  return operands;
}

CallSite readCall(const Spec& spec) {
  return {.routine = &findRoutine(spec["routine"].text()),
          .state = static_cast<int32_t>(spec["state"].integer()),
          .firstSlot = static_cast<uint32_t>(spec["firstSlot"].integer()),
          .guard = static_cast<int32_t>(spec["guard"].integer()),
          .inputs = readOperands(spec["inputs"]),
          .outputs = readOperands(spec["outputs"]),
          .options = spec["options"]};
}

Pipeline readPipeline(const Spec& spec) {
  Pipeline pipeline;
  for (const Spec& call : spec["calls"].items()) pipeline.calls.push_back(readCall(call));
  for (const Spec& stage : spec["stages"].items()) pipeline.stages.push_back(static_cast<int32_t>(stage.integer()));
  pipeline.slotCount = spec["slotCount"].size();
  pipeline.counterCount = spec["counterCount"].size();
  pipeline.frameBytes = spec["frameBytes"].size();
  pipeline.ordered = spec["ordered"].flag();
  pipeline.minimumMorselRows = spec["minimumMorselRows"].size();
  return pipeline;
}

}  // namespace

Program::Program(const Spec& spec) {
  for (const Spec& state : spec["states"].items())
    states.push_back({state["kind"].isNull() ? nullptr : findState(state["kind"].text()), state["spec"]});
  for (const Spec& type : spec["argumentTypes"].items()) argumentTypes.push_back(type.type());
  for (const Spec& pipeline : spec["pipelines"].items()) pipelines.push_back(readPipeline(pipeline));
}

}  // namespace morsel
