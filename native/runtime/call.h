#pragma once

#include <string_view>

#include "memory/arena.h"
#include "runtime/failure.h"
#include "runtime/program.h"
#include "runtime/text.h"
#include "scheduler/morsel_queue.h"

namespace morsel {

class Execution;

inline Text copyInto(Arena& arena, const Text& text) {
  if (text.isInline()) return text;
  return {text.head, reinterpret_cast<uint64_t>(std::memcpy(arena.allocate(text.size()), text.data(), text.size()))};
}

/** What the calls of one task share. */
struct TaskContext {
  Execution& execution;
  BudgetPtr budget;
  /** The frame moves when a task changes tier, so addresses in it hold for one vector only. */
  std::byte* frame = nullptr;
  std::vector<void*> slots;
  Morsel morsel{};
  /** Orders morsels across all pipelines of a query. */
  uint64_t sequence = 0;
  /** Set by a call that has all it needs from this morsel. */
  bool morselSatisfied = false;
  /** What calls have passed to `spend` in this morsel, and the sum at which to look up from the work next. */
  uint64_t spent = 0;
  uint64_t nextLook = 0;
  /** What a morsel may spend on this thread. */
  uint64_t allowance = UINT64_MAX;
};

/** Thrown out of a pure call that has used up its task's allowance. */
struct Overspent {};

/** A runtime call's view of its operands. Vectors in the frame are 64-byte aligned, with 64 bytes of slack after. */
class Call {
 public:
  Call(TaskContext& task, const CallSite& site, State* state)
      : task_(task), site_(site), state_(state), scratch_(task.budget) {}

  /** Rows in. A call that filters or multiplies rows sets it to the rows out. */
  uint32_t count = 0;
  /** Whether this call answered `more` last time, and so is still at work on the same input. */
  bool resumed = false;

  size_t inputCount() const { return site_.inputs.size(); }
  Type inputType(size_t index) const { return site_.inputs[index].type; }
  /** May lie in a table or a caller's buffer, so there may be nothing readable past `count` rows. */
  template <class T>
  const T* input(size_t index) const {
    const int32_t location = site_.inputs[index].location;
    return static_cast<const T*>(location < 0 ? task_.slots[~location] : task_.frame + location);
  }
  size_t outputCount() const { return site_.outputs.size(); }
  Type outputType(size_t index) const { return site_.outputs[index].type; }
  /** Never overlaps an input. Every row must be written. */
  template <class T>
  T* output(size_t index) const {
    return reinterpret_cast<T*>(task_.frame + site_.outputs[index].location);
  }
  /** Null when every row counts. A row whose guard is 0 must not raise. */
  const uint8_t* guard() const {
    return site_.guard < 0 ? nullptr : reinterpret_cast<const uint8_t*>(task_.frame + site_.guard);
  }

  /** Points one of this call's slots at memory, for the `column` and `base` opcodes. */
  void setSlot(size_t index, const void* address) { task_.slots[site_.firstSlot + index] = const_cast<void*>(address); }

  const Spec& options() const { return site_.options; }
  template <class T>
  T& state() const {
    return *static_cast<T*>(state_);
  }
  const BudgetPtr& budget() const { return task_.budget; }
  Execution& execution() const { return task_.execution; }
  TaskContext& task() const { return task_; }
  const Morsel& morsel() const { return task_.morsel; }

  /**
   * Announces work that grows with the size of a value, in units of about a nanosecond. It throws if the query has been
   * stopped, and to move a pure call off the JS thread.
   */
  void spend(uint64_t units) const {
    if (units <= kTrifle) return;
    task_.spent += units;
    if (task_.spent >= task_.nextLook) [[unlikely]]
      lookUp();
  }

  /** Memory that lasts until this call runs again, which is after every later stage is through with the vector. */
  Arena& scratch() { return scratch_; }
  char* allocateText(size_t length) {
    if (length > kLongestText) fail(ErrorCode::limit, "A value is longer than the limit of 1 GB");
    spend(length);
    return reinterpret_cast<char*>(scratch_.allocate(length));
  }
  Text copyText(std::string_view bytes) {
    if (bytes.size() <= Text::kInlineCapacity) return Text::of(bytes);
    return Text::of(static_cast<char*>(std::memcpy(allocateText(bytes.size()), bytes.data(), bytes.size())),
                    bytes.size());
  }

 private:
  static constexpr size_t kLongestText = size_t{1} << 30;
  /** A whole vector of such work takes well under a millisecond. */
  static constexpr uint64_t kTrifle = 256;

  void lookUp() const;

  TaskContext& task_;
  const CallSite& site_;
  State* state_;
  Arena scratch_;
};

}  // namespace morsel
