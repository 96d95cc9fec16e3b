#pragma once

#include <vector>

#include "runtime/spec.h"
#include "runtime/state.h"

namespace morsel {

struct RoutineEntry;

/** A vector at a byte offset of the frame or, for a negative location, wherever slot `~location` points. */
struct Operand {
  Type type;
  int32_t location;
};

struct CallSite {
  const RoutineEntry* routine = nullptr;
  int32_t state = -1;
  uint32_t firstSlot = 0;
  /** The frame offset of the guard, or -1. */
  int32_t guard = -1;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  Spec options;
  /** It has no state and no effect, so it may be abandoned and made again. */
  bool isPure = false;
};

struct Pipeline {
  /** The source is first. Those that no stage names are bindings, which only fill slots as a task starts. */
  std::vector<CallSite> calls;
  /** An index into `calls`, or the complement of a loop's number. */
  std::vector<int32_t> stages;
  uint32_t slotCount = 0;
  uint32_t counterCount = 0;
  /** What compiled code needs. The interpreter keeps its temporaries beyond it. */
  size_t frameBytes = 0;
  bool ordered = false;
  uint64_t minimumMorselRows = 1;
};

/** The native form of a program in src/bytecode/program.ts, without its loops. Immutable and shared by its runs. */
struct Program : State {
  struct Declaration {
    /** Null for a resource, which each run brings. */
    StateFactory factory = nullptr;
    Spec spec;
  };

  explicit Program(const Spec& spec);

  std::vector<Declaration> states;
  std::vector<Type> argumentTypes;
  std::vector<Pipeline> pipelines;
};

/** Runs one loop over `count` rows. Gives 0, or the number of a check that failed. */
using LoopFunction = int32_t (*)(std::byte* frame, void* const* slots, int32_t count);

/** The loops of one pipeline as machine code, which lives as long as this object. */
struct Code : State {
  std::vector<LoopFunction> loops;
};

}  // namespace morsel
