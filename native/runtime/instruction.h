#pragma once

#include <array>
#include <span>

#include "runtime/opcode.generated.h"
#include "runtime/types.h"

namespace morsel {

/** One core opcode, as src/bytecode/encode.ts writes it. `Instruction` in src/bytecode/program.ts has the manual. */
struct Instruction {
  Opcode opcode;
  int32_t typeNumber;
  int32_t resultTypeNumber;
  /** Positions in the loop, padded with -1. */
  std::array<int32_t, 3> operands;
  std::array<int32_t, 2> immediates;
  int32_t offset;
  int32_t kept;
  std::array<std::byte, 16> constant;

  Type type() const { return static_cast<Type>(typeNumber); }
  Type resultType() const { return static_cast<Type>(resultTypeNumber); }
  bool isUpdate() const { return opcode >= Opcode::updateAdd && opcode <= Opcode::updateXor; }
  /** The type that the value has in memory, for an opcode that reads or writes there. */
  Type storage() const { return isUpdate() ? type() : static_cast<Type>(immediates[1]); }
};
static_assert(sizeof(Instruction) == 14 * sizeof(int32_t));

constexpr bool isFloat(Type type) { return type == Type::f32 || type == Type::f64; }

using Loop = std::span<const Instruction>;

}  // namespace morsel
