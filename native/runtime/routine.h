#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "runtime/call.h"
#include "scheduler/morsel_queue.h"

namespace morsel {

enum class Flow : uint8_t {
  /** Go on to the next stage with `call.count` rows. With none, the later stages are skipped. */
  next,
  /** The same, and run this call again, with `call.resumed` set, once the later stages are through. */
  more,
  /** Park the task, and run this call again on the same input after `Execution::wake`. */
  blocked,
};

/**
 * One call site in one task, built as `T(Call&)` before the task's first morsel. Cursors and task-local state are its
 * members. It is used by one thread at a time, and is destroyed when its pipeline ends. Any method may throw Failure.
 */
class Routine {
 public:
  Routine() = default;
  Routine(const Routine&) = delete;
  Routine& operator=(const Routine&) = delete;
  virtual ~Routine() = default;

  /** Handles one vector. A source yields the next vector of `call.morsel()`, whose first is not `resumed`. */
  virtual Flow run(Call&) { return Flow::next; }
  /** After every morsel, also one that brought this call no rows. */
  virtual void endMorsel(Call&) {}
  /** After the task's last morsel. Tasks finish concurrently. */
  virtual void finish(Call&) {}
};

struct RoutineEntry {
  std::unique_ptr<Routine> (*create)(Call&) = nullptr;
  /** Sources only: the work to share out, asked once as the pipeline opens. */
  Extent (*extent)(State*, const Spec& options) = nullptr;
  /** Set instead of `create` where there is nothing to remember between vectors. */
  void (*function)(Call&) = nullptr;
};
void registerRoutine(std::string_view name, RoutineEntry entry);
const RoutineEntry& findRoutine(std::string_view name);

/** A static `RoutineKind<T> kind("name")` makes T callable. A source also has `static Extent extent(State*, Spec)`. */
template <class T>
struct RoutineKind {
  explicit RoutineKind(std::string_view name) {
    RoutineEntry entry;
    entry.create = [](Call& call) -> std::unique_ptr<Routine> {
      if constexpr (std::is_constructible_v<T, Call&>)
        return std::make_unique<T>(call);
      else
        return std::make_unique<T>();
    };
    if constexpr (requires { &T::extent; }) entry.extent = &T::extent;
    registerRoutine(name, entry);
  }
};

/** A static `VectorFunction f("name", [](Call& call) { ... })` makes a function of whole vectors callable. */
struct VectorFunction {
  VectorFunction(std::string_view name, void (*function)(Call&)) { registerRoutine(name, {.function = function}); }
};

inline void spendOn(const Call& call, const Text& text) { call.spend(text.size()); }
inline void spendOn(const Call&, const auto&) {}

/** Sets output 0 to `compute(inputs...)` in each row that the guard lets through, and to zero in the others. */
template <class Out, class... In, class Compute>
void mapRows(Call& call, Compute compute) {
  [&]<size_t... Index>(std::index_sequence<Index...>) {
    const auto fill = [&, count = call.count, guard = call.guard()](Out* output, const In*... inputs) {
      for (uint32_t row = 0; row < count; ++row)
        output[row] = !guard || guard[row] ? ((spendOn(call, inputs[row]), ...), compute(inputs[row]...)) : Out{};
    };
    fill(call.output<Out>(0), call.input<In>(Index)...);
  }(std::index_sequence_for<In...>{});
}

/** Walks the morsel of a source whose units are rows. */
class RowCursor {
 public:
  /** Sets `call.count` to the size of the next vector, ending at `boundary` at the latest, and gives its first row. */
  uint64_t take(Call& call, uint64_t boundary = UINT64_MAX) {
    const uint64_t first = position(call);
    call.count = static_cast<uint32_t>(std::min({call.morsel().end - first, boundary - first, uint64_t{kVectorSize}}));
    next_ = first + call.count;
    return first;
  }
  uint64_t position(const Call& call) const { return call.resumed ? next_ : call.morsel().begin; }
  Flow flow(const Call& call) const { return next_ < call.morsel().end ? Flow::more : Flow::next; }

 private:
  uint64_t next_ = 0;
};

}  // namespace morsel
