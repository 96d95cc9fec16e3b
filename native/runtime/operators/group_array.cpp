// Grouping on a small, dense domain: each task keeps an array with one state for every possible key.

#include <mutex>

#include "runtime/operators/filled_array.h"
#include "runtime/routine.h"

namespace morsel {
namespace {

class GroupArrays : public State {
 public:
  GroupArrays(const Spec& spec, BudgetPtr budget)
      : budget_(std::move(budget)), initial_(spec["initial"].text()), size_(spec["size"].size()) {}

  uint64_t size() const { return size_; }
  size_t arrayCount() const { return arrays_.size(); }
  std::byte* state(size_t array, uint64_t index) const { return arrays_[array].data() + index * initial_.size(); }
  size_t width() const { return initial_.size(); }

  /** An array that no other task of this pipeline has. */
  std::byte* acquire() {
    {
      const std::lock_guard lock(mutex_);
      if (acquired_ < arrays_.size()) return arrays_[acquired_++].data();
    }
    Buffer array = filledArray(budget_, initial_, size_);
    const std::lock_guard lock(mutex_);
    ++acquired_;
    return arrays_.emplace_back(std::move(array)).data();
  }

  void pipelineEnded() override { acquired_ = 0; }

 private:
  BudgetPtr budget_;
  std::string initial_;
  uint64_t size_;
  std::mutex mutex_;
  std::vector<Buffer> arrays_;
  size_t acquired_ = 0;
};

struct BindArray : Routine {
  explicit BindArray(Call& call) { call.setSlot(0, call.state<GroupArrays>().acquire()); }
};

/** Points slot 0 at states of the first array, and slot 1 at the same states of each other array in turn. */
class MergeArrays : public Routine {
 public:
  static Extent extent(State* state, const Spec&) {
    const auto& arrays = *static_cast<GroupArrays*>(state);
    return {.units = arrays.arrayCount() > 1 ? arrays.size() : 0, .granule = kVectorSize};
  }

  Flow run(Call& call) override {
    const auto& arrays = call.state<GroupArrays>();
    if (other_ == 1) {
      first_ = cursor_.take(call);
      count_ = call.count;
    }
    call.count = count_;
    call.setSlot(0, arrays.state(0, first_));
    call.setSlot(1, arrays.state(other_, first_));
    if (++other_ < arrays.arrayCount()) return Flow::more;
    other_ = 1;
    return cursor_.flow(call);
  }

 private:
  RowCursor cursor_;
  size_t other_ = 1;
  uint64_t first_ = 0;
  uint32_t count_ = 0;
};

/** Points slot 0 at merged states, and slot 1 at the index of the first. */
class ScanArray : public Routine {
 public:
  static Extent extent(State* state, const Spec& options) {
    auto& arrays = *static_cast<GroupArrays*>(state);
    if (arrays.arrayCount() == 0) arrays.acquire();
    return {.units = arrays.size(), .granule = options["holdsValues"].flag() ? 1 : kVectorSize};
  }

  Flow run(Call& call) override {
    first_ = cursor_.take(call);
    call.setSlot(0, call.state<GroupArrays>().state(0, first_));
    call.setSlot(1, &first_);
    return cursor_.flow(call);
  }

 private:
  RowCursor cursor_;
  uint64_t first_ = 0;
};

const StateKind<GroupArrays> groupArrays("group_array");
const RoutineKind<BindArray> bindArray("group_array.bind");
const RoutineKind<MergeArrays> mergeArrays("group_array.merge");
const RoutineKind<ScanArray> scanArray("group_array.scan");

}  // namespace
}  // namespace morsel
