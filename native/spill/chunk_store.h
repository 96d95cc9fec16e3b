#pragma once

#include <array>
#include <mutex>

#include "spill/chunk.h"

namespace morsel {

class Execution;

/** Finds a place for blocks of chunks: in memory while that takes a small part of what is free, and then on disk. */
class SpillStore {
 public:
  struct Place {
    std::shared_ptr<const Medium> medium;
    uint64_t offset;
  };

  SpillStore(std::string directory, bool alwaysOnDisk, const BudgetPtr& budget);

  /** Safe on any thread. Tasks with different numbers seldom share a file, since writes to one file take turns. */
  Place put(const std::byte* source, size_t bytes, size_t task, Execution& execution);
  /** Later blocks go to new files, so that the present ones end with their chunks. Only between pipelines. */
  void startNewFiles() { files_ = {}; }

 private:
  static constexpr size_t kFiles = 4;

  std::shared_ptr<TemporaryFile> fileFor(size_t task);

  std::string directory_;
  bool alwaysOnDisk_;
  /** Counts the blocks that are in memory. */
  BudgetPtr held_;
  std::mutex mutex_;
  std::array<std::shared_ptr<TemporaryFile>, kFiles> files_;
};

}  // namespace morsel
