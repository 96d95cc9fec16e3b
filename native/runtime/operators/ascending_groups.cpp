#include "runtime/operators/ascending_groups.h"

namespace morsel {
namespace {

uint64_t firstWord(const KeyLayout& keys, const std::byte* row) {
  return loadUnaligned<uint64_t>(row + keys.parts()[0].offset);
}

template <class Part>
bool changesWithinWord(const uint64_t* words, const Part* parts, uint32_t count) {
  bool changes = false;
  for (uint32_t row = 1; row < count; ++row)
    changes |= (words[row] == words[row - 1]) & !(parts[row] == parts[row - 1]);
  return changes;
}

}  // namespace

bool AscendingGroups::lookUp(const Call& call, std::byte** rows, Arena* text) {
  const uint32_t count = call.count;
  const auto* words = call.input<uint64_t>(0);
  const bool continuesGroup = last_ && firstWord(keys_, last_) == words[0];
  const bool restarts = last_ && firstWord(keys_, last_) > words[0];
  if ((continuesGroup && !keys_.equals(last_, call, 0)) || (restarts && restartsLeft_ == 0)) return false;

  uint16_t starts[kVectorSize + 1];
  starts[0] = 0;
  uint32_t added = !continuesGroup;
  bool descends = false;
  for (uint32_t row = 1; row < count; ++row) {
    descends |= words[row] < words[row - 1];
    starts[added] = row;
    added += words[row] != words[row - 1];
  }
  if (descends || splitsAGroup(call)) return false;
  restartsLeft_ -= restarts;

  const uint32_t firstNew = added > 0 ? starts[0] : count;
  std::fill_n(rows, firstNew, last_);
  if (added == 0) return true;
  const size_t width = initial_.size();
  std::byte* const first = addRows(added, !restarts);
  for (uint32_t index = 0; index < added; ++index) keys_.write(first + index * width, call, starts[index], text);
  std::byte* group = rows[firstNew] = first;
  for (uint32_t row = firstNew + 1; row < count; ++row)
    rows[row] = group += width & -size_t{words[row] != words[row - 1]};
  last_ = group;
  return true;
}

/** Whether neighbours agree in the first word of their keys, and not in the rest. */
bool AscendingGroups::splitsAGroup(const Call& call) const {
  const auto* words = call.input<uint64_t>(0);
  for (size_t part = 1; part < keys_.parts().size(); ++part) {
    if (keys_.parts()[part].isText ? changesWithinWord(words, call.input<Text>(part), call.count)
                                   : changesWithinWord(words, call.input<uint64_t>(part), call.count))
      return true;
  }
  return false;
}

std::byte* AscendingGroups::addRows(uint32_t count, bool continuesRun) {
  const size_t width = initial_.size();
  const size_t bytes = count * width;
  std::byte* rows = arena_.allocate(bytes, alignof(uint64_t));
  std::memcpy(rows, initial_.data(), width);
  // In place of a hash, since zero would mark the row as merged.
  storeUnaligned(rows, uint64_t{1});
  for (size_t filled = width; filled < bytes; filled *= 2)
    std::memcpy(rows + filled, rows, std::min(filled, bytes - filled));
  if (continuesRun && last_ && last_ + width == rows)
    runs_.back().count += count;
  else
    runs_.push_back({rows, count});
  return rows;
}

bool joinRuns(std::span<GroupRun> runs, const KeyLayout& keys, size_t width, BudgetVector<GroupPair>& shared) {
  const auto lastOf = [width](const GroupRun& run) { return run.rows + (run.count - 1) * width; };
  std::ranges::sort(runs, {}, [&](const GroupRun& run) {
    return std::pair(firstWord(keys, run.rows), firstWord(keys, lastOf(run)));
  });
  shared.clear();
  std::byte* latest = nullptr;
  for (const GroupRun& run : runs) {
    const bool touches = latest && firstWord(keys, latest) >= firstWord(keys, run.rows);
    if (touches && !keys.equals(latest, run.rows)) return false;
    if (touches) shared.emplace_back(latest, run.rows);
    if (!touches || run.count > 1) latest = lastOf(run);
  }
  return true;
}

}  // namespace morsel
