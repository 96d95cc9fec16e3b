// What needs a list's elements in order: sorting, selection, and counting equal ones.

#include <algorithm>

#include "runtime/nested/layout.h"

namespace morsel {
namespace {

/** The elements of one list that are not NULL, to be put in order. It hides which type of key does that. */
class Ranking {
 public:
  Ranking() = default;
  Ranking(const Ranking&) = delete;
  Ranking& operator=(const Ranking&) = delete;
  virtual ~Ranking() = default;

  /** Gives the number of elements. */
  virtual uint32_t load(const Packed& list) = 0;
  /** Puts the ranks from `begin` up to `end` in order among themselves. */
  virtual void sort(uint32_t begin, uint32_t end) = 0;
  /** Puts the right element at `rank`, given that those before `settled` are no greater than the rest. */
  virtual void select(uint32_t settled, uint32_t rank) = 0;
  /** Leaves the first of each set of equal elements, in their order, and gives how many those are. */
  virtual uint32_t group() = 0;
  /** The place in the list of the element at a rank. */
  virtual uint32_t index(uint32_t rank) const = 0;
  /** How many elements were grouped into the one at a rank. */
  virtual uint32_t repeats(uint32_t rank) const = 0;
};

uint64_t hashOf(int64_t key) { return static_cast<uint64_t>(key ^ key >> 32) * 0x9E3779B97F4A7C15; }
uint64_t hashOf(int128 key) { return hashOf(static_cast<int64_t>(hashOf(static_cast<int64_t>(key >> 64)) ^ key)); }
uint64_t hashOf(std::string_view key) { return std::hash<std::string_view>()(key); }

template <class Key>
class RankingBy final : public Ranking {
 public:
  RankingBy(Call& call, Layout layout)
      : layout_(std::move(layout)),
        entries_(call.budget()),
        slots_(call.budget()),
        key_(call.budget()),
        keys_(call.budget()) {}

  uint32_t load(const Packed& list) override {
    if (layout_.isNested()) keys_.reset();
    entries_.clear();
    entries_.reserve(list.count());
    for (uint32_t index = 0; index < list.count(); ++index)
      if (list.valid(index)) entries_.push_back({keyOf(list.element(index, layout_.type())), index, 1});
    return entries_.size();
  }

  void sort(uint32_t begin, uint32_t end) override { std::sort(entries_.begin() + begin, entries_.begin() + end); }

  void select(uint32_t settled, uint32_t rank) override {
    const auto first = entries_.begin() + settled;
    if (rank == settled)
      std::iter_swap(first, std::min_element(first, entries_.end()));
    else
      std::nth_element(first, entries_.begin() + rank, entries_.end());
  }

  uint32_t group() override {
    uint32_t groups = 0;
    slots_.assign(std::bit_ceil(std::min(entries_.size() * 2 + 2, kFirstSlots)), 0);
    for (const Entry& entry : entries_) {
      uint32_t& slot = slotOf(entry.key);
      if (slot != 0) {
        ++entries_[slot - 1].repeats;
        continue;
      }
      entries_[groups] = entry;
      slot = ++groups;
      if (size_t{groups} * 2 <= slots_.size()) continue;
      slots_.assign(slots_.size() * 4, 0);
      for (uint32_t rank = 0; rank < groups; ++rank) slotOf(entries_[rank].key) = rank + 1;
    }
    entries_.resize(groups);
    return groups;
  }

  uint32_t index(uint32_t rank) const override { return entries_[rank].index; }
  uint32_t repeats(uint32_t rank) const override { return entries_[rank].repeats; }

 private:
  static constexpr size_t kFirstSlots = 1024;

  struct Entry {
    Key key;
    uint32_t index;
    uint32_t repeats;

    bool operator<(const Entry& other) const { return key < other.key; }
  };

  Key keyOf(std::string_view element) {
    if constexpr (std::is_same_v<Key, int64_t>) {
      return layout_.narrowKey(element.data());
    } else if constexpr (std::is_same_v<Key, int128>) {
      return layout_.wideKey(element.data());
    } else {
      if (!layout_.isNested()) return element;
      key_.clear();
      layout_.appendKey(key_, element);
      auto* kept = reinterpret_cast<char*>(keys_.allocate(key_.size()));
      copyBytes(kept, key_.view());
      return {kept, key_.size()};
    }
  }

  /** A slot holds a rank plus one, or zero where it is free. */
  uint32_t& slotOf(const Key& key) {
    size_t at = hashOf(key) >> (std::countl_zero(slots_.size()) + 1);
    while (slots_[at] != 0 && entries_[slots_[at] - 1].key != key) at = (at + 1) & (slots_.size() - 1);
    return slots_[at];
  }

  Layout layout_;
  BudgetVector<Entry> entries_;
  BudgetVector<uint32_t> slots_;
  ByteRun key_;
  Arena keys_;
};

/** Input 0 is a list, whose elements have the layout in the options. */
class RankingRoutine : public Routine {
 public:
  explicit RankingRoutine(Call& call) {
    Layout layout(call.options()["layout"]);
    type_ = layout.type();
    if (type_ == Type::str)
      ranking_ = std::make_unique<RankingBy<std::string_view>>(call, std::move(layout));
    else if (type_ == Type::i128)
      ranking_ = std::make_unique<RankingBy<int128>>(call, std::move(layout));
    else
      ranking_ = std::make_unique<RankingBy<int64_t>>(call, std::move(layout));
  }

 protected:
  uint32_t load(Call& call, const Packed& list) const {
    call.spend(32 * size_t{list.count()});
    return ranking_->load(list);
  }

  Type type_;
  std::unique_ptr<Ranking> ranking_;
};

/** With a positive `limit`, it keeps only so many of the elements that are not NULL. */
struct Sort : RankingRoutine {
  using RankingRoutine::RankingRoutine;

  Flow run(Call& call) override {
    const bool descending = call.options()["descending"].flag();
    const Spec& limit = call.options()["limit"];
    const bool nullsFirst = call.options()["nullsFirst"].flag();
    buildLists(call, type_, [&](ListBuilder& sorted, uint32_t row) {
      const Packed list = packedInput(call, 0, row);
      const uint32_t count = load(call, list);
      const auto addNulls = [&] {
        for (uint32_t added = count; added < list.count(); ++added) sorted.addNull();
      };
      const auto kept = static_cast<uint32_t>(limit.isNull() ? count : std::min<size_t>(count, limit.size()));
      const uint32_t begin = descending ? count - kept : 0;
      if (kept < count) ranking_->select(0, descending ? begin : kept);
      ranking_->sort(begin, begin + kept);
      if (nullsFirst) addNulls();
      for (uint32_t rank = 0; rank < kept; ++rank)
        sorted.add(list, ranking_->index(descending ? count - 1 - rank : rank));
      if (!nullsFirst) addNulls();
    });
    return Flow::next;
  }
};
const RoutineKind<Sort> sort("list.sort");

/** The first of each set of equal elements, without NULLs. */
struct Distinct : RankingRoutine {
  using RankingRoutine::RankingRoutine;

  Flow run(Call& call) override {
    buildLists(call, type_, [&](ListBuilder& distinct, uint32_t row) {
      const Packed list = packedInput(call, 0, row);
      load(call, list);
      for (uint32_t rank = 0, groups = ranking_->group(); rank < groups; ++rank)
        distinct.add(list, ranking_->index(rank));
    });
    return Flow::next;
  }
};
const RoutineKind<Distinct> distinct("list.distinct");

/** The distinct elements in order, and a list of how often each occurs, as `i128`. */
struct Tally : RankingRoutine {
  using RankingRoutine::RankingRoutine;

  Flow run(Call& call) override {
    ListBuilder counts(call, Type::i128);
    std::fill_n(call.output<Text>(1), call.count, Text{});
    buildLists(call, type_, [&](ListBuilder& distinct, uint32_t row) {
      const Packed list = packedInput(call, 0, row);
      load(call, list);
      const uint32_t groups = ranking_->group();
      ranking_->sort(0, groups);
      for (uint32_t rank = 0; rank < groups; ++rank) {
        const int128 repeats = ranking_->repeats(rank);
        distinct.add(list, ranking_->index(rank));
        counts.add({reinterpret_cast<const char*>(&repeats), sizeof repeats});
      }
      call.output<Text>(1)[row] = counts.finish();
    });
    return Flow::next;
  }
};
const RoutineKind<Tally> tally("list.tally");

/** The element that occurs most often, and of several the earliest. */
struct Commonest : RankingRoutine {
  using RankingRoutine::RankingRoutine;

  Flow run(Call& call) override {
    const ElementOutput output(call, 0, call.count);
    forEachRow(call, [&](uint32_t row) {
      const Packed list = packedInput(call, 0, row);
      if (load(call, list) == 0) return;
      uint32_t best = 0;
      for (uint32_t rank = 1, groups = ranking_->group(); rank < groups; ++rank)
        if (ranking_->repeats(rank) > ranking_->repeats(best)) best = rank;
      output.set(row, list.element(ranking_->index(best), type_));
    });
    return Flow::next;
  }
};
const RoutineKind<Commonest> commonest("list.commonest");

/** Each further input is a rank from 0 among the elements that are not NULL, and has an output for that element. */
struct Select : RankingRoutine {
  using RankingRoutine::RankingRoutine;

  Flow run(Call& call) override {
    std::vector<ElementOutput> outputs;
    outputs.reserve(call.outputCount());
    std::vector<std::pair<uint32_t, size_t>> requests(call.outputCount());
    for (size_t output = 0; output < call.outputCount(); ++output) outputs.emplace_back(call, output, call.count);
    forEachRow(call, [&](uint32_t row) {
      const Packed list = packedInput(call, 0, row);
      const uint32_t count = load(call, list);
      if (count == 0) return;
      for (size_t output = 0; output < outputs.size(); ++output)
        requests[output] = {std::clamp<int64_t>(call.input<int64_t>(output + 1)[row], 0, count - 1), output};
      std::sort(requests.begin(), requests.end());
      uint32_t settled = 0;
      for (const auto& [rank, output] : requests) {
        if (rank >= settled) ranking_->select(settled, rank);
        settled = rank + 1;
        outputs[output].set(row, list.element(ranking_->index(rank), type_));
      }
    });
    return Flow::next;
  }
};
const RoutineKind<Select> select("list.select");

}  // namespace
}  // namespace morsel
