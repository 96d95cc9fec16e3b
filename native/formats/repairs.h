#pragma once

#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "runtime/state.h"

namespace morsel {

/// Rows that an option skipped or padded: how many, and the first few. Thread-safe.
class RowLog {
 public:
  struct Summary {
    uint64_t count = 0;
    /// What was wrong, by line.
    std::multimap<uint64_t, std::string> first;
  };

  void add(uint64_t line, const std::string& problem) {
    const std::lock_guard lock(mutex_);
    ++summary_.count;
    auto& first = summary_.first;
    if (first.size() == kKept && line > first.rbegin()->first) return;
    first.emplace(line, problem);
    if (first.size() > kKept) first.erase(std::prev(first.end()));
  }

  /// Starts the log anew.
  Summary take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(summary_, {});
  }

 private:
  static constexpr size_t kKept = 100;

  std::mutex mutex_;
  Summary summary_;
};

/// What one run did to the broken rows of one file. It outlives the file's state, to be reported as the run ends.
struct Repairs : State {
  RowLog skipped;
  RowLog padded;
};

}  // namespace morsel
