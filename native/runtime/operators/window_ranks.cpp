// Quantiles over a short moving frame, whose values are kept in one sorted array.

#include <algorithm>

#include "memory/allocator.h"
#include "runtime/operators/window.h"

namespace morsel {
namespace {

/**
 * The first two inputs are the start and the end of a frame over the array `keys`. Each further one is a rank from 0,
 * and has an output for the key there. Any task may begin at any row.
 */
class SelectInFrame : public Routine {
 public:
  explicit SelectInFrame(Call& call)
      : keys_(call.state<Window>().array<int64_t>(call.options()["keys"])), sorted_(call.budget()) {}

  Flow run(Call& call) override {
    for (uint32_t row = 0; row < call.count; ++row) {
      moveTo(call.input<int32_t>(0)[row], call.input<int32_t>(1)[row]);
      for (size_t output = 0; output < call.outputCount(); ++output) {
        const auto rank = static_cast<uint64_t>(call.input<int64_t>(2 + output)[row]);
        call.output<int64_t>(output)[row] = rank < sorted_.size() ? sorted_[rank] : 0;
      }
    }
    return Flow::next;
  }

 private:
  void moveTo(int32_t start, int32_t end) {
    if (start < start_ || end < end_ || start >= end_) {
      sorted_.assign(keys_ + start, keys_ + end);
      std::ranges::sort(sorted_);
      start_ = start;
      end_ = end;
    }
    while (start_ < start && end_ < end) replace(keys_[start_++], keys_[end_++]);
    while (start_ < start) sorted_.erase(sorted_.begin() + countBelow(keys_[start_++]));
    for (; end_ < end; ++end_) sorted_.insert(sorted_.begin() + countBelow(keys_[end_]), keys_[end_]);
  }

  void replace(int64_t leaving, int64_t entering) {
    int64_t* const from = sorted_.data() + countBelow(leaving);
    int64_t* const to = sorted_.data() + countBelow(entering);
    if (to > from) {
      *std::move(from + 1, to, from) = entering;
    } else {
      std::move_backward(to, from, from + 1);
      *to = entering;
    }
  }

  /** A binary search without branches, which would fail half of the time. */
  ptrdiff_t countBelow(int64_t key) const {
    if (sorted_.empty()) return 0;
    size_t first = 0;
    for (size_t size = sorted_.size(); size > 1; size -= size / 2)
      first += size / 2 * static_cast<size_t>(sorted_[first + size / 2 - 1] < key);
    return static_cast<ptrdiff_t>(first) + (sorted_[first] < key ? 1 : 0);
  }

  const int64_t* keys_;
  int32_t start_ = 0;
  int32_t end_ = 0;
  BudgetVector<int64_t> sorted_;
};

const RoutineKind<SelectInFrame> selectInFrame("window.select");

}  // namespace
}  // namespace morsel
