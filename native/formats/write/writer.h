#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "formats/write/format.h"
#include "runtime/execution.h"
#include "scheduler/morsel_queue.h"

namespace morsel::write {

/**
 * Turns the rows of a query into the bytes of files, which JavaScript takes away. Rows are put back into morsel order
 * and gathered into a group for each file. A full group becomes jobs, which the query's own tasks do between vectors,
 * and groups are laid out in the order in which they filled. Each of these steps holds a bounded number of bytes, past
 * which tasks park. Thread-safe.
 */
class Writer : public State {
 public:
  /** Rows for one file. */
  struct Run {
    uint32_t file;
    Slice slice;
  };
  /** So many of the bytes that were taken belong at the end of a file. */
  struct Stretch {
    std::string key;
    size_t size;
  };

  Writer(const Spec& spec, const BudgetPtr& budget);
  ~Writer() override;

  /** Must come before the first row. */
  void setFormat(std::unique_ptr<Format> format) { format_ = std::move(format); }
  const BudgetPtr& budget() const { return budget_; }
  /** The number of the file for a partition. Without partitions there is one file, whose number is 0. */
  uint32_t fileFor(std::string_view key);

  /** Whether a task may add rows. If not it must park, and will be woken. */
  bool admits(const Morsel& morsel);
  /** The runs are of one vector. */
  void push(Execution& execution, const Morsel& morsel, std::vector<Run> runs);
  void endMorsel(Execution& execution, const Morsel& morsel);
  void pipelineEnded() override;

  /** Does one job, if there is any. */
  bool work(Execution& execution);
  /** Makes jobs of the rows that are left, and gives the number of jobs. */
  size_t flush();
  size_t fileCount();
  /** Once every job is done. */
  void endFile(Execution& execution, size_t file);

  /** Moves the next bytes to `target`, as far as they fit. */
  std::vector<Stretch> take(std::span<char> target);
  uint64_t rowCount();

 private:
  struct File {
    std::string key;
    Group open;
    /** Null until the file has begun. */
    std::unique_ptr<FileLayout> layout;
  };
  struct Sealed {
    uint32_t file;
    Group group;
    std::vector<std::unique_ptr<Part>> parts;
    size_t partsLeft;
  };
  /** What a morsel made while an earlier one was still running. */
  struct Early {
    std::vector<std::vector<Run>> vectors;
    std::optional<uint64_t> end;
  };
  struct Ready {
    size_t file;
    Chunk chunk;
  };

  void accept(const std::vector<Run>& runs);
  void promoteFirstEarly();
  void seal(uint32_t file);
  void sealAll();
  FileLayout& layoutOf(size_t file, Chunks& output);
  void layOutFinished();
  void makeReady(size_t file, Chunks& chunks);
  void announce(Execution& execution, std::unique_lock<std::mutex>& lock);

  BudgetPtr budget_;
  std::unique_ptr<Format> format_;
  size_t groupRows_;
  /** The most that open groups hold together, and also sealed ones. */
  size_t holdBytes_;
  size_t groupBytes_;
  /** The most that waits for its turn, or for JavaScript. */
  size_t windowBytes_;

  std::mutex mutex_;
  std::deque<File> files_;
  std::unordered_map<std::string_view, uint32_t> fileByKey_;
  size_t reservedBytes_ = 0;
  uint64_t rowCount_ = 0;
  /** Where the oldest unfinished morsel begins. */
  uint64_t oldest_ = 0;
  std::map<uint64_t, Early> early_;
  size_t earlyBytes_ = 0;
  size_t openBytes_ = 0;
  std::deque<Sealed> sealed_;
  size_t sealedBytes_ = 0;
  /** The first group in `sealed_` that has jobs to hand out, and its next part. */
  size_t nextGroup_ = 0;
  size_t nextPart_ = 0;
  std::deque<Ready> ready_;
  size_t readyBytes_ = 0;
  bool hasParkedTasks_ = false;
  bool consumerWaits_ = true;
};

}  // namespace morsel::write
