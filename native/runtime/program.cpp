#include "runtime/program.h"

#include "runtime/routine.h"

namespace morsel {
namespace {

std::vector<Operand> readOperands(const Spec& spec) {
  const std::vector<Spec>& numbers = spec.items();
  std::vector<Operand> operands;
  for (size_t index = 0; index + 1 < numbers.size(); index += 2)
    operands.push_back(
        {static_cast<Type>(numbers[index].integer()), static_cast<int32_t>(numbers[index + 1].integer())});
  return operands;
}

/** Reads what `packCall` in src/vm/runtime.ts writes. */
CallSite readCall(const Spec& spec) {
  const std::vector<Spec>& fields = spec.items();
  return {.routine = &findRoutine(fields.at(0).text()),
          .state = static_cast<int32_t>(fields.at(1).integer()),
          .firstSlot = static_cast<uint32_t>(fields.at(2).integer()),
          .guard = static_cast<int32_t>(fields.at(3).integer()),
          .inputs = readOperands(fields.at(4)),
          .outputs = readOperands(fields.at(5)),
          .options = fields.at(6),
          .isPure = fields.at(7).flag()};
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
