#pragma once

#include <vector>

#include "runtime/instruction.h"

namespace morsel::jit {

/** Where in a compiled loop an instruction runs. */
enum class Placement : uint8_t {
  /** It is the same in every row, so it runs once, before the loop. */
  invariant,
  /** In every row. */
  row,
  /** A store or update that goes to memory in each row where its guard holds. */
  guarded,
  /** An update or `fail` that gathers in registers, and takes effect after the loop. */
  reduced,
};

struct LoopPlan {
  std::vector<Placement> placements;
  /** Whether rows are independent of each other, and SIMD would make them faster. */
  bool vectorize = false;
  /** For each instruction, whether it takes so few values that as an address it meets the same fields over and over. */
  std::vector<bool> recurs;
};

LoopPlan planLoop(Loop loop, bool optimize);

}  // namespace morsel::jit
