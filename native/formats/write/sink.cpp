// The routines that every format shares.
#include "formats/write/sink.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <numeric>

#include "memory/allocator.h"

namespace morsel::write {

bool Sink::catchUp(Call& call) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(1);
  while (writer_.work(call.execution())) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

Flow Sink::run(Call& call) {
  if (!catchUp(call)) {
    // Parking a task that is already woken gives other queries, and the event loop, their turn.
    call.execution().wake();
    return Flow::blocked;
  }
  if (!writer_.admits(call.morsel())) return Flow::blocked;
  const std::shared_ptr<Rows> rows = capture(call);
  rows->count = call.count;
  const uint32_t* files = isPartitioned_ ? call.input<uint32_t>(call.inputCount() - 1) : nullptr;
  std::vector<Writer::Run> runs;
  for (uint32_t begin = 0, end = 0; begin < call.count; begin = end) {
    end = files ? begin + 1 : call.count;
    while (end < call.count && files[end] == files[begin]) ++end;
    runs.push_back({files ? files[begin] : 0, {rows, begin, end}});
  }
  writer_.push(call.execution(), call.morsel(), std::move(runs));
  return Flow::next;
}

void Sink::endMorsel(Call& call) {
  writer_.endMorsel(call.execution(), call.morsel());
  // The next row may be long in coming.
  writer_.work(call.execution());
}

namespace {

/**
 * Takes each row's partition key, as a text or as the integer that it spells, and gives its file. It reorders the
 * vector, so that a file's rows lie together.
 */
class Partition : public Routine {
 public:
  explicit Partition(Call& call) : writer_(call.state<Writer>()), keys_(call.budget()), known_(call.budget()) {}

  Flow run(Call& call) override {
    uint32_t files[kVectorSize];
    uint32_t last = 0;
    for (uint32_t row = 0; row < call.count; ++row) {
      if (call.inputType(0) == Type::str) {
        const Text* keys = call.input<Text>(0);
        files[row] = row > 0 && keys[row] == keys[row - 1] ? files[row - 1] : fileFor(keys[row].view());
      } else {
        files[row] = fileFor(call.input<int32_t>(0)[row]);
      }
      last = std::max(last, files[row]);
    }
    const std::span order(call.output<uint32_t>(0), call.count);
    sortByFile(order, files, last);
    for (uint32_t row = 0; row < call.count; ++row) call.output<uint32_t>(1)[row] = files[order[row]];
    return Flow::next;
  }

 private:
  struct Recent {
    int64_t key = INT64_MIN;
    uint32_t file = 0;
  };

  /** Lists the rows by their files, none of which is above `last`, and otherwise in order. */
  static void sortByFile(std::span<uint32_t> order, const uint32_t* files, uint32_t last) {
    if (last >= kVectorSize) {
      std::iota(order.begin(), order.end(), 0);
      std::ranges::sort(order, {}, [&](uint32_t row) { return uint64_t{files[row]} << 32 | row; });
      return;
    }
    uint32_t starts[kVectorSize + 1];
    std::fill_n(starts, last + 2, 0);
    for (uint32_t row = 0; row < order.size(); ++row) ++starts[files[row] + 1];
    std::partial_sum(starts, starts + last + 1, starts);
    for (uint32_t row = 0; row < order.size(); ++row) order[starts[files[row]]++] = row;
  }

  uint32_t fileFor(int32_t key) {
    Recent& recent = recent_[static_cast<uint32_t>(key) % recent_.size()];
    if (recent.key != key) recent = {key, fileFor(std::to_string(key))};
    return recent.file;
  }

  uint32_t fileFor(std::string_view key) {
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
    auto* const copy = static_cast<char*>(std::memcpy(keys_.allocate(key.size()), key.data(), key.size()));
    return known_[{copy, key.size()}] = writer_.fileFor(key);
  }

  Writer& writer_;
  std::array<Recent, 1024> recent_;
  Arena keys_;
  std::unordered_map<std::string_view, uint32_t, std::hash<std::string_view>, std::equal_to<>,
                     BudgetAllocator<std::pair<const std::string_view, uint32_t>>>
      known_;
};

/** Does the jobs that are left after the last row. */
struct Flush : Routine {
  static Extent extent(State* state, const Spec&) { return {.units = static_cast<Writer*>(state)->flush()}; }

  Flow run(Call& call) override {
    for (uint64_t job = call.morsel().begin; job < call.morsel().end; ++job)
      call.state<Writer>().work(call.execution());
    call.count = 0;
    return Flow::next;
  }
};

struct EndFiles : Routine {
  static Extent extent(State* state, const Spec&) { return {.units = static_cast<Writer*>(state)->fileCount()}; }

  Flow run(Call& call) override {
    for (uint64_t file = call.morsel().begin; file < call.morsel().end; ++file) {
      call.state<Writer>().endFile(call.execution(), file);
    }
    call.count = 0;
    return Flow::next;
  }
};

const RoutineKind<Partition> kPartition("writer.partition");
const RoutineKind<Flush> kFlush("writer.flush");
const RoutineKind<EndFiles> kEndFiles("writer.end");

}  // namespace
}  // namespace morsel::write
