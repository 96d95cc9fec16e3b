// What src/vm/interpreter.ts and src/vm/frame.ts need.

#include "addon/addon.h"
#include "addon/typed_array.h"
#include "runtime/execution.h"
#include "runtime/pipeline_run.h"
#include "runtime/primitives.h"

namespace morsel {
namespace {

const Export addressOf("addressOf", [](const Arguments& arguments) -> Napi::Value {
  const auto address = reinterpret_cast<uintptr_t>(elementsOf<std::byte>(arguments[0]).data());
  return Napi::BigInt::New(arguments.Env(), static_cast<uint64_t>(address));
});

const Export runPrimitives("runPrimitives", [](const Arguments& arguments) {
  void* const* slots = nullptr;
  if (!arguments[0].IsUndefined())
    slots = fromHandle<Execution>(arguments[0])->run().inlineTask().context().slots.data();
  std::byte* frame = elementsOf<std::byte>(arguments[1]).data();
  const Loop loop = elementsOf<const Instruction, int32_t>(arguments[2]);
  const uint32_t start = arguments[3].As<Napi::Number>();
  const uint32_t end = arguments[4].As<Napi::Number>();
  const uint32_t count = arguments[5].As<Napi::Number>();
  for (const Instruction& instruction : loop.subspan(start, end - start))
    runPrimitive({loop, instruction, frame, slots, count});
  return Napi::Value();
});

}  // namespace
}  // namespace morsel
