#include "formats/csv/ledger.h"

#include <utility>

namespace morsel::csv {

uint64_t Frontier::pass(Morsel morsel) {
  const std::lock_guard lock(mutex_);
  ahead_.emplace(morsel.begin, morsel.end);
  while (const auto next = ahead_.extract(offset_)) offset_ = next.mapped();
  return offset_;
}

uint64_t Frontier::offset() const {
  const std::lock_guard lock(mutex_);
  return offset_;
}

bool Ledger::publish(Morsel morsel, Passage passage) {
  const std::lock_guard lock(mutex_);
  published_.emplace(morsel.begin, Published{morsel.end, passage});
  if (morsel.begin != settled_) return false;
  while (const auto node = published_.extract(settled_)) {
    const Published& next = node.mapped();
    entries_.emplace(settled_, next_);
    next_ = {next.passage.after(next_.start), next_.line + next.passage.lineCount};
    settled_ = next.end;
  }
  return std::exchange(isAwaited_, false);
}

std::optional<Entry> Ledger::takeEntry(Morsel morsel) {
  const std::lock_guard lock(mutex_);
  if (const auto node = entries_.extract(morsel.begin)) return node.mapped();
  isAwaited_ = true;
  return std::nullopt;
}

}  // namespace morsel::csv
