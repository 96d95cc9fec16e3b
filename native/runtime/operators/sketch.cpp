// HyperLogLog, with its registers inside an aggregate's state at the option `offset`.

#include <cmath>

#include "runtime/hash.h"
#include "runtime/routine.h"
#include "runtime/sketch.h"

namespace morsel {
namespace {

Sketch& sketchAt(const Call& call, size_t input, uint32_t row, size_t offset) {
  return *reinterpret_cast<Sketch*>(call.input<std::byte*>(input)[row] + offset);
}

template <class Visit>
void forGuardedRows(const Call& call, Visit visit) {
  const size_t offset = call.options()["offset"].size();
  const uint8_t* guard = call.guard();
  for (uint32_t row = 0; row < call.count; ++row)
    if (!guard || guard[row]) visit(row, offset);
}

/** Takes the state and a value, which is a text or an `i128`. */
const VectorFunction add("sketch.add", [](Call& call) {
  const bool isText = call.inputType(1) == Type::str;
  forGuardedRows(call, [&](uint32_t row, size_t offset) {
    const Text& value = call.input<Text>(1)[row];
    sketchAt(call, 0, row, offset).add(isText ? hashText(value) : hashWord(value.tail, hashWord(value.head)));
  });
});

const VectorFunction merge("sketch.merge", [](Call& call) {
  forGuardedRows(
      call, [&](uint32_t row, size_t offset) { sketchAt(call, 0, row, offset).merge(sketchAt(call, 1, row, offset)); });
});

const VectorFunction estimate("sketch.estimate", [](Call& call) {
  const size_t offset = call.options()["offset"].size();
  mapRows<int64_t, const std::byte*>(call, [&](const std::byte* state) {
    return std::llround(reinterpret_cast<const Sketch*>(state + offset)->estimate());
  });
});

}  // namespace
}  // namespace morsel
