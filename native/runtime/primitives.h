#pragma once

#include "runtime/instruction.h"

namespace morsel {

/** One instruction over one vector, for the work that the interpreter's JavaScript kernels cannot do. */
struct Primitive {
  Loop loop;
  const Instruction& instruction;
  std::byte* frame;
  void* const* slots;
  uint32_t count;

  const Instruction& operand(size_t index) const { return loop[instruction.operands[index]]; }
  template <class T>
  const T* input(size_t index) const {
    return reinterpret_cast<const T*>(frame + operand(index).offset);
  }
  /** Null for an update whose result nothing uses. */
  template <class T>
  T* output() const {
    return instruction.offset < 0 ? nullptr : reinterpret_cast<T*>(frame + instruction.offset);
  }
};

void runPrimitive(const Primitive& primitive);

}  // namespace morsel
