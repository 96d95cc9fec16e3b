// Builds and runs programs that have calls but no loops, as the generator and the driver in src/ would.
#pragma once

#include <functional>
#include <initializer_list>

#include "runtime/execution.h"
#include "runtime/routine.h"

namespace morsel::test {

/// Anything that a Spec can be made of.
struct Literal : Spec {
  Literal(Spec spec) : Spec(std::move(spec)) {}
  Literal(std::integral auto value) : Spec(ofInteger(value)) {}
  Literal(const char* text) : Spec(ofText(text)) {}
  Literal(std::string_view text) : Spec(ofText(std::string(text))) {}
  Literal(const std::string& text) : Spec(ofText(text)) {}
};
Spec list(std::initializer_list<Literal> items);
Spec record(std::initializer_list<std::pair<const char*, Literal>> members);

constexpr int kWorkers = 4;
constexpr uint64_t kRows = 100'000;
/// Shuffles the numbers below kRows.
inline uint64_t scattered(uint64_t number) { return number * 7919 % kRows; }

using Operands = std::vector<Operand>;

class Stages {
 public:
  /// Adds a call, of which the first is the source, and gives its outputs.
  Operands call(std::string_view routine, int32_t state, const Operands& inputs = {},
                const std::vector<Type>& outputs = {}, Spec options = record({}));
  /// The vectors that the latest call points its slots at.
  Operands slots(const std::vector<Type>& types);

 private:
  friend class Query;

  Pipeline pipeline_{.slotCount = 2, .frameBytes = Buffer::kAlignment};
};

class Query {
 public:
  Query();

  int32_t state(std::string_view kind, Spec spec);
  int32_t resource(StatePtr state);
  /// Adds a call that runs `body` on each vector, on whichever thread has it.
  Operands compute(Stages& stages, const Operands& inputs, const std::vector<Type>& outputs,
                   std::function<void(Call&)> body);
  void forEachRow(Stages& stages, const Operands& inputs, std::function<void(Call&, uint32_t)> body);
  /// Adds a source of `map(0)`, `map(1)` and so on.
  Operands numbers(Stages& stages, uint64_t count, std::function<uint64_t(uint64_t)> map);
  size_t add(const Stages& stages);

  /// Once all pipelines have been added.
  void start(const BudgetPtr& budget);
  Execution& execution() const { return *execution_; }
  /// Runs a pipeline on so many workers or, with none, on this thread. Gives whether it had any input.
  bool run(size_t pipeline, int workers);
  /// Adds the pipelines, and runs each on the workers with no limit on memory.
  void runAll(std::initializer_list<Stages> pipelines);

 private:
  std::shared_ptr<Program> program_;
  std::vector<StatePtr> resources_;
  std::shared_ptr<Execution> execution_;
};

}  // namespace morsel::test
