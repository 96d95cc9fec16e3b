#include "runtime/operators/probe.h"
#include "runtime/operators/sorted_rows.h"

namespace morsel {
namespace {

/**
 * Pairs each input row with a stretch of sorted rows. The inputs are the `equalParts` that must be equal, and then the
 * remaining parts of the key once for the lower bound and once for the upper, where those exist.
 */
class ProbeSorted : public Probe {
 public:
  explicit ProbeSorted(Call& call)
      : Probe(call, call.state<SortedRows>().width()),
        table_(call.state<SortedRows>()),
        equalParts_(call.options()["equalParts"].size()),
        nearest_(call.options()["nearest"].flag()),
        key_(call.budget(), table_.width()) {
    const size_t parts = table_.keys().parts().size();
    size_t nextInput = equalParts_;
    for (auto [edge, name] : {std::pair{&lower_, "lower"}, std::pair{&upper_, "upper"}}) {
      const Spec& kind = call.options()[name];
      const bool isUpper = edge == &upper_;
      *edge = {.partCount = equalParts_, .firstInput = nextInput, .pastEquals = isUpper};
      if (kind.isNull()) continue;
      edge->partCount = parts;
      edge->pastEquals = (kind.text() == "inclusive") == isUpper;
      nextInput += parts - equalParts_;
    }
  }

 private:
  /** One end of the stretch: the first row that is not before the key, or with `pastEquals` the first after it. */
  struct Edge {
    size_t partCount;
    size_t firstInput;
    bool pastEquals;
    uint64_t lastFound = 0;
  };

  void start(const Call&, const uint8_t* eligible) override {
    eligible_ = eligible;
    nextRow_ = 0;
    begin_ = end_ = 0;
  }

  bool fill(const Call& call, Pairs& pairs) override {
    if (!call.guard()) eligible_ = call.input<uint8_t>(call.inputCount() - 1);  // the frame may have moved
    while (pairs.count < kVectorSize) {
      if (begin_ < end_ && !isSettled(nextRow_ - 1)) {
        const auto taken = static_cast<uint32_t>(std::min<uint64_t>({end_ - begin_, kVectorSize - pairs.count}));
        std::fill_n(pairs.positions + pairs.count, taken, static_cast<int32_t>(nextRow_ - 1));
        std::copy_n(table_.order() + begin_, taken, pairs.rows + pairs.count);
        pairs.count += taken;
        begin_ += taken;
        continue;
      }
      if (nextRow_ == call.count) return false;
      const uint32_t row = nextRow_++;
      begin_ = end_ = 0;
      if (eligible_[row]) findStretch(call, row);
      if (begin_ < end_ || !padsInPlace() || (call.guard() && !call.guard()[row])) continue;
      pairs.positions[pairs.count] = static_cast<int32_t>(row);
      pairs.rows[pairs.count++] = zeros();
    }
    return true;
  }

  void findStretch(const Call& call, uint32_t row) {
    begin_ = find(call, row, lower_);
    end_ = find(call, row, upper_);
    if (!nearest_ || begin_ >= end_) return;
    if (upper_.partCount > equalParts_)
      begin_ = end_ - 1;
    else
      end_ = begin_ + 1;
  }

  uint64_t find(const Call& call, uint32_t row, Edge& edge) const {
    const KeyLayout& keys = table_.keys();
    for (size_t part = 0; part < edge.partCount; ++part)
      keys.writePart(key_.data(), part, call, part < equalParts_ ? part : edge.firstInput + part - equalParts_, row);
    const auto isBefore = [&](const std::byte* sorted) {
      return keys.compare(sorted, key_.data(), 0, edge.partCount) < int{edge.pastEquals};
    };
    edge.lastFound = searchOnward(table_.order(), 0, table_.count(), edge.lastFound, isBefore);
    return edge.lastFound;
  }

  const SortedRows& table_;
  size_t equalParts_;
  bool nearest_;
  Buffer key_;
  Edge lower_{};
  Edge upper_{};
  const uint8_t* eligible_ = nullptr;
  uint32_t nextRow_ = 0;
  /** What is left of the stretch of the row before `nextRow_`. */
  uint64_t begin_ = 0;
  uint64_t end_ = 0;
};

const RoutineKind<ProbeSorted> probeSorted("sorted_rows.probe");

}  // namespace
}  // namespace morsel
