#pragma once

#include <memory>
#include <mutex>

#include "memory/arena.h"
#include "runtime/state.h"
#include "storage/dictionary.h"

namespace morsel::parquet {

/// The texts of all the dictionary pages of a column, each with one code for the whole run.
class TextCodes : public State {
 public:
  TextCodes(uint32_t capacity, const BudgetPtr& budget);

  /// Gives false if they do not all fit. Thread-safe.
  bool add(const Text* texts, size_t count);
  /// Up to a vector of texts, once all have been added. Gives `codes`.
  const void* encode(const Text* texts, uint32_t count, void* codes) const;

  uint32_t size() const { return table_.size(); }
  /// As many as the capacity, of which those past the size are empty.
  const Text* entries() const { return table_.entries(); }

 private:
  std::mutex mutex_;
  storage::EntryTable table_;
  Arena heap_;
};

/// Fails in the way that has the query planned again, without what the footer promised of this column.
[[noreturn]] void failPromise(const std::string& problem);

}  // namespace morsel::parquet
