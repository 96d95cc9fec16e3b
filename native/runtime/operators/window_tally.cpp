// Keeps count of the values in a moving frame, for quantiles, modes and DISTINCT. A value is known by its code: its
// dense rank in its partition, from 1, or 0 in a row that does not count.

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

#include "memory/allocator.h"
#include "runtime/execution.h"
#include "runtime/operators/window.h"

namespace morsel {
namespace {

/** A tree over the codes of one partition. Moving the frame costs a logarithm for each row that enters or leaves. */
class Tally {
 public:
  /** What the frame holds of a range of codes. `first` is the first position of the code that has `most` rows. */
  struct Node {
    int32_t rows = 0;
    int32_t codes = 0;
    int32_t most = 0;
    int32_t first = 0;
  };

  Tally(const BudgetPtr& budget, const int32_t* codes)
      : codes_(codes), ends_(budget), occurrences_(budget), nodes_(budget) {}

  /** `edges` holds the start and the end of each span of the frame, in order. */
  void moveTo(int32_t start, int32_t end, std::span<const int32_t> edges) {
    if (start != start_) load(start, end, edges.size());
    previous_.swap(edges_);
    edges_.assign(edges.begin(), edges.end());
    for (size_t edge = 0; edge < edges_.size(); edge += 2) {
      recountOutside(edges_[edge], edges_[edge + 1], previous_[edge], previous_[edge + 1]);
      recountOutside(previous_[edge], previous_[edge + 1], edges_[edge], edges_[edge + 1]);
    }
  }

  const Node& whole() const { return nodes_[1]; }

  /** A position of the value at a rank from 0, among the frame's rows or among its codes. */
  int32_t positionAt(int64_t rank, int32_t Node::* weight) const {
    size_t node = 1;
    while (node < leaves_) {
      node *= 2;
      if (rank >= nodes_[node].*weight) rank -= nodes_[node++].*weight;
    }
    return nodes_[node].first;
  }

 private:
  void load(int32_t start, int32_t end, size_t edgeCount) {
    start_ = start;
    leaves_ = std::bit_ceil(static_cast<size_t>(*std::max_element(codes_ + start, codes_ + end)) + 1);
    nodes_.assign(2 * leaves_, Node{});
    edges_.assign(edgeCount, start);
    ends_.assign(leaves_, 0);
    for (int32_t position = start; position < end; ++position) ++ends_[codes_[position]];
    std::exclusive_scan(ends_.begin(), ends_.end(), ends_.begin(), 0);
    occurrences_.resize(end - start);
    for (int32_t position = start; position < end; ++position) occurrences_[ends_[codes_[position]]++] = position;
  }

  /** Recounts the codes from `start` up to `end` that lie outside another span. */
  void recountOutside(int32_t start, int32_t end, int32_t otherStart, int32_t otherEnd) {
    for (int32_t position = start; position < std::min(end, otherStart); ++position) recount(codes_[position]);
    for (int32_t position = std::max(start, otherEnd); position < end; ++position) recount(codes_[position]);
  }

  void recount(int32_t code) {
    if (code == 0) return;
    Node leaf;
    auto from = occurrences_.begin() + ends_[code - 1];
    const auto last = occurrences_.begin() + ends_[code];
    for (size_t edge = 0; edge < edges_.size(); edge += 2) {
      from = std::lower_bound(from, last, edges_[edge]);
      const auto count = static_cast<int32_t>(std::lower_bound(from, last, edges_[edge + 1]) - from);
      if (leaf.rows == 0 && count > 0) leaf.first = *from;
      leaf.rows += count;
    }
    leaf.codes = leaf.rows > 0 ? 1 : 0;
    leaf.most = leaf.rows;
    nodes_[leaves_ + code] = leaf;
    for (size_t node = (leaves_ + code) / 2; node > 0; node /= 2) {
      const Node& left = nodes_[2 * node];
      const Node& right = nodes_[2 * node + 1];
      const Node& best = left.most > right.most || (left.most == right.most && left.first < right.first) ? left : right;
      nodes_[node] = {left.rows + right.rows, left.codes + right.codes, best.most, best.first};
    }
  }

  const int32_t* codes_;
  int32_t start_ = -1;
  size_t leaves_ = 0;
  std::vector<int32_t> edges_;
  std::vector<int32_t> previous_;
  /** The positions of each code in order, one code after another, and where those of each end. */
  BudgetVector<int32_t> ends_;
  BudgetVector<int32_t> occurrences_;
  BudgetVector<Node> nodes_;
};

/** The first inputs are the start and the end of the row's partition, and of each of its frame's `spans`. */
class TallyRoutine : public Routine {
 public:
  explicit TallyRoutine(Call& call)
      : tally_(call.budget(), call.state<Window>().array<int32_t>(call.options()["codes"])),
        edges_(2 * call.options()["spans"].size()) {}

 protected:
  void moveTo(Call& call, uint32_t row) {
    call.execution().throwIfStopped();
    for (size_t edge = 0; edge < edges_.size(); ++edge) edges_[edge] = call.input<int32_t>(2 + edge)[row];
    tally_.moveTo(call.input<int32_t>(0)[row], call.input<int32_t>(1)[row], edges_);
  }

  Tally tally_;
  std::vector<int32_t> edges_;
};

/** Gives the count of distinct values, a position of the commonest, and one of the value at each further input's rank.
 */
struct Summarize : TallyRoutine {
  using TallyRoutine::TallyRoutine;

  Flow run(Call& call) override {
    for (uint32_t row = 0; row < call.count; ++row) {
      moveTo(call, row);
      call.output<int32_t>(0)[row] = tally_.whole().codes;
      call.output<int32_t>(1)[row] = tally_.whole().first;
      for (size_t output = 2; output < call.outputCount(); ++output)
        call.output<int32_t>(output)[row] =
            tally_.positionAt(call.input<int64_t>(edges_.size() + output)[row], &Tally::Node::rows);
    }
    return Flow::next;
  }
};

/** Gives a row for each distinct value in each input row's frame, with the first position that has it. */
class ListDistinct : public TallyRoutine {
 public:
  using TallyRoutine::TallyRoutine;

  Flow run(Call& call) override {
    if (!call.resumed) {
      row_ = 0;
      rank_ = 0;
    }
    const uint32_t rows = std::exchange(call.count, 0);
    for (; row_ < rows; ++row_, rank_ = 0) {
      moveTo(call, row_);
      for (; rank_ < tally_.whole().codes; ++rank_) {
        if (call.count == kVectorSize) return Flow::more;
        call.output<uint32_t>(0)[call.count] = row_;
        call.output<int32_t>(1)[call.count++] = tally_.positionAt(rank_, &Tally::Node::codes);
      }
    }
    return Flow::next;
  }

 private:
  uint32_t row_ = 0;
  int32_t rank_ = 0;
};

const RoutineKind<Summarize> summarize("window.summarize");
const RoutineKind<ListDistinct> listDistinct("window.distinct");

}  // namespace
}  // namespace morsel
