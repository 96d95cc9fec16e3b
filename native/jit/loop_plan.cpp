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

/** Whether a 128-bit value is only cut into narrower integers, as an interval is. */
bool isTakenApart(Loop loop, const Instruction& value) {
  const auto position = static_cast<int32_t>(&value - loop.data());
  const auto takesPart = [&](const Instruction& user) {
    if (!std::ranges::contains(user.operands, position)) return true;
    if (user.opcode == Opcode::convert) return user.type() == Type::i32 || user.type() == Type::i64;
    return user.opcode == Opcode::shiftRight && loop[user.operands[1]].opcode == Opcode::constant &&
           isTakenApart(loop, user);
  };
  return (value.opcode == Opcode::read || !value.kept) && std::ranges::all_of(loop.subspan(position + 1), takesPart);
}

bool hasVectorForm(Loop loop, const Instruction& instruction) {
  const Type type = instruction.type();
  switch (instruction.opcode) {
    case Opcode::read:
    case Opcode::column:
    case Opcode::shiftRight:
      return widthOf(type) <= 8 || (type == Type::i128 && isTakenApart(loop, instruction));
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

/** Work that goes lane by lane even in SIMD code, and more slowly than in scalar code. */
bool isLaneByLane(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  const bool divides = opcode == Opcode::divide || opcode == Opcode::remainder;
  return opcode == Opcode::pick || opcode == Opcode::load || (divides && instruction.type() == Type::i64);
}

bool onlyMovesData(Opcode opcode) {
  return opcode == Opcode::read || opcode == Opcode::column || opcode == Opcode::address || opcode == Opcode::convert;
}

bool gainsFromSimd(Loop loop, const std::vector<Placement>& placements) {
  int balance = 0;
  for (size_t position = 0; position < loop.size(); ++position) {
    const Instruction& instruction = loop[position];
    if (placements[position] == Placement::invariant) continue;
    if (placements[position] == Placement::guarded || !hasVectorForm(loop, instruction)) return false;
    if (isLaneByLane(instruction))
      --balance;
    else if (!onlyMovesData(instruction.opcode))
      ++balance;
  }
  return balance >= 0;
}

/** Finds the values that derive from a few narrow columns alone, such as an address computed from a dictionary code. */
std::vector<bool> findRecurring(Loop loop, const std::vector<Placement>& placements) {
  constexpr size_t kFewBits = 24;
  std::vector<size_t> varyingBits(loop.size());
  std::vector<bool> recurs(loop.size());
  for (size_t position = 0; position < loop.size(); ++position) {
    const Instruction& instruction = loop[position];
    size_t bits = 0;
    if (instruction.opcode == Opcode::column)
      bits = widthOf(instruction.storage()) * 8;
    else if (instruction.operands[0] < 0 || touchesState(instruction))
      bits = widthOf(instruction.type()) * 8;
    else
      for (const int32_t operand : instruction.operands) bits += operand < 0 ? 0 : varyingBits[operand];
    const size_t most = instruction.resultType() == Type::boolean ? 1 : kFewBits + 1;
    varyingBits[position] = placements[position] == Placement::invariant ? 0 : std::min(bits, most);
    recurs[position] = varyingBits[position] <= kFewBits;
  }
  return recurs;
}

}  // namespace

LoopPlan planLoop(Loop loop, bool optimize) {
  std::vector<Placement> placements;
  for (const Instruction& instruction : loop) placements.push_back(place(loop, instruction, placements, optimize));
  return {placements, optimize && gainsFromSimd(loop, placements), findRecurring(loop, placements)};
}

}  // namespace morsel::jit
