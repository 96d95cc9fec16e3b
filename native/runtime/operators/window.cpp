// What bytecode needs to compute window functions: sorted rows by position, arrays beside them, and a few searches.

#include "runtime/operators/window.h"

#include <algorithm>
#include <numeric>

namespace morsel {
namespace {

Window& windowOf(State* state) {
  auto& window = *static_cast<Window*>(state);
  if (window.count() >= uint64_t{1} << 30)
    fail(ErrorCode::limit, "A window function has more than the limit of 1,073,741,823 rows");
  return window;
}

Extent oneMorsel(uint64_t units) { return {.units = units, .minimum = std::max<uint64_t>(units, 1)}; }

struct BindArray : Routine {
  explicit BindArray(Call& call) { call.setSlot(0, call.state<Window>().array<std::byte>(call.options()["array"])); }
};

struct BindOrder : Routine {
  explicit BindOrder(Call& call) { call.setSlot(0, call.state<Window>().order()); }
};

struct BindCount : Routine {
  explicit BindCount(Call& call) : count(static_cast<int32_t>(call.state<Window>().count())) {
    call.setSlot(0, &count);
  }
  int32_t count;
};

/** A source of positions. With `before` and `positions`, a morsel takes the whole partitions that begin in it. */
class ScanPositions : public Routine {
 public:
  static Extent extent(State* state, const Spec&) { return extentOfRows(windowOf(state).count()); }

  explicit ScanPositions(Call& call) {
    if (call.options()["before"].isNull()) return;
    before_ = call.state<Window>().array<int32_t>(call.options()["before"]);
    starts_ = call.state<Window>().array<int32_t>(call.options()["positions"]);
  }

  Flow run(Call& call) override {
    const auto aligned = [&](uint64_t position) {
      return before_ ? starts_[before_[position]] : static_cast<int32_t>(position);
    };
    if (!call.resumed) next_ = aligned(call.morsel().begin);
    const int32_t end = aligned(call.morsel().end);
    call.count = std::min<uint32_t>(end - next_, kVectorSize);
    std::iota(call.output<int32_t>(0), call.output<int32_t>(0) + call.count, next_);
    next_ += static_cast<int32_t>(call.count);
    return next_ < end ? Flow::more : Flow::next;
  }

 private:
  const int32_t* before_ = nullptr;
  const int32_t* starts_ = nullptr;
  int32_t next_ = 0;
};

/** Turns the 0 or 1 in each entry of `before` into the count of ones before it, and lists the `positions` of the ones.
 */
struct NumberMarks : Routine {
  static Extent extent(State* state, const Spec&) { return oneMorsel(windowOf(state).count()); }

  Flow run(Call& call) override {
    auto& window = call.state<Window>();
    auto* before = window.array<int32_t>(call.options()["before"]);
    auto* positions = window.array<int32_t>(call.options()["positions"]);
    int32_t marks = 0;
    for (int32_t position = 0, count = static_cast<int32_t>(window.count()); position <= count; ++position) {
      positions[marks] = position;
      marks += std::exchange(before[position], marks);
    }
    call.count = 0;
    return Flow::next;
  }
};

/** A source of the nodes of a segment tree over the rows, below the leaves. A vector's nodes have their children done.
 */
class ScanTreeNodes : public Routine {
 public:
  static Extent extent(State* state, const Spec&) { return oneMorsel(windowOf(state).count()); }

  Flow run(Call& call) override {
    if (!call.resumed) end_ = static_cast<int32_t>(call.morsel().end);
    call.count = std::min<uint32_t>(end_ / 2, kVectorSize);
    end_ -= static_cast<int32_t>(call.count);
    std::iota(call.output<int32_t>(0), call.output<int32_t>(0) + call.count, end_);
    return end_ > 1 ? Flow::more : Flow::next;
  }

 private:
  int32_t end_ = 0;
};

/** Gives the nodes of the segment tree that together cover each input row's positions from `start` up to `end`. */
class CoverRanges : public Routine {
 public:
  Flow run(Call& call) override {
    constexpr uint32_t kMostNodes = 64;
    if (!call.resumed) row_ = 0;
    const auto leaves = static_cast<int32_t>(call.state<Window>().count());
    auto* positions = call.output<uint32_t>(0);
    auto* nodes = call.output<int32_t>(1);
    const uint32_t rows = call.count;
    uint32_t count = 0;
    const auto giveIf = [&](int32_t wanted, int32_t node) {
      positions[count] = row_;
      nodes[count] = node;
      count += wanted;
    };
    for (; row_ < rows && count + kMostNodes <= kVectorSize; ++row_) {
      int32_t low = call.input<int32_t>(0)[row_] + leaves;
      for (int32_t high = call.input<int32_t>(1)[row_] + leaves; low < high; low = (low + 1) / 2, high /= 2) {
        giveIf(low & 1, low);
        giveIf(high & 1, high - 1);
      }
    }
    call.count = count;
    return row_ < rows ? Flow::more : Flow::next;
  }

 private:
  uint32_t row_ = 0;
};

/**
 * The first position, from `start` up to `end`, whose key is not before the given one, or with `pastEquals` is after
 * it. The inputs after those two are the key's parts from `firstPart` on; the earlier parts are the same throughout.
 */
class SearchKeys : public Routine {
 public:
  explicit SearchKeys(Call& call)
      : window_(call.state<Window>()),
        firstPart_(call.options()["firstPart"].size()),
        pastEquals_(call.options()["pastEquals"].flag()),
        key_(call.budget(), window_.width()) {}

  Flow run(Call& call) override {
    const KeyLayout& keys = window_.keys();
    const auto isBefore = [&](const std::byte* row) {
      return keys.compare(row, key_.data(), firstPart_, SIZE_MAX) < int{pastEquals_};
    };
    for (uint32_t row = 0; row < call.count; ++row) {
      for (size_t part = firstPart_; part < keys.parts().size(); ++part)
        keys.writePart(key_.data(), part, call, 2 + part - firstPart_, row);
      found_ =
          searchOnward(window_.order(), call.input<int32_t>(0)[row], call.input<int32_t>(1)[row], found_, isBefore);
      call.output<int32_t>(0)[row] = static_cast<int32_t>(found_);
    }
    return Flow::next;
  }

 private:
  const Window& window_;
  size_t firstPart_;
  bool pastEquals_;
  Buffer key_;
  uint64_t found_ = 0;
};

const StateKind<Window> window("window");
const RoutineKind<BindArray> bindArray("window.array");
const RoutineKind<BindOrder> bindOrder("window.order");
const RoutineKind<BindCount> bindCount("window.count");
const RoutineKind<ScanPositions> scanPositions("window.scan");
const RoutineKind<NumberMarks> numberMarks("window.number");
const RoutineKind<ScanTreeNodes> scanTreeNodes("window.tree");
const RoutineKind<CoverRanges> coverRanges("window.cover");
const RoutineKind<SearchKeys> searchKeys("window.search");

}  // namespace
}  // namespace morsel
