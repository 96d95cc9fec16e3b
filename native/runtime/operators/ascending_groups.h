#pragma once

#include <span>

#include "memory/allocator.h"
#include "runtime/operators/keys.h"

namespace morsel {

/** Group rows that lie side by side. */
struct GroupRun {
  std::byte* rows;
  uint32_t count;
};

/**
 * One task's groups, for as long as its keys come in ascending order of their first word. A key is then either the
 * last one or a new one, so nothing is hashed or searched.
 */
class AscendingGroups {
 public:
  AscendingGroups(const KeyLayout& keys, std::string_view initial, const BudgetPtr& budget)
      : keys_(keys), initial_(initial), arena_(budget), runs_(budget) {}

  /** Gives the row of each key of the call's input. Returns false, and changes nothing, if they are out of order. */
  bool lookUp(const Call& call, std::byte** rows, Arena* text);

  /** For a new input, whose keys are likely to be the same ones again if they start lower. */
  void forbidRestarts() { restartsLeft_ = 0; }

  /** Each ascends by itself. */
  std::span<const GroupRun> runs() const { return runs_; }

 private:
  bool splitsAGroup(const Call& call) const;
  std::byte* addRows(uint32_t count, bool continuesRun);

  const KeyLayout& keys_;
  std::string_view initial_;
  Arena arena_;
  BudgetVector<GroupRun> runs_;
  std::byte* last_ = nullptr;
  /** A task that steals a morsel jumps back in the input. Keys that do so more often are going round in circles. */
  int restartsLeft_ = 16;
};

/** A row, and a later one with the same key. */
using GroupPair = std::pair<std::byte*, std::byte*>;

/**
 * Sorts ascending runs, and lists the groups that reach from one into the next. Returns false if runs overlap in any
 * other way.
 */
bool joinRuns(std::span<GroupRun> runs, const KeyLayout& keys, size_t width, BudgetVector<GroupPair>& shared);

}  // namespace morsel
