#pragma once

#include <memory>
#include <string_view>

#include "memory/budget.h"
#include "runtime/spec.h"

namespace morsel {

/** Whatever outlives a task: an operator's shared state, a table version, an open file, a result. */
class State {
 public:
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  virtual ~State() = default;

  /** Runs once after a pipeline whose calls name this state has ended well, and all its routines have finished. */
  virtual void pipelineEnded() {}
};
using StatePtr = std::shared_ptr<State>;

using StateFactory = StatePtr (*)(const Spec&, const BudgetPtr&);
void registerState(std::string_view kind, StateFactory factory);
StateFactory findState(std::string_view kind);

/** A static `StateKind<T> kind("name")` lets programs declare states built as `T(spec, budget)`. */
template <class T>
struct StateKind {
  explicit StateKind(std::string_view kind) {
    registerState(
        kind, [](const Spec& spec, const BudgetPtr& budget) -> StatePtr { return std::make_shared<T>(spec, budget); });
  }
};

}  // namespace morsel
