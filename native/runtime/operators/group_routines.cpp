#include <algorithm>
#include <bit>

#include "runtime/operators/group_table.h"

namespace morsel {
namespace {

GroupTable& sealed(State* state) {
  auto& table = *static_cast<GroupTable*>(state);
  table.seal();
  return table;
}

/** Gives the address of each key's group. */
class LookUpGroups : public Routine {
 public:
  explicit LookUpGroups(Call& call) : groups_(call.state<GroupTable>().acquire()) {}

  Flow run(Call& call) override {
    groups_.lookUp(call, call.output<std::byte*>(0));
    return Flow::next;
  }

  void finish(Call& call) override { call.state<GroupTable>().release(groups_); }

 private:
  LocalGroups& groups_;
};

/**
 * A source of pairs of rows with one key: the row that stays, and a row to merge into it. A morsel does the partitions
 * that begin in it.
 */
class MergeGroups : public Routine {
 public:
  static Extent extent(State* state, const Spec&) {
    const GroupTable& table = sealed(state);
    if (!table.isPartitioned()) return {.units = table.neighbours.size(), .minimum = table.neighbours.size() + 1};
    const uint64_t rows = table.needsMerge() ? table.starts.back() : 0;
    return {.units = rows, .minimum = std::max<uint64_t>(rows / kGroupPartitions, kVectorSize)};
  }

  explicit MergeGroups(Call& call) : table_(call.state<GroupTable>()) {}

  Flow run(Call& call) override {
    if (!table_.isPartitioned()) return pairNeighbours(call);
    if (!call.resumed) {
      for (nextPartition_ = 0; startOf(nextPartition_) < call.morsel().begin;) ++nextPartition_;
      run_ = endRun_ = 0;
    }
    call.count = 0;
    while (run_ < endRun_ || openPartition(call)) {
      if (call.count + table_.runs[run_].count > kVectorSize) return Flow::more;
      pairUp(table_.runs[run_++], call);
    }
    return Flow::next;
  }

 private:
  Flow pairNeighbours(Call& call) {
    const uint64_t first = cursor_.take(call);
    for (uint32_t index = 0; index < call.count; ++index) {
      const auto [target, source] = table_.neighbours[first + index];
      storeUnaligned(source, uint64_t{0});
      call.output<std::byte*>(0)[index] = target;
      call.output<std::byte*>(1)[index] = source;
    }
    return cursor_.flow(call);
  }

  uint64_t startOf(size_t partition) const { return table_.starts[table_.firstRuns[partition]]; }

  bool openPartition(const Call& call) {
    while (run_ == endRun_) {
      if (startOf(nextPartition_) >= call.morsel().end) return false;
      run_ = table_.firstRuns[nextPartition_];
      endRun_ = table_.firstRuns[++nextPartition_];
    }
    directory_.reset(call.budget(), std::bit_ceil((table_.starts[endRun_] - table_.starts[run_]) * 3));
    return true;
  }

  void pairUp(const GroupRun& run, Call& call) {
    const size_t width = table_.initial.size();
    for (size_t index = 0; index < run.count; ++index)
      __builtin_prefetch(directory_.entries() + directory_.home(loadUnaligned<uint64_t>(run.rows + index * width)));
    for (size_t index = 0; table_.keys.hasText() && index < run.count; ++index) {
      const std::byte* row = run.rows + index * width;
      const auto hash = loadUnaligned<uint64_t>(row);
      const uint64_t entry = directory_.entries()[directory_.home(hash)];
      if (!GroupDirectory::hasTag(entry, hash)) continue;
      table_.keys.prefetchTexts(row);
      table_.keys.prefetchTexts(GroupDirectory::rowOf(entry));
    }
    for (size_t index = 0; index < run.count; ++index) {
      std::byte* row = run.rows + index * width;
      const auto hash = loadUnaligned<uint64_t>(row);
      uint64_t& entry = directory_.find(hash, [&](const std::byte* found) { return table_.keys.equals(found, row); });
      if (entry == 0) {
        entry = GroupDirectory::entryFor(hash, row);
        continue;
      }
      storeUnaligned(row, uint64_t{0});
      call.output<std::byte*>(0)[call.count] = GroupDirectory::rowOf(entry);
      call.output<std::byte*>(1)[call.count++] = row;
    }
  }

  const GroupTable& table_;
  RowCursor cursor_;
  GroupDirectory directory_;
  size_t nextPartition_ = 0;
  size_t run_ = 0;
  size_t endRun_ = 0;
};

/** A source of the addresses of the groups that the merge has left. */
class ScanGroups : public Routine {
 public:
  static Extent extent(State* state, const Spec& options) {
    return {.units = sealed(state).starts.back(), .granule = options["holdsValues"].flag() ? 1 : kVectorSize};
  }

  Flow run(Call& call) override {
    const auto& table = call.state<GroupTable>();
    const size_t width = table.initial.size();
    uint64_t position = cursor_.take(call);
    const uint64_t end = position + call.count;
    auto* output = call.output<std::byte*>(0);
    uint32_t count = 0;
    for (size_t run = std::ranges::upper_bound(table.starts, position) - table.starts.begin() - 1; position < end;
         ++run) {
      std::byte* row = table.runs[run].rows + (position - table.starts[run]) * width;
      for (const uint64_t last = std::min(end, table.starts[run + 1]); position < last; ++position, row += width) {
        output[count] = row;
        count += loadUnaligned<uint64_t>(row) != 0;
      }
    }
    call.count = count;
    return cursor_.flow(call);
  }

 private:
  RowCursor cursor_;
};

const StateKind<GroupTable> groupTable("group_table");
const RoutineKind<LookUpGroups> lookUpGroups("group_table.look_up");
const RoutineKind<MergeGroups> mergeGroups("group_table.merge");
const RoutineKind<ScanGroups> scanGroups("group_table.scan");

}  // namespace
}  // namespace morsel
