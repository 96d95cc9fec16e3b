#include "runtime/execution.h"
#include "runtime/operators/join_table.h"
#include "runtime/operators/probe.h"
#include "runtime/selection.h"

namespace morsel {
namespace {

/**
 * Appends rows and writes their keys. The last input says which can match. With the option `bounds`, it leaves the
 * least and greatest key, plus `bias`, in two of the run's arguments, where scans find them.
 */
class AppendJoinRows : public AppendRows {
 public:
  explicit AppendJoinRows(Call& call) : AppendRows(call), table_(call.state<JoinTable>()) {}

  Flow run(Call& call) override {
    const size_t width = table_.width();
    const auto* matchable = call.input<uint8_t>(call.inputCount() - 1);
    std::byte* row = reserve(call);
    if (!table_.keys().isOneWord()) {
      for (uint32_t index = 0; index < call.count; ++index, row += width) {
        storeUnaligned(row, matchable[index] ? 0 : JoinTable::kUnmatchable);
        table_.keys().write(row, call, index, nullptr);
      }
      return Flow::next;
    }
    const auto* keys = call.input<uint64_t>(0);
    uint64_t min = min_;
    uint64_t max = max_;
    for (uint32_t index = 0, count = call.count; index < count; ++index, row += width) {
      storeUnaligned(row, matchable[index] ? 0 : JoinTable::kUnmatchable);
      storeUnaligned(row + 8, keys[index]);
      if (!matchable[index]) continue;
      min = std::min(min, keys[index]);
      max = std::max(max, keys[index]);
    }
    min_ = min;
    max_ = max;
    return Flow::next;
  }

  void finish(Call& call) override {
    AppendRows::finish(call);
    table_.widenBounds(min_, max_, [&](uint64_t min, uint64_t max) {
      const Spec& bounds = call.options()["bounds"];
      if (bounds.isNull()) return;
      std::byte* arguments = call.execution().arguments();
      storeUnaligned(arguments + bounds["min"].size() * Execution::kArgumentWidth, bounds["bias"].wide() + min);
      storeUnaligned(arguments + bounds["max"].size() * Execution::kArgumentWidth, bounds["bias"].wide() + max);
    });
  }

 private:
  JoinTable& table_;
  uint64_t min_ = UINT64_MAX;
  uint64_t max_ = 0;
};

/** A source that gives no rows, and takes each morsel of a table's rows through one step of the build. */
template <void (JoinTable::*Step)(std::byte* const*, size_t, bool)>
struct BuildStep : Routine {
  static Extent extentOf(uint64_t rows) {
    Extent extent = extentOfRows(rows);
    extent.minimum = 16384;
    return extent;
  }

  Flow run(Call& call) override {
    auto& table = call.state<JoinTable>();
    const bool alone = call.morsel().end - call.morsel().begin == table.count();
    visitMorsel(call, table,
                [&](uint64_t, std::byte* const* rows, size_t count) { (table.*Step)(rows, count, alone); });
    call.count = 0;
    return Flow::next;
  }
};

struct MarkKeys : BuildStep<&JoinTable::mark> {
  static Extent extent(State* state, const Spec&) {
    auto& table = *static_cast<JoinTable*>(state);
    table.chooseForm();
    return extentOf(table.isBitmap() ? table.count() : 0);
  }
};

struct LinkRows : BuildStep<&JoinTable::link> {
  /** With `keysOnly`, probes only ask whether a key is there, which a bitmap answers by itself. */
  static Extent extent(State* state, const Spec& options) {
    auto& table = *static_cast<JoinTable*>(state);
    if (options["keysOnly"].flag() && table.isBitmap()) return {};
    table.rankKeys();
    return extentOf(table.count());
  }
};

class ProbeTable : public Probe {
 public:
  explicit ProbeTable(Call& call) : Probe(call, call.state<JoinTable>().width()), table_(call.state<JoinTable>()) {}

 private:
  void start(const Call& call, const uint8_t* eligible) override {
    table_.findFirst(call, rows_.data(), tags_.data());
    const uint32_t rows = call.count;
    if (padsInPlace()) {
      std::byte* padding = zeros();
      for (uint32_t row = 0; row < rows; ++row) rows_[row] = eligible[row] && rows_[row] ? rows_[row] : padding;
      count_ = selectGuarded(call.guard(), rows, positions_.data());
      return;
    }
    alignas(64) uint8_t found[kVectorSize + 64];
    for (uint32_t row = 0; row < rows; ++row) found[row] = eligible[row] & (rows_[row] != nullptr);
    count_ = selectTrue(found, rows, positions_.data());
  }

  /** Gives each row's first partner, then each row's second, and so on. */
  bool fill(const Call& call, Pairs& pairs) override {
    while (count_ > 0 && pairs.count + count_ <= kVectorSize) {
      std::copy_n(positions_.data(), count_, pairs.positions + pairs.count);
      std::transform(positions_.data(), positions_.data() + count_, pairs.rows + pairs.count,
                     [&](int32_t position) { return rows_[position]; });
      // A hashed table has read these rows already, to compare their keys.
      if (table_.isBitmap() && table_.isLarge()) prefetchRows(pairs.rows + pairs.count, count_, table_.width());
      pairs.count += count_;
      if (table_.hasUniqueKeys())
        count_ = 0;
      else
        advance(call);
    }
    return count_ > 0;
  }

  void advance(const Call& call) {
    keepPositions([&](int32_t position) {
      std::byte* next = isSettled(position) ? nullptr : JoinTable::next(rows_[position], tags_[position]);
      __builtin_prefetch(next ? next : zeros());
      return rows_[position] = next;
    });
    if (table_.isBitmap()) return;
    int32_t unresolved[kVectorSize];
    std::copy_n(positions_.data(), count_, unresolved);
    table_.skipOtherKeys(call, rows_.data(), tags_.data(), unresolved, count_);
    keepPositions([&](int32_t position) { return rows_[position]; });
  }

  template <class PartnerOf>
  void keepPositions(PartnerOf partnerOf) {
    uint32_t kept = 0;
    for (uint32_t index = 0, count = count_; index < count; ++index) {
      const int32_t position = positions_[index];
      positions_[kept] = position;
      kept += partnerOf(position) != nullptr;
    }
    count_ = kept;
  }

  const JoinTable& table_;
  /** The input rows that have another partner. */
  std::array<int32_t, kVectorSize + 16> positions_;
  /** That partner, by input row. */
  std::array<std::byte*, kVectorSize> rows_;
  std::array<uint64_t, kVectorSize> tags_{};
  uint32_t count_ = 0;
};

/** Drops rows whose key is surely not in the table. It stands aside for a while when it drops few. */
class FilterByKeys : public Routine {
 public:
  Flow run(Call& call) override {
    const uint8_t* guard = call.guard();
    auto* positions = call.output<int32_t>(0);
    const uint32_t rows = call.count;
    if (resting_ > 0) {
      --resting_;
      call.count = selectGuarded(guard, rows, positions);
      return Flow::next;
    }
    alignas(64) uint8_t present[kVectorSize + 64];
    call.state<JoinTable>().test(call, present);
    uint32_t offered = rows;
    if (guard) {
      offered = 0;
      for (uint32_t row = 0; row < rows; row += 8) {
        const uint64_t inside = rows - row < 8 ? ~(~uint64_t{0} << (rows - row) * 8) : ~uint64_t{0};
        const uint64_t guarded = loadUnaligned<uint64_t>(guard + row) & inside;
        offered += __builtin_popcountll(guarded);
        storeUnaligned(present + row, loadUnaligned<uint64_t>(present + row) & guarded);
      }
    }
    call.count = selectTrue(present, rows, positions);
    const bool wasUseless = offered >= 64 && call.count * 10 > offered * 9;
    resting_ = rest_ = wasUseless ? std::min(rest_ * 2 + 1, 15) : 0;
    return Flow::next;
  }

 private:
  int rest_ = 0;
  int resting_ = 0;
};

const VectorFunction contains("join_table.contains", [](Call& call) {
  const auto& table = call.state<JoinTable>();
  auto* present = call.output<uint8_t>(0);
  if (table.isBitmap()) return table.test(call, present);
  std::byte* rows[kVectorSize];
  uint64_t tags[kVectorSize];
  table.findFirst(call, rows, tags);
  for (uint32_t row = 0; row < call.count; ++row) present[row] = rows[row] != nullptr;
});

const StateKind<JoinTable> joinTable("join_table");
const RoutineKind<AppendJoinRows> appendJoinRows("join_table.append");
const RoutineKind<MarkKeys> markKeys("join_table.mark");
const RoutineKind<LinkRows> linkRows("join_table.link");
const RoutineKind<ProbeTable> probeTable("join_table.probe");
const RoutineKind<FilterByKeys> filterByKeys("join_table.filter");

}  // namespace
}  // namespace morsel
