#include "jit/loop_plan.h"

#include <algorithm>

namespace morsel::jit {
namespace {

bool touchesState(const Instruction& instruction) {
  return instruction.isUpdate() || instruction.opcode == Opcode::store || instruction.opcode == Opcode::peek;
}

/** What the instruction's address derives from: a position in the loop, or the complement of a slot. */
int32_t rootOf(Loop loop, const Instruction& instruction) {
  int32_t position = instruction.operands[0];
  while (loop[position].opcode == Opcode::address) position = loop[position].operands[0];
  return loop[position].opcode == Opcode::base ? ~loop[position].immediates[0] : position;
}

bool sharesField(Loop loop, const Instruction& update) {
  return std::ranges::any_of(loop, [&](const Instruction& other) {
    return &other != &update && touchesState(other) && other.immediates[0] == update.immediates[0] &&
           rootOf(loop, other) == rootOf(loop, update);
  });
}

/** Regrouping changes how floats round, which only the sums of optimised code may do. */
bool mayRegroup(const Instruction& update, bool optimize) {
  if (update.type() == Type::str || update.opcode == Opcode::updateMultiply) return false;
  return optimize || !isFloat(update.type());
}

Placement place(Loop loop, const Instruction& instruction, const std::vector<Placement>& earlier, bool optimize) {
  const auto isInvariant = [&](int32_t operand) { return operand < 0 || earlier[operand] == Placement::invariant; };
  if (instruction.isUpdate()) {
    const bool reducible = instruction.offset < 0 && isInvariant(instruction.operands[0]) &&
                           mayRegroup(instruction, optimize) && !sharesField(loop, instruction);
    return reducible ? Placement::reduced : Placement::guarded;
  }
  switch (instruction.opcode) {
    case Opcode::fail:
      return Placement::reduced;
    case Opcode::store:
      return Placement::guarded;
    case Opcode::position:
    case Opcode::read:
    case Opcode::column:
    case Opcode::peek:
      return Placement::row;
    default:
      return std::ranges::all_of(instruction.operands, isInvariant) ? Placement::invariant : Placement::row;
  }
}

bool isWidened(Loop loop, int32_t position) {
  const Instruction& value = loop[position];
  if (value.opcode == Opcode::constant) return true;
  return value.opcode == Opcode::convert && !isFloat(loop[value.operands[0]].resultType());
}

bool hasVectorForm(Loop loop, const Instruction& instruction) {
  const Type type = instruction.type();
  switch (instruction.opcode) {
    case Opcode::peek:
      return false;
    // A 128-bit sum of narrower values is gathered in 64-bit parts.
    case Opcode::updateAdd:
      return type != Type::i128 || isWidened(loop, instruction.operands[1]);
    case Opcode::convert:
      return type != Type::i128 || !instruction.kept;
    case Opcode::divide:
      return isFloat(type) || (type != Type::i128 && loop[instruction.operands[1]].opcode == Opcode::constant);
    case Opcode::remainder:
      return !isFloat(type) && type != Type::i128 && loop[instruction.operands[1]].opcode == Opcode::constant;
    case Opcode::multiplyOverflows:
      return type == Type::i32;
    default:
      return widthOf(type) <= 8;
  }
}

}  // namespace

LoopPlan planLoop(Loop loop, bool optimize) {
  LoopPlan plan{.vectorize = optimize};
  for (const Instruction& instruction : loop) {
    const Placement placement = place(loop, instruction, plan.placements, optimize);
    plan.placements.push_back(placement);
    if (placement == Placement::guarded || (placement != Placement::invariant && !hasVectorForm(loop, instruction)))
      plan.vectorize = false;
  }
  return plan;
}

}  // namespace morsel::jit
