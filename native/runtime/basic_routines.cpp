#include <numeric>

#include "runtime/execution.h"
#include "runtime/routine.h"

namespace morsel {
namespace {

/** A source of the numbers from 0 up to `options.count`. */
class Range : public Routine {
 public:
  static Extent extent(State*, const Spec& options) {
    return {.units = options["count"].size(), .granule = kVectorSize};
  }

  Flow run(Call& call) override {
    const uint64_t first = cursor_.take(call);
    std::iota(call.output<uint64_t>(0), call.output<uint64_t>(0) + call.count, first);
    return cursor_.flow(call);
  }

 private:
  RowCursor cursor_;
};
const RoutineKind<Range> range("range");

/** Copies long text into memory that lasts until the query ends. */
class KeepText : public Routine {
 public:
  explicit KeepText(Call& call) : arena_(call.budget()) {}

  Flow run(Call& call) override {
    mapRows<Text, Text>(call, [this](const Text& text) { return copyInto(arena_, text); });
    return Flow::next;
  }
  void finish(Call& call) override { call.execution().adopt(std::move(arena_)); }

 private:
  Arena arena_;
};
const RoutineKind<KeepText> keepText("text.keep");

/** Numbers rows, as `i128`, so that the numbers grow with the rows' order whichever task gets them. */
class Ordinal : public Routine {
 public:
  Flow run(Call& call) override {
    auto* output = call.output<uint64_t>(0);
    for (size_t row = 0; row < call.count; ++row) {
      output[2 * row] = ++last_;
      output[2 * row + 1] = call.task().sequence;
    }
    return Flow::next;
  }

 private:
  uint64_t last_ = 0;
};
const RoutineKind<Ordinal> ordinal("ordinal");

/** Repeats each row as often as its input says, and numbers the copies from 0. */
class Repeat : public Routine {
 public:
  Flow run(Call& call) override {
    if (!call.resumed) row_ = copy_ = 0;
    const auto* counts = call.input<int64_t>(0);
    const uint8_t* guard = call.guard();
    const uint32_t rows = std::exchange(call.count, 0);
    for (; row_ < rows; ++row_, copy_ = 0) {
      for (; copy_ < (!guard || guard[row_] ? counts[row_] : 0); ++copy_, ++call.count) {
        if (call.count == kVectorSize) return Flow::more;
        call.output<uint32_t>(0)[call.count] = row_;
        call.output<int64_t>(1)[call.count] = copy_;
      }
    }
    return Flow::next;
  }

 private:
  uint32_t row_ = 0;
  int64_t copy_ = 0;
};
const RoutineKind<Repeat> repeat("repeat");

/** Zeroed bytes that one pipeline writes and later ones read. */
struct Block : State {
  Block(const Spec& spec, const BudgetPtr& budget) : bytes(budget, spec["bytes"].size(), Fill::zero) {}
  Buffer bytes;
};
const StateKind<Block> block("block");

struct BindBlock : Routine {
  explicit BindBlock(Call& call) { call.setSlot(0, call.state<Block>().bytes.data()); }
};
const RoutineKind<BindBlock> bindBlock("block.bind");

}  // namespace
}  // namespace morsel
